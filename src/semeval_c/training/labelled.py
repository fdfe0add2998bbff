"""Labelled texts, each with the file that it came from."""

import hashlib
from dataclasses import replace
from pathlib import Path

from semeval_c.files.jsonl import parse_bytes, read_bytes, source_name, with_unique_ids
from semeval_c.files.labels import word_labelled
from semeval_c.models.card import ORIGIN, Source
from semeval_c.text.document import Document


def read_labelled(path: Path) -> tuple[list[Document], Source]:
    """A labelled file's documents, each with its origin and a `domain`: its own, or else the file's name.

    The file is read once, so it may be a pipe.
    """
    data = read_bytes(path)
    rows = with_unique_ids(parse_bytes(data, source_name(path)))
    documents = list(word_labelled((row.document(row.label) for row in rows), source_name(path)))
    source = Source(name=path.name, rows=len(documents), sha256=hashlib.sha256(data).hexdigest())
    return [
        replace(d, fields={**d.fields, "domain": str(d.fields.get("domain") or path.stem), ORIGIN: source})
        for d in documents
    ], source
