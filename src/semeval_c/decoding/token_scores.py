"""Combines a trained network with a zero-shot change point in a language model's token scores, for unfamiliar text.

A generator's distribution is roughly a language model's, *tilted* by how it was decoded. A low temperature or beam
search raises a token's *predictability*, which is made of its entropy, surprisal and log rank. A repetition penalty
raises its *novelty*: earlier tokens come again less often than the model expects. So one score or both step up at the
boundary. The tilt is unknown, and the change point's likelihood is summed over a grid of them. This takes no training,
so it holds on domains and generators where a trained network is confidently wrong.

The two are combined as a product of experts, whose weights the text's out-of-distribution (OOD) score sets: in domain
the network decides alone, and further out it counts for less and the change point for more.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.decoding.boundary import Estimate, beta_log_density, safe_log, softmax
from semeval_c.decoding.change_point import Scores, mean_shift_log_likelihood, step_statistics
from semeval_c.decoding.fitted_constants import FITTED
from semeval_c.decoding.ood import DOMAIN

# An angle, in radians from predictability towards novelty; a step, in the text's standard deviations; and a prior.
Tilt = tuple[float, float, float]

# Sampled text repeats itself a little more than a person's (-0.3), and a strong penalty lowers only repetition (1.5).
ANGLES = (-0.3, 0.0, 0.4, 0.8, 1.1, 1.5)
_STEPS = (0.15, 0.3, 0.6, 1.0)
# From this angle up, a step is mostly in novelty, which marks a repetition penalty.
_PENALTY_ANGLE = 0.8
# Evidence of a penalty raises the OOD score for a new generator from 0 to 1 between these two values, in nats. Familiar
# texts show a little too. It goes on up to a limit, and a text that even the limit would leave familiar is not scored.
# All three were chosen as the shortfalls in `ood.py` were.
_PENALTY_NATS = (2.5, 5.5)
MAX_PENALTY_SCORE = 2.0
# Any text's opening is hard to predict, for want of context. That fades over about this many tokens.
_OPENING_TOKENS = 12
# The least standard deviation of predictability, in nats, and of novelty. Scores that hardly vary, as in a text of one
# token, must not be magnified by standardizing.
_MIN_STDS = np.array([1.0, 0.2])


def equally_likely_tilts(angles: Sequence[float]) -> list[Tilt]:
    """Return a tilt for each of the angles with each of the steps."""
    return [(angle, step, 1 / (len(angles) * len(_STEPS))) for angle in angles for step in _STEPS]


@dataclass(frozen=True)
class Constants:
    """Holds what the change point needs beside the text. A model stores those that it was trained with."""

    tilts: Sequence[Tilt]

    # These are fitted, by `tools/fit_token_scores.py`.
    # Predictability is this times the entropy, less surprisal and log rank, which both grow with the entropy.
    entropy_weight: float
    # It is added to the first token's predictability, and less to the next ones'.
    opening_nats: float
    # A repeated token is a predictable one, so novelty gets this times the predictability, to be independent of it.
    decorrelation: float
    # The Gaussian priors on a human text's mean scores, in the text's standard deviations.
    human_predictability: float
    human_novelty: float
    human_std: float
    # The beta prior on the boundary's relative position.
    position_alpha: float
    position_beta: float
    # The log prior odds of a boundary at a sentence's start, against one at another word.
    sentence_start_nats: float
    # The weight of the network's word logits after the boundary. They transfer better than its boundary does.
    logit_weight: float
    # The network's weight in the product, in a wholly new domain.
    new_domain_weight: float

    # The same with a new generator. Less would spoil the few familiar texts that pass for such, in training folds.
    new_generator_weight: float = 0.25
    # What a token is worth as an observation.
    token_weight: float = 1.0
    # The (alpha, beta) of the position prior in the training domain, if it has one of its own.
    in_domain_position: tuple[float, float] | None = None

    @property
    def allows_penalty(self) -> bool:
        """Whether any of the tilts is that of a repetition penalty."""
        return any(angle >= _PENALTY_ANGLE for angle, _, _ in self.tilts)


def fitted_constants(*, repetition: bool = True) -> Constants:
    """Return the constants for a new model. Without `repetition`, only predictability may step."""
    values: dict[str, Any] = FITTED
    return Constants(equally_likely_tilts(ANGLES if repetition else [0.0]), **values)


@dataclass(frozen=True)
class ScoredText:
    """Holds what a language model made of a text."""

    # (tokens, 4): each token's surprisal, entropy and log rank, in nats, and its novelty.
    token_scores: NDArray[Any]
    # (words + 1,): how many tokens come before each boundary.
    word_offsets: NDArray[Any]
    sentence_starts: Sequence[int]


def standardized_scores(token_scores: NDArray[Any], constants: Constants) -> Scores:
    """Return each token's predictability and novelty, in the text's standard deviations: (tokens, 4) to (2, tokens)."""
    surprisal, entropy, log_rank, novelty = token_scores.astype(np.float64).T
    predictability = constants.entropy_weight * entropy - surprisal - log_rank
    predictability += constants.opening_nats * np.exp(-np.arange(len(predictability)) / _OPENING_TOKENS)
    scores = np.stack([predictability, novelty + constants.decorrelation * predictability])
    return scores / np.maximum(scores.std(1), _MIN_STDS)[:, None] if scores.size else scores


def _step_terms(scores: Scores, offsets: NDArray[Any], human_mean: float, constants: Constants) -> list[Scores]:
    """Return the `total` and the `count` for `mean_shift_log_likelihood` of a step in one score, (tokens,).

    offsets: (words,) how many tokens come before each boundary inside the text. Both results have this shape.
    """
    n_tokens = max(len(scores), 1)
    mean = scores.sum() / n_tokens
    total, count = step_statistics(scores - mean, offsets)

    # The text's mean is one more Gaussian observation. It is expected at a human's mean plus the step times the share
    # of machine tokens, and its variance is the prior's plus the sampling variance.
    machine_share = 1 - offsets / n_tokens
    precision = 1 / (constants.token_weight * constants.human_std**2 + 1 / n_tokens)
    total += precision * machine_share * (mean - human_mean)
    count += precision * machine_share**2
    return [constants.token_weight * total, constants.token_weight * count]


def _log_prior(estimate: Estimate, text: ScoredText, new_domain: float, constants: Constants) -> Scores:
    """Return each boundary's log prior, (words,), from its position, the sentences, and the word logits after it.

    The logits help where a new generator writes like the one trained on, as chat models do, and mislead where it does
    not, as with base models. So the prior is an even mixture of one with them and one without.
    """
    assert estimate.evidence is not None
    position = (constants.position_alpha, constants.position_beta)
    priors = np.array([constants.in_domain_position or position, position])
    alpha, beta = np.array([1 - new_domain, new_domain]) @ priors
    log_prior = beta_log_density(len(estimate.evidence), alpha, beta)
    log_prior[list(text.sentence_starts[1:])] += constants.sentence_start_nats
    logits_after = estimate.evidence[::-1].cumsum()[::-1]
    return safe_log(softmax(log_prior) + softmax(log_prior + constants.logit_weight * logits_after))


def _with_features(estimate: Estimate, text: ScoredText, new_domain: float, constants: Constants) -> Estimate:
    """Return the estimate with the statistics that `scores_by_tilt` reads."""
    predictability, novelty = standardized_scores(text.token_scores, constants)
    offsets = text.word_offsets[:-1]
    features = [
        *_step_terms(predictability, offsets, constants.human_predictability, constants),
        *_step_terms(novelty, offsets, constants.human_novelty, constants),
        _log_prior(estimate, text, new_domain, constants),
    ]
    return replace(estimate, features=np.column_stack(features))


def with_change_point(estimate: Estimate, text: ScoredText, ood_scores: Scores, constants: Constants) -> Estimate:
    """Return a network's estimate with the change point added as a second expert. `ood_scores`, (2,), are by signal."""
    network_weights = np.array([constants.new_domain_weight, constants.new_generator_weight])
    estimate = replace(
        _with_features(estimate, text, ood_scores[DOMAIN], constants),
        ood_score=float(ood_scores.max()),
        weight=float((network_weights**ood_scores).min()),
    )
    return with_tilts(estimate, constants.tilts)


