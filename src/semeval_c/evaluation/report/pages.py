"""Self-contained HTML pages, and a report's folder."""

import base64
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from semeval_c.evaluation.report.highlight import Run
from semeval_c.evaluation.report.papers import latex
from semeval_c.evaluation.report.tables import Table, printable, sheet, write_csv
from semeval_c.files.writing import check_output, replacing, write_json, write_text

PAGE, RESULTS, TABLES = "report.html", "results.json", "tables.json"


def _harmless(value: object) -> object:
    """Markup, a subclass of `str`, is made of values that have already come this way."""
    return printable(str(value)) if type(value) is str or isinstance(value, Path) else value


_PAGES = Environment(
    loader=PackageLoader("semeval_c.evaluation.report"), autoescape=True, undefined=StrictUndefined, finalize=_harmless
)


def render(template: str, **values: Any) -> str:
    return _PAGES.get_template(template).render(values)


def write_page(path: Path, template: str, **values: Any) -> None:
    write_text(path, render(template, **values))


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
    panels: Sequence[Panel]
    note: str = ""


@dataclass(frozen=True)
class Excerpt:
    title: str
    runs: Sequence[Run]


def _file_name(title: str) -> str:
    return re.sub("[^a-z0-9]+", "-", title.lower()).strip("-")


@dataclass(frozen=True)
class Report:
    """`sheets` are more CSV files of plain values, by name."""

    title: str
    paragraphs: Sequence[str]
    results: Sequence[Mapping[str, Any]]
    tables: Sequence[Table]
    figures: Sequence[Figure] = ()
    excerpts: Mapping[str, Sequence[Excerpt]] = field(default_factory=dict)
    sheets: Mapping[str, Sequence[Mapping[str, Any]]] = field(default_factory=dict)

    def write(self, folder: Path, inputs: Sequence[Path]) -> None:
        """The page comes last, so a new page means that the files beside it are new too."""
        tables: dict[str, Table] = {}
        for number, table in enumerate(self.tables, start=1):  # Titles that hold a user's words may give one name.
            tables[f"{name}-{number}" if (name := _file_name(table.title)) in tables else name] = table
        sheets = {f"{name}.csv": sheet(records) for name, records in {"results": self.results, **self.sheets}.items()}
        sheets |= {f"{name}.csv": [[*table.columns], *map(list, table.rows)] for name, table in tables.items()}
        papers = {f"latex/{name}.tex": latex(table).encode() for name, table in tables.items()}
        papers |= {
            f"figures/{_file_name(figure.title)}-{number}.pdf": panel.pdf
            for figure in self.figures
            for number, panel in enumerate(figure.panels, start=1)
        }
        for name in (PAGE, RESULTS, TABLES, *sheets, *papers):
            check_output(folder / name, inputs)
        for name, rows in sheets.items():
            write_csv(folder / name, rows)
        for name, content in papers.items():
            with replacing(folder / name) as draft:
                draft.write_bytes(content)
        write_json(folder / TABLES, [table.as_json() for table in self.tables])
        write_json(folder / RESULTS, list(self.results))
        write_page(folder / PAGE, "report.html", title=self.title, report=self)
