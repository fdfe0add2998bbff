"""`perplexity` and `perplexity-lr`: boundary detection from each sentence's perplexity under a causal language model.

Machine-written sentences tend to be the more predictable. `perplexity` is the RoFT study's untrained rule, which finds
the largest drop in perplexity. `perplexity-lr` is the logistic regression over perplexities that its authors proposed.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt

from semeval_c.backbones.cache import Array
from semeval_c.backbones.devices import resolve_device
from semeval_c.backbones.language_model import LanguageModel
from semeval_c.decoding.boundary import Estimate, at_sentence_starts, softmax
from semeval_c.decoding.outputs import mean_by_word
from semeval_c.files.roft import PASSAGE_SENTENCES
from semeval_c.models.base import Model, TrainingData
from semeval_c.models.baselines.arrays import ArrayModel, ArraySettings
from semeval_c.models.nn.backbones import pin_backbones
from semeval_c.models.roft.classifier import ClassifierSettings, PassageClassifier
from semeval_c.models.settings import PrecisionSetting, split_commas
from semeval_c.text.document import Document
from semeval_c.text.subwords import tokenize

GPT2 = "openai-community/gpt2"
DISTILGPT2 = "distilbert/distilgpt2"


def _language_models(model: Model[Any]) -> list[LanguageModel]:
    """Open the language models that the model's setting `backbone` lists, for their token scores alone."""
    device = resolve_device(model.device)
    precision = model.settings.precision
    return [
        LanguageModel(backbone.id, device, layer=0, scores=True, revision=backbone.revision, precision=precision)
        for backbone in pin_backbones(model.config, split_commas(model.settings.backbone))
    ]


def log_perplexities(language_model: LanguageModel, documents: Sequence[Document]) -> list[Array]:
    """Return each text's mean token surprisal in each sentence, (sentences,), given the sentences before it.

    A sentence of no tokens has 0.
    """
    texts = tokenize(language_model.backbone.plain_tokenizer, documents, "normalized")
    results = []
    for document, tokens, scores in zip(documents, texts, language_model.features(texts, cached=True), strict=True):
        sentence_offsets = tokens.word_offsets[[*document.sentence_starts, document.n_words]]
        results.append(mean_by_word(scores[:, 0], sentence_offsets))  # The first score is the surprisal.
    return results


class PerplexitySettings(ArraySettings):
    backbone: str = Field(default=GPT2, description="A causal language model's Hub id or folder")
    precision: PrecisionSetting = "auto"
    window: PositiveInt = Field(default=2, description="Sentences in the rolling average of perplexity")


class Perplexity(ArrayModel[PerplexitySettings]):
    """Takes the first machine sentence to be where the rolling average of perplexity drops most."""

    settings_type = PerplexitySettings

    @cached_property
    def language_model(self) -> LanguageModel:
        return _language_models(self)[0]

    def fit(self, data: TrainingData) -> None:
        """Learn nothing, but open the backbone, which records its revision."""
        _ = self.language_model

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        window = np.ones(self.settings.window)
        estimates = []
        for document, log_perplexity in zip(documents, log_perplexities(self.language_model, documents), strict=True):
            sentences = len(log_perplexity)
            window_totals = np.convolve(np.exp(log_perplexity), window)[:sentences]
            window_sizes = np.convolve(np.ones(sentences), window)[:sentences]
            # The last candidate, of an all-human text, has a drop of 0, so it wins where perplexity never drops.
            drops = np.append(-np.diff(window_totals / window_sizes), 0)
            # The rule has no probabilities, and these only rank. The first sentence is always a human's.
            by_human_sentences = np.append(0, softmax(2 * drops / (drops.std() or 1)))
            estimates.append(at_sentence_starts(document, by_human_sentences))
        return estimates


class PerplexityLRSettings(ClassifierSettings):
    backbone: str = Field(default=f"{GPT2},{DISTILGPT2}", pattern=r"[^,\s]", description="Causal language models")
    precision: PrecisionSetting = "auto"
    c: PositiveFloat = 0.1


class PerplexityLR(PassageClassifier[PerplexityLRSettings]):
    """Classifies a passage by each sentence's log perplexity under each of several language models."""

    settings_type = PerplexityLRSettings

    @cached_property
    def language_models(self) -> list[LanguageModel]:
        return _language_models(self)

    def features(self, documents: Sequence[Document]) -> Array:
        values = np.zeros((len(documents), len(self.language_models), PASSAGE_SENTENCES))
        for model_index, language_model in enumerate(self.language_models):
            for text_index, log_perplexity in enumerate(log_perplexities(language_model, documents)):
                # A short text repeats its last sentence's value.
                padded = np.pad(log_perplexity, (0, PASSAGE_SENTENCES), mode="edge")
                values[text_index, model_index] = padded[:PASSAGE_SENTENCES]
        values[:, 1:] -= values[:, :1]  # The models mostly agree, and what is new is in how they differ.
        return values.reshape(len(documents), -1)
