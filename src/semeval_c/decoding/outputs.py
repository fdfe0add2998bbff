"""From what a network says of each unit of a text (token, word, character or sentence) to its boundaries' scores."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.decoding.boundary import Estimate, softmax, with_human_odds
from semeval_c.decoding.chain import PLAIN_SWITCH, Chain, Path
from semeval_c.decoding.change_point import adaptive_evidence
from semeval_c.text.document import Document

Array = NDArray[Any]
IMPOSSIBLE = -1e9
# The columns of a network's outputs. Only one that learned passages has the last two.
LOG_ODDS, LOCAL, OPENING, CLOSING = range(4)
PIECE_WORDS = 10_000
# A mean over few units is shrunk towards no evidence, as if this many more had said nothing.
_SILENT_UNITS = 20


def _before(values: Array, cuts: Array) -> Array:
    return np.append(0, values.cumsum(dtype=np.float64))[cuts]


def between_cuts(values: Array, cuts: Array) -> Array:
    """The mean over the units from each candidate boundary to the next; 0 where there are none."""
    return np.diff(_before(values, cuts)) / np.maximum(np.diff(cuts), 1)


def at_cuts(values: Array, cuts: Array) -> Array:
    """The row of the first unit after each candidate; zeros past the end."""
    return np.concatenate([values, np.zeros((1, *values.shape[1:]), values.dtype)])[cuts]


@dataclass(frozen=True)
class Decoder:
    """A boundary scores the human evidence before it, the machine evidence from it on, and a local term."""

    weight: float
    adaptive: bool = False
    # The local terms of an all-machine and of an all-human text.
    ends: tuple[float, float] = (0.0, 0.0)
    # Whether the first unit keeps its own local term too, as a first sentence must: it can hold a boundary.
    local_first: bool = False
    # Two weights on `sides` and an offset, which give the all-human candidate's score. A sum of evidence
    # would find machine text in any text that is long enough.
    gate: tuple[float, float, float] | None = None

    def _scores(self, outputs: Array, cuts: Array) -> Array:
        log_odds, local = outputs[:, LOG_ODDS], at_cuts(outputs[:, LOCAL], cuts).astype(np.float64)
        local[cuts == 0] = self.ends[0] + local[0] * self.local_first
        local[cuts == len(outputs)] = self.ends[1]
        if not self.adaptive:
            return local - self.weight * _before(log_odds, cuts)
        # A gate judges the two sides that it is given, and would find a suspect one in any long text.
        return local + adaptive_evidence(log_odds, cuts, near_peak=self.gate is None)

    def sides(self, outputs: Array, cuts: Array, where: Array | None = None) -> Array:
        """The expected mean evidence after the boundary and before it, if there is machine text."""
        where = softmax(self._scores(outputs, cuts)[:-1]) if where is None else where
        sums = _before(outputs[:, LOG_ODDS], np.append(cuts[:-1], len(outputs)))
        after = (sums[-1] - sums[:-1]) / (len(outputs) - cuts[:-1] + _SILENT_UNITS)
        return np.array([where @ after, where @ (sums[:-1] / (cuts[:-1] + _SILENT_UNITS))])

    def scores(self, outputs: Array, cuts: Array) -> Array:
        """`cuts[k]` units come before candidate `k`."""
        scores = self._scores(outputs, cuts)
        if self.gate is None:
            return scores
        where = scores[:-1] - np.logaddexp.reduce(scores[:-1])
        return np.append(where, self.sides(outputs, cuts, np.exp(where)) @ self.gate[:2] + self.gate[2])


@dataclass(frozen=True)
class Outputs:
    """For each of a model's networks, a row for each unit of a text; `cuts[k]` units come before candidate `k`."""

    rows: Array
    cuts: Array


def in_pieces(documents: Sequence[Document], run: Callable[[Sequence[Document]], list[Outputs]]) -> list[Outputs]:
    """`run`'s outputs, with each very long text read a piece at a time, so that a network's memory has a bound."""

    def joined(document: Document) -> Outputs:
        rows, cuts, units = [], [], 0
        for words in re.finditer(f"(?:[^ ]* ){{1,{PIECE_WORDS}}}", f"{document.text} "):
            [piece] = run([Document(words[0][:-1])])
            rows.append(piece.rows)
            cuts.append(piece.cuts[:-1] + units)
            units += piece.rows.shape[1]
        return Outputs(np.concatenate(rows, 1), np.concatenate([*cuts, [units]]))

    short = iter(run([document for document in documents if document.n_words <= PIECE_WORDS]))
    return [next(short) if document.n_words <= PIECE_WORDS else joined(document) for document in documents]


def mean_opinion(decoders: Sequence[Decoder], outputs: Outputs) -> tuple[Array, Array, Array | None]:
    """The networks' mean opinion: the candidates' scores, and the evidence and switches from each to the next."""
    cuts, mean = outputs.cuts, outputs.rows.mean(0)
    scores = np.mean([decoder.scores(own, cuts) for decoder, own in zip(decoders, outputs.rows, strict=True)], axis=0)
    switches = at_cuts(mean[:, OPENING:], cuts[:-1]) if mean.shape[1] > OPENING else None
    if switches is not None:
        switches[np.diff(cuts) == 0] = PLAIN_SWITCH * 2  # A blank word has no say.
    return scores, between_cuts(mean[:, LOG_ODDS], cuts), switches


def word_estimate(scores: Array, evidence: Array, switches: Array | None) -> Estimate:
    """The estimate of a network whose candidates are the word boundaries.

    One that learned passages gives its own chain's distribution, which a calibration's `Chain` reads anew.
    """
    estimate = Estimate(softmax(scores), None, evidence, switches)
    if switches is None:
        return estimate
    where = softmax(Path.of(estimate).starts())
    return replace(estimate, probabilities=with_human_odds(where, Chain().human_odds(estimate)))
