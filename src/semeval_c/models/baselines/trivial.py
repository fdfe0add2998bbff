"""Baselines that read nothing of a text but its length."""

from collections.abc import Sequence
from random import Random

import numpy as np
from numpy.typing import NDArray

from semeval_c.decoding.boundary import Estimate, at_sentence_starts
from semeval_c.files.roft import human_sentences
from semeval_c.files.writing import digest
from semeval_c.models.arrays import ArrayModel, ArraySettings
from semeval_c.models.base import TrainingData
from semeval_c.text.document import Document

_QUANTILES = np.linspace(0, 1, 201)


class Constant(ArrayModel[ArraySettings]):
    """The training labels' median. Their spread is the distribution."""

    arrays = ("quantiles",)
    quantiles: NDArray[np.float64]

    def _unit(self, document: Document) -> int:
        """How many words make one unit of position."""
        return 1

    def fit(self, data: TrainingData) -> None:
        self.quantiles = np.quantile([d.gold / self._unit(d) for d in data.train], _QUANTILES)

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        estimates = []
        for document in documents:
            words = np.minimum(np.rint(self.quantiles * self._unit(document)), document.n_words).astype(int)
            probabilities = np.bincount(words, minlength=document.n_words + 1) / len(words)
            estimates.append(Estimate(probabilities, int(words[len(words) // 2])))
        return estimates


class Ratio(Constant):
    """The training median of label / length."""

    def _unit(self, document: Document) -> int:
        return document.n_words


class Uniform(ArrayModel[ArraySettings]):
    """A uniform guess, seeded by the text. Where sentences are given, as in RoFT, it follows one of them."""

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        estimates = []
        for document in documents:
            n, starts = document.n_words, document.given_sentence_starts
            words = [*starts[1:], n] if starts else list(range(n + 1))
            guess = Random(digest(self.card.seed, document.text)).choice(words)
            estimates.append(Estimate(np.bincount(words, minlength=n + 1) / len(words), guess))
        return estimates


class Majority(ArrayModel[ArraySettings]):
    """The commonest number of human sentences in the training texts."""

    arrays = ("shares",)
    shares: NDArray[np.float64]

    def fit(self, data: TrainingData) -> None:
        self.shares = np.bincount([human_sentences(document) for document in data.train]) / len(data.train)

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        return [at_sentence_starts(document, self.shares) for document in documents]
