"""The network and settings that team TueSents' sentence and character models share.

A BiLSTM reads a vector for each sentence or character, and a linear head scores each position as the boundary.
`preset=paper` is the published setup. The defaults add a tagging loss, splices and a seed ensemble.
"""

from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from pydantic import Field, PositiveInt
from torch import Tensor

from semeval_c.models.nn.batching import Batch
from semeval_c.models.nn.blocks import BiLSTM
from semeval_c.models.nn.heads import Head
from semeval_c.models.nn.network import Network
from semeval_c.models.settings import NetworkSettings, Presets, Rate, SplicesSetting, VariantSetting, Weight

PAPER: Mapping[str, Any] = {
    # What the paper states.
    "networks": 1,
    "layers": 1,
    "hidden": 16,
    "learning_rate": 1e-5,
    "batch_size": 8,
    "epochs": 100,
    "score": "point",
    # What it does not mention is switched off.
    "weight_decay": 0,
    "warmup_ratio": 0,
    "lr_decay": False,
    "max_grad_norm": 0,
    "ema_epochs": 0,
    "patience": 0,
    "dropout": 0,
    "splices": 0,
    "tagging_loss_weight": 0,
    "distance_loss_weight": 0,
}


class RecurrentSettings(NetworkSettings):
    presets: ClassVar[Presets] = {"paper": PAPER}

    variant: VariantSetting = "raw"
    layers: PositiveInt = Field(default=1, description="Number of BiLSTM layers")
    hidden: PositiveInt = Field(default=64, description="The LSTM's hidden size in each direction")
    dropout: Rate = Field(default=0.1, description="Dropout after each BiLSTM layer")
    score: Literal["point", "summed"] = Field(
        default="summed", description="point: a position's score alone; summed: plus all the logits"
    )
    splices: SplicesSetting = 1.0
    tagging_loss_weight: Weight = Field(default=2.0, description="Weight of the loss on each position's author")
    distance_loss_weight: Weight = Field(default=0.5, description="Weight of the loss on the distance from the label")


class RecurrentNetwork(Network):
    """Runs a BiLSTM over the `features`-wide vectors that a subclass gives.

    Under `score=summed`, each position's logit counts in a boundary's score with the weight `logit_weight`.
    """

    def __init__(self, features: int, settings: RecurrentSettings, logit_weight: float) -> None:
        super().__init__()
        self.head = Head(
            2 * settings.hidden,
            settings.tagging_loss_weight,
            settings.distance_loss_weight,
            evidence=logit_weight if settings.score == "summed" else 0.0,
            local_first=True,
        )
        self.lstm = BiLSTM(features, settings.hidden, settings.layers, settings.dropout)

    def vectors(self, batch: Batch) -> Tensor:
        """Return the LSTM's input, (texts, positions, features)."""
        raise NotImplementedError

    def states(self, batch: Batch) -> Tensor:
        return self.lstm(self.vectors(batch), batch.lengths)
