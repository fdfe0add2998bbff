"""`make results`: train each model on the subtask C training file, and write its dev figures into the manual."""

import argparse
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from detectors import TestSide
from measuring import RUNS, find, publish, trained

import semeval_c
from semeval_c import Document
from semeval_c.evaluation.comparing.systems import Answer, System, saved_model, shipped_baseline
from semeval_c.evaluation.metrics import Gold, measure
from semeval_c.evaluation.report.scores import difference
from semeval_c.evaluation.report.tables import MISSING, Table, number, percent, with_interval
from semeval_c.evaluation.scoring import read_labels
from semeval_c.files import official
from semeval_c.models.evidence.ensemble import EnsembleSettings
from semeval_c.models.settings import items
from semeval_c.models.tuesents.stylometry import FAMILIES
from semeval_c.text.augment import flatten, join

LONG_WORDS = 3000
LONG_TEXTS = 5


@dataclass(frozen=True)
class Bench:
    train: Path
    dev_file: Path
    dev: Sequence[Document]
    data: Path

    def model(self, name: str, settings: Mapping[str, object]) -> tuple[Path, str]:
        """A trained model's folder, and what training it cost. Only a model's defaults start from a cold cache."""
        plain = not settings or name in ("baseline", "ensemble", "compact")
        folder = RUNS / "-".join([name, *([] if plain else map(str, settings.values()))])
        cost = trained(folder, name, self.train, settings, cold=plain)
        return folder, f"{cost.cpu_seconds / 60:.1f} min, {cost.gibibytes:.1f} GiB" if cost else MISSING

    def answers(self, model: Path | System, documents: Sequence[Document]) -> list[Answer]:
        return (model if isinstance(model, System) else saved_model(model, None)).answer(self.dev_file, documents) or []

    def scored(self, model: Path | System, texts: Sequence[Document], reference: Sequence[int] | None = None) -> Any:
        return measure(list(map(Gold.of, texts)), [a.label for a in self.answers(model, texts)], reference)


def _sentence_cells(result: Mapping[str, Any]) -> list[str]:
    shares = [percent(result[name]) for name in ("sentence_accuracy", "adjacent_accuracy")]
    return [with_interval(result["mae"], result["mae_interval"], ".1f"), *shares, number(result["sentence_mae"])]


_SENTENCE_COLUMNS = ["MAE", "right sentence", "adjacent", "sentence MAE"]


def tuesents(bench: Bench) -> list[Table]:
    paper = {
        "sentence-lstm": ["13.5", "69.9%", "21.4%", "0.47"],
        "char-lstm": ["48.9", *[MISSING] * 3],
        "baseline": ["3.53", *[MISSING] * 3],
    }
    lstm: dict[str, dict[str, object]] = {"defaults, raw": {}, "normalized": {"variant": "normalized"}}
    with_paper: dict[str, dict[str, object]] = {**lstm, "`preset=paper`": {"preset": "paper"}}
    plans = dict.fromkeys(("sentence-lstm", "char-lstm"), with_paper)
    plans |= {"combined-lstm": lstm, "baseline": {"`preset=reduced`": {"preset": "reduced"}}}
    rows = []
    for name, plan in plans.items():
        rows += [[f"`{name}`", "published, 3,649 rows", *paper[name], MISSING, MISSING]] if name in paper else []
        for label, settings in plan.items():
            folder, cost = bench.model(name, settings)
            epochs = json.loads((folder / "config.json").read_text())["training"].get("epochs", MISSING)
            rows.append([f"`{name}`", label, *_sentence_cells(bench.scored(folder, bench.dev)), str(epochs), cost])
    floor = measure(list(map(Gold.of, bench.dev)), [d.middle_word(d.word_to_sentence(d.gold)) for d in bench.dev])
    rows.append(["floor", "middle word of the true sentence", *_sentence_cells(floor), MISSING, MISSING])
    return [Table("TueSents", ["model", "settings", *_SENTENCE_COLUMNS, "epochs", "training"], rows, names=2)]


