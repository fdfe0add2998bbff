"""`roberta-lr`, `sroberta-lr` and `sts-lr`: logistic regression over a passage's sentence embeddings.

They are the classifiers of the study on RoFT (Real or Fake Text), where the class is the number of human sentences
among a passage's ten. The encoder is frozen. Each default `c` is among the values that the study searches.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from pydantic import Field, PositiveFloat
from sklearn.preprocessing import normalize

from semeval_c.backbones.cache import Array
from semeval_c.backbones.devices import resolve_device
from semeval_c.backbones.embeddings import SentenceEmbedder
from semeval_c.files.roft import PASSAGE_SENTENCES
from semeval_c.models.nn.backbones import pin_backbones
from semeval_c.models.roft.classifier import ClassifierSettings, PassageClassifier
from semeval_c.models.settings import PrecisionSetting
from semeval_c.text.document import Document

ROBERTA = "FacebookAI/roberta-base"
SENTENCE_ROBERTA = "sentence-transformers/all-distilroberta-v1"


class RobertaSettings(ClassifierSettings):
    backbone: str = Field(default=ROBERTA, description="The encoder that embeds sentences")
    precision: PrecisionSetting = "auto"
    c: PositiveFloat = 0.001


class SentenceRobertaSettings(RobertaSettings):
    backbone: str = SENTENCE_ROBERTA
    c: PositiveFloat = 0.0005


class SimilaritySettings(SentenceRobertaSettings):
    c: PositiveFloat = 0.5


class RobertaLR(PassageClassifier[RobertaSettings]):
    """Concatenates the ten sentences' mean-pooled token embeddings. A sentence that a text lacks is zeros."""

    settings_type = RobertaSettings
    unit_length = False

    @cached_property
    def embedder(self) -> SentenceEmbedder:
        [pinned] = pin_backbones(self.config, [self.settings.backbone])
        return SentenceEmbedder(pinned.id, pinned.revision, resolve_device(self.device), self.settings.precision)

    def features(self, documents: Sequence[Document]) -> Array:
        passages = [document.sentences("normalized")[:PASSAGE_SENTENCES] for document in documents]
        vectors = np.zeros((len(documents), PASSAGE_SENTENCES, self.embedder.width), np.float32)
        sentence_counts = np.array([len(passage) for passage in passages])
        present = np.arange(PASSAGE_SENTENCES) < sentence_counts[:, None]  # (documents, sentences)
        embeddings = self.embedder.embed([sentence for passage in passages for sentence in passage])
        vectors[present] = normalize(embeddings) if self.unit_length else embeddings
        return vectors.reshape(len(documents), -1)


class SentenceRobertaLR(RobertaLR):
    """Does the same with a Sentence-BERT checkpoint, whose embedding is that mean at unit length."""

    settings_type = SentenceRobertaSettings
    unit_length = True


class SimilarityLR(SentenceRobertaLR):
    """Reads the nine cosine similarities between neighbouring sentences: semantic textual similarity (STS)."""

    settings_type = SimilaritySettings

    def features(self, documents: Sequence[Document]) -> Array:
        vectors = super().features(documents).reshape(len(documents), PASSAGE_SENTENCES, -1)
        return np.einsum("dsv,dsv->ds", vectors[:, :-1], vectors[:, 1:])
