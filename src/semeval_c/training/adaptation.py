"""`--adapt`: learning from the unlabelled texts being predicted, each of which opens human and ends machine.

A linear probe on the model's frozen features first learns each text's opening against its ending, and then the
last round's answers. What it finds is pooled with the model's own distribution, which every round starts from.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from semeval_c.decoding.boundary import Estimate, Probabilities, given_machine, human_log_odds, softmax, with_human_odds
from semeval_c.decoding.prediction import Prediction, decide
from semeval_c.files.splits import fold_numbers
from semeval_c.models.base import Model, buffers
from semeval_c.progress import log, track
from semeval_c.runtime.cache import Array
from semeval_c.text.document import Document
from semeval_c.training.probe import FOLDS, Probe, Words

# With fewer distinct openings than this, the probe would learn only their topics.
LEAST_GROUPS = 50
_LEAST_WORDS, _MOST_WORDS = 20, 5000
_WORDS_AT_ONCE = 400_000
_END_ROUNDS, _OWN_ROUNDS = 3, 4
# The step between the two authors' evidence, in standard deviations. Estimated from the probe's own answers it
# would confirm itself, and run away.
_STEP = 0.7
_BLOCK_WORDS = 16


def _ends(document: Document) -> list[Document]:
    """Its opening and its ending. Each is read alone and cut in mid-sentence, so that position tells nothing."""
    size = min(max(document.n_words // 5, 8), 40)
    return [Document(" ".join(words)) for words in (document.words[2 : 2 + size], document.words[-size - 2 : -2])]


def _log_likelihoods(words: Words, evidence: Array, answers: Sequence[Probabilities]) -> list[Array]:
    """Of each boundary, if the evidence takes a step there. The probe is blind to the mean trend, so that is added."""
    blocks = evidence[: len(evidence) // _BLOCK_WORDS * _BLOCK_WORDS].reshape(-1, _BLOCK_WORDS).sum(1)
    spread = max(float(blocks.std()), 1e-9) / _BLOCK_WORDS**0.5  # Neighbouring words are not independent.
    scores = []
    for own in words.by_text(evidence / spread + _STEP * words.trend(words.authors(answers))):
        before = np.arange(len(own))
        scores.append(-_STEP * (own.cumsum() - own) - _STEP**2 / 2 * before * (1 - before / len(own)))
    return scores


def _learn(model: Model[Any], documents: Sequence[Document], estimates: Sequence[Estimate]) -> list[Array]:
    ends = [e.features for some in buffers(end for d in documents for end in _ends(d)) for e in model.estimates(some)]
    words = Words(documents, fold_numbers(documents, FOLDS))
    probe = Probe(words, [estimate.features for estimate in estimates])
    given = [given_machine(model.card.calibration.apply(estimate.probabilities))[:-1] for estimate in estimates]
    answers, evidence = given, probe.from_ends(ends[::2], ends[1::2])
    for number in range(_END_ROUNDS + _OWN_ROUNDS):
        if number >= _END_ROUNDS:
            evidence = probe.from_targets(words.authors(answers))
        scores = _log_likelihoods(words, evidence, answers)
        answers = [softmax(np.log(p + 1e-300) + own) for p, own in zip(given, scores, strict=True)]
    return scores


def _pooled(estimate: Estimate, scores: Array, temperature: float) -> Estimate:
    """Only *where* changes. Calibration is yet to divide by the temperature."""
    inside = softmax(np.log(estimate.probabilities[:-1] + 1e-300) + temperature * scores)
    return replace(
        estimate, probabilities=with_human_odds(inside, human_log_odds(estimate.probabilities)), adapted=True
    )


def _adapted_part(model: Model[Any], documents: Sequence[Document]) -> Iterator[Prediction]:
    views = [model.view(document) for document in documents]
    texts = [Document(view.read.text) for view in views]  # No id, label or field is read.
    usable = [number for number, text in enumerate(texts) if _LEAST_WORDS <= text.n_words <= _MOST_WORDS]
    found = (estimate for some in buffers(texts) for estimate in model.estimates(some))
    estimates = list(track(found, "Reading the texts to adapt to", len(texts)))
    if len({texts[number].group for number in usable}) < LEAST_GROUPS:
        log.warning(f"--adapt changes nothing: it takes {LEAST_GROUPS} texts with different openings.")
    else:
        scores = _learn(model, [texts[number] for number in usable], [estimates[number] for number in usable])
        for number, own in zip(usable, scores, strict=True):
            estimates[number] = _pooled(estimates[number], own, model.card.calibration.temperature)
    for view, estimate in zip(views, estimates, strict=True):
        yield decide(view, replace(estimate, features=None), model.card.calibration)


def adapted(model: Model[Any], documents: Sequence[Document]) -> Iterator[Prediction]:
    """Predictions in order. A large file is adapted to in equal parts, so that memory has a bound."""
    model.with_features = True
    try:
        if model.estimates([Document("A text.")])[0].features is None:
            log.warning(
                "--adapt changes nothing: it needs the frozen features of `surprisal`, alone or in an ensemble."
            )
            yield from track(model.stream(documents), "Predicting", len(documents))
            return
        before = np.cumsum([0, *(document.n_words for document in documents)])
        parts = before[:-1] * -(-before[-1] // _WORDS_AT_ONCE) // max(before[-1], 1)
        for part in np.unique(parts):
            yield from _adapted_part(model, [documents[number] for number in np.flatnonzero(parts == part)])
    finally:
        model.with_features = False
