"""Fitting a model's calibration on texts that it did not train on."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from semeval_c.boundary import (
    COVERAGE,
    Calibration,
    Estimate,
    Probabilities,
    given_machine,
    human_log_odds,
    log_loss,
)
from semeval_c.progress import log
from semeval_c.text.document import Document

MIN_TEXTS = 20
_TEMPERATURES = np.geomspace(1 / 4, 16, 25).round(4).tolist()


def _fit_position(documents: Sequence[Document]) -> tuple[float, float]:
    """A beta distribution with the boundaries' mean and variance, never sharper than one of size 20."""
    along = np.array([(d.gold + 0.5) / d.n_words for d in documents])
    mean = float(along.mean())
    size = min(mean * (1 - mean) / max(float(along.var()), 1e-6) - 1, 20)
    return round(max(mean * size, 1.0), 4), round(max((1 - mean) * size, 1.0), 4)


def calibrate(documents: Sequence[Document], estimates: Sequence[Estimate]) -> Calibration:
    """The temperature and prior with the least log loss, then tails that make intervals hold 90% of labels.

    Too few texts say nothing reliable, and leave the distributions as they are.
    """
    cases = [(d, e.probabilities) for d, e in zip(documents, estimates, strict=True) if not d.all_human]
    if len(cases) < MIN_TEXTS:
        return Calibration()

    def under(calibration: Calibration) -> list[tuple[Probabilities, int]]:
        return [(given_machine(calibration.apply(p)), document.gold) for document, p in cases]

    positions = (None, _fit_position([document for document, _ in cases]))
    candidates = [Calibration(temperature, position) for position in positions for temperature in _TEMPERATURES]
    best = min(candidates, key=lambda candidate: sum(log_loss(*case) for case in under(candidate)))
    # Split conformal prediction: each text's score is the largest tail at which its label is still inside.
    tails = sorted(min(p[: gold + 1].sum(), p[gold:].sum()) for p, gold in under(best))
    tail = tails[math.floor((1 - COVERAGE) * (len(tails) + 1)) - 1]
    return replace(best, tail=float(np.clip(tail, 1e-6, 0.5)))


def calibrate_whether(
    calibration: Calibration,
    cases: Sequence[tuple[Document, Estimate]],
    false_alarms: float,
    measured_on: str,
) -> Calibration:
    """Correct the chance of an all-human text for even prior odds, and set the threshold on human texts."""
    from scipy.special import expit
    from sklearn.linear_model import LogisticRegression

    human = np.array([document.all_human for document, _ in cases])
    if min(human.sum(), (~human).sum()) < MIN_TEXTS:
        log.warning(
            f"The threshold is not calibrated: that takes {MIN_TEXTS} held-out texts of each kind, human and mixed."
        )
        return calibration
    odds = np.array([human_log_odds(estimate.probabilities) for _, estimate in cases])
    fitted = LogisticRegression(class_weight="balanced").fit(odds[:, None], human)
    slope, offset = max(float(fitted.coef_[0, 0]), 1e-3), float(fitted.intercept_[0])
    chances = np.sort(expit(slope * odds[human] + offset))
    # Never above a half: a text that is more likely human than not is not reported.
    threshold = min(float(chances[math.floor(false_alarms * len(chances))]) * (1 - 1e-6), 0.5)
    return replace(
        calibration,
        threshold=threshold,
        human_odds=(slope, offset),
        false_alarm_rate=float((chances < threshold).mean()),
        human_texts=len(chances),
        measured_on=measured_on,
    )
