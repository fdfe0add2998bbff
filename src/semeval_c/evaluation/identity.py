"""What cached answers are keyed on, so that changed code gives no stale result."""

import inspect
import uuid
from pathlib import Path

from semeval_c.files.writing import digest, sha256
from semeval_c.models.base import Model
from semeval_c.models.card import Card
from semeval_c.models.registry import MODELS, known_name, model_type
from semeval_c.version import code_version


def _own_code(name: str) -> object:
    """That of a user's model. One of ours is not imported for this, which would take seconds."""
    if name in MODELS or not known_name(name):
        return None
    theirs = [c for c in model_type(name).__mro__ if issubclass(c, Model) and c.__module__.split(".")[0] != "semeval_c"]
    try:
        return [sha256(Path(inspect.getfile(kind))) for kind in theirs]
    except (OSError, TypeError):  # A class from a notebook has no file, so nothing is taken from the cache.
        return uuid.uuid4().hex


def identity(card: Card, *more_code: str) -> str:
    """A name for a model and the code that runs it. A saved model's card holds its files' checksums."""
    code = code_version("text", "decoding", "runtime", "models", "evaluation/answers.py", *more_code)
    return digest(card.model_dump(mode="json"), code, _own_code(card.model))
