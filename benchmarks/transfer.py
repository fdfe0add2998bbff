"""A model's MAE on labelled files of other kinds, with and without `--adapt`, written into the manual."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from random import Random

from measuring import publish

from semeval_c import Document, load, read_documents
from semeval_c.cli.running import running
from semeval_c.evaluation.answers import Gold
from semeval_c.evaluation.metrics import measure
from semeval_c.evaluation.report.scores import difference
from semeval_c.evaluation.report.tables import Table, number, with_interval
from semeval_c.training.adaptation import adapted


def _row(name: str, documents: Sequence[Document], plain: Sequence[int], changed: Sequence[int]) -> list[str]:
    gold = list(map(Gold.of, documents))
    middle = measure(gold, [document.n_words // 2 for document in documents])
    results = measure(gold, plain), measure(gold, changed, plain)
    errors = (with_interval(result["mae"], result["mae_interval"], ".1f") for result in results)
    return [name, f"{len(gold):,}", number(middle["mae"], 1), *errors, difference(results[1], "+.1f")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument(
        "sets", nargs="+", metavar="FILE[,FILE...]", help="files with commas between are shuffled together"
    )
    arguments = parser.parse_args()
    model, rows = load(arguments.model), []
    model.cache_features = True
    for names in arguments.sets:
        paths = [Path(name) for name in names.split(",")]
        texts = [(path, document) for path in paths for document in read_documents(path, "required")]
        Random(0).shuffle(texts)
        documents = [document for _, document in texts]
        plain, changed = ([p.label for p in some] for some in (model.stream(documents), adapted(model, documents)))
        for path in paths:
            own = [number for number, (source, _) in enumerate(texts) if source == path]
            name = f"`{path.stem}`" + "".join(f", with `{other.stem}`" for other in paths if other != path)
            rows.append(_row(name, [documents[n] for n in own], [plain[n] for n in own], [changed[n] for n in own]))
    publish("transfer", [Table("Transfer", ["file", "texts", "middle word", "MAE", "adapted", "difference"], rows)])


if __name__ == "__main__":
    with running():
        main()
