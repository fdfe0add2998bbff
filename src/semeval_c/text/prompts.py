"""An assignment's wording, found in the answers however it was wrapped, spelled or set in type."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice, pairwise, starmap

import numpy as np
from numpy.typing import NDArray

from semeval_c.text.blocks import Block
from semeval_c.text.document import Document
from semeval_c.text.prose import read_prose
from semeval_c.text.verdict import LEAST_WORDS
from semeval_c.text.visible import visible

Hashes = NDArray[np.int64]
Mask = NDArray[np.bool_]

LEAST_TEXTS = 4
# Only this much of each text is compared with the others, at nine bytes a word.
COMPARED_WORDS = 10_000
_PHRASE_WORDS = 6
# An answer may well take up the question's words, so fewer than this count only as nearly all of a sentence.
_PASSAGE_WORDS, _SENTENCE_SHARE = 20, 0.75
# A passage goes on over this many words that were retyped.
_RETYPED_WORDS = 2
# A list's numbers and letters are left out, as one program stores them and another draws them.
_WORD = re.compile(
    r"^[ \t]*\(?(?:\d\d?|[a-z])[.)][ \t]|([^\W_]+(?:(?:['’‘`´\u0300-\u036f]+|-(?:[ \t]*\n\s*)?)[^\W_]+)*)", re.MULTILINE
)
_NOT_LETTER = re.compile(r"[\W_]+")
_SENTENCE_GAP = re.compile(r"[.!?…:\t]|\n\s*\n|\n\W*[A-Z]")
_OPENERS, _CLOSERS = "\"'“‘«([*_", re.compile(r"[.,;:!?…\"'”’»)\]*_]*")


@dataclass(frozen=True)
class Prompt:
    """The hash of every `size` words in a row."""

    size: int
    phrases: Hashes

    @classmethod
    def of(cls, text: str) -> "Prompt":
        spellings = _Words(text).spellings
        size = max(min(len(spellings), _PHRASE_WORDS), 1)
        return cls(size, run_hashes(spellings, size))


class _Words:
    """A text's words without case, accents or punctuation, and the characters at which they start and end."""

    def __init__(self, text: str, most: int | None = None) -> None:
        seen = visible(text)
        spans = (match.span(1) for match in _WORD.finditer(seen.text) if match[1])
        edges = np.fromiter(chain.from_iterable(islice(spans, most)), np.int64).reshape(-1, 2)
        self.text = text
        self.spellings = np.fromiter((hash(_bare(seen.text[start:end])) for start, end in edges.tolist()), np.int64)
        self.starts, self.ends = seen.to_original(edges[:, 0], edges[:, 1])

    def sentence_edges(self) -> list[int]:
        gaps = enumerate(zip(self.ends[:-1].tolist(), self.starts[1:].tolist(), strict=True), 1)
        inner = (word for word, (end, start) in gaps if _SENTENCE_GAP.search(self.text, end, start + 1))
        return [0, *inner, len(self.starts)]

    def block(self, first: int, stop: int) -> Block:
        """With the punctuation that belongs to these words."""
        start, closers = int(self.starts[first]), _CLOSERS.match(self.text, self.ends[stop - 1])
        while start and self.text[start - 1] in _OPENERS:
            start -= 1
        return Block(start, closers.end() if closers else int(self.ends[stop - 1]), "prompt")


def _bare(word: str) -> str:
    return (
        word if word.isalnum() and word.isascii() else _NOT_LETTER.sub("", unicodedata.normalize("NFKD", word))
    ).lower()


def run_hashes(spellings: Hashes, size: int) -> Hashes:
    """One for every `size` words in a row."""
    hashes = np.zeros(max(len(spellings) - size + 1, 0), np.int64)
    for shift in range(size):
        hashes = hashes * 1_000_003 + spellings[shift : shift + len(hashes)]
    return hashes


def _covered(spellings: Hashes, prompts: Sequence[Prompt]) -> Mask:
    covered = np.zeros(len(spellings), bool)
    for prompt in prompts:
        starts = np.flatnonzero(np.isin(run_hashes(spellings, prompt.size), prompt.phrases))
        covered[starts[:, None] + np.arange(prompt.size)] = True
    return covered


def _runs(covered: Mask, gap: int = 0) -> Iterator[tuple[int, int]]:
    words = np.flatnonzero(covered)
    for run in np.split(words, np.flatnonzero(np.diff(words) > gap + 1) + 1) if len(words) else ():
        yield int(run[0]), int(run[-1]) + 1


def find_prompts(text: str, prompts: Sequence[Prompt]) -> Iterator[Block]:
    if not prompts:
        return
    words = _Words(text)
    covered, found = _covered(words.spellings, prompts), np.zeros(len(words.starts), bool)
    for first, stop in pairwise(words.sentence_edges() if covered.any() else []):
        runs = list(_runs(covered[first:stop], _RETYPED_WORDS))
        found[first:stop] = sum(end - start for start, end in runs) >= _SENTENCE_SHARE * (stop - first)
        for start, end in runs:
            found[first + start : first + end] |= end - start >= _PASSAGE_WORDS
    yield from starmap(words.block, _runs(found))


def shared_prompts(documents: Iterable[Document]) -> list[Prompt]:
    """What at least half of four or more texts share, counting only those that have prose of their own besides.

    So copies of one essay are not each other's prompt. The texts are read once, and none is kept.
    """
    texts = list(map(_compared, documents))
    if len(texts) < LEAST_TEXTS:
        return []
    common = _held_by_half([spellings for spellings, _ in texts], len(texts))
    own = [spellings for spellings, prose in texts if (prose & ~_covered(spellings, [common])).sum() >= LEAST_WORDS]
    shared = _held_by_half(own, len(texts))
    return [shared] if len(shared.phrases) else []


def _compared(document: Document) -> tuple[Hashes, Mask]:
    """Its first words, and which of them are prose."""
    words = _Words(document.text, COMPARED_WORDS)
    edges = [edge for block in read_prose(document).blocks for edge in (block.start, block.end)]
    return words.spellings, np.searchsorted(edges, words.starts, "right") % 2 == 0


def _held_by_half(texts: Sequence[Hashes], count: int) -> Prompt:
    each = [np.unique(run_hashes(spellings, _PHRASE_WORDS)) for spellings in texts]
    held = np.concatenate([np.zeros(0, np.int64), *each])
    held.sort()
    half = (count + 1) // 2
    # In sorted order, a phrase that many texts hold is still there that many places on.
    later = held[half - 1 :]
    return Prompt(_PHRASE_WORDS, np.unique(later[later == held[: len(later)]]))
