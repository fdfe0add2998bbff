"""`make score`: what `submit` wrote, scored beside the trivial baselines."""

import shlex
from typing import Any

from semeval_c.entry.submission import Submission
from semeval_c.errors import DataError, UsageError
from semeval_c.evaluation.scoring import read_gold, read_labels, score_runs
from semeval_c.files import official
from semeval_c.files.jsonl import read_documents, read_rows
from semeval_c.files.writing import require_file, sha256
from semeval_c.models.base import Model, TrainingData
from semeval_c.models.registry import create
from semeval_c.progress import log

TRIVIAL_MODELS = ("constant", "ratio", "random")


def _gold_file(submission: Submission) -> official.OfficialFile:
    """The organisers may publish the labels under the test file's own name."""
    test = submission.data / official.TEST.name
    if (submission.data / official.GOLD.name).exists() or not test.exists():
        return official.GOLD
    return official.TEST if any(row.values.get("label") is not None for row in read_rows(test)) else official.GOLD


def _baselines(submission: Submission) -> list[Model[Any]]:
    """None without the training file, which a trained model's entry does not need."""
    if not (path := submission.data / official.TRAIN.name).exists():
        return []
    training = TrainingData(list(read_documents(path, "required")))
    models = [create(name) for name in TRIVIAL_MODELS if name != submission.model]
    for model in models:
        model.fit(training)
    return models


def scores(submission: Submission) -> dict[official.OfficialFile, list[dict[str, Any]]]:
    """For each gold file in the data folder, the model's scores and then the trivial baselines'."""
    data, folder, manifest = submission.data, submission.folder, submission.manifest()
    arguments = [] if submission.sample else [f"DATA={shlex.quote(str(data))}"]
    command = " ".join(["make submit", *arguments, f"MODEL={shlex.quote(submission.model)}"])
    if not manifest:
        raise UsageError(f"{folder} holds no finished predictions; run `{command}` first")
    for name in sorted(manifest["inputs"].keys() & {official.TRAIN.name, official.DEV.name}):
        require_file(data / name)
        if manifest["inputs"][name] != sha256(data / name):
            raise DataError(f"the predictions in {folder} were made with another {name}; run `{command}`")
    baselines, results = _baselines(submission), {}
    answers = [(official.DEV, official.DEV, official.DEV.name)]
    answers += [(_gold_file(submission), official.TEST, official.SUBMISSION_NAME)]
    for file, texts, output in answers:
        gold_path, path = data / file.name, folder / output
        if not gold_path.exists():
            continue
        if output not in manifest["outputs"]:
            log.warning(f"No predictions to score against {file.name}: put {texts.name} in {data} and submit again.")
            continue
        require_file(path)
        if manifest["outputs"][output] != sha256(path):
            raise DataError(f"{path} is not from the last finished run, as the upload is; run `{command}`")
        gold = read_gold(gold_path)
        track = manifest["track"] + ", adapted" * manifest.get("adapted", False)
        systems = [(f"{folder.name} ({track})", read_labels(path, gold, gold_path))]
        if documents := [row.document for row in gold if row.document]:
            systems += [(m.card.model, [p.label for p in m.stream(documents)]) for m in baselines]
        results[file] = score_runs(gold, [(name, [labels]) for name, labels in systems])
    return results
