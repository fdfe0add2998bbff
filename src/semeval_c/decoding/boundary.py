"""The distribution over a text's `n + 1` boundaries, and the estimate that holds it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.text.document import Document

Probabilities = NDArray[np.float64]
COVERAGE = 0.9
_TINY = 1e-300
_ROUNDING = 1e-9


def softmax(scores: NDArray[Any]) -> Probabilities:
    weights = np.exp(scores.astype(np.float64) - scores.max())
    return weights / weights.sum()


def logs(probabilities: Probabilities) -> NDArray[np.float64]:
    return np.log(np.maximum(probabilities, _TINY))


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
    return softmax(np.asarray(weights) @ logs(np.stack(members)))


def log_loss(probabilities: Probabilities, gold: int) -> float:
    """Bounded, so that one hopeless text cannot decide a fit."""
    return float(-np.log(probabilities[gold] + 1e-3 / len(probabilities)))


def ranked_probability_score(probabilities: Probabilities, gold: int, early_cost: float = 1.0) -> float:
    """The absolute error's counterpart for a whole distribution, also in words."""
    below = probabilities.cumsum()
    return float(early_cost * np.square(below[:gold]).sum() + np.square(1 - below[gold:]).sum())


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
    # For each boundary inside the text, the terms of `token_scores`, from which `--adapt` weighs them anew.
    features: NDArray[Any] | None = None
    # The model's own score for the whole text, higher for a machine's. It then says whether there is machine text.
    score: float | None = None
    # From 0, for a text like the training texts, to 1, for one of another kind.
    unfamiliarity: float = 0.0
    # What `probabilities` count for inside the text, and a language model's log likelihood of each boundary there.
    weight: float = 1.0
    token_scores: NDArray[Any] | None = None
    # Whether `--adapt` changed it.
    adapted: bool = False


def at_sentence_starts(document: Document, shares: NDArray[Any]) -> Estimate:
    """The estimate in which `shares[k]` is the chance of `k` human sentences. The likeliest is the answer."""
    words = [document.sentence_to_word(sentence) for sentence in range(len(shares))]
    probabilities = np.bincount(words, shares, document.n_words + 1).astype(np.float64)
    return Estimate(probabilities, int(probabilities.argmax()))


def human_log_odds(probabilities: Probabilities) -> float:
    return float(np.log(probabilities[-1] + _TINY) - np.log(probabilities[:-1].sum() + _TINY))


def with_human_odds(inside: Probabilities, log_odds: float) -> Probabilities:
    """Join *where* (a distribution over the words) and *whether* (the log odds of no machine text)."""
    machine, human = softmax(np.array([0.0, np.clip(log_odds, -500, 500)]))
    return np.append(inside * machine, human)
