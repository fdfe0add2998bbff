"""`detect`, `serve`, `false-alarms` and `calibrate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from semeval_c.cli.options import AsJson, Device, Force, ModelName, Plugins, PredictOverrides, Rate, parse_overrides
from semeval_c.errors import UsageError
from semeval_c.files.writing import STREAM
from semeval_c.models.base import Model

OwnTexts = Annotated[
    list[Path],
    typer.Argument(metavar="PATH", help="Texts that no machine wrote: documents, folders, zips, or JSONL files."),
]
PromptFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The assignment's wording, which is set aside wherever it appears.")
]


def _load(name: str | None, device: str | None, settings: dict[str, str], rate: float | None = None) -> Model[Any]:
    from semeval_c.examining.examiner import at_rate
    from semeval_c.models.folder import load_model

    return at_rate(load_model(name, device, **settings), rate)


def _given(paths: list[Path], prompt: Path | None) -> tuple[list[Any], list[Any]]:
    """The entries of the files to read, and the prompts."""
    from semeval_c.documents.listing import list_files
    from semeval_c.examining.examiner import read_prompts
    from semeval_c.examining.forms import is_report_file

    if prompt == STREAM and STREAM in paths:
        raise UsageError("standard input cannot be both the prompt and a text")
    return list_files(paths, is_report_file), read_prompts(prompt)


def detect(
    file: Annotated[
        list[Path],
        typer.Argument(
            metavar="PATH",
            help="Documents (.docx, .pdf, .odt, .rtf, .html, .tex, .md, .txt), folders or zips; - is standard input.",
        ),
    ],
    model: ModelName = None,
    prompt: PromptFile = None,
    rate: Rate = None,
    as_json: AsJson = False,
    html: Annotated[Path | None, typer.Option(help="Also write the answer as one page.")] = None,
    out: Annotated[Path | None, typer.Option(help="A folder for an overview, a CSV and a page for each text.")] = None,
    overrides: PredictOverrides = None,
    device: Device = None,
    plugins: Plugins = None,
    force: Force = False,
) -> None:
    """Examine texts: is there evidence of machine writing, and in which passages?"""
    from semeval_c.examining.detect import Detection
    from semeval_c.examining.examiner import is_one_file
    from semeval_c.models.folder import model_files

    settings, (entries, prompts) = parse_overrides(overrides), _given(file, prompt)
    detection = Detection(entries, as_json, html, out, [*model_files(model), *filter(None, [prompt])], force=force)
    if len(file) == 1 and is_one_file(entries):
        detection.one(lambda: _load(model, device, settings, rate), prompts)
    elif not detection.several(_load(model, device, settings, rate), prompts):
        raise typer.Exit(1)


def serve(
    model: ModelName = None,
    rate: Rate = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    overrides: PredictOverrides = None,
    device: Device = None,
    plugins: Plugins = None,
) -> None:
    """Serve a page, on this computer only, to paste a text into or drop files on."""
    from semeval_c.examining import server

    server.serve(_load(model, device, parse_overrides(overrides), rate), port)


def false_alarms(
    file: OwnTexts,
    model: ModelName = None,
    prompt: PromptFile = None,
    record: Annotated[
        str | None,
        typer.Option(metavar="DESCRIPTION", help="Store the rate in the model, for detect to quote with these words."),
    ] = None,
    overrides: PredictOverrides = None,
    device: Device = None,
    plugins: Plugins = None,
    force: Force = False,
) -> None:
    """Measure how often a model flags human texts, at several lengths."""
    from semeval_c.examining import false_alarms as measuring
    from semeval_c.examining.own_texts import read_texts
    from semeval_c.models.folder import config_output, locate

    output = None
    if record is not None:
        if model is None or locate(model) != Path(model).expanduser():
            raise UsageError("--record changes a model folder, so name one of your own with --model")
        output = config_output(locate(model), "false-alarms", force=force)
    settings, documents = parse_overrides(overrides), read_texts(*_given(file, prompt))
    detector = _load(model, device, settings)
    alarms = measuring.on_whole_texts(detector, documents)
    source = file[0].absolute().name + " and others" * (len(file) > 1)
    measuring.false_alarm_table(detector, documents, alarms, source).show()
    if output is not None and record is not None:
        measuring.record(detector, output, alarms, record)


def calibrate(
    file: OwnTexts,
    out: Annotated[Path, typer.Option(help="The folder for the model's calibrated copy.")],
    model: ModelName = None,
    rate: Annotated[
        float, typer.Option(help="The share of such texts that may be flagged. It takes 1/rate texts or more.")
    ] = 0.01,
    prompt: PromptFile = None,
    overrides: PredictOverrides = None,
    device: Device = None,
    plugins: Plugins = None,
    force: Force = False,
) -> None:
    """Set a model's threshold on texts by your own writers, such as essays from before 2022."""
    from semeval_c.examining.calibrate import calibrate
    from semeval_c.examining.own_texts import read_texts
    from semeval_c.models.folder import locate, model_files, model_output
    from semeval_c.training.threshold import check_enough

    settings, (entries, prompts) = parse_overrides(overrides), _given(file, prompt)
    output = model_output(out, "calibrate", [*file, *model_files(model), *filter(None, [prompt])], force=force)
    documents = read_texts(entries, prompts)
    check_enough(len(documents), rate)
    calibrate(_load(model, device, settings), locate(model), documents, rate, output)


COMMANDS = (detect, serve, false_alarms, calibrate)
