"""`robust`: an encoder trained for many kinds of text, with its own answer to *whether* a machine wrote any.

Only a LoRA is learned, so the folder is small and the backbone comes from the Hub.
"""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from torch import float32

from semeval_c.decoding.boundary import Calibration
from semeval_c.models.base import TrainingData
from semeval_c.models.evidence.exported import Exported
from semeval_c.models.evidence.exporting import write_graphs
from semeval_c.models.evidence.fine_tuning import EncoderNetwork, token_examples, token_sampler
from semeval_c.models.evidence.recipes import RobustSettings
from semeval_c.models.nn.backbones import BackboneStore
from semeval_c.models.nn.batching import Example
from semeval_c.models.nn.model import NeuralModel
from semeval_c.models.nn.sampler import Sampler
from semeval_c.text.document import Document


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

    def calibrate(self, held_out: Sequence[Document]) -> Calibration:
        """In the runtime that it is set to, which is also the faster."""
        if (
            self.settings.runtime != "onnx"
            or self.torch_device.type != "cpu"
            or self.network.members[0].dtype != float32
        ):
            return super().calibrate(held_out)
        with TemporaryDirectory() as name:
            write_graphs(self, folder := Path(name))
            return Exported(self.settings, self.card, folder, folder).calibrate(held_out)
