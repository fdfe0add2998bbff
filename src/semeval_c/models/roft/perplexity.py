"""`perplexity`, the RoFT study's rule, and `perplexity-lr`, the classifier that its authors proposed."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from semeval_c.backbones.cache import Array
from semeval_c.backbones.devices import resolve_device
from semeval_c.backbones.language_model import LanguageModel
from semeval_c.backbones.running import Precision
from semeval_c.decoding.boundary import Estimate, at_sentence_starts, softmax
from semeval_c.files.roft import SENTENCES
from semeval_c.models.arrays import ArrayModel, ArraySettings
from semeval_c.models.base import Model, TrainingData
from semeval_c.models.nn.backbones import pinned
from semeval_c.models.roft.classifier import ClassifierSettings, PassageClassifier
from semeval_c.models.settings import items
from semeval_c.text.document import Document
from semeval_c.text.subwords import tokenize

GPT2 = "openai-community/gpt2"
DISTILGPT2 = "distilbert/distilgpt2"


def _readers(model: Model[Any]) -> list[LanguageModel]:
    device, precision = resolve_device(model.device), model.settings.precision
    return [
        LanguageModel(backbone.id, device, layer=0, scores=True, revision=backbone.revision, precision=precision)
        for backbone in pinned(model.card, items(model.settings.backbone))
    ]


def log_perplexities(reader: LanguageModel, documents: Sequence[Document]) -> list[Array]:
    """Each sentence's, given those before it. A sentence of no tokens has 0."""
    texts, results = tokenize(reader.backbone.plain, documents, "normalized"), []
    for document, tokens, scores in zip(documents, texts, reader.features(texts, cached=True), strict=True):
        cuts = tokens.cuts[[*document.sentence_starts, document.n_words]]
        totals = np.concatenate([[0], scores[:, 0].cumsum(dtype=np.float64)])
        results.append(np.diff(totals[cuts]) / np.maximum(np.diff(cuts), 1))
    return results


class PerplexitySettings(ArraySettings):
    backbone: str = GPT2
    precision: Precision = "auto"
    # The rolling average covers a sentence and those before it, this many in all.
    window: PositiveInt = 2


class Perplexity(ArrayModel[PerplexitySettings]):
    """The first machine sentence is where the rolling average of perplexity drops most."""

    settings_type = PerplexitySettings

    @cached_property
    def reader(self) -> LanguageModel:
        return _readers(self)[0]

    def fit(self, data: TrainingData) -> None:
        """There is nothing to learn; opening the backbone records its revision."""
        _ = self.reader

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        estimates, window = [], np.ones(self.settings.window)
        for document, logs in zip(documents, log_perplexities(self.reader, documents), strict=True):
            rolling = (np.convolve(np.exp(logs), window) / np.convolve(np.ones(len(logs)), window))[: len(logs)]
            # With no drop anywhere the text is all human. The rule has no probabilities; these only rank.
            drops = np.append(-np.diff(rolling), 0)
            estimates.append(at_sentence_starts(document, np.append(0, softmax(2 * drops / (drops.std() or 1)))))
        return estimates


class PerplexityLRSettings(ClassifierSettings):
    backbone: Annotated[str, Field(pattern=r"[^,\s]")] = f"{GPT2},{DISTILGPT2}"
    precision: Precision = "auto"
    c: PositiveFloat = 0.1


class PerplexityLR(PassageClassifier[PerplexityLRSettings]):
    """Its features are each sentence's log perplexity under each of several language models."""

    settings_type = PerplexityLRSettings

    @cached_property
    def readers(self) -> list[LanguageModel]:
        return _readers(self)

    def features(self, documents: Sequence[Document]) -> Array:
        values = np.zeros((len(documents), len(self.readers), SENTENCES))
        for number, reader in enumerate(self.readers):
            for row, logs in zip(values, log_perplexities(reader, documents), strict=True):
                row[number] = np.pad(logs, (0, SENTENCES), mode="edge")[:SENTENCES]
        values[:, 1:] -= values[:, :1]  # The models mostly agree, and what is new is in how they differ.
        return values.reshape(len(documents), -1)
