"""Finds the sentences of a text that other texts hold too, by shared word 10-grams (n-gram decontamination).

The pipeline uses it to keep held-out text out of training. Case, spacing and punctuation are ignored.
"""

import re
from collections.abc import Iterable

import numpy as np

from semeval_c.text.document import Document
from semeval_c.text.prose.prompts import ngram_hashes

# Long enough that two writers seldom agree by chance, and short enough to catch one quoted sentence.
_NGRAM_WORDS = 10
_WORD = re.compile(r"[^\W_]+")


def _ngram_hashes(text: str) -> np.ndarray:
    """Return a hash of each n-gram, (words - 9,)."""
    # Python salts `hash` differently in each process. The hashes are only tested for equality, so no result changes.
    word_hashes = np.fromiter(map(hash, _WORD.findall(text.lower())), np.int64)
    return ngram_hashes(word_hashes, _NGRAM_WORDS)


class NgramIndex:
    """The set of all 10-grams in some texts, as a sorted array of hashes."""

    def __init__(self, texts: Iterable[str]) -> None:
        # The last is no n-gram's hash. It keeps every binary search within the array.
        self._hashes = np.concatenate([*map(_ngram_hashes, texts), [np.iinfo(np.int64).max]])
        self._hashes.sort()

    def _contains(self, text: str) -> np.ndarray:
        """Return, for each n-gram of the text, whether it is in the index."""
        hashes = _ngram_hashes(text)
        return self._hashes[np.searchsorted(self._hashes, hashes)] == hashes

    def shared_fraction(self, text: str) -> float:
        """Return the fraction of a text's n-grams that are in the index."""
        shared = self._contains(text)
        return shared.sum() / max(len(shared), 1)

    def remove_shared(self, text: str) -> str:
        """Return the text without any sentence that has a word in one of the index's n-grams."""
        shared = self._contains(text)
        if not shared.any():
            return text
        shared_at_word = np.convolve(shared, np.ones(_NGRAM_WORDS))  # (words,) how many shared n-grams cover each
        kept = []
        start = 0
        for sentence in Document(text).sentences("raw"):
            end = start + len(_WORD.findall(sentence.lower()))
            if not shared_at_word[start:end].any():
                kept.append(sentence)
            start = end
        return " ".join(kept)
