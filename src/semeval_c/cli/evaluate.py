"""`score`, `check` and `stats`."""

from pathlib import Path
from typing import Annotated

import typer

from semeval_c.cli.options import AsJson, print_json
from semeval_c.data.jsonl import read_documents
from semeval_c.data.stats import describe
from semeval_c.evaluation import check as format_check
from semeval_c.evaluation.scoring import score_files
from semeval_c.report.scores import score_tables, stats_table


def score(
    gold: Annotated[Path, typer.Option(help="The labelled JSONL file.")],
    pred: Annotated[list[Path], typer.Option(help="A prediction file. More are tested against the first.")],
    by: Annotated[str | None, typer.Option(metavar="FIELD", help="Also score each value of this field.")] = None,
    as_json: AsJson = False,
) -> None:
    """Score predictions: MAE with its interval, and the sentence measures."""
    results = score_files(gold, pred, by)
    if as_json:
        print_json(results)
    else:
        for table in score_tables(f"Scores on {gold}", results, by):
            table.show()


def check(
    file: Annotated[Path, typer.Argument(help="A prediction file, or the zip.")],
    against: Annotated[Path | None, typer.Option(help="The texts: check ids and label ranges too.")] = None,
) -> None:
    """Check that a prediction file is a valid submission."""
    rows = format_check.check(file, against)
    print(f"{file}: valid, {rows:,} predictions" + (f", one for each text of {against}" if against else ""))


def stats(files: Annotated[list[Path], typer.Argument(help="JSONL files.")], as_json: AsJson = False) -> None:
    """Count texts, sentences and words, and say where the boundaries fall."""
    results = [{"file": str(path), **describe(read_documents(path))} for path in files]
    if as_json:
        print_json(results)
    else:
        stats_table(results).show()


COMMANDS = (score, check, stats)
