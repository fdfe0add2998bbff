"""Where a text becomes easier for a language model to predict, pooled with a network's answer by familiarity.

Finding that change takes no training, so it holds on kinds of text where a trained network is lost and yet sure.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.decoding.boundary import Estimate, Probabilities, given_machine, logs
from semeval_c.decoding.change_point import Scores, mean_shift

# What predictability may gain at the boundary, in the text's standard deviations a token, and how often it does.
# Most generators' text is the more predictable, but not every one's.
STEPS = np.array([-0.3, -0.15, 0.0, 0.15, 0.3, 0.6])
SHARES = np.array([0.1, 0.0, 0.0, 0.3, 0.3, 0.3])
# What a token counts for, as its neighbours are not independent of it.
_TOKEN_WEIGHT = 0.85
# Any text's opening is hard to predict: by this much at first, fading over about this many tokens.
_OPENING, _OPENING_TOKENS = 1.0, 12
# A person's mean predictability, in the same unit, and how far it strays from text to text.
_HUMAN_MEAN, _HUMAN_SPREAD = -0.28, 0.15
# In nats. Scores that hardly vary, as those of one token do not, must not be magnified.
_LEAST_SCALE = 1.0
# A text has two signs of being familiar: known n-grams, which a new kind of writing lacks, and the `contrast`, which
# a new generator's text lacks. This is what the network counts for where each is wholly missing.
_NETWORK_WEIGHTS = np.array([1 / 6, 1 / 2])
# The beta distribution that the boundary then follows along the text, in the kind of writing trained on and in another.
_POSITIONS = np.array([[1.5, 2.5], [2.0, 2.5]])
# A side's mean evidence is shrunk as if it had this many more words: silent after the boundary, and human before it.
_MORE_WORDS, _HUMAN_EVIDENCE = 4, -3.0
# Each sign is measured down from the held-out texts' median, in units of the way to this quantile of theirs.
# The rows say where it starts to be missing, and where it wholly is.
_LOW_SHARE = 0.05
_RANGES = np.array([[1.25, 1.0], [1.5, 1.5]])


def step_terms(scores: NDArray[Any], cuts: NDArray[Any]) -> Scores:
    """From each token's surprisal, entropy and log rank: for each boundary, the two terms of a step's likelihood."""
    surprisal, entropy, log_rank = scores.astype(np.float64).T
    values, tokens = 1.5 * entropy - surprisal - log_rank, max(len(scores), 1)
    values += _OPENING * np.exp(-np.arange(len(values)) / _OPENING_TOKENS)
    mean, before, after = values.sum() / tokens, cuts[:-1], 1 - cuts[:-1] / tokens
    values -= mean
    scale = max(np.sqrt(values @ values / tokens), _LEAST_SCALE)
    rise = -np.append(0, values.cumsum())[before] / scale
    # The text's mean speaks too: the further it is above a person's, the more of the text is a machine's.
    precision = 1 / (_TOKEN_WEIGHT * _HUMAN_SPREAD**2 + 1 / tokens)
    rise += precision * after * (mean / scale - _HUMAN_MEAN)
    return _TOKEN_WEIGHT * np.column_stack([rise, after * (before + precision * after)])


def by_step(estimate: Estimate) -> Scores:
    """A row for each of `STEPS`: each boundary's log likelihood and log prior, if the step were known to be that."""
    assert estimate.features is not None
    rise, spread, prior = estimate.features.T
    return mean_shift(STEPS[:, None], rise, spread) + prior


def with_shares(estimate: Estimate, shares: Probabilities) -> Estimate:
    """On a familiar text the scores count for nothing: the network has read more in the same model's states."""
    scores = np.logaddexp.reduce(by_step(estimate) + logs(shares)[:, None])
    return replace(estimate, token_scores=estimate.unfamiliarity * scores)


def pooled(estimate: Estimate, terms: Scores, missing: Scores) -> Estimate:
    """`terms` are the text's `step_terms`, and `missing` its `missing_signs`."""
    alpha, beta = np.array([1 - missing[0], missing[0]]) @ _POSITIONS
    along = (np.arange(len(terms)) + 0.5) / len(terms)
    features = np.column_stack([terms, (alpha - 1) * np.log(along) + (beta - 1) * np.log1p(-along)])
    weight = float((_NETWORK_WEIGHTS**missing).min())
    return with_shares(replace(estimate, features=features, unfamiliarity=float(missing.max()), weight=weight), SHARES)


def contrast(estimate: Estimate) -> float:
    """The expected rise of the mean evidence at the boundary. It is low where the generator is new to the network."""
    assert estimate.evidence is not None
    sums, words = np.append(0, estimate.evidence.cumsum()), np.arange(len(estimate.evidence))
    before = (sums[:-1] + _MORE_WORDS * _HUMAN_EVIDENCE) / (words + _MORE_WORDS)
    after = (sums[-1] - sums[:-1]) / (len(words) - words + _MORE_WORDS)
    return float(given_machine(estimate.probabilities)[:-1] @ (after - before))


def familiar_ranges(signs: NDArray[Any]) -> Scores:
    """From a row of signs for each held-out text: where each sign starts to look unfamiliar, and where it wholly is."""
    low, middle = np.quantile(signs, [_LOW_SHARE, 0.5], axis=0)
    return middle - _RANGES * (middle - low)


def missing_signs(signs: NDArray[Any], ranges: NDArray[Any]) -> Scores:
    """How far a text lacks each, from 0 to 1. A sign with no range, as where nothing was held out, says nothing."""
    start, end = ranges
    return np.divide(start - signs, start - end, out=np.zeros(len(signs)), where=start > end).clip(0, 1)
