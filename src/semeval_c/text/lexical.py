"""Computes cheap lexical features of words, tokens and sentences, as row indexes into hashed embedding tables.

The method is feature hashing (Weinberger et al., 2009): a word's spelling, shape or n-gram is hashed to one of a fixed
number of buckets, so no vocabulary is stored. `light` reads only these features, and other networks take them beside a
backbone's states. Stored models depend on every hash, so no constant or column order here may change.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]
Buckets = NDArray[np.int64]

PUNCTUATION = ".,;:!?\"'()[]{}*-"
# `repeat_distances` looks at n-grams of up to this many units, and gives each order this many buckets of log distance.
REPEAT_ORDERS = 3
REPEAT_BUCKETS = 12
# The first columns of `word_features`, which identify the word itself and so can be memorised.
IDENTITY_COLUMNS = 4
# The widths of the arrays that `word_ngrams` and `token_ngrams` return.
WORD_NGRAM_COLUMNS = 12
TOKEN_NGRAM_COLUMNS = 6

_REPEATED_CHAR = re.compile(r"(.)\1+", re.DOTALL)
_CHAR_CLASSES = str.maketrans(
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", "a" * 26 + "A" * 26 + "0" * 10
)
# 2**64 over the golden ratio, the multiplier of Fibonacci hashing.
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
# A sentence's character n-grams are sampled at this many places, so that every sentence costs the same.
_NGRAM_SAMPLES = 192
# The frequency given to a word that the list lacks. The list ends at about 1e-6.
_UNKNOWN_FREQUENCY = 1e-8


@cache
def english_words() -> dict[str, float]:
    """Return the relative frequency of each common English word, in lower case. The list takes a while to load."""
    from wordfreq import get_frequency_dict

    return get_frequency_dict("en", "small")


@lru_cache(maxsize=100_000)
def _word_hashes(word: str) -> tuple[int, ...]:
    """Return the hashes of a word's eight features. A letter before each keeps different features apart."""
    bare = word.strip(PUNCTUATION).lower()
    # "McDonald's" has the shape "AaAaa'a".
    shape = _REPEATED_CHAR.sub(r"\1\1", word.translate(_CHAR_CLASSES))
    rarity = round(-2 * np.log10(english_words().get(bare, _UNKNOWN_FREQUENCY)))
    features = (
        bare,
        f"W{word}",  # the exact spelling
        f"P{bare[:5]}",  # the prefix
        f"S{bare[-3:]}",  # the suffix
        f"H{shape[:12]}",  # the head of the shape
        f"T{shape[-3:]}",  # the tail of the shape
        f"F{rarity}",  # the frequency, in steps of half a power of ten
        f"L{min(len(bare), 14)}",  # the length
    )
    return tuple(crc32(feature.encode()) for feature in features)


def _extend(ngrams: Hashes, units: Hashes) -> Hashes:
    """Return, for each position, the hash of the n-gram that ends just before it followed by the unit at it."""
    preceding = np.concatenate([np.ones(1, np.uint64), ngrams[:-1]])
    return (preceding * _HASH_MULTIPLIER >> np.uint64(7)) + units


def _skip_gram(ngrams: Hashes, units: Hashes) -> Hashes:
    """Return what `_extend` does, but with a gap of one position between the n-gram and the unit."""
    return _extend(_extend(ngrams, np.zeros_like(units)), units)


def _to_buckets(hashes: Hashes, buckets: int) -> Buckets:
    return (hashes % np.uint64(buckets)).astype(np.int64)


def repeat_distances(units: Hashes) -> Buckets:
    """Return how far back the 1-, 2- and 3-gram that ends at each unit last occurred, in buckets of log distance.

    A model that is asked to continue a text often begins by saying its last words again.

    units: (units,) word hashes or token ids.
    Returns (units, REPEAT_ORDERS). Each order has its own range of buckets, whose first means that the n-gram is new.
    """
    columns = np.zeros((len(units), REPEAT_ORDERS), np.int64)
    ngrams = units
    for column in columns.T:
        # A stable sort puts each occurrence of an n-gram right after the one before it.
        positions = np.argsort(ngrams, kind="stable")
        is_repeat = ngrams[positions[1:]] == ngrams[positions[:-1]]
        distances = np.diff(positions)[is_repeat]
        column[positions[1:][is_repeat]] = np.minimum(np.log2(distances) + 1, REPEAT_BUCKETS - 1)
        ngrams = _extend(ngrams, units)
    return columns + REPEAT_BUCKETS * np.arange(REPEAT_ORDERS)


def word_features(words: Sequence[str], buckets: int) -> Buckets:
    """Return (words, 12) buckets: a word's bigram, its eight `_word_hashes`, and its `repeat_distances`."""
    hashes = np.array([_word_hashes(word) for word in words], np.uint64)
    bare = hashes[:, 0]
    return _to_buckets(
        np.column_stack([_extend(bare, bare), hashes, repeat_distances(bare).astype(np.uint64)]), buckets
    )


def word_ngrams(words: Sequence[str], buckets: int) -> Buckets:
    """Return (words, WORD_NGRAM_COLUMNS) buckets of the word n-grams that end at each word, for n-gram counts."""
    bare, exact, prefix, suffix, shape = np.array([_word_hashes(word)[:5] for word in words], np.uint64).T
    bigram = _extend(bare, bare)
    columns = [
        bare,
        exact,
        prefix,
        bigram,
        _extend(bigram, bare),
        _extend(exact, exact),
        _extend(prefix, prefix),
        _extend(suffix, bare),
        _extend(bare, suffix),
        _skip_gram(bare, bare),
        _extend(_extend(suffix, suffix), suffix),
        _extend(_extend(shape, shape), shape),
    ]
    return _to_buckets(np.column_stack(columns), buckets)


def token_ngrams(ids: Hashes, buckets: int) -> Buckets:
    """Return (tokens, TOKEN_NGRAM_COLUMNS) buckets: the 1- to 4-grams and two skip-grams that end at each token."""
    bigram = _extend(ids, ids)
    trigram = _extend(bigram, ids)
    columns = [ids, bigram, trigram, _extend(trigram, ids), _skip_gram(ids, ids), _skip_gram(bigram, ids)]
    return _to_buckets(np.column_stack(columns), buckets)


def char_ngrams(sentences: Sequence[str], buckets: int) -> Buckets:
    """Return (sentences, 2 * _NGRAM_SAMPLES) buckets: character 4-grams and then 8-grams, at evenly spaced places."""
    rows = []
    for sentence in sentences:
        chars = np.frombuffer(f" {sentence} ".encode("utf-32-le"), np.uint32).astype(np.uint64)
        ngrams = {1: chars}
        for order in range(2, 9):
            ngrams[order] = _extend(ngrams[order - 1], chars)
        places = np.arange(_NGRAM_SAMPLES) * len(chars) // _NGRAM_SAMPLES
        rows.append(np.concatenate([ngrams[4][places], ngrams[8][places]]))
    return _to_buckets(np.array(rows), buckets)


def token_features(ids: NDArray[np.int64], buckets: int) -> dict[str, Buckets]:
    """Return the lexical inputs that a network takes beside a backbone's states, for token ids of shape (tokens,)."""
    hashes = ids.astype(np.uint64)
    return {"repeats": repeat_distances(hashes), "phrases": token_ngrams(hashes, buckets)}
