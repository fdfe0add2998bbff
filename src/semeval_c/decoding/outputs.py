"""Turns a network's outputs into an `Estimate`. It is the first step of decoding, and needs no torch.

A network reads a text as a sequence of *units*: tokens, words, characters or sentences. For each unit it outputs the
log odds of being machine-written, a local score for a boundary just before it, and, if it has a CRF head, two
transition scores. The *candidates* are the places where a boundary may fall, usually the `n + 1` word boundaries, and
`offsets[k]` is the number of units before candidate `k`.

`BoundaryDecoder` scores each candidate as a single change point. `models/nn/heads.py` trains the same scores in torch.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.decoding.boundary import Estimate, softmax, with_human_odds
from semeval_c.decoding.change_point import shrunk_means, sums_before, unknown_means_scores
from semeval_c.decoding.crf import DEFAULT_TRANSITION, Potentials
from semeval_c.decoding.span_decoder import SpanDecoder
from semeval_c.text.document import Document

Array = NDArray[Any]
# The score of a candidate that is ruled out. Negative infinity would give NaN gradients.
IMPOSSIBLE = -1e9
# The columns of a network's outputs: the logit, the local boundary score, and, only from a CRF head, the transition
# scores for entering a machine span and for leaving one.
LOG_ODDS, LOCAL, ENTERING, LEAVING = range(4)
# A longer text is run in chunks of this many words. It bounds the memory, and few texts lose any context to it.
_CHUNK_WORDS = 10_000
# A mean logit is shrunk towards 0 as if there were this many more units, so that a few cannot pass for a span.
_SHRINKAGE_UNITS = 20


@dataclass(frozen=True)
class Outputs:
    """What the networks of a seed ensemble output for one text."""

    # (networks, units, columns) Each unit's outputs, in the columns from `LOG_ODDS` to `LEAVING`.
    rows: Array
    # (candidates,) The number of units before each candidate.
    word_offsets: Array


def mean_by_word(values: Array, offsets: Array) -> Array:
    """Average values from units to words: (units,) to (candidates - 1,). A word with no unit gets 0."""
    return np.diff(sums_before(values, offsets)) / np.maximum(np.diff(offsets), 1)


def _first_after(values: Array, offsets: Array) -> Array:
    """Return the row of the first unit after each candidate, with zeros at the text's end."""
    zeros = np.zeros((1, *values.shape[1:]), values.dtype)
    return np.concatenate([values, zeros])[offsets]


@dataclass(frozen=True)
class BoundaryDecoder:
    """Scores each candidate as the one change point: human logits before it, machine logits after, and a local score.

    A candidate's score is its local score, plus `weight` times the sum of the logits after it. With `adaptive`,
    `unknown_means_scores` takes the place of that sum. The fields' names are stored with an ONNX export.
    """

    # The weight of each logit. It is below 1 because neighbouring units are far from independent.
    weight: float
    # Whether to infer the two authors' mean logits in each text, and not take 0 to divide them.
    adaptive: bool = False
    # The learned local scores of an all-machine and of an all-human text.
    ends: tuple[float, float] = (0.0, 0.0)
    # Whether the first unit's local score counts too. It must where units are sentences: the first can hold a boundary.
    local_first: bool = False
    # A logistic regression for detection: two weights on the `side_means`, and a bias. They give the log odds of an
    # all-human text. Without it detection rests on a sum of logits, which flags any text that is long enough.
    gate: tuple[float, float, float] | None = None

    def scores(self, outputs: Array, offsets: Array) -> Array:
        """Return each candidate's unnormalized log probability, from one network's outputs, (units, columns)."""
        scores = self._change_point_scores(outputs, offsets)
        if self.gate is None:
            return scores
        log_localization = scores[:-1] - np.logaddexp.reduce(scores[:-1])
        weights, bias = self.gate[:2], self.gate[2]
        human_log_odds = self.side_means(outputs, offsets, np.exp(log_localization)) @ weights + bias
        return np.append(log_localization, human_log_odds)

    def _change_point_scores(self, outputs: Array, offsets: Array) -> Array:
        """Return each candidate's score before any `gate`, (candidates,)."""
        logits = outputs[:, LOG_ODDS]
        local = _first_after(outputs[:, LOCAL], offsets).astype(np.float64)
        all_machine, all_human = self.ends
        if self.local_first:
            all_machine += local[0]
        local[offsets == 0] = all_machine
        local[offsets == len(outputs)] = all_human
        if not self.adaptive:
            # The sum of the logits after a candidate is, up to a constant, minus the sum of those before it.
            return local - self.weight * sums_before(logits, offsets)
        # `near_peak` draws the boundary to the highest logits. The gate's mean after it would then be high in any long
        # text, so a gated model goes without.
        return local + unknown_means_scores(logits, offsets, near_peak=self.gate is None)

    def side_means(self, outputs: Array, offsets: Array, localization: Array | None = None) -> Array:
        """Return the expected mean logit after the boundary and before it, (2,), given that there is machine text.

        Both means are shrunk towards 0, and the expectation is over the boundary.
        localization: (candidates - 1,) the boundary's distribution, where the caller has it already.
        """
        if localization is None:
            localization = softmax(self._change_point_scores(outputs, offsets)[:-1])
        mean_before, mean_after = shrunk_means(outputs[:, LOG_ODDS], offsets[:-1], _SHRINKAGE_UNITS)
        return np.array([localization @ mean_after, localization @ mean_before])


