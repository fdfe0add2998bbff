"""`robust`: an encoder trained for many kinds of text, with its own answer to *whether* a machine wrote any.

Only a LoRA is learned, so the folder is small and the backbone comes from the Hub.
"""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Literal

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from semeval_c.models.base import TrainingData
from semeval_c.models.evidence.fine_tuning import ON_THE_CORPUS, EncoderNetwork, FineTuningSettings, token_examples, token_sampler
from semeval_c.models.neural.backbones import BackboneStore
from semeval_c.models.neural.model import NeuralModel
from semeval_c.models.settings import Rate, Share, Weight
from semeval_c.nn.batching import Example
from semeval_c.nn.sampler import Sampler
from semeval_c.text.document import Document


class RobustSettings(FineTuningSettings):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "detector": {
            **ON_THE_CORPUS,
            "backbone_layers": 8,
            "frozen_layers": 2,
            "rank": 16,
            "head_rate": 3.0,
            "epochs": 5,
            "draws": 0.042,
            "mined": 300,
        }
    }

    held_out: Rate = 0.12
    calibration_texts: NonNegativeInt = 200
    backbone_layers: NonNegativeInt = 10
    frozen_layers: NonNegativeInt = 4
    rank: PositiveInt = 8
    head: Literal["boundary", "gate", "passages"] = "gate"
    head_rate: PositiveFloat = 2.0
    phrase_buckets: PositiveInt = 1_200_007
    epochs: PositiveInt = 3
    learning_rate: PositiveFloat = 8e-4
    average_epochs: Weight = 0.5
    crop: PositiveInt = 160
    all_machine: Share = 0.06
    splices: Weight = 0.0
    draws: Weight = 0.45


class Robust(NeuralModel[RobustSettings]):
    settings_type = RobustSettings
    store: BackboneStore

    def backbone_store(self) -> BackboneStore:
        return BackboneStore(self.card, self.settings.backbone, self.settings.backbone_layers, embedded=False)

    def build(self) -> EncoderNetwork:
        return EncoderNetwork(self.store, self.settings, self.torch_device, self.settings.rank)

    def encode(self, documents: Sequence[Document]) -> list[Example]:
        return token_examples(self.store, self.settings, documents)

    def prepare(self, data: TrainingData) -> Sampler:
        return token_sampler(self, data)
