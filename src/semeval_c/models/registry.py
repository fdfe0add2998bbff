"""Model names. A model's module is imported only when that model is used."""

import inspect
import re
import sys
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from semeval_c.errors import UsageError
from semeval_c.models.base import Model
from semeval_c.models.card import Card, Track
from semeval_c.models.settings import Settings
from semeval_c.version import __version__

ENTRY_POINTS = "semeval_c.models"
HOW_TO_REGISTER = (
    "A model of your own is made known by --plugin module:Class (PLUGIN= with make), by semeval_c.register, "
    f"or by an entry point in the group {ENTRY_POINTS}."
)
# These need no training file.
RIVALS = {
    "log-rank": "rivals.zero_shot.LogRank",
    "fast-detectgpt": "rivals.zero_shot.FastDetectGPT",
    "binoculars": "rivals.zero_shot.Binoculars",
    "classifier": "rivals.classifier.Classifier",
}
MODELS = {
    "constant": "baselines.trivial.Constant",
    "ratio": "baselines.trivial.Ratio",
    "random": "baselines.trivial.Uniform",
    "light": "evidence.light.Light",
    "sentence-lstm": "tuesents.sentence_lstm.SentenceLSTM",
    "char-lstm": "tuesents.char_lstm.CharLSTM",
    "combined-lstm": "tuesents.combined_lstm.CombinedLSTM",
    "baseline": "baselines.organisers.Baseline",
    "majority": "baselines.trivial.Majority",
    "perplexity": "roft.perplexity.Perplexity",
    "perplexity-lr": "roft.perplexity.PerplexityLR",
    "roberta-lr": "roft.embedding_lr.RobertaLR",
    "sroberta-lr": "roft.embedding_lr.SentenceRobertaLR",
    "sts-lr": "roft.embedding_lr.SimilarityLR",
    "surprisal": "evidence.surprisal.Surprisal",
    "robust": "evidence.fine_tuned.Robust",
    "encoder": "evidence.fine_tuned.Encoder",
    "compact": "evidence.fine_tuned.Compact",
    "ensemble": "evidence.ensemble.Ensemble",
    **RIVALS,
}
_registered: dict[str, type[Model[Any]]] = {}


def _entry_points() -> dict[str, Any]:
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group=ENTRY_POINTS)}


def model_names() -> list[str]:
    return list(dict.fromkeys([*MODELS, *_registered, *_entry_points()]))


def register(name: str, model_class: type[Model[Any]]) -> None:
    """Make a model of one's own known by this name, to every command and to `train` and `load`."""
    if not (isinstance(model_class, type) and issubclass(model_class, Model)):
        raise UsageError(f"{model_class!r} is not a subclass of semeval_c.Model")
    if inspect.isabstract(model_class):
        raise UsageError(f"{model_class.__name__} lacks {', '.join(sorted(model_class.__abstractmethods__))}")
    if name in (*MODELS, "detector", "detector-small") or not re.fullmatch(r"\w[\w.-]*", name):
        raise UsageError(f"{name!r} cannot name a model: it must be new, and of letters, digits and hyphens")
    _registered[name] = model_class


def register_plugin(plugin: str) -> str:
    """Import `module:Class`, from the working folder too. Returns its name.

    That is the one which its module registered; or its `name`; or else `my-model` for `MyModel`.
    """
    module, _, attribute = plugin.rpartition(":")
    if not (module and attribute):
        raise UsageError(f"a plugin is written module:Class, not {plugin!r}")
    folder, module = (Path(module).parent, Path(module).stem) if module.endswith(".py") else (Path(), module)
    if str(folder.resolve()) not in sys.path:
        sys.path.append(str(folder.resolve()))
    try:
        kind = getattr(import_module(module), attribute, None)
    except (ImportError, SyntaxError) as error:
        raise UsageError(f"cannot import the plugin {plugin}: {error}") from None
    if kind is None:
        raise UsageError(f"cannot import the plugin {plugin}: {module} has no {attribute}")
    own = getattr(kind, "name", None) or re.sub("(?<=[a-z0-9])(?=[A-Z])", "-", attribute).lower()
    register(name := next((name for name, known in _registered.items() if known is kind), own), kind)
    return name


def _spelling(name: str) -> str:
    return re.sub("[-_]", "", name.lower())


def known_name(name: str) -> str | None:
    """The name as it is listed. A model of one's own also answers to its class's name, in any case."""
    if name in MODELS or name in (names := model_names()):
        return name
    own = {_spelling(kind.__name__): known for known, kind in _registered.items()}
    return (own | {_spelling(known): known for known in names if known not in MODELS}).get(_spelling(name))


def built_in(path: str) -> Any:
    """A name in one of the families' modules, which stand above this one."""
    module, attribute = path.rsplit(".", 1)
    return getattr(import_module(f"semeval_c.models.{module}"), attribute)


def model_type(name: str) -> type[Model[Any]]:
    if (known := known_name(name)) is None:
        raise UsageError(f"unknown model {name!r}; choose from: {', '.join(model_names())}\n{HOW_TO_REGISTER}")
    if known in MODELS:
        return built_in(MODELS[known])
    if known not in _registered:
        register(known, _entry_points()[known].load())
    return _registered[known]


def settings_by_preset(name: str) -> dict[str, Settings]:
    """Return a model's settings under "default", and then under the name of each of its presets."""
    kind = model_type(name).settings_type
    return {"default": kind.parse({})} | {preset: kind.parse({"preset": preset}) for preset in kind.presets}


def create(
    name: str,
    overrides: Mapping[str, Any] | None = None,
    *,
    seed: int = 0,
    track: Track = "open",
    device: str | None = None,
) -> Model[Any]:
    """An untrained model."""
    kind, name = model_type(name), known_name(name) or name
    settings = kind.settings_type.parse(overrides or {})
    card = Card(model=name, settings=settings.model_dump(), seed=seed, track=track, package_version=__version__)
    return kind(settings, card, device)
