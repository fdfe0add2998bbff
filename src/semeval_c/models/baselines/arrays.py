"""The base class of models that learn only a few NumPy arrays, or nothing at all.

The trivial baselines, the RoFT study's methods and the baseline detectors are of this sort. It stores their arrays in
one safetensors file, and needs no torch.
"""

from pathlib import Path
from typing import ClassVar

from safetensors.numpy import load_file, save_file

from semeval_c.models.base import WEIGHTS_FILE, Model, S, TrainingData
from semeval_c.models.settings import Rate, Settings


class ArraySettings(Settings):
    """Sets `held_out` to 0 by default, since a baseline is reported as trained on the whole file."""

    held_out: Rate = 0.0


class ArrayModel(Model[S]):
    """Saves and loads the attributes that `arrays` names. With none, `config.json` is all of the model."""

    settings_type: ClassVar[type[Settings]] = ArraySettings
    arrays: ClassVar[tuple[str, ...]] = ()

    def fit(self, data: TrainingData) -> None:
        """Learn nothing. A subclass that has `arrays` sets them here."""

    def save_state(self, folder: Path) -> None:
        if self.arrays:
            save_file({name: getattr(self, name) for name in self.arrays}, folder / WEIGHTS_FILE)

    def load_state(self, folder: Path) -> None:
        for name in self.arrays:
            setattr(self, name, load_file(folder / WEIGHTS_FILE)[name])
