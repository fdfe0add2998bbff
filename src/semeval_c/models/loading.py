"""Opens the model that a user names with `--model` or `semeval_c.load`.

A name may be a saved model's folder, a bundled detector, a Hugging Face Hub id, or an external model: a transformers
classifier, or a baseline detector such as `binoculars`. This module finds the folder, checks its files, and builds the
model that its config describes.
"""

import re
from functools import partial
from pathlib import Path
from typing import Any

from semeval_c.errors import DataError, UsageError
from semeval_c.files.outputs import WholeFolder
from semeval_c.files.records import RECORD_NAME
from semeval_c.files.writing import digest, sha256
from semeval_c.models.base import Model, S
from semeval_c.models.baseline_detectors.names import checkpoint_files, external_model_config, names_external_model
from semeval_c.models.config import CONFIG, ModelConfig
from semeval_c.models.encoder.settings import DEFAULTS as FINE_TUNED_MODELS
from semeval_c.models.encoder.settings import FineTuningSettings
from semeval_c.models.hub import fetch_model
from semeval_c.models.readme import README
from semeval_c.models.registry import HOW_TO_REGISTER, ZERO_SHOT_DETECTORS, known_name, model_type
from semeval_c.models.run_log.files import LOG_FILES
from semeval_c.models.saving import write_folder
from semeval_c.models.settings import RunSettings, Settings
from semeval_c.models.storage import copy_state, read_config, verify

BUNDLED = {name: Path(__file__).parent.with_name(name) for name in ("detector", "detector-small")}
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")

# None stands for the bundled `detector`.
Name = str | Path | None


def locate(name: Name) -> Path:
    """Return the folder of the named model, which is downloaded first if the name is a Hub id.

    Any other name comes back as a path, for the caller to refuse or to recognise as a baseline detector.
    """
    if name is None:
        return BUNDLED["detector"]
    path = Path(name).expanduser()
    if (path / CONFIG).is_file():
        return path
    if str(name) in BUNDLED:
        return BUNDLED[str(name)]
    # A slip in `runs/mine` is no reason to ask the Hub.
    if _HUB_ID.fullmatch(path.as_posix()) and not path.parent.exists():
        return fetch_model(path.as_posix())
    return path


def config_of(name: Name, **overrides: Any) -> ModelConfig:
    """Return the named model's config, without loading the model.

    An external model takes any of its settings as `overrides`. A saved model takes only the `RunSettings`.
    """
    folder = locate(name)
    if names_external_model(folder):
        return external_model_config(str(name), folder, overrides)
    RunSettings.parse(overrides)
    return read_config(folder)


def model_checksum(name: Name) -> str:
    """Return a hash that tells the named model from any other, and refuse a name that is no model's.

    Our config lists its files' hashes. Two transformers checkpoints may have one config, so their revision is hashed.
    """
    folder = locate(name)
    config = config_of(name)
    if names_external_model(folder):
        return digest([backbone.revision for backbone in config.backbones])
    return sha256(folder / CONFIG)


def _saved_settings(settings_type: type[S], folder: Path, config: ModelConfig, overrides: dict[str, Any]) -> S:
    """Return the config's settings, with those of the overrides that this model has."""
    applicable = {key: value for key, value in overrides.items() if key in settings_type.model_fields}
    try:
        return settings_type.parse(config.settings | applicable)
    except UsageError as error:
        raise DataError(f"{folder / CONFIG} is damaged or from a newer release: {error}") from None


def _load_weights(folder: Path, config: ModelConfig, settings: Settings, device: str | None) -> Model[Any]:
    model = model_type(config.model)(settings, config, device)
    model.load_state(folder)
    return model


def _display_name(name: Name, folder: Path, config: ModelConfig) -> str:
    """Return the model's name for reports: its folder's, or the one that the user gave."""
    is_named_by_path = folder == Path(name or "").expanduser()
    display_name = folder.resolve().name if is_named_by_path else str(name or "detector")
    if config.model in ZERO_SHOT_DETECTORS:  # A small scorer is weaker than the paper's, so say which.
        display_name += f" ({', '.join(backbone.id for backbone in config.backbones)})"
    return display_name


def load_model(name: Name, device: str | None = None, **overrides: Any) -> Model[Any]:
    """Load the named model. Its class must be known already: nothing that a folder names is ever imported."""
    overrides = {key: value for key, value in overrides.items() if value is not None}
    config = config_of(name, **overrides)
    folder = locate(name)
    if known_name(config.model) is None:
        raise DataError(f"{folder} holds a {config.model!r} model, which is not known here. {HOW_TO_REGISTER}")
    verify(folder, config)
    if config.model in FINE_TUNED_MODELS:
        # These may run in ONNX Runtime, so their class, and torch, may not be needed.
        from semeval_c.models.encoder.opening import open_fastest

        fine_tuning = _saved_settings(FineTuningSettings, folder, config, overrides)
        model = open_fastest(folder, fine_tuning, config, device, partial(_load_weights, folder, config))
    else:
        settings = _saved_settings(model_type(config.model).settings_type, folder, config, overrides)
        model = _load_weights(folder, config, settings, device)
    model.name = _display_name(name, folder, config)
    return model


def model_files(name: Name) -> list[Path]:
    """Return the files that the named model is read from, which no command's output may replace."""
    folder = locate(name)
    if names_external_model(folder):
        return checkpoint_files(folder)
    config = read_config(folder)
    files = [folder / file for file in (CONFIG, README, RECORD_NAME, *LOG_FILES, *config.files)]
    for backbone in config.backbones:
        files += Path(backbone.id).glob("*")  # A Hub id matches nothing.
    return files


def copy_model(name: Name, config: ModelConfig, output: WholeFolder) -> None:
    """Save a copy of the named model's weights under another config."""
    write_folder(output, config, partial(copy_state, locate(name), config))
