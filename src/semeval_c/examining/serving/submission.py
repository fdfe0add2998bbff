"""Reads the texts and the prompt out of a form that was posted to `serve`, and examines them.

The answer is a series of messages: counts for a progress bar, and last the report's pages. `server` streams them to
the page's script, or sends only the last page to a browser without scripts.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from flask import Request

from semeval_c.documents.listing import InputFile, list_upload
from semeval_c.documents.reading import read_bytes
from semeval_c.errors import DataError
from semeval_c.evaluation.report.tables import csv_text
from semeval_c.examining.examiner import examine, examine_all, is_one_file, read_prompts
from semeval_c.examining.finding import Finding
from semeval_c.examining.names import distinct_names, file_stem
from semeval_c.examining.overview import Overview
from semeval_c.examining.pages import Link, finding_page, finding_section, overview_page
from semeval_c.examining.report_files import is_report
from semeval_c.models.base import Model
from semeval_c.text.prose.prompts import Prompt

PASTED_NAME = "The pasted text"
# The key of the page that shows the whole examination: its overview, or its only text.
FRONT_LINK = "#top"

Message = dict[str, Any]


@dataclass(frozen=True)
class Submission:
    """Holds what one posted form asks to have examined."""

    entries: list[InputFile]
    prompts: list[Prompt]

    @classmethod
    def read(cls, request: Request) -> "Submission":
        """Read the form's fields `files`, `text`, `prompt` and `prompt_file`."""
        uploads = []
        for name, data in _uploads(request, "files"):
            # A report that was kept inside the class's folder is no essay. One that is sent by itself is examined.
            if not ("/" in name and is_report(name, data)):
                uploads.append((name, data))
        # A form sends each line ending as CRLF.
        pasted = request.form.get("text", "").replace("\r\n", "\n")
        if pasted.strip():
            uploads.append((PASTED_NAME, pasted.encode(errors="replace")))

        # Two writers' files may share a name.
        names = distinct_names([name for name, _ in uploads])
        entries = []
        for name, (_, data) in zip(names, uploads, strict=True):
            entries += list_upload(name, data)
        if not entries:
            raise DataError("Paste a text, or choose a file.")

        prompts = read_prompts(request.form.get("prompt", ""))
        for name, data in _uploads(request, "prompt_file"):
            prompts.append(Prompt.of(read_bytes(data, f"The prompt's file {name}").text))
        return cls(entries, prompts)

    def examine(self, model: Model[Any], back: Link | None = None) -> Iterator[Message]:
        """Yield `{done, total}` after each of several texts, and last `{pages, sheet}`.

        `pages` maps each link to `{file, html}`: a page, and a name to save it under. `sheet` is the CSV.
        """
        overview = Overview.of(model)
        pages = {}
        if is_one_file(self.entries):
            [entry] = self.entries
            finding = examine(model, entry.read(), entry.name, self.prompts)
            overview.add(finding)
            pages[FRONT_LINK] = _page_to_save(finding, back)
        else:
            sections = {}
            answers = examine_all(model, self.entries, self.prompts)
            yield {"done": 0, "total": len(self.entries)}
            for answer in answers:
                row = overview.add(answer)
                if isinstance(answer, Finding):
                    sections[row.anchor] = finding_section(answer, row.anchor)
                    pages[f"#{row.anchor}"] = _page_to_save(answer, back)
                yield {"done": len(overview.rows), "total": len(self.entries)}
            pages[FRONT_LINK] = {"file": "report.html", "html": overview_page(overview, sections, back)}
        # Without the byte-order mark, Excel reads the CSV in the system's code page.
        yield {"pages": pages, "sheet": "\ufeff" + csv_text(overview.sheet())}


def _uploads(request: Request, field: str) -> Iterator[tuple[str, bytes]]:
    """Yield the name and the bytes of each file in a field. An input left empty sends a file with no name."""
    for file in request.files.getlist(field):
        data = file.read()
        file.close()  # This frees the request's copy of the bytes.
        if file.filename:
            yield file.filename, data


def _page_to_save(finding: Finding, back: Link | None) -> dict[str, str]:
    return {"file": f"{file_stem(finding.source)}.html", "html": finding_page(finding, back)}
