"""A two-state chain over the words: whether any are a machine's, where the first passage starts, and the passages."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from semeval_c.decoding.boundary import Estimate, Probabilities
from semeval_c.decoding.change_point import Scores, bounded, mean_shift, running_mean

# Neighbouring words are read with the same context, so their evidence is far from independent.
EVIDENCE_WEIGHT = 1 / 6
# A switch's score where the model has not learned one.
PLAIN_SWITCH = -5.0
# Texts up to this long share one threshold.
SHORT_WORDS = 200
_LEAST_WORDS = 8
# Log odds against a passage that starts somewhere and runs to the end: that it starts at the first word, that it
# ends early, that another follows, and that a switch leaves fewer than `_LEAST_WORDS` at an end of the text.
_FIRST_WORD, _CLOSING, _ANOTHER_PASSAGE, _NEAR_AN_END = -2.0, 0.5, -5.0, -2.0
# Evidence is bounded by this, and its mean is at one of these pairs of levels, a human's and a machine's.
_LIMIT = 3
_LEVELS = np.array([(human, machine) for human in range(-6, 4) for machine in range(human + 2, 7)]) / 2
# The line between the authors is at 0 on familiar text, and strays about this far on others.
_MIDDLE_SPREAD = 1.2
_PEAK_WORDS, _BELOW_PEAK = 30, 0.95
_NEAR_WORDS = 7
_CERTAIN = 1e4
# How many words, over all the paths solved side by side, are in memory at once.
_AT_ONCE = 2**16


def _evidence(estimate: Estimate) -> Scores:
    return np.asarray(estimate.evidence, np.float64)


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
        evidence = _evidence(estimate)
        switches = np.full(2, PLAIN_SWITCH) if estimate.switches is None else estimate.switches.astype(np.float64)
        return cls(EVIDENCE_WEIGHT * (evidence - offset), *np.broadcast_to(switches, (len(evidence), 2)).T)

    def __getitem__(self, words: slice) -> "Path":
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


def _joints(estimate: Estimate) -> Scores:
    """How much likelier each word is to follow a change of author than its neighbours are.

    A network's two switch scores also make up for the level of its evidence, in opposite directions and over long
    stretches. Their mean, less its running mean, is free of that. The first word's is of another kind.
    """
    if estimate.switches is None or len(estimate.switches) < 2:
        return np.zeros(len(_evidence(estimate)))
    both = estimate.switches[1:].mean(1, dtype=np.float64)
    return np.append(0, both - running_mean(np.pad(both, _NEAR_WORDS, "symmetric"), 2 * _NEAR_WORDS + 1))


@dataclass(frozen=True)
class Chain:
    """How a model's word evidence is read."""

    # Whether there is machine text. The log odds that count as no evidence either way:
    offset: float = 0.0
    # What the log odds of machine text lose for each e-fold of length.
    length_penalty: float = 1.0
    # Only the most suspect stretch of this many words is judged: slight doubts would add up to a certainty.
    stretch: int = SHORT_WORDS
    # The share of the text's own human level that is taken off its evidence.
    centring: float = 0.0
    # Whether a switch has the network's own score, or a plain one that follows only its `_joints`.
    own_switches: bool = True
    # Where it is. How far evidence scatters round an author's level, allowing for its dependence on its neighbours':
    variance: float = 12.0
    joint_weight: float = 1.0
    # The say of the network's own chain, which trusts the evidence's level, in where the first passage starts.
    own_share: float = 0.0
    # What a passage loses for each unit by which its own stretches fall short of the text's allowance.
    doubt: float = 0.0

    def _firsts(self, n_words: int) -> NDArray[np.int_]:
        """Each stretch's first word. It overlaps half of the next."""
        last = max(n_words - self.stretch, 0)
        return np.array([*range(0, last, self.stretch // 2), last])

    def _stretches(self, estimate: Estimate) -> Scores:
        """The path's three scores in each stretch. Nothing happens past the end."""
        level = min(float(np.quantile(_evidence(estimate), 0.25)), 0) if self.centring else 0
        path = Path.of(estimate, self.offset + self.centring * level)
        switches = (path.opening, path.closing) if self.own_switches else (PLAIN_SWITCH + _joints(estimate),) * 2
        scores = np.zeros((3, max(len(path.evidence), self.stretch)))
        scores[1:] = -_CERTAIN
        scores[:, : len(path.evidence)] = path.evidence, *switches
        return scores[:, self._firsts(len(path.evidence))[:, None] + np.arange(self.stretch)]

    def stretches(self, estimates: Sequence[Estimate]) -> list[Scores]:
        """For each text, the log odds of machine text in each stretch. Many texts are solved sooner together."""
        own = [self._stretches(estimate) for estimate in estimates]
        scores = np.concatenate(own, 1) if len(own) > 1 else own[0]
        odds = [Path(*some).any_machine() for some in np.array_split(scores, scores[0].size // _AT_ONCE + 1, 1)]
        return np.split(np.concatenate(odds), np.cumsum([some.shape[1] for some in own[:-1]], dtype=int))

    def allowance(self, n_words: int) -> float:
        """A long text has more places for a false alarm."""
        return self.length_penalty * math.log(max(n_words / SHORT_WORDS, 1))

    def human_odds(self, estimate: Estimate) -> float:
        """The log odds of an all-human text."""
        return self.allowance(len(_evidence(estimate))) - float(self.stretches([estimate])[0].max())

    def _support(self, estimate: Estimate) -> Scores:
        """For each word, 0 if the next half stretch touches a suspect one, and else less.

        Without it, one clear passage would get every less plain paragraph of a long human text marked with it.
        """
        n = len(_evidence(estimate))
        if not self.doubt:
            return np.zeros(n)
        [odds], near = self.stretches([estimate]), np.full(n, -np.inf)
        for first, own in zip(self._firsts(n), odds, strict=True):
            words = slice(max(first - self.stretch // 2, 0), first + self.stretch)
            near[words] = np.maximum(near[words], own)
        return self.doubt * np.minimum(near - min(odds.max(), self.allowance(n)), 0)

    def _at_each_level(self, estimate: Estimate) -> Iterator[tuple[Path, Scores]]:
        """The chain under each pair of the authors' levels, and the log weight of its all-human path.

        The machine's level is near the text's peak. Else the drift of a long human text would outweigh a short passage.
        """
        values = bounded(_evidence(estimate), _LIMIT)
        n, pairs = len(values), _LEVELS[_LEVELS[:, 1] >= running_mean(values, _PEAK_WORDS).max() - _BELOW_PEAK]
        switch = self.joint_weight * _joints(estimate) - math.log(n)
        opening = switch + _ANOTHER_PASSAGE + self._support(estimate)
        closing = switch + _CLOSING + _NEAR_AN_END * (np.arange(n) >= n - _LEAST_WORDS)
        for levels in np.array_split(pairs, min(len(pairs) * n // _AT_ONCE + 1, len(pairs))):
            human, machine = levels.T[..., None]
            middle, fit = (machine + human) / 2, mean_shift(human, values.sum(), n) / self.variance
            evidence = mean_shift(machine - human, values - human, 1) / self.variance
            yield Path(evidence, opening, closing), fit - (middle / _MIDDLE_SPREAD) ** 2 / 2

    def starts(self, estimate: Estimate) -> Scores:
        """For each word, the score of the first passage's starting there, against the text's own levels."""
        scores = np.full(n := len(_evidence(estimate)), -np.inf)
        for path, human in self._at_each_level(estimate):
            scores = np.logaddexp(scores, np.logaddexp.reduce(path.starts() + human))
        scores[0] += math.log(n) + _FIRST_WORD
        scores[1:_LEAST_WORDS] += _NEAR_AN_END
        return scores + self.own_share * (Path.of(estimate).starts() - scores) if self.own_share else scores

    def given_start(self, estimate: Estimate, start: int) -> Probabilities:
        """From `start` on, each word's probability of being a machine's if the first passage starts there."""
        words, total = np.array(-np.inf), np.array(-np.inf)
        for path, human in self._at_each_level(estimate):
            rest = path[start:]
            closing = np.where(np.arange(len(rest.closing)) < _LEAST_WORDS, -_CERTAIN, rest.closing)
            own, every = Path(rest.evidence, np.append(_CERTAIN, rest.opening[1:]), closing).machine_words()
            words = np.logaddexp(words, np.logaddexp.reduce(own + human))
            total = np.logaddexp(total, np.logaddexp.reduce(every + human))
        return np.exp(np.minimum(words - total, 0))


def passages(p_machine: Probabilities) -> list[tuple[int, int]]:
    """The runs of words that are likelier a machine's than not. After the first, a few words alone are no evidence."""
    runs = np.flatnonzero(np.diff(p_machine > 0.5, prepend=False, append=False)).reshape(-1, 2).tolist()
    return [(start, end) for start, end in runs if end - start >= _LEAST_WORDS or start == 0]
