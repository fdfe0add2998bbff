"""`encoder`: any Hub encoder, fine-tuned on the boundary distribution itself."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Annotated, Any, ClassVar

import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from semeval_c.features.backbones import Pretrained
from semeval_c.features.devices import compute_dtype, mixed_precision
from semeval_c.models.neural.finetuned import FineTunedModel, FineTuningSettings
from semeval_c.models.neural.model import Epochs
from semeval_c.models.settings import Rate, Share, Weight
from semeval_c.nn.batching import Batch, Example, with_glued
from semeval_c.nn.layers import DilatedConvolutions, EvidenceNetwork
from semeval_c.nn.token_cues import TokenCues, cue_inputs
from semeval_c.text.document import Document, Variant
from semeval_c.text.subwords import tokenize, windows

_HEAD_WIDTH = 64
_WINDOWS_AT_ONCE = 32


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

    backbone: str = "FacebookAI/roberta-base"
    backbone_layers: NonNegativeInt = 8
    # The embeddings and this many layers stay as they are, which saves their backward pass.
    frozen_layers: NonNegativeInt = 2
    backbone_dropout: Rate = 0.0
    variant: Variant = "normalized"
    # Tokens read at once. A longer text is covered by windows that overlap by a quarter.
    window: Annotated[int, Field(ge=8)] = 320
    # Train on random parts of at most this many words.
    crop: PositiveInt = 150
    # The share of those parts taken anywhere in a text; the others hold its boundary.
    crops_anywhere: Share = 0.1
    splices: Weight = 0.25
    phrase_buckets: PositiveInt = 1_000_003
    epochs: PositiveInt = 5
    batch_size: PositiveInt = 8
    learning_rate: PositiveFloat = 1e-4
    average_epochs: Weight = 1.5
    unit_loss: Weight = 4.0
    distance_loss: Weight = 0.5
    # Find the two authors' levels of evidence in each text, which holds up on other kinds of text.
    adaptive: bool = True


def _freeze(model: Any, layers: int) -> None:
    depth = model.config.num_hidden_layers
    stack = next((m for m in model.modules() if isinstance(m, nn.ModuleList) and len(m) == depth), None)
    if layers and stack is not None:
        model.requires_grad_(False)
        stack[min(layers, depth - 1) :].requires_grad_(True)


def _to_autocast_dtype(module: nn.Module, inputs: object, states: Tensor) -> Tensor:
    """Left in fp32, the embeddings would pull the attention mask and every residual sum up with them."""
    kind = states.device.type
    return states.to(torch.get_autocast_dtype(kind)) if torch.is_autocast_enabled(kind) else states


class EncoderNetwork(EvidenceNetwork):
    head_rate_factor = 10.0

    def __init__(self, backbone: Pretrained, settings: EncoderSettings, weights: bool) -> None:
        super().__init__(_HEAD_WIDTH, settings.unit_loss, settings.distance_loss, settings.adaptive)
        self.backbone, self.precision = backbone, settings.precision
        self.window = backbone.capacity(settings.window)
        self.model = backbone.model(torch.device("cpu"), weights=weights)
        _freeze(self.model, settings.frozen_layers)
        for module in self.model.modules():
            if isinstance(module, nn.Dropout):
                module.p = settings.backbone_dropout
        if hasattr(self.model, "embeddings"):
            self.model.embeddings.register_forward_hook(_to_autocast_dtype)
        self.projection = nn.Linear(backbone.config.hidden_size, _HEAD_WIDTH)
        self.tallies = TokenCues(settings.phrase_buckets, _HEAD_WIDTH)
        self.context = DilatedConvolutions(_HEAD_WIDTH, layers=3, dropout=0.1)

    def rate_factor(self, parameter_name: str) -> float:
        return 1.0 if parameter_name.startswith("model.") else self.head_rate_factor

    def states(self, batch: Batch) -> Tensor:
        ids, margin, offset = batch.inputs["ids"], self.window // 8, len(self.backbone.wrapping[0])
        pending = [
            (row, window)
            for row, length in enumerate(batch.lengths.tolist())
            for window in windows(length, self.window, margin, margin)
        ]
        states = self.projection.bias.expand(*ids.shape, -1).clone()
        for first in range(0, len(pending), _WINDOWS_AT_ONCE):
            some = pending[first : first + _WINDOWS_AT_ONCE]
            inputs = self.backbone.inputs([ids[row, window.tokens] for row, window in some])
            with mixed_precision(ids.device, self.precision):
                hidden = self.model(**inputs).last_hidden_state
            for (row, window), read in zip(some, self.projection(hidden.float()), strict=True):
                states[row, window.tokens][window.kept] = read[offset:][window.kept]
        return self.context(states + self.tallies(batch), batch.mask)


class Encoder(FineTunedModel[EncoderSettings]):
    settings_type = EncoderSettings

    @property
    def batch_units(self) -> int:
        return 1 if self.torch_device.type == "cpu" else super().batch_units

    def build(self) -> EncoderNetwork:
        return EncoderNetwork(self.backbone, self.settings, self.from_pretrained)

    def ready(self) -> None:
        """Mixed precision would convert the weights again for every text."""
        for member in self.network.members:
            member.model.to(compute_dtype(self.torch_device, self.settings.precision))

    def encode(self, documents: Sequence[Document]) -> list[Example]:
        texts = tokenize(self.backbone.tokenizer, documents, self.settings.variant)
        return [
            Example(
                {"ids": torch.from_numpy(tokens.ids), **cue_inputs(tokens, self.settings.phrase_buckets)},
                torch.from_numpy(tokens.cuts),
                document.label or 0,
            )
            for document, tokens in zip(documents, texts, strict=True)
        ]

    def crop(self, example: Example, rng: Random) -> Example:
        method = example.crop_anywhere if rng.random() < self.settings.crops_anywhere else example.crop_round_label
        return method(rng, self.settings.crop // 2 + 1, self.settings.crop)

    def prepare(self, documents: Sequence[Document]) -> Epochs:
        originals = self.tallied(documents)
        return lambda rng: [self.crop(e, rng) for e in with_glued(originals, self.settings.splices, rng)]