def is_long(document: Document) -> bool:
    """Whether `in_pieces` cuts the text into chunks."""
    return document.n_words > _CHUNK_WORDS


def in_pieces(documents: Sequence[Document], run: Callable[[Sequence[Document]], list[Outputs]]) -> list[Outputs]:
    """Return `run(documents)`, but give it each very long text in chunks, so that its memory has a bound."""

    def run_in_chunks(document: Document) -> Outputs:
        rows = []
        offsets = []
        n_units = 0
        # Each word is matched with the space after it, so the last word is given one.
        for chunk in re.finditer(f"(?:[^ ]* ){{1,{_CHUNK_WORDS}}}", f"{document.text} "):
            [outputs] = run([Document(chunk[0].removesuffix(" "))])
            rows.append(outputs.rows)
            offsets.append(outputs.word_offsets[:-1] + n_units)
            n_units += outputs.rows.shape[1]
        return Outputs(np.concatenate(rows, axis=1), np.concatenate([*offsets, [n_units]]))

    short = iter(run([document for document in documents if not is_long(document)]))
    return [run_in_chunks(document) if is_long(document) else next(short) for document in documents]


def mean_logits(decoders: Sequence[BoundaryDecoder], outputs: Outputs) -> tuple[Array, Array, Array | None]:
    """Average a seed ensemble's outputs in log space. There is one decoder for each network.

    Returns the candidates' scores, (candidates,); the mean logit between each two, which is usually a word's logit,
    (candidates - 1,); and the transition scores, (candidates - 1, 2), or None without a CRF head.
    """
    offsets = outputs.word_offsets
    by_network = [decoder.scores(rows, offsets) for decoder, rows in zip(decoders, outputs.rows, strict=True)]
    mean_rows = outputs.rows.mean(0)
    transitions = None
    if mean_rows.shape[1] > ENTERING:
        transitions = _first_after(mean_rows[:, ENTERING:], offsets[:-1])
        # An empty word, as between two spaces, has no unit. A change of author there is made very unlikely.
        transitions[np.diff(offsets) == 0] = 2 * DEFAULT_TRANSITION
    return np.mean(by_network, axis=0), mean_by_word(mean_rows[:, LOG_ODDS], offsets), transitions


def word_estimate(scores: Array, logits: Array, transitions: Array | None) -> Estimate:
    """Return the estimate of a network whose candidates are word boundaries, from what `mean_logits` gives.

    With transition scores, `scores` go unused: the CRF as it was trained does localization, and a default `SpanDecoder`
    does detection. A calibrated `SpanDecoder` later decodes the same logits again.
    """
    estimate = Estimate(softmax(scores), evidence=logits, transitions=transitions)
    if transitions is None:
        return estimate
    localization = softmax(Potentials.of(estimate).first_span_scores())
    return replace(estimate, probabilities=with_human_odds(localization, SpanDecoder().human_odds(estimate)))
