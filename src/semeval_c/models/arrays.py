"""What the baselines and the RoFT study's methods share: all that they learn is a few arrays, or nothing."""

from pathlib import Path
from typing import ClassVar

from safetensors.numpy import load_file, save_file

from semeval_c.models.base import Model, S, TrainingData
from semeval_c.models.settings import Rate, Settings

_STATE = "model.safetensors"


class ArraySettings(Settings):
    held_out: Rate = 0.0


class ArrayModel(Model[S]):
    """`arrays` names the attributes that `fit` sets. With none, `config.json` is all of the model."""

    settings_type: ClassVar[type[Settings]] = ArraySettings
    arrays: ClassVar[tuple[str, ...]] = ()

    def fit(self, data: TrainingData) -> None:
        """There is nothing to learn."""

    def save_state(self, folder: Path) -> None:
        if self.arrays:
            save_file({name: getattr(self, name) for name in self.arrays}, folder / _STATE)

    def load_state(self, folder: Path) -> None:
        if self.arrays:
            vars(self).update({name: load_file(folder / _STATE)[name] for name in self.arrays})
