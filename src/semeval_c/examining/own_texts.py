"""Texts that people are known to have written, for `false-alarms` and `calibrate`."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from semeval_c.documents.listing import Entry
from semeval_c.errors import DataError
from semeval_c.files.jsonl import read_documents
from semeval_c.files.labels import word_labelled
from semeval_c.files.writing import STREAM
from semeval_c.progress import log, track
from semeval_c.text.document import Document
from semeval_c.text.prompts import Prompt, shared_prompts
from semeval_c.text.unclaimed import set_aside

_JSON_ROW = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"')


def _holds_rows(entry: Entry) -> bool:
    """A pipe cannot be looked into twice, and one text alone would measure nothing."""
    if not (entry.named and entry.path):
        return False
    if entry.path == STREAM or not entry.path.is_file() or entry.path.suffix.lower() in (".jsonl", ".json"):
        return True
    with entry.path.open("rb") as stream:
        return _JSON_ROW.match(stream.read(1024)) is not None


def _rows(path: Path, name: str) -> list[Document]:
    rows = list(word_labelled(read_documents(path), name))
    if mixed := [row.id for row in rows if row.label not in (None, row.n_words)]:
        raise DataError(f"{name} must hold only all-human texts, and the label of id {mixed[0]!r} says otherwise")
    return rows


def _documents(entries: Sequence[Entry]) -> Iterator[Document]:
    for entry in track(entries, "Reading"):
        if entry.path and _holds_rows(entry):
            yield from _rows(entry.path, entry.name)
        else:
            try:
                document = entry.read()
            except DataError as error:
                log.warning(f"{error}. It is left out.")
            else:
                yield Document(document.text, entry.name, fields=document.fields)


def read_texts(entries: Sequence[Entry], prompts: Sequence[Prompt]) -> list[Document]:
    """Documents, and the rows of JSONL files, as `detect` would judge them."""
    documents = list(_documents(entries))
    prompts = [*prompts, *shared_prompts(documents)]
    return [set_aside(document, prompts) for document in documents]
