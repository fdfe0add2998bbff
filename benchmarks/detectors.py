"""The detectors on the corpus's test side, dev and RoFT's pilot, written into the manual. Answers are cached."""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from measuring import RESULTS, find, publish

from semeval_c import Document, read_documents
from semeval_c.cli.running import running
from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.bootstrap import mean_interval, share_interval
from semeval_c.evaluation.comparing.systems import saved_model
from semeval_c.evaluation.metrics import measure
from semeval_c.evaluation.report.tables import Table, with_interval
from semeval_c.files import official
from semeval_c.files.roft import read_roft
from semeval_c.files.writing import digest
from semeval_c.models.folder import locate, read_card, write_card
from semeval_c.roft.methods import Labelled, Method
from semeval_c.text.prose import read_prose
from semeval_c.text.verdict import cannot_judge
from semeval_c.training.threshold import Human, measured, with_misses

Texts = Sequence[Document]
Measure = Callable[[Texts, Sequence[Answer]], str]
# The files with all-human texts, and what a page calls their writers.
WRITERS = {
    "personal": "personal essays",
    "fiction": "fiction",
    "learners": "essays by learners of English",
    "edited": "published prose",
    "originals": "news, stories, abstracts and reviews",
    "joined": "texts joined from several pieces",
    "long": "texts of 2,000 words",
}
DOMAINS = ("essays", "news", "stories", "reviews")
CHAT_MODELS, _MISSES_OF_EACH = (*DOMAINS, "students", "passages", "whole", "recent"), 150
POSITIONS = {"start": "at the start", "middle": "in the middle", "several": "in several places"}


def _share(hits: Sequence[bool], texts: Texts) -> str:
    """Texts of one piece count together, except where all agree, which the bootstrap would call certain."""
    share, groups = float(np.mean(hits)), [document.group for document in texts]
    low, high = mean_interval(hits, groups) if 0 < share < 1 else share_interval(round(share * len(hits)), len(hits))
    digits = int(share < 0.1)
    return f"{share:.{digits}%} ({100 * low:.{digits}f} to {100 * high:.{digits}f})"


def found(texts: Texts, answers: Sequence[Answer]) -> str:
    return _share([bool(answer.machine_found) for answer in answers], texts)


def covered(texts: Texts, answers: Sequence[Answer]) -> str:
    pairs = zip(texts, answers, strict=True)
    return _share([bool(a.interval and a.interval[0] <= d.gold <= a.interval[1]) for d, a in pairs], texts)


def _measured(name: str, spec: str) -> Measure:
    def cell(texts: Texts, answers: Sequence[Answer]) -> str:
        result = measure(list(map(Gold.of, texts)), answers)
        interval = result.get(f"{name}_interval")
        return with_interval(result[name], interval, spec) if interval else format(result[name], spec)

    return cell


@cache
def _shuffled(path: Path) -> list[Document]:
    return sorted(read_documents(path, "required"), key=lambda document: digest(document.id))


@dataclass(frozen=True)
class TestSide:
    data: Path
    # Of each row; None is all.
    most: int | None

    def __call__(self, name: str, *, human: bool = False, **fields: Any) -> list[Document]:
        """A file's texts with those fields: its all-human ones, or else the others."""
        texts = (d for d in _shuffled(self.data / "corpus" / "test" / f"{name}.jsonl") if d.all_human == human)
        return [d for d in texts if all(d.fields.get(key) == value for key, value in fields.items())][: self.most]

    def honest(self) -> dict[str, list[Document]]:
        """A text that gets no verdict would flatter the rate."""
        return {name: [d for d in self(name, human=True) if not cannot_judge(read_prose(d))] for name in WRITERS}


