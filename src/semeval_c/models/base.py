"""The contract that every model keeps."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Generic, Literal, TypeVar

from pydantic import BaseModel

from semeval_c.boundary import Calibration, Estimate, Prediction, decide
from semeval_c.data.dataset import Text, as_documents
from semeval_c.data.splits import hold_out
from semeval_c.models.settings import Settings
from semeval_c.progress import log
from semeval_c.text.document import Document
from semeval_c.training.calibration import calibrate

S = TypeVar("S", bound=Settings)
Track = Literal["official", "open"]

FORMAT_VERSION = 1
_BUFFER_TEXTS = 512
_BUFFER_WORDS = 60_000


class Source(BaseModel):
    """A file that a model saw."""

    name: str
    rows: int
    sha256: str


class Backbone(BaseModel):
    id: str
    revision: str | None = None


class Card(BaseModel):
    """A model folder's `config.json`."""

    format_version: int = FORMAT_VERSION
    model: str
    settings: dict[str, Any] = {}
    backbones: list[Backbone] = []
    seed: int = 0
    track: Track = "open"
    train_files: list[Source] = []
    # Set when this file, and not a part of the training data, picked the epoch and the calibration.
    dev_file: Source | None = None
    other_files: list[Source] = []
    domains: list[str] = []
    training: dict[str, Any] = {}
    calibration: Calibration = Calibration()
    package_version: str = ""
    files: dict[str, str] = {}
    held_out_groups: list[str] = []

    def inherit(self, cards: Sequence["Card"]) -> None:
        """Record what the models that this one is made from saw."""
        seen = [source for card in cards for source in (*card.train_files, *card.other_files)]
        self.other_files = list({s.sha256: s for s in seen if s not in self.train_files}.values())
        self.domains = [domain for card in cards for domain in card.domains]
        if self.track == "official" and any(card.track == "open" for card in cards):
            log.warning("It is made from a model on the open track, so it is on that track too.")
            self.track = "open"

    def saw_any(self, sources: Iterable[Source]) -> bool:
        """Whether the model, or one that it is made from, trained on any of these files."""
        return bool({s.sha256 for s in sources} & {s.sha256 for s in (*self.train_files, *self.other_files)})


@dataclass(frozen=True)
class TrainingData:
    """`checkpoint` names the file from which an interrupted fit resumes; None keeps none."""

    train: Sequence[Document]
    held_out: Sequence[Document] = ()
    checkpoint: Path | None = None

    def for_part(self, name: str) -> "TrainingData":
        checkpoint = self.checkpoint and self.checkpoint.with_name(f"{self.checkpoint.name}-{name}")
        return TrainingData(self.train, self.held_out, checkpoint)


def process_count() -> int:
    """How many processes `accelerate launch` started. Asking accelerate would import torch."""
    return int(os.environ.get("WORLD_SIZE", 1))


def is_main_process() -> bool:
    return process_count() == 1 or int(os.environ.get("RANK", 0)) == 0


def _buffers(documents: Iterable[Document]) -> Iterator[list[Document]]:
    buffer: list[Document] = []
    words = 0
    for document in documents:
        buffer.append(document)
        words += document.n_words
        if len(buffer) >= _BUFFER_TEXTS or words >= _BUFFER_WORDS:
            yield buffer
            buffer, words = [], 0
    if buffer:
        yield buffer


class Model(ABC, Generic[S]):
    """Gives a probability to each boundary of a text. Everything after that is shared."""

    settings_type: ClassVar[type[Settings]] = Settings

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

    def split(self, documents: Sequence[Document]) -> tuple[list[Document], list[Document]]:
        """What to train on and what to hold out. It ignores the seed, so that models can be pooled."""
        return hold_out(documents, self.settings.held_out)

    def calibrate(self, held_out: Sequence[Document]) -> Calibration:
        return calibrate(held_out, self.estimate(held_out))

    def stream(self, texts: Text | Iterable[Text]) -> Iterator[Prediction]:
        """Predictions in the input's order, with a bounded number of texts in memory."""
        for buffer in _buffers(as_documents(texts)):
            for document, estimate in zip(buffer, self._estimate_on_all_processes(buffer), strict=True):
                yield decide(document, estimate, self.card.calibration)

    def predict(self, texts: Text | Iterable[Text]) -> list[Prediction]:
        """One prediction for each string, Document or row of a Dataset."""
        return list(self.stream(texts))

    def _estimate_on_all_processes(self, documents: list[Document]) -> list[Estimate]:
        if process_count() == 1:
            return self.estimate(documents)
        from accelerate.utils import gather_object

        from semeval_c.features.devices import processes

        with processes(self.device).split_between_processes(documents) as share:
            return gather_object(self.estimate(share) if share else [])
