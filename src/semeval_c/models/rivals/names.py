"""Tells which values of `--model` name a baseline detector, and builds a config for one.

A baseline detector is a zero-shot method such as `binoculars`, or the folder or Hub id of a transformers text
classifier. It has no model folder of ours until it is calibrated, so `folder.py` asks here before it looks for one.
Nothing here imports torch.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from semeval_c.models.card import CONFIG, Card
from semeval_c.models.registry import RIVALS, create
from semeval_c.models.settings import RunSettings


def is_text_classifier(architectures: object) -> bool:
    """Return whether the `architectures` of a transformers config name a sequence classifier."""
    if not isinstance(architectures, list):
        return False
    return any(str(name).endswith("ForSequenceClassification") for name in architectures)


def holds_classifier(folder: Path) -> bool:
    """Return whether the folder holds a transformers text classifier."""
    try:
        return is_text_classifier(json.loads((folder / CONFIG).read_bytes())["architectures"])
    except (OSError, ValueError, RecursionError, TypeError, KeyError):
        return False


def names_baseline_detector(folder: Path) -> bool:
    """Return whether the path that `locate` gave is a baseline detector. A saved model of the same name wins."""
    return holds_classifier(folder) or (str(folder) in RIVALS and not (folder / CONFIG).is_file())


def baseline_detector_config(name: str | Path, folder: Path, overrides: Mapping[str, Any]) -> Card:
    """Return an uncalibrated config for the detector, any of whose settings may be overridden."""
    settings = dict(overrides)
    if "runtime" in settings:  # Every model accepts it, though these run only in torch.
        RunSettings.parse({"runtime": settings.pop("runtime")})
    if holds_classifier(folder):
        return create("classifier", settings | {"backbone": Path(name).as_posix()}).card
    return create(str(folder), settings).card
