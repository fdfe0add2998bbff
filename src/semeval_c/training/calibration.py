"""Fitting a model's calibration on texts that it did not train on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from semeval_c.decoding.boundary import COVERAGE, Calibration, Chain, Estimate, Probabilities, given_machine, log_loss
from semeval_c.models.base import Model, buffers
from semeval_c.models.settings import Settings
from semeval_c.text.document import Document
from semeval_c.training.split import is_left_out
from semeval_c.training.threshold import MIN_TEXTS, calibrate_whether, fit_chain

_TEMPERATURES = np.geomspace(1 / 4, 16, 25).round(4).tolist()
_TAILS = np.geomspace(0.5, 1e-6, 400)
# Counted on a hundred texts, an interval's coverage is off by three points. The coverage that the model itself
# expects is steadier, though it may be biased, and has the weight of this many texts, up to this share.
_OWN_TEXTS, _OWN_SHARE = 33, 0.3


def _fit_position(documents: Sequence[Document]) -> tuple[float, float]:
    """A beta distribution with the boundaries' mean and variance, never sharper than one of size 20."""
    along = np.array([(d.gold + 0.5) / d.n_words for d in documents])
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


def calibrate(documents: Sequence[Document], estimates: Sequence[Estimate]) -> Calibration:
    """The temperature and prior with the least log loss, then tails that make intervals hold 90% of labels.

    Too few texts say nothing reliable, and leave the distributions as they are.
    """
    pairs = zip(documents, estimates, strict=True)
    cases = [(d, e.probabilities) for d, e in pairs if d.one_boundary and not d.all_human]
    if len(cases) < MIN_TEXTS:
        return Calibration()

    def under(calibration: Calibration) -> list[tuple[Probabilities, int]]:
        return [(given_machine(calibration.apply(p)), document.gold) for document, p in cases]

    positions = (None, _fit_position([document for document, _ in cases]))
    candidates = [Calibration(temperature, position) for position in positions for temperature in _TEMPERATURES]
    best = min(candidates, key=lambda candidate: sum(log_loss(*case) for case in under(candidate)))
    return replace(best, tail=_fit_tail(under(best)))


def _sample(documents: Sequence[Document], settings: Settings) -> list[Document]:
    kinds = defaultdict(list)
    for document in documents:
        kinds[document.all_human, document.fields.get("domain"), is_left_out(document, settings)].append(document)
    chosen = []
    for (human, *_), some in kinds.items():
        most = (settings.calibration_human_texts if human else settings.calibration_texts) or len(some)
        chosen += some if len(some) <= most else [some[n * len(some) // most] for n in range(most)]
    return chosen


def calibrate_model(model: Model[Any], held_out: Sequence[Document]) -> Calibration:
    """Where any human texts are `left_out`, those set the threshold: the kinds trained on would set a lax one."""
    settings, humans = model.settings, [document for document in held_out if document.all_human]
    strangers = [document for document in humans if is_left_out(document, settings)]
    documents = _sample([*(d for d in held_out if not d.all_human), *(strangers or humans)], settings)
    estimates = [estimate for some in buffers(documents) for estimate in model.checked(some, model.estimate(some))]
    calibration, cases = calibrate(documents, estimates), list(zip(documents, estimates, strict=True))
    if settings.learns_passages:
        calibration = replace(calibration, chain=fit_chain(cases) if len(cases) >= MIN_TEXTS else Chain())
    if not strangers and len(humans) < MIN_TEXTS:
        return calibration
    texts = f"human texts of {'kinds left out' if strangers else 'the kinds trained on'}, which set the threshold"
    return calibrate_whether(calibration, cases, settings.false_alarms, texts)
