"""Documents to and from `datasets.Dataset`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semeval_c.data.jsonl import read_documents, to_row
from semeval_c.errors import DataError
from semeval_c.text.document import Document
from semeval_c.text.normalize import encodable

if TYPE_CHECKING:
    from datasets import Dataset

Text = str | Document | Mapping[str, Any]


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


def as_documents(texts: Text | Iterable[Text]) -> Iterator[Document]:
    """Strings, Documents or the rows of a Dataset, as Documents. One alone counts as a list of one."""
    for text in [texts] if isinstance(texts, str | Document | Mapping) else texts:
        if isinstance(text, Document):
            yield text
        elif isinstance(text, Mapping):
            if "text" not in text:
                raise DataError(f'a row needs a "text" column; this one has {list(text)}')
            yield Document(text["text"], text.get("id"))
        else:
            yield Document(text)
