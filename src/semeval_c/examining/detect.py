"""Runs the command `detect`: it examines the files, prints the answers, and writes the pages and the CSV.

Each file is judged, printed and written out before the next, so that a large folder takes little memory.
"""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from semeval_c.documents.listing import InputFile
from semeval_c.errors import UsageError
from semeval_c.evaluation.report.tables import write_csv
from semeval_c.examining.examiner import UnreadFile, examine, examine_all
from semeval_c.examining.finding import Finding
from semeval_c.examining.names import file_stem, short_names
from semeval_c.examining.overview import Overview
from semeval_c.examining.pages import Link, finding_page, finding_section, overview_page
from semeval_c.examining.report_files import INDEX, SHEET
from semeval_c.examining.terminal import show_finding, show_overview
from semeval_c.files.outputs import OutputFile, OutputFolder
from semeval_c.files.writing import STREAM, digest, replacing, write_text
from semeval_c.models.base import Model
from semeval_c.progress import log, track
from semeval_c.text.prose.prompts import Prompt

# Ten hexadecimal digits make it all but certain that no two paths of a class get one name.
_DIGEST_CHARS = 10


def _name_as_given(entry: InputFile) -> str:
    """Return the file's name as it was typed, which is `-` for standard input."""
    return str(STREAM) if entry.path == STREAM else entry.name


def _page_name(entry: InputFile, short_name: str) -> str:
    """Return the file name of a text's page. A digest of its path keeps apart two names that are spelled alike here.

    The folders are part of it, since Moodle puts the student's name only there.
    """
    path = Path(_name_as_given(entry))
    in_zip_folder = entry.path in path.parent.parents
    if in_zip_folder and short_name == path.name:  # The zip holds one student's folder, which `short_name` lacks.
        short_name = f"{path.parent.name}/{short_name}"
    return f"{file_stem(short_name)}-{digest(str(path.absolute()))[:_DIGEST_CHARS]}.html"


class Detection:
    """Carries out one run of `detect`. `page` is the path of `--html`, and `folder` that of `--out`."""

    def __init__(
        self,
        entries: Sequence[InputFile],
        as_json: bool,
        page: Path | None,
        folder: Path | None,
        other_inputs: Sequence[Path] = (),
        *,
        force: bool = False,
    ) -> None:
        """Refuse, before any work, an output that may not be written."""
        if STREAM in (page, folder):
            raise UsageError("pages are written to a file or a folder, and - is neither")
        self.entries = entries
        self.as_json = as_json
        self.page_names = list(map(_page_name, entries, short_names(entries)))
        folder_files = [INDEX, SHEET, *self.page_names]
        if page and folder:
            target = folder.resolve()
            if page.resolve() in (target, *target.parents, *map(target.joinpath, folder_files)):
                raise UsageError(f"--html and --out would both write {page}; choose another output")
        inputs = [*{entry.path for entry in entries if entry.path}, *other_inputs]
        self.page = OutputFile(page, "detect", inputs, force=force) if page else None
        self.folder = OutputFolder(folder, "detect", folder_files, inputs, force=force) if folder else None

    def run_on_one_file(self, load_model: Callable[[], Model[Any]], prompts: Sequence[Prompt]) -> None:
        """Show the text with its passages. A file that cannot be read is refused before the model is loaded."""
        [entry] = self.entries
        [source] = short_names(self.entries)
        document = entry.read()
        model = load_model()
        finding = examine(model, document, source, prompts)
        if self.page:
            write_text(self.page, finding_page(finding))
        overview = Overview.of(model)
        overview.add(finding, self._write_finding(finding, self.page_names[0]))
        self._write_overview(overview)
        if self.as_json:
            print(json.dumps(finding.details(), indent=2, allow_nan=False))
        else:
            show_finding(finding)
        for warning in finding.warnings:
            log.warning(warning)

    def run_on_several_files(self, model: Model[Any], prompts: Sequence[Prompt]) -> bool:
        """Show an overview, and return whether no file was at fault. A faulty one stops none of the others."""
        overview = Overview.of(model)
        sections = {}
        all_sound = True
        answers = examine_all(model, self.entries, prompts)
        # A progress bar takes over standard output, which the lines of JSON need.
        tracked = answers if self.as_json else track(answers, "Examining", len(self.entries))
        for answer, entry, page_name in zip(tracked, self.entries, self.page_names, strict=True):
            if isinstance(answer, UnreadFile):
                overview.add(answer)
                if not answer.unsupported_format:
                    log.error(answer.error)
                    all_sound = False
            else:
                row = overview.add(answer, self._write_finding(answer, page_name))
                if self.page:
                    sections[row.anchor] = finding_section(answer, row.anchor)
            if self.as_json:
                print(json.dumps({"file": _name_as_given(entry), **answer.details()}, allow_nan=False), flush=True)
        self._write_overview(overview)
        if self.page:
            write_text(self.page, overview_page(overview, sections))
        if not self.as_json:
            show_overview(overview)
        return all_sound

    def _write_finding(self, finding: Finding, page_name: str) -> str:
        """Write a text's page into the folder and return its name, or return "" if there is no folder."""
        if not self.folder:
            return ""
        write_text(self.folder.file(page_name), finding_page(finding, Link(INDEX, "All texts")))
        return page_name

    def _write_overview(self, overview: Overview) -> None:
        """Write the CSV and then the index, so that a new index means that all that it links to is new too."""
        if not self.folder:
            return
        with replacing(self.folder.file(SHEET)) as draft:
            write_csv(draft, overview.sheet())
        write_text(self.folder.file(INDEX), overview_page(overview, {}))
        self.folder.finish()
        log.info(f"The overview is {self.folder.path / INDEX}")
