"""`robust`: `encoder` trained for other kinds of text, with its own answer to *whether* a machine wrote any.

Only a low-rank change to the backbone is learned, so the folder is small and the backbone comes from the Hub.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any, ClassVar

import torch
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from semeval_c.boundary import Calibration
from semeval_c.errors import UsageError
from semeval_c.features.backbones import Pretrained
from semeval_c.features.devices import compute_dtype
from semeval_c.models.batching import Batch, Example, with_glued
from semeval_c.models.calibration import calibrate, calibrate_whether
from semeval_c.models.encoder import Encoder, EncoderNetwork, EncoderSettings
from semeval_c.models.layers import IMPOSSIBLE, distance_loss, unit_loss
from semeval_c.models.low_rank import adapt
from semeval_c.models.neural import Epochs, NeuralModel
from semeval_c.models.settings import Rate, Share, Weight, items
from semeval_c.text.document import Document

# A mean over few tokens is shrunk towards no evidence, as if this many more had said nothing.
_SILENT_TOKENS = 20
# Calibration reads at most this many mixed texts of each domain, and as many of those left out.
_CALIBRATION_TEXTS = 200


class RobustSettings(EncoderSettings):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {}

    held_out: Rate = 0.12
    backbone_layers: NonNegativeInt = 10
    frozen_layers: NonNegativeInt = 4
    rank: PositiveInt = 8
    crop: PositiveInt = 160
    splices: Weight = 0.0
    phrase_buckets: PositiveInt = 1_200_007
    epochs: PositiveInt = 3
    batch_size: PositiveInt = 8
    learning_rate: PositiveFloat = 8e-4
    average_epochs: Weight = 0.5
    # Domains or topics kept out of training. Their human texts set the threshold.
    left_out: str = ""
    # The share of those texts that the threshold may flag. Other corpora get several times this share.
    false_alarms: Rate = 0.005
    # Domains made by joining two texts. The marks at their joints would not carry over, and are not learned.
    glued: str = "students,open-models"
    # A domain is drawn in proportion to its size to this power: 0 is equal shares, and 1 is no balancing.
    balance: Share = 0.6
    # Texts drawn in an epoch, for each training text.
    draws: PositiveFloat = 0.45
    # The share of the mixed texts that are cut down to their machine part.
    all_machine: Share = 0.06


def _is_all_human(batch: Batch) -> Tensor:
    """For each candidate, whether it is its text's last."""
    return torch.arange(batch.cuts.shape[1], device=batch.cuts.device) == batch.cut_mask.sum(1, keepdim=True) - 1


def _where(scores: Tensor, batch: Batch) -> Tensor:
    """Each boundary's log probability if there is machine text."""
    return scores.masked_fill(_is_all_human(batch), IMPOSSIBLE).log_softmax(1)


class GatedNetwork(EncoderNetwork):
    """The all-human candidate's score comes from a gate over the mean evidence on each side of the boundary.

    A sum of evidence, which places the boundary, would find machine text in any text that is long enough.
    """

    head_rate_factor = 2.0

    def __init__(self, backbone: Pretrained, settings: RobustSettings, dtype: torch.dtype) -> None:
        super().__init__(backbone, settings, weights=True)
        adapt(self.model, settings.rank, dtype)
        self.gate = nn.Linear(2, 1)
        self.gate.weight.data = torch.tensor([[-1.0, 0.0]])

    def _human_odds(self, where: Tensor, logits: Tensor, batch: Batch) -> Tensor:
        sums = functional.pad((logits * batch.mask).cumsum(1), (1, 0))
        before = sums.gather(1, batch.cuts)
        after = (sums[:, -1:] - before) / (batch.lengths[:, None] - batch.cuts + _SILENT_TOKENS)
        sides = torch.stack([after, before / (batch.cuts + _SILENT_TOKENS)], 2)
        return self.gate((where.exp()[..., None] * sides).sum(1).detach())

    def scores(self, batch: Batch) -> Tensor:
        scores, logits = self.read(self.states(batch), batch, adaptive=self.adaptive)
        where = _where(scores, batch)
        return torch.where(_is_all_human(batch), self._human_odds(where, logits, batch), where)

    def forward(self, batch: Batch) -> Tensor:
        states, labels = self.states(batch), batch.labels[:, None]
        scores, logits = self.read(states, batch)
        where, human = _where(scores, batch), _is_all_human(batch).gather(1, labels)[:, 0]
        placing = self.distance_weight * distance_loss(where, batch) - where.gather(1, labels)[:, 0]
        odds = self._human_odds(_where(self.read(states, batch, adaptive=self.adaptive)[0], batch), logits, batch)
        whether = functional.binary_cross_entropy_with_logits(odds[:, 0], human.float(), reduction="none")
        return placing.masked_fill(human, 0) + self.unit_weight * unit_loss(logits, batch) + whether


