"""Cache keys that change whenever anything changes that decides a model's predictions.

They are hashes of the model's config and of the source code that runs it, a plugin's included. Cached predictions, and
the test of whether a trained model is up to date, are keyed on them.
"""

import inspect
import uuid
from pathlib import Path

from semeval_c.files.writing import digest, sha256
from semeval_c.models.base import Model
from semeval_c.models.config import ModelConfig
from semeval_c.models.registry import MODELS, known_name, model_type
from semeval_c.version import code_version

# A class from a notebook has no file to hash. It is keyed on this process, and on the order in which it was met.
_THIS_PROCESS = uuid.uuid4().hex
_class_numbers: dict[type, int] = {}


def model_code(name: str) -> str:
    """Return a hash of the source code that takes a text to the named model's prediction."""
    package_code = code_version("text", "decoding", "backbones", "models")
    if name in MODELS or not known_name(name):  # A built-in model is not imported for this, which would take seconds.
        return package_code
    plugin_classes = [
        ancestor
        for ancestor in model_type(name).__mro__
        if issubclass(ancestor, Model) and not ancestor.__module__.startswith("semeval_c.")
    ]
    try:
        return digest(package_code, [sha256(Path(inspect.getfile(plugin))) for plugin in plugin_classes])
    except (OSError, TypeError):  # Once it is edited, a notebook's class is another object, with another number.
        numbers = [_class_numbers.setdefault(plugin, len(_class_numbers)) for plugin in plugin_classes]
        return digest(_THIS_PROCESS, numbers)


def predictions_cache_key(config: ModelConfig) -> str:
    """Return the cache key of a saved model's predictions, from its files, settings, calibration and code."""
    return digest(config.model_dump(mode="json"), model_code(config.model))
