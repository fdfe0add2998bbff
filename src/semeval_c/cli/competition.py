"""The commands that `make data`, `make submit` and `make score` run: `download`, `submit` and `score-submission`.

Each only reads its options and prints. The work is done in `files/download/` and `entry/`.
"""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal

import typer

from semeval_c.cli.options import Adapt, Data, Device, Force, OutFolder, Overrides, Plugins, Seed, parse_overrides
from semeval_c.progress import log
from semeval_c.text.printable import printable

EntryModel = Annotated[
    str | None,
    typer.Option(
        help="A model to train: by default surprisal, and on the sample light. "
        "Or a trained one: a folder or a Hub id, also of a transformers token classifier; detector or detector-small."
    ),
]
EntriesFolder = Annotated[Path, typer.Option("--out", help="The folder that holds each model's submission.")]


def _model_or_plugin(model: str | None, plugins: list[str] | None) -> str | None:
    """Return the model that was named, or else the first plugin's."""
    if model:
        return model
    return plugins[0] if plugins else None


def download(
    source: Annotated[Literal["semeval", "m4gt", "seqxgpt", "roft"], typer.Argument(help="The data set.")] = "semeval",
    out: OutFolder = Path("data"),
    force: Annotated[bool, typer.Option("--force", help="Fetch the files again, and replace them.")] = False,
) -> None:
    """Fetch and check a public data set. Files already there are kept."""
    from semeval_c.files.download.sources import SOURCES

    folder = out.expanduser()
    try:
        for path in SOURCES[source](folder, force):
            print(path)
    finally:
        # An empty data/ would stop `make submit` from falling back on the sample.
        with suppress(OSError):  # Only an empty folder can be removed.
            folder.rmdir()


def submit(
    data: Data = None,
    model: EntryModel = None,
    root: EntriesFolder = Path("submissions"),
    seed: Seed = 0,
    adapt: Adapt = False,
    overrides: Overrides = None,
    device: Device = None,
    plugins: Plugins = None,
    force: Force = False,
) -> None:
    """Make the competition's upload: train if needed, predict, check and zip."""
    from semeval_c.entry.building import build_submission
    from semeval_c.entry.submission import MOST_ACCURATE_MODEL, Submission
    from semeval_c.entry.trust import trust_table

    submission = Submission.locate(data, _model_or_plugin(model, plugins), root)
    for path in build_submission(submission, parse_overrides(overrides), seed, device, adapt=adapt, force=force):
        print(path)
    trust_table(submission.manifest()["trust"]).show()
    if submission.is_sample:
        log.warning("These files come from the SAMPLE. They are not a submission.")
    elif model is None and not plugins:
        log.info(f"MODEL={MOST_ACCURATE_MODEL} is more accurate on dev, and takes several times as long.")


def score_submission(
    data: Data = None,
    model: Annotated[str | None, typer.Option(help="The model, as it was named to submit.")] = None,
    root: EntriesFolder = Path("submissions"),
    plugins: Plugins = None,
    force: Force = False,
) -> None:
    """Score what `submit` wrote, beside the baselines and the published results, and write its error browser."""
    from semeval_c.entry.scores import score_entry
    from semeval_c.entry.submission import Submission

    submission = Submission.locate(data, _model_or_plugin(model, plugins), root)
    for results in score_entry(submission, force=force):
        for table in results.tables:
            table.show()
        if results.error_browser:
            print(printable(f"Error browser: {results.error_browser}\n"))


COMMANDS = (download, submit, score_submission)
