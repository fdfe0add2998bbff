"""Turns what Python programs hold into Documents: strings, dicts, a `datasets.Dataset`, its batches, a DataFrame.

It does for the Python interface what `jsonl.py` does for files. Neither pandas nor datasets is imported unless used.
"""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semeval_c.errors import DataError
from semeval_c.files.jsonl import InputRow, Labels, read_documents, to_row
from semeval_c.files.labels import check_word_labels
from semeval_c.text.document import Document
from semeval_c.text.normalize import encodable

if TYPE_CHECKING:
    from datasets import Dataset

Text = str | Document | Mapping[str, Any]
# What an error calls such data, in place of a file's name.
_SOURCE_NAME = "the texts"


def read_dataset(path: str | Path) -> Dataset:
    """Read a subtask C file as a Hugging Face Dataset.

    Arrow is narrower than JSON: lone surrogates become U+FFFD, and a column that it cannot hold as one
    type, such as ids that mix numbers and strings, becomes strings.
    """
    import pyarrow
    from datasets import Dataset

    rows = [to_row(document) for document in read_documents(path)]
    columns = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        values = [row.get(name) for row in rows]
        try:
            pyarrow.array(values)
        except (pyarrow.ArrowException, OverflowError, UnicodeEncodeError):
            values = [None if value is None else encodable(str(value)) for value in values]
        columns[name] = values
    return Dataset.from_dict(columns)


def _is_pandas(value: object, class_name: str) -> bool:
    """Return whether a value is of a pandas class, without importing pandas, which takes a second."""
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], class_name))


def to_builtin(value: Any) -> Any:
    """Return a NumPy, torch or pandas value as built-in Python types, with None for one that is missing."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list):
        return [to_builtin(item) for item in value]
    is_nan = isinstance(value, float) and math.isnan(value)
    if is_nan or type(value).__name__ in ("NAType", "NaTType"):
        return None
    return value


def _batch_rows(batch: Mapping[str, Any], column: str) -> list[dict[str, Any]]:
    """Turn a dict of columns, such as a batch of `Dataset.map`, into a list of rows."""
    columns = {name: batch[name] for name in batch}
    for name, cells in columns.items():
        if isinstance(cells, str) or not hasattr(cells, "__len__"):
            raise DataError(f'"{column}" is a list, so "{name}" must be one too')
    lengths = {len(cells) for cells in columns.values()}
    if len(lengths) > 1:
        raise DataError(f"the columns differ in length: {sorted(lengths)}")
    return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]


def as_items(table: Any, column: str) -> Iterable[Any]:
    """Return a table's rows or a list's items. A single row or text counts as a list of one.

    A dict is a batch if its `column` holds a list, and one row otherwise.
    """
    if _is_pandas(table, "DataFrame"):
        index_names = [name for name in table.index.names if name is not None and name not in table.columns]
        if index_names:  # Such as an index of ids, which `to_dict` would drop.
            table = table.reset_index(index_names)
        return table.to_dict("records")
    if _is_pandas(table, "Series") and column in table.index:
        return [table.to_dict()]
    if hasattr(table, "to_pylist"):  # Arrow's tables and columns.
        return table.to_pylist()
    if isinstance(table, Mapping) and isinstance(to_builtin(table.get(column)), list | tuple):
        return _batch_rows(table, column)
    if isinstance(table, Iterable) and not isinstance(table, str | bytes | Mapping):
        return table
    return [table]


def as_row(item: Mapping[str, Any], source: str, number: int) -> InputRow:
    """Return a table's row without its empty cells. A table has one wherever a JSONL row would lack the field."""
    cells = {name: to_builtin(item[name]) for name in item}
    return InputRow(source, number, {name: value for name, value in cells.items() if value is not None}, "row")


def _to_document(item: Any, number: int, labels: Labels) -> Document:
    """Turn one string, Document or row into a Document. `number` is its place, for error messages."""
    if not isinstance(item, Mapping):
        document = item if isinstance(item, Document) else Document(to_builtin(item))
        if labels == "required" and document.label is None:
            raise InputRow(_SOURCE_NAME, number, {}, "row").error('no label; give rows with a "text" and a "label"')
        return document
    if "text" not in item:
        raise DataError(f'a row needs a "text" column; this one has {list(item)}')
    row = as_row(item, _SOURCE_NAME, number)
    row.values.setdefault("text", None)  # An empty cell is named as such, and not as a missing column.
    if labels == "optional":
        with suppress(DataError):  # Rows to predict may have another task's labels, or -1 for none.
            return row.document(row.label, needs_id=False)
    return row.document(row.label if labels == "required" else None, needs_id=False)


def as_documents(texts: Any, labels: Labels = "optional") -> Iterator[Document]:
    """Return the Documents in strings, rows, a Dataset or its batch, a DataFrame, or the file at a `Path`."""
    if isinstance(texts, os.PathLike):
        return read_documents(Path(texts), labels)
    documents = (_to_document(item, number, labels) for number, item in enumerate(as_items(texts, "text")))
    return check_word_labels(documents, "the data") if labels == "required" else documents
