"""`compact`: a small encoder that learns from a teacher's answers as well as the labels, and runs in int8."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch

from semeval_c.decoding.boundary import Estimate, given_machine
from semeval_c.models.base import Model, TrainingData, buffers
from semeval_c.models.evidence.exported import BACKBONE, Graphs
from semeval_c.models.evidence.exporting import write_graphs
from semeval_c.models.evidence.fine_tuning import EncoderNetwork, token_examples, token_sampler
from semeval_c.models.evidence.recipes import CompactSettings
from semeval_c.models.nn.backbones import BackboneStore
from semeval_c.models.nn.batching import Example
from semeval_c.models.nn.model import NeuralModel
from semeval_c.models.nn.sampler import Sampler
from semeval_c.runtime.export import quantize
from semeval_c.text.document import Document
from semeval_c.training.pipeline import part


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


class Compact(NeuralModel[CompactSettings]):
    settings_type = CompactSettings
    store: BackboneStore
    graphs: Graphs | None = None

    def backbone_store(self) -> BackboneStore:
        return BackboneStore(self.card, self.settings.backbone, self.settings.backbone_layers, embedded=True)

    def build(self) -> EncoderNetwork:
        return EncoderNetwork(self.store, self.settings, self.torch_device)

    def encode(self, documents: Sequence[Document]) -> list[Example]:
        return token_examples(self.store, self.settings, documents)

    def prepare(self, data: TrainingData) -> Sampler:
        if not self.settings.teacher:
            return token_sampler(self, data)
        with torch.random.fork_rng([]):
            teacher = part(self, self.settings.teacher, data, "teacher")
        self.card.inherit([teacher.card])
        teacher.cache_features = False  # No crop is read twice.

        def teach(crops: list[Example], rng: Random) -> list[Example]:
            chosen = [number for number, crop in enumerate(crops) if crop.last and rng.random() < self.settings.taught]
            documents = (Document(" ".join(crops[number].words)) for number in chosen)
            estimates = (estimate for some in buffers(documents) for estimate in teacher.estimate(some))
            for number, estimate in zip(chosen, estimates, strict=True):
                crops[number] = taught(crops[number], teacher, estimate, self.settings.teacher_weight)
            return crops

        return replace(token_sampler(self, data), teach=teach)

    def fit(self, data: TrainingData) -> None:
        """A packed model is calibrated as it will run."""
        super().fit(data)
        if self.settings.packed:
            self.packing = TemporaryDirectory()
            write_graphs(self, folder := Path(self.packing.name))
            quantize(folder / BACKBONE)
            self.graphs = Graphs(folder, self.settings)

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        return self.graphs.estimate(documents) if self.graphs else super().estimate(documents)

    def save_state(self, folder: Path) -> None:
        if self.graphs is None:
            return super().save_state(folder)
        for path in Path(self.packing.name).iterdir():
            shutil.copyfile(path, folder / path.name)
        return None
