"""Fits a trained model's `Calibration` on texts that it did not train on. It is the last step of training.

- Detection gets Platt scaling (Platt, 1999), and then a threshold from `threshold.py`.
- Localization gets temperature scaling (Guo et al., 2017), and a beta prior on the position if that helps.
- The prediction intervals get their width from split conformal prediction (Lei et al., 2018).
- A model that learned spans also gets its CRF decoder's hyperparameters, from `crf.py`. It is stored as `chain`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

import numpy as np

from semeval_c.decoding.boundary import COVERAGE, Estimate, Probabilities, log_loss, quantile, with_human_odds
from semeval_c.decoding.calibration import MIN_TEXTS, Calibration
from semeval_c.decoding.span_decoder import SpanDecoder
from semeval_c.files.splits import evenly_spaced
from semeval_c.models.base import Model, buffers
from semeval_c.models.settings import Settings
from semeval_c.progress import log
from semeval_c.text.document import Document
from semeval_c.training.crf import MIN_SEARCH_TEXTS, Case, fit_detection, fit_localization, stratify
from semeval_c.training.split import is_left_out
from semeval_c.training.threshold import (
    HumanText,
    held_to_rate,
    threshold_for,
    with_false_negatives,
    with_false_positives,
)

# A text's distribution over its words, (words,), and its gold boundary.
Localized = tuple[Probabilities, int]

# Four steps to each doubling. The range leans above 1, as networks are more often too confident than too shy.
_TEMPERATURES = np.geomspace(1 / 4, 16, 25).round(4).tolist()
# The probabilities that an interval may leave out on each side, from the narrowest interval to the widest.
_TAILS = np.geomspace(0.5, 1e-6, 400)
# More texts than this in a stratum would change a temperature or a tail by next to nothing.
_MAX_STRATUM_TEXTS = 1500
# Counted on a hundred texts, an interval's coverage is off by three points. The coverage that the model itself expects
# is steadier, though it may be biased. It gets the weight of this many texts, up to this share of the whole.
_EXPECTED_COVERAGE_TEXTS = 33
_MAX_EXPECTED_COVERAGE_SHARE = 0.3
# The limit on the position prior's alpha + beta. A sharper prior would override the model on other data.
_MAX_CONCENTRATION = 20
# A slope of 0 or less would erase or reverse the order of the texts.
_MIN_PLATT_SLOPE = 1e-3
# The decoder's `doubt`. It is not searched for, since the search sees only the first span, and not a wrong later one.
_DOUBT = 4.0


def calibrate_model(model: Model[Any], held_out: Sequence[Document]) -> Calibration:
    """Run the model on held-out texts, and return the calibration that is fitted to its estimates."""
    documents = _calibration_texts(held_out, model.settings)
    estimates = []
    for batch in buffers(documents):
        estimates += model.checked(batch, model.estimate(batch))
    return calibrate(documents, estimates, model.settings)


def _calibration_texts(held_out: Sequence[Document], settings: Settings) -> list[Document]:
    """Return the texts with machine words, and then the human-written ones that are to set the threshold.

    If any come from files that were `left_out` of training, only those do: in-domain texts would set a lax threshold.
    """
    mixed = [document for document in held_out if not document.all_human]
    humans = [document for document in held_out if document.all_human]
    out_of_domain = [document for document in humans if is_left_out(document, settings)]
    return mixed + (out_of_domain or humans)


def calibrate(
    documents: Sequence[Document], estimates: Sequence[Estimate], settings: Settings | None = None
) -> Calibration:
    """Fit a calibration to a model's estimates of labelled texts. A part with too few texts stays uncalibrated."""
    settings = settings or Settings()
    cases = list(zip(documents, estimates, strict=True))
    calibration = Calibration(chain=fit_detection(cases, settings) if settings.learns_passages else None)

    humans = [document for document in documents if document.all_human]
    out_of_domain = any(is_left_out(document, settings) for document in humans)
    if out_of_domain or len(humans) >= MIN_TEXTS:
        source = "kinds left out" if out_of_domain else "the kinds trained on"
        measured_on = f"human texts of {source}, which set the threshold"
        calibration = _calibrate_detection(calibration, cases, settings, measured_on)

    mixed = [(document, estimate) for document, estimate in cases if not document.all_human]
    if calibration.chain:
        return _calibrate_spans(calibration, calibration.chain, mixed)
    has_one_boundary = [(document, estimate) for document, estimate in mixed if document.has_one_boundary]
    return _calibrate_localization(calibration, [evenly_spaced(has_one_boundary, _MAX_STRATUM_TEXTS)])


