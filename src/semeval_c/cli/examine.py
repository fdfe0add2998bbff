"""`detect`."""

import sys
from dataclasses import astuple
from pathlib import Path
from typing import Annotated

import typer

from semeval_c.cli.options import AsJson, Device, ModelFolder, print_json
from semeval_c.errors import UsageError
from semeval_c.files import check_output, require_file
from semeval_c.progress import log
from semeval_c.report.scores import false_alarm_table


def detect(
    file: Annotated[Path, typer.Argument(help="A text file, or - for standard input.")],
    model: ModelFolder = None,
    as_json: AsJson = False,
    html: Annotated[Path | None, typer.Option(help="Also write the answer as a page.")] = None,
    device: Device = None,
) -> None:
    """Examine one text: is there evidence of machine writing, and from where?"""
    from semeval_c.data.plain import read_text
    from semeval_c.models.folder import load_model, model_files
    from semeval_c.report.finding import Finding

    if html is not None:
        check_output(html, [file, *model_files(model)])
    if str(file) == "-":
        source, text = "standard input", read_text(sys.stdin.buffer, "standard input")
    else:
        require_file(file)
        with file.open("rb") as stream:
            source, text = file.name, read_text(stream, str(file))
    detector = load_model(model, device)
    finding = Finding(source, detector.predict(text)[0], detector.card.calibration)
    if html is not None:
        finding.write_html(html)
    if as_json:
        print_json(finding.as_json())
    else:
        finding.show()
    for warning in finding.warnings:
        log.warning(warning)


def false_alarms(
    file: Annotated[Path, typer.Argument(help="JSONL rows of texts that no machine wrote.")],
    model: ModelFolder = None,
    record: Annotated[
        str | None,
        typer.Option(metavar="DESCRIPTION", help="Store the rate in the model, for detect to quote with these words."),
    ] = None,
    device: Device = None,
) -> None:
    """Measure how often a model flags human texts, at several lengths."""
    from semeval_c.experiments import false_alarms as experiment
    from semeval_c.models.folder import load_model

    require_file(file)
    if record is not None and model is None:
        raise UsageError("--record changes a model folder, so name it with --model")
    detector = load_model(model, device)
    results = experiment.measure_false_alarms(detector, file)
    false_alarm_table(file.name, [astuple(alarms) for alarms in results]).show()
    if record is not None and model is not None:
        experiment.record(detector, model, results[-1], record)


COMMANDS = (detect, false_alarms)
