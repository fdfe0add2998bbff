"""Defines the `Calibration` that a model's folder stores, and applies it to the model's estimates.

Localization is calibrated by temperature scaling (Guo et al., 2017) and an optional beta prior on the position, and its
prediction intervals by split conformal prediction. Detection is calibrated by Platt scaling, and has a threshold that
was set for a false positive rate (FPR). The measured error rates are stored too, by subgroup of writers and at other
operating points.

`training/calibration.py` and `training/threshold.py` fit all this. The fields' names are keys of `config.json`.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from semeval_c.decoding.boundary import (
    COVERAGE,
    Estimate,
    Probabilities,
    beta_log_density,
    human_log_odds,
    safe_log,
    softmax,
    with_human_odds,
)
from semeval_c.decoding.change_point import Scores
from semeval_c.decoding.span_decoder import SpanDecoder
from semeval_c.errors import UsageError

# Nothing is fitted on fewer texts, and no rate of fewer is reported: one text would move it by over five points.
MIN_TEXTS = 20
# What an uncalibrated interval leaves out on each side.
_NOMINAL_TAIL = (1 - COVERAGE) / 2
# This share of the position prior is uniform, so that a clear boundary can win anywhere in a text.
_UNIFORM_SHARE = 0.1
# The slope and intercept that leave log odds as they are.
_NO_PLATT_SCALING = (1.0, 0.0)


@dataclass(frozen=True)
class Subgroup:
    """A subgroup of the human-written texts, such as learners' essays, with its count of false positives."""

    name: str
    texts: int
    # How many separate works the texts come from. Excerpts of one story are not independent.
    pieces: int
    # How many of the texts were flagged as having machine words.
    flagged: int
    # Whether these texts set the threshold. If they did, their rate is no independent measurement.
    set_threshold: bool = False

    @property
    def rate(self) -> float:
        """The subgroup's false positive rate."""
        return self.flagged / self.texts


@dataclass(frozen=True)
class OperatingPoint:
    """The threshold that was set for a false positive rate of `rate` in every subgroup."""

    rate: float
    threshold: float
    # How many texts it flags in each subgroup, in the order of `Calibration.writers`.
    flagged: tuple[int, ...]


