"""The models that another is made from: an ensemble's members, or a teacher."""

from dataclasses import replace
from typing import Any

from semeval_c.errors import UsageError
from semeval_c.models.base import Model, TrainingData
from semeval_c.models.folder import load_model
from semeval_c.models.registry import create, known_name
from semeval_c.progress import log

_SEEN = ("train_files", "calibration_files", "dev_file", "held_out_groups", "fingerprints")


def part(whole: Model[Any], name: str, data: TrainingData, role: str, seed: int = 0, **running: Any) -> Model[Any]:
    """A saved model, or the one of that name, trained now on the same texts."""
    if known_name(name) is None:
        return load_model(name, whole.device, **running)
    if name == whole.card.model:
        raise UsageError(f"a `{name}` model can be made from another only as a saved folder; write it as a path")
    model = create(name, seed=whole.card.seed + seed, track=whole.card.track, device=whole.device)
    for field in _SEEN:
        setattr(model.card, field, getattr(whole.card, field))
    log.info(f"Training {name}, which {whole.card.model} is made from.")
    data.fit(model, replace(data.for_part(role), earlier=None, known_groups=()))
    return model