def rows(side: TestSide) -> Iterator[tuple[str, str, Texts, Measure]]:
    mae, honest = _measured("mae", ".1f"), side.honest()
    yield "all the human texts below", "flagged", [d for texts in honest.values() for d in texts], found
    for name, texts in honest.items():
        yield f"`{name}`", "flagged", texts, found
    placed = {where: side("passages", position=position) for position, where in POSITIONS.items()}
    for where, texts in placed.items():
        yield f"`passages`, {where}", "found", texts, found
    yield "`passages`", "word F1", [d for texts in placed.values() for d in texts], _measured("word_f1", ".2f")
    yield "`long`: 100 words in 2,000", "found", side("long"), found
    four = [document for name in DOMAINS for document in side(name)]
    for name, cell in (("found", found), ("MAE", mae), ("in the 90% interval", covered)):
        yield "four domains", name, four, cell
    for name in ("recent", "fiction"):
        yield f"`{name}`, all by a machine", "found", side(name, made="whole"), found
        yield f"`{name}`, mixed", "found", side(name, made="splice"), found
    for name in ("whole", "humanized", "perturbed", "paraphrased", "older", "base-models", "students", "abstracts"):
        yield f"`{name}`", "found", side(name), found
    yield "`rehearsal`, its reviews", "found", side("rehearsal", domain="peer reviews"), found
    yield "`alta`", "sentences right", side("alta"), _measured("sentence_author_accuracy", ".0%")
    yield "dev", "MAE", _shuffled(find(side.data, official.DEV.name))[: side.most], mae


def roft(model: str, path: Path, device: str | None) -> str:
    passages = read_roft(path).passages
    texts, everything = [passage.document for passage in passages], np.arange(len(passages))
    indexes = Method(model, "ours", model, texts, device).answer(Labelled(everything[:0], everything[:0]), everything)
    return _share([index == p.true_index for index, p in zip(indexes, passages, strict=True)], texts)


def record_rates(name: str, side: TestSide, device: str | None) -> None:
    """The error rates that `detect` quotes. The threshold stays as the calibration side set it."""
    answer, card = saved_model(name, device).answer, read_card(folder := locate(name))

    def chances(texts: Texts) -> list[float]:
        return [own.p_all_human or 0.0 for own in answer(side.data, texts) or []]

    humans = [
        Human.of(document, chance)._replace(kind=WRITERS[kind])
        for kind, texts in side.honest().items()
        for document, chance in zip(texts, chances(texts), strict=True)
    ]
    rates = measured(card.calibration, humans, "human texts of seven kinds, from sources or writers not trained on")
    mixed = [document for file in CHAT_MODELS for document in side(file)[:_MISSES_OF_EACH]]
    card.calibration = with_misses(rates, chances(mixed), "texts that a chat model wrote in whole or in part")
    write_card(folder, card)


def plot_training(names: Sequence[str]) -> None:
    from matplotlib.figure import Figure

    axes = (figure := Figure((6, 3.4), layout="constrained")).subplots()
    for name in names:
        if curve := (training := read_card(locate(name)).training).get("curve"):
            words, missed = np.array(curve).T
            [line] = axes.plot(words / 1e6, 100 * (1 - missed), marker=".", label=Path(name).name)
            kept = training["best_epoch"] - 1
            axes.plot(words[kept] / 1e6, 100 * (1 - missed[kept]), "o", color=line.get_color(), fillstyle="none", ms=11)
    axes.set(xlabel="millions of words seen (the ring is the checkpoint kept)", ylabel="% found, calibration side")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(RESULTS.with_name("detector-training.png"), dpi=130)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder, with the corpus and dev")
    parser.add_argument("models", nargs="+")
    parser.add_argument("--texts", type=int, help="read a fixed random sample of at most this many for each row")
    parser.add_argument("--device")
    parser.add_argument("--roft", type=Path, help="RoFT's CSV")
    parser.add_argument("--record", action="store_true", help="only write each model's error rates into its folder")
    arguments = parser.parse_args()
    side, device = TestSide(arguments.data, arguments.texts), arguments.device
    if arguments.record:
        for name in arguments.models:
            record_rates(name, side, device)
        return
    answers = [saved_model(name, device).answer for name in arguments.models]
    table = [
        [name, f"{len(texts):,}", what, *(cell(texts, answer(side.data, texts) or []) for answer in answers)]
        for name, what, texts, cell in rows(side)
    ]
    if arguments.roft:
        cells = [roft(name, arguments.roft, device) for name in arguments.models]
        table.append(["RoFT's pilot", f"{len(read_roft(arguments.roft).passages):,}", "exact sentence", *cells])
    columns = ["texts", "count", "measure", *(f"`{Path(name).name}`" for name in arguments.models)]
    publish("detectors", [Table("Detectors", columns, table, names=3)])
    plot_training(arguments.models[:1])


if __name__ == "__main__":
    with running():
        main()
