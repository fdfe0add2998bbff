"""The options that several commands share, as annotated types from which Typer builds its parser and its help."""

import json
from pathlib import Path
from typing import Annotated

import typer

from semeval_c.errors import UsageError
from semeval_c.models.registry import register_plugin


def _register(plugins: list[str] | None) -> list[str]:
    """Register each plugin while the options are parsed, and hand the command their model names."""
    return [register_plugin(plugin) for plugin in plugins or []]


Plugins = Annotated[
    list[str] | None,
    typer.Option("--plugin", metavar="MODULE:CLASS", callback=_register, help="Make a model of your own known."),
]
Seed = Annotated[
    int, typer.Option(min=0, max=2**32 - 1, help="On one CPU and thread count, the same seed gives the same bytes.")
]
Device = Annotated[str | None, typer.Option(help="cpu, cuda, cuda:1, mps... By default the best there is.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A model setting. Repeat for more.")
]
ModelName = Annotated[
    str | None,
    typer.Option(
        help="The folder or Hub id of a model, or of a transformers token or text classifier; detector (the default) "
        "or detector-small; or a baseline detector: fast-detectgpt, binoculars or log-rank."
    ),
]
PredictOverrides = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="precision=fp32, runtime=torch or onnx, or a setting of a transformers classifier or a baseline detector.",
    ),
]
Adapt = Annotated[
    bool, typer.Option("--adapt", help="Also learn from the unlabelled texts, which must open human and end machine.")
]
Rate = Annotated[
    float | None, typer.Option(metavar="R", help="The share of human-written texts that may be flagged, such as 0.005.")
]
Force = Annotated[
    bool, typer.Option("--force", help="Replace files that this command did not write, or that were edited since.")
]
Data = Annotated[Path | None, typer.Option(help="The data folder. By default data/, or else the sample.")]
OutFile = Annotated[Path, typer.Option(help="The JSONL file to write, or - for standard output.")]
TrainFiles = Annotated[list[Path], typer.Option("--train", metavar="FILE", help="A labelled file. Repeat for more.")]
ModelType = Annotated[str, typer.Argument(help="A model name, such as light, surprisal or encoder.")]
OutFolder = Annotated[Path, typer.Option(help="The folder to write.")]


def parse_overrides(pairs: list[str] | None) -> dict[str, str]:
    """Turn the values of `--set` into a dict. A later value of a key replaces an earlier one."""
    overrides = {}
    for pair in pairs or []:
        key, equals, value = pair.partition("=")
        if not equals:
            raise UsageError(f"a setting is written key=value, not {pair!r}")
        overrides[key] = value
    return overrides


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, allow_nan=False))
