"""From what was handed in to findings: read it, set aside what the writers did not claim, and ask the model."""

import copy
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from semeval_c.documents.listing import Entry, list_files
from semeval_c.documents.reading import OtherKindError, read_pasted
from semeval_c.errors import DataError, UsageError
from semeval_c.examining.finding import Finding
from semeval_c.examining.provenance import Provenance
from semeval_c.models.base import Model
from semeval_c.progress import track
from semeval_c.text.document import Document
from semeval_c.text.prompts import LEAST_TEXTS, Prompt, shared_prompts
from semeval_c.text.unclaimed import set_aside

# The search for a shared prompt reads every file. Up to this much text is kept from it, and the rest is read again.
KEPT_CHARS = 2_000_000


@dataclass(frozen=True)
class Unread:
    """A file with no answer. `error` names it as it was given, and `cause` does not."""

    source: str
    error: str
    cause: str
    # Whether it is only of a kind that we do not read, so that nothing is wrong with it.
    other_kind: bool
    verdict = "unread"

    def details(self) -> dict[str, Any]:
        return {"error": self.error}


def at_rate(model: Model[Any], rate: float | None) -> Model[Any]:
    """The same model at another point of its stored curve. The one given stays as it is."""
    if rate is not None:
        model = copy.copy(model)
        model.card = model.card.model_copy(update={"calibration": model.card.calibration.at_rate(rate)})
    return model


def read_prompts(prompt: str | os.PathLike[str] | None) -> list[Prompt]:
    """Of a text, or of a file of any kind that we read. A blank text is none."""
    if prompt is None or isinstance(prompt, str):
        return [Prompt.of(read_pasted(prompt, "the prompt").text)] if prompt and prompt.strip() else []
    if not is_one_file(entries := list_files([Path(prompt).expanduser()])):
        raise UsageError(f"the prompt must be one file, and {prompt} is a folder or a zip")
    return [Prompt.of(entries[0].read().text)]


def examine(model: Model[Any], document: Document, source: str, prompts: Sequence[Prompt] = ()) -> Finding:
    [prediction] = model.predict([set_aside(document, prompts)])
    return Finding.of(prediction, source, Provenance.of(model))


def examine_all(
    model: Model[Any], entries: Sequence[Entry], prompts: Sequence[Prompt] = ()
) -> Iterator[Finding | Unread]:
    """In order, each when it is asked for. What the texts share is found first, before this returns."""
    kept: dict[int, Document] = {}
    if len(entries) >= LEAST_TEXTS:
        prompts = [*prompts, *shared_prompts(_readable(entries, kept))]

    def answer(place: int, source: str) -> Finding | Unread:
        try:
            return examine(model, kept.pop(place) if place in kept else entries[place].read(), source, prompts)
        except DataError as error:
            cause = f"{str(error).replace(entries[place].name, 'It', 1)}."
            return Unread(source, str(error), cause, isinstance(error, OtherKindError))

    return map(answer, range(len(entries)), short_names(entries))


def is_one_file(entries: Sequence[Entry]) -> bool:
    """A folder or a zip of one file is still answered as a folder."""
    return len(entries) == 1 and entries[0].named


def short_names(entries: Sequence[Entry]) -> list[str]:
    """Without the folders that all are in."""
    paths = [Path(entry.name) for entry in entries]
    shared = len(os.path.commonprefix([path.parent.parts for path in paths]))  # noqa: RUF071
    return [str(Path(*path.parts[shared:])) for path in paths]


def _readable(entries: Sequence[Entry], kept: dict[int, Document]) -> Iterator[Document]:
    chars = 0
    for place, entry in enumerate(track(entries, "Reading")):
        try:
            document = entry.read()
        except DataError:
            continue
        if (chars := chars + len(document.text)) <= KEPT_CHARS:
            kept[place] = document
        yield document
