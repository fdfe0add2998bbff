"""Finds an assignment's prompt inside the essays, and finds the passages that a class's essays share.

Both use w-shingling (Broder, 1997): a text is reduced to the hashes of its word n-grams, and two texts overlap where
they have the same hashes. Case, accents, punctuation and line breaks are ignored, so a prompt is found however it was
wrapped or typeset. `examining/` calls this before the model runs, so that a writer is not judged on given words.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise

import numpy as np
from numpy.typing import NDArray

from semeval_c.text.document import Document
from semeval_c.text.prose.blocks import Block
from semeval_c.text.prose.extraction import read_prose
from semeval_c.text.prose.verdict import MIN_WORDS
from semeval_c.text.visible import visible

Hashes = NDArray[np.int64]
Mask = NDArray[np.bool_]

# Shared passages are looked for among this many texts or more. Among fewer, "half of them" would be a single text.
MIN_CLASS_TEXTS = 4
# Only the start of each text is compared with the others. It bounds the memory, which is nine bytes a word.
_COMPARED_WORDS = 10_000
# Shorter n-grams would match stock phrases by chance, and longer ones would miss short questions.
_NGRAM_WORDS = 6
# An answer may well repeat the question's words. So a match counts only if it is this long, or else covers this share
# of its sentence.
_MIN_PASSAGE_WORDS = 20
_MIN_SENTENCE_SHARE = 0.75
# A match goes on across this many words that differ, such as typing errors.
_MAX_GAP_WORDS = 2
# The base of the polynomial hash: a prime, so that the order of the words matters.
_HASH_BASE = 1_000_003

# Group 1 is a word, with its apostrophes, accents and hyphens, even across a line break. The first alternative skips a
# list item's number or letter, which one word processor stores as text and another only draws.
_WORD = re.compile(
    r"^[ \t]*\(?(?:\d\d?|[a-z])[.)][ \t]|([^\W_]+(?:(?:['’‘`´\u0300-\u036f]+|-(?:[ \t]*\n\s*)?)[^\W_]+)*)", re.MULTILINE
)
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_SENTENCE_BREAK = re.compile(r"[.!?…:\t]|\n\s*\n|\n\W*[A-Z]")
_OPENING_PUNCTUATION = "\"'“‘«([*_"
_CLOSING_PUNCTUATION = re.compile(r"[.,;:!?…\"'”’»)\]*_]*")


@dataclass(frozen=True)
class Prompt:
    """A wording to search for, stored as the hashes of its word n-grams."""

    ngram_words: int
    ngrams: Hashes

    @classmethod
    def of(cls, text: str) -> "Prompt":
        """Hash a prompt's text. One that is shorter than an n-gram must match whole."""
        word_hashes = _HashedWords(text).hashes
        ngram_words = max(min(len(word_hashes), _NGRAM_WORDS), 1)
        return cls(ngram_words, ngram_hashes(word_hashes, ngram_words))


@dataclass(frozen=True)
class SharedWording:
    """The wording that half or more of a class's texts have in common, and which text holds which part of it."""

    prompt: Prompt
    # For each text, in the order given, the n-grams of `prompt` that it holds.
    ngrams_by_text: Sequence[Hashes]

    def texts_holding(self, passage: str, besides: int) -> list[int]:
        """Return the indexes of the texts that hold a part of `passage`, other than the text at `besides`."""
        ngrams = np.unique(Prompt.of(passage).ngrams)
        overlaps = np.array([np.isin(ngrams, held).sum() for held in self.ngrams_by_text])
        overlaps[besides] = 0
        # A few words in common are not enough, unless no text has more.
        min_passage_ngrams = _MIN_PASSAGE_WORDS - _NGRAM_WORDS + 1
        enough = np.clip(overlaps.max(), 1, min_passage_ngrams)
        return np.flatnonzero(overlaps >= enough).tolist()


class _HashedWords:
    """A text's words as hashes, with the characters at which each starts and ends. All three have shape (words,)."""

    def __init__(self, text: str, max_words: int | None = None) -> None:
        shown = visible(text)
        spans = (match.span(1) for match in _WORD.finditer(shown.text) if match[1])
        edges = np.fromiter(chain.from_iterable(islice(spans, max_words)), np.int64).reshape(-1, 2)
        words = (shown.text[start:end] for start, end in edges.tolist())
        self.text = text
        self.hashes = np.fromiter((hash(_plain_spelling(word)) for word in words), np.int64)
        self.start_chars, self.end_chars = shown.to_original(edges[:, 0], edges[:, 1])

    def sentence_edges(self) -> list[int]:
        """Return the index of each sentence's first word, and last the number of words."""
        starts, ends = self.start_chars.tolist(), self.end_chars.tolist()
        edges = [0]
        for word in range(1, len(starts)):
            # The word's first letter is included, since a capital after a line break starts a sentence.
            if _SENTENCE_BREAK.search(self.text, ends[word - 1], starts[word] + 1):
                edges.append(word)
        return [*edges, len(starts)]

    def as_block(self, start_word: int, end_word: int) -> Block:
        """Return these words as a `prompt` block, widened over the punctuation that belongs to them."""
        start = int(self.start_chars[start_word])
        while start and self.text[start - 1] in _OPENING_PUNCTUATION:
            start -= 1
        end = int(self.end_chars[end_word - 1])
        if punctuation := _CLOSING_PUNCTUATION.match(self.text, end):
            end = punctuation.end()
        return Block(start, end, "prompt")


