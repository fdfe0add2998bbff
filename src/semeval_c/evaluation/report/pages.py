"""Self-contained HTML pages, and a report's folder."""

import base64
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from semeval_c.evaluation.metrics import flatten
from semeval_c.evaluation.report.papers import latex
from semeval_c.evaluation.report.tables import Table, sheet, write_csv
from semeval_c.evaluation.report.templating import templates
from semeval_c.files.outputs import OutputFolder
from semeval_c.files.writing import replacing, write_json, write_text

PAGE, RESULTS, TABLES = "report.html", "results.json", "tables.json"


def render(template: str, **values: Any) -> str:
    return templates(__package__).get_template(template).render(values)


@dataclass(frozen=True)
class Panel:
    """One plot, for the page and for a paper."""

    png: bytes
    pdf: bytes

    @property
    def base64(self) -> str:
        return base64.b64encode(self.png).decode()


@dataclass(frozen=True)
class Figure:
    """The panels are separate so that a narrow screen can stack them."""

    title: str
    note: str = ""
    panels: list[Panel] = field(default_factory=list)


@dataclass(frozen=True)
class Excerpt:
    """Each piece of the text has the name of the boundary just before it, and whether it is shaded."""

    title: str
    pieces: Sequence[tuple[str, bool, str]]


def _file_name(title: str) -> str:
    return re.sub("[^a-z0-9]+", "-", title.lower()).strip("-")


def _file_names(titles: Iterable[str]) -> list[str]:
    """Titles that hold a user's words may give one name."""
    names: list[str] = []
    for name in map(_file_name, titles):
        names.append(name + "-" * sum(earlier.rstrip("-") == name for earlier in names))
    return names


def report_files(tables: Sequence[str], figures: Sequence[str]) -> list[str]:
    """Return the names and patterns of all that a report may write, given the titles of its tables and figures."""
    names = [PAGE, RESULTS, TABLES]
    for file in _file_names(["results", *tables]):
        names += [f"{file}.csv", f"latex/{file}.tex"]
    return names + [f"figures/{_file_name(title)}-[0-9]*.pdf" for title in figures]


@dataclass
class Report:
    """`sheets` are more CSV files of plain values, by name. Empty tables and figures are left out."""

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
        """The page comes last, so a new page means that the files beside it are new too."""
        tables = dict(zip(_file_names(table.title for table in self.tables), self.tables, strict=True))
        sheets = {
            f"{name}.csv": sheet([*map(flatten, records)])
            for name, records in {"results": self.results, **self.sheets}.items()
        }
        sheets |= {f"{name}.csv": [[*table.columns], *map(list, table.rows)] for name, table in tables.items()}
        papers = {f"latex/{name}.tex": latex(table).encode() for name, table in tables.items()}
        papers |= {
            f"figures/{_file_name(figure.title)}-{number}.pdf": panel.pdf
            for figure in self.figures
            for number, panel in enumerate(figure.panels, start=1)
        }
        # All are cleared again before any is written, since the work may have taken hours.
        files = {name: folder.file(name) for name in (*sheets, *papers, TABLES, RESULTS, PAGE)}
        for name, rows in sheets.items():
            with replacing(files[name]) as draft:
                write_csv(draft, rows)
        for name, content in papers.items():
            with replacing(files[name]) as draft:
                draft.write_bytes(content)
        write_json(
            files[TABLES], [{key: getattr(t, key) for key in ("title", "columns", "rows", "note")} for t in self.tables]
        )
        write_json(files[RESULTS], list(self.results))
        write_text(files[PAGE], render(PAGE, report=self))
        folder.finish()
