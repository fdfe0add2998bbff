"""What the answers mean, in words that a reader can act on. Every figure comes from the model's own card."""

from collections import Counter
from collections.abc import Sequence

from semeval_c.decoding.boundary import Calibration
from semeval_c.text.prose import Block

HEADLINES = {"machine": "Evidence of machine text", "none": "No machine text found", "undecided": "Undecided"}
CAVEAT = "This is statistical evidence about a text. It is not proof of misconduct, and no verdict on a person."
NEXT_STEPS = {
    "machine": "Read the marked passages yourself. Then ask the writer for drafts, notes or the file's version "
    "history, and let them talk you through those passages. Decide nothing on this result alone.",
    "none": "This result calls for none. It does not show that a person wrote the text, so judge it as you would have.",
    "undecided": "Count this result neither for nor against the writer. If you have doubts, ask for drafts or notes.",
}
_BLOCK_NAMES = {"heading": "heading", "references": "reference list", "code": "code block", "table": "table"}
# Where none of n trials fails, the rate is below this over n, with 95% confidence.
_RULE_OF_THREE = 3


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"


def _how_often(rate: float | None, texts: int | None, described: str | None, verb: str) -> str:
    if rate is None or not texts:
        return "Not measured for this model."
    tested = f"{texts:,} {described or 'texts'}"
    if rate == 0:
        return f"In a test it {verb} none of {tested}; the true rate may be up to {_one_in(_RULE_OF_THREE / texts)}."
    return f"About {_one_in(rate)}. In a test it {verb} {rate:.1%} of {tested}."


def _one_in(rate: float) -> str:
    return f"{round(10 * min(rate, 1))} in 10" if rate > 0.28 else f"1 in {float(f'{1 / rate:.2g}'):,.0f}"


def error_rates(calibration: Calibration) -> dict[str, str]:
    """Each question that a reader should ask of a result, with its answer."""
    return {
        "How often honest texts are flagged": _how_often(
            calibration.false_alarm_rate, calibration.human_texts, calibration.measured_on, "flagged"
        ),
        "How often machine text is missed": _how_often(
            calibration.miss_rate, calibration.mixed_texts, calibration.missed_on, "missed"
        ),
    }


def expected_false_alarms(calibration: Calibration, judged: int) -> str:
    if calibration.false_alarm_rate is None or not calibration.human_texts:
        return "Not measured for this model."
    rate = calibration.false_alarm_rate or min(_RULE_OF_THREE / calibration.human_texts, 1)
    expected = rate * judged
    about = "under" if expected < 0.01 else "about" if calibration.false_alarm_rate else "up to"
    number = f"{round(max(expected, 0.01), 0 if expected >= 10 else 1 if expected >= 1 else 2):,g}"
    return (
        f"Among {counted(judged, 'honest text')}, {about} {number} would be flagged by mistake. "
        f"The chance of at least one false alarm is {'' if calibration.false_alarm_rate else 'up to '}"
        f"{percent(1 - (1 - rate) ** judged)}."
    )


def left_out(blocks: Sequence[Block]) -> str:
    counts = Counter(block.kind for block in blocks)
    return ", ".join(counted(count, _BLOCK_NAMES.get(kind, kind)) for kind, count in counts.items())
