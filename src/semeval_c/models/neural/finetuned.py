"""What the models that fine-tune a backbone share."""

from pathlib import Path
from typing import TypeVar

from pydantic import NonNegativeInt

from semeval_c.errors import UsageError
from semeval_c.features.backbones import Pretrained
from semeval_c.features.devices import Precision
from semeval_c.models.base import Backbone, TrainingData
from semeval_c.models.neural.model import NeuralModel
from semeval_c.models.settings import TrainingSettings


class FineTuningSettings(TrainingSettings):
    backbone: str
    # Keep only this many of the backbone's first layers; 0 keeps all.
    backbone_layers: NonNegativeInt = 0
    precision: Precision = "auto"


F = TypeVar("F", bound=FineTuningSettings)


class FineTunedModel(NeuralModel[F]):
    """Its folder holds the whole backbone, so it opens without the Hub."""

    backbone: Pretrained
    # False when the weights are about to be read from a model folder.
    from_pretrained: bool

    def fit(self, data: TrainingData) -> None:
        self.backbone = Pretrained(self.settings.backbone, layers=self.settings.backbone_layers)
        if self.backbone.causal:
            raise UsageError(f"{self.settings.backbone} is a causal model, which suits `surprisal`; name an encoder")
        self.card.backbones = [Backbone(id=self.backbone.name, revision=self.backbone.revision)]
        self.from_pretrained = True
        super().fit(data)

    def save_state(self, folder: Path) -> None:
        self.backbone.save_description(folder / "backbone")
        super().save_state(folder)

    def load_state(self, folder: Path) -> None:
        self.backbone, self.from_pretrained = Pretrained(str(folder / "backbone")), False
        super().load_state(folder)
