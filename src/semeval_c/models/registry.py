"""Model names. A model's module is imported only when that model is used."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from semeval_c.errors import UsageError
from semeval_c.models.base import Card, Model, Track
from semeval_c.version import __version__

MODELS = {
    "constant": "trivial.Constant",
    "ratio": "trivial.Ratio",
    "random": "trivial.Uniform",
    "light": "light.Light",
    "sentence-lstm": "sentence_lstm.SentenceLSTM",
    "char-lstm": "char_lstm.CharLSTM",
    "combined-lstm": "combined_lstm.CombinedLSTM",
    "baseline": "baseline.Baseline",
    "majority": "trivial.Majority",
    "perplexity": "perplexity.Perplexity",
    "perplexity-lr": "perplexity.PerplexityLR",
    "roberta-lr": "embedding_lr.RobertaLR",
    "sroberta-lr": "embedding_lr.SentenceRobertaLR",
    "sts-lr": "embedding_lr.SimilarityLR",
    "surprisal": "surprisal.Surprisal",
    "robust": "robust.Robust",
    "encoder": "encoder.Encoder",
    "ensemble": "ensemble.Ensemble",
}


def model_type(name: str) -> type[Model[Any]]:
    if name not in MODELS:
        raise UsageError(f"unknown model {name!r}; choose from: {', '.join(MODELS)}")
    module, attribute = MODELS[name].split(".")
    return getattr(import_module(f"semeval_c.models.{module}"), attribute)


def create(
    name: str,
    overrides: Mapping[str, Any] | None = None,
    *,
    seed: int = 0,
    track: Track = "open",
    device: str | None = None,
) -> Model[Any]:
    """An untrained model."""
    kind = model_type(name)
    settings = kind.settings_type.parse(overrides or {})
    card = Card(model=name, settings=settings.model_dump(), seed=seed, track=track, package_version=__version__)
    return kind(settings, card, device)
