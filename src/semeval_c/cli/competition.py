"""`download`, `submit` and `score-submission`: what `make data`, `make submit` and `make score` run."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from semeval_c.cli.options import Adapt, Data, Device, Force, OutFolder, Overrides, Plugins, Seed, parse_overrides
from semeval_c.evaluation import published
from semeval_c.evaluation.report.scores import Scores, published_table
from semeval_c.files import official
from semeval_c.progress import log

Name = Annotated[
    str | None,
    typer.Option(
        help="A model to train: by default surprisal, and on the sample light. "
        "Or a trained one: a folder, a Hub id, detector or detector-small."
    ),
]
Root = Annotated[Path, typer.Option("--out", help="The folder that holds each model's submission.")]


def download(
    source: Annotated[Literal["semeval", "m4gt", "seqxgpt", "roft"], typer.Argument(help="The data set.")] = "semeval",
    out: OutFolder = Path("data"),
    force: Annotated[bool, typer.Option("--force", help="Fetch the files again, and replace them.")] = False,
) -> None:
    """Fetch and check a public data set. Files already there are kept."""
    from semeval_c.files.download import SOURCES

    folder = out.expanduser()
    try:
        for path in SOURCES[source](folder, force):
            print(path)
    finally:
        # An empty data/ would stop `make submit` from falling back on the sample.
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()


def submit(
    data: Data = None,
    model: Name = None,
    root: Root = Path("submissions"),
    seed: Seed = 0,
    adapt: Adapt = False,
    overrides: Overrides = None,
    device: Device = None,
    plugins: Plugins = None,
    force: Force = False,
) -> None:
    """Train if needed, predict, check and zip."""
    from semeval_c.entry.submission import MOST_ACCURATE_MODEL, Submission
    from semeval_c.entry.trust import trust_table

    submission = Submission.locate(data, model or next(iter(plugins or ()), None), root)
    for path in submission.build(parse_overrides(overrides), seed, device, adapt=adapt, force=force):
        print(path)
    trust_table(submission.manifest()["trust"]).show()
    if submission.sample:
        log.warning("These files come from the SAMPLE. They are not a submission.")
    elif model is None and not plugins:
        log.info(f"MODEL={MOST_ACCURATE_MODEL} is more accurate on dev, and takes several times as long.")


def score_submission(
    data: Data = None, model: Name = None, root: Root = Path("submissions"), plugins: Plugins = None
) -> None:
    """Score what `submit` wrote, beside the trivial baselines and the published figures."""
    from semeval_c.entry.scores import scores
    from semeval_c.entry.submission import Submission

    submission = Submission.locate(data, model or next(iter(plugins or ()), None), root)
    for file, results in scores(submission).items():
        path = submission.data / file.name
        title = "Scores on the bundled SAMPLE, which mean nothing" if submission.sample else f"Scores on {path}"
        Scores(title, results).show()
        if file.matches(path):
            split, figures = ("dev", published.DEV_MAE) if file is official.DEV else ("test", published.TEST_MAE)
            published_table(split, figures).show()


COMMANDS = (download, submit, score_submission)
