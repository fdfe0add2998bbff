"""The commands that run whole experiments: `cross-validate`, `compare`, `compare-folder` (`make compare`) and `roft`.

Each only reads its options and prints. The work is done in `evaluation/` and `roft/`, which are imported inside the
commands so that `--help` comes at once.
"""

from __future__ import annotations

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from semeval_c.cli.evaluate import By, TableFormat, check_format, print_scores
from semeval_c.cli.options import (
    AsJson,
    Data,
    Device,
    Force,
    ModelType,
    OutFolder,
    Overrides,
    Plugins,
    TrainFiles,
    parse_overrides,
)
from semeval_c.errors import UsageError
from semeval_c.files import official
from semeval_c.files.jsonl import source_name
from semeval_c.files.outputs import OutputFolder
from semeval_c.text.printable import printable

if TYPE_CHECKING:
    from semeval_c.evaluation.report.pages import Report

Perturbations = Annotated[
    list[str] | None,
    typer.Option(
        "--perturb",
        metavar="NAME",
        help="Also run the models on perturbed copies: typos, homoglyphs, zero-width, lowercase or whitespace. "
        "Repeat for more.",
    ),
]
ModelSettings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="[MODEL:]KEY=VALUE", help="How to run every model, or one. Repeat for more."),
]


def _publish(report: Report, output: OutputFolder) -> None:
    """Write a report's folder, and print its tables, its paragraphs and the path of its page."""
    report.write(output)
    for table in report.tables:
        table.show()
    print(*map(printable, [*report.paragraphs, str(output.path / "report.html")]), sep="\n")


def _parse_versus(words: str) -> dict[str, str]:
    """Parse the KEY=VALUE words of one `--versus`, which may be quoted as in a shell."""
    parser = shlex.shlex(words, posix=True)
    parser.whitespace_split = True
    parser.escape = ""  # A Windows path has backslashes.
    parser.commenters = ""
    try:
        return parse_overrides(list(parser))
    except ValueError as error:
        raise UsageError(f"--versus {words}: {error}") from None


def _parse_grid(pairs: list[str]) -> dict[str, list[str]]:
    """Parse each KEY=A,B of `--grid`. A key that is given twice has the values of both."""
    from semeval_c.evaluation.ablation.contenders import split_values

    grid: dict[str, list[str]] = {}
    for pair in pairs:
        key, equals, values = pair.partition("=")
        if not (key and equals):
            raise UsageError(f"a grid is written KEY=A,B, not {pair!r}")
        grid.setdefault(key, []).extend(split_values(values))
    return grid


def cross_validate(
    name: ModelType,
    train_files: TrainFiles,
    test_files: Annotated[
        list[Path] | None,
        typer.Option(
            "--test", metavar="FILE", help="Use no folds: train on all the texts, and score this file. Repeat for more."
        ),
    ] = None,
    folds: Annotated[int | None, typer.Option(min=2, help="5 by default. Texts of one group stay in one fold.")] = None,
    seeds: Annotated[int, typer.Option(min=1, help="Train everything with this many seeds, from 0.")] = 3,
    overrides: Overrides = None,
    grid: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B", help="Try each of these values. Repeat to try every combination."),
    ] = None,
    versus: Annotated[
        list[str] | None,
        typer.Option(
            metavar='"KEY=VALUE ..."', help="Changes to test against the first, or model=NAME. Repeat for more."
        ),
    ] = None,
    by: By = None,
    form: TableFormat = "table",
    as_json: AsJson = False,
    plugins: Plugins = None,
    device: Device = None,
) -> None:
    """Score settings over several seeds, on grouped folds or on test files. Run it again to resume."""
    from semeval_c.evaluation.ablation import cross_validation
    from semeval_c.evaluation.ablation.splits import name_test_files
    from semeval_c.training.labelled import read_labelled

    check_format(as_json, form)
    files = list(dict.fromkeys(train_files))
    documents = [document for path in files for document in read_labelled(path)[0]]
    scores = cross_validation.cross_validate(
        name,
        documents,
        overrides=parse_overrides(overrides),
        grid=_parse_grid(grid or []),
        versus=[_parse_versus(words) for words in versus or []],
        tests={test: read_labelled(path)[0] for test, path in name_test_files(test_files or []).items()},
        folds=folds,
        seeds=seeds,
        by=by or [],
        device=device,
        source=", ".join(Path(source_name(path)).name for path in files),
    )
    print_scores(scores, as_json, form)