@dataclass(frozen=True)
class Calibration:
    """What was fitted and measured on held-out texts. The defaults leave a model's probabilities as they are."""

    # Localization:
    # The scores of the boundaries inside the text are divided by this.
    temperature: float = 1.0
    # The (alpha, beta) of a beta prior on the boundary's relative position, if one lowered the held-out loss.
    position: tuple[float, float] | None = None
    # The probability that a prediction interval leaves out on each side.
    tail: float = _NOMINAL_TAIL
    # On the held-out texts, in words: the mean absolute error, and the intervals' median width.
    mae: float | None = None
    width: float | None = None

    # Detection:
    # A text is flagged when its probability of being all human is below this.
    threshold: float = 0.5
    # Platt scaling's slope and intercept for the log odds of an all-human text. None if no such text was held out.
    human_odds: tuple[float, float] | None = None
    # The false positive rate at the threshold, the number of human-written texts measured, and what they were.
    false_alarm_rate: float | None = None
    human_texts: int | None = None
    measured_on: str | None = None
    # The same for the false negative rate, on texts with machine words.
    miss_rate: float | None = None
    mixed_texts: int | None = None
    missed_on: str | None = None

    # The CRF decoder of a model that learned spans. It then gives the raw scores of both detection and localization.
    chain: SpanDecoder | None = None
    # The human-written texts by subgroup, with their false positives at `threshold`.
    writers: tuple[Subgroup, ...] = ()
    # The operating points, in rising order of rate.
    curve: tuple[OperatingPoint, ...] = ()
    # Evenly spaced quantiles of `p_all_human` over the texts with machine words. They give any threshold's miss rate.
    mixed_chances: tuple[float, ...] = ()

    def distribution(self, estimate: Estimate) -> Probabilities:
        """Return the calibrated probability of each boundary, (words + 1,)."""
        if estimate.probabilities[:-1].sum() <= 0:
            return estimate.probabilities
        localization = self.localize(estimate, self.raw_boundary_scores(estimate))
        return with_human_odds(localization, self.platt_scale(self.raw_human_log_odds(estimate)))

    def temper(self, probabilities: Probabilities) -> Probabilities:
        """Apply only temperature scaling and Platt scaling to a distribution, (words + 1,)."""
        return replace(self, position=None, chain=None).distribution(Estimate(probabilities))

    def raw_human_log_odds(self, estimate: Estimate) -> float:
        """Return the uncalibrated log odds that the text is all human."""
        if estimate.score is not None:
            return -estimate.score
        return self.chain.human_odds(estimate) if self.chain else human_log_odds(estimate.probabilities)

    def platt_scale(self, log_odds: float) -> float:
        """Return the calibrated log odds that the text is all human, from the raw ones."""
        slope, intercept = self.human_odds or _NO_PLATT_SCALING
        return slope * log_odds + intercept

    def log_odds_to_flag(self, threshold: float) -> float:
        """Return the raw log odds of machine text at which `threshold` just flags a text, or 0 if less would do."""
        slope, intercept = self.human_odds or _NO_PLATT_SCALING
        log_odds = float(safe_log(np.array(threshold)) - safe_log(np.array(1 - threshold)))
        return max(round((intercept - log_odds) / slope, 4), 0.0)

    def raw_boundary_scores(self, estimate: Estimate) -> Scores:
        """Return the uncalibrated log score of each word's being the first machine word, (words,)."""
        return self.chain.first_span_scores(estimate) if self.chain else safe_log(estimate.probabilities[:-1])

    def localize(self, estimate: Estimate, raw_scores: Scores) -> Probabilities:
        """Return each word's probability of being the first machine word, given that there is one, (words,).

        It is a product of experts: the softmax of the sum of three log scores. They are `raw_scores` times the
        estimate's weight over the temperature, the token scores' change point, and the position prior.
        """
        scores = raw_scores * (estimate.weight / self.temperature)
        if estimate.token_scores is not None:
            scores += estimate.token_scores
        if self.position is not None:
            # The prior was fitted in domain, so it fades as the out-of-distribution score rises.
            scores += (1 - estimate.ood_score) * np.log(_position_prior(len(scores), *self.position))
        return softmax(scores)

    def tail_of(self, estimate: Estimate) -> float:
        """Return the probability that this text's interval leaves out on each side.

        The fitted tail holds in domain. As the OOD score rises to 1, it moves geometrically to the nominal one.
        """
        return self.tail ** (1 - estimate.ood_score) * _NOMINAL_TAIL**estimate.ood_score

    @property
    def has_intervals(self) -> bool:
        """Whether the prediction intervals were fitted on held-out texts. No fit gives exactly the nominal tail."""
        return self.tail != _NOMINAL_TAIL

    @property
    def worst(self) -> Subgroup | None:
        """The subgroup with the highest FPR, of those with enough texts. None unless there are several subgroups."""
        if len(self.writers) <= 1:
            return None
        measured = [subgroup for subgroup in self.writers if subgroup.texts >= MIN_TEXTS]
        return max(measured, key=lambda subgroup: (subgroup.rate, -subgroup.texts), default=None)

    def at(self, point: OperatingPoint) -> "Calibration":
        """Return this calibration moved to an operating point, with the error rates that hold there.

        If the CRF decoder holds a second span to the threshold, its margin moves too.
        """
        chain = self.chain
        if chain and chain.margin:
            chain = replace(chain, margin=self.log_odds_to_flag(point.threshold))
        subgroups = self._subgroups_at(point)
        n_texts = sum(subgroup.texts for subgroup in subgroups)
        return replace(
            self,
            threshold=point.threshold,
            chain=chain,
            writers=subgroups,
            false_alarm_rate=sum(point.flagged) / n_texts,
            human_texts=n_texts,
            miss_rate=self._miss_rate_at(point.threshold),
        )

    def at_rate(self, rate: float) -> "Calibration":
        """Return this calibration at the most sensitive operating point that holds every subgroup's FPR to `rate`."""
        check_rate(rate)
        if not self.curve:
            raise UsageError(
                "this model stores no curve of thresholds, so --rate has none to pick from; "
                "`semeval-c calibrate` makes a copy with one, from texts that people wrote"
            )
        allowed = [point for point in self.curve if self._worst_rate_at(point) <= rate]
        if not allowed:
            # Rounded up, so that the rate which the message offers is accepted.
            least = math.ceil(min(map(self._worst_rate_at, self.curve)) * 1e4 - 1e-9) / 1e4
            raise UsageError(
                f"this model was measured on too few human texts for --rate {rate:g}; the least is {least:g}"
            )
        return self.at(allowed[-1])

    def _subgroups_at(self, point: OperatingPoint) -> tuple[Subgroup, ...]:
        counts = zip(self.writers, point.flagged, strict=True)
        return tuple(replace(subgroup, flagged=flagged) for subgroup, flagged in counts)

    def _worst_rate_at(self, point: OperatingPoint) -> float:
        """Return the rate that a point was set for, or a subgroup's measured rate there if that is higher.

        It can be higher in a stored curve for which small subgroups were merged.
        """
        measured = [subgroup.rate for subgroup in self._subgroups_at(point) if subgroup.texts >= MIN_TEXTS]
        return max([point.rate, *measured])

    def _miss_rate_at(self, threshold: float) -> float | None:
        """Return the false negative rate at a threshold: as measured, or else interpolated between the quantiles."""
        if threshold == self.threshold and self.miss_rate is not None:
            return self.miss_rate
        if not self.mixed_chances:
            return None
        share_above = np.linspace(1, 0, len(self.mixed_chances))
        return round(float(np.interp(np.log(threshold), np.log(self.mixed_chances), share_above)), 3)


def check_rate(rate: float) -> None:
    """Refuse a false positive rate that is not strictly between 0 and 1."""
    if not 0 < rate < 1:
        raise UsageError(f"--rate is a share between 0 and 1, such as 0.01 for 1%; {rate:g} is not")


def _position_prior(n_words: int, alpha: float, beta: float) -> Probabilities:
    """Return a prior over the words, (words,): a beta distribution along the text, mixed with a uniform one."""
    return (1 - _UNIFORM_SHARE) * softmax(beta_log_density(n_words, alpha, beta)) + _UNIFORM_SHARE / n_words
