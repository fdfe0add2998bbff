"""Findings as pages that need no script and no other file, and the folder that holds them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from semeval_c.errors import UsageError
from semeval_c.evaluation.report.tables import write_csv
from semeval_c.examining.finding import Finding
from semeval_c.examining.forms import PAGE, SUMMARY
from semeval_c.examining.overview import UNREAD, Overview
from semeval_c.examining.wording import CAVEAT
from semeval_c.files.outputs import check_folder
from semeval_c.files.writing import digest, write_text

INDEX, SHEET = "index.html", "summary.csv"
_NAME_CHARS = 60


def finding_page(finding: Finding, back: tuple[str, str] | None = None) -> str:
    """`back` is the address and the wording of a link."""
    return _render("finding.html", title=finding.headline, finding=finding, back=back)


def overview_page(overview: Overview, findings: Sequence[Finding] = (), back: tuple[str, str] | None = None) -> str:
    """With `findings`, one for each row that was read, the page holds the texts too."""
    sections = {f"#text{number}": finding for number, finding in enumerate(findings, 1)}
    if sections:
        links = iter(sections)
        rows = [row if row.verdict == UNREAD else replace(row, link=next(links)) for row in overview.rows]
        overview = replace(overview, rows=rows)
    return _render("overview.html", title=overview.headline, overview=overview, findings=sections, back=back)


def form_page(problem: str, megabytes: int) -> str:
    return _render("paste.html", title="Examine a text", problem=problem, limit=megabytes)


def _render(template: str, **values: Any) -> str:
    from semeval_c.evaluation.report.pages import render  # Jinja takes a while to import, and most runs write no page.

    return render(template, caveat=CAVEAT, **values)


def page_name(file: Path) -> str:
    """Safe on any file system and in a link. The digest keeps apart two files of one name, in any later run too."""
    readable = re.sub("[^A-Za-z0-9]+", "-", file.name).strip("-")[:_NAME_CHARS]
    return f"{readable or 'text'}-{digest(str(file.absolute()))[:10]}.html"


class Folder:
    def __init__(self, path: Path, files: Sequence[Path], other_inputs: Sequence[Path], page: Path | None) -> None:
        """Refuses at once an output that would replace a file that is not ours, or that cannot be written."""
        self.path, self.index = path, path / INDEX
        forms = {INDEX: PAGE, SHEET: SUMMARY} | dict.fromkeys(map(page_name, files), PAGE)
        if page and page.resolve() in (path.resolve(), *(path.resolve() / name for name in forms)):
            raise UsageError(f"--html and --out would both write {page}; choose another output")
        check_folder(path, forms, [*files, *other_inputs])

    def write_finding(self, file: Path, finding: Finding) -> str:
        write_text(self.path / page_name(file), finding_page(finding, (INDEX, "All texts")))
        return page_name(file)

    def write_overview(self, overview: Overview) -> None:
        """The index comes last, so a new one means that all that it links to is new too."""
        write_csv(self.path / SHEET, overview.sheet())
        write_text(self.index, overview_page(overview))
