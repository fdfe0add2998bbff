"""Implements `--adapt`: unsupervised test-time adaptation of the token scores' prior to the file being predicted.

`decoding/token_scores.py` takes every tilt, or way of decoding, to be equally likely. In one file a few prevail. Here
the out-of-distribution texts are clustered by k-means on TF-IDF vectors, and each cluster's prior over the tilts is
estimated by expectation maximisation (EM), which is empirical Bayes. No label is read, and no weight changes.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.decoding.boundary import Probabilities, safe_log, softmax
from semeval_c.decoding.prediction import Prediction, decode
from semeval_c.decoding.token_scores import ANGLES, Tilt, equally_likely_tilts, scores_by_tilt, with_tilts
from semeval_c.models.base import Model
from semeval_c.progress import log, track
from semeval_c.text.document import Document

# More clusters separate domains better, and leave each with fewer texts to estimate its prior from.
_TEXTS_PER_CLUSTER = 150
_MAX_CLUSTERS = 8
_MIN_CLUSTER_TEXTS = 40
# The clusters go by the commonest words, which tell a domain more than a topic.
_VOCABULARY_SIZE = 500
# A larger file is adapted to in parts, which bounds the memory and what an interrupted run loses.
_PART_WORDS = 400_000
# EM starts from these, and is smoothed towards them as if by this many texts. A fall in predictability is not among
# them: it builds up slowly, as a text decays, and would put the boundary far too late.
_TILTS = equally_likely_tilts(ANGLES)
_PRIOR_TEXTS = 10
_EM_ITERATIONS = 100


def adapted(model: Model[Any], documents: Sequence[Document]) -> Iterable[Prediction]:
    """Predict the documents, and adapt the predictions to them."""
    return adapt(list(track(model.stream(documents), "Predicting", len(documents))))


def adapt(predictions: Sequence[Prediction]) -> list[Prediction]:
    """Return the predictions in order, with those of each large enough cluster decoded again."""
    results = list(predictions)
    if all(prediction.estimate.token_scores is None for prediction in results):
        log.warning("--adapt changes nothing: it needs the token scores of `surprisal`, alone or in an ensemble.")
        return results

    # An in-domain text is not scored, and has no features.
    out_of_domain = [index for index, prediction in enumerate(results) if prediction.estimate.features is not None]
    clusters = _cluster([results[index].document.text for index in out_of_domain])
    for cluster in np.unique(clusters):
        members = np.compress(clusters == cluster, out_of_domain).tolist()
        # A text that is given twice must not count twice.
        distinct = {results[index].document.text: results[index] for index in members}
        if len(distinct) < _MIN_CLUSTER_TEXTS:
            continue
        log.info(f"Adapting to a cluster of {len(members):,} texts.")
        tilts = _estimate_tilts(distinct.values())
        for index in members:
            before = results[index]
            estimate = replace(with_tilts(before.estimate, tilts), adapted=True)
            results[index] = decode(before.view, estimate, before.calibration)

    if not any(prediction.estimate.adapted for prediction in results):
        log.info(f"--adapt changes nothing: it needs a cluster of {_MIN_CLUSTER_TEXTS} out-of-distribution texts.")
    return results


def parts(documents: Sequence[Document]) -> list[list[Document]]:
    """Split the documents, in order, into the fewest parts of about equal length and about `_PART_WORDS` at most."""
    n_words = sum(document.n_words for document in documents)
    n_parts = math.ceil(n_words / _PART_WORDS)
    by_part: dict[int, list[Document]] = {}
    words_before = 0
    for document in documents:
        by_part.setdefault(words_before * n_parts // n_words, []).append(document)
        words_before += document.n_words
    return list(by_part.values())


def _cluster(texts: Sequence[str]) -> NDArray[Any]:
    """Return each text's cluster number, (texts,)."""
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import TfidfVectorizer

    n_clusters = min(len(set(texts)) // _TEXTS_PER_CLUSTER, _MAX_CLUSTERS)
    if n_clusters < 2:
        return np.zeros(len(texts), int)
    vectorizer = TfidfVectorizer(max_features=_VOCABULARY_SIZE, sublinear_tf=True, token_pattern=r"\S+")
    return KMeans(n_clusters, n_init=3, random_state=0).fit_predict(vectorizer.fit_transform(texts))


def _tilt_likelihoods(prediction: Prediction) -> Probabilities:
    """Return a text's likelihood under each of `_TILTS`, up to a factor, summed over the network's boundaries."""
    estimate, calibration = prediction.estimate, prediction.calibration
    network_alone = calibration.localize(
        replace(estimate, token_scores=None), calibration.raw_boundary_scores(estimate)
    )
    return softmax(np.logaddexp.reduce(scores_by_tilt(estimate, _TILTS) + safe_log(network_alone), axis=1))


def _estimate_tilts(cluster: Iterable[Prediction]) -> list[Tilt]:
    """Return `_TILTS` with the prior that EM finds for these texts."""
    likelihoods = np.array([_tilt_likelihoods(prediction) for prediction in cluster])  # (texts, tilts)
    prior = np.full(len(_TILTS), 1 / len(_TILTS))
    for _ in range(_EM_ITERATIONS):
        expected_counts = prior * (likelihoods.T @ (1 / (likelihoods @ prior)))
        counts = expected_counts + _PRIOR_TEXTS / len(_TILTS)
        prior = counts / counts.sum()
    return [(angle, step, weight) for (angle, step, _), weight in zip(_TILTS, prior.tolist(), strict=True)]
