"""Tables in files: CSV as spreadsheets save it, Parquet, JSONL and JSON arrays."""

import csv
import io
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from semeval_c.errors import DataError, first_line
from semeval_c.files.dataset import as_row
from semeval_c.files.jsonl import MAX_LINE_CHARS, Row, brief, parse_bytes, read_bytes, source_name, whole_number
from semeval_c.progress import log

ZIP = b"PK\x03\x04"
_DELIMITERS = ",;\t|"
# A title or notes may take this many rows above the header.
_TITLE_ROWS = 20
# Three zeros are left out, because 1,000 and 1.000 each mean a thousand somewhere.
_WHOLE_CELL = re.compile(r"\s*([+-]?[0-9]+)(?:[.,](?:0{1,2}|0{4,}))?\s*")
_EXPONENT = re.compile(r"\s*[0-9](\.[0-9]+)?[eE]\+?[0-9]{1,2}\s*")
_JSON_START = re.compile(rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\0]*[{\[<]")


def whole_cell(value: object) -> int | None:
    """`10`, `10.0` and `10,0` as 10; None for anything that is not plainly a whole number."""
    if isinstance(value, str) and _EXPONENT.fullmatch(value):
        return whole_number(float(value))
    if isinstance(value, str):
        return whole_number(match[1]) if (match := _WHOLE_CELL.fullmatch(value)) else None
    return whole_number(value)


def _decode(data: bytes, source: str) -> str:
    from bs4 import UnicodeDammit

    if not data:
        raise DataError(f"{source} has no rows")
    if data.startswith((ZIP, b"\xd0\xcf\x11\xe0")):
        raise DataError(f'{source} is a workbook or a zip; save its sheet as "CSV UTF-8"')
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    text, encoding = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    if "\0" in text or decoded.contains_replacement_characters or not encoding.startswith(("utf", "windows-1252")):
        raise DataError(f'{source} is not text in an encoding that we read; save it as "CSV UTF-8"')
    if encoding == "windows-1252":
        log.warning(f'{source} is not UTF-8, and is read as Windows-1252. If that is wrong, save it as "CSV UTF-8".')
    return text


def _plain_name(name: str) -> str:
    return "_".join(name.lower().split())


def _find_header(text: str, source: str, required: Sequence[str]) -> tuple[str, int]:
    """The delimiter, and the number of rows above the header: the first row that names every required column."""
    found = []
    for delimiter in _DELIMITERS:
        with suppress(csv.Error):
            reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
            for number, cells in enumerate(islice(reader, _TITLE_ROWS + 1)):
                names = [cell.strip() for cell in cells if cell.strip()]
                missing = [name for name in required if _plain_name(name) not in map(_plain_name, names)]
                if names:
                    found.append((len(missing), number, -len(names), delimiter, missing, names))
    if not found:
        raise DataError(f"{source} has no rows")
    _, number, _, delimiter, missing, names = min(found)
    if missing:
        raise DataError(f"{source} has no column {', '.join(missing)}; its header is {brief(names)}")
    return delimiter, number


def _header(cells: Sequence[str], known: Sequence[str]) -> list[str]:
    """The columns asked for take the caller's spelling, whatever their case."""
    spelling = {_plain_name(name): name for name in reversed(known)}
    cells = [cell.strip() for cell in cells]
    names = [cell if (name := spelling.get(_plain_name(cell), cell)) in cells else name for cell in cells]
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise DataError(f"the column {twice[0]} is there twice")
    return names


def parse_csv(data: bytes, source: str, required: Sequence[str], optional: Sequence[str] = ()) -> Iterator[Row]:
    """Each row that holds anything, with the line that it starts on. Every value is a string."""
    text = _decode(data, source)
    csv.field_size_limit(MAX_LINE_CHARS)
    delimiter, above = _find_header(text, source, required)
    # A text's leading space moves its word indexes, so spaces are padding only if the header has them too.
    _, *later = next(islice(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter), above, None), [""])
    padded = bool(later) and all(cell.startswith(" ") for cell in later)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=padded, strict=True)
    header: list[str] = []
    line = 1
    try:
        for number, cells in enumerate(reader):
            if number == above:
                header = _header(cells, [*required, *optional])
                width = max(column for column, name in enumerate(header) if name) + 1
            elif number > above and any(cell.strip() for cell in cells):
                if len(cells) < width or any(cell.strip() for cell in cells[len(header) :]):
                    cause = "is the row cut off?" if len(cells) < width else "does a text lack its quotes?"
                    raise DataError(f"{len(cells)} cells under a header of {width}; {cause}")
                yield Row(source, line, {name: cell for name, cell in zip(header, cells, strict=False) if name})
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"{source}, line {line}: a quoted cell is broken or cut off ({error})") from None
    except DataError as error:
        raise DataError(f"{source}, line {line}: {error}") from None


def _parse_parquet(data: bytes, source: str) -> Iterator[Row]:
    import pyarrow
    from pyarrow import parquet

    try:
        records = parquet.ParquetFile(pyarrow.BufferReader(data)).read().to_pylist()
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise DataError(f"{source} is not a readable Parquet file: {first_line(error)}") from None
    return (as_row(record, source, number) for number, record in enumerate(records, start=1))


def _parse_array(data: bytes, source: str) -> list[Row]:
    try:
        records = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise DataError(f"{source} is not a readable JSON array: {error}") from None
    if others := [number for number, record in enumerate(records, start=1) if not isinstance(record, dict)]:
        raise DataError(f"{source}, row {others[0]}: not a JSON object")
    return [Row(source, number, record, "row") for number, record in enumerate(records, start=1)]


def is_jsonl(data: bytes, path: Path) -> bool:
    """A pipe's name says nothing, so there its first character decides."""
    if path.suffix.lower() in (".csv", ".tsv"):
        return False
    return path.suffix.lower() in (".jsonl", ".json") or bool(_JSON_START.match(data))


def read_table(path: Path, required: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows of a file in any of these formats. There must be at least one."""
    data, source = read_bytes(path), source_name(path)
    if data.startswith(b"PAR1"):
        rows = list(_parse_parquet(data, source))
    elif not is_jsonl(data, path):
        rows = list(parse_csv(data, source, required, optional))
    else:
        start = _JSON_START.match(data)
        rows = _parse_array(data, source) if start and start[0].endswith(b"[") else list(parse_bytes(data, source))
    if not rows:
        raise DataError(f"{source} has no rows")
    if missing := [name for name in required if not any(name in row.values for row in rows)]:
        raise DataError(f"{source} has no column {', '.join(missing)}; its first row has {brief(list(rows[0].values))}")
    return rows
