"""`constant`, `ratio`, `random` and `majority`: baselines that read nothing of a text but its length.

They are the floor against which the reports set every other model.
"""

from collections.abc import Sequence
from random import Random

import numpy as np
from numpy.typing import NDArray

from semeval_c.decoding.boundary import Estimate, at_sentence_starts
from semeval_c.files.roft import count_human_sentences
from semeval_c.files.writing import digest
from semeval_c.models.base import TrainingData
from semeval_c.models.baselines.arrays import ArrayModel, ArraySettings
from semeval_c.text.document import Document

# The training labels' distribution is stored as these quantiles. Their number is odd, so the middle one is the median.
_QUANTILES = np.linspace(0, 1, 201)


class Constant(ArrayModel[ArraySettings]):
    """Predicts the median of the training labels, and gives their spread as its distribution."""

    arrays = ("quantiles",)
    quantiles: NDArray[np.float64]

    def _scale(self, document: Document) -> int:
        """Return the number of words by which a label is divided before it is learned."""
        return 1

    def fit(self, data: TrainingData) -> None:
        self.quantiles = np.quantile([document.gold / self._scale(document) for document in data.train], _QUANTILES)

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        estimates = []
        for document in documents:
            labels = np.minimum(np.rint(self.quantiles * self._scale(document)), document.n_words).astype(int)
            probabilities = np.bincount(labels, minlength=document.n_words + 1) / len(labels)
            estimates.append(Estimate(probabilities, int(labels[len(labels) // 2])))
        return estimates


class Ratio(Constant):
    """Predicts the training median of label / length, times the text's length."""

    def _scale(self, document: Document) -> int:
        return document.n_words


class Uniform(ArrayModel[ArraySettings]):
    """Guesses uniformly, seeded by the text. Where sentences are given, as in RoFT, it guesses the end of one."""

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        estimates = []
        for document in documents:
            if document.given_sentence_starts:
                candidates = [*document.given_sentence_starts[1:], document.n_words]
            else:
                candidates = list(range(document.n_words + 1))
            guess = Random(digest(self.config.seed, document.text)).choice(candidates)
            probabilities = np.bincount(candidates, minlength=document.n_words + 1) / len(candidates)
            estimates.append(Estimate(probabilities, guess))
        return estimates


class Majority(ArrayModel[ArraySettings]):
    """Predicts the commonest number of human sentences in the training texts: the RoFT study's majority class."""

    arrays = ("shares",)
    # For each number of human sentences from 0, the share of the training texts that have it.
    shares: NDArray[np.float64]

    def fit(self, data: TrainingData) -> None:
        self.shares = np.bincount([count_human_sentences(document) for document in data.train]) / len(data.train)

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        return [at_sentence_starts(document, self.shares) for document in documents]
