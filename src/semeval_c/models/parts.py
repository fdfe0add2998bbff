"""Loads or trains the models that another is made from: an ensemble's members, or a distillation teacher.

The setting that names such a part gives either a saved model, or the name of a model to train on the same texts.
"""

from dataclasses import replace
from typing import Any

from semeval_c.errors import UsageError
from semeval_c.models.base import Model, TrainingData
from semeval_c.models.loading import load_model
from semeval_c.models.registry import create, known_name
from semeval_c.progress import log

# The config's record of the training data, which a newly trained part copies from its parent.
_PROVENANCE_FIELDS = ("train_files", "calibration_files", "dev_file", "held_out_groups", "fingerprints")


def load_or_train_part(
    parent: Model[Any], name: str, data: TrainingData, role: str, seed_offset: int = 0, **run_settings: Any
) -> Model[Any]:
    """Load the saved model `name`, or else train and calibrate the model of that name with its defaults.

    role: tells this part's checkpoint from those of the parent's other parts.
    run_settings: `precision` and `runtime`, for a saved model.
    """
    if known_name(name) is None:
        return load_model(name, parent.device, **run_settings)
    if name == parent.config.model:
        raise UsageError(f"a `{name}` model can be made from another only as a saved folder; write it as a path")
    model = create(name, seed=parent.config.seed + seed_offset, track=parent.config.track, device=parent.device)
    for field in _PROVENANCE_FIELDS:
        setattr(model.config, field, getattr(parent.config, field))
    log.info(f"Training {name}, which {parent.config.model} is made from.")
    data.fit(model, replace(data.for_part(role), earlier=None, known_groups=()))
    return model
