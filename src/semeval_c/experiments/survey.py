"""`make compare`: find what a data folder holds, and get the models to compare on it."""

from collections.abc import Sequence
from pathlib import Path

from semeval_c.data import official
from semeval_c.data.jsonl import read_objects
from semeval_c.errors import UsageError
from semeval_c.experiments.comparison import Comparison, compare
from semeval_c.models.folder import locate
from semeval_c.models.registry import MODELS, create
from semeval_c.progress import log
from semeval_c.training.pipeline import train_if_outdated

DEFAULT_MODELS = ("detector", "baseline", "sentence-lstm")
SAMPLE_MODELS = ("detector", "light")
# The bundled detector never saw these, so they are also scored together.
UNSEEN_DOMAINS = ("essays", "news", "stories")
# The full recipe takes days on a CPU.
_SETTINGS = {"baseline": {"preset": "reduced"}}


def _model_folder(name: str, training: Sequence[Path], runs: Path, device: str | None) -> Path | None:
    if name not in MODELS:
        return locate(name)
    if not training:
        log.warning(f"Leaving {name} out: there is no {official.TRAIN.name} to train it on.")
        return None
    model = create(name, _SETTINGS.get(name), track="official", device=device)
    train_if_outdated(model, training[:1], runs / name)
    return runs / name


def survey(data: Path, models: Sequence[str], runs: Path, limit: int | None, device: str | None) -> Comparison:
    """Compare on every labelled file under `data`. `models` are folders, or names to train into `runs`."""
    first_rows = {path: next(read_objects(path)).values for path in sorted(data.rglob("[!.]*.jsonl"))}
    labelled = [path for path, row in first_rows.items() if row.get("label") is not None]
    files = [path for path in labelled if "text" in first_rows[path]]
    if not files:
        raise UsageError(f"{data} holds no JSONL file with texts and labels")
    sample = data == official.SAMPLE
    training = [path for path in files if path.name == official.TRAIN.name]
    names = models or (SAMPLE_MODELS if sample else DEFAULT_MODELS)
    folders = [_model_folder(name, training, runs / "sample" if sample else runs, device) for name in names]
    return compare(
        files,
        [folder for folder in folders if folder],
        [path for path in labelled if path not in files],
        held_out=True,
        limit=limit,
        pool=[domain for domain in UNSEEN_DOMAINS if domain in {first_rows[p].get("domain") for p in files}],
        device=device,
    )
