"""Defines `Estimate`, which every model returns for a text, and the arithmetic on its distribution over boundaries.

A text of `n` words has `n + 1` possible boundaries. Boundary `k` means that word `k` is the first that a machine wrote,
and boundary `n` that the text is all human. A distribution over them is an array of shape (n + 1,). Its last entry
does detection (is there machine text?), and the others do localization (where does it start?).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.text.document import Document

Probabilities = NDArray[np.float64]
# The share of the true boundaries that a prediction interval is meant to hold.
COVERAGE = 0.9
# Near the smallest float64, so that a probability of 0 has a finite logarithm and no other changes.
_TINY = 1e-300
# A cumulative sum that should equal a quantile's level may fall short of it by rounding.
_ROUNDING = 1e-9
# Log odds are clipped to this, so that the smaller of the two probabilities does not underflow to 0.
_MAX_LOG_ODDS = 500
# `log_loss` adds a uniform distribution of this mass.
_LOSS_SMOOTHING = 1e-3


@dataclass(frozen=True)
class Estimate:
    """A model's uncalibrated output for one text of `n` words. Only `probabilities` is required."""

    # (n + 1,) The probability of each boundary. The last is that of an all-human text.
    probabilities: Probabilities
    # The boundary, from a model that has a decision rule. Otherwise decoding takes the median.
    label: int | None = None
    # (n,) The word logits: each word's log odds of being machine-written.
    evidence: NDArray[Any] | None = None
    # (n, 2) A CRF's learned transition scores: for entering a machine span at each word, and for leaving one.
    transitions: NDArray[Any] | None = None
    # (n, 5) The statistics from which `--adapt` computes `token_scores` again. See `token_scores.with_change_point`.
    features: NDArray[Any] | None = None
    # A document-level score, higher for machine text. If it is given, detection takes it as the log odds.
    score: float | None = None
    # The out-of-distribution (OOD) score: 0 for a text like the training texts, up to 1 for one wholly unlike them.
    ood_score: float = 0.0
    # Localization is a product of experts: `probabilities` to the power `weight`, times `exp(token_scores)`.
    weight: float = 1.0
    # (n,) Each boundary's log posterior as a change point in a language model's token scores, times `ood_score`.
    token_scores: NDArray[Any] | None = None
    # Whether `--adapt` changed this estimate.
    adapted: bool = False


def softmax(scores: NDArray[Any]) -> Probabilities:
    """Return the distribution whose logarithms are `scores`, (n,), up to a constant."""
    weights = np.exp(scores.astype(np.float64) - scores.max())
    return weights / weights.sum()


def safe_log(probabilities: Probabilities) -> NDArray[np.float64]:
    """Return the logarithms, with a large negative number in place of that of 0."""
    return np.log(np.maximum(probabilities, _TINY))


def beta_log_density(n_words: int, alpha: float, beta: float) -> NDArray[np.float64]:
    """Return a beta distribution's unnormalized log density at each word's relative position in the text, (n,)."""
    position = (np.arange(n_words) + 0.5) / n_words
    return (alpha - 1) * np.log(position) + (beta - 1) * np.log1p(-position)


def given_machine(probabilities: Probabilities) -> Probabilities:
    """Condition a distribution on there being machine text. One that rules that out is returned unchanged."""
    p_machine = probabilities[:-1].sum()
    return np.append(probabilities[:-1] / p_machine, 0.0) if p_machine > 0 else probabilities


def human_log_odds(probabilities: Probabilities) -> float:
    """Return the log odds that the text is all human."""
    return float(np.log(probabilities[-1] + _TINY) - np.log(probabilities[:-1].sum() + _TINY))


def with_human_odds(localization: Probabilities, log_odds: float) -> Probabilities:
    """Return the distribution, (n + 1,), with this localization, (n,), and these log odds of an all-human text."""
    p_machine, p_human = softmax(np.array([0.0, np.clip(log_odds, -_MAX_LOG_ODDS, _MAX_LOG_ODDS)]))
    return np.append(localization * p_machine, p_human)


def quantile(probabilities: Probabilities, level: float) -> int:
    """Return the first boundary at which the cumulative probability reaches `level`."""
    return min(int(np.searchsorted(probabilities.cumsum(), level - _ROUNDING)), len(probabilities) - 1)


def median(probabilities: Probabilities) -> int:
    """Return the boundary with the least expected absolute error, given that there is machine text."""
    return quantile(given_machine(probabilities), 0.5)


def product_of_experts(members: Sequence[Probabilities], weights: Sequence[float]) -> Probabilities:
    """Combine distributions as a weighted product of experts (Hinton, 2002).

    The result is proportional to the product of each member to the power of its weight. So the sum of the weights acts
    as an inverse temperature.
    """
    return softmax(np.asarray(weights) @ safe_log(np.stack(members)))


def log_loss(probabilities: Probabilities, gold: int) -> float:
    """Return the gold boundary's negative log probability, smoothed so that one hopeless text cannot decide a fit."""
    return float(-np.log(probabilities[gold] + _LOSS_SMOOTHING / len(probabilities)))


def ranked_probability_score(probabilities: Probabilities, gold: int, early_cost: float = 1.0) -> float:
    """Return the ranked probability score (Epstein, 1969), in words. For a point mass it is the absolute error.

    It is the squared distance between the cumulative distribution and the gold boundary's, which is a step.
    `early_cost` multiplies the terms before the gold boundary.
    """
    cumulative = probabilities.cumsum()
    too_early = np.square(cumulative[:gold]).sum()
    too_late = np.square(1 - cumulative[gold:]).sum()
    return float(early_cost * too_early + too_late)


def by_sentence(document: Document, probabilities: Probabilities) -> Probabilities:
    """Sum the probabilities within each sentence, to shape (sentences + 1,). The last is still the all-human one."""
    return np.add.reduceat(probabilities, (*document.sentence_starts, document.n_words))


def over_words(document: Document, sentence_probabilities: Probabilities) -> Probabilities:
    """Share each sentence's probability evenly among its words, from shape (sentences + 1,) to (n + 1,)."""
    lengths = np.diff((*document.sentence_starts, document.n_words, document.n_words + 1))
    return np.repeat(sentence_probabilities / lengths, lengths)


def by_nearest_start(document: Document, probabilities: Probabilities) -> Probabilities:
    """Move each probability to the nearest sentence start, or to the text's end. The shape is (sentences + 1,)."""
    starts = np.array((*document.sentence_starts, document.n_words))
    midpoints = (starts[:-1] + starts[1:]) / 2
    nearest = np.searchsorted(midpoints, np.arange(len(probabilities)))
    return np.bincount(nearest, probabilities, len(starts)).astype(np.float64)


def at_sentence_starts(document: Document, sentence_probabilities: NDArray[Any]) -> Estimate:
    """Return the estimate of a model that puts boundaries only at sentence starts. It predicts the likeliest.

    `sentence_probabilities[k]` is the probability that the first `k` sentences, and no more, are human-written.
    """
    first_words = [document.sentence_to_word(sentence) for sentence in range(len(sentence_probabilities))]
    probabilities = np.bincount(first_words, sentence_probabilities, document.n_words + 1).astype(np.float64)
    return Estimate(probabilities, label=int(probabilities.argmax()))
