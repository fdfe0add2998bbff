"""Reads a labelled JSONL file for training, and marks each text with the file that it came from.

The marks let `left_out` name a file, and let a model's config record which files it trained on.
"""

import hashlib
from dataclasses import replace
from pathlib import Path

from semeval_c.files.jsonl import parse_bytes, read_bytes, source_name, with_unique_ids
from semeval_c.files.labels import check_word_labels
from semeval_c.models.config import ORIGIN, Source
from semeval_c.text.document import Document


def read_labelled(path: Path) -> tuple[list[Document], Source]:
    """Return a file's documents, and its name, size and SHA-256. A text with no `domain` gets the file's name as one.

    The file is read once, so it may be a pipe.
    """
    data = read_bytes(path)
    rows = with_unique_ids(parse_bytes(data, source_name(path)))
    documents = list(check_word_labels((row.document(row.label) for row in rows), source_name(path)))
    source = Source(name=path.name, rows=len(documents), sha256=hashlib.sha256(data).hexdigest())
    marked = []
    for document in documents:
        domain = str(document.fields.get("domain") or path.stem)
        marked.append(replace(document, fields={**document.fields, "domain": domain, ORIGIN: source}))
    return marked, source
