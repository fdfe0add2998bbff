"""`detect` on files: each is judged, printed and written out before the next."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from semeval_c.documents.listing import Entry
from semeval_c.errors import UsageError
from semeval_c.evaluation.report.tables import write_csv
from semeval_c.examining.examiner import Unread, examine, examine_all, short_names
from semeval_c.examining.finding import Finding
from semeval_c.examining.forms import INDEX, SHEET
from semeval_c.examining.overview import Overview
from semeval_c.examining.pages import finding_page, finding_section, overview_page, plain_name
from semeval_c.examining.terminal import show_finding, show_overview
from semeval_c.files.outputs import OutputFile, OutputFolder
from semeval_c.files.writing import STREAM, digest, replacing, write_text
from semeval_c.models.base import Model
from semeval_c.progress import log, track
from semeval_c.text.prompts import Prompt


def _as_given(entry: Entry) -> str:
    return str(STREAM) if entry.path == STREAM else entry.name


def page_name(entry: Entry) -> str:
    """The digest keeps apart two files of one name, in any later run too."""
    file = Path(_as_given(entry))
    return f"{plain_name(file.name)}-{digest(str(file.absolute()))[:10]}.html"


class Detection:
    """One run of the command. `page` is that of `--html`, and `folder` that of `--out`."""

    def __init__(
        self,
        entries: Sequence[Entry],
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
        names = [INDEX, SHEET, *map(page_name, entries)]
        if page and folder:
            target = folder.resolve()
            if page.resolve() in (target, *target.parents, *map(target.joinpath, names)):
                raise UsageError(f"--html and --out would both write {page}; choose another output")
        inputs = [*{entry.path for entry in entries if entry.path}, *other_inputs]
        self.entries = entries
        self.as_json = as_json
        self.page = OutputFile(page, "detect", inputs, force=force) if page else None
        self.folder = OutputFolder(folder, "detect", names, inputs, force=force) if folder else None

    def one(self, load: Callable[[], Model[Any]], prompts: Sequence[Prompt]) -> None:
        """A file that cannot be read is refused before the model is loaded."""
        [entry], [source] = self.entries, short_names(self.entries)
        document, model = entry.read(), load()
        finding, overview = examine(model, document, source, prompts), Overview.of(model)
        if self.page:
            write_text(self.page, finding_page(finding))
        overview.add(finding, self._write_finding(entry, finding))
        self._write_overview(overview)
        if self.as_json:
            print(json.dumps(finding.details(), indent=2, allow_nan=False))
        else:
            show_finding(finding)
        for warning in finding.warnings:
            log.warning(warning)

    def several(self, model: Model[Any], prompts: Sequence[Prompt]) -> bool:
        """Whether nothing is wrong with any file. One that cannot be read stops none of the others."""
        overview, sections, sound = Overview.of(model), {}, True
        answers = examine_all(model, self.entries, prompts)
        # A progress bar takes over standard output, which the lines of JSON need.
        shown = answers if self.as_json else track(answers, "Examining", len(self.entries))
        for answer, entry in zip(shown, self.entries, strict=True):
            if isinstance(answer, Unread):
                overview.add(answer)
                if not answer.other_kind:
                    log.error(answer.error)
                    sound = False
            else:
                row = overview.add(answer, self._write_finding(entry, answer))
                if self.page:
                    sections[row.anchor] = finding_section(answer, row.anchor)
            if self.as_json:
                print(json.dumps({"file": _as_given(entry), **answer.details()}, allow_nan=False), flush=True)
        self._write_overview(overview)
        if self.page:
            write_text(self.page, overview_page(overview, sections))
        if not self.as_json:
            show_overview(overview)
        return sound

    def _write_finding(self, entry: Entry, finding: Finding) -> str:
        if not self.folder:
            return ""
        write_text(self.folder.file(page_name(entry)), finding_page(finding, (INDEX, "All texts")))
        return page_name(entry)

    def _write_overview(self, overview: Overview) -> None:
        """The index comes last, so a new one means that all that it links to is new too."""
        if self.folder:
            with replacing(self.folder.file(SHEET)) as draft:
                write_csv(draft, overview.sheet())
            write_text(self.folder.file(INDEX), overview_page(overview, {}))
            self.folder.finish()
            log.info(f"The overview is {self.folder.path / INDEX}")
