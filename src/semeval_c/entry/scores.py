"""Scores a competition entry beside the baselines and the published results, for `make score`.

The manifest is checked first, so that no score is printed for another model's predictions or for other texts. Each
split that has gold labels gets its tables, which `tables.py` lays out, and an error browser in the entry's folder.
"""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from semeval_c.entry.submission import DEV_DETAILS, Submission, texts_digest
from semeval_c.entry.tables import origin_table, systems_table
from semeval_c.errors import DataError, UsageError
from semeval_c.evaluation import published
from semeval_c.evaluation.answers import Gold
from semeval_c.evaluation.browser.page import SystemPredictions, read_system, write_error_browser
from semeval_c.evaluation.comparing.systems import (
    MIDDLE,
    System,
    middle_word_baseline,
    official_training_file,
    shipped_baseline,
    trivial_baselines,
)
from semeval_c.evaluation.reading import gold_from_rows
from semeval_c.evaluation.report.scores import score_systems
from semeval_c.evaluation.report.tables import Table
from semeval_c.files import official
from semeval_c.files.jsonl import has_labels, id_key, read_documents, read_rows
from semeval_c.files.outputs import OutputFile
from semeval_c.files.writing import require_file, sha256
from semeval_c.progress import log
from semeval_c.text.document import Document

STORED_BASELINE = "baseline (stored)"
# How many of the official rows the stored baseline trained on, as its recipe says.
STORED_BASELINE_ROWS = 730


@dataclass(frozen=True)
class _Split:
    """Dev or the test set: its gold file, its file of texts, the entry's file for it, and its published results."""

    gold: official.OfficialFile
    texts: official.OfficialFile
    predictions_name: str
    published: published.Published


@dataclass(frozen=True)
class SplitResults:
    """What `make score` shows for one split. `error_browser` is None if that page could not be written."""

    tables: list[Table]
    error_browser: Path | None


def _gold_file(submission: Submission) -> official.OfficialFile:
    """Return the file with the test labels, which the organisers may publish under the test file's name."""
    test = submission.data / official.TEST.name
    if (submission.data / official.GOLD.name).exists() or not test.exists():
        return official.GOLD
    return official.TEST if has_labels(test) else official.GOLD


def _read_gold(path: Path, texts_path: Path) -> list[Gold]:
    """Read a gold file. A row that has only its label takes its text from the file that was predicted."""
    rows = list(read_rows(path))
    if texts_path.exists() and any("text" not in row.values for row in rows):
        values_by_id = {id_key(row.id): row.values for row in read_rows(texts_path)}
        rows = [replace(row, values=values_by_id.get(id_key(row.id), {}) | row.values) for row in rows]
    return gold_from_rows(rows)


def _baselines(submission: Submission) -> list[tuple[System, int]]:
    """Return each baseline with its number of training rows. The trivial ones are fitted as `compare` fits them."""
    stored = (replace(shipped_baseline(), name=STORED_BASELINE), STORED_BASELINE_ROWS)
    training_file = official_training_file([submission.data / official.DEV.name])
    if training_file is None:
        return [stored, (middle_word_baseline(), 0)]
    training = list(read_documents(training_file, "required"))
    trivial = [system for system in trivial_baselines(training) if system.name != submission.model]
    # A baseline that learns nothing, such as `random`, names no domain that it trained on.
    return [stored] + [(system, len(training) if system.domains else 0) for system in trivial]


def _submit_command(submission: Submission) -> str:
    """Return the command that would renew this entry, for an error to suggest."""
    data = "" if submission.is_sample else f" DATA={shlex.quote(str(submission.data))}"
    return f"make submit{data} MODEL={shlex.quote(submission.model)}"


def _checked_manifest(submission: Submission) -> dict[str, Any]:
    """Return the entry's manifest, or refuse if the entry was made with another model or other data."""
    manifest = submission.manifest()
    folder = submission.folder
    remedy = f"run `{_submit_command(submission)}`"
    if not manifest:
        raise UsageError(f"{folder} holds no finished predictions; {remedy} first")
    if not submission.is_by_this_model(manifest):
        raise DataError(f"the predictions in {folder} were made by another model than {submission.model}; {remedy}")
    test = submission.data / official.TEST.name
    unchanged = {official.TRAIN.name, official.DEV.name}
    # An earlier release's manifest has only the test file's SHA-256, which holds until that file gets its labels.
    if "test_texts" not in manifest and test.exists() and not has_labels(test):
        unchanged.add(test.name)
    for name in sorted(manifest["inputs"].keys() & unchanged):
        require_file(submission.data / name)
        if manifest["inputs"][name] != sha256(submission.data / name):
            raise DataError(f"the predictions in {folder} were made with another {name}; {remedy}")
    if test.exists() and manifest.get("test_texts") not in (None, texts_digest(read_documents(test, "ignored"))):
        raise DataError(f"the predictions in {folder} were made with another {test.name}; {remedy}")
    return manifest


