"""`compare`, `compare-folder` (which `make compare` runs) and `roft`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from semeval_c.cli.options import Data, Device, OutFolder, Overrides, parse_overrides
from semeval_c.data import official
from semeval_c.files import check_output

if TYPE_CHECKING:
    from semeval_c.report.pages import Report

Limit = Annotated[int | None, typer.Option(min=1, help="Score a sample of this size from each longer file but dev.")]


def _publish(report: Report, out: Path, inputs: list[Path]) -> None:
    report.write(out, inputs)
    for table in report.tables:
        table.show()
    print(*report.paragraphs, out / "report.html", sep="\n")


def compare(
    files: Annotated[list[Path], typer.Argument(help="Labelled JSONL files, mixed or all human.")],
    out: OutFolder,
    model: Annotated[
        list[Path] | None,
        typer.Option(help="A model folder, or `detector` for the bundled one. Repeat for more."),
    ] = None,
    pred: Annotated[list[Path] | None, typer.Option(help="A prediction file. Repeat for more.")] = None,
    held_out: Annotated[bool, typer.Option("--held-out", help="Drop the texts that any model trained on.")] = False,
    limit: Limit = None,
    pool: Annotated[str, typer.Option(metavar="A,B", help="Also score these domains together.")] = "",
    device: Device = None,
) -> None:
    """Compare systems across domains, in one report. With none named, the bundled detector."""
    from semeval_c.experiments import comparison
    from semeval_c.models.folder import locate
    from semeval_c.models.settings import items
    from semeval_c.report.comparison import comparison_report

    check_output(out, [], folder=True)
    folders = [locate(path) for path in model or []]
    compared = comparison.compare(
        files,
        folders if folders or pred else [locate(None)],
        pred or [],
        held_out=held_out,
        limit=limit,
        pool=items(pool),
        device=device,
    )
    _publish(comparison_report(compared), out, [*files, *(pred or [])])


def compare_folder(
    data: Data = None,
    model: Annotated[
        list[str] | None, typer.Option(help="detector, a model folder, or a name to train. Repeat for more.")
    ] = None,
    out: OutFolder = Path("reports/compare"),
    runs: Annotated[Path, typer.Option(help="Where the trained models are kept.")] = Path("runs"),
    limit: Limit = 250,
    device: Device = None,
) -> None:
    """Compare on every labelled file under a folder, training the reference models if needed."""
    from semeval_c.experiments.submission import data_folder
    from semeval_c.experiments.survey import survey
    from semeval_c.report.comparison import comparison_report

    check_output(out, [], folder=True)
    folder = data_folder(data)
    notice = "These are the bundled SAMPLE's few model-written texts; the figures mean nothing."
    compared = survey(folder, model or [], runs, limit, device)
    _publish(comparison_report(compared, notice * (folder == official.SAMPLE)), out, [])


def roft(
    file: Annotated[Path, typer.Argument(help="A RoFT CSV file.")],
    out: OutFolder,
    overrides: Overrides = None,
    device: Device = None,
) -> None:
    """Run the RoFT boundary study, and write its report. Run it again to resume."""
    from semeval_c.data.roft import read_roft

    check_output(out, [], folder=True)
    passages = read_roft(file)  # Before the slow imports, so that a bad file is refused at once.

    from semeval_c.experiments.roft.methods import StudySettings
    from semeval_c.experiments.roft.study import Study
    from semeval_c.report.roft import roft_report

    study = Study(passages, StudySettings.parse(parse_overrides(overrides)), device)
    _publish(roft_report(study, file.name), out, [file])


COMMANDS = (compare, compare_folder, roft)
