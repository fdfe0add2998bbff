"""Trains the fine-tuned transformer encoder, which is the model behind `encoder`, `robust` and `compact`.

This module says what the encoder trains on: texts sampled by domain, random crops, splices, typing errors, changes of
form, mined hard negatives, and a teacher's soft targets. Its settings, network and ONNX form are in `models/encoder/`,
and the training loop is `NeuralModel`'s.
"""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file

from semeval_c.backbones.export import wants_onnx
from semeval_c.decoding.boundary import Estimate
from semeval_c.decoding.outputs import LOG_ODDS
from semeval_c.files.splits import evenly_spaced
from semeval_c.models.base import WEIGHTS_FILE, Model, TrainingData
from semeval_c.models.encoder.network import EncoderNetwork
from semeval_c.models.encoder.onnx_export import export_network
from semeval_c.models.encoder.onnx_model import OnnxNetwork, token_inputs
from semeval_c.models.encoder.settings import FineTuningSettings
from semeval_c.models.loading import locate
from semeval_c.models.nn.backbones import BackboneStore
from semeval_c.models.nn.batching import Example
from semeval_c.models.nn.model import NeuralModel
from semeval_c.models.nn.sampler import Mining, Sampler
from semeval_c.models.parts import load_or_train_part
from semeval_c.models.taggers.distillation import add_soft_targets
from semeval_c.models.taggers.sampling_weights import sampling_weights
from semeval_c.text.augment import with_form_changed, with_typos
from semeval_c.text.document import Document
from semeval_c.text.subwords import tokenize

# A human crop is as hard a negative as its most machine-like run of this many tokens, which is about two sentences.
_HARDNESS_TOKENS = 48
# So many texts are enough to tell the common tokens from the rare ones.
_TOKEN_COUNT_TEXTS = 10_000
# A model of prose gives so many texts a change of form, for each that gets typing errors: there are many such changes.
_FORM_CHANGES_PER_TYPO = 2.5
# By head: the share of crops taken anywhere in a text, rather than round a switch of author; and the share of texts
# cut down to their machine span. A head that also detects must meet more texts that are all by one author.
_CROPS_ANYWHERE = {"boundary": 0.1, "gate": 0.1, "passages": 0.15}
_ALL_MACHINE_CROPS = {"boundary": 0.0, "gate": 0.06, "passages": 0.04}


