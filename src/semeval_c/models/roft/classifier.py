"""The multinomial logistic regression that the RoFT study's classifiers share.

A RoFT passage has ten sentences, and its class is the number of them that a human wrote. Each classifier gives its own
features of the sentences. This module fits the regression with scikit-learn, and stores it as plain arrays.
"""

import warnings
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from semeval_c.backbones.cache import Array
from semeval_c.decoding.boundary import Estimate, at_sentence_starts, softmax
from semeval_c.files.roft import PASSAGE_SENTENCES, count_human_sentences
from semeval_c.models.base import TrainingData
from semeval_c.models.baselines.arrays import ArrayModel, ArraySettings
from semeval_c.models.settings import Weight
from semeval_c.text.document import Document


class ClassifierSettings(ArraySettings):
    """Holds the logistic regression's settings."""

    c: PositiveFloat = Field(description="scikit-learn's C: smaller is a stronger penalty")
    penalty: Literal["l2", "l1"] = Field(default="l2", description="The penalty on the weights: l2 or l1")
    neighbour_weight: Weight = Field(default=0.0, description="Weight with which adjacent classes count as right too")
    iterations: PositiveInt = Field(default=100, description="The most passes of the SAGA solver")


@dataclass(frozen=True)
class Linear:
    """Holds a fitted logistic regression as arrays, with the features' scaling folded in."""

    classes: Array  # (classes,)
    weights: Array  # (features, classes)
    bias: Array  # (classes,)

    def scores(self, features: Array) -> Array:
        """Map features, (passages, features), to logits, (passages, classes)."""
        return features.astype(np.float64) @ self.weights + self.bias

    def predict(self, features: Array) -> Array:
        """Return each passage's likeliest class, (passages,)."""
        return self.classes[self.scores(features).argmax(1)]


def _with_neighbours(features: Array, labels: Array, weight: float) -> tuple[Array, Array, Array]:
    """Return the features, labels and sample weights of the distance-aware loss.

    Each passage also appears with the class below its own and the class above, at that weight, where they exist.
    """
    passages = len(labels)
    all_labels = np.concatenate([labels, labels - 1, labels + 1])
    sample_weights = np.repeat([1, weight, weight], passages) / (1 + 2 * weight)
    kept = np.flatnonzero(np.isin(all_labels, labels))
    return features[kept % passages], all_labels[kept], sample_weights[kept]


def fit_linear(features: Array, labels: Array, settings: ClassifierSettings, seed: int) -> Linear:
    """Fit the regression with the SAGA solver, on features of (passages, features), which it standardises."""
    classes = np.unique(labels)
    passages, width = features.shape
    if len(classes) == 1:
        return Linear(classes, np.zeros((width, 1)), np.zeros(1))
    scaler = StandardScaler().fit(features)
    scaled = scaler.transform(features)
    basis = None
    if settings.penalty == "l2" and passages < width / 4:
        # The L2 solution lies in the span of the passages, so solving there gives the same one far sooner.
        basis, _ = np.linalg.qr(scaled.T)
        scaled = scaled @ basis
    sample_weights = np.ones(passages)
    if settings.neighbour_weight:
        scaled, labels, sample_weights = _with_neighbours(scaled, labels, settings.neighbour_weight)
    fitted = LogisticRegression(
        C=settings.c,
        l1_ratio=float(settings.penalty == "l1"),
        solver="saga",
        max_iter=settings.iterations,
        tol=1e-3,
        random_state=seed,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # `iterations` is the limit.
        fitted.fit(scaled, labels, sample_weight=sample_weights)
    weights = fitted.coef_.T.astype(np.float64)
    bias = fitted.intercept_.astype(np.float64)
    if len(classes) == 2:  # scikit-learn then keeps only the second class's score.
        weights = np.pad(weights, ((0, 0), (1, 0)))
        bias = np.pad(bias, (1, 0))
    if basis is not None:
        weights = basis @ weights
    weights = np.ascontiguousarray(weights / scaler.scale_[:, None])
    return Linear(classes, weights, bias - scaler.mean_ @ weights)


C = TypeVar("C", bound=ClassifierSettings)


class PassageClassifier(ArrayModel[C]):
    """Classifies a document by the `features` that a subclass gives of its first ten sentences."""

    arrays = ("classes", "weights", "bias")
    classes: Array
    weights: Array
    bias: Array

    @abstractmethod
    def features(self, documents: Sequence[Document]) -> Array:
        """Return an array of (documents, features)."""

    def fit(self, data: TrainingData) -> None:
        labels = np.array([min(count_human_sentences(document), PASSAGE_SENTENCES) for document in data.train])
        linear = fit_linear(self.features(data.train), labels, self.settings, self.config.seed)
        self.classes, self.weights, self.bias = linear.classes, linear.weights, linear.bias

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        logits = Linear(self.classes, self.weights, self.bias).scores(self.features(documents))
        estimates = []
        for document, class_logits in zip(documents, logits, strict=True):
            by_human_sentences = np.bincount(self.classes, softmax(class_logits))  # An unseen class gets 0.
            estimates.append(at_sentence_starts(document, by_human_sentences))
        return estimates
