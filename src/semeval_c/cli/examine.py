"""`detect`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from semeval_c.cli.options import AsJson, Device, ModelFolder, print_json
from semeval_c.files import check_output, require_file
from semeval_c.progress import log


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
