"""The registry, which maps a model's name to its class and creates untrained models.

A built-in model's module is imported only when that model is used, because most of them import torch, which takes
seconds. A user's model, a plugin, is added by `register`, by `--plugin module:Class`, or by an entry point.
"""

import inspect
import re
import sys
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from semeval_c.errors import UsageError
from semeval_c.models.base import Model
from semeval_c.models.config import ModelConfig, Track
from semeval_c.models.settings import Settings
from semeval_c.version import __version__

ENTRY_POINTS = "semeval_c.models"
HOW_TO_REGISTER = (
    "A model of your own is made known by --plugin module:Class (PLUGIN= with make), by semeval_c.register, "
    f"or by an entry point in the group {ENTRY_POINTS}."
)
# Each name's class, as a path inside `semeval_c.models`.
ZERO_SHOT_DETECTORS = {
    "log-rank": "baseline_detectors.zero_shot.LogRank",
    "fast-detectgpt": "baseline_detectors.zero_shot.FastDetectGPT",
    "binoculars": "baseline_detectors.zero_shot.Binoculars",
}
# These need no training file.
BASELINE_DETECTORS = {**ZERO_SHOT_DETECTORS, "classifier": "baseline_detectors.classifier.Classifier"}
MODELS = {
    "constant": "baselines.trivial.Constant",
    "ratio": "baselines.trivial.Ratio",
    "random": "baselines.trivial.Uniform",
    "light": "taggers.light.Light",
    "sentence-lstm": "tuesents.sentence_lstm.SentenceLSTM",
    "char-lstm": "tuesents.char_lstm.CharLSTM",
    "combined-lstm": "tuesents.combined_lstm.CombinedLSTM",
    "baseline": "baselines.organisers.Baseline",
    "token-classifier": "checkpoints.token_classifier.TokenClassifier",
    "majority": "baselines.trivial.Majority",
    "perplexity": "roft.perplexity.Perplexity",
    "perplexity-lr": "roft.perplexity.PerplexityLR",
    "roberta-lr": "roft.embedding_lr.RobertaLR",
    "sroberta-lr": "roft.embedding_lr.SentenceRobertaLR",
    "sts-lr": "roft.embedding_lr.SimilarityLR",
    "surprisal": "taggers.surprisal.Surprisal",
    "robust": "taggers.fine_tuned.FineTuned",
    "encoder": "taggers.fine_tuned.FineTuned",
    "compact": "taggers.fine_tuned.FineTuned",
    "ensemble": "taggers.ensemble.Ensemble",
    **BASELINE_DETECTORS,
}
# The plugins, by name.
_registered: dict[str, type[Model[Any]]] = {}


def _entry_points() -> dict[str, Any]:
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group=ENTRY_POINTS)}


def model_names() -> list[str]:
    """Return the names of the built-in models, and then those of the plugins."""
    return list(dict.fromkeys([*MODELS, *_registered, *_entry_points()]))


def register(name: str, model_class: type[Model[Any]]) -> None:
    """Make a user's model class known by this name, to every command and to `train` and `load`."""
    if not (isinstance(model_class, type) and issubclass(model_class, Model)):
        raise UsageError(f"{model_class!r} is not a subclass of semeval_c.Model")
    if inspect.isabstract(model_class):
        raise UsageError(f"{model_class.__name__} lacks {', '.join(sorted(model_class.__abstractmethods__))}")
    if name in (*MODELS, "detector", "detector-small") or not re.fullmatch(r"\w[\w.-]*", name):
        raise UsageError(f"{name!r} cannot name a model: it must be new, and of letters, digits and hyphens")
    _registered[name] = model_class


def register_plugin(plugin: str) -> str:
    """Import `module:Class` or `path/to/module.py:Class`, register it, and return its name.

    The name is the one that its module registered; or else its attribute `name`; or else `my-model` for `MyModel`.
    """
    module, _, class_name = plugin.rpartition(":")
    if not (module and class_name):
        raise UsageError(f"a plugin is written module:Class, not {plugin!r}")
    folder = Path()
    if module.endswith(".py"):
        folder, module = Path(module).parent, Path(module).stem
    if str(folder.resolve()) not in sys.path:
        sys.path.append(str(folder.resolve()))
    try:
        model_class = getattr(import_module(module), class_name, None)
    except (ImportError, SyntaxError) as error:
        raise UsageError(f"cannot import the plugin {plugin}: {error}") from None
    if model_class is None:
        raise UsageError(f"cannot import the plugin {plugin}: {module} has no {class_name}")
    for name, registered_class in _registered.items():
        if registered_class is model_class:
            return name
    name = getattr(model_class, "name", None) or re.sub("(?<=[a-z0-9])(?=[A-Z])", "-", class_name).lower()
    register(name, model_class)
    return name


def _loose_spelling(name: str) -> str:
    return re.sub("[-_]", "", name.lower())


def known_name(name: str) -> str | None:
    """Return the model's name as it is listed, or None if there is no such model.

    A plugin also answers to its class's name, in any case, and with or without hyphens.
    """
    if name in MODELS:  # This spares the search for entry points.
        return name
    plugins = [listed for listed in model_names() if listed not in MODELS]
    if name in plugins:
        return name
    spellings = {_loose_spelling(model_class.__name__): listed for listed, model_class in _registered.items()}
    spellings |= {_loose_spelling(listed): listed for listed in plugins}
    return spellings.get(_loose_spelling(name))


def model_type(name: str) -> type[Model[Any]]:
    """Import and return the class of the model of that name."""
    listed = known_name(name)
    if listed is None:
        raise UsageError(f"unknown model {name!r}; choose from: {', '.join(model_names())}\n{HOW_TO_REGISTER}")
    if listed in MODELS:
        module, class_name = MODELS[listed].rsplit(".", 1)
        return getattr(import_module(f"semeval_c.models.{module}"), class_name)
    if listed not in _registered:
        register(listed, _entry_points()[listed].load())
    return _registered[listed]


def settings_by_preset(name: str) -> dict[str, Settings]:
    """Return a model's settings under "default", and then under the name of each of its presets."""
    settings_type = model_type(name).settings_type
    presets = {preset: settings_type.parse_for(name, {"preset": preset}) for preset in settings_type.presets_for(name)}
    return {"default": settings_type.parse_for(name, {}), **presets}


def create(
    name: str,
    overrides: Mapping[str, Any] | None = None,
    *,
    seed: int = 0,
    track: Track = "open",
    device: str | None = None,
) -> Model[Any]:
    """Return an untrained model of that name, with these changes to its default settings."""
    model_class = model_type(name)
    name = known_name(name) or name
    settings = model_class.settings_type.parse_for(name, overrides or {})
    config = ModelConfig(
        model=name, settings=settings.model_dump(), seed=seed, track=track, package_version=__version__
    )
    return model_class(settings, config, device)
