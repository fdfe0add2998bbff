"""The distribution over a text's `n + 1` boundaries, and its calibration."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.text.document import Document

Probabilities = NDArray[np.float64]
COVERAGE = 0.9
_TINY = 1e-300
_ROUNDING = 1e-9
_EVEN_SHARE = 0.1


def softmax(scores: NDArray[Any]) -> Probabilities:
    weights = np.exp(scores.astype(np.float64) - scores.max())
    return weights / weights.sum()


def given_machine(probabilities: Probabilities) -> Probabilities:
    """The distribution on the condition that some word is a machine's; unchanged if none can be."""
    mass = probabilities[:-1].sum()
    return np.append(probabilities[:-1] / mass, 0.0) if mass > 0 else probabilities


def quantile(probabilities: Probabilities, share: float) -> int:
    return min(int(np.searchsorted(probabilities.cumsum(), share - _ROUNDING)), len(probabilities) - 1)


def median(probabilities: Probabilities) -> int:
    """The boundary with the least expected absolute error, if there is machine text."""
    return quantile(given_machine(probabilities), 0.5)


def pool(members: Sequence[Probabilities], weights: Sequence[float]) -> Probabilities:
    """The weighted product of distributions. The weights' sum acts as an inverse temperature."""
    return softmax(np.asarray(weights) @ np.log(np.maximum(np.stack(members), _TINY)))


def log_loss(probabilities: Probabilities, gold: int) -> float:
    """Bounded, so that one hopeless text cannot decide a fit."""
    return float(-np.log(probabilities[gold] + 1e-3 / len(probabilities)))


def ranked_probability_score(probabilities: Probabilities, gold: int) -> float:
    """The absolute error's counterpart for a whole distribution, also in words."""
    return float(np.square(probabilities.cumsum() - (np.arange(len(probabilities)) >= gold)).sum())


def by_sentence(document: Document, probabilities: Probabilities) -> Probabilities:
    """Each sentence's probability of holding the boundary, then that of an all-human text."""
    return np.add.reduceat(probabilities, (*document.sentence_starts, document.n_words))


def over_words(document: Document, sentence_probabilities: Probabilities) -> Probabilities:
    """The inverse of `by_sentence`: each sentence's probability shared evenly among its words."""
    lengths = np.diff((*document.sentence_starts, document.n_words, document.n_words + 1))
    return np.repeat(sentence_probabilities / lengths, lengths)


def by_nearest_start(document: Document, probabilities: Probabilities) -> Probabilities:
    """Each word's probability moved to the nearest sentence start, the text's end being the last."""
    starts = np.array((*document.sentence_starts, document.n_words))
    nearest = np.searchsorted((starts[:-1] + starts[1:]) / 2, np.arange(len(probabilities)))
    return np.bincount(nearest, probabilities, len(starts)).astype(np.float64)


@dataclass(frozen=True)
class Estimate:
    """What a model says of one text of `n` words."""

    # Of each of the `n + 1` boundaries; the last is that of an all-human text.
    probabilities: Probabilities
    # Only from a model with a decision rule of its own.
    label: int | None = None
    # Each word's log odds of being a machine's, where the model has them.
    evidence: NDArray[Any] | None = None
    # For each word, the learned scores of a switch to the machine, and back, just before it.
    switches: NDArray[Any] | None = None
    # For each word, a frozen backbone's state, which a model gives only when `with_features` is set.
    features: NDArray[Any] | None = None


def at_sentence_starts(document: Document, shares: NDArray[Any]) -> Estimate:
    """The estimate in which `shares[k]` is the chance of `k` human sentences. The likeliest is the answer."""
    words = [document.sentence_to_word(sentence) for sentence in range(len(shares))]
    probabilities = np.bincount(words, shares, document.n_words + 1).astype(np.float64)
    return Estimate(probabilities, int(probabilities.argmax()))


@dataclass(frozen=True)
class Chain:
    """How `passages.py` reads a model's word evidence."""

    # The log odds that count as no evidence either way.
    offset: float = 0.0
    # What the log odds of machine text lose for each e-fold of length.
    length_penalty: float = 1.0


@dataclass(frozen=True)
class Calibration:
    """How a model's raw distributions become honest answers."""

    # Flattens the boundaries inside the text.
    temperature: float = 1.0
    # The beta distribution that boundaries followed along the held-out texts, if knowing it helped.
    position: tuple[float, float] | None = None
    # What an interval leaves out on each side.
    tail: float = (1 - COVERAGE) / 2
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
    # Set for a model that learned passages. The chain then says whether there is machine text.
    chain: Chain | None = None

    def temper(self, probabilities: Probabilities) -> Probabilities:
        """The distribution with its confidence corrected, but without the position prior."""
        return replace(self, position=None).apply(probabilities)

    def apply(self, probabilities: Probabilities, human_odds: float | None = None) -> Probabilities:
        """`human_odds` replaces the log odds of an all-human text that the distribution holds."""
        if probabilities[:-1].sum() <= 0:
            return probabilities
        scores = np.log(np.maximum(probabilities[:-1], _TINY)) / self.temperature
        if self.position is not None:
            scores += np.log(_position_prior(len(scores), *self.position))
        slope, offset = self.human_odds or (1.0, 0.0)
        odds = human_log_odds(probabilities) if human_odds is None else human_odds
        return with_human_odds(softmax(scores), slope * odds + offset)


def _position_prior(n_words: int, alpha: float, beta: float) -> Probabilities:
    """Part of it is even, so that clear evidence wins anywhere in a text."""
    along = (np.arange(n_words) + 0.5) / n_words
    shaped = softmax((alpha - 1) * np.log(along) + (beta - 1) * np.log1p(-along))
    return (1 - _EVEN_SHARE) * shaped + _EVEN_SHARE / n_words


def human_log_odds(probabilities: Probabilities) -> float:
    return float(np.log(probabilities[-1] + _TINY) - np.log(probabilities[:-1].sum() + _TINY))


def with_human_odds(inside: Probabilities, log_odds: float) -> Probabilities:
    """Join *where* (a distribution over the words) and *whether* (the log odds of no machine text)."""
    machine, human = softmax(np.array([0.0, np.clip(log_odds, -500, 500)]))
    return np.append(inside * machine, human)
