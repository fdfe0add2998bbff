"""Finding the sentences of a text that other texts hold too, however the copies are spaced and punctuated."""

import re
from collections.abc import Iterable

import numpy as np

from semeval_c.text.document import Document
from semeval_c.text.prompts import run_hashes

_RUN_WORDS = 10
_WORD = re.compile(r"[^\W_]+")


def _hashes(text: str) -> np.ndarray:
    """One for each run of words. Only their equality is used, so any process agrees."""
    return run_hashes(np.fromiter(map(hash, _WORD.findall(text.lower())), np.int64), _RUN_WORDS)


class Runs:
    """Every run of ten words in some texts."""

    def __init__(self, texts: Iterable[str]) -> None:
        # The last is no run's hash. It keeps every search within the array.
        self._sorted = np.concatenate([*map(_hashes, texts), [np.iinfo(np.int64).max]])
        self._sorted.sort()

    def _held(self, text: str) -> np.ndarray:
        runs = _hashes(text)
        return self._sorted[np.searchsorted(self._sorted, runs)] == runs

    def share_of(self, text: str) -> float:
        """The share of a text's runs that are among these."""
        held = self._held(text)
        return held.sum() / max(len(held), 1)

    def removed_from(self, text: str) -> str:
        """The text without any sentence that has a word in one of these runs."""
        if not (held := self._held(text)).any():
            return text
        copied, kept, start = np.convolve(held, np.ones(_RUN_WORDS)), [], 0
        for sentence in Document(text).sentences("raw"):
            end = start + len(_WORD.findall(sentence.lower()))
            if not copied[start:end].any():
                kept.append(sentence)
            start = end
        return " ".join(kept)
