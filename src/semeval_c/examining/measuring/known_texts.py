"""Reads the texts that people are known to have written, on which `false-alarms` and `calibrate` run a model.

They may be documents, or the rows of JSONL files. What `detect` would set aside is set aside here too, so that a rate
measured on them is the rate of `detect`.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from semeval_c.documents.listing import InputFile
from semeval_c.errors import DataError
from semeval_c.files.jsonl import read_documents
from semeval_c.files.labels import check_word_labels
from semeval_c.files.writing import STREAM
from semeval_c.progress import log, track
from semeval_c.text.counts import counted
from semeval_c.text.document import Document
from semeval_c.text.prose.prompts import Prompt, find_shared_wording
from semeval_c.text.prose.unclaimed import set_aside

# The start of a JSON object, after a byte-order mark if there is one.
_JSON_OBJECT_START = re.compile(rb'(\xef\xbb\xbf)?\s*\{\s*"')


def read_known_texts(entries: Sequence[InputFile], prompts: Sequence[Prompt]) -> list[Document]:
    """Return the texts with their prompts and quotations set aside.

    If no prompt is given, a passage that half of them share is set aside instead. `detect` never flags a text for such
    a passage, so it must not set a threshold either. The texts still count: it is the rest of each that may be flagged.
    """
    documents = list(_read_entries(entries))
    shared = None if prompts else find_shared_wording(documents)
    if shared is None:
        return [set_aside(document, prompts) for document in documents]
    documents = [set_aside(document, [shared.prompt]) for document in documents]
    if sharing := sum(map(_has_prompt, documents)):
        log.warning(
            f"A passage that {counted(sharing, 'text')} share is left out of them, as the likely prompt. "
            "To leave out only the assignment's wording, give it with --prompt."
        )
    return documents


def _has_prompt(document: Document) -> bool:
    return any(block.kind == "prompt" for block in document.fields["blocks"])


def _read_entries(entries: Sequence[InputFile]) -> Iterator[Document]:
    """Yield each document and each JSONL row. A document that cannot be read is left out with a warning."""
    for entry in track(entries, "Reading"):
        if entry.named and entry.path and _is_jsonl(entry.path):
            yield from _read_human_rows(entry.path, entry.name)
            continue
        try:
            document = entry.read()
        except DataError as error:
            log.warning(f"{error}. It is left out.")
        else:
            yield Document(document.text, entry.name, fields=document.fields)


def _is_jsonl(path: Path) -> bool:
    """Return whether a file that was named on the command line holds JSONL rows.

    A pipe is taken to: it cannot be looked into twice, and one text alone would measure nothing.
    """
    if path == STREAM or not path.is_file() or path.suffix.lower() in (".jsonl", ".json"):
        return True
    with path.open("rb") as stream:
        return _JSON_OBJECT_START.match(stream.read(1024)) is not None


def _read_human_rows(path: Path, name: str) -> list[Document]:
    """Read a JSONL file, and refuse it if any label says that a machine wrote part of a text."""
    documents = list(check_word_labels(read_documents(path), name))
    for document in documents:
        if document.label not in (None, document.n_words):
            raise DataError(
                f"{name} must hold only all-human texts, and the label of id {document.id!r} says otherwise"
            )
    return documents
