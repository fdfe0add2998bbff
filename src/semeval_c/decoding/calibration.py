"""What a model's folder stores of how it did on held-out texts, and how that turns an estimate into probabilities."""

from dataclasses import dataclass, replace

import numpy as np

from semeval_c.decoding.boundary import (
    COVERAGE,
    Estimate,
    Probabilities,
    human_log_odds,
    logs,
    softmax,
    with_human_odds,
)
from semeval_c.decoding.chain import Chain
from semeval_c.decoding.change_point import Scores
from semeval_c.errors import UsageError

# Fewer texts than this say nothing reliable.
MIN_TEXTS = 20
_PLAIN_TAIL = (1 - COVERAGE) / 2
_EVEN_SHARE = 0.1


@dataclass(frozen=True)
class Writers:
    """The all-human texts of one kind, the separate pieces that they come from, and how many texts are flagged."""

    name: str
    texts: int
    pieces: int
    flagged: int
    # Whether these texts set the threshold. If they did, their rate is no independent measurement.
    set_threshold: bool = False

    @property
    def rate(self) -> float:
        return self.flagged / self.texts


@dataclass(frozen=True)
class Point:
    """The threshold that holds every kind of writer to `rate`, and how many texts of each of `writers` it flags."""

    rate: float
    threshold: float
    flagged: tuple[int, ...]


@dataclass(frozen=True)
class Calibration:
    """How a model's raw distributions become honest answers."""

    # Flattens the boundaries inside the text.
    temperature: float = 1.0
    # The beta distribution that boundaries followed along the held-out texts, if knowing it helped.
    position: tuple[float, float] | None = None
    # What an interval leaves out on each side.
    tail: float = _PLAIN_TAIL
    # On the held-out texts, in words: the mean absolute error, and the intervals' median width.
    mae: float | None = None
    width: float | None = None
    # Machine text is found when the chance of an all-human text is below this.
    threshold: float = 0.5
    # The rest is None unless all-human texts were held out: the slope and offset that correct that
    # chance's log odds, the share of those texts that the threshold flags, their number and what they were.
    human_odds: tuple[float, float] | None = None
    false_alarm_rate: float | None = None
    human_texts: int | None = None
    measured_on: str | None = None
    # The same for texts with machine words: the share that the threshold misses.
    miss_rate: float | None = None
    mixed_texts: int | None = None
    missed_on: str | None = None
    # Set for a model that learned passages. The chain then says whether there is machine text, and where.
    chain: Chain | None = None
    # The human texts by kind, and other thresholds in rising order.
    writers: tuple[Writers, ...] = ()
    curve: tuple[Point, ...] = ()
    # Evenly spaced quantiles of the mixed texts' chances of being all human, which give any threshold's miss rate.
    mixed_chances: tuple[float, ...] = ()

    @property
    def has_intervals(self) -> bool:
        """Whether they were fitted on held-out texts. No fit gives exactly the plain tail."""
        return self.tail != _PLAIN_TAIL

    @property
    def worst(self) -> Writers | None:
        """The kind of writer that is flagged most often, if several were measured on enough texts."""
        kinds = [kind for kind in self.writers if kind.texts >= MIN_TEXTS]
        return max(kinds, key=lambda kind: (kind.rate, -kind.texts), default=None) if len(self.writers) > 1 else None

    def at(self, point: Point) -> "Calibration":
        """With that threshold and its error rates."""
        missed = self.miss_rate if point.threshold == self.threshold else None
        if missed is None and (chances := self.mixed_chances):
            shares = np.linspace(1, 0, len(chances))
            missed = round(float(np.interp(np.log(point.threshold), np.log(chances), shares)), 3)
        writers = tuple(replace(kind, flagged=count) for kind, count in zip(self.writers, point.flagged, strict=True))
        texts = sum(kind.texts for kind in writers)
        rates = replace(self, false_alarm_rate=sum(point.flagged) / texts, human_texts=texts, miss_rate=missed)
        return replace(rates, threshold=point.threshold, writers=writers)

    def at_rate(self, rate: float) -> "Calibration":
        """At the stored point that finds most while no kind of writer is flagged more often than `rate`."""
        check_rate(rate)
        if not self.curve:
            raise UsageError(
                "this model stores no curve of thresholds, so --rate has none to pick from; "
                "`semeval-c calibrate` makes a copy with one, from texts that people wrote"
            )
        if rate < (least := self.curve[0].rate):
            raise UsageError(
                f"this model was measured on too few human texts for --rate {rate:g}; the least is {least:g}"
            )
        return self.at([point for point in self.curve if point.rate <= rate][-1])

    def raw_odds(self, estimate: Estimate) -> float:
        """The model's own log odds of an all-human text."""
        if estimate.score is not None:
            return -estimate.score
        return self.chain.human_odds(estimate) if self.chain else human_log_odds(estimate.probabilities)

    def raw_starts(self, estimate: Estimate) -> Scores:
        """The model's own score for each word's being the first of a machine's."""
        return self.chain.starts(estimate) if self.chain else logs(estimate.probabilities[:-1])

    def where(self, estimate: Estimate, starts: Scores) -> Probabilities:
        """Each word's probability of being that word, if there is one."""
        scores = starts * (estimate.weight / self.temperature)
        if estimate.token_scores is not None:
            scores += estimate.token_scores
        if self.position is not None:
            scores += (1 - estimate.unfamiliarity) * np.log(_position_prior(len(scores), *self.position))
        return softmax(scores)

    def corrected(self, odds: float) -> float:
        slope, offset = self.human_odds or (1.0, 0.0)
        return slope * odds + offset

    def distribution(self, estimate: Estimate) -> Probabilities:
        """Over the `n + 1` boundaries."""
        if estimate.probabilities[:-1].sum() <= 0:
            return estimate.probabilities
        where = self.where(estimate, self.raw_starts(estimate))
        return with_human_odds(where, self.corrected(self.raw_odds(estimate)))

    def temper(self, probabilities: Probabilities) -> Probabilities:
        """A distribution with its confidence corrected, but without the position prior."""
        return replace(self, position=None, chain=None).distribution(Estimate(probabilities))

    def tail_of(self, estimate: Estimate) -> float:
        """The fitted tail is that of familiar texts."""
        return self.tail ** (1 - estimate.unfamiliarity) * _PLAIN_TAIL**estimate.unfamiliarity


def check_rate(rate: float) -> None:
    if not 0 < rate < 1:
        raise UsageError(f"--rate is a share between 0 and 1, such as 0.01 for 1%; {rate:g} is not")


def _position_prior(n_words: int, alpha: float, beta: float) -> Probabilities:
    """Part of it is even, so that clear evidence wins anywhere in a text."""
    along = (np.arange(n_words) + 0.5) / n_words
    shaped = softmax((alpha - 1) * np.log(along) + (beta - 1) * np.log1p(-along))
    return (1 - _EVEN_SHARE) * shaped + _EVEN_SHARE / n_words
