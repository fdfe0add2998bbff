"""`sentence-lstm`: team TueSents' BiLSTM over each sentence's stylometric features (SemEval-2024 Task 8).

It picks the sentence that holds the boundary, and predicts that sentence's middle word. `stylometry.py` computes
the features. Counts of character n-grams can be added to them, as `combined-lstm` does.
"""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import ClassVar

import numpy as np
import torch
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator
from torch import Tensor, nn

from semeval_c.decoding.boundary import Estimate, over_words, softmax
from semeval_c.decoding.outputs import Array
from semeval_c.models.base import TrainingData
from semeval_c.models.nn.batching import Batch, Example
from semeval_c.models.nn.blocks import masked_mean
from semeval_c.models.nn.model import NeuralModel
from semeval_c.models.nn.ngram_counts import NgramCounts
from semeval_c.models.nn.sampler import Sampler
from semeval_c.models.settings import Presets, Rate, Weight, split_commas
from semeval_c.models.tuesents.recurrent import PAPER, RecurrentNetwork, RecurrentSettings
from semeval_c.models.tuesents.stylometry import COLUMNS, FAMILIES, stylometry
from semeval_c.text.document import Document
from semeval_c.text.lexical import char_ngrams

# The size of the vector made from a sentence's n-gram counts. Stored tensors have this size.
_NGRAM_WIDTH = 16
# The counts are averaged for each of two n-gram lengths in each third of the sentence, which may hold the boundary.
_NGRAM_PARTS = 6
# Averaged counts vary little, so their vector is scaled up beside the standardised features.
_NGRAM_SCALE = 4
# A standardised feature is clipped at so many deviations, so that one odd sentence cannot saturate the LSTM.
_MAX_DEVIATIONS = 5


class SentenceSettings(RecurrentSettings):
    presets: ClassVar[Presets] = {"paper": {**PAPER, "centred": False, "input_dropout": 0}}

    networks: PositiveInt = 5
    epochs: PositiveInt = 12
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 3e-3
    patience: NonNegativeInt = 0
    hidden: PositiveInt = 32
    tagging_loss_weight: Weight = 1.0
    input_dropout: Rate = Field(default=0.2, description="Dropout on the stylometric features")
    pipeline: str = Field(default="en_core_web_sm", description="The spaCy pipeline that tags parts of speech")
    families: str = Field(default=",".join(FAMILIES), description="The stylometric features to use")
    centred: bool = Field(default=True, description="Subtract each text's mean from its sentences' features")
    ngram_buckets: NonNegativeInt = Field(default=0, description="Size of the character n-gram count table; 0 is none")

    @field_validator("families")
    @classmethod
    def _check_families(cls, families: str) -> str:
        if not split_commas(families) or not set(split_commas(families)) <= set(FAMILIES):
            raise ValueError(f"list some of {', '.join(FAMILIES)}")
        return families

    @property
    def columns(self) -> list[str]:
        """The names of the features in the chosen families."""
        return [column for family in split_commas(self.families) for column in FAMILIES[family]]


class SentenceNetwork(RecurrentNetwork):
    """Standardises each sentence's features for the BiLSTM, by the training set's `centre` and `scale`."""

    centre: Tensor
    scale: Tensor

    def __init__(self, settings: SentenceSettings) -> None:
        features = len(settings.columns)
        ngram_features = _NGRAM_WIDTH if settings.ngram_buckets else 0
        super().__init__(features + ngram_features, settings, logit_weight=1.0)
        self.register_buffer("centre", torch.zeros(features))
        self.register_buffer("scale", torch.ones(features))
        self.dropout = nn.Dropout(settings.input_dropout)
        self.centred = settings.centred
        self.tallies = NgramCounts(settings.ngram_buckets, _NGRAM_PARTS, _NGRAM_WIDTH) if ngram_features else None

    def vectors(self, batch: Batch) -> Tensor:
        vectors = ((batch.inputs["features"] - self.centre) * self.scale).clamp(-_MAX_DEVIATIONS, _MAX_DEVIATIONS)
        if self.centred:
            vectors = vectors - masked_mean(vectors, batch.mask)[:, None]
        vectors = self.dropout(vectors)
        if self.tallies is None:
            return vectors
        return torch.cat([vectors, _NGRAM_SCALE * self.tallies(batch.inputs)], 2)


def _swap_endings(examples: Sequence[Example], count: int, rng: Random) -> list[Example]:
    """Return new texts, each one text up to and with its boundary sentence, and then another's machine sentences.

    The boundary lies inside a sentence, whose features cannot be cut, so the usual splice would lose it.
    """
    mixed = [example for example in examples if not example.all_human]
    splices = []
    for _ in range(round(count * len(mixed) / len(examples))):
        opening, ending = rng.choice(mixed), rng.choice(mixed)
        spliced = opening.spliced(opening.label + 1, ending, ending.label + 1)
        splices.append(replace(spliced, label=opening.label, real_joint=opening.real_joint))
    return splices


class SentenceLSTM(NeuralModel[SentenceSettings]):
    """Scores each sentence as the one that holds the boundary."""

    settings_type = SentenceSettings
    by_words = False

    def build(self) -> SentenceNetwork:
        return SentenceNetwork(self.settings)

    def encode(self, documents: Sequence[Document]) -> list[Example]:
        settings = self.settings
        columns = [COLUMNS.index(column) for column in settings.columns]
        # Homoglyphs are folded away even in the `raw` variant, and the sentences stay those of the given text.
        documents = [replace(d.undisguised, given_sentence_starts=d.sentence_starts) for d in documents]
        examples = []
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
        if not data.earlier:  # A warm start keeps the scaling that its weights were trained on.
            features = torch.cat([example.inputs["features"] for example in examples])
            deviation = features.std(0, correction=0)
            scale = torch.where(deviation > 1e-6, 1 / deviation, 0)  # A constant feature is switched off.
            self.set_buffers({"centre": features.mean(0), "scale": scale})
        return Sampler(examples, splices=self.settings.splices, splicer=_swap_endings)

    def to_estimate(self, document: Document, scores: Array, logits: Array, transitions: Array | None) -> Estimate:
        label = document.middle_word(int(scores[:-1].argmax()))
        word_logits = None
        if self.settings.tagging_loss_weight:  # Without that loss, the logits mean nothing by themselves.
            word_logits = np.repeat(logits, np.diff([*document.sentence_starts, document.n_words]))
        return Estimate(over_words(document, softmax(scores)), label, word_logits)
