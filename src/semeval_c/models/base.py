"""The contract that every model keeps."""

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
from semeval_c.models.card import Card
from semeval_c.models.settings import Settings
from semeval_c.text.document import Document
from semeval_c.text.view import View

S = TypeVar("S", bound=Settings)

_BUFFER_TEXTS = 512
_BUFFER_WORDS = 60_000


@dataclass(frozen=True)
class TrainingData:
    """`checkpoint` names the file from which an interrupted fit resumes; None keeps none."""

    train: Sequence[Document]
    held_out: Sequence[Document] = ()
    checkpoint: Path | None = None
    # The model that `start` names, and the groups here that it has trained on.
    earlier: "Model[Any] | None" = None
    known_groups: Collection[str] = ()
    # Trains and calibrates a model that this one is made from.
    fit: Callable[["Model[Any]", "TrainingData"], None] = lambda model, data: model.fit(data)

    def for_part(self, name: str) -> "TrainingData":
        checkpoint = self.checkpoint and self.checkpoint.with_name(f"{self.checkpoint.name}-{name}")
        return replace(self, checkpoint=checkpoint)


def process_count() -> int:
    """How many processes `accelerate launch` started. Asking accelerate would import torch."""
    return int(os.environ.get("WORLD_SIZE", 1))


def is_main_process() -> bool:
    return process_count() == 1 or int(os.environ.get("RANK", 0)) == 0


def buffers(documents: Iterable[Document], most_words: int = _BUFFER_WORDS) -> Iterator[list[Document]]:
    buffer: list[Document] = []
    words = 0
    for document in documents:
        buffer.append(document)
        words += document.n_words
        if len(buffer) >= _BUFFER_TEXTS or words >= most_words:
            yield buffer
            buffer, words = [], 0
    if buffer:
        yield buffer


class Model(ABC, Generic[S]):
    """Gives a probability to each boundary of a text. Everything after that is shared."""

    settings_type: ClassVar[type[Settings]] = Settings
    # As `load` was given it, for reports.
    name: str | None = None
    # Whether predictions keep a frozen backbone's features in the cache, as training does.
    cache_features = False

    def __init__(self, settings: S, card: Card, device: str | None = None) -> None:
        self.settings = settings
        self.card = card
        self.device = device

    @abstractmethod
    def fit(self, data: TrainingData) -> None:
        """Learn from `data.train`."""

    @abstractmethod
    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        """One estimate a document, in order. It must depend on that document alone."""

    @abstractmethod
    def save_state(self, folder: Path) -> None:
        """Write what was learned. No pickle."""

    @abstractmethod
    def load_state(self, folder: Path) -> None:
        """Read what `save_state` wrote."""

    def unseen(self, held_out: Sequence[Document]) -> Sequence[Document]:
        """The held-out texts that may calibrate it. A model made from saved ones drops those that they trained on."""
        return held_out

    def save(self, path: str | Path, *, force: bool = False) -> None:
        """Write the model folder, whole or not at all. `load` opens it.

        Only an earlier model, as `save` or `train` wrote it, is replaced, unless `force` is true.
        """
        from semeval_c.models.folder import save_model

        save_model(self, Path(path).expanduser(), force=force)

    def view(self, document: Document) -> View:
        return View.of(document, prose=self.settings.prose)

    def checked(self, documents: Sequence[Document], estimates: Sequence[Estimate]) -> list[Estimate]:
        """The estimates, if they keep the contract: a slip in a model of one's own would be scored in silence."""
        if len(estimates) != len(documents):
            raise DataError(f"{self.card.model} gave {len(estimates):,} estimates for {len(documents):,} texts")
        for document, estimate in zip(documents, estimates, strict=True):
            n, p = document.n_words, np.asarray(estimate.probabilities)
            if p.shape != (n + 1,) or not (p >= 0).all() or abs(p.sum() - 1) > 1e-3:
                raise DataError(
                    f"{self.card.model} must give a text of {n} words {n + 1} probabilities that add up to 1; "
                    f"it gave {p.size} that add up to {p.sum():.4g}"
                )
            if (own := estimate.evidence) is not None and (np.shape(own) != (n,) or np.isnan(own).any()):
                raise DataError(f"{self.card.model} must give each of a text's {n} words one number as evidence")
            if estimate.label is not None and not 0 <= estimate.label <= n:
                raise DataError(f"{self.card.model} gave the label {estimate.label} to a text of {n} words")
        return [replace(estimate, probabilities=np.asarray(estimate.probabilities, float)) for estimate in estimates]

    def stream(self, texts: Text | Iterable[Text]) -> Iterator[Prediction]:
        """Predictions in the input's order, with a bounded number of texts in memory."""
        for buffer in buffers(as_documents(texts)):
            views = [self.view(document) for document in buffer]
            for view, estimate in zip(views, self.estimates([view.read for view in views]), strict=True):
                yield decode(view, estimate, self.card.calibration)

    def predict(self, texts: Text | Iterable[Text]) -> list[Prediction]:
        """One prediction for each string, Document or row of a Dataset."""
        return list(self.stream(texts))

    def estimates(self, documents: list[Document]) -> list[Estimate]:
        """`estimate`, checked, and shared among the processes that `accelerate launch` started."""
        if process_count() == 1:
            return self.checked(documents, self.estimate(documents))
        from accelerate.utils import gather_object

        from semeval_c.backbones.devices import processes

        with processes(self.device).split_between_processes(documents) as share:
            return self.checked(documents, gather_object(self.estimate(share) if share else []))
