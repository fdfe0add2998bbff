"""`--adapt`: the sign and size of the token scores' step in each kind of text, inferred from the unlabelled file."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.decoding.boundary import Estimate, Probabilities, logs, softmax
from semeval_c.decoding.prediction import Prediction, decode
from semeval_c.decoding.token_scores import SHARES, STEPS, by_step, with_shares
from semeval_c.models.base import Model
from semeval_c.progress import log, track
from semeval_c.text.document import Document

_TEXTS_A_KIND, _MOST_KINDS, _FEWEST_TEXTS = 150, 8, 40
_COMMON_WORDS = 500
_PART_WORDS = 400_000
# The usual shares count as this many texts.
_USUAL_TEXTS = 5
_ROUNDS = 100
# What other shares must gain in log likelihood, in all and for each text, and how often their step must be down.
# Knowing the size of a step up makes the answers no better.
_LEAST_GAIN, _LEAST_GAIN_A_TEXT, _LEAST_DOWN = 6.0, 0.35, 0.25


def _kinds(texts: Sequence[str]) -> NDArray[Any]:
    """Clusters by how often each uses the file's common words."""
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import TfidfVectorizer

    if (count := min(len(set(texts)) // _TEXTS_A_KIND, _MOST_KINDS)) < 2:
        return np.zeros(len(texts), int)
    rows = TfidfVectorizer(max_features=_COMMON_WORDS, sublinear_tf=True, token_pattern=r"\S+").fit_transform(texts)
    return KMeans(count, n_init=3, random_state=0).fit_predict(rows)


def _likelihoods(prediction: Prediction) -> Probabilities:
    """Of each of `STEPS`, up to a factor, over the boundaries that the network leaves open."""
    estimate, calibration = prediction.estimate, prediction.calibration
    alone = calibration.where(replace(estimate, token_scores=None), calibration.raw_starts(estimate))
    return softmax(np.logaddexp.reduce(by_step(estimate) + logs(alone), axis=1))


def _shares(likelihoods: NDArray[Any]) -> Probabilities | None:
    """How often each step occurs among these texts, by expectation maximisation. None unless that is clearly new."""
    shares = np.full(len(STEPS), 1 / len(STEPS))
    for _ in range(_ROUNDS):
        counts = shares * (likelihoods.T @ (1 / (likelihoods @ shares))) + _USUAL_TEXTS * SHARES
        shares = counts / counts.sum()
    gain = (logs(likelihoods @ shares) - logs(likelihoods @ SHARES)).sum()
    clear = gain > _LEAST_GAIN + _LEAST_GAIN_A_TEXT * len(likelihoods)
    return shares if clear and shares[STEPS < 0].sum() >= _LEAST_DOWN else None


def _with_step(estimate: Estimate, shares: Probabilities) -> Estimate:
    """A fall in predictability is no mark of sampling, and may build up slowly, so the network gets its weight back."""
    weight = estimate.weight ** float(shares[STEPS >= 0].sum())
    return replace(with_shares(estimate, shares), weight=weight, adapted=True)


def adapt(predictions: Sequence[Prediction]) -> list[Prediction]:
    """The same answers, but for those of a kind whose step is often down. Only the texts are read."""
    results = list(predictions)
    scored = [number for number, prediction in enumerate(results) if prediction.estimate.features is not None]
    # The scores have no say in a familiar text.
    strange = [number for number in scored if results[number].estimate.unfamiliarity]
    kinds = _kinds([results[number].document.text for number in strange])
    for kind in np.unique(kinds):
        own = np.compress(kinds == kind, strange).tolist()
        # A text that is given twice is no more evidence.
        distinct = {results[number].document.text: results[number] for number in own}.values()
        if len(distinct) >= _FEWEST_TEXTS and (shares := _shares(np.array([*map(_likelihoods, distinct)]))) is not None:
            log.info(f"Adapting to {len(own):,} texts of one kind, whose mean step is {shares @ STEPS:+.2f}.")
            for number in own:
                estimate = _with_step(results[number].estimate, shares)
                results[number] = decode(results[number].view, estimate, results[number].calibration)
    if not scored:
        log.warning("--adapt changes nothing: it needs the token scores of `surprisal`, alone or in an ensemble.")
    elif not any(prediction.estimate.adapted for prediction in results):
        log.info(f"--adapt changes nothing: no kind of {_FEWEST_TEXTS} texts or more is clearly unusual.")
    return results


def parts(documents: Sequence[Document]) -> list[list[Document]]:
    """A large file is adapted to in equal parts, so that memory has a bound and an interrupted run loses one part."""
    before = np.cumsum([0, *(document.n_words for document in documents)])
    numbers = before[:-1] * -(-before[-1] // _PART_WORDS) // max(before[-1], 1)
    return [[documents[n] for n in np.flatnonzero(numbers == part)] for part in np.unique(numbers)]


def adapted(model: Model[Any], documents: Sequence[Document]) -> Iterable[Prediction]:
    return adapt(list(track(model.stream(documents), "Predicting", len(documents))))
