"""One table, shown in the terminal or written as Markdown or CSV. What users wrote stays text in each."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from semeval_c.files import write_text
from semeval_c.text.normalize import encodable

MISSING = "-"
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_NUMBER = re.compile(r"[-+]?[\d.,]*%?( \([-+\d. to%]+\))?")
_UNWRAPPED_WIDTH = 400


def printable(text: str) -> str:
    """Without the control characters that would steer a terminal."""
    return _CONTROL.sub("\ufffd", encodable(text).replace("\r\n", "\n"))


def number(value: float | None, digits: int = 2) -> str:
    return MISSING if value is None else f"{value:,.{digits}f}"


def percent(value: float | None, digits: int = 1) -> str:
    return MISSING if value is None else f"{value:.{digits}%}"


def with_interval(value: float, interval: Sequence[float], spec: str = ".2f") -> str:
    return f"{value:{spec}} ({interval[0]:{spec}} to {interval[1]:{spec}})"


def console() -> Console:
    """Standard output. In a pipe nothing is wrapped."""
    screen = Console(markup=False, highlight=False, emoji=False)
    if not screen.is_terminal:
        screen.width = _UNWRAPPED_WIDTH
    return screen


@dataclass(frozen=True)
class Table:
    """The first `names` columns name a row, and the others hold figures."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    names: int = 1

    def show(self) -> None:
        table = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
        for index, column in enumerate(self.columns):
            table.add_column(
                Text(printable(column)), justify="left" if index < self.names else "right", overflow="fold"
            )
        for row in self.rows:
            table.add_row(*(Text(printable(cell)) for cell in row))
        screen = console()
        screen.print(Text(printable(self.title), "bold"))
        screen.print(table)
        screen.print(Text(printable(self.note) + "\n" * bool(self.note), "dim"))

    def markdown(self) -> str:
        rule = ["---" if index < self.names else "--:" for index in range(len(self.columns))]
        rows = ([cell.replace("|", "\\|") for cell in row] for row in (self.columns, rule, *self.rows))
        return "".join(f"| {' | '.join(row)} |\n" for row in rows)

    def as_json(self) -> dict[str, object]:
        return {"title": self.title, "columns": self.columns, "rows": self.rows, "note": self.note}

    def write_csv(self, path: Path) -> None:
        write_csv(path, [self.columns, *self.rows])


def _inert(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if formula else cell


def write_csv(path: Path, rows: Sequence[Sequence[object]]) -> None:
    buffer = io.StringIO()
    csv.writer(buffer).writerows([_inert(cell) for cell in row] for row in rows)
    write_text(path, buffer.getvalue())
