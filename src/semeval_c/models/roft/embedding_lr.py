"""`roberta-lr`, `sroberta-lr` and `sts-lr`: logistic regression over sentence embeddings."""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np
from pydantic import PositiveFloat
from sklearn.preprocessing import normalize

from semeval_c.data.roft import SENTENCES
from semeval_c.features.cache import Array
from semeval_c.features.devices import resolve_device
from semeval_c.features.embeddings import SentenceEmbedder
from semeval_c.models.base import Backbone
from semeval_c.models.roft.classifier import ClassifierSettings, PassageClassifier
from semeval_c.text.document import Document

ROBERTA = "FacebookAI/roberta-base"
SENTENCE_ROBERTA = "sentence-transformers/all-distilroberta-v1"


class RobertaSettings(ClassifierSettings):
    backbone: str = ROBERTA
    c: PositiveFloat = 0.001


class SentenceRobertaSettings(RobertaSettings):
    backbone: str = SENTENCE_ROBERTA
    c: PositiveFloat = 0.0005


class SimilaritySettings(SentenceRobertaSettings):
    c: PositiveFloat = 0.5


class RobertaLR(PassageClassifier[RobertaSettings]):
    """The ten sentences' mean embeddings, side by side. A sentence that a text lacks is zeros."""

    settings_type: ClassVar[type[RobertaSettings]] = RobertaSettings

    @cached_property
    def embedder(self) -> SentenceEmbedder:
        [wanted] = self.card.backbones or [Backbone(id=self.settings.backbone)]
        embedder = SentenceEmbedder(wanted.id, wanted.revision, resolve_device(self.device))
        self.card.backbones = [Backbone(id=embedder.backbone.name, revision=embedder.backbone.revision)]
        return embedder

    def embed(self, sentences: Sequence[str]) -> Array:
        return self.embedder.embed(sentences)

    def features(self, documents: Sequence[Document]) -> Array:
        passages = [document.sentences("normalized")[:SENTENCES] for document in documents]
        vectors = np.zeros((len(documents), SENTENCES, self.embedder.width), np.float32)
        present = np.arange(SENTENCES) < np.array([len(passage) for passage in passages])[:, None]
        vectors[present] = self.embed([sentence for passage in passages for sentence in passage])
        return vectors.reshape(len(documents), SENTENCES * self.embedder.width)


class SentenceRobertaLR(RobertaLR):
    """The same with a sentence-transformers checkpoint, whose embedding is that mean at unit length."""

    settings_type = SentenceRobertaSettings

    def embed(self, sentences: Sequence[str]) -> Array:
        return normalize(super().embed(sentences))


class SimilarityLR(SentenceRobertaLR):
    """The nine cosines between neighbouring sentences."""

    settings_type = SimilaritySettings

    def features(self, documents: Sequence[Document]) -> Array:
        vectors = super().features(documents).reshape(len(documents), SENTENCES, -1)
        return np.einsum("dsv,dsv->ds", vectors[:, :-1], vectors[:, 1:])
