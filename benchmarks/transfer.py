"""An entry on kinds of text that it never saw: its error, its intervals, what it expects, and `--adapt`."""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from statistics import fmean

from detectors import TestSide
from domains import FILES
from measuring import find, publish

from semeval_c import Document, Prediction, load, read_documents
from semeval_c.cli.running import running
from semeval_c.entry.trust import doubts, trust
from semeval_c.evaluation.answers import Gold
from semeval_c.evaluation.metrics import measure
from semeval_c.evaluation.report.tables import MISSING, Table, number, percent, with_interval
from semeval_c.files import official
from semeval_c.training.adaptation import adapt

COLUMNS = ["texts", "rows", "middle word", "MAE", "adapted", "expected", "unfamiliar", "inside", "width"]
Pairs = Sequence[tuple[Prediction, Prediction]]


def _row(name: str, pairs: Pairs) -> list[str]:
    plain = [prediction for prediction, _ in pairs]
    middle = fmean(abs(p.document.gold - p.document.n_words // 2) for p in plain)
    adapted = fmean(abs(p.document.gold - p.label) for _, p in pairs)
    result, told = measure([Gold.of(p.document) for p in plain], [p.label for p in plain]), trust([*map(doubts, plain)])
    return [
        name,
        f"{len(plain):,}",
        number(middle, 1),
        with_interval(result["mae"], result["mae_interval"], ".1f"),
        number(adapted, 1),
        with_interval(told["expected_mae"], told["expected_mae_range"], ".1f") if told["expected_mae"] else MISSING,
        percent(told["unfamiliar"], 0),
        percent(fmean(p.interval[0] <= p.document.gold <= p.interval[1] for p in plain), 0),
        number(told["median_width"], 0),
    ]


def _rehearsal(pairs: Pairs) -> Iterator[list[str]]:
    for domain in ("peer reviews", "student essays"):
        yield _row(f"rehearsal {domain.split()[1]}", [p for p in pairs if p[0].document.fields["domain"] == domain])


def table(dev: Pairs, rehearsal: Pairs, others: dict[str, Pairs]) -> Table:
    rows = [_row("dev", dev), *_rehearsal(rehearsal), *(_row(name, own) for name, own in others.items())]
    return Table("Transfer", COLUMNS, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", type=Path, help="the data folder, with the corpus")
    parser.add_argument("files", nargs="*", type=Path, help="more labelled files")
    parser.add_argument("--texts", type=int, default=200, help="the most to read of each of the corpus's seven files")
    arguments = parser.parse_args()
    model, side = load(arguments.model), TestSide(arguments.data, arguments.texts)
    model.cache_features = True

    def answered(documents: Iterable[Document]) -> Pairs:
        plain = model.predict(documents)
        return list(zip(plain, adapt(plain), strict=True))

    def whole(path: Path) -> Pairs:
        return answered(read_documents(path, "required"))

    dev, rehearsal = (
        whole(find(arguments.data, official.DEV.name)),
        answered(TestSide(arguments.data, None)("rehearsal")),
    )
    corpus = {f"`{name}`": answered(side(name)) for name in FILES}
    publish("transfer", [table(dev, rehearsal, corpus | {path.stem: whole(path) for path in arguments.files})])


if __name__ == "__main__":
    with running():
        main()
