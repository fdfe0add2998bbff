"""What the three TueSents models share: a masked BiLSTM that scores each position."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from semeval_c.models.settings import Rate, TrainingSettings, Weight
from semeval_c.nn.batching import Batch
from semeval_c.nn.layers import EvidenceNetwork, SharedDropout, boundary_scores, summed_evidence
from semeval_c.text.document import Variant

# What the paper states, with everything that it does not mention switched off.
PAPER: Mapping[str, Any] = {
    "networks": 1,
    "layers": 1,
    "hidden": 16,
    "learning_rate": 1e-5,
    "batch_size": 8,
    "epochs": 100,
    "score": "point",
    **dict.fromkeys(("weight_decay", "warmup", "clip", "average_epochs", "patience"), 0),
    **dict.fromkeys(("dropout", "splices", "unit_loss", "distance_loss"), 0),
    "decay": False,
}


class RecurrentSettings(TrainingSettings):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"paper": PAPER}

    variant: Variant = "raw"
    layers: PositiveInt = 1
    hidden: PositiveInt = 64
    dropout: Rate = 0.1
    # `point` scores each position alone, as the paper does; `summed` adds the evidence on either side.
    score: Literal["point", "summed"] = "summed"
    splices: Weight = 1.0
    unit_loss: Weight = 2.0
    distance_loss: Weight = 0.5


class BiLSTM(nn.Module):
    """Each text is reversed within its own length, so that neither direction meets padding before a unit.

    Packed sequences would do the same several times slower on a CPU.
    """

    def __init__(self, features: int, settings: RecurrentSettings) -> None:
        super().__init__()
        sizes = [features] + [2 * settings.hidden] * (settings.layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(size, settings.hidden, batch_first=True) for size in sizes)
        self.backwards = nn.ModuleList(nn.LSTM(size, settings.hidden, batch_first=True) for size in sizes)
        self.dropout = SharedDropout(settings.dropout)

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        batch, width = states.shape[:2]
        mirror = (lengths[:, None] - 1 - torch.arange(width, device=states.device)) % width
        rows = (mirror + width * torch.arange(batch, device=states.device)[:, None]).flatten()

        def reverse(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, rows).unflatten(0, (batch, width))

        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            states = self.dropout(torch.cat([forwards(states)[0], reverse(backwards(reverse(states))[0])], 2))
        return states


class RecurrentNetwork(EvidenceNetwork):
    """A subclass gives each unit's `vectors`."""

    def __init__(self, features: int, settings: RecurrentSettings, evidence_weight: float) -> None:
        super().__init__(2 * settings.hidden, settings.unit_loss, settings.distance_loss)
        self.lstm = BiLSTM(features, settings)
        self.evidence_weight = evidence_weight if settings.score == "summed" else 0.0

    def vectors(self, batch: Batch) -> Tensor:
        raise NotImplementedError

    def states(self, batch: Batch) -> Tensor:
        return self.lstm(self.vectors(batch), batch.lengths)

    def read(self, states: Tensor, batch: Batch, *, adaptive: bool = False) -> tuple[Tensor, Tensor]:
        logits, local = self.output(states).unbind(-1)
        # The first unit keeps its own local term: the first sentence can hold a boundary like any other.
        ends = (local[:, :1] + self.ends[0], self.ends[1])
        return boundary_scores(summed_evidence(logits * self.evidence_weight, batch), local, ends, batch), logits
