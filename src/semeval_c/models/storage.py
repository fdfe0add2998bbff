"""Reads a saved model's folder: its `config.json`, and the checksums of its other files.

A folder holds `config.json`, weights as safetensors or ONNX, the hashes of its training texts, and a `README.md`.
It holds no pickle and no code. A config from an earlier release is migrated as it is read. `saving.py` writes such
folders, and `loading.py` turns one into a model.
"""

import json
import shutil
from pathlib import Path

from pydantic import ValidationError

from semeval_c.errors import DataError, UsageError, first_line
from semeval_c.files.writing import sha256
from semeval_c.models.config import CONFIG, FORMAT_VERSION, ModelConfig
from semeval_c.models.fingerprints import FINGERPRINTS
from semeval_c.models.migration import migrate
from semeval_c.models.settings import causes


def read_config(folder: Path) -> ModelConfig:
    """Return the folder's config in this release's form. A missing, damaged or newer one gets a clear error."""
    path = folder / CONFIG
    if not path.is_file():
        # Without `save_model`, transformers' Trainer leaves only these subfolders.
        if checkpoints := [config_path.parent for config_path in folder.glob(f"checkpoint-*/{CONFIG}")]:
            last = max(checkpoints, key=lambda checkpoint: (len(checkpoint.name), checkpoint.name))
            raise UsageError(f"{folder} holds only a training run's checkpoints; name one, such as {last}")
        raise UsageError(f"{folder} is not a model folder: it has no {CONFIG}. `semeval-c train` makes one.")
    try:
        values = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise DataError(f"{path} is damaged: {error}") from None
    version = values.get("format_version") if isinstance(values, dict) else None
    if not isinstance(version, int):
        raise DataError(f"{path} has no format_version, so this is not a semeval-c model folder")
    if version > FORMAT_VERSION:
        raise DataError(
            f"{folder} is in the newer format {version}, and this release reads up to {FORMAT_VERSION}; "
            "upgrade semeval-c"
        )
    try:
        config = ModelConfig.model_validate(migrate(values))
    except ValidationError as error:
        raise DataError(f"{path} is damaged: {causes(error)}") from None
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise DataError(f"{path} is damaged: a value is missing or of the wrong type ({first_line(error)})") from None
    if FINGERPRINTS in config.files and (folder / FINGERPRINTS).is_file():
        config.fingerprints = (folder / FINGERPRINTS).read_bytes()
    return config


def verify(folder: Path, config: ModelConfig) -> None:
    """Raise `DataError` unless every file has the SHA-256 that the config lists.

    safetensors notices a short file but not a changed byte, which would change predictions in silence.
    """
    for name, checksum in config.files.items():
        path = folder / name
        if not path.is_file() or sha256(path) != checksum:
            fault = f"damaged (its SHA-256 is not the one in {CONFIG})" if path.is_file() else "missing"
            raise DataError(f"{path} is {fault}; copy the model folder again, or retrain")


def copy_state(source: Path, config: ModelConfig, destination: Path) -> None:
    """Copy the files that a saved model's config lists into another folder, byte for byte."""
    for name in config.files:
        (destination / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, destination / name)
