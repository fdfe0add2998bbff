"""Refuses a file that labels whole texts 0 or 1, as subtask A does, where word indexes are expected.

Read as word indexes, such labels mean their opposite: a human text's 0 would say that every word is a machine's.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Protocol, TypeVar

from semeval_c.errors import DataError

# A file is refused only if its texts labelled 1 have this many words after the first. A toy file may have fewer.
_MIN_WORDS_AFTER_BOUNDARY = 8
# A gold row with no text counts as this long, so that four such rows labelled 1 are enough.
_ASSUMED_WORDS = 3


class Labelled(Protocol):
    """A document, or a gold row that may have no text."""

    @property
    def label(self) -> int | None: ...
    @property
    def n_words(self) -> int | None: ...
    @property
    def fields(self) -> Mapping[str, Any]: ...


T = TypeVar("T", bound=Labelled)


def check_word_labels(texts: Iterable[T], source: str) -> Iterator[T]:
    """Yield the texts, and raise after the last if their labels are 0s and 1s. All 0s are valid: all-machine texts."""
    has_word_indexes = False
    n_labelled = 0
    words_after_boundary = 0
    for text in texts:
        if text.label not in (None, 0, 1) or text.fields.get("spans") is not None:
            has_word_indexes = True
        if text.label is not None:
            n_labelled += 1
        if text.label == 1:
            words_after_boundary += (text.n_words or _ASSUMED_WORDS) - 1
        yield text
    if not has_word_indexes and n_labelled > 1 and words_after_boundary >= _MIN_WORDS_AFTER_BOUNDARY:
        raise DataError(
            f"{source} has one label for each text, 0 or 1, as subtask A does. Here a label is the index of the first "
            "machine word, so 0 would mean all machine. Make such labels with "
            "`semeval-c convert FILE --text text --is-machine label --out NEW.jsonl`"
        )
