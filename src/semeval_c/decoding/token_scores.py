"""Combines a trained network with a zero-shot change point in a language model's token scores, for new domains.

Machine text is usually easier for a language model to predict, so a token's *predictability*, which is made of its
surprisal, entropy and log rank, steps up at the boundary. Finding that step takes no training, so it holds on domains
and generators where a trained network is confidently wrong.

The two are combined as a product of experts. An out-of-distribution (OOD) score sets their weights: in domain the
network decides alone, and further out it counts for less and the change point for more. The OOD score comes from two
*signals*, always in this order: the share of the text's n-grams that were seen in training, which is low in a new
domain; and the network's `contrast`, which is low with a new generator.

The constants were chosen on held-out training rows and on EvoBench's LLaMA-2 continuations, and no training changes
them. The model `surprisal` calls this, and `--adapt` re-estimates `STEP_PRIOR`.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.decoding.boundary import Estimate, Probabilities, beta_log_density, given_machine, safe_log
from semeval_c.decoding.change_point import Scores, mean_shift_log_likelihood, shrunk_means, step_statistics

# The steps that predictability may take at the boundary, in the text's standard deviations, and the prior of each.
# Most generators' text is more predictable than a person's, but not all. Only `--adapt` uses those with a prior of 0.
STEPS = np.array([-0.3, -0.15, 0.0, 0.15, 0.3, 0.6])
STEP_PRIOR = np.array([0.1, 0.0, 0.0, 0.3, 0.3, 0.3])
# Predictability is this times the entropy, less surprisal and log rank. Both of those grow with the entropy, and taking
# that out leaves how well the token was predicted for its place.
_ENTROPY_WEIGHT = 1.5
# What a token is worth as an observation. It is below 1 because neighbours are not independent.
_TOKEN_WEIGHT = 0.85
# Any text's opening is hard to predict, for want of context: by this many nats, fading over about this many tokens.
_OPENING_NATS = 1.0
_OPENING_TOKENS = 12
# The Gaussian prior on a human text's mean predictability, in the text's standard deviations.
_HUMAN_MEAN = -0.28
_HUMAN_STD = 0.15
# In nats. Scores that hardly vary, as in a text of one token, must not be magnified by standardizing.
_MIN_STD = 1.0

# The network's weight in the product where each signal is wholly out of distribution. A new domain misleads it more.
_OOD_NETWORK_WEIGHTS = np.array([1 / 6, 1 / 2])
# The beta prior on the boundary's relative position, as (alpha, beta): in the training domain, and in another.
_POSITION_PRIORS = np.array([[1.5, 2.5], [2.0, 2.5]])
# `contrast` shrinks its two means with this many pseudo-words: at a clearly human logit before the boundary, and at 0
# after it. So a few words at either end cannot give a high contrast.
_PSEUDO_WORDS = 4
_HUMAN_LOGIT = -3.0
# A signal's shortfall is measured down from the held-out texts' median, in units of the distance to this quantile.
_LOW_QUANTILE = 0.05
# For each signal (the columns), the shortfall at which its OOD score leaves 0, and that at which it reaches 1. None is
# below 1, so each signal gives the score 0 to at least 95% of the held-out texts.
_OOD_SHORTFALLS = np.array([[1.25, 1.0], [1.5, 1.5]])


def step_terms(token_scores: NDArray[Any], offsets: NDArray[Any]) -> Scores:
    """Return, for each boundary inside the text, the `total` and `count` for `mean_shift_log_likelihood`, (words, 2).

    token_scores: (tokens, 3) each token's surprisal, entropy and log rank, in nats.
    offsets: (words + 1,) how many tokens come before each boundary.
    """
    surprisal, entropy, log_rank = token_scores.astype(np.float64).T
    predictability = _ENTROPY_WEIGHT * entropy - surprisal - log_rank
    predictability += _OPENING_NATS * np.exp(-np.arange(len(predictability)) / _OPENING_TOKENS)

    n_tokens = max(len(predictability), 1)
    mean = predictability.sum() / n_tokens
    centred = predictability - mean
    std = max(np.sqrt(centred @ centred / n_tokens), _MIN_STD)
    total, count = step_statistics(centred / std, offsets[:-1])

    # The text's mean is one more Gaussian observation. It is expected at a human's mean plus the step times the share
    # of machine tokens, and its variance is the prior's plus the sampling variance.
    machine_share = 1 - offsets[:-1] / n_tokens
    precision = 1 / (_TOKEN_WEIGHT * _HUMAN_STD**2 + 1 / n_tokens)
    total += precision * machine_share * (mean / std - _HUMAN_MEAN)
    count += precision * machine_share**2
    return _TOKEN_WEIGHT * np.column_stack([total, count])


def with_change_point(estimate: Estimate, terms: Scores, ood_scores: Scores) -> Estimate:
    """Return a network's estimate with the change point added as a second expert.

    terms: (words, 2) from `step_terms`. With the log prior of each position, they become the estimate's `features`.
    ood_scores: (2,) from `ood_by_signal`.
    """
    new_domain = ood_scores[0]
    alpha, beta = np.array([1 - new_domain, new_domain]) @ _POSITION_PRIORS
    estimate = replace(
        estimate,
        features=np.column_stack([terms, beta_log_density(len(terms), alpha, beta)]),
        ood_score=float(ood_scores.max()),
        weight=float((_OOD_NETWORK_WEIGHTS**ood_scores).min()),
    )
    return with_step_prior(estimate, STEP_PRIOR)


def scores_by_step(estimate: Estimate) -> Scores:
    """Return each boundary's log likelihood ratio under each of `STEPS`, plus its log prior, (steps, words)."""
    assert estimate.features is not None
    total, count, log_prior = estimate.features.T
    return mean_shift_log_likelihood(STEPS[:, None], total, count) + log_prior


def with_step_prior(estimate: Estimate, step_prior: Probabilities) -> Estimate:
    """Return the estimate with `token_scores` that marginalize over the steps under this prior, (steps,).

    They are multiplied by the OOD score, and so are 0 in domain. There the network does better alone, since it reads
    the same language model's hidden states.
    """
    scores = np.logaddexp.reduce(scores_by_step(estimate) + safe_log(step_prior)[:, None])
    return replace(estimate, token_scores=estimate.ood_score * scores)


def contrast(estimate: Estimate) -> float:
    """Return the expected rise of the mean word logit at the boundary. It is low where the generator is new."""
    assert estimate.evidence is not None
    logits = estimate.evidence
    mean_before, mean_after = shrunk_means(logits, np.arange(len(logits)), _PSEUDO_WORDS, _HUMAN_LOGIT)
    return float(given_machine(estimate.probabilities)[:-1] @ (mean_after - mean_before))


def familiar_ranges(held_out_signals: NDArray[Any]) -> Scores:
    """Fit the OOD score to held-out texts' signals, (texts, 2).

    The result is (2, 2). Its rows are the value of each signal at which the score leaves 0, and at which it reaches 1.
    """
    low, median = np.quantile(held_out_signals, [_LOW_QUANTILE, 0.5], axis=0)
    return median - _OOD_SHORTFALLS * (median - low)


def ood_by_signal(signals: NDArray[Any], ranges: NDArray[Any]) -> Scores:
    """Return a text's OOD score by each signal, (2,), from 0 to 1. `ranges` are from `familiar_ranges`.

    A signal with an empty range, as where no text was held out, gives 0.
    """
    start, end = ranges
    return np.divide(start - signals, start - end, out=np.zeros(len(signals)), where=start > end).clip(0, 1)
