"""The commands that work on files alone, with no model: `score`, `combine`, `check`, `stats` and `convert`.

Each only reads its options and prints. The work is done in `evaluation/`, `entry/combining.py` and `files/convert.py`.
"""

from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

import typer

from semeval_c.cli.jsonl_output import jsonl_output, report_written
from semeval_c.cli.options import AsJson, Force, OutFile, print_json
from semeval_c.errors import UsageError
from semeval_c.evaluation import check as format_check
from semeval_c.evaluation.reading import read_answers, read_gold
from semeval_c.evaluation.report.data_statistics import describe, stats_table
from semeval_c.evaluation.report.scores import Format, Scores, score_systems
from semeval_c.files import convert as converting
from semeval_c.files.jsonl import read_documents, source_name, write_rows
from semeval_c.files.labels import check_word_labels
from semeval_c.files.outputs import OutputFile
from semeval_c.files.writing import STREAM
from semeval_c.progress import log
from semeval_c.text.printable import printable

By = Annotated[
    list[str] | None,
    typer.Option(metavar="FIELD", help="Also score each value of a field, or of length or position. Repeat for more."),
]
TableFormat = Annotated[Format, typer.Option("--format", help="How to print the tables.")]


def check_format(as_json: bool, form: Format) -> None:
    """Refuse `--json` together with `--format`."""
    if as_json and form != "table":
        raise UsageError(f"choose one of --json and --format {form}")


def print_scores(scores: Scores, as_json: bool, form: Format) -> None:
    if as_json:
        print_json(scores.results)
    else:
        scores.show(form)


def _named_runs(pairs: list[str]) -> dict[str, list[Path]]:
    """Parse each NAME=FILE of `--run`, and return the files of each name."""
    systems: dict[str, list[Path]] = {}
    for pair in pairs:
        name, _, file = pair.partition("=")
        if not (name and file):
            raise UsageError(f"a run is written NAME=FILE, not {pair!r}")
        path = Path(file).expanduser()
        if path in systems.get(name, []):
            raise UsageError(f"{file} is given twice as a run of {name}, which would understate the spread")
        systems.setdefault(name, []).append(path)
    return systems


def _score_and_write_browser(
    gold: Path, files: list[tuple[str, list[Path]]], by: list[str], html: Path, force: bool
) -> Scores:
    """Score each system's files, and write the error browser, in which every run is a system by itself."""
    from semeval_c.evaluation.browser.page import read_system, require_texts, write_error_browser

    if html == STREAM:
        raise UsageError("--html needs a file's name, because the scores go to standard output")
    output = OutputFile(html, "score", chain([gold], *(paths for _, paths in files)), force=force)
    gold_rows = read_gold(gold)
    gold_name = source_name(gold)
    require_texts(gold_rows, gold_name)
    systems = []
    all_runs = []
    for name, paths in files:
        runs = []
        for number, path in enumerate(paths, start=1):
            runs.append(read_system(f"{name}, run {number}" if len(paths) > 1 else name, path, gold_rows, gold_name))
        systems.append((name, [run.answers for run in runs]))
        all_runs += runs
    scores = score_systems(f"Scores on {gold_name}", gold_rows, systems, by)
    write_error_browser(output, gold_name, gold_rows, all_runs, by)
    return scores


def score(
    gold: Annotated[Path, typer.Option(help="The labelled JSONL file.")],
    pred: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A prediction file: JSONL, CSV or zip. More are tested against the first."),
    ] = None,
    run: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=FILE", help="A named prediction file. Those of one name are runs of one system."),
    ] = None,
    by: By = None,
    form: TableFormat = "table",
    as_json: AsJson = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the error browser: a page with every text.")
    ] = None,
    force: Force = False,
) -> None:
    """Score predictions: MAE with its interval, and the measures of sentences and passages."""
    check_format(as_json, form)
    files = [(source_name(path), [path]) for path in pred or []]
    files += _named_runs(run or []).items()
    if not files:
        raise UsageError("name the predictions with --pred FILE or --run NAME=FILE")
    if html is not None:
        print_scores(_score_and_write_browser(gold, files, by or [], html, force), as_json, form)
        log.info(f"The error browser is {html}")
        return
    gold_rows = read_gold(gold)
    gold_name = source_name(gold)
    systems = [(name, [read_answers(path, gold_rows, gold_name) for path in paths]) for name, paths in files]
    print_scores(score_systems(f"Scores on {gold_name}", gold_rows, systems, by or []), as_json, form)


