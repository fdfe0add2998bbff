"""`make compare`: find what a data folder holds, and get the models to compare on it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from semeval_c.errors import UsageError
from semeval_c.evaluation.comparing import systems
from semeval_c.evaluation.comparing.comparison import Comparison, compare, corpus_side
from semeval_c.files import official
from semeval_c.files.data_folder import DEFAULT_DATA, data_folder
from semeval_c.files.jsonl import read_objects
from semeval_c.models.folder import CONFIG
from semeval_c.models.registry import RIVALS, create, known_name
from semeval_c.progress import log
from semeval_c.training.pipeline import train_if_outdated

DEFAULT_MODELS = ("detector", "sentence-lstm")
SAMPLE_MODELS = ("detector", "light")
# Without the corpus, these are also scored together.
POOLED_DOMAINS = ("essays", "news", "stories")
NO_CORPUS = "`make corpus` builds a public corpus of many more domains, and `make compare` then scores its test side."
CORPUS_FIELDS = ("position", "proficiency", "temperature", "humanizer")
# The full recipe takes days on a CPU.
_SETTINGS = {"baseline": {"preset": "reduced"}}


def _model(name: str, training: Sequence[Path], runs: Path, device: str | None, force: bool) -> str | Path | None:
    if (known := known_name(name)) is None or known in RIVALS:
        return name
    if not training:
        log.warning(f"Leaving {name} out: there is no {official.TRAIN.name} to train it on; `make data` fetches it.")
        return None
    model = create(name, _SETTINGS.get(name), track="official", device=device)
    train_if_outdated(model, training[:1], runs / known, command="compare", force=force)
    return runs / known


def _jsonl_files(folder: Path) -> list[Path]:
    """Links to folders are followed one level down, since a corpus is often kept on another disk."""
    roots = [folder, *(path for path in sorted(folder.glob("*")) if path.is_symlink() and path.is_dir())]
    found = {path.resolve(): path for root in roots for path in root.rglob("[!.]*.jsonl")}
    hidden = {path for path in found.values() if any(part.startswith(".") for part in path.relative_to(folder).parts)}
    return sorted(path for path in found.values() if path not in hidden and corpus_side(path) in (None, "test"))


def survey_folder(given: Path | None) -> Path:
    """A `data/` that has only the corpus is enough to compare on, though not to submit from."""
    return DEFAULT_DATA if given is None and _jsonl_files(DEFAULT_DATA) else data_folder(given)


def _first_rows(data: Path) -> dict[Path, dict[str, Any]]:
    """Those of the labelled files and the prediction files."""
    rows = {path: next(read_objects(path)).values for path in _jsonl_files(data)}
    rows = {path: row for path, row in rows.items() if row.get("label") is not None}
    if foreign := [path for path, row in rows.items() if "id" not in row]:
        log.warning(f"Leaving out {len(foreign)} file(s) whose rows have no id, such as {foreign[0]}; see `convert`.")
    return {path: row for path, row in rows.items() if path not in foreign}


def _entries() -> list[str]:
    """The models that `make submit` trained on real data."""
    folders = [path.parent for path in sorted(Path("submissions").glob(f"*/model/{CONFIG}"))]
    return [str(folder) for folder in folders if not any(folder.parent.glob("SAMPLE-*"))]


def survey(
    data: Path,
    models: Sequence[str],
    runs: Path,
    plugins: Sequence[str],
    *,
    device: str | None,
    force: bool = False,
    **options: Any,
) -> Comparison:
    """Compare on every labelled file under `data`, but of a corpus only on the test side.

    `models` are saved ones, or names to train into `runs`. With none, the entries and `plugins` join the default ones.
    The shipped baseline joins any, unless another takes its name. `options` are those of `compare`.
    """
    first_rows = _first_rows(data)
    files = [path for path, row in first_rows.items() if "text" in row]
    if not files:
        raise UsageError(f"{data} holds no JSONL file with texts and labels to test on. {NO_CORPUS}")
    if not (corpus := [path for path in files if corpus_side(path)]):
        log.info(NO_CORPUS)
    sample = data == official.SAMPLE
    training = [path for path in files if path.name == official.TRAIN.name]
    names = models or [*(SAMPLE_MODELS if sample else [*DEFAULT_MODELS, *_entries()]), *plugins]
    saved = [_model(name, training, runs / "sample" if sample else runs, device, force) for name in names]
    predictions = [path for path in first_rows if path not in files]
    taken = systems.BASELINE in (Path(name).stem for name in (*filter(None, saved), *predictions))
    saved += [systems.BASELINE] * (not taken and not sample)
    domains = {str(first_rows[path].get("domain")) for path in files}
    compared = compare(
        files,
        [model for model in saved if model],
        predictions,
        pool=[] if corpus else [domain for domain in POOLED_DOMAINS if domain in domains],
        by=[field for field in CORPUS_FIELDS if any(field in first_rows[path] for path in corpus)],
        device=device,
        **options,
    )
    return compared if corpus else replace(compared, notes=[*compared.notes, NO_CORPUS])
