"""`surprisal`: a small network over frozen language models."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from random import Random
from typing import Annotated, Self

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt, model_validator
from torch import Tensor, nn
from torch.nn import functional

from semeval_c.data.augment import resplice
from semeval_c.features.devices import Precision, mixed_precision
from semeval_c.features.language_model import LanguageModel
from semeval_c.features.lexical import REPEAT_BUCKETS, REPEAT_ORDERS, repeats
from semeval_c.models.base import Backbone
from semeval_c.models.batching import Batch, Example
from semeval_c.models.layers import DilatedConvolutions, EvidenceNetwork, SharedDropout, masked_mean
from semeval_c.models.neural import Epochs, NeuralModel
from semeval_c.models.settings import Rate, Share, TrainingSettings, Weight, items
from semeval_c.text.document import Document, Variant
from semeval_c.text.subwords import tokenize


class SurprisalSettings(TrainingSettings):
    epochs: PositiveInt = 16
    learning_rate: PositiveFloat = 2e-3
    # One backbone or several, and the layer to read from each.
    backbone: str = "distilbert/distilgpt2"
    layer: Annotated[str, Field(pattern=r"^[1-9]\d*(,[1-9]\d*)*$", coerce_numbers_to_str=True)] = "4"
    # Add each token's surprisal, entropy and rank under the first backbone, which must then be causal.
    token_scores: bool = False
    variant: Variant = "normalized"
    precision: Precision = "auto"
    width: PositiveInt = 64
    layers: PositiveInt = 4
    feature_dropout: Rate = 0.3
    dropout: Rate = 0.1
    noise: Weight = 0.0
    mean_dropout: Share = 0.5
    splices: Weight = 0.0
    glue: Weight = 0.0
    crop_share: Share = 0.7
    unit_loss: Weight = 2.0
    distance_loss: Weight = 0.5

    @model_validator(mode="after")
    def _one_layer_a_backbone(self) -> Self:
        if len(items(self.layer)) != len(items(self.backbone)):
            raise ValueError("backbone and layer must list the same number of values")
        return self


class SurprisalNetwork(EvidenceNetwork):
    centre: Tensor
    scale: Tensor

    def __init__(self, settings: SurprisalSettings, features: int) -> None:
        super().__init__(settings.width, settings.unit_loss, settings.distance_loss)
        self.settings = settings
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("scale", torch.ones(features))
        self.projection = nn.Parameter(torch.randn(features, settings.width) * 0.3)
        self.level = nn.Linear(settings.width, settings.width, bias=False)
        self.repeats = nn.Embedding(REPEAT_ORDERS * REPEAT_BUCKETS, settings.width)
        nn.init.zeros_(self.repeats.weight)
        self.feature_dropout = SharedDropout(settings.feature_dropout)
        self.context = DilatedConvolutions(settings.width, settings.layers, settings.dropout)

    def states(self, batch: Batch) -> Tensor:
        features = batch.inputs["features"]
        # Scaling, dropout and centring are linear, so they are done to the weights and to the narrow
        # result, and not to the wide features.
        gain = self.feature_dropout(self.scale.expand(len(features), 1, -1)).transpose(1, 2)
        weights = gain * self.projection / len(self.scale) ** 0.5
        precision = self.settings.precision if self.training else "fp32"
        with mixed_precision(features.device, precision):
            projected = (features if torch.is_autocast_enabled(features.device.type) else features.float()) @ weights
        projected = projected.float() - self.centre[None] @ weights
        if self.training and self.settings.noise:
            square = self.projection.T @ self.projection / len(self.scale)
            root = torch.linalg.cholesky(square + 1e-5 * torch.eye(len(square), device=square.device))
            projected = projected + self.settings.noise * torch.randn_like(projected) @ root.T
        mean = masked_mean(projected, batch.mask)[:, None]
        level = self.level(mean)
        if self.settings.mean_dropout == 1:
            level = level * 0
        elif self.training:
            level = level * (torch.rand_like(level[..., :1]) >= self.settings.mean_dropout)
        states = projected - mean + level + self.repeats(batch.inputs["repeats"]).sum(2)
        return self.context(states, batch.mask)


class Surprisal(NeuralModel[SurprisalSettings]):
    settings_type = SurprisalSettings
    network: SurprisalNetwork
    keep_features = True

    @cached_property
    def readers(self) -> list[LanguageModel]:
        settings = self.settings
        wanted = self.card.backbones or [Backbone(id=name) for name in items(settings.backbone)]
        readers = [
            LanguageModel(
                backbone.id,
                self.torch_device,
                layer=int(layer),
                scores=settings.token_scores and number == 0,
                revision=backbone.revision,
                precision=settings.precision,
            )
            for number, (backbone, layer) in enumerate(zip(wanted, items(settings.layer), strict=True))
        ]
        self.card.backbones = [Backbone(id=r.backbone.name, revision=r.backbone.revision) for r in readers]
        return readers

    def build(self) -> SurprisalNetwork:
        return SurprisalNetwork(self.settings, sum(reader.width for reader in self.readers))

    def encode(self, documents: Sequence[Document]) -> list[Example]:
        first, *others = self.readers
        tokens = tokenize(first.backbone.tokenizer, documents, self.settings.variant)
        features = first.features(tokens, keep=self.keep_features)
        for reader in others:
            theirs = tokenize(reader.backbone.tokenizer, documents, self.settings.variant)
            for number, rows in enumerate(reader.features(theirs, keep=self.keep_features)):
                # Each of the first backbone's tokens takes the row of the token that ends with or after it.
                nearest = np.searchsorted(theirs[number].ends, tokens[number].ends)
                padded = np.concatenate([rows, np.zeros((1, reader.width), rows.dtype)])
                features[number] = np.concatenate([features[number], padded[nearest]], axis=1)
        return [
            Example(
                {"features": torch.from_numpy(rows), "repeats": torch.from_numpy(repeats(text.ids.astype(np.uint64)))},
                torch.from_numpy(text.cuts),
                document.label or 0,
            )
            for document, text, rows in zip(documents, tokens, features, strict=True)
        ]

    def prepare(self, documents: Sequence[Document]) -> Epochs:
        settings = self.settings
        examples = self.encode(documents)
        sample = torch.cat([e.inputs["features"][:200] for e in examples[:: len(examples) // 200 + 1]]).float()
        if len(sample) > 1:
            self.network.centre.copy_(sample.mean(0))
            self.network.scale.copy_(1 / sample.std(0).clamp(min=1e-2))
        spliced = resplice(documents, round(settings.splices * len(documents)), Random(self.card.seed))
        examples += [replace(example, real_joint=False) for example in self.encode(spliced)]

        def glue(a: Example, b: Example) -> Example:
            ca, cb = int(a.cuts[a.label]), int(b.cuts[b.label])
            inputs = {n: torch.cat([a.inputs[n][:ca], b.inputs[n][cb:]]) for n in a.inputs}
            return Example(inputs, torch.cat([a.cuts[: a.label], b.cuts[b.label :] - cb + ca]), a.label, real_joint=False)

        def draw(rng: Random) -> list[Example]:
            glued = [glue(*rng.sample(examples, 2)) for _ in range(round(settings.glue * len(examples)))]
            return [e.crop_round_label(rng, 40, 250) if rng.random() < settings.crop_share else e.crop_round_label(rng, 400, 400) for e in examples + glued]

        return draw
