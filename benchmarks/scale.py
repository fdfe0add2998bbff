"""Time and peak memory as the input grows: many rows, one long text, and RoFT and `make submit` at full size."""

import argparse
import csv
import shutil
from collections.abc import Iterable, Iterator
from itertools import chain, cycle, islice, repeat
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import RUNS, Cost, command, find, flags, toys

from semeval_c import Document, read_documents
from semeval_c.evaluation.report.tables import Table, number
from semeval_c.files import official
from semeval_c.files.jsonl import write_rows

# The official test set's student essays, and their median length in words. The rest are reviews, like dev's.
ESSAYS, ESSAY_WORDS = 4000, 379


def _row(task: str, size: str, cost: Cost) -> list[str]:
    return [task, size, number(cost.seconds, 1), number(cost.cpu_seconds, 1), number(cost.gibibytes, 2)]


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


def _filled(corpus: Iterator[Document], lengths: Iterable[int]) -> Iterator[tuple[str, int]]:
    """Labelled texts of these lengths. The corpus's are shorter, so each goes on with others' machine words."""
    for length in lengths:
        first = next(corpus)
        words = list(first.words)
        while len(words) < length:
            words += (more := next(corpus)).words[more.gold :]
        cut = max(first.gold - length // 2, 0)
        yield " ".join(words[cut : cut + length]), first.gold - cut


def submit(data: Path, scratch: Path) -> list[list[str]]:
    """From an empty cache. It takes hours."""
    files = sorted(find(data, "corpus.json").parent.glob("train/*.jsonl"))
    corpus = cycle([d for path in files for d in read_documents(path) if d.one_boundary and 0 < d.gold < d.n_words])
    train, dev = (list(read_documents(find(data, file.name))) for file in (official.TRAIN, official.DEV))
    more = islice(cycle(d.n_words for d in train), max(official.TRAIN.rows - len(train), 0))
    reviews = islice(cycle(d.n_words for d in dev), official.TEST.rows - ESSAYS)
    texts = {
        official.TRAIN: [*((d.text, d.gold) for d in train), *_filled(corpus, more)],
        official.TEST: list(_filled(corpus, chain(reviews, repeat(ESSAY_WORDS, ESSAYS)))),
    }
    folder = scratch / "data"
    for file, rows in texts.items():
        write_rows(folder / file.name, ({"id": n, "text": text, "label": k} for n, (text, k) in enumerate(rows)))
    shutil.copy(find(data, official.DEV.name), folder)
    counts = [(len(rows), sum(text.count(" ") + 1 for text, _ in rows)) for rows in texts.values()]
    size = " and ".join(f"{rows:,} rows of {words:,} words" for rows, words in counts)
    return [_row("submit", size, command("submit", "--data", folder, "--out", scratch / "submissions"))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "data", type=Path, help="a folder that holds the dev file; for submit, the training file and the corpus too"
    )
    parser.add_argument("--only", choices=["rows", "words", "roft", "submit"])
    whole_text = ["light", "sentence-lstm", "char-lstm", "combined-lstm", "surprisal", "encoder"]
    parser.add_argument("--models", nargs="+", default=whole_text, help="folders in runs/, from `make results`")
    arguments = parser.parse_args()
    dev = find(arguments.data, official.DEV.name)
    with TemporaryDirectory() as scratch:
        parts = {
            "rows": lambda: many_rows(dev, Path(scratch)),
            "words": lambda: long_text(dev, Path(scratch), arguments.models),
            "roft": lambda: roft(Path(scratch)),
            "submit": lambda: submit(arguments.data, Path(scratch)),
        }
        rows = [row for name, part in parts.items() if arguments.only in (None, name) for row in part()]
    Table("Scale, start-up included", ["task", "size", "seconds", "CPU seconds", "peak GiB"], rows, names=2).show()


if __name__ == "__main__":
    main()
