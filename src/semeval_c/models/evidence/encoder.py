"""`encoder`: any Hub encoder, fine-tuned on the boundary distribution itself."""

from collections.abc import Sequence

from semeval_c.models.base import TrainingData
from semeval_c.models.evidence.fine_tuning import EncoderNetwork, token_examples, token_sampler
from semeval_c.models.evidence.recipes import EncoderSettings
from semeval_c.models.nn.backbones import BackboneStore
from semeval_c.models.nn.batching import Example
from semeval_c.models.nn.model import NeuralModel
from semeval_c.models.nn.sampler import Sampler
from semeval_c.text.document import Document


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
