"""`baseline`: the organisers' baseline for SemEval-2024 Task 8, subtask C (Wang et al., 2024).

It fine-tunes a transformer, by default Longformer, as a two-class token classifier, and predicts the word of the
first token that is tagged as machine-written. The defaults follow their code, which tokenizes each word alone, and
cuts and pads every text to 1,024 tokens. A trained one is stored as a checkpoint that transformers opens by itself.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from semeval_c.backbones.devices import cast_parameters, compute_dtype, mixed_precision
from semeval_c.backbones.pretrained import Pretrained
from semeval_c.decoding.boundary import Estimate, softmax
from semeval_c.decoding.outputs import LOG_ODDS, Array, BoundaryDecoder, mean_by_word
from semeval_c.models.base import WEIGHTS_FILE
from semeval_c.models.baselines.checkpoint import save_checkpoint
from semeval_c.models.config import CHECKPOINT_FOLDER
from semeval_c.models.nn.backbones import BackboneStore
from semeval_c.models.nn.batching import Batch, Example
from semeval_c.models.nn.heads import tagging_loss
from semeval_c.models.nn.model import NeuralModel
from semeval_c.models.nn.network import Network
from semeval_c.models.nn.windowing import read_in_windows
from semeval_c.models.settings import NetworkSettings, PrecisionSetting, Presets, Rate, VariantSetting, Weight
from semeval_c.progress import log
from semeval_c.text.document import Document
from semeval_c.text.subwords import tokenize_words

# The tokens in an inference batch on a GPU, which are four of the recipe's padded texts.
_GPU_BATCH_TOKENS = 4096
# What comes before transformers' name for a tensor, in a seed ensemble of one.
_TENSOR_PREFIX = "members.0.model."


class BaselineSettings(NetworkSettings):
    """Defaults to the organisers' recipe, and where that is silent, to the defaults of transformers' Trainer."""

    presets: ClassVar[Presets] = {
        "paper": {},
        # The baseline that `make compare` shows. A fifth of the rows needs more steps than the recipe gives it.
        "roberta": {
            "backbone": "FacebookAI/roberta-base",
            "max_tokens": 512,
            "windows": True,
            "first_tag": False,
            "padding": "batch",
            "batch_size": 8,
            "precision": "auto",
        },
        "reduced": {
            "backbone": "distilbert/distilroberta-base",
            "padding": "batch",
            "epochs": 3,
            "batch_size": 8,
            "texts_at_once": 0,
            "precision": "auto",
        },
    }

    backbone: str = Field(default="allenai/longformer-base-4096", description="A pretrained encoder's Hub id or folder")
    backbone_layers: NonNegativeInt = Field(default=0, description="Keep only so many first layers; 0 keeps all")
    max_tokens: int = Field(default=1024, ge=8, description="Tokens read at once")
    windows: bool = Field(default=False, description="Read a longer text in overlapping windows, and do not cut it")
    first_tag: bool = Field(default=True, description="Answer with the first machine tag, not the best-fitting one")
    padding: Literal["max", "batch"] = Field(default="max", description="Pad to max_tokens, or to the batch's longest")
    variant: VariantSetting = "raw"
    precision: PrecisionSetting = "fp32"
    epochs: PositiveInt = 10
    batch_size: PositiveInt = 32
    # A whole batch would need about 60 GB.
    texts_at_once: NonNegativeInt = 2
    learning_rate: PositiveFloat = 5e-5
    weight_decay: Weight = 0.0
    warmup_ratio: Rate = 0.0
    ema_epochs: Weight = 0.0
    patience: NonNegativeInt = 0


class BaselineNetwork(Network):
    """Wraps transformers' token classification model, whose own classifier takes the place of a head."""

    def __init__(self, store: BackboneStore, settings: BaselineSettings, device: torch.device) -> None:
        super().__init__()
        self.backbone = store.backbone
        self.settings = settings
        self.backbone.config.num_labels = 2
        self.model = self.backbone.model(device, "AutoModelForTokenClassification", weights=store.has_weights)

    @property
    def decoder(self) -> BoundaryDecoder:
        return BoundaryDecoder(weight=1.0)

    def finish(self) -> None:
        """Cast the weights once, where mixed precision would convert them again for every text."""
        cast_parameters(self.model, compute_dtype(self.model.device, self.settings.precision))

    def outputs(self, batch: Batch) -> Tensor:
        """Return (texts, tokens, 2): each token's log odds of being a machine's, and a local boundary score of 0."""

        def run_windows(ids: Tensor, mask: Tensor) -> Tensor:
            with mixed_precision(ids.device, self.settings.precision):
                class_logits = self.model(input_ids=ids, attention_mask=mask).logits.float()
            return class_logits.diff()  # The machine class's less the human class's.

        size = self.backbone.capacity(self.settings.max_tokens)
        pad_to = self.settings.max_tokens if self.settings.padding == "max" else 0
        log_odds = read_in_windows(self.backbone, batch, size, run_windows, width=1, pad_to=pad_to)
        return functional.pad(log_odds, (0, 1))

    def forward(self, batch: Batch) -> Tensor:
        """Return each text's cross-entropy, weighted so that every token of the batch counts the same."""
        losses = tagging_loss(self.outputs(batch)[..., LOG_ODDS], batch)
        return losses * batch.lengths / max(batch.mean_length, 1)


