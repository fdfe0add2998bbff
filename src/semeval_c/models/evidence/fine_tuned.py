"""A fine-tuned encoder. `encoder`, `robust` and `compact` are this model under the defaults in `recipes.py`."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
import torch

from semeval_c.decoding.boundary import Estimate
from semeval_c.decoding.outputs import LOG_ODDS
from semeval_c.files.splits import thinned
from semeval_c.models.base import TrainingData
from semeval_c.models.evidence.drawing import draw_weights
from semeval_c.models.evidence.encoder_network import EncoderNetwork
from semeval_c.models.evidence.exported import Graphs, token_inputs
from semeval_c.models.evidence.exporting import write_graphs
from semeval_c.models.evidence.recipes import CompactSettings, EncoderSettings, FineTuningSettings, RobustSettings
from semeval_c.models.evidence.teaching import teach
from semeval_c.models.nn.backbones import BackboneStore
from semeval_c.models.nn.batching import Example
from semeval_c.models.nn.model import NeuralModel
from semeval_c.models.nn.sampler import Mining, Sampler
from semeval_c.models.parts import part
from semeval_c.models.settings import items
from semeval_c.text.augment import with_typos
from semeval_c.text.document import Document
from semeval_c.text.subwords import tokenize

# A human crop is as hard as its most suspect run of this many tokens.
_SUSPECT_TOKENS = 48
_COUNTED_TEXTS = 10_000


class FineTuned(NeuralModel[FineTuningSettings]):
    store: BackboneStore
    # Once they are written, the model answers from these and can learn no more.
    graphs: Graphs | None = None

    def backbone_store(self) -> BackboneStore:
        """Under LoRA the backbone does not change, so the folder need not hold it."""
        settings = self.settings
        return BackboneStore(self.card, settings.backbone, settings.backbone_layers, embedded=not settings.rank)

    def build(self) -> EncoderNetwork:
        return EncoderNetwork(self.store, self.settings, self.torch_device)

    def encode(self, documents: Sequence[Document]) -> list[Example]:
        examples, texts = [], tokenize(self.store.backbone.plain, documents, self.settings.variant)
        for document, tokens in zip(documents, texts, strict=True):
            inputs = {name: torch.from_numpy(values) for name, values in token_inputs(tokens, self.settings).items()}
            examples.append(Example.of(document, inputs, torch.from_numpy(tokens.cuts)))
        return examples

    def _suspicion(self, crops: Sequence[Example]) -> list[float]:
        run = np.full(_SUSPECT_TOKENS, 1 / _SUSPECT_TOKENS)
        odds = (np.append(own.rows[..., LOG_ODDS].mean(0), 0) for own in self.outputs(crops))
        return [float(np.convolve(own, run, "valid").max()) for own in odds]

    def _teaching(self, data: TrainingData) -> Callable[[list[Example], Random], list[Example]]:
        with torch.random.fork_rng([]):
            teacher = part(self, self.settings.teacher, data, "teacher")
        self.card.inherit([teacher.card])
        teacher.cache_features = False  # No crop is read twice.
        return partial(teach, teacher, self.settings.taught, self.settings.teacher_weight)

    def prepare(self, data: TrainingData) -> Sampler:
        settings = self.settings
        if settings.packed and settings.int4:
            ids = torch.cat([example.inputs["ids"] for example in self.encode(thinned(data.train, _COUNTED_TEXTS))])
            for member in self.network.members:
                member.code_embeddings(ids)
        rng, glued = Random(self.card.seed), items(settings.glued)
        documents = [with_typos(d, rng) if rng.random() < settings.typos else d for d in data.train]
        domains = [str(document.fields.get("domain")) for document in documents]
        rows = zip(self.examples(replace(data, train=documents)), domains, documents, strict=True)
        known = data.earlier.card.domains if data.earlier else ()
        kinds = [(f"group {document.group}", domain) for document, domain in zip(documents, domains, strict=True)]
        return Sampler(
            [replace(e, real_joint=e.real_joint and domain not in glued, words=d.words) for e, domain, d in rows],
            draw_weights(settings, data.train, known) if settings.draws else None,
            settings.draws,
            settings.splices,
            crop=(settings.crop // 2 + 1, settings.crop),
            anywhere=settings.crops_anywhere,
            all_machine=settings.all_machine,
            joints=settings.joints,
            mining=Mining(settings.mined, self._suspicion, kinds) if settings.mined else None,
            teach=self._teaching(data) if settings.teacher else None,
            untaught_epochs=settings.untaught_epochs,
        )

    def fit(self, data: TrainingData) -> None:
        """A model that will run from graphs is calibrated on them."""
        super().fit(data)
        if self.settings.packed or (self.settings.runtime == "onnx" and self.torch_device.type == "cpu"):
            self.packing = TemporaryDirectory()
            write_graphs(self, folder := Path(self.packing.name))
            self.graphs = Graphs(folder, self.settings)

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        return self.graphs.estimate(documents) if self.graphs else super().estimate(documents)

    def save_state(self, folder: Path) -> None:
        if not self.settings.packed:
            return super().save_state(folder)
        for path in Path(self.packing.name).iterdir():
            shutil.copyfile(path, folder / path.name)
        return None


class Encoder(FineTuned):
    settings_type = EncoderSettings


class Robust(FineTuned):
    settings_type = RobustSettings


class Compact(FineTuned):
    settings_type = CompactSettings
