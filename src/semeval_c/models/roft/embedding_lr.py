"""`roberta-lr`, `sroberta-lr` and `sts-lr`: logistic regression over sentence embeddings."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from pydantic import PositiveFloat
from sklearn.preprocessing import normalize

from semeval_c.backbones.cache import Array
from semeval_c.backbones.devices import resolve_device
from semeval_c.backbones.embeddings import SentenceEmbedder
from semeval_c.backbones.running import Precision
from semeval_c.files.roft import SENTENCES
from semeval_c.models.nn.backbones import pinned
from semeval_c.models.roft.classifier import ClassifierSettings, PassageClassifier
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


class RobertaLR(PassageClassifier[RobertaSettings]):
    """The ten sentences' mean embeddings, side by side. A sentence that a text lacks is zeros."""

    settings_type = RobertaSettings
    unit_length = False

    @cached_property
    def embedder(self) -> SentenceEmbedder:
        [wanted] = pinned(self.card, [self.settings.backbone])
        return SentenceEmbedder(wanted.id, wanted.revision, resolve_device(self.device), self.settings.precision)

    def features(self, documents: Sequence[Document]) -> Array:
        passages = [document.sentences("normalized")[:SENTENCES] for document in documents]
        vectors = np.zeros((len(documents), SENTENCES, self.embedder.width), np.float32)
        present = np.arange(SENTENCES) < np.array([len(passage) for passage in passages])[:, None]
        found = self.embedder.embed([sentence for passage in passages for sentence in passage])
        vectors[present] = normalize(found) if self.unit_length else found
        return vectors.reshape(len(documents), -1)


class SentenceRobertaLR(RobertaLR):
    """The same with a sentence-transformers checkpoint, whose embedding is that mean at unit length."""

    settings_type = SentenceRobertaSettings
    unit_length = True


class SimilarityLR(SentenceRobertaLR):
    """The nine cosines between neighbouring sentences."""

    settings_type = SimilaritySettings

    def features(self, documents: Sequence[Document]) -> Array:
        vectors = super().features(documents).reshape(len(documents), SENTENCES, -1)
        return np.einsum("dsv,dsv->ds", vectors[:, :-1], vectors[:, 1:])
