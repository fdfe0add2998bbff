"""Names for all that decides a model's answers. Whatever is cached of a model is keyed on one."""

import inspect
import uuid
from pathlib import Path

from semeval_c.files.writing import digest, sha256
from semeval_c.models.base import Model
from semeval_c.models.card import Card
from semeval_c.models.registry import MODELS, known_name, model_type
from semeval_c.version import code_version

_THIS_PROCESS = uuid.uuid4().hex
_numbers: dict[type, int] = {}


def model_code(name: str) -> str:
    """Changes with our code, from a text to its answer, and with that of a model of one's own."""
    ours = code_version("text", "decoding", "backbones", "models")
    if name in MODELS or not known_name(name):  # One of ours is not imported for this, which would take seconds.
        return ours
    kinds = [c for c in model_type(name).__mro__ if issubclass(c, Model) and not c.__module__.startswith("semeval_c.")]
    try:
        return digest(ours, [sha256(Path(inspect.getfile(kind))) for kind in kinds])
    except (OSError, TypeError):  # A class from a notebook has no file, and is another object once it is edited.
        return digest(_THIS_PROCESS, [_numbers.setdefault(kind, len(_numbers)) for kind in kinds])


def answers_identity(card: Card) -> str:
    """Of a saved model: its files, settings and calibration, and the code that runs it."""
    return digest(card.model_dump(mode="json"), model_code(card.model))
