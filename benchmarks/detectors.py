"""The detectors on the corpus's test side, dev and RoFT's pilot, written into the manual.

Each row reads a fixed random sample. `--model NAME:FACTOR` makes that model's samples larger or smaller; a smaller
one is part of a larger, and answers are cached.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from measuring import find, publish

from semeval_c import Document, load, read_documents
from semeval_c.cli.running import running
from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.bootstrap import mean_interval, share_interval
from semeval_c.evaluation.comparing.systems import saved_model
from semeval_c.evaluation.metrics import measure
from semeval_c.evaluation.report.tables import MISSING, Table, with_interval
from semeval_c.examining.false_alarms import Alarms, record
from semeval_c.files import official
from semeval_c.files.roft import read_roft
from semeval_c.files.writing import digest
from semeval_c.models.folder import locate
from semeval_c.roft.methods import Labelled, Method

Texts = Sequence[Document]
Measure = Callable[[Texts, Sequence[Answer]], str]
PROFICIENCY = {"up to 2.5": (1, 2.5), "3 to 3.5": (3, 3.5), "4 and over": (4, 5)}
DOMAINS = ("essays", "news", "stories", "reviews")
POSITIONS = {"start": "at the start", "middle": "in the middle", "several": "in several places"}
JOINED_WORDS = (1000, 2000, 5000)


def _share(count: int, total: int) -> str:
    low, high = share_interval(count, total)
    digits = int(count / total < 0.1)
    return f"{count / total:.{digits}%} ({100 * low:.{digits}f} to {100 * high:.{digits}f}) of {total:,}"


def _count(answers: Sequence[Answer]) -> int:
    return sum(bool(answer.machine_found) for answer in answers)


def found(texts: Texts, answers: Sequence[Answer]) -> str:
    return _share(_count(answers), len(texts))


def _measured(name: str, spec: str) -> Measure:
    def cell(texts: Texts, answers: Sequence[Answer]) -> str:
        result = measure(list(map(Gold.of, texts)), answers)
        return with_interval(result[name], result[f"{name}_interval"], spec)

    return cell


def sentences(texts: Texts, answers: Sequence[Answer]) -> str:
    each = [measure([Gold.of(d)], [a])["sentence_author_accuracy"] for d, a in zip(texts, answers, strict=True)]
    low, high = mean_interval(each, [document.group for document in texts])
    return f"{sum(each) / len(each):.0%} ({100 * low:.0f} to {100 * high:.0f})"


def covered(texts: Texts, answers: Sequence[Answer]) -> str:
    pairs = zip(texts, answers, strict=True)
    return _share(sum(bool(a.interval and a.interval[0] <= d.gold <= a.interval[1]) for d, a in pairs), len(texts))


@dataclass(frozen=True)
class Sampler:
    data: Path
    factor: float

    def __call__(self, name: str, size: int, keep: Callable[[Any], bool] = bool) -> list[Document]:
        return [document for document in _shuffled(self.data, name) if keep(document.fields)][: self.size(size)]

    def size(self, size: int) -> int:
        return round(size * self.factor)

    def learners(self, band: str) -> list[Document]:
        low, high = PROFICIENCY[band]
        return self("learners", 100, lambda fields: low <= fields["proficiency"] <= high)

    def placed(self, position: str) -> list[Document]:
        return self("passages", 80, lambda fields: fields["position"] == position)

    def long(self) -> Iterator[Document]:
        """Human texts of one file, end to end."""
        sources = [iter(_shuffled(self.data, name)[::-1]) for name in ("edited", "originals", "learners")]
        for number in range(min(self.size(27), 180)):
            wanted, words = JOINED_WORDS[number // 3 % 3], list[str]()
            while len(words) < wanted:
                words += next(sources[number % 3]).words
            yield Document(" ".join(words[:wanted]), label=wanted)


@cache
def _shuffled(data: Path, name: str) -> list[Document]:
    return sorted(read_documents(data / "corpus" / "test" / f"{name}.jsonl", "required"), key=lambda d: digest(d.id))


def honest(sample: Sampler) -> dict[str, Texts]:
    learners = [document for band in PROFICIENCY for document in sample.learners(band)]
    return {"`learners`": learners, "`edited`": sample("edited", 500), "`originals`": sample("originals", 400)}


def rows(sample: Sampler) -> Iterator[tuple[str, str, Texts, Measure]]:
    mae, domains = _measured("mae", ".1f"), {name: sample(name, 100) for name in DOMAINS}
    for name, texts in honest(sample).items():
        yield name, "flagged", texts, found
    for band in PROFICIENCY:
        yield f"`learners`, proficiency {band}", "flagged", sample.learners(band), found
    yield "human texts joined to 1,000, 2,000 or 5,000 words", "flagged", list(sample.long()), found
    yield "`joined`", "flagged", sample("joined", 100), found
    for position, where in POSITIONS.items():
        yield f"`passages`, {where}", "found", sample.placed(position), found
    yield "`passages`", "word F1", [d for p in POSITIONS for d in sample.placed(p)], _measured("word_f1", ".2f")
    yield "`alta`", "sentences right", sample("alta", 100), sentences
    for name, texts in domains.items():
        yield f"`{name}`", "found", texts, found
    for name, cell in (("found", found), ("MAE", mae), ("in the 90% interval", covered)):
        yield "those four", name, [document for texts in domains.values() for document in texts], cell
    for name in ("whole", "perturbed", "paraphrased"):
        yield f"`{name}`", "found", sample(name, 100), found
    for name, size in (("base-models", 150), ("students", 60), ("abstracts", 60)):
        yield f"`{name}`", "found", sample(name, size), found
        yield f"`{name}`", "MAE", sample(name, size), mae
    dev = sorted(read_documents(find(sample.data, official.DEV.name), "required"), key=lambda d: digest(d.id))
    yield "dev", "MAE", dev[: sample.size(len(dev))], mae


def roft(model: str, path: Path) -> str:
    passages = read_roft(path).passages
    method, everything = Method(model, "ours", model, [p.document for p in passages], None), np.arange(len(passages))
    indexes = method.answer(Labelled(everything[:0], everything[:0]), everything)
    return _share(sum(index == p.true_index for index, p in zip(indexes, passages, strict=True)), len(passages))


def record_rates(name: str, sample: Sampler) -> None:
    """The false-alarm rate that `detect` quotes."""
    texts = [document for pool in honest(sample).values() for document in pool]
    alarms = Alarms(None, len(texts), _count(saved_model(name, None).answer(sample.data, texts) or []))
    record(load(name), locate(name), alarms, "learners' essays, edited prose, news, stories and reviews")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder, with the corpus and dev")
    parser.add_argument("--model", action="append", required=True, metavar="NAME[:FACTOR]")
    parser.add_argument(
        "--roft", type=Path, help="RoFT's CSV, which is read whole, by the models with a factor of 0.4 or more"
    )
    parser.add_argument("--record", action="store_true", help="only write each model's false alarms into its folder")
    arguments = parser.parse_args()
    columns: dict[str, list[str]] = {}
    for name, _, factor in (model.partition(":") for model in arguments.model):
        sample, answer = Sampler(arguments.data, float(factor or 1)), saved_model(name, None).answer
        if arguments.record:
            record_rates(name, sample)
            continue
        plan = list(rows(sample))
        columns |= {"texts": [row[0] for row in plan], "measure": [row[1] for row in plan]}
        columns[f"`{Path(name).name}`"] = [cell(texts, answer(arguments.data, texts) or []) for *_, texts, cell in plan]
        if arguments.roft:
            for column, cell in (("texts", "RoFT's pilot"), ("measure", "exact sentence")):
                columns[column].append(cell)
            columns[f"`{Path(name).name}`"].append(roft(name, arguments.roft) if sample.factor >= 0.4 else MISSING)
    if columns:
        publish("detectors", [Table("Detectors", list(columns), list(zip(*columns.values(), strict=True)), names=2)])


if __name__ == "__main__":
    with running():
        main()
