"""The commands that make and run a model: `train`, `predict` and `settings`.

Heavy modules are imported inside each command, so that `--help` and a refusal come at once.
"""

import textwrap
from pathlib import Path
from typing import Annotated, Literal

import typer

from semeval_c.cli.jsonl_output import jsonl_output, report_written
from semeval_c.cli.options import (
    Adapt,
    Device,
    Force,
    ModelName,
    ModelType,
    OutFile,
    OutFolder,
    Overrides,
    Plugins,
    PredictOverrides,
    Rate,
    Seed,
    TrainFiles,
    parse_overrides,
)
from semeval_c.decoding.prediction import Prediction
from semeval_c.files.writing import require_file
from semeval_c.progress import log
from semeval_c.text.printable import printable

# `settings` keeps to this width in a pipe too, so that its list can be pasted anywhere.
_SETTINGS_COLUMNS = 100
# Most defaults are this short. A longer one pushes its description to the right.
_DEFAULT_COLUMNS = 8


def train(
    name: ModelType,
    train_files: TrainFiles,
    out: OutFolder,
    dev: Annotated[
        Path | None, typer.Option(help="Validate and calibrate on this file, not on a part of the training data.")
    ] = None,
    seed: Seed = 0,
    track: Annotated[
        Literal["official", "open"], typer.Option(help="official: only the subtask C training file was used.")
    ] = "open",
    overrides: Overrides = None,
    device: Device = None,
    plugins: Plugins = None,
    force: Force = False,
) -> None:
    """Train a model and save its folder. Run it again to resume after an interruption."""
    from semeval_c.models import registry
    from semeval_c.training import pipeline as training

    model = registry.create(name, parse_overrides(overrides), seed=seed, track=track, device=device)
    training.train(model, train_files, out, dev, force=force)
    log.info(f"Saved {name} ({model.config.track} track) in {out}.")


def predict(
    file: Annotated[Path, typer.Argument(help="JSONL rows with an id and a text.")],
    out: OutFile,
    model: ModelName = None,
    details: Annotated[bool, typer.Option("--details", help="Add the interval, the passages and the verdict.")] = False,
    assume_machine: Annotated[
        bool,
        typer.Option("--assume-machine", help="Every text has machine words, as in the task: always give a boundary."),
    ] = False,
    rate: Rate = None,
    adapt: Adapt = False,
    overrides: PredictOverrides = None,
    device: Device = None,
    plugins: Plugins = None,
    force: Force = False,
) -> None:
    """Predict each text's boundary. Run it again to resume after an interruption."""
    from semeval_c.entry.predict import label_only, predict_file
    from semeval_c.models.loading import BUNDLED, load_model, locate, model_files

    require_file(file)
    output = jsonl_output(out, "predict", [file, *model_files(model)], force=force)
    if locate(model) in BUNDLED.values():
        log.warning("The bundled detector is on the open track: it saw more data than the competition allows.")
    loaded = load_model(model, device, **parse_overrides(overrides))
    if rate is not None:
        loaded.config.calibration = loaded.config.calibration.at_rate(rate)
    to_row = Prediction.details if details else label_only
    count = predict_file(loaded, file, output, to_row=to_row, adapt=adapt, assume_machine=assume_machine)
    report_written(count, "prediction", out)


def _format_value(value: object) -> str:
    """Return a setting's value as `--set` takes it. A long list gets spaces, at which its line can be broken."""
    text = str(value)
    if len(text) > _SETTINGS_COLUMNS // 2:
        return text.replace(",", ", ")
    return text or '""'


def _print_wrapped(line: str) -> None:
    print(textwrap.fill(printable(line), _SETTINGS_COLUMNS, subsequent_indent="    ", break_on_hyphens=False))


def settings(name: ModelType, plugins: Plugins = None) -> None:
    """List what --set can change for a model: each setting's default and meaning, and then the presets."""
    from semeval_c.models.registry import settings_by_preset

    presets = settings_by_preset(name)
    defaults = presets.pop("default")
    descriptions = defaults.descriptions()
    name_columns = max(map(len, descriptions))
    _print_wrapped(f"Settings of {name}, the common ones first. Change one with --set NAME=VALUE.")
    print()
    for key, description in descriptions.items():
        default = _format_value(getattr(defaults, key))
        aligned = f"{key:<{name_columns}}  {default:<{_DEFAULT_COLUMNS}}  {description}"
        _print_wrapped(aligned if len(aligned) <= _SETTINGS_COLUMNS else f"{key}  {default}  {description}")
    for preset, values in presets.items():
        changed = [key for key in descriptions if getattr(values, key) != getattr(defaults, key)]
        changes = " ".join(f"{key}={_format_value(getattr(values, key))}" for key in changed)
        print()
        _print_wrapped(f"preset={preset} sets: {changes}")


COMMANDS = (train, predict, settings)
