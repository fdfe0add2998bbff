"""`baseline`: the organisers' token classifier."""

import sys
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn import functional

from semeval_c.backbones.devices import cast_parameters, compute_dtype, mixed_precision
from semeval_c.backbones.running import Precision
from semeval_c.decoding.boundary import Estimate, softmax
from semeval_c.decoding.outputs import LOG_ODDS, Array, Decoder, between_cuts
from semeval_c.models.nn.backbones import BackboneStore
from semeval_c.models.nn.batching import Batch, Example
from semeval_c.models.nn.heads import unit_loss
from semeval_c.models.nn.model import NeuralModel
from semeval_c.models.nn.network import Network
from semeval_c.models.nn.windowing import read_in_windows
from semeval_c.models.settings import Rate, TrainingSettings, Weight
from semeval_c.progress import log
from semeval_c.text.document import Document, Variant
from semeval_c.text.subwords import PLAIN_TEXT


class BaselineSettings(TrainingSettings):
    """The organisers' recipe; where it is silent, the defaults of transformers' Trainer."""

    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {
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

    backbone: str = "allenai/longformer-base-4096"
    backbone_layers: NonNegativeInt = 0
    max_tokens: Annotated[int, Field(ge=8)] = 1024
    # Read a longer text in overlapping windows of that size, where the organisers cut it.
    windows: bool = False
    # Answer with the first token tagged machine, however stray; or else with the boundary that best fits all tags.
    first_tag: bool = True
    padding: Literal["max", "batch"] = "max"
    variant: Variant = "raw"
    precision: Precision = "fp32"
    epochs: PositiveInt = 10
    batch_size: PositiveInt = 32
    # A whole batch would need about 60 GB.
    texts_at_once: NonNegativeInt = 2
    learning_rate: PositiveFloat = 5e-5
    weight_decay: Weight = 0.0
    warmup: Rate = 0.0
    average_epochs: Weight = 0.0
    patience: NonNegativeInt = 0


class TokenClassifier(Network):
    def __init__(self, store: BackboneStore, settings: BaselineSettings, device: torch.device) -> None:
        super().__init__()
        self.backbone, self.settings, kind = store.backbone, settings, "AutoModelForTokenClassification"
        self.backbone.config.num_labels = 2
        self.model = self.backbone.model(device, kind, weights=store.has_weights)

    @property
    def decoder(self) -> Decoder:
        return Decoder(weight=1.0)

    def finish(self) -> None:
        """Mixed precision would convert the weights again for every text."""
        cast_parameters(self.model, compute_dtype(self.model.device, self.settings.precision))

    def outputs(self, batch: Batch) -> Tensor:
        """Each token's log odds of being a machine's, and no local term."""

        def odds(ids: Tensor, mask: Tensor) -> Tensor:
            with mixed_precision(ids.device, self.settings.precision):
                return self.model(input_ids=ids, attention_mask=mask).logits.float().diff()

        most = self.settings.max_tokens
        size, pad_to = self.backbone.capacity(most), most if self.settings.padding == "max" else 0
        return functional.pad(read_in_windows(self.backbone, batch, size, odds, 1, pad_to), (0, 1))

    def forward(self, batch: Batch) -> Tensor:
        # Every token counts the same, whichever text it is in.
        return unit_loss(self.outputs(batch)[..., LOG_ODDS], batch) * batch.lengths / max(batch.mean_length, 1)


class Baseline(NeuralModel[BaselineSettings]):
    """Its candidates are tokens, and its answer is the word of one."""

    settings_type = BaselineSettings
    store: BackboneStore
    by_words = False

    def backbone_store(self) -> BackboneStore:
        return BackboneStore(self.card, self.settings.backbone, self.settings.backbone_layers, embedded=True)

    @property
    def batch_units(self) -> int:
        return 1 if self.torch_device.type == "cpu" else 4096

    def build(self) -> TokenClassifier:
        return TokenClassifier(self.store, self.settings, self.torch_device)

    def _tokens(self, document: Document) -> tuple[list[int], NDArray[np.int64]]:
        """The ids, each word tokenised alone, and each token's word."""
        words = self.store.backbone.tokenizer(document.variant(self.settings.variant), **PLAIN_TEXT)["input_ids"]
        return [token for word in words for token in word], np.repeat(np.arange(len(words)), list(map(len, words)))

    def encode(self, documents: Sequence[Document]) -> list[Example]:
        limit = sys.maxsize if self.settings.windows else self.store.backbone.capacity(self.settings.max_tokens)
        examples, cut = [], 0
        for document in documents:
            ids, words = self._tokens(document)
            cut += len(ids) > limit
            kept = torch.tensor(ids[:limit], dtype=torch.long)
            label = int(np.searchsorted(words[:limit], document.label or 0))
            examples.append(Example({"ids": kept}, torch.arange(len(kept) + 1), label))
        if cut:
            log.warning(f"{cut:,} of {len(documents):,} texts are cut at {limit:,} tokens; the rest is not read.")
        return examples

    def read(self, document: Document, scores: Array, evidence: Array, switches: Array | None) -> Estimate:
        words = np.append(self._tokens(document)[1], document.n_words)[: len(scores)]
        label = int(words[np.append(np.diff(scores) < 0, True).argmax()]) if self.settings.first_tag else None
        probabilities = np.bincount(words, softmax(scores), document.n_words + 1).astype(np.float64)
        cuts = np.searchsorted(words[:-1], np.arange(document.n_words + 1))
        return Estimate(probabilities, label, between_cuts(evidence, cuts))
