"""`train`, `predict` and `settings`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from semeval_c.cli.options import (
    Adapt,
    Device,
    Force,
    ModelName,
    OutFolder,
    Overrides,
    Plugins,
    PredictOverrides,
    Rate,
    Seed,
    parse_overrides,
)
from semeval_c.decoding.prediction import Prediction
from semeval_c.evaluation.report.tables import Table
from semeval_c.files.outputs import OutputFile
from semeval_c.files.writing import STREAM, require_file
from semeval_c.progress import log

Name = Annotated[str, typer.Argument(help="A model name, such as light, surprisal or encoder.")]


def train(
    name: Name,
    train_files: Annotated[list[Path], typer.Option("--train", help="A labelled file. Repeat for more.")],
    out: OutFolder,
    dev: Annotated[
        Path | None, typer.Option(help="Pick the epoch on this file, not on a part of the training data.")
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
    log.info(f"Saved {name} ({model.card.track} track) in {out}.")


def predict(
    file: Annotated[Path, typer.Argument(help="JSONL rows with an id and a text.")],
    out: Annotated[Path, typer.Option(help="The JSONL file to write, or - for standard output.")],
    model: ModelName = None,
    details: Annotated[bool, typer.Option("--details", help="Add the interval, the passages and the verdict.")] = False,
    rate: Rate = None,
    adapt: Adapt = False,
    overrides: PredictOverrides = None,
    device: Device = None,
    plugins: Plugins = None,
    force: Force = False,
) -> None:
    """Predict each text's boundary. Run it again to resume after an interruption."""
    from semeval_c.entry.predict import label_only, predict_file
    from semeval_c.models.folder import BUNDLED, load_model, locate, model_files

    require_file(file)
    output = OutputFile(out, "predict", [file, *model_files(model)], force=force)
    if locate(model) in BUNDLED.values():
        log.warning("The bundled detector is on the open track: it saw more data than the competition allows.")
    loaded = load_model(model, device, **parse_overrides(overrides))
    if rate is not None:
        loaded.card.calibration = loaded.card.calibration.at_rate(rate)
    rows = predict_file(loaded, file, output, row=Prediction.details if details else label_only, adapt=adapt)
    log.info(f"Wrote {rows:,} predictions to {'standard output' if out == STREAM else out}.")


def settings(name: Name, plugins: Plugins = None) -> None:
    """List what --set can change for a model, with the defaults and presets."""
    from semeval_c.models.registry import model_type

    kind = model_type(name).settings_type
    columns = {"default": kind.parse({})} | {f"preset={p}": kind.parse({"preset": p}) for p in kind.presets}
    rows = [[key, *(str(getattr(values, key)) for values in columns.values())] for key in kind.model_fields]
    Table(f"Settings of {name}", ["setting", *columns], rows, names=len(columns) + 1).show()


COMMANDS = (train, predict, settings)