def compare(
    files: Annotated[list[Path], typer.Argument(help="Labelled JSONL files, mixed or all human.")],
    out: OutFolder,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="A saved model, a classifier's Hub id, or a method such as binoculars. Repeat for more.",
        ),
    ] = None,
    pred: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH", help="A prediction file, or a folder of one system's or of several. Repeat for more."
        ),
    ] = None,
    overrides: ModelSettings = None,
    held_out: Annotated[bool, typer.Option(help="Leave out the texts that any model trained on.")] = True,
    limit: Annotated[
        int, typer.Option(min=0, help="Score a sample of this size from each longer file but dev. 0 scores every text.")
    ] = 0,
    perturbations: Perturbations = None,
    pool: Annotated[str, typer.Option(metavar="A,B", help="Also score these domains together.")] = "",
    by: By = None,
    plugins: Plugins = None,
    device: Device = None,
    force: Force = False,
) -> None:
    """Compare systems across domains, in one report. With none named, the bundled detector."""
    from semeval_c.evaluation.comparing import comparison
    from semeval_c.evaluation.comparing.report import comparison_files, comparison_report
    from semeval_c.models.settings import split_commas

    output = OutputFolder(out, "compare", comparison_files(by or []), [*files, *(pred or [])], force=force)
    compared = comparison.compare(
        files,
        model or ([] if pred else ["detector"]),
        pred or [],
        held_out=held_out,
        limit=limit,
        perturbations=perturbations or [],
        pool=split_commas(pool),
        by=by or [],
        settings=parse_overrides(overrides),
        device=device,
    )
    _publish(comparison_report(compared), output)


def compare_folder(
    data: Data = None,
    model: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A saved model, or a model name to train. Repeat for more.")
    ] = None,
    out: OutFolder = Path("reports/compare"),
    runs: Annotated[Path, typer.Option(help="Where the trained models are kept.")] = Path("runs"),
    overrides: ModelSettings = None,
    limit: Annotated[
        int,
        typer.Option(
            min=0, help="Sample this many texts of each file but the task's dev and test files. 0 scores every text."
        ),
    ] = 250,
    perturbations: Perturbations = None,
    plugins: Plugins = None,
    device: Device = None,
    force: Force = False,
) -> None:
    """Compare on a folder's labelled files and its corpus's test split, training the reference models if needed."""
    from semeval_c.evaluation.comparing.report import comparison_files, comparison_report
    from semeval_c.evaluation.comparing.survey import CORPUS_FIELDS, survey, survey_folder

    output = OutputFolder(out, "compare", comparison_files(CORPUS_FIELDS), force=force)
    folder = survey_folder(data)
    notice = ""
    if folder == official.SAMPLE:
        notice = "These are the bundled SAMPLE's model-written texts, so the results say nothing of the real task."
    compared = survey(
        folder,
        model or [],
        runs,
        plugins or [],
        limit=limit,
        perturbations=perturbations or [],
        settings=parse_overrides(overrides),
        device=device,
        force=force,
    )
    _publish(comparison_report(compared, notice), output)


def roft(
    file: Annotated[Path, typer.Argument(help="A RoFT CSV file.")],
    out: OutFolder,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A setting of the study. Repeat for more.")
    ] = None,
    plugins: Plugins = None,
    device: Device = None,
    force: Force = False,
) -> None:
    """Run the RoFT boundary study, and write its report. Run it again to resume."""
    from semeval_c.files.roft import read_roft

    passages = read_roft(file)  # Before the slow imports, so that a bad file is refused at once.

    from semeval_c.roft.methods import StudySettings
    from semeval_c.roft.report import FILES, roft_report
    from semeval_c.roft.study import Study

    output = OutputFolder(out, "roft", FILES, [file], force=force)
    ours = ",".join([StudySettings().ours, *(plugins or [])])
    study = Study(passages, StudySettings.parse({"ours": ours} | parse_overrides(overrides)), device)
    _publish(roft_report(study, Path(source_name(file)).name), output)


COMMANDS = (cross_validate, compare, compare_folder, roft)