def combine(
    predictions: Annotated[list[Path], typer.Argument(metavar="PRED", help="Prediction files: JSONL, CSV or zip.")],
    out: Annotated[Path, typer.Option(help="The JSONL file to write, or the upload if it ends in .zip.")],
    method: Annotated[Literal["median", "mean"], typer.Option(help="How a text's labels become one.")] = "median",
    force: Force = False,
) -> None:
    """Ensemble prediction files: give each text the median or mean of its labels, rounded."""
    from semeval_c.entry.combining import combine_files, is_upload

    make_output = OutputFile if is_upload(out) else jsonl_output
    output = make_output(out, "combine", predictions, force=force)
    report_written(combine_files(predictions, output, method), "prediction", out)


def check(
    file: Annotated[Path, typer.Argument(help="A prediction file, or the zip.")],
    against: Annotated[Path | None, typer.Option(help="The texts: check ids and label ranges too.")] = None,
) -> None:
    """Check that a prediction file is a valid submission."""
    rows = format_check.check(file, against)
    texts = f", one for each text of {source_name(against)}" if against else ""
    print(printable(f"{source_name(file)}: valid, {rows:,} predictions{texts}"))


def stats(files: Annotated[list[Path], typer.Argument(help="JSONL files.")], as_json: AsJson = False) -> None:
    """Count texts, sentences and words, and say where the boundaries fall."""
    results = []
    for path in files:
        name = source_name(path)
        results.append({"file": name, **describe(check_word_labels(read_documents(path), name))})
    if as_json:
        print_json(results)
    else:
        stats_table(results).show()


def _column(meaning: str) -> object:
    """Return an option of `convert` that names a column of the user's table."""
    return typer.Option(metavar="COL", help=meaning)


def convert(
    file: Annotated[Path, typer.Argument(help="A CSV, Parquet, JSON or JSONL file.")],
    out: OutFile,
    text: Annotated[str | None, _column("The text.")] = None,
    label: Annotated[str | None, _column("With --text: the index of the first machine word, from 0.")] = None,
    char: Annotated[str | None, _column("With --text: the offset of the first machine character, from 0.")] = None,
    is_machine: Annotated[str | None, _column("With --text: 1 if a machine wrote it all, 0 if a human did.")] = None,
    human: Annotated[str | None, _column("The human opening.")] = None,
    machine: Annotated[str | None, _column("With --human: the machine's continuation.")] = None,
    sentences: Annotated[str | None, _column("Sentences or (sentence, label) pairs, listed or one a row.")] = None,
    sentence_labels: Annotated[str | None, _column("With --sentences: 0 for a human's, 1 for a machine's.")] = None,
    id_column: Annotated[
        str | None, typer.Option("--id", metavar="COL", help="The id. By default id, or else the text's number.")
    ] = None,
    group: Annotated[str | None, _column("What texts of one human source share. By default group.")] = None,
    force: Force = False,
) -> None:
    """Turn a table of your own into labelled JSONL. Its other columns become fields."""
    columns = converting.Columns(
        text, label, char, is_machine, human, machine, sentences, sentence_labels, id_column, group
    )
    output = jsonl_output(out, "convert", [file], force=force)
    report_written(write_rows(output, converting.convert(file, columns)), "text", out)


COMMANDS = (score, combine, check, stats, convert)
