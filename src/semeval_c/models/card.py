"""A model folder's `config.json`: what the model is, and what it saw."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel

from semeval_c.decoding.boundary import Calibration
from semeval_c.files.splits import group_key
from semeval_c.progress import log
from semeval_c.text.document import Document

Track = Literal["official", "open"]
FORMAT_VERSION = 1
# The field in which a labelled text keeps its file's `Source`.
ORIGIN = "_origin"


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
        if any(card.track == "open" for card in cards):
            self.open_track("It is made from a model that is not official")

    def open_track(self, reason: str) -> None:
        if self.track == "official":
            log.warning(f"{reason}, so it is on the open track.")
            self.track = "open"

    def unseen(self, documents: Sequence[Document]) -> list[Document]:
        """Those of `read_labelled`'s texts whose group neither this model trained on, nor one that it is made from."""
        files, held_out = {s.sha256 for s in (*self.train_files, *self.other_files)}, set(self.held_out_groups)
        seen = {d.group for d in documents if getattr(d.fields.get(ORIGIN), "sha256", None) in files}
        return [d for d in documents if d.group not in seen or group_key(d) in held_out]
