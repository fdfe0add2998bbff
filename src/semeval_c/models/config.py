"""A model's config, `config.json`: what the model is, how it is calibrated, and which data it saw.

The record of its data (its provenance) decides a model's competition track, and lets reports and calibration leave out
the texts that it has trained on. Texts that share a human source form a *group*, and count as seen together.
"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field

from semeval_c.decoding.calibration import Calibration
from semeval_c.files.splits import group_key
from semeval_c.models.fingerprints import FINGERPRINTS, merge_fingerprints, seen_documents
from semeval_c.models.migration import is_training_file
from semeval_c.models.run_log.record import RunLog
from semeval_c.progress import log
from semeval_c.text.document import Document

# The competition forbids extra training data. A model is `official` if it saw only the subtask C training file.
Track = Literal["official", "open"]
CONFIG = "config.json"
FORMAT_VERSION = 1
# The subfolder in which a `baseline` is stored as a checkpoint of Hugging Face transformers.
CHECKPOINT_FOLDER = "transformers"
# The key in `Document.fields` under which a labelled text keeps its file's `Source`.
ORIGIN = "_origin"
# What `calibrate` stores as `measured_on`. In a folder with no record of its writer, only these words tell who made it.
CALIBRATED_ON = "texts by known writers, on which its threshold was set"


class Source(BaseModel):
    """Identifies a data file that a model saw."""

    name: str
    rows: int
    sha256: str


class Backbone(BaseModel):
    """Identifies a pretrained model, by its Hub id or folder and its revision."""

    id: str
    revision: str | None = None


def _file_hash(document: Document) -> str | None:
    """Return the SHA-256 of the file that the text was read from, if it was read from one."""
    return getattr(document.fields.get(ORIGIN), "sha256", None)


def _check_inside(name: str) -> str:
    """Refuse a path that leaves the folder. A config may come from anyone, and copying a model writes by name."""
    if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
        raise ValueError("a file must be inside the model's folder")
    return name


class ModelConfig(BaseModel):
    """Holds a model's config, which its folder stores as `config.json`."""

    format_version: int = FORMAT_VERSION
    model: str
    settings: dict[str, Any] = {}
    backbones: list[Backbone] = []
    seed: int = 0
    track: Track = "open"
    train_files: list[Source] = []
    # The files that were given to train on, but wholly held out or left out.
    calibration_files: list[Source] = []
    # Set when this file, and not a part of the training data, picked the epoch and the calibration.
    dev_file: Source | None = None
    # The files that a teacher, a member or a warm start trained on, or that gave a vocabulary.
    other_files: list[Source] = []
    domains: list[str] = []
    # The training run's record, such as its best epoch.
    training: dict[str, Any] = {}
    # Each epoch's loss and validation error, for its network or for those of its parts.
    run_logs: list[RunLog] = []
    calibration: Calibration = Calibration()
    package_version: str = ""
    # The SHA-256 of each of the other files that the model is read from, by its name.
    files: dict[Annotated[str, AfterValidator(_check_inside)], str] = {}
    # A hash of the name of each group that was held out.
    held_out_groups: list[str] = []
    # The hash of the `README.md` that was generated. A README with another hash has been edited.
    readme_digest: str = ""
    # Hashes of the texts that it, or a model that it is made from, trained on. They are stored in a file of their own.
    fingerprints: bytes = Field(default=b"", exclude=True, repr=False)

    @property
    def has_checkpoint(self) -> bool:
        """Whether the saved folder holds a token classifier that transformers opens by itself."""
        return f"{CHECKPOINT_FOLDER}/{CONFIG}" in self.files

    def inherit(self, parts: Sequence["ModelConfig"]) -> None:
        """Record as seen all that was seen by the models that this one is made from."""
        sources = list(self.other_files)
        for part in parts:
            sources += [*part.train_files, *part.other_files]
        distinct = {source.sha256: source for source in sources if source not in self.train_files}
        self.other_files = list(distinct.values())
        self.domains = [domain for config in (self, *parts) for domain in config.domains]
        self.fingerprints = merge_fingerprints(config.fingerprints for config in (self, *parts))
        if any(part.track == "open" for part in parts):
            self.open_track("It is made from a model that is not official")

    def open_track(self, reason: str) -> None:
        """Move an official model to the open track, with a warning that gives the reason."""
        if self.track == "official":
            log.warning(f"{reason}, so it is on the open track.")
            self.track = "open"

    def unseen(self, documents: Sequence[Document]) -> list[Document]:
        """Return the texts whose group neither this model trained on, nor one that it is made from."""
        trained_files = {source.sha256 for source in (*self.train_files, *self.other_files)}
        held_out_groups = set(self.held_out_groups)
        has_fingerprints = bool(self.fingerprints) or FINGERPRINTS in self.files
        by_file = defaultdict(list)
        for document in documents:
            by_file[_file_hash(document)].append(document)

        seen = []
        for file_hash, texts in by_file.items():
            # An earlier release's folder has no fingerprints, so a copy of its file is known by its groups' names.
            if file_hash in trained_files or (not has_fingerprints and is_training_file(texts, held_out_groups)):
                seen += [document for document in texts if group_key(document) not in held_out_groups]
        if has_fingerprints:
            seen += seen_documents(documents, self.fingerprints)
        # Two files may use one name for different groups.
        seen_groups = {(_file_hash(document), document.group) for document in seen}
        return [document for document in documents if (_file_hash(document), document.group) not in seen_groups]
