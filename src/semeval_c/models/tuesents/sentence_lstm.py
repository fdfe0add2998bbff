"""`sentence-lstm`: the TueSents BiLSTM over each sentence's stylometry."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Annotated, Any, ClassVar

import numpy as np
import torch
from pydantic import Field, PositiveFloat, PositiveInt, field_validator
from torch import Tensor, nn

from semeval_c.decoding.boundary import Estimate, over_words, softmax
from semeval_c.decoding.outputs import Array
from semeval_c.models.base import TrainingData
from semeval_c.models.nn.batching import Batch, Example
from semeval_c.models.nn.blocks import masked_mean
from semeval_c.models.nn.model import NeuralModel
from semeval_c.models.nn.phrase_counts import PhraseCounts
from semeval_c.models.nn.sampler import Sampler
from semeval_c.models.settings import Rate, Weight, items
from semeval_c.models.tuesents.recurrent import PAPER, RecurrentNetwork, RecurrentSettings
from semeval_c.models.tuesents.stylometry import COLUMNS, FAMILIES, stylometry
from semeval_c.text.document import Document
from semeval_c.text.lexical import char_ngrams

_NGRAM_WIDTH = 16
_NGRAM_PARTS = 6


class SentenceSettings(RecurrentSettings):
    presets: ClassVar[Mapping[str, Mapping[str, Any]]] = {"paper": {**PAPER, "centred": False, "input_dropout": 0}}

    networks: PositiveInt = 5
    epochs: PositiveInt = 12
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 3e-3
    patience: Annotated[int, Field(ge=0)] = 0
    hidden: PositiveInt = 32
    splices: Weight = 1.0
    unit_loss: Weight = 1.0
    input_dropout: Rate = 0.2
    pipeline: str = "en_core_web_sm"
    families: str = ",".join(FAMILIES)
    # Take each text's own mean off its sentences' features.
    centred: bool = True
    # Count character n-grams in this many buckets; 0 is the published model, without them.
    ngram_buckets: Annotated[int, Field(ge=0)] = 0

    @field_validator("families")
    @classmethod
    def _known_families(cls, families: str) -> str:
        if not items(families) or not set(items(families)) <= set(FAMILIES):
            raise ValueError(f"list some of {', '.join(FAMILIES)}")
        return families

    @property
    def columns(self) -> list[str]:
        return [column for family in items(self.families) for column in FAMILIES[family]]


class SentenceNetwork(RecurrentNetwork):
    centre: Tensor
    scale: Tensor

    def __init__(self, settings: SentenceSettings) -> None:
        features = len(settings.columns)
        super().__init__(features + _NGRAM_WIDTH * bool(settings.ngram_buckets), settings, evidence_weight=1.0)
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("scale", torch.ones(features))
        self.dropout = nn.Dropout(settings.input_dropout)
        self.centred = settings.centred
        self.tallies = (
            PhraseCounts(settings.ngram_buckets, _NGRAM_PARTS, _NGRAM_WIDTH) if settings.ngram_buckets else None
        )

    def vectors(self, batch: Batch) -> Tensor:
        vectors = ((batch.inputs["features"] - self.centre) * self.scale).clamp(-5, 5)
        if self.centred:
            vectors = vectors - masked_mean(vectors, batch.mask)[:, None]
        vectors = self.dropout(vectors)
        return vectors if self.tallies is None else torch.cat([vectors, 4 * self.tallies(batch.inputs)], 2)


def _after_boundaries(examples: Sequence[Example], count: int, rng: Random) -> list[Example]:
    """Each is one text up to and with its boundary sentence, then the machine sentences of another."""
    mixed = [example for example in examples if example.label < example.last]
    pairs = ((rng.choice(mixed), rng.choice(mixed)) for _ in range(round(count * len(mixed) / len(examples))))
    return [replace(a.spliced(a.label + 1, b, b.label + 1), label=a.label, real_joint=a.real_joint) for a, b in pairs]


class SentenceLSTM(NeuralModel[SentenceSettings]):
    """Its candidates are sentences, and its answer is the middle word of the best one."""

    settings_type = SentenceSettings
    by_words = False

    def build(self) -> SentenceNetwork:
        return SentenceNetwork(self.settings)

    def encode(self, documents: Sequence[Document]) -> list[Example]:
        settings, examples = self.settings, []
        columns = [COLUMNS.index(column) for column in settings.columns]
        for document, table in zip(documents, stylometry(documents, settings.variant, settings.pipeline), strict=True):
            inputs = {"features": torch.from_numpy(table[:, columns])}
            if settings.ngram_buckets:
                sentences = document.sentences(settings.variant)
                inputs["phrases"] = torch.from_numpy(char_ngrams(sentences, settings.ngram_buckets))
            label = document.word_to_sentence(document.label or 0)
            examples.append(Example(inputs, torch.arange(document.n_sentences + 1), label))
        return examples

    def prepare(self, data: TrainingData) -> Sampler:
        examples = self.examples(data)
        if not data.earlier:
            rows = torch.cat([example.inputs["features"] for example in examples])
            spread = rows.std(0, correction=0)
            self.set_buffers({"centre": rows.mean(0), "scale": torch.where(spread > 1e-6, 1 / spread, 0)})
        return Sampler(examples, splices=self.settings.splices, splicer=_after_boundaries)

    def read(self, document: Document, scores: Array, evidence: Array, switches: Array | None) -> Estimate:
        words = np.repeat(evidence, np.diff([*document.sentence_starts, document.n_words]))
        label = document.middle_word(int(scores[:-1].argmax()))
        return Estimate(over_words(document, softmax(scores)), label, words if self.settings.unit_loss else None)