def ablation(bench: Bench) -> list[Table]:
    def single(families: str) -> Path:
        return bench.model("sentence-lstm", {"families": families, "networks": 1})[0]

    whole = [answer.label for answer in bench.answers(single(",".join(FAMILIES)), bench.dev)]
    result = measure(list(map(Gold.of, bench.dev)), whole)
    rows = [["all", number(result["mae"], 1), percent(result["sentence_accuracy"]), *[MISSING] * 3]]
    for family in FAMILIES:
        others = ",".join(other for other in FAMILIES if other != family)
        alone, without = (bench.scored(single(families), bench.dev, whole) for families in (family, others))
        cells = [cell for r in (alone, without) for cell in (number(r["mae"], 1), percent(r["sentence_accuracy"]))]
        rows.append([family, *cells, difference(without, "+.1f")])
    columns = ["family", "alone: MAE", "right sentence", "without: MAE", "right sentence", "change in MAE without it"]
    return [Table("Ablation", columns, rows)]


def _long_texts(dev: Sequence[Document]) -> list[Document]:
    """Other reviews' human parts, then one review whole. The boundary falls at another place in each."""
    filler = [word for document in {d.group: d for d in dev}.values() for word in document.words[: document.gold]]
    late = [document for document in dev[::-1] if document.gold > 20]
    endings = late[:: len(late) // LONG_TEXTS or 1][:LONG_TEXTS]
    return [
        join([*filler[300 * n :][: LONG_WORDS - d.n_words], *d.words[: d.gold]], d.words[d.gold :], d)
        for n, d in enumerate(endings)
    ]


def ours(bench: Bench) -> list[Table]:
    gold, long = list(map(Gold.of, bench.dev)), _long_texts(bench.dev)
    files = sorted((bench.dev_file.parent / "predictions").glob("*.jsonl"))
    public = {path.stem: read_labels(path, gold, bench.dev_file) for path in files}
    reference = public.get("longformer-run1")
    plans: dict[str, dict[str, object]] = {name: {} for name in ("light", "surprisal", "encoder")}
    plans["compact"] = {"teacher": str(bench.model("surprisal", {})[0])}
    members = [bench.model(name, {})[0] for name in items(EnsembleSettings().members)]
    plans["ensemble"] = {"members": ",".join(map(str, members))}
    side = TestSide(bench.data, None)
    rehearsal = [side("rehearsal", domain=domain) for domain in ("peer reviews", "student essays")]

    def errors_row(name: str, model: Path | System) -> list[str]:
        dev, others = bench.scored(model, bench.dev, reference), (bench.scored(model, texts) for texts in rehearsal)
        cells = (number(result["mae"], 1) for result in others)
        return [name, with_interval(dev["mae"], dev["mae_interval"]), difference(dev), *cells]

    rows, checks = [], []
    for name, settings in plans.items():
        folder, cost = bench.model(name, settings)
        rows.append(errors_row(f"`{name}`", folder))
        intervals = [answer.interval or (0, 0) for answer in bench.answers(folder, bench.dev)]
        errors = [abs(answer.label - d.gold) for answer, d in zip(bench.answers(folder, long), long, strict=True)]
        checks.append([
            f"`{name}`",
            percent(fmean(low <= d.gold <= high for d, (low, high) in zip(bench.dev, intervals, strict=True)), 0),
            number(bench.scored(folder, list(map(flatten, bench.dev)))["mae"]),
            ", ".join(map(str, sorted(errors))),
            cost,
        ])  # fmt: skip
    rows.append(errors_row("`baseline`, stored", shipped_baseline()))
    for name, labels in public.items():
        result = measure(gold, labels, None if labels is reference else reference)
        rows.append([name, with_interval(result["mae"], result["mae_interval"]), difference(result), MISSING, MISSING])
    return [
        Table("Errors", ["system", "dev", "difference from longformer-run1", "rehearsal: reviews", "essays"], rows),
        Table("Checks", ["model", "dev in the 90% interval", "flattened", "errors on long texts", "training"], checks),
    ]


def main() -> None:
    sections = {section.__name__: section for section in (tuesents, ablation, ours)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds the training and dev files, and the corpus")
    parser.add_argument("--only", choices=sections, action="append")
    arguments = parser.parse_args()
    train, dev = (find(arguments.data, file.name) for file in (official.TRAIN, official.DEV))
    bench = Bench(train, dev, list(semeval_c.read_documents(dev, "required")), arguments.data)
    for name in arguments.only or sections:
        publish(name, sections[name](bench))


if __name__ == "__main__":
    main()
