"""Knowledge distillation (Hinton et al., 2015) for the fine-tuned encoder.

Before an epoch, a teacher model reads some of the crops that the student is about to train on. Those crops' targets
become a mix of their labels and the teacher's probabilities, both for each word's author and for the boundary.
"""

from dataclasses import replace
from random import Random
from typing import Any

import numpy as np
import torch

from semeval_c.decoding.boundary import Estimate, given_machine
from semeval_c.models.base import Model, buffers
from semeval_c.models.nn.batching import Example
from semeval_c.text.document import Document

# The teacher and the labels count alike in a soft target.
_TEACHER_WEIGHT = 0.5


def with_soft_targets(example: Example, teacher: Model[Any], estimate: Estimate, weight: float) -> Example:
    """Return the example with soft targets, in which the teacher's `estimate` of it has that weight.

    In the boundary's target, the label alone says whether there is machine text, so that a teacher's false positives
    are not learned there. The words' targets always mix both.
    """
    boundary_probabilities = teacher.config.calibration.temper(estimate.probabilities)  # (words + 1,)
    if estimate.evidence is None:
        # A word is machine-written if the boundary lies at it or before it.
        word_probabilities = boundary_probabilities[:-1].cumsum()
    else:
        word_probabilities = (1 + np.tanh(estimate.evidence / 2)) / 2  # The sigmoid, in a form that cannot overflow.
    word_targets = example.machine_words.float().lerp(torch.from_numpy(word_probabilities).float(), weight)

    boundary_targets = example.one_hot_label
    teacher_targets = torch.from_numpy(given_machine(boundary_probabilities)).float()
    teacher_places_none = bool(teacher_targets[-1])  # The last entry stands for "no boundary".
    if not example.all_human and not teacher_places_none:
        boundary_targets = boundary_targets.lerp(teacher_targets, weight)
    return replace(example, soft_targets=(word_targets, boundary_targets))


def add_soft_targets(teacher: Model[Any], share: float, crops: list[Example], rng: Random) -> list[Example]:
    """Give a random `share` of the crops the teacher's soft targets, in place, and return them all."""
    # An empty crop, whose `last` boundary is 0, gives the teacher nothing to read.
    chosen = [index for index, crop in enumerate(crops) if crop.last and rng.random() < share]
    documents = (Document(" ".join(crops[index].words)) for index in chosen)
    estimates = (estimate for buffer in buffers(documents) for estimate in teacher.estimate(buffer))
    for index, estimate in zip(chosen, estimates, strict=True):
        crops[index] = with_soft_targets(crops[index], teacher, estimate, _TEACHER_WEIGHT)
    return crops
