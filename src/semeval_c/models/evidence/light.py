"""`light`: a fast word-level network that needs no download."""

from collections.abc import Sequence
from itertools import accumulate

import torch
from pydantic import PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from semeval_c.models.base import TrainingData
from semeval_c.models.nn.batching import Batch, Example
from semeval_c.models.nn.blocks import DilatedConvolutions, SharedDropout
from semeval_c.models.nn.heads import Head
from semeval_c.models.nn.model import NeuralModel
from semeval_c.models.nn.network import Network
from semeval_c.models.nn.phrase_counts import Buckets, PhraseCounts, size_table
from semeval_c.models.nn.sampler import Sampler
from semeval_c.models.settings import Rate, Share, TrainingSettings, Weight
from semeval_c.text.document import Document, Variant
from semeval_c.text.lexical import IDENTITY_COLUMNS, PHRASE_COLUMNS, phrases, word_features


class LightSettings(TrainingSettings):
    epochs: PositiveInt = 8
    learning_rate: PositiveFloat = 3e-3
    variant: Variant = "normalized"
    buckets: PositiveInt = 8192
    phrase_buckets: Buckets = "auto"
    width: PositiveInt = 48
    layers: PositiveInt = 4
    dropout: Rate = 0.2
    word_dropout: Rate = 0.8
    # New splices in each epoch, for each training text.
    splices: Weight = 1.0
    # The share of the crops that open with words of another human text.
    joints: Share = 0.2
    unit_loss: Weight = 2.0
    distance_loss: Weight = 0.5
    # Find the two authors' mean evidence in each text, which holds up on other kinds of text.
    adaptive: bool = True


class LightNetwork(Network):
    def __init__(self, settings: LightSettings) -> None:
        super().__init__()
        self.head = Head(settings.width, settings.unit_loss, settings.distance_loss, adaptive=settings.adaptive)
        self.word_dropout = settings.word_dropout
        self.embeddings = nn.Parameter(torch.randn(settings.buckets, settings.width) * 0.02)
        self.tallies = PhraseCounts(int(settings.phrase_buckets), PHRASE_COLUMNS, settings.width)
        self.dropout = SharedDropout(settings.dropout)
        self.context = DilatedConvolutions(settings.width, settings.layers, settings.dropout)

    def states(self, batch: Batch) -> Tensor:
        rows = batch.inputs["features"]
        weights = torch.ones_like(rows, dtype=torch.float32)
        weights[..., :IDENTITY_COLUMNS] = functional.dropout(weights[..., :1], self.word_dropout, self.training)
        vectors = functional.embedding_bag(
            rows.flatten(0, 1), self.embeddings, mode="sum", per_sample_weights=weights.flatten(0, 1)
        )
        return self.context(
            self.dropout(vectors.unflatten(0, batch.mask.shape) + self.tallies(batch.inputs)), batch.mask
        )


class Light(NeuralModel[LightSettings]):
    settings_type = LightSettings

    def build(self) -> LightNetwork:
        return LightNetwork(self.settings)

    def encode(self, documents: Sequence[Document]) -> list[Example]:
        return [self._encode(document) for document in documents]

    def _encode(self, document: Document) -> Example:
        units = document.variant(self.settings.variant)
        cuts: Sequence[int] = range(len(units) + 1)
        if self.settings.variant == "normalized":
            # A word may hold several units or none, so that the units are the same under any layout.
            cuts = list(accumulate((word.count(" ") + 1 if word else 0 for word in units), initial=0))
            units = " ".join(units).split() or [""]
        inputs = {
            "features": torch.from_numpy(word_features(units, self.settings.buckets)),
            "phrases": torch.from_numpy(phrases(units, int(self.settings.phrase_buckets))),
        }
        return Example.of(document, inputs, torch.tensor(cuts))

    def fit(self, data: TrainingData) -> None:
        size_table(self, data, PHRASE_COLUMNS)
        super().fit(data)

    def prepare(self, data: TrainingData) -> Sampler:
        return Sampler(self.examples(data), splices=self.settings.splices, crop=(60, 300), joints=self.settings.joints)
