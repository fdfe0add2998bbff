"""What the three TueSents models share: a masked BiLSTM that scores each position."""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from pydantic import PositiveInt
from torch import Tensor

from semeval_c.models.nn.batching import Batch
from semeval_c.models.nn.blocks import BiLSTM
from semeval_c.models.nn.heads import Head
from semeval_c.models.nn.network import Network
from semeval_c.models.settings import Rate, TrainingSettings, Weight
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


class RecurrentNetwork(Network):
    """A subclass gives each unit's `vectors`."""

    def __init__(self, features: int, settings: RecurrentSettings, evidence_weight: float) -> None:
        super().__init__()
        losses, weight = (settings.unit_loss, settings.distance_loss), evidence_weight * (settings.score == "summed")
        self.head = Head(2 * settings.hidden, *losses, evidence=weight, local_first=True)
        self.lstm = BiLSTM(features, settings.hidden, settings.layers, settings.dropout)

    def vectors(self, batch: Batch) -> Tensor:
        raise NotImplementedError

    def states(self, batch: Batch) -> Tensor:
        return self.lstm(self.vectors(batch), batch.lengths)
