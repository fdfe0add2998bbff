"""The Python interface. Each function imports what it needs when it is called."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from semeval_c.data.dataset import Text, as_documents
from semeval_c.models.base import Model
from semeval_c.models.card import Track
from semeval_c.models.registry import create


def load(path: str | Path | None = None, *, device: str | None = None, **settings: Any) -> Model[Any]:
    """Open a model: a folder, a Hub id, `detector` (the default) or `detector-small`.

    `settings` say how it is run: `precision` and `runtime`.
    """
    from semeval_c.models.folder import load_model

    return load_model(path, device, **settings)


def train(
    name: str,
    data: str | Path | Iterable[Text],
    *,
    seed: int = 0,
    track: Track = "open",
    device: str | None = None,
    **settings: Any,
) -> Model[Any]:
    """A model trained and calibrated on a labelled file, or on labelled texts. `save` writes its folder."""
    from semeval_c.training.pipeline import read_labelled, train_on

    model = create(name, settings, seed=seed, track=track, device=device)
    if isinstance(data, str | Path):
        data, source = read_labelled(Path(data).expanduser())
        model.card.train_files.append(source)
    train_on(model, list(as_documents(data)))
    return model
