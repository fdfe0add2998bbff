"""Which passages are a machine's: a two-state chain over the words, solved by forward-backward."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from semeval_c.decoding.boundary import Chain, Estimate, Probabilities

# Neighbouring words are read with the same context, so their evidence is far from independent.
EVIDENCE_WEIGHT = 1 / 6
# A switch's score where the model has not learned one.
PLAIN_SWITCH = -5.0
# Texts up to this long share one threshold.
SHORT_WORDS = 200
_LEAST_WORDS = 8


def _add(a: float, b: float) -> float:
    return a + math.log1p(math.exp(b - a)) if a > b else b + math.log1p(math.exp(a - b))


@dataclass(frozen=True)
class Path:
    """The scores of the chain. The path on which every word is human scores 0.

    A switch's score stands at the first word after it; `opening[0]` is that of starting as a machine.
    """

    evidence: NDArray[np.float64]
    opening: NDArray[np.float64]
    closing: NDArray[np.float64]

    @classmethod
    def of(cls, estimate: Estimate, chain: Chain) -> "Path":
        assert estimate.evidence is not None
        evidence = np.asarray(estimate.evidence, np.float64)
        switches = np.full((len(evidence), 2), PLAIN_SWITCH) if estimate.switches is None else estimate.switches
        opening, closing = switches.T.astype(np.float64)
        return cls(EVIDENCE_WEIGHT * (evidence - chain.offset), opening, closing)

    def _forward(self) -> tuple[NDArray[np.float64], float]:
        """Each word's log odds given those up to it, and the log of all the paths' weight."""
        odds, ahead, total = np.empty(len(self.evidence)), -math.inf, 0.0
        rows = zip(*(map(float, row) for row in (self.evidence, self.opening, self.closing)), strict=True)
        for word, (evidence, opening, closing) in enumerate(rows):
            human = _add(0.0, ahead + closing)
            odds[word] = ahead = evidence + _add(ahead, opening) - human
            total += human
        return odds, total + _add(0.0, ahead)

    def any_machine(self) -> float:
        """The log odds that some passage is a machine's."""
        total = max(self._forward()[1], 1e-300)
        return total + math.log(-math.expm1(-total))

    def one_switch(self) -> NDArray[np.float64]:
        """For each word, the score of the path that turns to the machine there and stays."""
        return self.opening + self.evidence[::-1].cumsum()[::-1]

    def p_machine(self) -> Probabilities:
        """Each word's probability of being a machine's."""
        odds, behind = self._forward()[0], 0.0
        for word in range(len(odds) - 1, 0, -1):
            machine = float(self.evidence[word]) + behind
            behind = _add(float(self.closing[word]), machine) - _add(0.0, float(self.opening[word]) + machine)
            odds[word - 1] += behind
        return np.exp(-np.logaddexp(0, -odds))


def strongest_stretch(estimate: Estimate, chain: Chain) -> float:
    """The log odds of machine text in the most suspect `SHORT_WORDS` words.

    Over a whole long text, slight doubts would add up to a certainty.
    """
    path = Path.of(estimate, chain)
    last = max(len(path.evidence) - SHORT_WORDS, 0)
    stretches = (slice(first, first + SHORT_WORDS) for first in (*range(0, last, SHORT_WORDS // 2), last))
    return max(Path(path.evidence[s], path.opening[s], path.closing[s]).any_machine() for s in stretches)


def chain_human_odds(estimate: Estimate, chain: Chain) -> float:
    """The log odds of an all-human text. A long one has more places for a false alarm, and is allowed for that."""
    stretches = max((len(estimate.probabilities) - 1) / SHORT_WORDS, 1)
    return chain.length_penalty * math.log(stretches) - strongest_stretch(estimate, chain)


def passages(p_machine: Probabilities) -> list[tuple[int, int]]:
    """The runs of words that are likelier a machine's than not, in a text known to have some.

    A few words alone are never evidence, unless there is nothing longer.
    """
    inside = np.concatenate([[False], p_machine > min(0.5, p_machine.max() / 2), [False]])
    runs = [(start, end) for start, end in np.flatnonzero(np.diff(inside)).reshape(-1, 2).tolist()]
    return [(start, end) for start, end in runs if end - start >= _LEAST_WORDS] or runs
