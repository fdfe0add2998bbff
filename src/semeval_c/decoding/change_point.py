"""Finds where a sequence of scores steps up, by Bayesian change-point detection for a shift in a Gaussian mean.

On a new domain a detector's scores usually still rise at the boundary, but their level moves, so no fixed threshold
divides the two authors. These functions therefore treat the means as unknown, and marginalize over a grid of them.
All rest on `mean_shift_log_likelihood`, which `span_decoder.py` and `token_scores.py` use too:

- `unknown_means_scores` takes a network's logits, whose scale is known, and sums over pairs of means.
- `change_point` takes scores in any units, standardizes them, and sums over sizes of step.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from semeval_c.decoding.boundary import Estimate, softmax, with_human_odds

Scores = NDArray[np.float64]

# Logits are squashed into this range. A wider one would let a few very confident tokens decide.
_LOGIT_LIMIT = 4
# (pairs, 2) The human and machine means that squashed logits may have in a text: a grid over the whole range, in
# steps of 1 / 1.5, with the human mean at most 0 and the machine's at least two steps above it.
_MEAN_PAIRS = np.array([(human, machine) for human in range(-6, 1) for machine in range(human + 2, 7)]) / 1.5
# The variance of a squashed logit round its author's mean. It is far above the real one: neighbouring tokens share
# their context, so each is worth only a fraction of an independent observation.
_VARIANCE = 24
# Only a text this long has room for a drift, as from topic to topic, that outweighs a short machine ending.
_LONG_WORDS = 1000
# There, the machine's mean may be at most `_PEAK_MARGIN` logits below the highest mean of `_PEAK_WORDS` words in a
# row. A wider margin lets the drift back in, and a shorter window lets one odd sentence set the peak.
_PEAK_WORDS = 60
_PEAK_MARGIN = 1.0
# The equally likely sizes of the rise that `change_point` looks for, in the text's standard deviations.
_STEPS = (0.25, 0.5, 1.0, 2.0)


def mean_shift_log_likelihood(shift: Any, total: Any, count: Any) -> Scores:
    """Return the log likelihood ratio that Gaussian values of variance 1 have the mean `shift`, against the mean 0.

    That is the sum of `x**2 / 2 - (x - shift)**2 / 2` over the values `x`. It depends only on their sum, `total`, and
    their number, `count`. The three arguments broadcast. For values of another variance, divide the result by it.
    """
    return shift * (total - shift * count / 2)


def sums_before(values: NDArray[Any], offsets: NDArray[Any]) -> Scores:
    """Return the sum of `values[:offset]` for each offset."""
    return np.append(0, values.cumsum(dtype=np.float64))[offsets]


def shrunk_means(
    values: NDArray[Any], offsets: NDArray[Any], pseudo_count: float, prior_before: float = 0.0
) -> tuple[Scores, Scores]:
    """Return the mean of the values before each offset, and that of the values after it.

    Each has `pseudo_count` more values, equal to `prior_before` and to 0, so that a few cannot give an extreme mean.
    """
    sums = sums_before(values, np.append(offsets, len(values)))
    total_before, total = sums[:-1], sums[-1]
    mean_before = (total_before + pseudo_count * prior_before) / (offsets + pseudo_count)
    mean_after = (total - total_before) / (len(values) - offsets + pseudo_count)
    return mean_before, mean_after


def step_statistics(centred: Scores, offsets: NDArray[Any]) -> tuple[Scores, Scores]:
    """Return the `total` and `count` that give the likelihood of a step at each offset, when the level is unknown.

    centred: (n,) values less their mean.
    offsets: (boundaries,) how many values come before each boundary. Both results have this shape.

    The total is the CUSUM statistic: the sum of the centred values after the boundary, which is minus that before it.
    The count is `before * after / n`. It is less than `after`, because the level is estimated from the same values.
    """
    total = -sums_before(centred, offsets)
    count = offsets * (1 - offsets / max(len(centred), 1))
    return total, count


def soft_clip(logits: NDArray[Any], limit: float) -> Scores:
    """Squash logits smoothly into (-limit, limit), leaving small ones nearly unchanged."""
    return limit * np.tanh(np.asarray(logits, np.float64) / limit)


def running_mean(values: Scores, size: int) -> Scores:
    """Return the mean of each run of `size` values, (n - size + 1,). Fewer values than that are one run."""
    size = min(size, len(values))
    sums = np.append(0, values.cumsum())
    return (sums[size:] - sums[:-size]) / size


def pairs_near_peak(mean_pairs: Scores, values: Scores, window: int, margin: float) -> Scores:
    """Keep the (human, machine) means whose second is at most `margin` below the values' highest running mean.

    Without this, the slow drift of a long human text would outweigh a short machine span.
    """
    peak = running_mean(values, window).max()
    return mean_pairs[mean_pairs[:, 1] >= peak - margin]


def unknown_means_scores(logits: NDArray[Any], offsets: NDArray[Any], *, near_peak: bool = False) -> Scores:
    """Return each boundary's log marginal likelihood, up to a constant, when both authors' mean logits are unknown.

    logits: (units,) each token's, character's or sentence's log odds of being machine-written.
    offsets: (boundaries,) how many units come before each boundary. The result has this shape.
    near_peak: whether to apply `pairs_near_peak` to a long text.

    The squashed logits are taken as Gaussian, with one mean before the boundary and another after it. The prior is
    uniform over `_MEAN_PAIRS`. This finds a rise from very human to slightly human too, where the plain sum of the
    logits would put the boundary at the end.
    """
    values = soft_clip(logits, _LOGIT_LIMIT)
    mean_pairs = _MEAN_PAIRS
    if near_peak and min(len(values), len(offsets)) > _LONG_WORDS:
        n_words = len(offsets)  # There is a boundary before each word.
        window_units = max(_PEAK_WORDS * len(values) // n_words, 1)
        mean_pairs = pairs_near_peak(mean_pairs, values, window_units, _PEAK_MARGIN)

    total_before = sums_before(values, offsets)
    total_after = values.sum() - total_before
    units_after = len(values) - offsets
    scores = np.full(len(offsets), -np.inf)
    for human_mean, machine_mean in mean_pairs.tolist():
        before = mean_shift_log_likelihood(human_mean, total_before, offsets)
        after = mean_shift_log_likelihood(machine_mean, total_after, units_after)
        np.logaddexp(scores, (before + after) / _VARIANCE, out=scores)
    return scores


def change_point(word_scores: ArrayLike) -> Scores:
    """Return each boundary's log likelihood ratio that the scores' mean rises there, against no change.

    word_scores: (n,) at any level and scale. The result is (n + 1,).
    """
    values = np.asarray(word_scores, np.float64)
    standardized = (values - values.mean()) / max(values.std(), 1e-9)
    total, count = step_statistics(standardized, np.arange(len(values) + 1))
    by_step = [mean_shift_log_likelihood(step, total, count) for step in _STEPS]
    return np.logaddexp.reduce(by_step) - np.log(len(_STEPS))


def change_point_estimate(word_scores: ArrayLike, text_score: float) -> Estimate:
    """Return the estimate of a detector that scores each word and the whole text, both higher for a machine's.

    The change point of `word_scores`, (n,), does localization. `text_score` is taken as the log odds of machine text.
    """
    localization = softmax(change_point(word_scores)[:-1])  # The last boundary would mean "all human".
    return Estimate(with_human_odds(localization, -text_score), score=float(text_score))
