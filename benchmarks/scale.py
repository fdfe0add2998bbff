"""Time and peak memory as the input grows: many rows, one long text, and a RoFT file of the published size."""

import argparse
import csv
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import RUNS, Cost, command, find, flags, toys

from semeval_c import read_documents
from semeval_c.evaluation.report.tables import Table, number
from semeval_c.files import official
from semeval_c.files.jsonl import write_rows


def _row(task: str, size: str, cost: Cost) -> list[str]:
    return [task, size, number(cost.seconds, 1), number(cost.gibibytes, 2)]


def many_rows(dev: Path, scratch: Path) -> list[list[str]]:
    rows, texts, out = [], scratch / "texts.jsonl", scratch / "out.jsonl"
    for count in (official.TEST.rows, 10 * official.TEST.rows):
        documents = islice(cycle(read_documents(dev)), count)
        write_rows(texts, ({"id": n, "text": d.text, "label": d.label, "group": n} for n, d in enumerate(documents)))
        size = f"{count:,} rows"
        rows.append(_row("predict, light", size, command("predict", texts, "--model", RUNS / "light", "--out", out)))
        if count == official.TEST.rows:
            rows.append(_row("score", size, command("score", "--gold", texts, "--pred", out)))
    return rows


def long_text(dev: Path, scratch: Path, models: list[str]) -> list[list[str]]:
    words, rows = [word for document in read_documents(dev) for word in document.words], []
    for name in models:
        for count in (10, 25_000, 100_000):
            write_rows(scratch / "long.jsonl", [{"id": 1, "text": " ".join(islice(cycle(words), count))}])
            cost = command("predict", scratch / "long.jsonl", "--model", RUNS / name, "--out", scratch / "out.jsonl")
            rows.append(_row(f"predict, {name}", f"{count:,} words", cost))
    return rows


def roft(scratch: Path) -> list[list[str]]:
    built, rows = toys().build_backbones(scratch), []
    settings = dict.fromkeys(("language_model", "second_language_model"), built["causal"])
    settings |= dict.fromkeys(("roberta", "sroberta"), built["encoder"]) | {"ours": "", "generated": 0, "repeats": 1}
    for count in (6_875, 27_500):
        with (scratch / "roft.csv").open("w", newline="") as stream:
            csv.writer(stream).writerows(toys().roft_rows(count // 5, guesses=5))
        cost = command("roft", scratch / "roft.csv", "--out", scratch / "report", *flags(settings))
        rows.append(_row("roft, toy backbones", f"{count:,} rows", cost))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds the dev file")
    parser.add_argument("--only", choices=["rows", "words", "roft"])
    whole_text = ["light", "sentence-lstm", "char-lstm", "combined-lstm", "surprisal", "encoder"]
    parser.add_argument("--models", nargs="+", default=whole_text, help="folders in runs/, from `make results`")
    arguments = parser.parse_args()
    dev = find(arguments.data, official.DEV.name)
    with TemporaryDirectory() as scratch:
        parts = {
            "rows": lambda: many_rows(dev, Path(scratch)),
            "words": lambda: long_text(dev, Path(scratch), arguments.models),
            "roft": lambda: roft(Path(scratch)),
        }
        rows = [row for name, part in parts.items() if arguments.only in (None, name) for row in part()]
    Table("Scale, start-up included", ["task", "size", "seconds", "peak GiB"], rows, names=2).show()


if __name__ == "__main__":
    main()
