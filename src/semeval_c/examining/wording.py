"""What the answers mean, in words that a reader can act on. Every figure comes from the model's own card."""

from collections import Counter
from collections.abc import Sequence

from semeval_c.decoding.calibration import Calibration, Writers
from semeval_c.text.prose import Block

CAVEAT = "This is statistical evidence about a text. It is not proof of misconduct, and no verdict on a person."
NEXT_STEPS = {
    "machine": "Read the marked passages yourself. Then ask the writer for drafts, notes or the file's version "
    "history, and let them talk you through those passages. Decide nothing on this result alone.",
    "none": "There is nothing to follow up. This does not show that a person wrote the text, so assess it as you "
    "usually would.",
    "undecided": "Count this result neither for nor against the writer. If you have doubts, ask for drafts or notes.",
}
# The kinds of block that are prose, but not the writer's own.
UNCLAIMED = ("prompt", "quotation")
_BLOCK_NAMES = {"references": "reference list", "code": "code block"}
_NOT_MEASURED = "Not measured for this model."
# Where none of n trials fails, the rate is below this over n, with 95% confidence.
_RULE_OF_THREE = 3


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def _how_often(rate: float | None, texts: int | None, described: str | None, verb: str) -> str:
    if rate is None or not texts:
        return _NOT_MEASURED
    tested = f"{texts:,} {described or 'texts'}"
    if rate == 0:
        return f"In a test it {verb} none of {tested}; the true rate may be up to {_one_in(_RULE_OF_THREE / texts)}."
    return f"About {_one_in(rate)}. In a test it {verb} {rate:.1%} of {tested}."


def _one_in(rate: float) -> str:
    return f"{round(10 * min(rate, 1))} in 10" if rate > 0.28 else f"1 in {float(f'{1 / rate:.2g}'):,.0f}"


def _worst(calibration: Calibration) -> Writers | None:
    return worst if (worst := calibration.worst) and worst.flagged else None


def error_rates(calibration: Calibration) -> dict[str, str]:
    """Each question that a reader should ask of a result, with its answer."""
    flagged = _how_often(calibration.false_alarm_rate, calibration.human_texts, calibration.measured_on, "flagged")
    if worst := _worst(calibration):
        flagged += (
            f' The kind of writing flagged most often was "{worst.name}": about {_one_in(worst.rate)} '
            f"({worst.rate:.1%} of {worst.texts:,})."
        )
    missed = _how_often(calibration.miss_rate, calibration.mixed_texts, calibration.missed_on, "missed")
    return {"How often honest texts are flagged": flagged, "How often machine text is missed": missed}


def expected_false_alarms(calibration: Calibration, judged: int) -> str:
    """A count of texts where that is one or more, and otherwise the chance of any."""
    if calibration.false_alarm_rate is None or not calibration.human_texts:
        return _NOT_MEASURED
    rate = calibration.false_alarm_rate or min(_RULE_OF_THREE / calibration.human_texts, 1)
    many, worst = rate * judged >= 1, _worst(calibration)

    def figure(rate: float) -> str:
        number = f"{round(rate * judged):,}" if many else percent(1 - (1 - rate) ** judged)
        return number if number[0].isalpha() else f"{'about' if calibration.false_alarm_rate else 'up to'} {number}"

    if many:
        said = f"If people wrote all {judged:,} texts, {figure(rate)} would still be flagged by mistake."
    else:
        texts = "this text" if judged == 1 else "both texts" if judged == 2 else f"all {judged:,} texts"
        said = f"If people wrote {texts}, the chance of at least one false alarm would be {figure(rate)}."
    return said + (f' For writing like "{worst.name}" it would be {figure(worst.rate)}.' if worst else "")


def left_out(text: str, blocks: Sequence[Block]) -> str:
    """What the writer did not claim may be much of a text, so its words are counted too."""
    counts, words = Counter(block.kind for block in blocks), Counter[str]()
    for block in blocks:
        if block.kind in UNCLAIMED:
            words[block.kind] += len(text[block.start : block.end].split())
    return ", ".join(
        ("the prompt" if kind == "prompt" else counted(count, _BLOCK_NAMES.get(kind, kind)))
        + (f" ({counted(words[kind], 'word')})" if kind in words else "")
        for kind, count in counts.items()
    )
