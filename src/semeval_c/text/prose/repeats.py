"""Finds the sentences that a text repeats word for word, so that each is judged only once.

Machine text repeats itself more than people do, so a model takes a passage that was pasted twice for a machine's. The
method is shingling: every run of a few words is hashed, and a word is repeated if a run that holds it came earlier. The
repeated stretches are then trimmed to whole sentences. `form.py` calls this file for the models that read prose.
"""

from itertools import chain

import numpy as np
from numpy.typing import NDArray

from semeval_c.text.prose.extraction import CHUNK
from semeval_c.text.prose.prompts import ngram_hashes
from semeval_c.text.sentences import sentence_starts

# Shorter runs, such as "on the other hand, the", recur in any long text.
_SHINGLE_WORDS = 6
# Repeats count only if they are this share of the words, or if one sentence has this many copies. A thesis that is
# restated once is ordinary writing, and so is a continuation that opens with the last sentence of its prompt.
_MIN_REPEATED_SHARE = 0.2
_MIN_COPIES = 3

WordRange = tuple[int, int]


def repeated_sentences(text: str) -> list[WordRange]:
    """Return, in order, the ranges of words in single-spaced prose that are sentences which already occurred."""
    words = chain.from_iterable(chunk[0].split() for chunk in CHUNK.finditer(text))
    hashes = np.fromiter(map(hash, words), np.int64)
    shingles = ngram_hashes(hashes, _SHINGLE_WORDS)
    ordered = np.sort(shingles)
    if not (ordered[1:] == ordered[:-1]).any():
        return []
    source = _first_occurrences(shingles)
    is_repeated = source < np.arange(len(hashes))
    if not _is_habit(source[is_repeated], len(hashes)):
        return []

    # (words + 1,) whether each word boundary lies between two sentences.
    is_edge = np.zeros(len(hashes) + 1, bool)
    is_edge[[*sentence_starts(text), len(hashes)]] = True
    # An edge of either copy will do: the first may have been cut off in mid-sentence before the second was pasted.
    opens_sentence = is_edge[:-1] | is_edge[source]
    closes_sentence = is_edge[1:] | is_edge[source + 1]

    ranges = []
    for start, end in np.flatnonzero(np.diff(is_repeated, prepend=False, append=False)).reshape(-1, 2).tolist():
        openings = np.flatnonzero(opens_sentence[start:end])
        closings = np.flatnonzero(closes_sentence[start:end])
        if len(openings) and len(closings) and closings[-1] + 1 - openings[0] >= _SHINGLE_WORDS:
            ranges.append((start + int(openings[0]), start + int(closings[-1]) + 1))
    if ranges and _is_habit(np.concatenate([source[start:end] for start, end in ranges]), len(hashes)):
        return ranges
    return []


def _is_habit(sources: NDArray[np.int64], n_words: int) -> bool:
    """Tell whether a text repeats enough to matter, from the index at which each repeated word first stood."""
    # Repeated sentences may share a stock phrase by chance, so it takes the copies of a whole shingle.
    words_with_many_copies = (np.bincount(sources) + 1 >= _MIN_COPIES).sum()
    return bool(len(sources) >= _MIN_REPEATED_SHARE * n_words or words_with_many_copies >= _SHINGLE_WORDS)


def _first_occurrences(shingles: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return (words,) the index at which each word first stood in one of its shingles: its own if they are all new."""
    _, first_of_unique, unique_index = np.unique(shingles, return_index=True, return_inverse=True)
    first = first_of_unique[unique_index]
    source = np.arange(len(shingles) + _SHINGLE_WORDS - 1)
    for shift in range(_SHINGLE_WORDS):
        covered = source[shift : shift + len(shingles)]
        np.minimum(covered, first + shift, out=covered)
    return source
