"""Telling word indexes from one label for each text, which would read as their opposite."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Protocol, TypeVar

from semeval_c.errors import DataError

# So few machine words after a boundary at word 1 may be a toy file's. A row with no text counts for two.
_LEAST_WORDS = 8


class Labelled(Protocol):
    @property
    def label(self) -> int | None: ...
    @property
    def n_words(self) -> int | None: ...
    @property
    def fields(self) -> Mapping[str, Any]: ...


T = TypeVar("T", bound=Labelled)


def word_labelled(texts: Iterable[T], source: str) -> Iterator[T]:
    """The texts, and after the last an error if each label is 0 or 1. All 0 is right: every word is a machine's."""
    indexes, labelled, words = False, 0, 0
    for text in texts:
        indexes |= text.label not in (None, 0, 1) or text.fields.get("spans") is not None
        labelled += text.label is not None
        words += (text.n_words or 3) - 1 if text.label == 1 else 0
        yield text
    if not indexes and labelled > 1 and words >= _LEAST_WORDS:
        raise DataError(
            f"{source} has one label for each text, 0 or 1, as subtask A does. Here a label is the index of the first "
            "machine word, so 0 would mean all machine. Make such labels with "
            "`semeval-c convert FILE --text text --is-machine label --out NEW.jsonl`"
        )
