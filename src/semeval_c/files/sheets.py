"""Reads a table from a file: CSV as spreadsheets save it, Parquet, JSONL or a JSON array.

`convert`, RoFT's reader and the reader of CSV predictions get their rows here. A CSV's delimiter and header row are
found by looking for the columns that the caller needs.
"""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from semeval_c.errors import DataError, first_line
from semeval_c.files.dataset import as_row
from semeval_c.files.jsonl import (
    MAX_LINE_CHARS,
    InputRow,
    parse_bytes,
    quote_briefly,
    read_bytes,
    source_name,
    whole_number,
)
from semeval_c.progress import log

# The first bytes of a zip, which an .xlsx is too; of an old Excel workbook; and of a Parquet file.
ZIP = b"PK\x03\x04"
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_PARQUET = b"PAR1"
_DELIMITERS = ",;\t|"
# A title or notes may take this many rows above the header.
_MAX_TITLE_ROWS = 20
# A whole number may end in decimal zeros, but not in three, because 1,000 and 1.000 each mean a thousand somewhere.
_WHOLE_CELL = re.compile(r"\s*([+-]?[0-9]+)(?:[.,](?:0{1,2}|0{4,}))?\s*")
# A spreadsheet may save 120 as 1.2E+02.
_EXPONENT = re.compile(r"\s*[0-9](\.[0-9]+)?[eE]\+?[0-9]{1,2}\s*")
# After any byte-order mark, a bracket. `<` counts too, so that a saved error page gets the JSONL reader's message.
_JSON_START = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*[{\[<]")


def cell_to_int(value: object) -> int | None:
    """Return 10 for `10`, `10.0` and `10,0`, and None for a cell that is not plainly a whole number."""
    if not isinstance(value, str):
        return whole_number(value)
    if _EXPONENT.fullmatch(value):
        return whole_number(float(value))
    match = _WHOLE_CELL.fullmatch(value)
    return whole_number(match[1]) if match else None


def _decode(data: bytes, source: str) -> str:
    """Return the text of a CSV file, in one of the encodings that spreadsheets save."""
    from bs4 import UnicodeDammit

    if not data:
        raise DataError(f"{source} has no rows")
    if data.startswith((ZIP, _OLD_WORKBOOK)):
        raise DataError(f'{source} is a workbook or a zip; save its sheet as "CSV UTF-8"')
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    encoding = decoded.original_encoding or "utf-8"
    if decoded.contains_replacement_characters or not encoding.startswith(("utf", "windows-1252")):
        raise DataError(f'{source} is not text in an encoding that we read; save it as "CSV UTF-8"')
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise DataError(f'{source}, line {line}: holds a zero byte, as binary files do; save it as "CSV UTF-8"')
    if encoding == "windows-1252":
        log.warning(f'{source} is not UTF-8, and is read as Windows-1252. If that is wrong, save it as "CSV UTF-8".')
    return text


def _normalized_name(name: str) -> str:
    """Return a column's name as it is compared, so that `Is Machine` matches `is_machine`."""
    return "_".join(name.lower().split())


def _csv_rows(text: str, delimiter: str, *, skip_spaces: bool, strict: bool = False) -> Any:
    """Return a `csv.reader` over a text."""
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=skip_spaces, strict=strict)


@dataclass(frozen=True)
class _HeaderCandidate:
    """One of the first rows as one delimiter splits it, with the required columns that it lacks."""

    delimiter: str
    rows_above: int
    names: list[str]
    missing: list[str]

    def rank(self) -> tuple[int, int, int, str]:
        """Order the candidates, the best first: fewest missing columns, then earliest, then most columns."""
        return len(self.missing), self.rows_above, -len(self.names), self.delimiter


def _find_header(text: str, source: str, required: Sequence[str]) -> _HeaderCandidate:
    """Return the first row that names every required column, under any delimiter."""
    candidates = []
    for delimiter in _DELIMITERS:
        with suppress(csv.Error):  # A wrong delimiter may leave the quotes unbalanced.
            first_rows = islice(_csv_rows(text, delimiter, skip_spaces=True), _MAX_TITLE_ROWS + 1)
            for number, cells in enumerate(first_rows):
                names = [cell.strip() for cell in cells if cell.strip()]
                normalized_names = set(map(_normalized_name, names))
                missing = [name for name in required if _normalized_name(name) not in normalized_names]
                if names:
                    candidates.append(_HeaderCandidate(delimiter, number, names, missing))
    if not candidates:
        raise DataError(f"{source} has no rows")
    best = min(candidates, key=_HeaderCandidate.rank)
    if best.missing:
        raise DataError(f"{source} has no column {', '.join(best.missing)}; its header is {quote_briefly(best.names)}")
    return best


def _is_padded(text: str, header: _HeaderCandidate) -> bool:
    """Return whether a space follows each of the header's delimiters.

    Only then are the spaces after other delimiters padding. Otherwise a text's leading space counts: it moves the
    word indexes.
    """
    rows = _csv_rows(text, header.delimiter, skip_spaces=False)
    later_cells: list[str] = next(islice(rows, header.rows_above, None), [])[1:]
    return bool(later_cells) and all(cell.startswith(" ") for cell in later_cells)


def _column_names(cells: Sequence[str], wanted: Sequence[str]) -> list[str]:
    """Return the header's names. A wanted column takes the caller's spelling, unless another has it exactly."""
    spellings = {_normalized_name(name): name for name in reversed(wanted)}
    stripped = [cell.strip() for cell in cells]
    names = []
    for cell in stripped:
        spelling = spellings.get(_normalized_name(cell), cell)
        names.append(cell if spelling in stripped else spelling)
    for name in names:
        if name and names.count(name) > 1:
            raise DataError(f"the column {name} is there twice")
    return names


def _cells_by_name(cells: Sequence[str], names: Sequence[str]) -> dict[str, str]:
    """Pair a row's cells with the header's names. Columns with no name are dropped, and may be absent at the end."""
    width = max(column for column, name in enumerate(names) if name) + 1
    noun = "cell" if len(cells) == 1 else "cells"
    counts = f"{len(cells)} {noun} under a header of {width}"
    if len(cells) < width:
        raise DataError(f"{counts}; is the row cut off?")
    if any(cell.strip() for cell in cells[len(names) :]):
        raise DataError(f"{counts}; does a text lack its quotes?")
    return {name: cell for name, cell in zip(names, cells, strict=False) if name}


def parse_csv(data: bytes, source: str, required: Sequence[str], optional: Sequence[str] = ()) -> Iterator[InputRow]:
    """Yield each row that holds anything, with the line that it starts on. Every value is a string."""
    text = _decode(data, source)
    csv.field_size_limit(MAX_LINE_CHARS)
    header = _find_header(text, source, required)
    reader = _csv_rows(text, header.delimiter, skip_spaces=_is_padded(text, header), strict=True)
    names: list[str] = []
    line = 1
    try:
        for number, cells in enumerate(reader):
            if number == header.rows_above:
                names = _column_names(cells, [*required, *optional])
            elif number > header.rows_above and any(cell.strip() for cell in cells):
                yield InputRow(source, line, _cells_by_name(cells, names))
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"{source}, line {line}: a quoted cell is broken or cut off ({error})") from None
    except DataError as error:
        raise DataError(f"{source}, line {line}: {error}") from None


