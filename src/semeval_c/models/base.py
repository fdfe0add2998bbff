"""The contract that every model keeps, and the prediction pipeline that all models share.

A model gives a probability to each of the `n + 1` possible boundaries of a text of `n` words, and perhaps a logit to
each word. `Model.stream` does the rest: it picks out the text to read, checks the model's `Estimate`, and decodes that
into a `Prediction` with the stored calibration. A plugin subclasses `Model` as the built-in models do.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from semeval_c.decoding.boundary import Estimate
from semeval_c.decoding.prediction import Prediction, decode
from semeval_c.errors import DataError
from semeval_c.files.dataset import Text, as_documents
from semeval_c.models.config import ModelConfig
from semeval_c.models.run_log.trackers import Tracking
from semeval_c.models.settings import Settings
from semeval_c.text.document import Document
from semeval_c.text.prose.view import View

S = TypeVar("S", bound=Settings)

# The file in which a built-in model keeps what it has learned.
WEIGHTS_FILE = "model.safetensors"
# Texts are predicted a buffer at a time: enough to fill batches of like length, and few enough to bound the memory.
_BUFFER_TEXTS = 512
_BUFFER_WORDS = 60_000
# How far from 1 a model's probabilities may add up, for rounding in low precision.
_SUM_TOLERANCE = 1e-3


@dataclass(frozen=True)
class TrainingData:
    """Holds what `Model.fit` is given: the labelled texts, and what it needs to resume or to warm-start."""

    train: Sequence[Document]
    # For validation. The same texts calibrate the model afterwards, so it must not learn from them.
    held_out: Sequence[Document] = ()
    # The file from which an interrupted fit resumes; None keeps none.
    checkpoint: Path | None = None
    # For a warm start: the model that the setting `start` names, and the groups in `train` that it has trained on.
    earlier: "Model[Any] | None" = None
    known_groups: Collection[str] = ()
    # The share of its epochs that a network is to train for. A refit, in which `earlier` is the model itself, is short.
    epoch_share: float = 1.0
    # It trains and calibrates a model that this one is made from, such as an ensemble's member.
    fit: Callable[["Model[Any]", "TrainingData"], None] = lambda model, data: model.fit(data)
    # The experiment tracker that every network's epochs are reported to, if there is one.
    tracking: Tracking | None = None

    def for_part(self, name: str) -> "TrainingData":
        """Return the same data with a checkpoint of its own, for training one part of a model."""
        if self.checkpoint is None:
            return self
        return replace(self, checkpoint=self.checkpoint.with_name(f"{self.checkpoint.name}-{name}"))


def process_count() -> int:
    """Return how many processes `accelerate launch` started. Asking accelerate would import torch."""
    return int(os.environ.get("WORLD_SIZE", 1))


def is_main_process() -> bool:
    """Return whether this is the one process that writes files and messages."""
    return process_count() == 1 or int(os.environ.get("RANK", 0)) == 0


def buffers(documents: Iterable[Document], most_words: int = _BUFFER_WORDS) -> Iterator[list[Document]]:
    """Yield the documents in order, in lists of a bounded number of texts and of about `most_words` words."""
    buffer: list[Document] = []
    words = 0
    for document in documents:
        buffer.append(document)
        words += document.n_words
        if len(buffer) >= _BUFFER_TEXTS or words >= most_words:
            yield buffer
            buffer = []
            words = 0
    if buffer:
        yield buffer


def _check_estimate(model_name: str, n_words: int, estimate: Estimate) -> None:
    """Raise `DataError` unless the estimate is a valid one for a text of that many words."""
    probabilities = np.asarray(estimate.probabilities)
    is_distribution = (probabilities >= 0).all() and abs(probabilities.sum() - 1) <= _SUM_TOLERANCE
    if probabilities.shape != (n_words + 1,) or not is_distribution:
        raise DataError(
            f"{model_name} must give a text of {n_words} words {n_words + 1} probabilities that add up to 1; "
            f"it gave {probabilities.size} that add up to {probabilities.sum():.4g}"
        )
    word_logits = estimate.evidence
    if word_logits is not None and (np.shape(word_logits) != (n_words,) or np.isnan(word_logits).any()):
        raise DataError(f"{model_name} must give each of a text's {n_words} words one number as evidence")
    if estimate.label is not None and not 0 <= estimate.label <= n_words:
        raise DataError(f"{model_name} gave the label {estimate.label} to a text of {n_words} words")


class Model(ABC, Generic[S]):
    """Gives a probability to each boundary of a text. A subclass implements the four abstract methods.

    `settings` are its hyperparameters, and `config` is what `config.json` stores, calibration included.
    """

    settings_type: ClassVar[type[Settings]] = Settings
    # The name by which it was loaded, for reports.
    name: str | None = None
    # Whether predicting keeps a frozen backbone's features in the cache, as training does.
    cache_features = False

    def __init__(self, settings: S, config: ModelConfig, device: str | None = None) -> None:
        self.settings = settings
        self.config = config
        self.device = device

    @abstractmethod
    def fit(self, data: TrainingData) -> None:
        """Learn from `data.train`."""

    @abstractmethod
    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        """Return one estimate for each document, in order. Each must depend on its document alone."""

    @abstractmethod
    def save_state(self, folder: Path) -> None:
        """Write what was learned into the folder, without pickle."""

    @abstractmethod
    def load_state(self, folder: Path) -> None:
        """Read what `save_state` wrote."""

    def refit(self, data: TrainingData) -> None:
        """Go on learning after calibration, if the settings have a `refit_share`. `data.earlier` is this model."""
        self.fit(data)

    def unseen(self, held_out: Sequence[Document]) -> Sequence[Document]:
        """Return the held-out texts that may calibrate it. A model made from saved ones drops what they trained on."""
        return held_out

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the model folder, whole or not at all. `load` opens it.

        Only an earlier model, as `save` or `train` wrote it, is replaced, unless `force` is true.
        """
        from semeval_c.models.saving import model_output, write_folder, writing_command

        output = model_output(Path(path).expanduser(), writing_command(self.config), force=force)
        write_folder(output, self.config, self.save_state)

    def view(self, document: Document) -> View:
        """Return the part of the document that the model reads: all of it, or with `prose` only its prose."""
        return View.of(document, prose=self.settings.prose)

    def checked(self, documents: Sequence[Document], estimates: Sequence[Estimate]) -> list[Estimate]:
        """Return the estimates if they keep the contract. Unchecked, a slip in a plugin would be scored in silence."""
        if len(estimates) != len(documents):
            raise DataError(f"{self.config.model} gave {len(estimates):,} estimates for {len(documents):,} texts")
        for document, estimate in zip(documents, estimates, strict=True):
            _check_estimate(self.config.model, document.n_words, estimate)
        return [replace(estimate, probabilities=np.asarray(estimate.probabilities, float)) for estimate in estimates]

    def estimates(self, documents: list[Document]) -> list[Estimate]:
        """Run `estimate` and check it, with the documents shared among the processes of `accelerate launch`."""
        if process_count() == 1:
            return self.checked(documents, self.estimate(documents))
        from accelerate.utils import gather_object

        from semeval_c.backbones.devices import processes

        with processes(self.device).split_between_processes(documents) as share:
            return self.checked(documents, gather_object(self.estimate(share) if share else []))

    def stream(self, texts: Text | Iterable[Text]) -> Iterator[Prediction]:
        """Yield predictions in the input's order, with a bounded number of texts in memory."""
        for buffer in buffers(as_documents(texts)):
            views = [self.view(document) for document in buffer]
            estimates = self.estimates([view.read for view in views])
            for view, estimate in zip(views, estimates, strict=True):
                yield decode(view, estimate, self.config.calibration)

    def predict(self, texts: Text | Iterable[Text]) -> list[Prediction]:
        """Return one prediction for each string, Document or row of a Dataset."""
        return list(self.stream(texts))
