"""A two-state chain over the words: whether any are a machine's, where the first passage starts, and the passages."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from semeval_c.decoding.boundary import Estimate, Probabilities
from semeval_c.decoding.change_point import LEVELS, Scores, bounded

# Neighbouring words are read with the same context, so their evidence is far from independent.
EVIDENCE_WEIGHT = 1 / 6
# A switch's score where the model has not learned one.
PLAIN_SWITCH = -5.0
# Texts up to this long share one threshold.
SHORT_WORDS = 200
_LEAST_WORDS = 8
# How many words, over all the paths solved side by side, are in memory at once.
_AT_ONCE = 2**16


def _suffixes(steps: Scores, last: Scores) -> Scores:
    """`steps[k] @ ... @ steps[-1] @ last` for each `k` along the last axis, in logs.

    The steps are multiplied in pairs, so `n` words take `log n` NumPy calls and not `n`.
    """
    paired = (n := steps.shape[-1]) - n % 2
    found = np.empty((*last.shape, n + 1))
    found[..., n] = last
    if paired < n:
        found[..., paired] = np.logaddexp(*(steps[..., paired] + last).swapaxes(0, 1))
    if paired:
        first, second = steps[..., :paired:2], steps[..., 1:paired:2]
        pairs = np.logaddexp(first[:, :1] + second[:1], first[:, 1:] + second[1:])
        found[..., : paired + 1 : 2] = even = _suffixes(pairs, found[..., paired])
        found[..., 1:paired:2] = np.logaddexp(*(second + even[..., 1:]).swapaxes(0, 1))
    return found


@dataclass(frozen=True)
class Path:
    """The chain's scores, with words along the last axis. The path on which every word is human scores 0.

    A switch's score stands at the first word after it; `opening[0]` is that of starting as a machine.
    """

    evidence: Scores
    opening: Scores
    closing: Scores

    @classmethod
    def of(cls, estimate: Estimate, offset: float = 0.0) -> "Path":
        evidence = np.asarray(estimate.evidence, np.float64)
        switches = np.full(2, PLAIN_SWITCH) if estimate.switches is None else estimate.switches.astype(np.float64)
        return cls(EVIDENCE_WEIGHT * (evidence - offset), *np.broadcast_to(switches, (len(evidence), 2)).T)

    def __getitem__(self, words: slice | NDArray[np.int64]) -> "Path":
        return Path(self.evidence[..., words], self.opening[..., words], self.closing[..., words])

    def _steps(self) -> Scores:
        """From the author of the word before, human or machine, to that of each word."""
        steps = np.zeros((2, 2, *self.evidence.shape))
        steps[0, 1], steps[1, 0], steps[1, 1] = self.opening + self.evidence, self.closing, self.evidence
        return steps

    def _solved(self, *, forward: bool) -> Scores:
        n = self.evidence.shape[-1]
        found = np.zeros((2, *self.evidence.shape[:-1], n + 1))
        found[1, ..., 0] = -np.inf if forward else 0
        firsts = range(0, n, _AT_ONCE)
        for first in firsts if forward else reversed(firsts):
            steps, part = self[first : first + _AT_ONCE]._steps(), found[..., first : first + _AT_ONCE + 1]
            if forward:
                steps, part = steps.swapaxes(0, 1)[..., ::-1], part[..., ::-1]
            part[:] = _suffixes(steps, part[..., -1])
        return found

    def any_machine(self) -> Scores:
        """The log odds that some passage is a machine's."""
        total = np.maximum(self._solved(forward=False)[0, ..., 0], 1e-300)
        return total + np.log(-np.expm1(-total))

    def starts(self) -> Scores:
        """For each word, the log weight of the paths whose first passage starts there."""
        return self.opening + self.evidence + self._solved(forward=False)[1, ..., 1:]

    def machine_words(self) -> tuple[Scores, Scores]:
        """For each word, the log weight of the paths on which it is a machine's; and that of all paths."""
        ahead = self._solved(forward=False)
        return self._solved(forward=True)[1, ..., 1:] + ahead[1, ..., 1:], ahead[0, ..., :1]


@dataclass(frozen=True)
class Chain:
    """How a model's word evidence is read."""

    # The log odds that count as no evidence either way, on whether there is machine text.
    offset: float = 0.0
    # What the log odds of machine text lose for each e-fold of length.
    length_penalty: float = 1.0
    # Only the most suspect stretch of this many words is judged: slight doubts would add up to a certainty.
    stretch: int = SHORT_WORDS
    # How far the evidence scatters round an author's level, allowing for its dependence on its neighbours'.
    variance: float = 24.0

    def strongest_stretch(self, estimate: Estimate) -> float:
        """The log odds of machine text in it."""
        path = Path.of(estimate, self.offset)
        size = min(self.stretch, n := len(path.evidence))
        firsts = np.array([*range(0, n - size, self.stretch // 2), n - size])
        some = np.array_split(firsts, len(firsts) * size // _AT_ONCE + 1)
        return max(float(path[own[:, None] + np.arange(size)].any_machine().max()) for own in some)

    def human_odds(self, estimate: Estimate) -> float:
        """The log odds of an all-human text. A long one has more places for a false alarm, and is allowed for that."""
        stretches = max(np.size(estimate.evidence) / SHORT_WORDS, 1)
        return self.length_penalty * math.log(stretches) - self.strongest_stretch(estimate)

    def _at_each_level(self, estimate: Estimate) -> Iterator[tuple[Path, Scores]]:
        """The chain under each pair of the authors' levels, and the log likelihood of its all-human path."""
        path, values = Path.of(estimate), bounded(np.asarray(estimate.evidence))
        for levels in np.array_split(LEVELS, min(len(LEVELS) * len(values) // _AT_ONCE + 1, len(LEVELS))):
            human, machine = levels.T[..., None]
            evidence = (machine - human) * (values - (machine + human) / 2) / self.variance
            yield replace(path, evidence=evidence), human * (values.sum() - human * len(values) / 2) / self.variance

    def starts(self, estimate: Estimate) -> Scores:
        """For each word, the score of the first passage's starting there, against the text's own levels."""
        scores = np.array(-np.inf)
        for path, human in self._at_each_level(estimate):
            scores = np.logaddexp(scores, np.logaddexp.reduce(path.starts() + human))
        return scores

    def given_start(self, estimate: Estimate, start: int) -> Probabilities:
        """From `start` on, each word's probability of being a machine's if the first passage starts there."""
        words, total = np.array(-np.inf), np.array(-np.inf)
        for path, human in self._at_each_level(estimate):
            rest = path[start:]
            closing = np.where(np.arange(len(rest.closing)) < _LEAST_WORDS, -1e4, rest.closing)
            own, every = replace(rest, opening=np.append(1e4, rest.opening[1:]), closing=closing).machine_words()
            words = np.logaddexp(words, np.logaddexp.reduce(own + human))
            total = np.logaddexp(total, np.logaddexp.reduce(every + human))
        return np.exp(np.minimum(words - total, 0))


def passages(p_machine: Probabilities) -> list[tuple[int, int]]:
    """The runs of words that are likelier a machine's than not. After the first, a few words alone are no evidence."""
    runs = np.flatnonzero(np.diff(p_machine > 0.5, prepend=False, append=False)).reshape(-1, 2).tolist()
    return [(start, end) for start, end in runs if end - start >= _LEAST_WORDS or start == 0]
