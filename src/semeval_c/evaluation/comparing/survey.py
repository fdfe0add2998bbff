"""`make compare`: finding the labelled files and prediction files in a data folder, and the models to compare on them.

A model that is only named is trained first, on the task's training file. The rest is `comparison.compare`.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from semeval_c.errors import UsageError
from semeval_c.evaluation.comparing.comparison import Comparison, compare
from semeval_c.evaluation.comparing.selection import corpus_split
from semeval_c.evaluation.comparing.systems import BASELINE, official_training_file
from semeval_c.files import official
from semeval_c.files.data_folder import DEFAULT_DATA, data_folder
from semeval_c.files.download import m4gt
from semeval_c.files.jsonl import read_objects
from semeval_c.models.loading import CONFIG
from semeval_c.models.registry import BASELINE_DETECTORS, create, known_name
from semeval_c.progress import log
from semeval_c.training.pipeline import train_if_outdated

DEFAULT_MODELS = ("detector", "sentence-lstm")
# On the bundled sample, `light` stands in for `sentence-lstm`, which needs spaCy.
SAMPLE_MODELS = ("detector", "light")
# Without the corpus, these domains are also scored together.
POOLED_DOMAINS = ("essays", "news", "stories")
NO_CORPUS = "`make corpus` builds a public corpus of many more domains, and `make compare` then scores its test split."
# The fields of the corpus's rows whose values are each scored apart.
CORPUS_FIELDS = ("position", "proficiency", "temperature", "repetition_penalty", "humanizer")
# The task's labelled test file as `download` saves it, and as its sources name it. Like dev, it is never sampled.
_TEST_FILE_NAMES = (official.GOLD.name, official.TEST.name, m4gt.TEST.name)
# The organisers' full recipe takes days on a CPU.
_TRAINING_SETTINGS = {"baseline": {"preset": "reduced"}}


def _saved_or_trained(
    name: str, training_file: Path | None, runs: Path, device: str | None, force: bool
) -> str | Path | None:
    """Return what `compare` should open for a name, training it into `runs` if need be; None if it cannot be."""
    model_name = known_name(name)
    if model_name is None or model_name in BASELINE_DETECTORS:
        return name
    if training_file is None:
        log.warning(f"Leaving {name} out: there is no {official.TRAIN.name} to train it on; `make data` fetches it.")
        return None
    model = create(name, _TRAINING_SETTINGS.get(name), track="official", device=device)
    train_if_outdated(model, [training_file], runs / model_name, command="compare", force=force)
    return runs / model_name


def _jsonl_files(folder: Path) -> list[Path]:
    """List the JSONL files under a folder, but no hidden ones, and of a corpus only the test split."""
    # Links to folders are followed one level down, since a corpus is often kept on another disk.
    roots = [folder, *(path for path in sorted(folder.glob("*")) if path.is_symlink() and path.is_dir())]
    by_real_path = {path.resolve(): path for root in roots for path in root.rglob("*.jsonl")}
    files = []
    for path in sorted(by_real_path.values()):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if not hidden and corpus_split(path) in (None, "test"):
            files.append(path)
    return files


def survey_folder(given: Path | None) -> Path:
    """Return the data folder. A `data/` that has only the corpus is enough to compare on, though not to submit from."""
    return DEFAULT_DATA if given is None and _jsonl_files(DEFAULT_DATA) else data_folder(given)


def _first_rows(data: Path) -> dict[Path, dict[str, Any]]:
    """Return the first row of each file that has ids and labels. That row tells texts from predictions."""
    first_rows = {path: next(read_objects(path)).values for path in _jsonl_files(data)}
    labelled = {path: row for path, row in first_rows.items() if row.get("label") is not None}
    if no_ids := [path for path, row in labelled.items() if "id" not in row]:
        log.warning(f"Leaving out {len(no_ids)} file(s) whose rows have no id, such as {no_ids[0]}; see `convert`.")
    return {path: row for path, row in labelled.items() if "id" in row}


def _submitted_models() -> list[str]:
    """List the model folders that `make submit` trained on real data."""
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
    """Compare models and prediction files on every labelled file under `data`. `options` are those of `compare`.

    `models` are saved ones, or names to train into `runs`. With none, the submitted models and `plugins` join the
    default ones. The organisers' baseline is added, unless another system has its name.
    """
    first_rows = _first_rows(data)
    files = [path for path, row in first_rows.items() if "text" in row]
    predictions = [path for path, row in first_rows.items() if "text" not in row]
    if not files:
        raise UsageError(f"{data} holds no JSONL file with texts and labels to test on. {NO_CORPUS}")
    corpus_files = [path for path in files if corpus_split(path)]
    if not corpus_files:
        log.info(NO_CORPUS)

    is_sample = data == official.SAMPLE
    default_models = SAMPLE_MODELS if is_sample else [*DEFAULT_MODELS, *_submitted_models()]
    runs = runs / "sample" if is_sample else runs
    training_file = official_training_file(files)
    saved_models = []
    for name in models or [*default_models, *plugins]:
        if saved := _saved_or_trained(name, training_file, runs, device, force):
            saved_models.append(saved)
    if not is_sample and all(Path(system).stem != BASELINE for system in (*saved_models, *predictions)):
        saved_models.append(BASELINE)

    domains = {str(first_rows[path].get("domain")) for path in files}
    pool = [] if corpus_files else [domain for domain in POOLED_DOMAINS if domain in domains]
    by = [field for field in CORPUS_FIELDS if any(field in first_rows[path] for path in corpus_files)]
    whole = (official.DEV.name, *_TEST_FILE_NAMES)
    comparison = compare(files, saved_models, predictions, pool=pool, by=by, whole=whole, device=device, **options)
    return comparison if corpus_files else replace(comparison, notes=[*comparison.notes, NO_CORPUS])
