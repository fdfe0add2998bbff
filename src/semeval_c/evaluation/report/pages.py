"""The report of `compare` or `roft`, and the folder that it is written to.

The folder has one self-contained HTML page; each table as CSV and LaTeX; each plot as PDF; and the results as JSON and
CSV. The page's layout is in `templates/report.html`.
"""

import base64
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from semeval_c.evaluation.report.papers import latex
from semeval_c.evaluation.report.tables import Table, csv_bytes, sheet
from semeval_c.evaluation.results import flatten
from semeval_c.evaluation.templating import templates
from semeval_c.files.outputs import OutputFolder
from semeval_c.files.writing import replacing, write_json, write_text

PAGE = "report.html"
RESULTS = "results.json"
TABLES = "tables.json"


def render(template: str, **values: Any) -> str:
    return templates(__package__).get_template(template).render(values)


@dataclass(frozen=True)
class Panel:
    """One plot, as a PNG for the page and as a PDF for a paper."""

    png: bytes
    pdf: bytes

    @property
    def base64(self) -> str:
        return base64.b64encode(self.png).decode()


@dataclass(frozen=True)
class Figure:
    """A titled row of plots. They are separate images, so that a narrow screen can stack them."""

    title: str
    note: str = ""
    panels: list[Panel] = field(default_factory=list)


@dataclass(frozen=True)
class Excerpt:
    """A text with its boundaries marked.

    Each segment is the name of the boundary just before it, whether it is shaded as machine text, and its characters.
    """

    title: str
    segments: Sequence[tuple[str, bool, str]]


def _file_name(title: str) -> str:
    return re.sub("[^a-z0-9]+", "-", title.lower()).strip("-")


def _file_names(titles: Iterable[str]) -> list[str]:
    """Give each title a file name. Titles with a user's words may give the same one, which then gains hyphens."""
    names: list[str] = []
    for name in map(_file_name, titles):
        while name in names:
            name += "-"
        names.append(name)
    return names


def report_files(tables: Sequence[str], figures: Sequence[str]) -> list[str]:
    """Return the names and patterns of all that a report may write, given the titles of its tables and figures."""
    names = [PAGE, RESULTS, TABLES]
    for file in _file_names(["results", *tables]):
        names += [f"{file}.csv", f"latex/{file}.tex"]
    return names + [f"figures/{_file_name(title)}-[0-9]*.pdf" for title in figures]


@dataclass
class Report:
    """All that a report holds. Empty tables and figures are left out.

    `results` are the objects of results.json. `excerpts` are each system's worst errors. `sheets` are more CSV files,
    each as its name and its rows.
    """

    title: str
    paragraphs: Sequence[str]
    results: Sequence[Mapping[str, Any]]
    tables: Sequence[Table]
    figures: Sequence[Figure] = ()
    excerpts: Mapping[str, Sequence[Excerpt]] = field(default_factory=dict)
    sheets: Mapping[str, Sequence[Mapping[str, Any]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.tables = [table for table in self.tables if table.rows]
        self.figures = [figure for figure in self.figures if figure.panels]

    def write(self, folder: OutputFolder) -> None:
        """Write every file. The page comes last, so a new page means that the files beside it are new too."""
        contents = {}
        for name, records in {"results": self.results, **self.sheets}.items():
            contents[f"{name}.csv"] = csv_bytes(sheet([flatten(record) for record in records]))
        for name, table in zip(_file_names(table.title for table in self.tables), self.tables, strict=True):
            contents[f"{name}.csv"] = csv_bytes([table.columns, *table.rows])
            contents[f"latex/{name}.tex"] = latex(table).encode()
        for figure in self.figures:
            for number, panel in enumerate(figure.panels, start=1):
                contents[f"figures/{_file_name(figure.title)}-{number}.pdf"] = panel.pdf
        # Every file is checked again before any is written, since the work may have taken hours.
        files = {name: folder.file(name) for name in (*contents, TABLES, RESULTS, PAGE)}
        for name, content in contents.items():
            with replacing(files[name]) as draft:
                draft.write_bytes(content)
        tables = [{"title": t.title, "columns": t.columns, "rows": t.rows, "note": t.note} for t in self.tables]
        write_json(files[TABLES], tables)
        write_json(files[RESULTS], list(self.results))
        write_text(files[PAGE], render(PAGE, report=self))
        folder.finish()
