"""Cuts a judged text into the segments that a report shows differently: highlighted, grey or plain.

A `Prediction` gives machine spans and a probability for each word. `terminal` and the page templates need instead a
flat list of segments that add up to the document's text, so that they can print them one after another.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from semeval_c.decoding.prediction import Prediction

# A word of a passage gets the darker highlight from this probability up. It changes the colour and nothing else.
_SURE_PROBABILITY = 0.9
# A list of passages quotes this many words of each, which is about one line.
_OPENING_WORDS = 10

# `aside` is grey, for what was not judged. `likely` and `sure` are the lighter and the darker highlight.
Style = Literal["plain", "aside", "likely", "sure"]


@dataclass(frozen=True)
class Passage:
    """Describes one machine span as a report lists it."""

    # Counted from 1.
    number: int
    # The index of its first word among the words of prose, and its length in such words.
    first: int
    words: int
    opening: str
    start_char: int
    end_char: int


@dataclass(frozen=True)
class Segment:
    """Holds a stretch of the document's text that is shown in one style."""

    start_char: int
    text: str
    style: Style
    # The passage that it is part of, if any, and whether it is that passage's first or last segment.
    passage_number: int | None = None
    opens_passage: bool = False
    closes_passage: bool = False
    # Says why words that look like prose are grey, such as "quotation".
    label: str = ""


def marked_passages(prediction: Prediction) -> list[Passage]:
    """Return the passages to highlight. There are none unless the verdict is `machine`, since colour accuses."""
    if prediction.verdict != "machine":
        return []
    prose = prediction.prose
    passages: list[Passage] = []
    for span in prediction.spans:
        first_word = int(np.searchsorted(prose.ends, span.start_char, "right"))
        n_words = int(np.searchsorted(prose.starts, span.end_char)) - first_word
        if n_words > 0:
            opening = _opening(prediction, first_word, n_words)
            passages.append(Passage(len(passages) + 1, first_word, n_words, opening, span.start_char, span.end_char))
    return passages


def _opening(prediction: Prediction, first_word: int, n_words: int) -> str:
    """Return a passage's first words as they stand in the document, on one line."""
    prose = prediction.prose
    last_word = first_word + min(n_words, _OPENING_WORDS) - 1
    quoted = prediction.document.text[prose.starts[first_word] : prose.ends[last_word]]
    # What is not prose may lie between those words, so the length is capped once more.
    opening = " ".join(quoted.split()[: 2 * _OPENING_WORDS])
    return f"{opening} …" if n_words > _OPENING_WORDS else opening


def split_into_segments(prediction: Prediction, passages: Sequence[Passage], prompt_label: str) -> list[Segment]:
    """Return segments whose texts add up to the document's. `prompt_label` is the label of a `prompt` block."""
    text = prediction.document.text
    styled = [*_grey_segments(prediction, prompt_label), *_highlighted_segments(prediction, passages)]
    segments = []
    position = 0
    for segment in sorted(styled, key=lambda segment: segment.start_char):
        segments.append(Segment(position, text[position : segment.start_char], "plain"))
        segments.append(segment)
        position = segment.start_char + len(segment.text)
    segments.append(Segment(position, text[position:], "plain"))
    return [segment for segment in segments if segment.text]


def _grey_segments(prediction: Prediction, prompt_label: str) -> Iterator[Segment]:
    """Yield a segment for each block that was set aside. Those that look like prose get a label."""
    labels = {"prompt": prompt_label, "quotation": "quotation", "repeat": "repeat"}
    for block in prediction.prose.blocks:
        label = labels.get(block.kind, "")
        yield Segment(block.start, prediction.document.text[block.start : block.end], "aside", label=label)


def _highlighted_segments(prediction: Prediction, passages: Sequence[Passage]) -> Iterator[Segment]:
    """Yield each passage in parts, cut where the highlight changes and where a grey block interrupts it."""
    if not passages:
        return
    prose = prediction.prose
    # Both have shape (prose words,).
    is_sure = prediction.p_prose >= _SURE_PROBABILITY
    blocks_before = np.searchsorted([block.start for block in prose.blocks], prose.starts)
    for passage in passages:
        start, end = passage.first, passage.first + passage.words
        changes = np.diff(is_sure[start:end]) | (np.diff(blocks_before[start:end]) > 0)
        cut_words = (np.flatnonzero(changes) + start + 1).tolist()
        for start_word, end_word in pairwise([start, *cut_words, end]):
            # The space before the next part is highlighted too, unless a block lies there.
            runs_on = end_word < end and blocks_before[end_word] == blocks_before[end_word - 1]
            start_char = int(prose.starts[start_word])
            end_char = int(prose.starts[end_word] if runs_on else prose.ends[end_word - 1])
            yield Segment(
                start_char,
                prediction.document.text[start_char:end_char],
                "sure" if is_sure[start_word] else "likely",
                passage.number,
                opens_passage=start_word == start,
                closes_passage=end_word == end,
            )
