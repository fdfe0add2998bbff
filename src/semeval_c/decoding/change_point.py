"""Where evidence takes a step up, whatever its level. On a new kind of text it keeps its step and loses its level."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from semeval_c.decoding.boundary import Estimate, softmax, with_human_odds

Scores = NDArray[np.float64]
_LIMIT = 4
# The pairs of means, a human's and a machine's, that bounded log odds may have in a text.
_LEVELS = np.array([(human, machine) for human in range(-6, 1) for machine in range(human + 2, 7)]) / 1.5
# Neighbouring units see the same words, so their evidence is far from independent.
_VARIANCE = 24
# In a text of this many words, the machine's mean is at most so far below the highest mean of this many.
_LONG_WORDS, _BELOW_PEAK, _PEAK_WORDS = 1000, 1.0, 60


def mean_shift(shift: Any, total: Any, count: Any) -> Scores:
    """The log likelihood ratio that `count` unit-variance values that sum to `total` have the mean `shift`, not 0."""
    return shift * (total - shift * count / 2)


def bounded(log_odds: NDArray[Any], limit: float) -> Scores:
    """So that a few very sure units cannot decide."""
    return limit * np.tanh(np.asarray(log_odds, np.float64) / limit)


def running_mean(values: Scores, size: int) -> Scores:
    sums, size = np.append(0, values.cumsum()), min(size, len(values))
    return (sums[size:] - sums[:-size]) / size


def adaptive_evidence(log_odds: NDArray[Any], cuts: NDArray[Any], *, near_peak: bool = False) -> Scores:
    """The score of a boundary after each number of units in `cuts`, without taking 0 to divide the two authors.

    Log odds often rise from very human to slightly human, and a plain sum then runs to the text's end. So each side
    is taken to scatter round a mean of its own, and the likelihood is summed over every pair of `_LEVELS`.
    `near_peak` keeps the slow drift of a long human part, as from topic to topic, from outweighing a short ending.
    """
    values, pairs = bounded(log_odds, _LIMIT), _LEVELS
    if near_peak and min(len(values), len(cuts)) > _LONG_WORDS:
        peak = running_mean(values, max(_PEAK_WORDS * len(values) // len(cuts), 1)).max()
        pairs = pairs[pairs[:, 1] >= peak - _BELOW_PEAK]
    before, scores = np.append(0, values.cumsum())[cuts], np.full(len(cuts), -np.inf)
    after, units_after = values.sum() - before, len(values) - cuts
    for human, machine in pairs.tolist():
        fit = mean_shift(human, before, cuts) + mean_shift(machine, after, units_after)
        np.logaddexp(scores, fit / _VARIANCE, out=scores)
    return scores


def change_point(evidence: ArrayLike, steps: Sequence[float] = (0.25, 0.5, 1.0, 2.0)) -> Scores:
    """For each of the `n + 1` boundaries, the log likelihood that the words' mean rises there, against no change.

    The evidence may have any level and scale. `steps` are the rises to expect, in the text's standard deviations.
    """
    values = np.asarray(evidence, np.float64)
    rise = -np.append(0, (values - values.mean()).cumsum()) / max(values.std(), 1e-9)
    before = np.arange(len(rise))
    spread = before * (1 - before / len(values))
    return np.logaddexp.reduce([mean_shift(step, rise, spread) for step in steps]) - np.log(len(steps))


def from_evidence(evidence: ArrayLike, score: float) -> Estimate:
    """The estimate of a method that scores each word and the whole text, in any units, higher for a machine's."""
    return Estimate(with_human_odds(softmax(change_point(evidence)[:-1]), -score), score=float(score))
