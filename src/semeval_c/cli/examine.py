"""Declares the commands that examine real documents: `detect`, `serve`, `false-alarms` and `calibrate`.

Each checks its options and calls `examining/`. The imports are inside the functions, so that `--help` starts fast.
"""

from pathlib import Path
from typing import Annotated, Any

import typer

from semeval_c.cli.options import AsJson, Device, Force, ModelName, Plugins, PredictOverrides, Rate, parse_overrides
from semeval_c.errors import UsageError
from semeval_c.files.writing import STREAM
from semeval_c.models.base import Model
from semeval_c.progress import log

KnownTexts = Annotated[
    list[Path],
    typer.Argument(metavar="PATH", help="Texts that no machine wrote: documents, folders, zips, or JSONL files."),
]
PromptFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The assignment's wording, which is set aside wherever it appears.")
]


def _load(name: str | None, device: str | None, settings: dict[str, str], rate: float | None = None) -> Model[Any]:
    """Open a model, at the operating point of `--rate` if that is given."""
    from semeval_c.examining.examiner import at_rate
    from semeval_c.models.loading import load_model

    return at_rate(load_model(name, device, **settings), rate)


def _load_as_served(name: str | None, device: str | None, settings: dict[str, str]) -> Model[Any]:
    """Open a model whose scores will be stored. They must be those that `detect` gets from it by default.

    An ONNX model is served in int8 on the CPU, and a GPU would run it in torch, with other scores.
    """
    from semeval_c.models.loading import config_of

    runtime = settings.get("runtime", config_of(name, **settings).settings.get("runtime"))
    if runtime == "onnx" and device not in (None, "cpu"):
        log.info(f"This model is served in ONNX on the CPU, so it is measured there, and not on {device}.")
        device = "cpu"
    return _load(name, device, settings)


def _list_texts_and_read_prompt(paths: list[Path], prompt: Path | None) -> tuple[list[Any], list[Any]]:
    """Return the files to examine, and the assignment's prompts."""
    from semeval_c.documents.listing import list_files
    from semeval_c.examining.examiner import read_prompts
    from semeval_c.examining.report_files import is_report_file

    if prompt == STREAM and STREAM in paths:
        raise UsageError("standard input cannot be both the prompt and a text")
    return list_files(paths, is_report_file), read_prompts(prompt)


def _model_and_prompt_files(model: str | None, prompt: Path | None) -> list[Path]:
    """Return the inputs besides the texts, which no output may replace."""
    from semeval_c.models.loading import model_files

    files = model_files(model)
    return [*files, prompt] if prompt else files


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
    html: Annotated[Path | None, typer.Option(help="Also write the result as one page.")] = None,
    out: Annotated[Path | None, typer.Option(help="A folder for an overview, a CSV and a page for each text.")] = None,
    overrides: PredictOverrides = None,
    device: Device = None,
    plugins: Plugins = None,
    force: Force = False,
) -> None:
    """Examine texts: is there evidence of machine writing, and in which passages?"""
    from semeval_c.examining.detect import Detection
    from semeval_c.examining.examiner import is_one_file

    settings = parse_overrides(overrides)
    entries, prompts = _list_texts_and_read_prompt(file, prompt)
    detection = Detection(entries, as_json, html, out, _model_and_prompt_files(model, prompt), force=force)
    if len(file) == 1 and is_one_file(entries):
        detection.run_on_one_file(lambda: _load(model, device, settings, rate), prompts)
    elif not detection.run_on_several_files(_load(model, device, settings, rate), prompts):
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
    from semeval_c.examining.serving import server

    server.serve(_load(model, device, parse_overrides(overrides), rate), port)


def false_alarms(
    file: KnownTexts,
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
    from semeval_c.examining.measuring.false_alarms import false_alarm_table, measure_whole_texts, record_rate
    from semeval_c.examining.measuring.known_texts import read_known_texts
    from semeval_c.models.loading import locate
    from semeval_c.models.saving import config_output

    settings = parse_overrides(overrides)
    output = None
    if record is not None:
        if model is None or locate(model) != Path(model).expanduser():
            raise UsageError("--record changes a model folder, so name one of your own with --model")
        output = config_output(locate(model), "false-alarms", force=force)
        if settings:
            log.warning("--set is ignored: a recorded rate must be that of the model as its folder runs it.")
    documents = read_known_texts(*_list_texts_and_read_prompt(file, prompt))
    detector = _load(model, device, settings) if record is None else _load_as_served(model, device, {})
    measurement = measure_whole_texts(detector, documents)
    source = file[0].absolute().name
    if len(file) > 1:
        source += " and others"
    false_alarm_table(detector, documents, measurement, source).show()
    if output is not None and record is not None:
        record_rate(detector, output, measurement, record)


def calibrate(
    file: KnownTexts,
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
    from semeval_c.examining.measuring.calibrate import write_calibrated_copy
    from semeval_c.examining.measuring.known_texts import read_known_texts
    from semeval_c.models.loading import locate
    from semeval_c.models.saving import model_output
    from semeval_c.training.threshold import check_enough

    settings = parse_overrides(overrides)
    entries, prompts = _list_texts_and_read_prompt(file, prompt)
    output = model_output(out, "calibrate", [*file, *_model_and_prompt_files(model, prompt)], force=force)
    documents = read_known_texts(entries, prompts)
    check_enough(len(documents), rate)
    detector = _load_as_served(model, device, settings)
    # The threshold holds only under the settings that it was measured with, so the copy keeps them.
    detector.config.settings |= detector.settings.model_dump(mode="json", include=set(settings))
    write_calibrated_copy(detector, locate(model), documents, rate, output)


COMMANDS = (detect, serve, false_alarms, calibrate)