def _plain_spelling(word: str) -> str:
    """Return the word in lower case, without accents, hyphens or apostrophes."""
    if not (word.isalnum() and word.isascii()):
        word = _NOT_ALPHANUMERIC.sub("", unicodedata.normalize("NFKD", word))
    return word.lower()


def ngram_hashes(word_hashes: Hashes, ngram_words: int) -> Hashes:
    """Return a polynomial hash of each word n-gram, with shape (words - ngram_words + 1,). Overflow wraps round."""
    hashes = np.zeros(max(len(word_hashes) - ngram_words + 1, 0), np.int64)
    for shift in range(ngram_words):
        hashes = hashes * _HASH_BASE + word_hashes[shift : shift + len(hashes)]
    return hashes


def _matched_words(word_hashes: Hashes, prompts: Sequence[Prompt]) -> Mask:
    """Return, with shape (words,), whether each word lies in an n-gram of one of the prompts."""
    matched = np.zeros(len(word_hashes), bool)
    for prompt in prompts:
        first_words = np.flatnonzero(np.isin(ngram_hashes(word_hashes, prompt.ngram_words), prompt.ngrams))
        matched[first_words[:, None] + np.arange(prompt.ngram_words)] = True
    return matched


def _true_runs(mask: Mask, max_gap: int = 0) -> list[tuple[int, int]]:
    """Return each run of true values as `(start, end)`. A run goes on across `max_gap` false values."""
    indexes = np.flatnonzero(mask)
    if not len(indexes):
        return []
    breaks = np.flatnonzero(np.diff(indexes) > max_gap + 1) + 1
    return [(int(run[0]), int(run[-1]) + 1) for run in np.split(indexes, breaks)]


def find_prompts(text: str, prompts: Sequence[Prompt]) -> Iterator[Block]:
    """Yield the parts of `text` that repeat a prompt: sentences that mostly match, and long matches in others."""
    if not prompts:
        return
    words = _HashedWords(text)
    matched = _matched_words(words.hashes, prompts)
    if not matched.any():
        return
    in_prompt = np.zeros(len(matched), bool)
    for sentence_start, sentence_end in pairwise(words.sentence_edges()):
        runs = _true_runs(matched[sentence_start:sentence_end], _MAX_GAP_WORDS)
        if sum(end - start for start, end in runs) >= _MIN_SENTENCE_SHARE * (sentence_end - sentence_start):
            in_prompt[sentence_start:sentence_end] = True
        for start, end in runs:
            if end - start >= _MIN_PASSAGE_WORDS:
                in_prompt[sentence_start + start : sentence_start + end] = True
    for start_word, end_word in _true_runs(in_prompt):
        yield words.as_block(start_word, end_word)


def find_shared_wording(documents: Iterable[Document]) -> SharedWording | None:
    """Return the wording that at least half of four or more texts share, or None if there is none.

    Only texts that have enough prose besides the shared wording count towards the half, so copies of one essay are not
    taken for each other's prompt. Each document is read once, and none is kept.
    """
    texts = list(map(_opening_words, documents))
    if len(texts) < MIN_CLASS_TEXTS:
        return None
    half = (len(texts) + 1) // 2
    common = _common_ngrams([word_hashes for word_hashes, _ in texts], half)
    originals = []
    for word_hashes, is_prose in texts:
        unshared_prose = is_prose & ~_matched_words(word_hashes, [common])
        if unshared_prose.sum() >= MIN_WORDS:
            originals.append(word_hashes)
    shared = _common_ngrams(originals, half)
    if not len(shared.ngrams):
        return None
    held = [np.intersect1d(ngram_hashes(word_hashes, _NGRAM_WORDS), shared.ngrams) for word_hashes, _ in texts]
    return SharedWording(shared, held)


def _opening_words(document: Document) -> tuple[Hashes, Mask]:
    """Return the hashes of the words that are compared, and whether each is prose. Both have shape (words,)."""
    words = _HashedWords(document.text, _COMPARED_WORDS)
    block_edges = [edge for block in read_prose(document).blocks for edge in (block.start, block.end)]
    # Blocks are what is not prose. A word is outside all of them if an even number of edges come before it.
    is_prose = np.searchsorted(block_edges, words.start_chars, "right") % 2 == 0
    return words.hashes, is_prose


def _common_ngrams(texts: Sequence[Hashes], min_texts: int) -> Prompt:
    """Return the n-grams that occur in `min_texts` or more of the texts, which are given as word hashes."""
    distinct_by_text = [np.unique(ngram_hashes(word_hashes, _NGRAM_WORDS)) for word_hashes in texts]
    ngrams = np.concatenate([np.zeros(0, np.int64), *distinct_by_text])
    ngrams.sort()
    # In sorted order, an n-gram that `min_texts` texts hold is still there `min_texts - 1` places on. This takes less
    # memory than counting.
    later = ngrams[min_texts - 1 :]
    return Prompt(_NGRAM_WORDS, np.unique(later[later == ngrams[: len(later)]]))
