"""The settings of `surprisal`, and its network: a small tagger over frozen language models' hidden states.

It is a linear projection, n-gram count features and dilated convolutions.
"""

from typing import ClassVar, Self

import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn

from semeval_c.backbones.devices import compute_dtype
from semeval_c.models.nn.batching import Batch
from semeval_c.models.nn.blocks import DilatedConvolutions, VariationalDropout, masked_mean
from semeval_c.models.nn.heads import Head
from semeval_c.models.nn.network import Network
from semeval_c.models.nn.ngram_counts import BucketsSetting, TokenNgramFeatures
from semeval_c.models.settings import (
    AdaptiveSetting,
    PrecisionSetting,
    Presets,
    Rate,
    RuntimeSetting,
    Share,
    SplicesSetting,
    VariantSetting,
    Weight,
    split_commas,
)
from semeval_c.models.taggers.familiarity import FamiliaritySettings

# With `token_scores`, the network reads a token's first so many scores: surprisal, entropy and log rank.
_INPUT_SCORES = 3
# Beside the loss on the boundary: the weights of the token tagging loss and of the distance loss (see `heads.py`).
_TAGGING_LOSS_WEIGHT = 2.0
_DISTANCE_LOSS_WEIGHT = 0.5
# The dropout on the frozen features is light, since `noise` does most of the regularizing.
_FEATURE_DROPOUT = 0.1


class SurprisalSettings(FamiliaritySettings):
    presets: ClassVar[Presets] = {
        "fast": {"backbone": "distilbert/distilgpt2", "layer": "4"},
        "roft": {
            "backbone": "openai-community/gpt2,FacebookAI/roberta-base",
            "layer": "8,6",
            "token_scores": True,
            "pooling": False,
            "cascade": False,
            "character_epochs": 0,
            "int8": False,
            "phrase_buckets": 1,  # One bucket tells nothing, which switches the counts off.
            "phrase_dropout": 0,
            "noise": 3.0,
            "judged": 300,
            "splices": 0,
            "crop": 4000,
            "epochs": 8,
            "networks": 1,
            "refit": 0,
        },
    }

    networks: PositiveInt = 2
    epochs: PositiveInt = 24
    judged: NonNegativeInt = 0
    refit: Share = 0.33
    learning_rate: PositiveFloat = 2e-3
    backbone: str = Field(default="FacebookAI/roberta-base", description="Frozen language models")
    layer: str = Field(
        default="6",
        pattern=r"^[1-9]\d*(,[1-9]\d*)*$",
        coerce_numbers_to_str=True,
        description="The hidden layer to read: one for all backbones, or one for each",
    )
    cascade: bool = Field(default=True, description="Let a `light` model choose which words the backbones read")
    pooling: bool = Field(default=True, description="On unfamiliar text, also look for a step in the token scores")
    scorer: str = Field(default="", description="For token scores; if empty, a causal first backbone or distilgpt2")
    repetition: bool = Field(default=True, description="Let the token scores allow for a repetition penalty")
    token_scores: bool = Field(default=False, description="Feed the network each token's surprisal, entropy and rank")
    phrase_buckets: BucketsSetting = "auto"
    phrase_dropout: Rate = Field(
        default=0.35, description="Share of texts without n-gram counts; over 0, OOD texts too"
    )
    variant: VariantSetting = "normalized"
    precision: PrecisionSetting = "auto"
    runtime: RuntimeSetting = "auto"
    int8: bool = Field(default=True, description="In ONNX Runtime, use int8, except in a backbone that also scores")
    width: PositiveInt = Field(default=64, description="Size of each token's vector after the projection")
    layers: PositiveInt = Field(default=4, description="Number of dilated convolutions")
    dropout: Rate = Field(default=0.1, description="Dropout in the convolutions")
    noise: Weight = Field(default=2.0, description="Gaussian noise on the hidden states, in standard deviations")
    mean_dropout: Share = Field(default=0.5, description="Share of training texts that do not see their mean vector")
    splices: SplicesSetting = 0.5
    crop: PositiveInt = Field(default=320, description="Train on random crops of at most so many words")
    adaptive: AdaptiveSetting = True

    @property
    def backbone_layers(self) -> list[int]:
        """The layer of each backbone."""
        layers = [int(layer) for layer in split_commas(self.layer)]
        n_backbones = len(split_commas(self.backbone))
        return layers * n_backbones if len(layers) == 1 else layers[:n_backbones]

    @model_validator(mode="after")
    def _check_a_layer_for_each_backbone(self) -> Self:
        if not 0 < len(split_commas(self.backbone)) == len(self.backbone_layers):
            raise ValueError("backbone must name a model, and layer must give one number, or one for each")
        return self


