"""Fitting a model's calibration on texts that it did not train on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from semeval_c.decoding.boundary import COVERAGE, Estimate, Probabilities, log_loss, quantile, with_human_odds
from semeval_c.decoding.calibration import MIN_TEXTS, Calibration
from semeval_c.decoding.chain import Chain
from semeval_c.files.splits import thinned
from semeval_c.models.base import Model, buffers
from semeval_c.models.settings import Settings
from semeval_c.progress import log
from semeval_c.text.document import Document
from semeval_c.training.chain import LEAST_TEXTS, Case, by_form, fit_starts, fit_stretches
from semeval_c.training.split import is_left_out
from semeval_c.training.threshold import Human, measured, threshold_for, with_misses

_TEMPERATURES = np.geomspace(1 / 4, 16, 25).round(4).tolist()
# More texts than this would change a temperature or a tail by next to nothing.
_MOST_PLACED = 1500
_TAILS = np.geomspace(0.5, 1e-6, 400)
# Counted on a hundred texts, an interval's coverage is off by three points. The coverage that the model itself
# expects is steadier, though it may be biased, and has the weight of this many texts, up to this share.
_OWN_TEXTS, _OWN_SHARE = 33, 0.3


def _fit_position(documents: Sequence[Document]) -> tuple[float, float]:
    """A beta distribution with the boundaries' mean and variance, never sharper than one of size 20.

    A text that opens with a machine's words has no boundary along it.
    """
    along = np.array([(d.gold + 0.5) / d.n_words for d in documents if d.gold] or [0.5])
    mean = float(along.mean())
    size = min(mean * (1 - mean) / max(float(along.var()), 1e-6) - 1, 20)
    return round(max(mean * size, 1.0), 4), round(max((1 - mean) * size, 1.0), 4)


def _fit_tail(cases: Sequence[tuple[Probabilities, int]]) -> float:
    """The largest tail that leaves `COVERAGE` of the labels inside, with split conformal prediction's margin."""
    own, coverage = min(_OWN_TEXTS / len(cases), _OWN_SHARE), np.zeros(len(_TAILS))
    for p, gold in cases:
        inside = np.minimum(p.cumsum(), p[::-1].cumsum()[::-1])[:, None] >= _TAILS
        coverage += (1 - own) * inside[gold] + own * (p @ inside)
    enough = coverage >= COVERAGE * (len(cases) + 0.5)
    return float(_TAILS[enough.argmax() if enough.any() else -1])


def _fit_where(calibration: Calibration, forms: Sequence[Sequence[Case]]) -> Calibration:
    """The temperature and prior with the least log loss, then tails that hold 90% of the labels in each of `forms`."""
    documents = [document for some in forms for document, _ in some]
    if len(documents) < MIN_TEXTS:
        return calibration
    starts = [[(e, calibration.raw_starts(e), d.gold) for d, e in some] for some in forms]

    def under(candidate: Calibration) -> list[list[tuple[Probabilities, int]]]:
        return [[(candidate.where(estimate, own), gold) for estimate, own, gold in some] for some in starts]

    def loss(candidate: Calibration) -> float:
        return sum(sum(log_loss(*case) for case in some) / len(some) for some in under(candidate))

    positions = (None, _fit_position(documents))
    best = min((replace(calibration, temperature=t, position=p) for p in positions for t in _TEMPERATURES), key=loss)
    tail, placed = min(map(_fit_tail, under(best))), [case for some in under(best) for case in some]
    mae = np.mean([abs(quantile(p, 0.5) - gold) for p, gold in placed])
    width = np.median([quantile(p, 1 - tail) - quantile(p, tail) for p, _ in placed])
    return replace(best, tail=tail, mae=round(float(mae), 2), width=float(width))


def _fit_passages(calibration: Calibration, chain: Chain, mixed: Sequence[Case]) -> Calibration:
    """On the texts that are found, if they are enough: only those are marked, and they are placed too surely."""
    found = [case for case in mixed if calibration.distribution(case[1])[-1] < calibration.threshold]
    cases = found if len(found) >= LEAST_TEXTS else mixed
    forms = [thinned(some, _MOST_PLACED) for some in by_form(cases)]
    return _fit_where(replace(calibration, chain=fit_starts(chain, cases)), forms)


def _fit_whether(calibration: Calibration, cases: Sequence[Case], settings: Settings, measured_on: str) -> Calibration:
    """Correct the chance of an all-human text for even prior odds, and set the threshold."""
    from sklearn.linear_model import LogisticRegression

    human = np.array([document.all_human for document, _ in cases])
    if min(human.sum(), (~human).sum()) < MIN_TEXTS:
        log.warning(
            f"The threshold is not calibrated: that takes {MIN_TEXTS} held-out texts of each kind, human and mixed."
        )
        return calibration
    odds = np.array([calibration.raw_odds(estimate) for _, estimate in cases])
    fitted = LogisticRegression(class_weight="balanced").fit(odds[:, None], human)
    calibration = replace(calibration, human_odds=(max(float(fitted.coef_[0, 0]), 1e-3), float(fitted.intercept_[0])))
    chances = np.array([with_human_odds(np.ones(1), calibration.corrected(own))[-1] for own in odds])
    humans = [Human.of(d, float(chance)) for (d, _), chance in zip(cases, chances, strict=True) if d.all_human]
    threshold = threshold_for(humans, settings.false_alarms, settings.pooled_false_alarms)
    calibration = measured(calibration, humans, measured_on, threshold)
    return with_misses(calibration, chances[~human].tolist(), "held-out texts with machine words")


def calibrate(
    documents: Sequence[Document], estimates: Sequence[Estimate], settings: Settings | None = None
) -> Calibration:
    """From a model's estimates of held-out texts, as it read them. Too few texts leave a part uncalibrated."""
    settings, cases = settings or Settings(), list(zip(documents, estimates, strict=True))
    calibration = Calibration(chain=fit_stretches(cases, settings) if settings.learns_passages else None)
    humans = [document for document in documents if document.all_human]
    strangers = any(is_left_out(document, settings) for document in humans)
    if strangers or len(humans) >= MIN_TEXTS:
        texts = f"human texts of {'kinds left out' if strangers else 'the kinds trained on'}, which set the threshold"
        calibration = _fit_whether(calibration, cases, settings, texts)
    mixed = [(document, estimate) for document, estimate in cases if not document.all_human]
    if calibration.chain:
        return _fit_passages(calibration, calibration.chain, mixed)
    return _fit_where(calibration, [thinned([case for case in mixed if case[0].one_boundary], _MOST_PLACED)])


def _sample(documents: Sequence[Document], settings: Settings) -> list[Document]:
    kinds = defaultdict(list)
    for document in documents:
        kinds[document.all_human, document.fields.get("domain"), is_left_out(document, settings)].append(document)
    chosen = []
    for (human, *_), some in kinds.items():
        chosen += some if human else thinned(some, settings.calibration_texts or len(some))
    return chosen


def calibration_texts(held_out: Sequence[Document], settings: Settings) -> list[Document]:
    """Where any human texts are `left_out`, those set the threshold: the kinds trained on would set a lax one."""
    humans = [document for document in held_out if document.all_human]
    strangers = [document for document in humans if is_left_out(document, settings)]
    return _sample([*(d for d in held_out if not d.all_human), *(strangers or humans)], settings)


def calibrate_model(model: Model[Any], held_out: Sequence[Document]) -> Calibration:
    documents = calibration_texts(held_out, model.settings)
    estimates = [estimate for some in buffers(documents) for estimate in model.checked(some, model.estimate(some))]
    return calibrate(documents, estimates, model.settings)
