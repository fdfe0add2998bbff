"""Implements `--adapt`: unsupervised test-time adaptation of the token scores' prior to the file being predicted.

`decoding/token_scores.py` expects machine text to be more predictable than a person's, by a step that has a fixed
prior. With some generators it is less so. Here the out-of-distribution texts are clustered by k-means on TF-IDF
vectors, and each cluster's prior is re-estimated by expectation maximisation (EM), which is empirical Bayes. A cluster
is decoded again only if its step is clearly, and often, downward. No label is read, and no weight changes.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.decoding.boundary import Estimate, Probabilities, safe_log, softmax
from semeval_c.decoding.prediction import Prediction, decode
from semeval_c.decoding.token_scores import STEP_PRIOR, STEPS, scores_by_step, with_step_prior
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
# EM is smoothed towards the usual prior, which counts as this many texts.
_PRIOR_TEXTS = 5
_EM_ITERATIONS = 100
# What a new prior must gain in log likelihood, in all and for each text, so that chance alone changes nothing.
_MIN_GAIN = 6.0
_MIN_GAIN_PER_TEXT = 0.35
# The probability that it must give to downward steps. Knowing the size of an upward step improves no prediction.
_MIN_DOWNWARD = 0.25


def adapted(model: Model[Any], documents: Sequence[Document]) -> Iterable[Prediction]:
    """Predict the documents, and adapt the predictions to them."""
    return adapt(list(track(model.stream(documents), "Predicting", len(documents))))


def adapt(predictions: Sequence[Prediction]) -> list[Prediction]:
    """Return the predictions in order, with those of each cluster that needs a new prior decoded again."""
    results = list(predictions)
    scored = [index for index, prediction in enumerate(results) if prediction.estimate.features is not None]
    if not scored:
        log.warning("--adapt changes nothing: it needs the token scores of `surprisal`, alone or in an ensemble.")
        return results

    # The token scores have no weight in an in-domain text.
    out_of_domain = [index for index in scored if results[index].estimate.ood_score]
    clusters = _cluster([results[index].document.text for index in out_of_domain])
    for cluster in np.unique(clusters):
        members = np.compress(clusters == cluster, out_of_domain).tolist()
        prior = _new_step_prior([results[index] for index in members])
        if prior is None:
            continue
        log.info(f"Adapting to {len(members):,} texts of one kind, whose mean step is {prior @ STEPS:+.2f}.")
        for index in members:
            before = results[index]
            results[index] = decode(before.view, _adapt_estimate(before.estimate, prior), before.calibration)

    if not any(prediction.estimate.adapted for prediction in results):
        log.info(f"--adapt changes nothing: no kind of {_MIN_CLUSTER_TEXTS} texts or more is clearly unusual.")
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


def _step_likelihoods(prediction: Prediction) -> Probabilities:
    """Return a text's likelihood under each of `STEPS`, up to a factor, summed over the network's boundaries."""
    estimate, calibration = prediction.estimate, prediction.calibration
    network_alone = calibration.localize(
        replace(estimate, token_scores=None), calibration.raw_boundary_scores(estimate)
    )
    return softmax(np.logaddexp.reduce(scores_by_step(estimate) + safe_log(network_alone), axis=1))


def _new_step_prior(cluster: Sequence[Prediction]) -> Probabilities | None:
    """Estimate a cluster's prior over `STEPS` by EM. Return None where the usual prior should stay."""
    # A text that is given twice must not count twice.
    distinct = {prediction.document.text: prediction for prediction in cluster}.values()
    if len(distinct) < _MIN_CLUSTER_TEXTS:
        return None
    likelihoods = np.array([_step_likelihoods(prediction) for prediction in distinct])  # (texts, steps)

    prior = np.full(len(STEPS), 1 / len(STEPS))
    for _ in range(_EM_ITERATIONS):
        expected_counts = prior * (likelihoods.T @ (1 / (likelihoods @ prior)))
        counts = expected_counts + _PRIOR_TEXTS * STEP_PRIOR
        prior = counts / counts.sum()

    gain = (safe_log(likelihoods @ prior) - safe_log(likelihoods @ STEP_PRIOR)).sum()
    fits_better = gain > _MIN_GAIN + _MIN_GAIN_PER_TEXT * len(likelihoods)
    often_downward = prior[STEPS < 0].sum() >= _MIN_DOWNWARD
    return prior if fits_better and often_downward else None


def _adapt_estimate(estimate: Estimate, prior: Probabilities) -> Estimate:
    """Return the estimate under a new prior, with the network's weight restored as far as the step is downward.

    A fall in predictability may build up slowly, so the token scores alone would place the boundary late.
    """
    weight = estimate.weight ** float(prior[STEPS >= 0].sum())
    return replace(with_step_prior(estimate, prior), weight=weight, adapted=True)
