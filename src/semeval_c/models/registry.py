"""Model names. A model's module is imported only when that model is used."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from semeval_c.errors import UsageError
from semeval_c.models.base import Card, Model, Track
from semeval_c.version import __version__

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
    "robust": "evidence.robust.Robust",
    "encoder": "evidence.encoder.Encoder",
    "ensemble": "evidence.ensemble.Ensemble",
}


def model_type(name: str) -> type[Model[Any]]:
    if name not in MODELS:
        raise UsageError(f"unknown model {name!r}; choose from: {', '.join(MODELS)}")
    module, attribute = MODELS[name].rsplit(".", 1)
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
