"""Turns the files that were handed in into findings. `detect`, `serve` and Python's `detect` all go through here.

Each file is read, what its writer did not claim (the prompt, and quotations) is set aside, and the model judges the
rest. If no prompt is given, a passage that half of the texts share is judged apart, by `shared_passages`.
"""

import copy
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from semeval_c.documents.listing import InputFile, list_files
from semeval_c.documents.reading import UnsupportedFormatError, read_pasted
from semeval_c.errors import DataError, UsageError
from semeval_c.examining.finding import Finding
from semeval_c.examining.names import short_names
from semeval_c.examining.provenance import Provenance
from semeval_c.examining.shared_passages import SharedPassageJudge
from semeval_c.models.base import Model
from semeval_c.progress import track
from semeval_c.text.document import Document
from semeval_c.text.prose.prompts import MIN_CLASS_TEXTS, Prompt, SharedWording, find_shared_wording
from semeval_c.text.prose.unclaimed import set_aside

# The search for shared passages reads every file before any is judged. Documents are cached up to this many characters
# in all, and the others are read a second time, so that a folder of any size takes bounded memory.
CACHED_CHARS = 2_000_000


@dataclass(frozen=True)
class UnreadFile:
    """Stands in for the finding of a file that could not be read."""

    source: str
    # The message with the file's name as it was given, and the same with "It" for the name.
    error: str
    cause: str
    # Whether the file is only in a format that is not read, so that nothing is wrong with it.
    unsupported_format: bool
    verdict = "unread"

    def details(self) -> dict[str, Any]:
        """Return what `detect --json` prints."""
        return {"error": self.error}


def at_rate(model: Model[Any], rate: float | None) -> Model[Any]:
    """Return the model at the stored operating point for this false positive rate. The one given is not changed."""
    if rate is None:
        return model
    model = copy.copy(model)
    model.config = model.config.model_copy(update={"calibration": model.config.calibration.at_rate(rate)})
    return model


def read_prompts(prompt: str | os.PathLike[str] | None) -> list[Prompt]:
    """Read the assignment's wording from a text or a path. The list is empty for None or a blank text."""
    if prompt is None:
        return []
    if isinstance(prompt, str):
        return [Prompt.of(read_pasted(prompt, "the prompt").text)] if prompt.strip() else []
    entries = list_files([Path(prompt).expanduser()])
    if not is_one_file(entries):
        raise UsageError(f"the prompt must be one file, and {prompt} is a folder or a zip")
    return [Prompt.of(entries[0].read().text)]


def is_one_file(entries: Sequence[InputFile]) -> bool:
    """Return whether a single file was named. A folder or a zip that holds one file is still answered as a folder."""
    return len(entries) == 1 and entries[0].named


def examine(model: Model[Any], document: Document, source: str, prompts: Sequence[Prompt] = ()) -> Finding:
    """Judge one document without its prompts and quotations. `source` is its name in a report."""
    [prediction] = model.predict([set_aside(document, prompts)])
    return Finding.of(prediction, source, Provenance.of(model))


def examine_all(
    model: Model[Any], entries: Sequence[InputFile], prompts: Sequence[Prompt] = ()
) -> Iterator[Finding | UnreadFile]:
    """Return a lazy iterator with an answer for each file, in order.

    If no prompt is given, the files are searched for shared passages before this returns.
    """
    names = short_names(entries)
    cached: dict[int, Document] = {}
    shared = None
    if not prompts and len(entries) >= MIN_CLASS_TEXTS:
        shared, readable = _search_for_shared_wording(entries, cached)
        if shared:
            judge = SharedPassageJudge(model, shared, [names[index] for index in readable])

    def answer(index: int) -> Finding | UnreadFile:
        entry, name = entries[index], names[index]
        try:
            document = cached.pop(index) if index in cached else entry.read()
            if not shared or index not in readable:
                return examine(model, document, name, prompts)
            finding = examine(model, document, name, [shared.prompt])
            return replace(finding, shared_passage=judge.judge(document, readable.index(index), finding))
        except DataError as error:
            cause = f"{str(error).replace(entry.name, 'It', 1)}."
            return UnreadFile(name, str(error), cause, isinstance(error, UnsupportedFormatError))

    return map(answer, range(len(entries)))


def _search_for_shared_wording(
    entries: Sequence[InputFile], cached: dict[int, Document]
) -> tuple[SharedWording | None, list[int]]:
    """Return the shared wording and the indexes of the entries that could be read. It fills `cached` on the way."""
    readable = []

    def documents() -> Iterator[Document]:
        total_chars = 0
        for index, entry in enumerate(track(entries, "Reading")):
            try:
                document = entry.read()
            except DataError:
                continue  # It is reported when its turn comes.
            readable.append(index)
            total_chars += len(document.text)
            if total_chars <= CACHED_CHARS:
                cached[index] = document
            yield document

    return find_shared_wording(documents()), readable
