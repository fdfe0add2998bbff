"""One table, shown in the terminal or written as Markdown or CSV. What users wrote stays text in each."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import rich.box
import rich.table
from rich.console import Console
from rich.text import Text

from semeval_c.files.writing import write_text
from semeval_c.text.printable import printable

MISSING = "-"
_NUMBER = re.compile(r"-|[-+]?[0-9][0-9.,]*%?")
# Where a spreadsheet would start a formula. In some countries it starts a new cell at each semicolon.
_FORMULA = re.compile(r"(^|;)(?=[\s\"]*[-+=@\uff0b\uff0d\uff1d\uff20])")
_LEADING_NUMBER = re.compile(r"[-+]?\d[\d,]*(\.\d+)?%?")
_UNWRAPPED_WIDTH = 400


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
    """The first `names` columns name a row, and the others hold figures.

    `best` gives `min` or `max` for each column in which the systems, named in `system_columns`, compete.
    """

    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    names: int = 1
    best: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    system_columns: Sequence[int] = (0,)

    def parted(self) -> list[list[tuple[str, str]]]:
        """Each cell as its bold start and the rest. Bold is the best figure as shown, among rows that differ only in
        the system's name."""
        rivals = defaultdict(list)
        for number, row in enumerate(self.rows):
            subset = tuple(cell for column, cell in enumerate(row[: self.names]) if column not in self.system_columns)
            for column, name in enumerate(self.columns):
                if column >= self.names and name in self.best and (match := _LEADING_NUMBER.match(row[column])):
                    rivals[subset, column].append((number, match[0], float(match[0].replace(",", "").rstrip("%"))))
        cells = [[("", cell) for cell in row] for row in self.rows]
        for (_, column), figures in rivals.items():
            best = self.best[self.columns[column]](value for *_, value in figures)
            for number, shown, value in figures:
                if value == best and len(figures) > 1:
                    cells[number][column] = shown, self.rows[number][column].removeprefix(shown)
        return cells

    def show(self, screen: Console | None = None) -> None:
        table = rich.table.Table(box=rich.box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
        for index, column in enumerate(self.columns):
            table.add_column(
                Text(printable(column)), justify="left" if index < self.names else "right", overflow="fold"
            )
        for row in self.parted():
            table.add_row(*(Text.assemble((best, "bold"), printable(rest)) for best, rest in row))
        screen = screen or console()
        screen.print(Text(printable(self.title), "bold"))
        screen.print(table)
        screen.print(Text(printable(self.note) + "\n" * bool(self.note), "dim"))

    def text(self) -> str:
        buffer = io.StringIO()
        self.show(Console(file=buffer, width=_UNWRAPPED_WIDTH, color_system=None, force_jupyter=False))
        return buffer.getvalue()

    def markdown(self) -> str:
        """The cells are Markdown already. For users' words, see `papers.markdown`."""
        rule = ["---" if index < self.names else "--:" for index in range(len(self.columns))]
        rows = ([cell.replace("|", "\\|") for cell in row] for row in (self.columns, rule, *self.rows))
        return "".join(f"| {' | '.join(row)} |\n" for row in rows)

    def as_json(self) -> dict[str, object]:
        return {"title": self.title, "columns": self.columns, "rows": self.rows, "note": self.note}


def _inert(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return text if _NUMBER.fullmatch(text) else _FORMULA.sub(r"\1'", text)


def csv_text(rows: Iterable[Sequence[object]], line_ending: str = "\r\n") -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator=line_ending).writerows([_inert(cell) for cell in row] for row in rows)
    return buffer.getvalue()


def _flat(record: Mapping[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in record.items():
        if name.endswith("interval"):
            flat[f"{name}_low"], flat[f"{name}_high"] = value or (None, None)
        elif name.endswith("difference"):
            flat |= {f"{name}_{key}": part for key, part in _flat(value).items()}
        elif not isinstance(value, dict | list | tuple):
            flat[name] = value
    return flat


def sheet(records: Iterable[Mapping[str, Any]]) -> list[list[Any]]:
    """A header and a row for each record. Intervals and paired tests become columns of numbers."""
    flat = [_flat(record) for record in records]
    columns = list(dict.fromkeys(name for row in flat for name in row))
    return [columns, *([row.get(name) for name in columns] for row in flat)]


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """Excel reads a file with no byte-order mark in the system's code page, which only ASCII survives."""
    text = csv_text(rows)
    write_text(path, text, "ascii" if text.isascii() else "utf-8-sig")
