"""What the RoFT study's classifiers share: ten sentences in, and the number of human ones out."""

import warnings
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from semeval_c.backbones.cache import Array
from semeval_c.decoding.boundary import Estimate, at_sentence_starts, softmax
from semeval_c.files.roft import SENTENCES, human_sentences
from semeval_c.models.arrays import ArrayModel, ArraySettings
from semeval_c.models.base import TrainingData
from semeval_c.models.settings import Weight
from semeval_c.text.document import Document


class ClassifierSettings(ArraySettings):
    # scikit-learn's C, on standardised features: smaller is a stronger penalty.
    c: PositiveFloat
    penalty: Literal["l2", "l1"] = "l2"
    # A distance-aware loss: each class next to the right one counts as right too, with this weight.
    neighbour_weight: Weight = 0.0
    iterations: PositiveInt = 100


@dataclass(frozen=True)
class Linear:
    """A logistic regression as arrays, with the scaling folded in."""

    classes: Array
    weights: Array
    bias: Array

    def scores(self, features: Array) -> Array:
        return features.astype(np.float64) @ self.weights + self.bias

    def predict(self, features: Array) -> Array:
        return self.classes[self.scores(features).argmax(1)]


def fit_linear(features: Array, labels: Array, settings: ClassifierSettings, seed: int) -> Linear:
    """Multinomial logistic regression with SAGA."""
    classes, (rows, width) = np.unique(labels), features.shape
    if len(classes) == 1:
        return Linear(classes, np.zeros((width, 1)), np.zeros(1))
    scaler = StandardScaler().fit(features)
    scaled, basis = scaler.transform(features), None
    if settings.penalty == "l2" and rows < width / 4:
        # The L2 solution lies in the span of the rows, so solving there gives the same one far sooner.
        basis = np.linalg.qr(scaled.T)[0]
        scaled = scaled @ basis
    shares = np.ones(rows)
    if near := settings.neighbour_weight:
        labels, shares = np.concatenate([labels, labels - 1, labels + 1]), np.repeat([1, near, near], rows)
        possible = np.flatnonzero(np.isin(labels, classes))
        scaled, labels, shares = scaled[possible % rows], labels[possible], shares[possible] / (1 + 2 * near)
    fitted = LogisticRegression(
        C=settings.c,
        l1_ratio=float(settings.penalty == "l1"),
        solver="saga",
        max_iter=settings.iterations,
        tol=1e-3,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # `iterations` is the limit.
        fitted.fit(scaled, labels, sample_weight=shares)
    weights, bias = fitted.coef_.T.astype(np.float64), fitted.intercept_.astype(np.float64)
    if len(classes) == 2:  # scikit-learn then keeps only the second class's score.
        weights, bias = np.pad(weights, ((0, 0), (1, 0))), np.pad(bias, (1, 0))
    weights = np.ascontiguousarray((weights if basis is None else basis @ weights) / scaler.scale_[:, None])
    return Linear(classes, weights, bias - scaler.mean_ @ weights)


C = TypeVar("C", bound=ClassifierSettings)


class PassageClassifier(ArrayModel[C]):
    """It reads a document's first ten sentences. A subclass gives their `features`."""

    arrays = ("classes", "weights", "bias")
    classes: Array
    weights: Array
    bias: Array

    @abstractmethod
    def features(self, documents: Sequence[Document]) -> Array:
        """One row a document."""

    def fit(self, data: TrainingData) -> None:
        labels = np.array([min(human_sentences(document), SENTENCES) for document in data.train])
        vars(self).update(vars(fit_linear(self.features(data.train), labels, self.settings, self.card.seed)))

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        scores = Linear(self.classes, self.weights, self.bias).scores(self.features(documents))
        shares = (np.bincount(self.classes, softmax(own)) for own in scores)
        return list(map(at_sentence_starts, documents, shares))
