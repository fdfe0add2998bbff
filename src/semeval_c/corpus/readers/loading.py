"""Opens the file formats that several of the corpus's sources and tables share."""

from contextlib import closing
from pathlib import Path
from typing import Any

import openpyxl

from semeval_c.corpus.records import Files
from semeval_c.files.jsonl import read_objects


def only_file(files: Files) -> Path:
    """Return the path of a source that has exactly one file."""
    (path,) = files.values()
    return path


def json_lines(*paths: Path) -> list[dict[str, Any]]:
    """Return the objects of JSON Lines files, in order. A file may be empty."""
    return [row.values for path in paths if path.stat().st_size for row in read_objects(path)]


def sheet_rows(path: Path) -> list[dict[Any, Any]]:
    """Return the rows of a workbook's first sheet, each keyed by the sheet's header."""
    with closing(openpyxl.load_workbook(path, read_only=True)) as book:
        header, *rows = book.worksheets[0].iter_rows(values_only=True)
    return [dict(zip(header, row, strict=False)) for row in rows]
