"""`detect`, `serve` and `false-alarms`."""

from dataclasses import astuple
from pathlib import Path
from typing import Annotated

import typer

from semeval_c.cli.options import AsJson, Device, ModelName, Plugins, PredictOverrides, parse_overrides
from semeval_c.errors import UsageError
from semeval_c.files.outputs import check_file
from semeval_c.files.writing import STREAM, require_file


def detect(
    file: Annotated[
        list[Path],
        typer.Argument(metavar="PATH", help="Files or folders of .txt, .md, .docx and .pdf; - is standard input."),
    ],
    model: ModelName = None,
    as_json: AsJson = False,
    html: Annotated[Path | None, typer.Option(help="Also write the answer as one page.")] = None,
    out: Annotated[Path | None, typer.Option(help="A folder for an overview, a CSV and a page for each text.")] = None,
    overrides: PredictOverrides = None,
    device: Device = None,
    plugins: Plugins = None,
) -> None:
    """Examine texts: is there evidence of machine writing, and in which passages?"""
    from semeval_c.documents.folders import find_files
    from semeval_c.examining import files
    from semeval_c.examining.forms import PAGE
    from semeval_c.examining.pages import Folder
    from semeval_c.models.folder import load_model, model_files

    settings, listing, kept = parse_overrides(overrides), find_files(file, out), model_files(model)
    if STREAM in (html, out):
        raise UsageError("pages are written to a file or a folder, and - is neither")
    if html is not None:
        check_file(html, PAGE, [*listing.files, *kept])
    folder = Folder(out, listing.files, kept, html) if out else None
    outputs = files.Outputs(as_json, html, folder)
    if len(file) == 1 and listing.files == file:
        files.examine_one(lambda: load_model(model, device, **settings), file[0], outputs)
    elif not files.examine_all(load_model(model, device, **settings), listing, outputs):
        raise typer.Exit(1)


def serve(
    model: ModelName = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    overrides: PredictOverrides = None,
    device: Device = None,
    plugins: Plugins = None,
) -> None:
    """Serve a page, on this computer only, to paste a text into or drop files on."""
    from semeval_c.examining import server
    from semeval_c.models.folder import load_model

    server.serve(load_model(model, device, **parse_overrides(overrides)), port)


def false_alarms(
    file: Annotated[Path, typer.Argument(help="JSONL rows of texts that no machine wrote.")],
    model: ModelName = None,
    record: Annotated[
        str | None,
        typer.Option(metavar="DESCRIPTION", help="Store the rate in the model, for detect to quote with these words."),
    ] = None,
    overrides: PredictOverrides = None,
    device: Device = None,
    plugins: Plugins = None,
) -> None:
    """Measure how often a model flags human texts, at several lengths."""
    from semeval_c.evaluation.report.scores import false_alarm_table
    from semeval_c.examining import false_alarms as experiment
    from semeval_c.models.folder import load_model, locate

    require_file(file)
    if record is not None and (model is None or locate(model) != Path(model).expanduser()):
        raise UsageError("--record changes a model folder, so name one of your own with --model")
    detector = load_model(model, device, **parse_overrides(overrides))
    results = experiment.measure_false_alarms(detector, file)
    false_alarm_table(file.name, [astuple(alarms) for alarms in results]).show()
    if record is not None:
        experiment.record(detector, locate(model), results[-1], record)


COMMANDS = (detect, serve, false_alarms)
