"""Self-contained HTML pages, and a report's folder."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from semeval_c.files import check_output, write_json, write_text
from semeval_c.report.highlight import Run
from semeval_c.report.tables import Table, printable, write_csv

PAGE, RESULTS, TABLES = "report.html", "results.json", "tables.json"
_RESULTS_SHEET = "results.csv"


def _harmless(value: object) -> object:
    """Markup, a subclass of `str`, is made of values that have already come this way."""
    return printable(str(value)) if type(value) is str or isinstance(value, Path) else value


_PAGES = Environment(
    loader=PackageLoader("semeval_c.report"), autoescape=True, undefined=StrictUndefined, finalize=_harmless
)


def render(template: str, **values: Any) -> str:
    return _PAGES.get_template(template).render(values)


def write_page(path: Path, template: str, **values: Any) -> None:
    write_text(path, render(template, **values))


@dataclass(frozen=True)
class Figure:
    """`panels` are PNG images in base64. They are separate so that a narrow screen can stack them."""

    title: str
    panels: Sequence[str]
    note: str = ""


@dataclass(frozen=True)
class Excerpt:
    title: str
    runs: Sequence[Run]


@dataclass(frozen=True)
class Report:
    title: str
    paragraphs: Sequence[str]
    results: Sequence[Mapping[str, Any]]
    tables: Sequence[Table]
    figures: Sequence[Figure] = ()
    excerpts: Mapping[str, Sequence[Excerpt]] = field(default_factory=dict)

    def write(self, folder: Path, inputs: Sequence[Path]) -> None:
        """The page comes last, so a new page means that the files beside it are new too."""
        sheets = {re.sub("[^a-z0-9]+", "-", table.title.lower()).strip("-") + ".csv": table for table in self.tables}
        for name in (PAGE, RESULTS, TABLES, _RESULTS_SHEET, *sheets):
            check_output(folder / name, inputs)
        flat = [{k: v for k, v in row.items() if not isinstance(v, dict | list | tuple)} for row in self.results]
        columns = list(dict.fromkeys(name for row in flat for name in row))
        write_csv(folder / _RESULTS_SHEET, [columns, *([row.get(name) for name in columns] for row in flat)])
        for name, table in sheets.items():
            table.write_csv(folder / name)
        write_json(folder / TABLES, [table.as_json() for table in self.tables])
        write_json(folder / RESULTS, list(self.results))
        write_page(folder / PAGE, "report.html", title=self.title, report=self)
