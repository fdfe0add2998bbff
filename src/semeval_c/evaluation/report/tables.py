"""A table of strings, and its renderers for the terminal, for CSV and for a bare Markdown grid.

Any command can show a plain `Table`; `columns.py` makes one from results. `papers.py` renders it as LaTeX or as escaped
Markdown with a title, and `pages.py` as HTML. What a user wrote never becomes a control code or a formula.
"""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from semeval_c.files.writing import Destination, replacing
from semeval_c.text.printable import printable

MISSING = "-"
# A cell that a spreadsheet takes for a number, although it may start with a sign.
_NUMBER = re.compile(r"-|[-+]?[0-9][0-9.,]*%?")
# Where a spreadsheet would start a formula. In some countries it starts a new cell at each semicolon.
_FORMULA_START = re.compile(r"(^|;)(?=[\s\"]*[-+=@\uff0b\uff0d\uff1d\uff20])")
# In characters: wider than any of our tables, so that none wraps in a pipe.
_UNWRAPPED_WIDTH = 400


def number(value: float | None, digits: int = 2) -> str:
    return MISSING if value is None else f"{value:,.{digits}f}"


def percent(value: float | None, digits: int = 1) -> str:
    return MISSING if value is None else f"{value:.{digits}%}"


def with_interval(value: float, interval: Sequence[float], spec: str = ".2f") -> str:
    return f"{value:{spec}} ({interval[0]:{spec}} to {interval[1]:{spec}})"


def console() -> Console:
    """Return a console on standard output that reads no markup, and wraps no line in a pipe."""
    screen = Console(markup=False, highlight=False, emoji=False)
    if not screen.is_terminal:
        screen.width = _UNWRAPPED_WIDTH
    return screen


class BestCell(str):
    """A cell that starts with the best number of its column, which is set in bold where the format has bold."""

    bold: str

    def __new__(cls, bold: str, rest: str = "") -> Self:
        cell = super().__new__(cls, bold + rest)
        cell.bold = bold
        return cell


@dataclass(frozen=True)
class Table:
    """A table of strings. The first `n_name_columns` name a row, and the others hold numbers and align right."""

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    n_name_columns: int = 1

    def split_bold(self) -> list[list[tuple[str, str]]]:
        """Return the rows with each cell as two strings: its bold start, which is mostly empty, and the rest."""

        def split(cell: str) -> tuple[str, str]:
            return (cell.bold, cell.removeprefix(cell.bold)) if isinstance(cell, BestCell) else ("", cell)

        return [[split(cell) for cell in row] for row in self.rows]

    def show(self, screen: Console | None = None) -> None:
        """Print the title, the table and its note."""
        table = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
        for index, heading in enumerate(map(printable, self.columns)):
            table.add_column(Text(heading), justify="left" if index < self.n_name_columns else "right", overflow="fold")
        for row in self.split_bold():
            table.add_row(*(Text.assemble((bold, "bold"), printable(rest)) for bold, rest in row))
        screen = screen or console()
        screen.print(Text(printable(self.title), "bold"))
        screen.print(table)
        screen.print(Text(f"{printable(self.note)}\n" if self.note else "", "dim"))

    def text(self) -> str:
        """Return what `show` prints, without styles."""
        buffer = io.StringIO()
        self.show(Console(file=buffer, width=_UNWRAPPED_WIDTH, color_system=None, force_jupyter=False))
        return buffer.getvalue()

    def markdown(self) -> str:
        """Return the grid alone, for cells that are Markdown already. `papers.markdown` escapes a user's words."""
        rule = ["---" if index < self.n_name_columns else "--:" for index in range(len(self.columns))]
        rows = ([cell.replace("|", "\\|") for cell in row] for row in (self.columns, rule, *self.rows))
        return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _escape_formula(cell: object) -> object:
    """Guard against CSV injection: an apostrophe keeps a spreadsheet from running a cell as a formula."""
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return text if _NUMBER.fullmatch(text) else _FORMULA_START.sub(r"\1'", text)


def csv_text(rows: Iterable[Iterable[object]], line_ending: str = "\r\n") -> str:
    """Return rows as CSV that is safe to open in a spreadsheet."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator=line_ending).writerows(map(_escape_formula, row) for row in rows)
    return buffer.getvalue()


def csv_bytes(rows: Iterable[Iterable[object]]) -> bytes:
    """Encode rows as CSV. Unless it is ASCII it gets a byte-order mark, without which Excel would garble it."""
    text = csv_text(rows)
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def write_csv(destination: Destination, rows: Iterable[Iterable[object]]) -> None:
    with replacing(destination) as draft:
        draft.write_bytes(csv_bytes(rows))


def sheet(rows: Sequence[Mapping[str, Any]]) -> list[list[Any]]:
    """Return a header and the rows as lists. A row that lacks a column has None there."""
    header = list(dict.fromkeys(name for row in rows for name in row))
    return [header, *([row.get(name) for name in header] for row in rows)]
