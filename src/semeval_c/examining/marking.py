"""A text cut into the pieces that are shown differently: passages, what is not prose, and the rest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from semeval_c.decoding.prediction import Prediction
from semeval_c.examining.wording import UNCLAIMED

# A word of a passage is marked strongly from this probability up.
SURE = 0.9
_OPENING_WORDS = 10

Look = Literal["plain", "aside", "likely", "sure"]


@dataclass(frozen=True)
class Passage:
    """`first` and `words` count words of prose."""

    number: int
    first: int
    words: int
    opening: str
    start_char: int
    end_char: int


@dataclass(frozen=True)
class Piece:
    """`passage` is the number of the one that it is part of. `label` says why words that look like prose are grey."""

    text: str
    look: Look
    passage: int | None = None
    opens: bool = False
    closes: bool = False
    label: str = ""


def marked_passages(prediction: Prediction) -> list[Passage]:
    """None unless the verdict is `machine`: a colour reads as an accusation."""
    if prediction.verdict != "machine":
        return []
    prose, text, passages = prediction.prose, prediction.document.text, list[Passage]()
    for span in prediction.spans:
        first = int(np.searchsorted(prose.ends, span.start_char, "right"))
        if (words := int(np.searchsorted(prose.starts, span.end_char)) - first) > 0:
            opening = text[prose.starts[first] : prose.ends[first + min(words, _OPENING_WORDS) - 1]]
            opening = " ".join(opening.split()[: 2 * _OPENING_WORDS]) + " …" * (words > _OPENING_WORDS)
            passages.append(Passage(len(passages) + 1, first, words, opening, span.start_char, span.end_char))
    return passages


def pieces(prediction: Prediction, passages: Sequence[Passage]) -> list[Piece]:
    """Their texts add up to the document's."""
    text, done, found = prediction.document.text, 0, []
    stretches = [*_asides(prediction), *_marks(prediction, passages)]
    for start, end, piece in sorted(stretches, key=lambda stretch: stretch[0]):
        found += [Piece(text[done:start], "plain"), piece]
        done = end
    return [piece for piece in [*found, Piece(text[done:], "plain")] if piece.text]


def _asides(prediction: Prediction) -> Iterator[tuple[int, int, Piece]]:
    for block in prediction.prose.blocks:
        label = block.kind if block.kind in UNCLAIMED else ""
        yield block.start, block.end, Piece(prediction.document.text[block.start : block.end], "aside", label=label)


def _marks(prediction: Prediction, passages: Sequence[Passage]) -> Iterator[tuple[int, int, Piece]]:
    if not passages:
        return
    prose, sure = prediction.prose, prediction.p_prose >= SURE
    blocks_before = np.searchsorted([block.start for block in prose.blocks], prose.starts)
    for passage in passages:
        first, stop = passage.first, passage.first + passage.words
        changes = np.diff(sure[first:stop]) | (np.diff(blocks_before[first:stop]) > 0)
        for low, high in pairwise([first, *(np.flatnonzero(changes) + first + 1).tolist(), stop]):
            unbroken = high < stop and blocks_before[high] == blocks_before[high - 1]
            start, end = int(prose.starts[low]), int(prose.starts[high] if unbroken else prose.ends[high - 1])
            look: Look = "sure" if sure[low] else "likely"
            yield (
                start,
                end,
                Piece(prediction.document.text[start:end], look, passage.number, low == first, high == stop),
            )