def _checked_predictions(submission: Submission, manifest: dict[str, Any], split: _Split) -> Path:
    """Return the entry's prediction file for a split, or refuse one that the last finished run did not write."""
    path = submission.folder / split.predictions_name
    require_file(path)
    if manifest["outputs"][split.predictions_name] != sha256(path):
        command = _submit_command(submission)
        raise DataError(f"{path} is not from the last finished run, as the upload is; run `{command}`")
    return path


def _check_gold_texts(
    submission: Submission, manifest: dict[str, Any], gold_path: Path, documents: Sequence[Document]
) -> None:
    """Refuse test labels whose ids stand for other texts than were predicted, as two numberings from 0 may."""
    predicted = manifest.get("test_texts")
    test = submission.data / official.TEST.name
    if predicted is None and test.exists():
        predicted = texts_digest(read_documents(test, "ignored"))
    if predicted not in (None, texts_digest(documents)):
        raise DataError(
            f"{gold_path} has other texts under its ids than the {test.name} that was predicted, so its labels do not "
            "apply; use the gold file and the test file of one source"
        )


def _write_browser(
    submission: Submission, split: _Split, gold: Sequence[Gold], systems: Sequence[SystemPredictions], force: bool
) -> Path | None:
    """Write a split's error browser and return its path. If that is refused, warn, since the scores still stand."""
    page = submission.folder / f"errors-{split.published.split}.html"
    gold_name = "the bundled SAMPLE" if submission.is_sample else str(submission.data / split.gold.name)
    try:
        # Recorded as a single file: giving an earlier release's entry a folder record would make `submit` refuse it.
        output = OutputFile(page, "score-submission", submission.data.iterdir(), force=force)
        write_error_browser(output, gold_name, gold, systems)
    except (UsageError, OSError) as error:
        log.warning(f"No error browser was written: {error}")
        return None
    return page


def _score_split(
    submission: Submission,
    manifest: dict[str, Any],
    split: _Split,
    baselines: Sequence[tuple[System, int]],
    force: bool,
) -> SplitResults:
    """Score the entry, and each baseline that has predictions for the split's texts."""
    gold_path = submission.data / split.gold.name
    predictions_path = _checked_predictions(submission, manifest, split)
    gold = _read_gold(gold_path, submission.data / split.texts.name)
    track = f"{manifest['track']}, adapted" if manifest.get("adapted") else manifest["track"]
    entry = read_system(f"{submission.folder.name} ({track})", predictions_path, gold, str(gold_path))
    systems = [entry]
    training_rows = [sum(file["rows"] for file in manifest.get("train_files", [])) or None]
    documents = [row.document for row in gold if row.document]
    has_texts = len(documents) == len(gold)
    if has_texts and split.texts is official.TEST:
        _check_gold_texts(submission, manifest, gold_path, documents)
    for baseline, n_rows in baselines:
        answers = baseline.answer(gold_path, documents) if has_texts else None
        if answers:
            systems.append(SystemPredictions(baseline.name, answers))
            training_rows.append(n_rows)

    title = "Scores on the bundled SAMPLE, which is model-written" if submission.is_sample else f"Scores on {gold_path}"
    scores = score_systems(title, gold, [(system.name, [system.answers]) for system in systems])
    overall, *other_tables = scores.tables()
    tables = [systems_table(overall, training_rows, split.published if split.gold.matches(gold_path) else None)]
    if by_origin := origin_table(gold, {system.name: system.answers for system in systems}):
        tables.append(by_origin)
    tables += other_tables
    if not has_texts:
        return SplitResults(tables, None)

    if split.gold is official.DEV and submission.has_dev_details(manifest):
        entry = read_system(entry.name, submission.folder / DEV_DETAILS, gold, str(gold_path))
    # The other trivial baselines would only crowd each text with their boundary markers.
    browsed = [entry, *(system for system in systems if system.name in (STORED_BASELINE, MIDDLE))]
    return SplitResults(tables, _write_browser(submission, split, gold, browsed, force))


def score_entry(submission: Submission, *, force: bool = False) -> list[SplitResults]:
    """Return the results on each gold file in the data folder. `force` replaces an error browser that was edited."""
    manifest = _checked_manifest(submission)
    baselines = _baselines(submission)
    splits = [
        _Split(official.DEV, official.DEV, official.DEV.name, published.DEV),
        _Split(_gold_file(submission), official.TEST, official.SUBMISSION_NAME, published.TEST),
    ]
    results = []
    for split in splits:
        if not (submission.data / split.gold.name).exists():
            continue
        if split.predictions_name in manifest["outputs"]:
            results.append(_score_split(submission, manifest, split, baselines, force))
        else:
            remedy = f"put {split.texts.name} in {submission.data} and submit again"
            log.warning(f"No predictions to score against {split.gold.name}: {remedy}.")
    return results
