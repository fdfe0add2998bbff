"""Says where a competition entry is, which files it holds, and which model and data it was made from.

An entry is one folder under `submissions/`. `building.py` writes it, and `scores.py` scores it.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from semeval_c.files import official
from semeval_c.files.data_folder import data_folder
from semeval_c.files.jsonl import id_key
from semeval_c.files.writing import digest, sha256
from semeval_c.models.loading import BUNDLED, CONFIG, locate, model_checksum
from semeval_c.models.registry import known_name, model_type
from semeval_c.text.document import Document

DEFAULT_MODEL = "surprisal"
MOST_ACCURATE_MODEL = "ensemble"
SAMPLE_MODEL = "light"
# The sample is there to be quick, and the character model would take most of its time.
SAMPLE_SETTINGS = {"character_epochs": "0"}

MANIFEST = "manifest.json"
UPLOAD = "subtask_c.zip"
SAMPLE_MARKER = "SAMPLE-NOT-A-SUBMISSION.txt"
# The dev predictions with all that `predict --details` writes, which the error browser shows.
DEV_DETAILS = f"details/{official.DEV.name}"
# The name of each prediction file, and the name of the file of texts that it is for.
TEXTS_OF = {official.DEV.name: official.DEV.name, official.SUBMISSION_NAME: official.TEST.name}


@dataclass(frozen=True)
class Submission:
    """One model's entry, and the folder of data that it predicts."""

    data: Path
    # The name of a model to train, or a trained one: a folder, a Hub id or a bundled detector.
    model: str
    folder: Path

    @classmethod
    def locate(cls, data: Path | None, model: str | None, root: Path) -> "Submission":
        """Apply the defaults. The entry's folder is named by the last part of the model's name or path."""
        data = data_folder(data)
        model = model or (SAMPLE_MODEL if data == official.SAMPLE else DEFAULT_MODEL)
        path = Path(model).expanduser()
        if path.name in ("", ".."):
            path = path.resolve()
        return cls(data, model, root / path.name)

    @property
    def is_sample(self) -> bool:
        """Whether the data is the bundled sample, and not the task's."""
        return self.data.resolve() == official.SAMPLE.resolve()

    @property
    def is_model_trained(self) -> bool:
        """Whether `model` is trained already. A model's name wins over a folder of that name, which is `./light`."""
        if known_name(self.model):
            return False
        if self.model not in BUNDLED and Path(self.model).name == self.model and not Path(self.model).is_dir():
            model_type(self.model)  # The name is misspelt, and this raises with the list of names.
        return True

    @property
    def model_folder(self) -> Path:
        """Where the trained model is, or where `submit` saves the one that it trains."""
        return locate(self.model) if self.is_model_trained else self.folder / "model"

    @property
    def saved_model(self) -> str | Path:
        """What `load_model` opens. A transformers checkpoint on the Hub is known by its id, and not by its cache."""
        return self.model if self.is_model_trained else self.model_folder

    def manifest(self) -> dict[str, Any]:
        """Return the manifest of the last finished run, or an empty one if there is none that can be read."""
        try:
            manifest = json.loads((self.folder / MANIFEST).read_bytes())
        except (FileNotFoundError, ValueError):
            return {}
        if isinstance(manifest, dict) and all(isinstance(manifest.get(key), dict) for key in ("inputs", "outputs")):
            return manifest
        return {}

    def has_dev_details(self, manifest: dict[str, Any]) -> bool:
        """Return whether dev's details are there, and are those of the run that wrote this manifest."""
        path = self.folder / DEV_DETAILS
        return path.is_file() and manifest.get("details_sha256") == sha256(path)

    def is_by_this_model(self, manifest: dict[str, Any]) -> bool:
        """Return whether the entry is `model`'s. The folder's name cannot tell: `a/model` and `b/model` share one."""
        can_compare = (self.model_folder / CONFIG).is_file() and "model_sha256" in manifest
        if not self.is_model_trained and not can_compare:
            # The model that `submit` trained is large, and may have been deleted since.
            return manifest.get("model") == known_name(self.model) and manifest.get("trained_here", True)
        return manifest.get("model_sha256") == model_checksum(self.saved_model)


def texts_digest(documents: Iterable[Document]) -> str:
    """Return a digest of the ids and texts, which stays the same if the rows are reordered or get labels."""
    return digest(sorted(digest(id_key(document.id), document.text) for document in documents))
