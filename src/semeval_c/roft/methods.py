"""The settings of the RoFT study, and the methods that it compares.

RoFT is the game Real or Fake Text, and the study follows the paper on it by Cutler, Dugan, Havaldar and Stein.
The paper's methods are a random guess, the majority class, the largest drop in perplexity, and logistic regression on
RoBERTa embeddings, Sentence-RoBERTa embeddings or sentence similarities. Variants from its future work and our
word-level models join them. Each is a `Method`, which `study.py` trains on some passages and tests on others.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from semeval_c.backbones.cache import Array, Cache
from semeval_c.decoding.boundary import by_nearest_start
from semeval_c.decoding.prediction import Prediction
from semeval_c.errors import UsageError
from semeval_c.evaluation.ablation.cross_validation import predict_fold
from semeval_c.files.roft import PASSAGE_SENTENCES, count_human_sentences, label_after_sentence
from semeval_c.models.base import Model
from semeval_c.models.identity import predictions_cache_key
from semeval_c.models.loading import load_model, locate, read_config
from semeval_c.models.registry import create, known_name
from semeval_c.models.roft.classifier import PassageClassifier, fit_linear
from semeval_c.models.roft.embedding_lr import ROBERTA, SENTENCE_ROBERTA
from semeval_c.models.roft.perplexity import DISTILGPT2, GPT2
from semeval_c.models.settings import Overridable, split_commas
from semeval_c.text.document import Document
from semeval_c.training.pipeline import training_key
from semeval_c.version import code_version

# The paper's seed for its split. The folds and every model use it too.
SEED = 42069
# Where a method comes from.
Family = Literal["paper", "future work", "ours"]
PAPER_CLASSIFIERS = ("roberta-lr", "sroberta-lr", "sts-lr")
_AUGMENTED = "sroberta-lr, more passages"


class StudySettings(Overridable):
    """Holds what `--set` may change. A backbone is a Hub id or a folder."""

    language_model: str = Field(default=GPT2, description="The backbone that gives perplexities and writes passages")
    second_language_model: str = Field(default=DISTILGPT2, description="The second backbone of `perplexity-lr`")
    roberta: str = Field(default=ROBERTA, description="The backbone of `roberta-lr`")
    sroberta: str = Field(default=SENTENCE_ROBERTA, description="The backbone of `sroberta-lr` and `sts-lr`")
    ours: str = Field(
        default="surprisal,detector", description="Saved models, and names to train in each fold; `encoder` takes hours"
    )
    folds: int = Field(default=5, ge=2, description="Number of grouped folds")
    repeats: PositiveInt | None = Field(
        default=None, description="How often the folds are drawn; by default twice under 2,000 passages, or else once"
    )
    generated: NonNegativeInt = Field(default=40, description="New passages for the language model to write")
    shuffle: bool = Field(default=False, description="Shuffle the labels, as a check that nothing leaks")


@dataclass(frozen=True)
class Labelled:
    """Passages' `numbers`, and their labels: the `indexes` of the last human sentences. Both are (passages,)."""

    numbers: Array
    indexes: Array


