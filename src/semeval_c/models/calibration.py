"""Fitting a model's calibration on texts that it did not train on."""

import math
from collections.abc import Sequence

import numpy as np

from semeval_c.boundary import COVERAGE, Calibration, Estimate, given_machine, log_loss
from semeval_c.text.document import Document

MIN_TEXTS = 20
_TEMPERATURES = np.geomspace(1 / 4, 16, 37)


def calibrate(documents: Sequence[Document], estimates: Sequence[Estimate]) -> Calibration:
    """The temperature with the least log loss, then the tails that make intervals hold 90% of the labels.

    Too few texts say nothing reliable, and leave the distributions as they are.
    """
    cases = [(e.probabilities, d.gold) for d, e in zip(documents, estimates, strict=True) if not d.all_human]
    if len(cases) < MIN_TEXTS:
        return Calibration()

    def tempered(temperature: float) -> list[tuple[np.ndarray, int]]:
        return [(given_machine(Calibration(temperature).apply(p)), gold) for p, gold in cases]

    temperature = float(min(_TEMPERATURES, key=lambda t: sum(log_loss(*case) for case in tempered(t))))
    # Split conformal prediction: each text's score is the largest tail at which its label is still inside.
    tails = sorted(min(p[: gold + 1].sum(), p[gold:].sum()) for p, gold in tempered(temperature))
    tail = tails[math.floor((1 - COVERAGE) * (len(tails) + 1)) - 1]
    return Calibration(round(temperature, 4), float(np.clip(tail, 1e-6, 0.5)))
