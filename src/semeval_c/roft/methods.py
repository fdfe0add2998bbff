"""The study's settings and methods, each behind one call: train on some passages, and answer others."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt

from semeval_c.backbones.cache import Array, Cache
from semeval_c.decoding.boundary import by_nearest_start
from semeval_c.decoding.prediction import Prediction
from semeval_c.errors import UsageError
from semeval_c.evaluation.cross_validation import predict_fold
from semeval_c.files.roft import SENTENCES, human_sentences, label_of
from semeval_c.models.base import Model
from semeval_c.models.folder import load_model, locate, read_card
from semeval_c.models.identity import answers_identity
from semeval_c.models.registry import create, known_name
from semeval_c.models.roft.classifier import PassageClassifier, fit_linear
from semeval_c.models.roft.embedding_lr import ROBERTA, SENTENCE_ROBERTA
from semeval_c.models.roft.perplexity import DISTILGPT2, GPT2
from semeval_c.models.settings import Overridable, items
from semeval_c.text.document import Document
from semeval_c.training.pipeline import recipe
from semeval_c.version import code_version

SEED = 42069
Family = Literal["paper", "future work", "ours"]
PAPER_CLASSIFIERS = ("roberta-lr", "sroberta-lr", "sts-lr")


class StudySettings(Overridable):
    language_model: str = GPT2
    second_language_model: str = DISTILGPT2
    roberta: str = ROBERTA
    sroberta: str = SENTENCE_ROBERTA
    # Model names, trained once for each fold, and saved models. encoder takes hours on a CPU.
    ours: str = "surprisal,detector"
    folds: Annotated[int, Field(ge=2)] = 5
    # How often the folds are drawn. By default twice for under 2,000 passages, and otherwise once.
    repeats: PositiveInt | None = None
    # New passages for the language model to write; 0 leaves that experiment out.
    generated: NonNegativeInt = 40
    # Shuffle the labels among the passages, as a check that nothing leaks.
    shuffle: bool = False


@dataclass(frozen=True)
class Labelled:
    """Some of the study's documents, by number, with the index to learn for each."""

    numbers: Array
    indexes: Array


@dataclass
class Method:
    """A model with its settings. Answers are cached, so a second run does no training."""

    name: str
    family: Family
    model_name: str
    documents: Sequence[Document]
    device: str | None
    overrides: Mapping[str, Any] = field(default_factory=dict)
    # Whether generated passages join its training data.
    augmented: bool = False
    # Shared by the methods, so that variants of a model compute its features once.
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
        return not self.saved and self.model_name not in ("random", "perplexity")

    @cached_property
    def _cache(self) -> Cache:
        model = answers_identity(read_card(locate(self.model_name))) if self.saved else recipe(self.model, [])
        # A word model's answers are read another way if it is ours.
        study = code_version("roft", "files/roft.py"), self.family == "ours"
        return Cache("roft-answers", model, study, [document.text for document in self.documents])

    def cached(self, question: object, compute: Callable[[], Array]) -> Array:
        if (answer := self._cache.read(question)) is None:
            self._cache.write(question, answer := compute())
        return answer

    @property
    def features(self) -> Array:
        assert isinstance(self.model, PassageClassifier)
        if self.model_name not in self.matrices:
            self.matrices[self.model_name] = self.model.features(self.documents)
        return self.matrices[self.model_name]

    def answer(self, train: Labelled, asked: Array, **changes: Any) -> Array:
        """The index for each document asked. `changes` are to a classifier's settings."""
        if not self.trained:
            return self._untrained_answers[asked]
        question = [train.numbers.tolist(), train.indexes.tolist(), asked.tolist(), changes]
        return self.cached(question, lambda: self._fit_and_answer(train, asked, changes))

    @cached_property
    def _untrained_answers(self) -> Array:
        return self.cached("all", lambda: self._indexes(self.model.stream(self.documents)))

    def _fit_and_answer(self, train: Labelled, asked: Array, changes: Mapping[str, Any]) -> Array:
        if isinstance(self.model, PassageClassifier):
            settings = self.model.settings.model_copy(update=changes)
            return fit_linear(self.features[train.numbers], train.indexes, settings, SEED).predict(self.features[asked])
        model = create(self.model_name, self.overrides, seed=SEED, device=self.device)
        documents = (self.documents[number] for number in train.numbers)
        labelled = [d.with_label(label_of(d, int(i))) for d, i in zip(documents, train.indexes, strict=True)]
        return self._indexes(predict_fold(model, labelled, [self.documents[number] for number in asked]))

    def _indexes(self, predictions: Iterable[Prediction]) -> Array:
        """A word model's probabilities move to the nearest sentence start. The first sentence is always human."""
        if self.family == "ours":
            counts = [1 + int(by_nearest_start(p.document, p.probabilities)[1:].argmax()) for p in predictions]
        else:
            counts = [human_sentences(p.document.with_label(p.boundary)) for p in predictions]
        return np.clip(counts, 1, SENTENCES) - 1


def methods(settings: StudySettings, documents: Sequence[Document], device: str | None) -> list[Method]:
    sroberta = {"backbone": settings.sroberta}
    both = f"{settings.language_model},{settings.second_language_model}"
    # A fold has too few passages to hold some out.
    ours: dict[str, dict[str, Any]] = {
        "surprisal": {"preset": "roft", "backbone": f"{settings.language_model},{settings.roberta}", "held_out": 0},
        "encoder": {"backbone": settings.roberta, "crop": 400, "splices": 0, "epochs": 4, "held_out": 0},
    }
    plan: list[tuple[str, Family, str, Mapping[str, Any]]] = [
        ("random", "paper", "random", {}),
        ("majority", "paper", "majority", {}),
        ("perplexity", "paper", "perplexity", {"backbone": settings.language_model}),
        ("roberta-lr", "paper", "roberta-lr", {"backbone": settings.roberta}),
        ("sroberta-lr", "paper", "sroberta-lr", sroberta),
        ("sts-lr", "paper", "sts-lr", sroberta),
        ("sroberta-lr, distance-aware", "future work", "sroberta-lr", {**sroberta, "neighbour_weight": 0.5}),
        ("perplexity-lr", "future work", "perplexity-lr", {"backbone": both}),
    ]
    matrices: dict[str, Array] = {}
    found = [
        Method(name, family, model, documents, device, given, False, matrices) for name, family, model, given in plan
    ]
    if settings.generated:
        name = "sroberta-lr, more passages"
        found.append(Method(name, "future work", "sroberta-lr", documents, device, sroberta, True, matrices))
    for name in dict.fromkeys(items(settings.ours)):
        if name in (method.name for method in found):
            raise UsageError(f"bad setting: ours lists {name!r}, which the study always runs")
        if known_name(name) is None:
            try:
                read_card(locate(name))
            except UsageError as error:
                raise UsageError(f"bad setting: ours lists {name!r}, which is no model name, and {error}") from None
        found.append(Method(name, "ours", name, documents, device, ours.get(name, {})))
    return found
