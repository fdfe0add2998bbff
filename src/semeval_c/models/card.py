"""A model folder's `config.json`: what the model is, and what it saw."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field

from semeval_c.decoding.calibration import Calibration
from semeval_c.files.splits import group_key
from semeval_c.models.fingerprints import FINGERPRINTS, recognised, united
from semeval_c.models.migration import is_training_file
from semeval_c.progress import log
from semeval_c.text.document import Document

Track = Literal["official", "open"]
FORMAT_VERSION = 1
# The field in which a labelled text keeps its file's `Source`.
ORIGIN = "_origin"
# What `calibrate` stores as `measured_on`. In a folder with no record of its writer, only these words tell who made it.
CALIBRATED_ON = "texts by known writers, on which its threshold was set"


class Source(BaseModel):
    """A file that a model saw."""

    name: str
    rows: int
    sha256: str


class Backbone(BaseModel):
    id: str
    revision: str | None = None


def _file(document: Document) -> str | None:
    return getattr(document.fields.get(ORIGIN), "sha256", None)


def _inside(name: str) -> str:
    """A folder may come from anyone, and copying it writes each of its files by name."""
    if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
        raise ValueError("a file must be inside the model's folder")
    return name


class Card(BaseModel):
    """A model folder's `config.json`."""

    format_version: int = FORMAT_VERSION
    model: str
    settings: dict[str, Any] = {}
    backbones: list[Backbone] = []
    seed: int = 0
    track: Track = "open"
    train_files: list[Source] = []
    # Those given to train on, but wholly held out or left out.
    calibration_files: list[Source] = []
    # Set when this file, and not a part of the training data, picked the epoch and the calibration.
    dev_file: Source | None = None
    other_files: list[Source] = []
    domains: list[str] = []
    training: dict[str, Any] = {}
    calibration: Calibration = Calibration()
    package_version: str = ""
    files: dict[Annotated[str, AfterValidator(_inside)], str] = {}
    held_out_groups: list[str] = []
    # Of the `README.md` that we would write. Another one has been edited.
    readme_digest: str = ""
    # Of the texts that it trained on, or a model that it is made from did. They are stored in a file of their own.
    fingerprints: bytes = Field(default=b"", exclude=True, repr=False)

    def inherit(self, cards: Sequence["Card"]) -> None:
        """Record what the models that this one is made from saw."""
        seen = [*self.other_files, *(source for card in cards for source in (*card.train_files, *card.other_files))]
        self.other_files = list({s.sha256: s for s in seen if s not in self.train_files}.values())
        self.domains = [domain for card in (self, *cards) for domain in card.domains]
        self.fingerprints = united(card.fingerprints for card in (self, *cards))
        if any(card.track == "open" for card in cards):
            self.open_track("It is made from a model that is not official")

    def open_track(self, reason: str) -> None:
        if self.track == "official":
            log.warning(f"{reason}, so it is on the open track.")
            self.track = "open"

    def unseen(self, documents: Sequence[Document]) -> list[Document]:
        """The texts whose human source neither this model trained on, nor one that it is made from."""
        by_file = defaultdict(list)
        for document in documents:
            by_file[_file(document)].append(document)
        ours, held_out = {s.sha256 for s in (*self.train_files, *self.other_files)}, set(self.held_out_groups)
        by_content, seen = self.fingerprints or FINGERPRINTS in self.files, set()
        for file, texts in by_file.items():
            if file in ours or (not by_content and is_training_file(texts, held_out)):
                seen |= {(file, d.group) for d in texts if group_key(d) not in held_out}
        if by_content:
            found = recognised(documents, self.fingerprints)
            seen |= {(_file(d), d.group) for d in found}
        return [d for d in documents if (_file(d), d.group) not in seen]
