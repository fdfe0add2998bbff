"""Where a text becomes easier for a language model to predict, pooled with a network's answer by familiarity.

Finding that change takes no training, so it holds on kinds of text where a trained network is lost and yet sure.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.decoding.boundary import Estimate, Probabilities, given_machine, logs
from semeval_c.decoding.change_point import Scores

# What predictability may gain at the boundary, in the text's standard deviations a token, and how often it does.
# Most generators' text is the more predictable, but not every one's.
STEPS = np.array([-0.6, -0.3, -0.15, 0.0, 0.15, 0.3, 0.6])
SHARES = np.array([0.0, 0.1, 0.0, 0.0, 0.3, 0.3, 0.3])
# What a token counts for, as its neighbours are not independent of it.
_TOKEN_WEIGHT = 0.85
# Any text's opening is hard to predict: by this much at first, fading over about this many tokens.
_OPENING, _OPENING_TOKENS = 2.0, 12
# What the network counts for on a wholly unfamiliar text.
_UNFAMILIAR_WEIGHT = 1 / 3
# The beta distribution that the boundary follows along such a text: seldom at an end, and more often early.
_POSITION = (2.0, 2.5)
# A mean over few words is shrunk towards no evidence, as if this many more had said nothing.
_SILENT_WORDS = 8
# A sign of familiarity starts to count against a text below this quantile of the held-out texts'.
_LOW_SHARE = 0.05


def step_terms(scores: NDArray[Any], cuts: NDArray[Any]) -> Scores:
    """From each token's surprisal, entropy and log rank: for each boundary, the two terms of a step's likelihood."""
    surprisal, entropy, log_rank = scores.astype(np.float64).T
    values, before, tokens = entropy - surprisal - log_rank, cuts[:-1], max(len(scores), 1)
    values += _OPENING * np.exp(-np.arange(len(values)) / _OPENING_TOKENS)
    values -= values.sum() / tokens
    rise = -np.append(0, values.cumsum())[before] / max(np.sqrt(values @ values / tokens), 1e-9)
    return _TOKEN_WEIGHT * np.column_stack([rise, before * (1 - before / tokens)])


def by_step(estimate: Estimate) -> Scores:
    """A row for each of `STEPS`: the `token_scores` that this estimate would have if its step were known."""
    assert estimate.features is not None
    rise, spread = estimate.features.T
    along = (np.arange(len(rise)) + 0.5) / len(rise)
    position = (_POSITION[0] - 1) * np.log(along) + (_POSITION[1] - 1) * np.log1p(-along)
    return np.outer(STEPS, rise) - np.outer(STEPS**2 / 2, spread) + estimate.unfamiliarity * position


def with_shares(estimate: Estimate, shares: Probabilities) -> Estimate:
    return replace(estimate, token_scores=np.logaddexp.reduce(by_step(estimate) + logs(shares)[:, None]))


def pooled(estimate: Estimate, terms: Scores, unfamiliarity: float) -> Estimate:
    weight = _UNFAMILIAR_WEIGHT**unfamiliarity
    return with_shares(replace(estimate, features=terms, unfamiliarity=unfamiliarity, weight=weight), SHARES)


def machine_level(estimate: Estimate) -> float:
    """The expected mean evidence from the boundary on. It is low where the generator is new to the network."""
    assert estimate.evidence is not None
    means = estimate.evidence[::-1].cumsum() / (np.arange(1, len(estimate.evidence) + 1) + _SILENT_WORDS)
    return float(given_machine(estimate.probabilities)[:-1] @ means[::-1])


def familiar_ranges(signs: NDArray[Any]) -> Scores:
    """From a row of signs for each held-out text: where each sign starts to look unfamiliar, and where it wholly is."""
    low, middle = np.quantile(signs, [_LOW_SHARE, 0.5], axis=0)
    return np.stack([low, low - (middle - low) / 2])


def unfamiliarity(signs: NDArray[Any], ranges: NDArray[Any]) -> float:
    """That of a text's worst sign. A sign with no range, as where nothing was held out, says nothing."""
    start, end = ranges
    return float(np.divide(start - signs, start - end, out=np.zeros(len(signs)), where=start > end).max().clip(0, 1))
