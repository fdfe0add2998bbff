"""Documents to and from what Python programs hold: lists, a `datasets.Dataset`, its batches, a DataFrame."""

from __future__ import annotations

import math
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semeval_c.errors import DataError
from semeval_c.files.jsonl import Labels, Row, read_documents, to_row
from semeval_c.files.labels import word_labelled
from semeval_c.text.document import Document
from semeval_c.text.normalize import encodable

if TYPE_CHECKING:
    from datasets import Dataset

Text = str | Document | Mapping[str, Any]
_TEXTS = "the texts"


def read_dataset(path: str | Path) -> Dataset:
    """A subtask C file as a Dataset.

    Arrow is narrower than JSON: lone surrogates become U+FFFD, and a column that it cannot hold as one
    type, such as ids of both kinds, becomes strings.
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


def _is_pandas(value: object, kind: str) -> bool:
    """Nothing is of pandas' making unless pandas is loaded, and loading it takes a second."""
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], kind))


def plain(value: Any) -> Any:
    """A value of NumPy, torch or pandas as Python's own, with None for one that is missing."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list):
        return [plain(item) for item in value]
    missing = (isinstance(value, float) and math.isnan(value)) or type(value).__name__ in ("NAType", "NaTType")
    return None if missing else value


def as_items(table: Any, column: str) -> Iterable[Any]:
    """A table's rows or a list's items; one alone counts as a list of one. `column` tells a batch from a row."""
    if _is_pandas(table, "DataFrame"):
        named = [name for name in table.index.names if name is not None and name not in table.columns]
        return (table.reset_index(named) if named else table).to_dict("records")
    if _is_pandas(table, "Series") and column in table.index:
        return [table.to_dict()]
    if hasattr(table, "to_pylist"):  # Arrow's tables and columns.
        return table.to_pylist()
    if isinstance(table, Mapping) and isinstance(plain(table.get(column)), list | tuple):
        columns = {name: table[name] for name in table}
        if uneven := [n for n, cells in columns.items() if isinstance(cells, str) or not hasattr(cells, "__len__")]:
            raise DataError(f'"{column}" is a list, so "{uneven[0]}" must be one too')
        if len(lengths := {len(cells) for cells in columns.values()}) > 1:
            raise DataError(f"the columns differ in length: {sorted(lengths)}")
        return [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    return table if isinstance(table, Iterable) and not isinstance(table, str | bytes | Mapping) else [table]


def as_row(item: Mapping[str, Any], source: str, number: int) -> Row:
    """Without its empty cells: a table has one wherever a JSONL row would lack the field."""
    values = {name: value for name in item if (value := plain(item[name])) is not None}
    return Row(source, number, values, "row")


def _document(item: Any, number: int, labels: Labels) -> Document:
    if not isinstance(item, Mapping):
        document = item if isinstance(item, Document) else Document(plain(item))
        if labels == "required" and document.label is None:
            raise Row(_TEXTS, number, {}, "row").error('no label; give rows with a "text" and a "label"')
        return document
    if "text" not in item:
        raise DataError(f'a row needs a "text" column; this one has {list(item)}')
    row = as_row(item, _TEXTS, number)
    row.values.setdefault("text", None)  # An empty cell is named as such, and not as a missing column.
    if labels == "optional":
        with suppress(DataError):  # Rows to predict may have another task's labels, or -1 for none.
            return row.document(row.label, needs_id=False)
    return row.document(row.label if labels == "required" else None, needs_id=False)


def as_documents(texts: Any, labels: Labels = "optional") -> Iterator[Document]:
    """Strings, Documents, rows, a Dataset, a batch of one, a DataFrame or a `Path`, as Documents."""
    if isinstance(texts, os.PathLike):
        return read_documents(Path(texts), labels)
    documents = (_document(item, number, labels) for number, item in enumerate(as_items(texts, "text")))
    return word_labelled(documents, "the data") if labels == "required" else documents
