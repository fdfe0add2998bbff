"""`roberta-lr`, `sroberta-lr` and `sts-lr`: logistic regression over sentence embeddings."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from pydantic import PositiveFloat
from sklearn.preprocessing import normalize

from semeval_c.files.roft import SENTENCES
from semeval_c.models.base import Model
from semeval_c.models.nn.backbones import pinned
from semeval_c.models.roft.classifier import ClassifierSettings, PassageClassifier
from semeval_c.runtime.cache import Array
from semeval_c.runtime.devices import resolve_device
from semeval_c.runtime.embeddings import SentenceEmbedder
from semeval_c.runtime.running import Precision
from semeval_c.text.document import Document

ROBERTA = "FacebookAI/roberta-base"
SENTENCE_ROBERTA = "sentence-transformers/all-distilroberta-v1"


class RobertaSettings(ClassifierSettings):
    backbone: str = ROBERTA
    precision: Precision = "auto"
    c: PositiveFloat = 0.001


class SentenceRobertaSettings(RobertaSettings):
    backbone: str = SENTENCE_ROBERTA
    c: PositiveFloat = 0.0005


class SimilaritySettings(SentenceRobertaSettings):
    c: PositiveFloat = 0.5


class _Embeddings:
    """Each text's ten sentences' mean embeddings. A sentence that a text lacks is zeros."""

    def __init__(self, model: Model[Any], *, unit_length: bool) -> None:
        [wanted] = pinned(model.card, [model.settings.backbone])
        device, self.unit_length = resolve_device(model.device), unit_length
        self.embedder = SentenceEmbedder(wanted.id, wanted.revision, device, model.settings.precision)

    def __call__(self, documents: Sequence[Document]) -> Array:
        passages = [document.sentences("normalized")[:SENTENCES] for document in documents]
        vectors = np.zeros((len(documents), SENTENCES, self.embedder.width), np.float32)
        present = np.arange(SENTENCES) < np.array([len(passage) for passage in passages])[:, None]
        found = self.embedder.embed([sentence for passage in passages for sentence in passage])
        vectors[present] = normalize(found) if self.unit_length else found
        return vectors


class RobertaLR(PassageClassifier[RobertaSettings]):
    """The embeddings side by side."""

    settings_type = RobertaSettings
    embed = cached_property(partial(_Embeddings, unit_length=False))

    def features(self, documents: Sequence[Document]) -> Array:
        return self.embed(documents).reshape(len(documents), -1)


class SentenceRobertaLR(PassageClassifier[SentenceRobertaSettings]):
    """The same with a sentence-transformers checkpoint, whose embedding is that mean at unit length."""

    settings_type = SentenceRobertaSettings
    embed = cached_property(partial(_Embeddings, unit_length=True))

    def features(self, documents: Sequence[Document]) -> Array:
        return self.embed(documents).reshape(len(documents), -1)


class SimilarityLR(PassageClassifier[SimilaritySettings]):
    """The nine cosines between neighbouring sentences."""

    settings_type = SimilaritySettings
    embed = cached_property(partial(_Embeddings, unit_length=True))

    def features(self, documents: Sequence[Document]) -> Array:
        vectors = self.embed(documents)
        return np.einsum("dsv,dsv->ds", vectors[:, :-1], vectors[:, 1:])
