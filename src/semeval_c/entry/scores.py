"""Scores a competition entry beside the trivial baselines, for `make score`.

The manifest is checked first, so that no figure is printed for another model's predictions or for other texts.
"""

import shlex
from typing import Any

from semeval_c.entry.submission import Submission, texts_digest
from semeval_c.errors import DataError, UsageError
from semeval_c.evaluation.answers import Answer
from semeval_c.evaluation.comparing.systems import System, official_training_file, trivial_baselines
from semeval_c.evaluation.report.scores import Scores, score_systems
from semeval_c.evaluation.scoring import read_gold, read_labels
from semeval_c.files import official
from semeval_c.files.jsonl import read_documents, read_rows
from semeval_c.files.writing import require_file, sha256
from semeval_c.progress import log


def _gold_file(submission: Submission) -> official.OfficialFile:
    """Return the file with the test labels, which the organisers may publish under the test file's name."""
    test = submission.data / official.TEST.name
    if (submission.data / official.GOLD.name).exists() or not test.exists():
        return official.GOLD
    return official.TEST if any(row.values.get("label") is not None for row in read_rows(test)) else official.GOLD


def _baselines(submission: Submission) -> list[System]:
    """Fit the trivial baselines as `compare` does. There are none without the training file."""
    training_file = official_training_file([submission.data / official.DEV.name])
    if training_file is None:
        return []
    systems = trivial_baselines(list(read_documents(training_file, "required")))
    return [system for system in systems if system.name != submission.model]


def _submit_command(submission: Submission) -> str:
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
    for name in sorted(manifest["inputs"].keys() & {official.TRAIN.name, official.DEV.name}):
        require_file(submission.data / name)
        if manifest["inputs"][name] != sha256(submission.data / name):
            raise DataError(f"the predictions in {folder} were made with another {name}; {remedy}")
    test = submission.data / official.TEST.name
    if test.exists() and manifest.get("test_texts") not in (None, texts_digest(test)):
        raise DataError(f"the predictions in {folder} were made with another {test.name}; {remedy}")
    return manifest


def score_entry(submission: Submission) -> dict[official.OfficialFile, Scores]:
    """Return, for each gold file in the data folder, the model's results and then the trivial baselines'."""
    manifest = _checked_manifest(submission)
    data = submission.data
    folder = submission.folder
    baselines = _baselines(submission)
    track = f"{manifest['track']}, adapted" if manifest.get("adapted") else manifest["track"]
    splits = [
        (official.DEV, official.DEV, official.DEV.name),
        (_gold_file(submission), official.TEST, official.SUBMISSION_NAME),
    ]
    results = {}
    for file, texts, output in splits:
        gold_path = data / file.name
        path = folder / output
        if not gold_path.exists():
            continue
        if output not in manifest["outputs"]:
            log.warning(f"No predictions to score against {file.name}: put {texts.name} in {data} and submit again.")
            continue
        require_file(path)
        if manifest["outputs"][output] != sha256(path):
            command = _submit_command(submission)
            raise DataError(f"{path} is not from the last finished run, as the upload is; run `{command}`")
        gold = read_gold(gold_path)
        answers = [Answer(label) for label in read_labels(path, gold, gold_path)]
        systems = [(f"{folder.name} ({track})", [answers])]
        documents = [row.document for row in gold if row.document]
        for baseline in baselines:
            baseline_answers = baseline.answer(gold_path, documents)
            if baseline_answers:  # A gold file with no texts gives a baseline nothing to answer.
                systems.append((baseline.name, [baseline_answers]))
        title = "Scores on the bundled SAMPLE, which mean nothing" if submission.is_sample else f"Scores on {gold_path}"
        results[file] = score_systems(title, gold, systems)
    return results
