"""Which values of `--model` name a rival. It has no model folder until it is calibrated."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from semeval_c.models.card import Card
from semeval_c.models.registry import RIVALS, create
from semeval_c.models.settings import RunSettings

_CONFIG = "config.json"


def classifies(architectures: object) -> bool:
    """By the list of that name in a transformers config."""
    names = architectures if isinstance(architectures, list) else []
    return any(str(name).endswith("ForSequenceClassification") for name in names)


def holds_classifier(folder: Path) -> bool:
    try:
        return classifies(json.loads((folder / _CONFIG).read_bytes())["architectures"])
    except (OSError, ValueError, RecursionError, TypeError, KeyError):
        return False


def holds_rival(folder: Path) -> bool:
    """`folder` is where `locate` puts the name. A saved model wins over a rival of its name."""
    return holds_classifier(folder) or (str(folder) in RIVALS and not (folder / _CONFIG).is_file())


def rival_card(name: str | Path, folder: Path, changes: Mapping[str, Any]) -> Card:
    """With any of its settings changed. `runtime` is accepted, as by every model, though a rival has only torch."""
    RunSettings.parse({key: changes[key] for key in changes.keys() & {"runtime"}})
    settings = {key: value for key, value in changes.items() if key != "runtime"}
    if holds_classifier(folder):
        return create("classifier", settings | {"backbone": Path(name).as_posix()}).card
    return create(str(folder), settings).card