def _names(document: Document) -> set[str]:
    return {str(document.fields.get(name)) for name in ("domain", "topic")}


class Robust(Encoder):
    settings_type = RobustSettings
    settings: RobustSettings

    def build(self) -> GatedNetwork:
        return GatedNetwork(self.backbone, self.settings, compute_dtype(self.torch_device, self.settings.precision))

    def stored(self) -> dict[str, Tensor]:
        frozen = {name for name, parameter in self.network.named_parameters() if not parameter.requires_grad}
        return {name: tensor for name, tensor in super().stored().items() if name not in frozen}

    def save_state(self, folder: Path) -> None:
        NeuralModel.save_state(self, folder)

    def load_state(self, folder: Path) -> None:
        [wanted] = self.card.backbones
        self.backbone = Pretrained(wanted.id, wanted.revision, self.settings.backbone_layers)
        NeuralModel.load_state(self, folder)

    def _is_left_out(self, document: Document) -> bool:
        return bool(_names(document) & set(items(self.settings.left_out)))

    def split(self, documents: Sequence[Document]) -> tuple[list[Document], list[Document]]:
        known = set().union(*map(_names, documents))
        if unknown := [name for name in items(self.settings.left_out) if name not in known]:
            raise UsageError(f"left_out names {unknown[0]!r}, which is no training text's domain or topic")
        left_out = {document.group for document in documents if self._is_left_out(document)}
        train, held_out = super().split([d for d in documents if d.group not in left_out])
        if not train:
            raise UsageError("left_out leaves nothing to train on")
        return train, held_out + [d for d in documents if d.group in left_out]

    def calibrate(self, held_out: Sequence[Document]) -> Calibration:
        mixed = defaultdict(list)
        for document in held_out:
            if not document.all_human:
                mixed[document.fields.get("domain"), self._is_left_out(document)].append(document)
        human = [document for document in held_out if document.all_human]
        documents = [d for some in mixed.values() for d in some[:: len(some) // _CALIBRATION_TEXTS + 1]]
        documents += list(filter(self._is_left_out, human)) or human
        estimates = self.estimate(documents)
        calibration, cases = calibrate(documents, estimates), list(zip(documents, estimates, strict=True))
        strangers = [case for case in cases if self._is_left_out(case[0])]
        texts = f"human texts of {'kinds left out' if strangers else 'the kinds trained on'}, which set the threshold"
        return calibrate_whether(calibration, strangers or cases, self.settings.false_alarms, texts)

    def prepare(self, documents: Sequence[Document]) -> Epochs:
        settings = self.settings
        domains = [str(document.fields.get("domain")) for document in documents]
        examples = [
            replace(example, real_joint=domain not in items(settings.glued))
            for example, domain in zip(self.tallied(documents), domains, strict=True)
        ]
        sizes = Counter(domains)
        weights = [sizes[domain] ** (settings.balance - 1) for domain in domains]

        def crop(example: Example, rng: Random) -> Example:
            if rng.random() < settings.all_machine:
                example = example.crop(example.label, len(example.cuts) - 1)
            return self.crop(example, rng)

        def draw(rng: Random) -> list[Example]:
            drawn = rng.choices(examples, weights, k=math.ceil(settings.draws * len(examples)))
            return [crop(example, rng) for example in with_glued(drawn, settings.splices, rng)]

        return draw
