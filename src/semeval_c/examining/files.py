"""Examining files: each is read, judged and written out before the next."""

import json
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from semeval_c.documents.folders import Listing
from semeval_c.documents.reading import read_file
from semeval_c.errors import DataError
from semeval_c.examining.finding import Finding
from semeval_c.examining.judging import examine
from semeval_c.examining.overview import UNREAD, Overview, Row
from semeval_c.examining.pages import Folder, finding_page, overview_page
from semeval_c.examining.terminal import show_finding, show_overview
from semeval_c.files.jsonl import source_name
from semeval_c.files.writing import STREAM, write_text
from semeval_c.models.base import Model
from semeval_c.progress import log, track


@dataclass(frozen=True)
class Outputs:
    as_json: bool
    page: Path | None
    folder: Folder | None


def examine_one(load: Callable[[], Model[Any]], file: Path, outputs: Outputs) -> None:
    """A file that cannot be read is refused before the model is loaded."""
    document = read_file(file, source_name(file))
    finding = examine(load(), document, source_name(file) if file == STREAM else file.name)
    if outputs.page:
        write_text(outputs.page, finding_page(finding))
    if folder := outputs.folder:
        folder.write_overview(Overview(finding.calibration, [Row.of(finding, folder.write_finding(file, finding))]))
    if outputs.as_json:
        json.dump(finding.as_json(), sys.stdout, indent=2, allow_nan=False)
        print()
    else:
        show_finding(finding)
    for warning in finding.warnings:
        log.warning(warning)


def examine_all(model: Model[Any], listing: Listing, outputs: Outputs) -> bool:
    """Whether every file could be read. One that cannot stops none of the others."""
    overview = Overview(model.card.calibration, skipped=list(map(str, listing.skipped)))
    names = _short_names(listing.files)
    kept: list[Finding] = []
    # A progress bar takes over standard output, which the lines of JSON need.
    for file in listing.files if outputs.as_json else track(listing.files, "Examining"):
        try:
            finding = examine(model, read_file(file, source_name(file)), names[file])
        except DataError as error:
            log.error(str(error))
            overview.rows.append(Row.unread(names[file], source_name(file), error))
            answer: dict[str, Any] = {"error": str(error)}
        else:
            overview.rows.append(Row.of(finding, outputs.folder.write_finding(file, finding) if outputs.folder else ""))
            kept += [finding] * bool(outputs.page)
            answer = finding.as_json()
        if outputs.as_json:
            print(json.dumps({"file": str(file), **answer}, allow_nan=False), flush=True)
    if outputs.folder:
        outputs.folder.write_overview(overview)
    if outputs.page:
        write_text(outputs.page, overview_page(overview, kept))
    if not outputs.as_json:
        show_overview(overview)
    if overview.skipped:
        log.warning(overview.skipped_note)
    if outputs.folder:
        log.info(f"The overview is {outputs.folder.index}")
    return not overview.counts[UNREAD]


def _short_names(files: list[Path]) -> dict[Path, str]:
    """Without the folders that all are in."""
    shared = len(os.path.commonprefix([file.parent.parts for file in files]))  # noqa: RUF071
    return {file: str(Path(*file.parts[shared:])) if file != STREAM else source_name(file) for file in files}