def scores_by_tilt(estimate: Estimate, tilts: Sequence[Tilt]) -> Scores:
    """Return each boundary's log likelihood ratio under each tilt, plus the log priors of both, (tilts, words)."""
    assert estimate.features is not None
    predictability_total, predictability_count, novelty_total, novelty_count, log_prior = estimate.features.T
    angles, steps, tilt_prior = np.array(tilts).T[..., None]
    predictability = mean_shift_log_likelihood(steps * np.cos(angles), predictability_total, predictability_count)
    novelty = mean_shift_log_likelihood(steps * np.sin(angles), novelty_total, novelty_count)
    return predictability + novelty + log_prior + safe_log(tilt_prior)


def penalty_score(estimate: Estimate, text: ScoredText, constants: Constants) -> float:
    """Return how far the signs of a repetition penalty raise the text's OOD score for a new generator.

    It grows with the log Bayes factor of a step in novelty, at any boundary, against a step in predictability alone.
    """
    by_tilt = scores_by_tilt(_with_features(estimate, text, new_domain=1.0, constants=constants), constants.tilts)
    angles = np.array(constants.tilts)[:, 0]
    penalized, plain = (np.logaddexp.reduce(by_tilt[rows], None) for rows in (angles >= _PENALTY_ANGLE, angles <= 0))
    start, end = _PENALTY_NATS
    return float(np.clip((penalized - plain - start) / (end - start), 0, MAX_PENALTY_SCORE))


def with_tilts(estimate: Estimate, tilts: Sequence[Tilt]) -> Estimate:
    """Return the estimate with `token_scores` that marginalize over these tilts, and count by the OOD score."""
    return replace(estimate, token_scores=estimate.ood_score * np.logaddexp.reduce(scores_by_tilt(estimate, tilts)))