class Projection(nn.Module):
    """Standardises the wide frozen features, adds dropout and Gaussian noise in training, and projects them."""

    centre: Tensor
    scale: Tensor

    def __init__(self, settings: SurprisalSettings, hidden_size: int, width: int) -> None:
        super().__init__()
        self.noise = settings.noise
        self.precision = settings.precision
        self.register_buffer("centre", torch.zeros(hidden_size))
        self.register_buffer("scale", torch.ones(hidden_size))
        self.weight = nn.Parameter(torch.randn(hidden_size, width) * 0.3)
        self.dropout = VariationalDropout(_FEATURE_DROPOUT)

    def forward(self, features: Tensor) -> Tensor:
        """Map (texts, tokens, hidden size) to (texts, tokens, width)."""
        # Scaling, dropout and noise are linear, so they are applied to the weights and to the narrow result,
        # which costs a fraction of applying them to the features.
        weight = self.weight / len(self.weight) ** 0.5
        text_scales = self.dropout(self.scale.expand(len(features), 1, -1))
        text_weights = text_scales.transpose(1, 2) * weight  # (texts, hidden size, width)
        dtype = compute_dtype(features.device, self.precision if self.training else "fp32")
        projected = (features.to(dtype) @ text_weights.to(dtype)).float() - self.centre[None] @ text_weights
        if self.training and self.noise:
            # White noise on the features has this covariance once it is projected.
            covariance = weight.T @ weight + 1e-5 * torch.eye(weight.shape[1], device=weight.device)
            projected = projected + self.noise * torch.randn_like(projected) @ torch.linalg.cholesky(covariance).T
        return projected


class SurprisalNetwork(Network):
    """Tags tokens from frozen hidden states. The names of its buffers and submodules are those of stored tensors."""

    # The least share of known n-grams with which a text counts as in distribution.
    familiar: Tensor
    # (2, 2): the ranges of the two OOD signals on the held-out texts, against which a new text gets its OOD score.
    familiar_ranges: Tensor

    def __init__(self, settings: SurprisalSettings, hidden_size: int) -> None:
        super().__init__()
        self.head = Head(settings.width, _TAGGING_LOSS_WEIGHT, _DISTANCE_LOSS_WEIGHT, adaptive=settings.adaptive)
        self.mean_dropout = settings.mean_dropout
        self.phrase_dropout = settings.phrase_dropout
        self.register_buffer("familiar", torch.zeros(()))
        self.register_buffer("familiar_ranges", torch.zeros(2, 2))
        self.projection = Projection(settings, hidden_size, settings.width)
        self.token_scores = nn.Linear(_INPUT_SCORES, settings.width) if settings.token_scores else None
        self.tallies = TokenNgramFeatures(int(settings.phrase_buckets), settings.width)
        # It reads the text's mean vector.
        self.level = nn.Linear(settings.width, settings.width, bias=False)
        self.context = DilatedConvolutions(settings.width, settings.layers, settings.dropout)

    def _uses_counts(self, batch: Batch) -> Tensor | float:
        """Return whether each text gets its n-gram counts, (texts, 1, 1). They mislead on OOD text."""
        if not self.phrase_dropout:
            return 1.0
        known_share = masked_mean(self.tallies.known(batch.inputs), batch.mask)[:, None, None]
        if self.training:
            return torch.rand_like(known_share) >= self.phrase_dropout
        return known_share >= self.familiar

    def states(self, batch: Batch) -> Tensor:
        vectors = self.projection(batch.inputs["hidden"]) + self.tallies(batch.inputs, self._uses_counts(batch))
        if self.token_scores is not None:
            scores = batch.inputs["scores"][..., :_INPUT_SCORES].float()
            vectors = vectors + self.token_scores(scores / 2 - 1.5)  # They are 0 to about 10.
        # A text's mean vector mostly tells its domain. It is taken off, and given back through a layer of its own
        # that training often drops, so that the network learns to rely on differences within the text.
        mean = masked_mean(vectors, batch.mask)[:, None]
        sees_mean: Tensor | bool = self.mean_dropout < 1
        if self.training:
            sees_mean = torch.rand_like(mean[..., :1]) >= self.mean_dropout
        return self.context(vectors - mean + self.level(mean) * sees_mean, batch.mask)
