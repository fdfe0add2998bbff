"""The linear probe that `--adapt` fits. A word's evidence comes only from texts outside its group's fold."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from semeval_c.decoding.boundary import Probabilities
from semeval_c.runtime.cache import Array
from semeval_c.text.document import Document
from semeval_c.text.lexical import PHRASE_COLUMNS, phrases

FOLDS = 5
_RIDGE = 20_000
_BUCKETS = 1 << 20
# An n-gram's mean target is shrunk as if it had been seen this many more times, at 0.
_UNSEEN = 8
_KNOTS = (0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 512)


def _splines(values: Array, knots: Any) -> list[Array]:
    return [np.interp(values, knots, heights).astype(np.float32) for heights in np.eye(len(knots))]


class Words:
    """All the texts' words in one row. A backbone's states hold their position, which must not pass for an author."""

    def __init__(self, documents: Sequence[Document], folds: Sequence[int]) -> None:
        self.documents, self.text_folds = documents, folds
        self.sizes = np.array([document.n_words for document in documents])
        self.starts, self.folds = self.sizes.cumsum() - self.sizes, np.repeat(folds, self.sizes)
        index, size = np.concatenate([np.arange(n) for n in self.sizes]), np.repeat(self.sizes, self.sizes)
        along = _splines((index + 0.5) / size, np.linspace(0, 1, 7))
        self.positions = self.centred(
            np.column_stack(along + _splines(index, _KNOTS) + _splines(size - 1 - index, _KNOTS[:7]))
        )
        self.inverse = np.linalg.pinv((self.positions.T @ self.positions).astype(float), 1e-7).astype(np.float32)

    def by_text(self, values: Array) -> list[Array]:
        return np.split(values, self.starts[1:])

    def centred(self, values: Array) -> Array:
        """Less each text's mean, in place: that is its topic."""
        for own in self.by_text(values):
            own -= own.mean(0)
        return values

    def authors(self, answers: Sequence[Probabilities]) -> Array:
        return self.centred(np.concatenate([p.cumsum() for p in answers], dtype=np.float32))

    def trend(self, values: Array) -> Array:
        """The part that position alone explains."""
        return self.positions @ (self.inverse @ (self.positions.T @ values))


def _cross_fitted(grams: Sequence[Array], moments: Sequence[Array]) -> list[Array]:
    """For each fold, the ridge regression on the others."""
    whole = np.sum(grams, 0) + _RIDGE * np.eye(len(grams[0]), dtype=np.float32)
    return [np.linalg.solve(whole - gram, np.sum(moments, 0) - own) for gram, own in zip(grams, moments, strict=True)]


class Probe:
    def __init__(self, words: Words, features: Sequence[Any]) -> None:
        self.words, self.phrases = words, np.concatenate([phrases(d.normalized, _BUCKETS) for d in words.documents])
        states = words.centred(np.concatenate(features, dtype=np.float32))
        slopes = words.inverse @ (words.positions.T @ states)
        self.states = words.by_text(states)
        for own, positions in zip(self.states, words.by_text(words.positions), strict=True):
            own -= positions @ slopes
        self.grams = self._grams(self.states)

    def _of_fold(self, values: Sequence[Array], fold: int) -> Array:
        return np.concatenate([own for own, n in zip(values, self.words.text_folds, strict=True) if n == fold])

    def _grams(self, states: Sequence[Array]) -> list[Array]:
        return [(some := self._of_fold(states, fold)).T @ some for fold in range(FOLDS)]

    def _fitted(self, grams: Sequence[Array], states: Sequence[Array], targets: Sequence[Array]) -> Array:
        moments = [(own @ rows)[None] for own, rows in zip(targets, states, strict=True)]
        weights = _cross_fitted(grams, [self._of_fold(moments, fold).sum(0) for fold in range(FOLDS)])
        return np.concatenate([own @ weights[n] for own, n in zip(self.states, self.words.text_folds, strict=True)])

    def from_ends(self, openings: Sequence[Any], endings: Sequence[Any]) -> Array:
        """Each word's evidence, learned from the features of every text's opening and of its ending."""
        pairs = (np.concatenate(pair, dtype=np.float32) for pair in zip(openings, endings, strict=True))
        states = [pair - pair.mean(0) for pair in pairs]
        targets = [np.repeat(np.array([-0.5, 0.5], np.float32), len(own) // 2) for own in states]
        return self._fitted(self._grams(states), states, targets)

    def _ngram_means(self, targets: Array) -> Array:
        means = np.zeros((len(targets), PHRASE_COLUMNS), np.float32)
        for own in (self.words.folds == fold for fold in range(FOLDS)):
            others = self.phrases[~own].ravel()
            sums = np.bincount(others, np.repeat(targets[~own], PHRASE_COLUMNS), _BUCKETS)
            means[own] = (sums / (np.bincount(others, minlength=_BUCKETS) + _UNSEEN))[self.phrases[own]]
        return means

    def from_targets(self, authors: Array) -> Array:
        """Each word's evidence, learned from all words' features and n-grams."""
        from scipy.optimize import nnls

        words = self.words
        targets = authors - words.trend(authors)
        dense = self._fitted(self.grams, self.states, words.by_text(targets))
        columns = words.centred(np.column_stack([dense, self._ngram_means(targets)]))
        columns -= words.trend(columns)
        return columns @ nnls(columns, targets)[0]
