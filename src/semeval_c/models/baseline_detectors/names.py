"""Tells which values of `--model` name an external model, and builds a config for one.

An external model is a zero-shot detector such as `binoculars`, or the folder or Hub id of a transformers classifier, of
texts or of tokens. It has no model folder of ours until it is calibrated, so `loading.py` asks here before it looks for
one. Nothing here imports torch.
"""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from semeval_c.models.config import CONFIG, ModelConfig
from semeval_c.models.registry import BASELINE_DETECTORS, create
from semeval_c.models.settings import RunSettings

# The models that run a transformers checkpoint, which users and reports know by that checkpoint's name.
CHECKPOINT_MODELS = ("classifier", "token-classifier")
# The names under which transformers looks for a checkpoint's config and weights, and for its tokenizer.
_MODEL_FILES = (CONFIG, "adapter_config.json", "*.safetensors", "*_model*.bin", "*.index.json")
TOKENIZER_FILES = ("tokenizer*.json", "*_tokens*.json", "*vocab.*", "merges.txt", "*.model", "*.codes", "tekken.json")


def _has_head(architectures: object, head: str) -> bool:
    return isinstance(architectures, list) and any(str(name).endswith(head) for name in architectures)


def is_text_classifier(architectures: object) -> bool:
    """Return whether the `architectures` of a transformers config name a sequence classifier."""
    return _has_head(architectures, "ForSequenceClassification")


def is_token_classifier(architectures: object) -> bool:
    """Return whether the `architectures` of a transformers config name a token classifier."""
    return _has_head(architectures, "ForTokenClassification")


def checkpoint_model(folder: Path) -> str | None:
    """Return the name of the model that runs the transformers classifier in the folder, or None if it holds none."""
    try:
        architectures = json.loads((folder / CONFIG).read_bytes())["architectures"]
    except (OSError, ValueError, RecursionError, TypeError, KeyError):
        return None
    if is_token_classifier(architectures):
        return "token-classifier"
    return "classifier" if is_text_classifier(architectures) else None


def checkpoint_files(folder: Path, patterns: Sequence[str] = (*_MODEL_FILES, *TOKENIZER_FILES)) -> list[Path]:
    """Return the files that transformers reads when it opens the checkpoint in the folder."""
    return sorted({path for pattern in patterns for path in folder.glob(pattern) if path.is_file()})


def names_external_model(folder: Path) -> bool:
    """Return whether the path from `loading.locate` is an external model. A saved model of the same name wins."""
    if (folder / CONFIG).is_file():
        return checkpoint_model(folder) is not None
    return str(folder) in BASELINE_DETECTORS


def external_model_config(name: str | Path, folder: Path, overrides: Mapping[str, Any]) -> ModelConfig:
    """Return an uncalibrated config for the model, any of whose settings may be overridden."""
    settings = dict(overrides)
    if "runtime" in settings:  # Every model accepts it, though these run only in torch.
        RunSettings.parse({"runtime": settings.pop("runtime")})
    if model_name := checkpoint_model(folder):
        return create(model_name, settings | {"backbone": Path(name).as_posix()}).config
    return create(str(folder), settings).config
