"""`encoder`: any Hub encoder, fine-tuned on the boundary distribution itself."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from semeval_c.models.base import TrainingData
from semeval_c.models.evidence.fine_tuning import EncoderNetwork, FineTuningSettings, token_examples, token_sampler
from semeval_c.models.neural.backbones import BackboneStore
from semeval_c.models.neural.model import NeuralModel
from semeval_c.nn.batching import Example
from semeval_c.nn.sampler import Sampler
from semeval_c.text.document import Document


class EncoderSettings(FineTuningSettings):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
        "cpu": {},
        "gpu": {
            "backbone": "microsoft/deberta-v3-large",
            "backbone_layers": 0,
            "frozen_layers": 0,
            "backbone_dropout": 0.1,
            "window": 512,
            "crop": 350,
            "learning_rate": 2e-5,
            "batch_size": 16,
            "epochs": 8,
        },
    }


class Encoder(NeuralModel[EncoderSettings]):
    settings_type = EncoderSettings
    store: BackboneStore

    def backbone_store(self) -> BackboneStore:
        return BackboneStore(self.card, self.settings.backbone, self.settings.backbone_layers, embedded=True)

    def build(self) -> EncoderNetwork:
        return EncoderNetwork(self.store, self.settings, self.torch_device)

    def encode(self, documents: Sequence[Document]) -> list[Example]:
        return token_examples(self.store, self.settings, documents)

    def prepare(self, data: TrainingData) -> Sampler:
        return token_sampler(self, data)