def _calibrate_detection(
    calibration: Calibration, cases: Sequence[Case], settings: Settings, measured_on: str
) -> Calibration:
    """Fit Platt scaling for even prior odds, set the threshold, and record both error rates."""
    from sklearn.linear_model import LogisticRegression

    is_human = np.array([document.all_human for document, _ in cases])
    if min(is_human.sum(), (~is_human).sum()) < MIN_TEXTS:
        log.warning(
            f"The threshold is not calibrated: that takes {MIN_TEXTS} held-out texts of each kind, human and mixed."
        )
        return calibration
    raw_log_odds = np.array([calibration.raw_human_log_odds(estimate) for _, estimate in cases])
    platt = LogisticRegression(class_weight="balanced").fit(raw_log_odds[:, None], is_human)
    slope, intercept = max(float(platt.coef_[0, 0]), _MIN_PLATT_SLOPE), float(platt.intercept_[0])
    calibration = replace(calibration, human_odds=(slope, intercept))

    humans, p_all_human_of_mixed = [], []
    for (document, _), log_odds in zip(cases, raw_log_odds, strict=True):
        p_all_human = float(with_human_odds(np.ones(1), calibration.platt_scale(log_odds))[-1])
        if document.all_human:
            humans.append(HumanText.of(document, p_all_human))
        else:
            p_all_human_of_mixed.append(p_all_human)
    threshold = threshold_for(humans, settings.false_alarms, settings.pooled_false_alarms)
    calibration = with_false_positives(calibration, humans, measured_on, threshold)
    polished_subgroups = {human.subgroup for human in humans if human.polished}
    if polished_subgroups:
        calibration = held_to_rate(calibration, polished_subgroups, settings.false_alarms)
    return with_false_negatives(calibration, p_all_human_of_mixed, "held-out texts with machine words")


def _calibrate_spans(calibration: Calibration, decoder: SpanDecoder, mixed: Sequence[Case]) -> Calibration:
    """Fit the CRF's localization and then calibrate it, on the detected texts if there are enough.

    Only those get spans, and their boundaries are placed more confidently than the rest. A second span is held to the
    same threshold as the text, or one clear passage would get a good writer's own paragraphs marked too.
    """
    decoder = replace(decoder, doubt=_DOUBT, margin=calibration.log_odds_to_flag(calibration.threshold))
    detected = [
        (document, estimate)
        for document, estimate in mixed
        if calibration.distribution(estimate)[-1] < calibration.threshold
    ]
    cases = detected if len(detected) >= MIN_SEARCH_TEXTS else mixed
    calibration = replace(calibration, chain=fit_localization(decoder, cases))
    return _calibrate_localization(
        calibration, [evenly_spaced(stratum, _MAX_STRATUM_TEXTS) for stratum in stratify(cases)]
    )


def _calibrate_localization(calibration: Calibration, strata: Sequence[Sequence[Case]]) -> Calibration:
    """Choose the temperature and prior by log loss, and then an interval that keeps its coverage in every stratum."""
    documents = [document for stratum in strata for document, _ in stratum]
    if len(documents) < MIN_TEXTS:
        return calibration
    # The raw scores are the costly part, and no candidate changes them.
    raw_scores = [[calibration.raw_boundary_scores(estimate) for _, estimate in stratum] for stratum in strata]

    def localized(candidate: Calibration) -> Iterator[list[Localized]]:
        for stratum, stratum_scores in zip(strata, raw_scores, strict=True):
            pairs = zip(stratum, stratum_scores, strict=True)
            yield [(candidate.localize(estimate, scores), document.gold) for (document, estimate), scores in pairs]

    def loss(candidate: Calibration) -> float:
        return sum(fmean(log_loss(p, gold) for p, gold in stratum) for stratum in localized(candidate))

    candidates = [
        replace(calibration, temperature=temperature, position=position)
        for position in (None, _fit_position_prior(documents))
        for temperature in _TEMPERATURES
    ]
    best = min(candidates, key=loss)
    by_stratum = list(localized(best))
    tail = min(_conformal_tail(stratum) for stratum in by_stratum)

    every_text = [text for stratum in by_stratum for text in stratum]
    mae = np.mean([abs(quantile(p, 0.5) - gold) for p, gold in every_text])
    width = np.median([quantile(p, 1 - tail) - quantile(p, tail) for p, _ in every_text])
    return replace(best, tail=tail, mae=round(float(mae), 2), width=float(width))


def _fit_position_prior(documents: Sequence[Document]) -> tuple[float, float]:
    """Fit a beta distribution to the boundaries' relative positions by the method of moments; return (alpha, beta).

    A text that opens with machine words has no boundary along it, and is left out.
    """
    positions = np.array([(text.gold + 0.5) / text.n_words for text in documents if text.gold] or [0.5])
    mean, variance = float(positions.mean()), max(float(positions.var()), 1e-6)
    concentration = min(mean * (1 - mean) / variance - 1, _MAX_CONCENTRATION)
    # Below 1, the density would grow without bound towards an end of the text.
    alpha, beta = max(mean * concentration, 1.0), max((1 - mean) * concentration, 1.0)
    return round(alpha, 4), round(beta, 4)


def _conformal_tail(texts: Sequence[Localized]) -> float:
    """Return the largest tail whose equal-tailed intervals hold `COVERAGE` of the gold boundaries.

    This is split conformal prediction, with the gold boundary's smaller tail probability as the conformity score. It
    departs from the textbook in two ways, so the guarantee is approximate: the counted coverage is blended with the
    coverage that the model expects, and the finite-sample margin is half a text, not one.
    """
    expected_share = min(_EXPECTED_COVERAGE_TEXTS / len(texts), _MAX_EXPECTED_COVERAGE_SHARE)
    covered = np.zeros(len(_TAILS))
    for p, gold in texts:
        smaller_tail = np.minimum(p.cumsum(), p[::-1].cumsum()[::-1])
        inside = smaller_tail[:, None] >= _TAILS  # (words, tails)
        covered += (1 - expected_share) * inside[gold] + expected_share * (p @ inside)
    enough = covered >= COVERAGE * (len(texts) + 0.5)
    return float(_TAILS[enough.argmax()] if enough.any() else _TAILS[-1])
