"""Distillation: a teacher's answers on the crops that a student is about to train on."""

from dataclasses import replace
from random import Random
from typing import Any

import numpy as np
import torch

from semeval_c.decoding.boundary import Estimate, given_machine
from semeval_c.models.base import Model, buffers
from semeval_c.models.nn.batching import Example
from semeval_c.text.document import Document


def taught(example: Example, teacher: Model[Any], estimate: Estimate, weight: float) -> Example:
    """The example with targets between its labels and the teacher's answer.

    The label alone says whether there is machine text: a teacher's false alarms must not be learned.
    """
    boundaries = teacher.card.calibration.temper(estimate.probabilities)
    words = boundaries[:-1].cumsum() if estimate.evidence is None else (1 + np.tanh(estimate.evidence / 2)) / 2
    label = (torch.arange(example.last + 1) == example.label).float()
    where = torch.from_numpy(given_machine(boundaries)).float()
    return replace(
        example,
        taught=(
            example.machine_words.float().lerp(torch.from_numpy(words).float(), weight),
            label if example.label == example.last or where[-1] else label.lerp(where, weight),
        ),
    )


def teach(teacher: Model[Any], share: float, weight: float, crops: list[Example], rng: Random) -> list[Example]:
    """The crops, that share of them `taught`."""
    chosen = [number for number, crop in enumerate(crops) if crop.last and rng.random() < share]
    documents = (Document(" ".join(crops[number].words)) for number in chosen)
    estimates = (estimate for some in buffers(documents) for estimate in teacher.estimate(some))
    for number, estimate in zip(chosen, estimates, strict=True):
        crops[number] = taught(crops[number], teacher, estimate, weight)
    return crops
