"""Opens the file formats of the corpus's sources and tables: JSON Lines, spreadsheets and pickles."""

import pickle
from contextlib import closing
from pathlib import Path
from typing import Any, NoReturn

import openpyxl

from semeval_c.corpus.records import Files
from semeval_c.errors import DataError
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


class _PlainUnpickler(pickle.Unpickler):
    """Refuses every class and function, so that loading a pickle runs no code."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise DataError(f"a pickle names {module}.{name}, and only lists of strings are read")


def pickled_strings(path: Path) -> list[str]:
    """Return a pickled list of strings, or raise `DataError` if the pickle would run code."""
    with path.open("rb") as stream:
        return _PlainUnpickler(stream).load()
