"""Loads or trains the models that another is made from.

An ensemble's member or a distillation teacher is named by a setting, which gives either a saved model, or the name of a
model to train on the same texts. `Parts` are those that a model always trains itself, and keeps in its own folder.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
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
    """Load the saved model `name`, or else train and calibrate the model `NAME` or `NAME:PRESET`.

    role: tells this part's checkpoint from those of the parent's other parts.
    run_settings: `precision` and `runtime`, for a saved model.
    """
    model_name, _, preset = name.partition(":")
    if known_name(model_name) is None:
        return load_model(name, parent.device, **run_settings)
    if model_name == parent.config.model:
        raise UsageError(f"a `{model_name}` model can be made from another only as a saved folder; write it as a path")
    seed, track = parent.config.seed + seed_offset, parent.config.track
    model = create(model_name, {"preset": preset or None}, seed=seed, track=track, device=parent.device)
    for field in _PROVENANCE_FIELDS:
        setattr(model.config, field, getattr(parent.config, field))
    log.info(f"Training {name}, which {parent.config.model} is made from.")
    data.fit(model, replace(data.for_part(role), earlier=None, known_groups=()))
    return model


class Parts(dict[str, Model[Any]]):
    """Holds, by name, the uncalibrated models inside `parent`. Each is stored in a subfolder of that name.

    settings: each part's changes to its defaults. The parent's config stores them whole, under `training.parts`, so
    that later defaults cannot change a saved model.
    """

    def __init__(self, parent: Model[Any], settings: Mapping[str, Mapping[str, Any]]) -> None:
        super().__init__()
        self.config = parent.config
        stored = self.config.training.get("parts", {})
        for name, overrides in settings.items():
            part_settings = stored[name]["settings"] if name in stored else overrides
            self[name] = create(name, part_settings, seed=self.config.seed, device=parent.device)

    def fit(self, data: TrainingData) -> None:
        """Train each part. In a warm start, one goes on from the earlier model's part of its name, if there is one."""
        earlier_parts = getattr(data.earlier, "parts", {})
        for name, part in self.items():
            part.config.track = self.config.track
            part.config.train_files = self.config.train_files
            earlier = earlier_parts.get(name)
            part.fit(replace(data.for_part(name), earlier=earlier, known_groups=data.known_groups if earlier else ()))
            record = {"settings": part.config.settings, **part.config.training}
            self.config.training.setdefault("parts", {})[name] = record
            self.config.run_logs += part.config.run_logs
            # A vocabulary from other files takes the character model, and so its parent, off the official track.
            self.config.other_files += part.config.other_files
            self.config.track = part.config.track

    def save(self, folder: Path) -> None:
        for name, part in self.items():
            (folder / name).mkdir()
            part.save_state(folder / name)

    def load(self, folder: Path) -> None:
        for name, part in self.items():
            part.load_state(folder / name)
