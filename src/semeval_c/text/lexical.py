"""Cheap features of each word, as rows of one hashed embedding table."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

_RUN = re.compile(r"(.)\1+", re.DOTALL)
_SHAPES = str.maketrans(
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", "a" * 26 + "A" * 26 + "0" * 10
)
PUNCTUATION = ".,;:!?\"'()[]{}*-"
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_NGRAM_PLACES = 192
REPEAT_ORDERS = 3
REPEAT_BUCKETS = 12
# The columns that name a word itself, and can be memorised, come first.
IDENTITY_COLUMNS = 4
PHRASE_COLUMNS = 12
TOKEN_PHRASE_COLUMNS = 6


@cache
def english_words() -> dict[str, float]:
    """Each common one's frequency. The list takes a while to load."""
    from wordfreq import get_frequency_dict

    return get_frequency_dict("en", "small")


def _hash(text: str) -> int:
    return crc32(text.encode())


@lru_cache(maxsize=100_000)
def _word_hashes(word: str) -> tuple[int, ...]:
    bare = word.strip(PUNCTUATION).lower()
    shape = _RUN.sub(r"\1\1", word.translate(_SHAPES))
    rarity = round(-2 * np.log10(english_words().get(bare, 1e-8)))
    others = (f"S{bare[-3:]}", f"H{shape[:12]}", f"T{shape[-3:]}", f"F{rarity}", f"L{min(len(bare), 14)}")
    return (_hash(bare), _hash(f"W{word}"), _hash(f"P{bare[:5]}"), *map(_hash, others))


def _extend(ngrams: NDArray[np.uint64], units: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The hashes of the n-grams, one unit longer, that end at each unit."""
    return (np.concatenate([np.ones(1, np.uint64), ngrams[:-1]]) * _MIXER >> np.uint64(7)) + units


def repeats(units: NDArray[np.uint64]) -> NDArray[np.int64]:
    """For n-grams of 1 to 3 units: the log of how far back each last occurred, or 0 if it is new.

    A model that is asked to continue a text often begins by saying its last words again.
    """
    columns = np.zeros((len(units), REPEAT_ORDERS), np.int64)
    ngrams = units
    for column in columns.T:
        order = np.argsort(ngrams, kind="stable")
        again = ngrams[order[1:]] == ngrams[order[:-1]]
        column[order[1:][again]] = np.minimum(np.log2(np.diff(order)[again]) + 1, REPEAT_BUCKETS - 1)
        ngrams = _extend(ngrams, units)
    return columns + REPEAT_BUCKETS * np.arange(REPEAT_ORDERS)


def word_features(words: Sequence[str], buckets: int) -> NDArray[np.int64]:
    """For each word: its bigram, spellings, ending, shape, frequency, length and repeats."""
    hashes = np.array([_word_hashes(word) for word in words], np.uint64)
    bare = hashes[:, 0]
    columns = np.column_stack([_extend(bare, bare), hashes, repeats(bare).astype(np.uint64)])
    return (columns % np.uint64(buckets)).astype(np.int64)


def phrases(words: Sequence[str], buckets: int) -> NDArray[np.int64]:
    """For each word, `PHRASE_COLUMNS` buckets: its spellings, and the short phrases that it ends."""
    bare, exact, prefix, suffix, shape = np.array([_word_hashes(word)[:5] for word in words], np.uint64).T
    pair = _extend(bare, bare)
    columns = [bare, exact, prefix, pair, _extend(pair, bare), _extend(exact, exact), _extend(prefix, prefix)]
    columns += [_extend(suffix, bare), _extend(bare, suffix), _extend(_extend(bare, np.zeros_like(bare)), bare)]
    columns += [_extend(_extend(suffix, suffix), suffix), _extend(_extend(shape, shape), shape)]
    return (np.column_stack(columns) % np.uint64(buckets)).astype(np.int64)


def token_phrases(ids: NDArray[np.uint64], buckets: int) -> NDArray[np.int64]:
    """For each token, the buckets of the runs of 1 to 4 tokens that it ends, and of two runs with a gap."""
    columns = [ids]
    for _ in range(3):
        columns.append(_extend(columns[-1], ids))
    columns += [_extend(_extend(before, np.zeros_like(ids)), ids) for before in columns[:2]]
    return (np.column_stack(columns) % np.uint64(buckets)).astype(np.int64)


def char_ngrams(sentences: Sequence[str], buckets: int) -> NDArray[np.int64]:
    """For each sentence, the buckets of its character 4-grams and then 8-grams, at evenly spaced places."""
    rows = []
    for sentence in sentences:
        chars = np.frombuffer(f" {sentence} ".encode("utf-32-le"), np.uint32).astype(np.uint64)
        orders = [chars]
        for _ in range(7):
            orders.append(_extend(orders[-1], chars))
        places = np.arange(_NGRAM_PLACES) * len(chars) // _NGRAM_PLACES
        rows.append(np.concatenate([orders[3][places], orders[7][places]]))
    return (np.array(rows) % np.uint64(buckets)).astype(np.int64)


def token_cues(ids: NDArray[np.int64], buckets: int) -> dict[str, NDArray[np.int64]]:
    """The inputs that a network takes beside a backbone's states."""
    return {"repeats": repeats(ids.astype(np.uint64)), "phrases": token_phrases(ids.astype(np.uint64), buckets)}