class Baseline(NeuralModel[BaselineSettings]):
    """Places the boundary at a token, and predicts that token's word."""

    settings_type = BaselineSettings
    store: BackboneStore
    by_words = False

    def backbone_store(self) -> BackboneStore:
        return BackboneStore(self.config, self.settings.backbone, self.settings.backbone_layers, embedded=True)

    @property
    def batch_units(self) -> int:
        return 1 if self.torch_device.type == "cpu" else _GPU_BATCH_TOKENS

    def build(self) -> BaselineNetwork:
        return BaselineNetwork(self.store, self.settings, self.torch_device)

    def _tokenize(self, document: Document) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Tokenize each word alone, and return the token ids and each token's word index."""
        ids, word_offsets = tokenize_words(self.store.backbone.plain_tokenizer, document, self.settings.variant)
        return ids, np.repeat(np.arange(document.n_words), np.diff(word_offsets))

    def encode(self, documents: Sequence[Document]) -> list[Example]:
        limit = sys.maxsize if self.settings.windows else self.store.backbone.capacity(self.settings.max_tokens)
        examples = []
        truncated = 0
        for document in documents:
            ids, token_words = self._tokenize(document)
            if len(ids) > limit:
                truncated += 1
            kept_ids = torch.tensor(ids[:limit], dtype=torch.long)
            first_machine_token = int(np.searchsorted(token_words[:limit], document.label or 0))
            examples.append(Example({"ids": kept_ids}, torch.arange(len(kept_ids) + 1), first_machine_token))
        if truncated:
            log.warning(f"{truncated:,} of {len(documents):,} texts are cut at {limit:,} tokens; the rest is not read.")
        return examples

    def to_estimate(self, document: Document, scores: Array, logits: Array, transitions: Array | None) -> Estimate:
        _, token_words = self._tokenize(document)
        candidate_words = np.append(token_words, document.n_words)[: len(scores)]
        label = None
        if self.settings.first_tag:
            # A boundary's score falls past each token that is tagged machine. With no such token, the last one wins.
            tagged_machine = np.append(np.diff(scores) < 0, True)
            label = int(candidate_words[tagged_machine.argmax()])
        probabilities = np.bincount(candidate_words, softmax(scores), document.n_words + 1).astype(np.float64)
        word_offsets = np.searchsorted(candidate_words[:-1], np.arange(document.n_words + 1))
        return Estimate(probabilities, label, mean_by_word(logits, word_offsets))

    def save_state(self, folder: Path) -> None:
        if self.settings.networks > 1:  # No one checkpoint gives a seed ensemble's tags.
            super().save_state(folder)
            return
        tensors = {name.removeprefix(_TENSOR_PREFIX): tensor for name, tensor in self._tensors_on_cpu().items()}
        architecture = type(self.network.members[0].model).__name__
        checkpoint = folder / CHECKPOINT_FOLDER
        save_checkpoint(checkpoint, self.store.backbone, architecture, tensors, self.settings.max_tokens)

    def load_state(self, folder: Path) -> None:
        if not self.config.has_checkpoint:
            super().load_state(folder)
            return
        checkpoint = folder / CHECKPOINT_FOLDER
        self.store.backbone = Pretrained(str(checkpoint), verified=True)  # Loading has checked its files.
        self.store.has_weights = False
        tensors = load_file(checkpoint / WEIGHTS_FILE)
        self._restore({_TENSOR_PREFIX + name: tensor for name, tensor in tensors.items()}, checkpoint / WEIGHTS_FILE)
