"""`light`: a fast word tagger that needs no pretrained model.

Each word is a bag of hashed features (its spellings, shape, frequency and repeats), as in fastText, plus how often
its n-grams occurred in human and in machine training text. Dilated convolutions add context, and the head turns each
word's vector into a logit and a boundary score. On familiar text it is multiplied with a character model, as
`familiarity.py` describes.

The n-gram counts (`NgramCounts`) keep two older names, which saved models store: `phrase` in the settings and inputs,
and `tallies` in the tensors.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

import torch
from pydantic import Field, PositiveFloat, PositiveInt
from torch import Tensor, nn
from torch.nn import functional

from semeval_c.decoding import ood
from semeval_c.decoding.boundary import Estimate
from semeval_c.models.base import TrainingData
from semeval_c.models.nn.batching import Batch, Example
from semeval_c.models.nn.blocks import DilatedConvolutions, VariationalDropout
from semeval_c.models.nn.heads import Head
from semeval_c.models.nn.network import Network
from semeval_c.models.nn.ngram_counts import BucketsSetting, NgramCounts, resolve_table_size
from semeval_c.models.nn.sampler import Sampler
from semeval_c.models.settings import AdaptiveSetting, JointsSetting, Rate, SplicesSetting, VariantSetting
from semeval_c.models.taggers.familiarity import FamiliaritySettings, FamiliarityTagger
from semeval_c.text.document import Document
from semeval_c.text.lexical import IDENTITY_COLUMNS, WORD_NGRAM_COLUMNS, word_features, word_ngrams

# Beside the loss on the boundary: the weights of the word tagging loss and of the distance loss (see `heads.py`).
_TAGGING_LOSS_WEIGHT = 2.0
_DISTANCE_LOSS_WEIGHT = 0.5
# The fewest and most words in a training crop. The range is wide so that a text's length is no clue.
_CROP_WORDS = (60, 300)
# The exponent of a wholly unfamiliar text's distribution, of which the network is too sure. It was chosen on the
# corpus's training split.
_OOD_WEIGHT = 0.4


class LightSettings(FamiliaritySettings):
    epochs: PositiveInt = 8
    learning_rate: PositiveFloat = 3e-3
    variant: VariantSetting = "normalized"
    buckets: PositiveInt = Field(default=8192, description="Rows in the table of hashed feature embeddings")
    phrase_buckets: BucketsSetting = "auto"
    width: PositiveInt = Field(default=48, description="Size of each word's vector")
    layers: PositiveInt = Field(default=4, description="Number of dilated convolutions")
    dropout: Rate = Field(default=0.2, description="Dropout on the words' vectors and in the convolutions")
    word_dropout: Rate = Field(default=0.8, description="Dropout on the features that identify a word")
    # Data augmentation: new texts from one's human opening and another's machine ending, for each training text.
    splices: SplicesSetting = 1.0
    # The share of crops that open with another text's human words, so that a change of topic is no clue.
    joints: JointsSetting = 0.2
    # Whether decoding infers the two authors' mean logits in each text, instead of dividing them at 0.
    adaptive: AdaptiveSetting = True


class LightNetwork(Network):
    """Sums each word's feature embeddings and n-gram count features, and convolves them."""

    # (2, 2): the ranges of the two OOD signals on the held-out texts.
    familiar_ranges: Tensor

    def __init__(self, settings: LightSettings) -> None:
        super().__init__()
        self.head = Head(settings.width, _TAGGING_LOSS_WEIGHT, _DISTANCE_LOSS_WEIGHT, adaptive=settings.adaptive)
        self.register_buffer("familiar_ranges", torch.zeros(2, 2))
        self.word_dropout = settings.word_dropout
        self.embeddings = nn.Parameter(torch.randn(settings.buckets, settings.width) * 0.02)
        self.tallies = NgramCounts(int(settings.phrase_buckets), WORD_NGRAM_COLUMNS, settings.width)
        self.dropout = VariationalDropout(settings.dropout)
        self.context = DilatedConvolutions(settings.width, settings.layers, settings.dropout)

    def states(self, batch: Batch) -> Tensor:
        """Return each word's vector in its context, (texts, words, width)."""
        buckets = batch.inputs["features"]  # (texts, words, features)
        weights = torch.ones_like(buckets, dtype=torch.float32)
        # One dropout draw for each word, (texts, words, 1), covers all the features that identify it. If any of them
        # stayed, the network could still memorise the training texts.
        identity_weights = functional.dropout(weights[..., :1], self.word_dropout, self.training)
        weights[..., :IDENTITY_COLUMNS] = identity_weights
        bags = functional.embedding_bag(
            buckets.flatten(0, 1), self.embeddings, mode="sum", per_sample_weights=weights.flatten(0, 1)
        )
        vectors = bags.unflatten(0, batch.mask.shape) + self.tallies(batch.inputs)
        return self.context(self.dropout(vectors), batch.mask)


class Light(FamiliarityTagger[LightSettings]):
    """Tags words from hashed features and n-gram counts."""

    settings_type = LightSettings

    def build(self) -> LightNetwork:
        return LightNetwork(self.settings)

    def encode(self, documents: Sequence[Document]) -> list[Example]:
        return [self._encode(document) for document in documents]

    def _units(self, document: Document) -> tuple[Sequence[str], Sequence[int]]:
        """Return the words that the network reads, and how many of them come before each boundary."""
        # Homoglyphs and zero-width characters are folded away in every variant, even `raw`.
        units = document.undisguised.variant(self.settings.variant)
        word_offsets: Sequence[int] = range(len(units) + 1)
        if self.settings.variant == "normalized":
            # The task's words are split on spaces alone, so one may be empty, or hold several across a line break.
            # Splitting them again gives the network the same units under any layout.
            units_per_word = (word.count(" ") + 1 if word else 0 for word in units)
            word_offsets = list(accumulate(units_per_word, initial=0))
            units = " ".join(units).split() or [""]
        return units, word_offsets

    def _encode(self, document: Document) -> Example:
        """Return the inputs `features`, (words, features), and `phrases`, (words, n-grams), which hold hash buckets."""
        units, word_offsets = self._units(document)
        inputs = {
            "features": torch.from_numpy(word_features(units, self.settings.buckets)),
            "phrases": torch.from_numpy(word_ngrams(units, int(self.settings.phrase_buckets))),
        }
        return Example.of(document, inputs, torch.tensor(word_offsets))

    def known_shares(self, documents: Sequence[Document]) -> list[float]:
        ngram_counts = self.network.members[0].tallies
        buckets = int(self.settings.phrase_buckets)
        return [ngram_counts.known_share(word_ngrams(self._units(document)[0], buckets)) for document in documents]

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        estimates, signals = self.estimates_and_signals(documents)
        ood_scores = ood.ood_scores(signals, self.familiar_ranges)
        pairs = zip(self.with_characters(documents, estimates, ood_scores), ood_scores.max(1).tolist(), strict=True)
        return [replace(estimate, ood_score=score, weight=_OOD_WEIGHT**score) for estimate, score in pairs]

    def fit(self, data: TrainingData) -> None:
        resolve_table_size(self, data, WORD_NGRAM_COLUMNS)
        super().fit(data)
        self.fit_ood_score(data.held_out)

    def prepare(self, data: TrainingData) -> Sampler:
        settings = self.settings
        return Sampler(self.examples(data), splices=settings.splices, crop=_CROP_WORDS, joints=settings.joints)