@dataclass
class Method:
    """A model with its settings, on all of the study's `documents`. Its predictions are cached, so a run resumes."""

    name: str
    family: Family
    model_name: str
    documents: Sequence[Document]
    device: str | None
    overrides: Mapping[str, Any] = field(default_factory=dict)
    # Whether generated passages join its training data.
    augmented: bool = False
    # Feature matrices by model name. The methods share this, so that variants of a model compute its features once.
    matrices: dict[str, Array] = field(default_factory=dict)

    @cached_property
    def saved(self) -> bool:
        """Whether `model_name` is a folder, a Hub id or a bundled detector."""
        return known_name(self.model_name) is None

    @cached_property
    def model(self) -> Model[Any]:
        if self.saved:
            return load_model(self.model_name, self.device)
        return create(self.model_name, self.overrides, seed=SEED, device=self.device)

    @property
    def trained(self) -> bool:
        """Whether the study trains it."""
        return not self.saved and self.model_name not in ("random", "perplexity")

    @cached_property
    def _cache(self) -> Cache:
        if self.saved:
            model_key: object = predictions_cache_key(read_config(locate(self.model_name)))
        else:
            model_key = training_key(self.model, [])
        # The family is in the key because it decides how `_sentence_indexes` reads a prediction.
        study = code_version("roft", "files/roft.py"), self.family == "ours"
        return Cache("roft-answers", model_key, study, [document.text for document in self.documents])

    def cached(self, key: object, compute: Callable[[], Array]) -> Array:
        """Return the array that this method's cache holds under `key`, computing it if need be."""
        values = self._cache.read(key)
        if values is None:
            values = compute()
            self._cache.write(key, values)
        return values

    @property
    def features(self) -> Array:
        """A classifier's features, of shape (documents, features)."""
        assert isinstance(self.model, PassageClassifier)
        if self.model_name not in self.matrices:
            self.matrices[self.model_name] = self.model.features(self.documents)
        return self.matrices[self.model_name]

    def predict(self, train: Labelled, asked: Array, **changes: Any) -> Array:
        """Train, and predict a sentence index for each document number `asked`. `changes` are to its settings."""
        if not self.trained:
            return self._untrained_predictions[asked]
        key = [train.numbers.tolist(), train.indexes.tolist(), asked.tolist(), changes]
        return self.cached(key, lambda: self._fit_and_predict(train, asked, changes))

    @cached_property
    def _untrained_predictions(self) -> Array:
        return self.cached("all", lambda: self._sentence_indexes(self.model.stream(self.documents)))

    def _fit_and_predict(self, train: Labelled, asked: Array, changes: Mapping[str, Any]) -> Array:
        if isinstance(self.model, PassageClassifier):  # Only its linear layer is fitted anew.
            settings = self.model.settings.model_copy(update=changes)
            return fit_linear(self.features[train.numbers], train.indexes, settings, SEED).predict(self.features[asked])
        labelled = []
        for number, index in zip(train.numbers, train.indexes, strict=True):
            document = self.documents[number]
            labelled.append(document.with_label(label_after_sentence(document, int(index))))
        model = create(self.model_name, self.overrides, seed=SEED, device=self.device)
        return self._sentence_indexes(predict_fold(model, labelled, [self.documents[number] for number in asked]))

    def _sentence_indexes(self, predictions: Iterable[Prediction]) -> Array:
        """Turn predictions about words into the index of the last human sentence. The first is always human."""
        if self.family == "ours":
            # Each word's probability moves to the nearest sentence start, and the likeliest start wins.
            n_human = [1 + int(by_nearest_start(p.document, p.probabilities)[1:].argmax()) for p in predictions]
        else:
            n_human = [count_human_sentences(p.document.with_label(p.boundary)) for p in predictions]
        return np.clip(n_human, 1, PASSAGE_SENTENCES) - 1


def _check_ours(name: str, taken: Iterable[str]) -> None:
    """Refuse an entry of the setting `ours` that the study has already, or that is no model."""
    if name in taken:
        raise UsageError(f"bad setting: ours lists {name!r}, which the study always runs")
    if known_name(name) is None:
        try:
            read_config(locate(name))
        except UsageError as error:
            raise UsageError(f"bad setting: ours lists {name!r}, which is no model name, and {error}") from None


def methods(settings: StudySettings, documents: Sequence[Document], device: str | None) -> list[Method]:
    """List the study's methods, in the order of its tables."""
    sroberta = {"backbone": settings.sroberta}
    both_language_models = f"{settings.language_model},{settings.second_language_model}"
    # A fold has too few passages to hold some out for validation.
    our_overrides: dict[str, dict[str, Any]] = {
        "surprisal": {"preset": "roft", "backbone": f"{settings.language_model},{settings.roberta}", "held_out": 0},
        "encoder": {"backbone": settings.roberta, "crop": 400, "splices": 0, "epochs": 4, "held_out": 0},
    }
    # Each method's name, family, model and settings.
    plan: list[tuple[str, Family, str, Mapping[str, Any]]] = [
        ("random", "paper", "random", {}),
        ("majority", "paper", "majority", {}),
        ("perplexity", "paper", "perplexity", {"backbone": settings.language_model}),
        ("roberta-lr", "paper", "roberta-lr", {"backbone": settings.roberta}),
        ("sroberta-lr", "paper", "sroberta-lr", sroberta),
        ("sts-lr", "paper", "sts-lr", sroberta),
        ("sroberta-lr, distance-aware", "future work", "sroberta-lr", {**sroberta, "neighbour_weight": 0.5}),
        ("perplexity-lr", "future work", "perplexity-lr", {"backbone": both_language_models}),
    ]
    if settings.generated:
        plan.append((_AUGMENTED, "future work", "sroberta-lr", sroberta))
    for name in dict.fromkeys(split_commas(settings.ours)):
        _check_ours(name, [planned[0] for planned in plan])
        plan.append((name, "ours", name, our_overrides.get(name, {})))
    matrices: dict[str, Array] = {}
    return [
        Method(name, family, model_name, documents, device, overrides, name == _AUGMENTED, matrices)
        for name, family, model_name, overrides in plan
    ]