def _parse_parquet(data: bytes, source: str) -> Iterator[InputRow]:
    import pyarrow
    from pyarrow import parquet

    try:
        records = parquet.ParquetFile(pyarrow.BufferReader(data)).read().to_pylist()
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise DataError(f"{source} is not a readable Parquet file: {first_line(error)}") from None
    return (as_row(record, source, number) for number, record in enumerate(records, start=1))


def _parse_array(data: bytes, source: str) -> list[InputRow]:
    """Return the rows of a file that is one JSON array of objects."""
    try:
        records = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise DataError(f"{source} is not a readable JSON array: {error}") from None
    for number, record in enumerate(records, start=1):
        if not isinstance(record, dict):
            raise DataError(f"{source}, row {number}: not a JSON object")
    return [InputRow(source, number, record, "row") for number, record in enumerate(records, start=1)]


def is_jsonl(data: bytes, path: Path) -> bool:
    """Return whether a file is JSON and not CSV, by its suffix or else, as for a pipe, by its first character."""
    if path.suffix.lower() in (".csv", ".tsv"):
        return False
    return path.suffix.lower() in (".jsonl", ".json") or bool(_JSON_START.match(data))


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[InputRow]:
    """Read the rows of a file in any of these formats. There must be at least one, and every required column."""
    data = read_bytes(path)
    source = source_name(path)
    json_start = _JSON_START.match(data)
    if data.startswith(_PARQUET):
        rows = list(_parse_parquet(data, source))
    elif not is_jsonl(data, path):
        rows = list(parse_csv(data, source, required, optional))
    elif json_start and json_start[0].endswith(b"["):
        rows = _parse_array(data, source)
    else:
        rows = list(parse_bytes(data, source))
    if not rows:
        raise DataError(f"{source} has no rows")
    missing = [name for name in required if not any(name in row.values for row in rows)]
    if missing:
        raise DataError(
            f"{source} has no column {', '.join(missing)}; its first row has {quote_briefly(list(rows[0].values))}"
        )
    return rows