class FineTuned(NeuralModel[FineTuningSettings]):
    """Fine-tunes a pretrained encoder to tag each token's author."""

    settings_type = FineTuningSettings
    store: BackboneStore
    # Once the network is exported, the model predicts with this and can learn no more.
    onnx_network: OnnxNetwork | None = None

    def backbone_store(self) -> BackboneStore:
        """Under LoRA the backbone does not change, so the model's folder need not hold it."""
        settings = self.settings
        return BackboneStore(self.config, settings.backbone, settings.backbone_layers, embedded=not settings.lora_rank)

    def build(self) -> EncoderNetwork:
        return EncoderNetwork(self.store, self.settings, self.torch_device)

    def encode(self, documents: Sequence[Document]) -> list[Example]:
        texts = tokenize(self.store.backbone.plain_tokenizer, documents, self.settings.variant)
        examples = []
        for document, tokens in zip(documents, texts, strict=True):
            inputs = {name: torch.from_numpy(values) for name, values in token_inputs(tokens, self.settings).items()}
            examples.append(Example.of(document, inputs, torch.from_numpy(tokens.word_offsets)))
        return examples

    def _hardness(self, crops: Sequence[Example]) -> list[float]:
        """Return each crop's highest mean logit over a run of tokens, under the network as it now is."""
        moving_mean = np.full(_HARDNESS_TOKENS, 1 / _HARDNESS_TOKENS)
        hardness = []
        for outputs in self.outputs(crops):
            logits = np.append(outputs.rows[..., LOG_ODDS].mean(0), 0)  # The zero lets a crop have no tokens.
            hardness.append(float(np.convolve(logits, moving_mean, "valid").max()))
        return hardness

    def _start_from_teacher(self, teacher: Model[Any]) -> None:
        """Take a saved teacher's LoRA for the layers that both have, and its head, if the two share a backbone."""
        revisions = [[backbone.revision for backbone in model.config.backbones] for model in (teacher, self)]
        if self.settings.lora_rank and revisions[0] == revisions[1] and WEIGHTS_FILE in teacher.config.files:
            stored = load_file(locate(self.settings.teacher) / WEIGHTS_FILE)
            shapes = {name: parameter.shape for name, parameter in self.network.named_parameters()}
            shared = {name: tensor for name, tensor in stored.items() if tensor.shape == shapes.get(name)}
            self.network.load_state_dict(shared, strict=False)

    def _distillation(self, data: TrainingData) -> Callable[[list[Example], Random], list[Example]]:
        """Load or train the teacher, and return the function that gives an epoch's crops its soft targets."""
        with torch.random.fork_rng([]):  # Training a teacher must not move the student's random state.
            teacher = load_or_train_part(self, self.settings.teacher, data, "teacher")
        self.config.inherit([teacher.config])
        if not data.earlier:
            self._start_from_teacher(teacher)
        teacher.cache_features = False  # No crop is read twice.
        return partial(add_soft_targets, teacher, self.settings.taught)

    def _with_noise(self, document: Document, rng: Random) -> Document:
        """Return the text, by chance with typing errors or a change of form."""
        settings = self.settings
        if rng.random() < settings.typos:
            document = with_typos(document, rng)
        if settings.prose and rng.random() < _FORM_CHANGES_PER_TYPO * settings.typos:
            document = with_form_changed(document, rng)
        return document

    def prepare(self, data: TrainingData) -> Sampler:
        """Add noise to the training texts, encode them, and return the sampler of each epoch's crops."""
        settings = self.settings
        if settings.packed and settings.int4:
            # The embeddings are frozen, so they are quantized first, and the layers above learn to live with that.
            sample = self.encode(evenly_spaced(data.train, _TOKEN_COUNT_TEXTS))
            ids = torch.cat([example.inputs["ids"] for example in sample])
            for member in self.network.members:
                member.quantize_embeddings(ids)

        rng = Random(self.config.seed)
        documents = [self._with_noise(document, rng) for document in data.train]
        examples = self.examples(replace(data, train=documents))
        # A teacher has a tokenizer of its own, so each example carries its words.
        examples = [replace(example, words=text.words) for example, text in zip(examples, documents, strict=True)]
        earlier_domains = data.earlier.config.domains if data.earlier else ()
        mining = None
        if settings.mined:
            origins = [(f"group {document.group}", str(document.fields.get("domain"))) for document in documents]
            mining = Mining(settings.mined, self._hardness, origins, first_epoch=0 if data.earlier else 1)
        return Sampler(
            examples,
            weights=sampling_weights(settings, data.train, earlier_domains) if settings.draws else None,
            draws=settings.draws,
            splices=settings.splices,
            crop=(settings.crop // 2 + 1, settings.crop),
            anywhere=_CROPS_ANYWHERE[settings.head],
            all_machine=_ALL_MACHINE_CROPS[settings.head],
            joints=settings.joints,
            mining=mining,
            distil=self._distillation(data) if settings.teacher else None,
            teacher_delay=settings.teacher_delay,
        )

    def _is_served_in_onnx(self) -> bool:
        """Whether loading the saved model gives ONNX graphs in place of the network that was trained."""
        settings = self.settings
        if settings.packed or settings.runtime == "onnx":  # These are served on the CPU, whatever trained them.
            return True
        width = self.store.backbone.config.hidden_size
        return settings.in_int8 and wants_onnx(settings.runtime, settings.precision, self.torch_device, width)

    def _fp32_copy(self) -> "FineTuned":
        """Return the trained model as loading builds it for an export. Training may have rounded its backbone."""
        copy = FineTuned(self.settings.model_copy(update={"precision": "fp32"}), self.config, "cpu")
        copy._restore(self._tensors_on_cpu(), Path(WEIGHTS_FILE))
        copy.settings = self.settings
        return copy

    def fit(self, data: TrainingData) -> None:
        """Train, and then export the network if it will be served in ONNX.

        Calibration follows, and must see the logits that users will: int8 on a CPU differs from bf16 on a GPU.
        """
        super().fit(data)
        if self._is_served_in_onnx():
            self._export_folder = TemporaryDirectory()
            export_network(self if self.settings.packed else self._fp32_copy(), Path(self._export_folder.name))
            self.onnx_network = OnnxNetwork(Path(self._export_folder.name), self.settings)

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        return self.onnx_network.estimate(documents) if self.onnx_network else super().estimate(documents)

    def save_state(self, folder: Path) -> None:
        if self.settings.packed:
            for path in Path(self._export_folder.name).iterdir():
                shutil.copyfile(path, folder / path.name)
        else:
            super().save_state(folder)
