"""Builds a competition entry, for `make submit`: it trains, predicts, checks the format and zips.

The manifest is written last, and holds the SHA-256 of the inputs and outputs. A later run compares with it, and redoes
only what is outdated.
"""

import platform
from collections.abc import Callable, Mapping
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from semeval_c.decoding.prediction import Prediction
from semeval_c.entry.predict import predict_file
from semeval_c.entry.submission import (
    DEV_DETAILS,
    MANIFEST,
    SAMPLE_MARKER,
    SAMPLE_MODEL,
    SAMPLE_SETTINGS,
    TEXTS_OF,
    UPLOAD,
    Submission,
    texts_digest,
)
from semeval_c.entry.trust import UNCERTAINTY_KEYS, summarize_uncertainty, uncertainty_row
from semeval_c.entry.upload import write_upload
from semeval_c.errors import UsageError
from semeval_c.evaluation.check import check
from semeval_c.files import official
from semeval_c.files.data_folder import SAMPLE_NOTICE
from semeval_c.files.jsonl import read_documents, read_rows, write_rows
from semeval_c.files.outputs import OutputFolder
from semeval_c.files.records import has_record
from semeval_c.files.writing import digest, replacing, sha256, write_json, write_text
from semeval_c.models.base import Model
from semeval_c.models.config import ModelConfig
from semeval_c.models.identity import predictions_cache_key
from semeval_c.models.loading import config_of, load_model, model_checksum, model_files
from semeval_c.models.registry import create
from semeval_c.progress import log
from semeval_c.training.pipeline import train_if_outdated
from semeval_c.version import code_version

MANIFEST_VERSION = 1
_COMMAND = "submit"
_LIBRARIES = ("semeval-c", "torch", "transformers", "accelerate", "numpy")
# This subfolder holds each prediction file again, with the model's uncertainty about every text.
_UNCERTAINTY_FOLDER = "doubts"
_TEST_FILES = (official.SUBMISSION_NAME, UPLOAD)
# The manifest has the SHA-256 of these, and not of the others.
_HASHED_FILES = (official.DEV.name, *_TEST_FILES)
_ALL_FILES = (
    *_HASHED_FILES,
    DEV_DETAILS,
    MANIFEST,
    SAMPLE_MARKER,
    *(f"{name}.outdated" for name in _TEST_FILES),
    *(f"{_UNCERTAINTY_FOLDER}/{name}" for name in TEXTS_OF),
)


def _verified_files(submission: Submission) -> dict[str, str]:
    """Return the SHA-256 of an entry's standard files if its manifest's hashes verify, and nothing otherwise."""
    manifest = submission.manifest()
    if not manifest:
        return {}
    current = {name: sha256(submission.folder / name) for name in _ALL_FILES if (submission.folder / name).is_file()}
    if any(manifest["outputs"].get(name) != current[name] for name in _HASHED_FILES if name in current):
        return {}
    return current


def _guarded_folder(submission: Submission, force: bool) -> OutputFolder:
    """Return the entry's folder for writing, or refuse it if it holds files that may not be replaced.

    An entry from an earlier release has no record of who wrote it, so the hashes in its manifest stand in for one.
    """
    inputs = [submission.data, *submission.data.iterdir()]
    if submission.is_model_trained:
        inputs += [submission.model_folder, *model_files(submission.model)]
    vouched = {} if has_record(submission.folder) else _verified_files(submission)
    folder = OutputFolder(submission.folder, _COMMAND, _ALL_FILES, inputs, force=force, vouched=vouched)
    earlier = submission.manifest()
    # Even `force` does not allow this: the sample is used only because the data is absent.
    if submission.is_sample and earlier and not earlier.get("sample"):
        raise UsageError(f"{submission.folder} holds a real submission, which the sample must not replace; pass DATA")
    return folder


def _checked_inputs(submission: Submission) -> dict[str, Path]:
    """Return the official files to use, by name. Each is read through, so that a bad line is found before training."""
    data = submission.data
    present = [file for file in (official.DEV, official.TEST) if (data / file.name).exists()]
    if submission.is_model_trained:
        files = present or [official.TEST]  # With nothing to predict, the error below names the test file.
    else:
        files = [official.TRAIN, official.DEV]
        if official.TEST in present:
            files.append(official.TEST)
    for file in files:
        path = data / file.name
        if not path.exists():
            raise UsageError(f"{data} has no {file.name}; `make data` fetches the official files")
        for _ in read_documents(path, "required" if file is official.TRAIN else "ignored"):
            pass
        if not submission.is_sample:
            file.warn_if_different(path)
    return {file.name: data / file.name for file in files}


def _provenance(submission: Submission, config: ModelConfig, inputs: Mapping[str, Path], recipe: str) -> dict[str, Any]:
    """Return the part of the manifest that is known before anything is predicted."""
    test = inputs.get(official.TEST.name)
    return {
        "format_version": MANIFEST_VERSION,
        "sample": submission.is_sample,
        **config.model_dump(include={"model", "track", "seed", "settings", "backbones", "train_files"}),
        "trained_here": not submission.is_model_trained,
        "model_sha256": model_checksum(submission.saved_model),
        "recipe": recipe,
        "versions": {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES},
        "inputs": {name: sha256(path) for name, path in inputs.items()},
        "test_texts": texts_digest(read_documents(test, "ignored")) if test else None,
    }


def _is_up_to_date(path: Path, earlier: Mapping[str, Any], manifest: Mapping[str, Any]) -> bool:
    """Return whether the earlier run wrote this prediction file, by the same recipe and for the same texts."""
    texts_name = TEXTS_OF[path.name]
    return (
        earlier.get("recipe") == manifest["recipe"]
        and earlier["inputs"].get(texts_name) == manifest["inputs"][texts_name]
        and path.exists()
        and earlier["outputs"].get(path.name) == sha256(path)
    )


def _details_and_uncertainty(prediction: Prediction) -> dict[str, Any]:
    return prediction.assuming_machine().details() | uncertainty_row(prediction)


def _predict(model: Model[Any], texts: Path, folder: OutputFolder, name: str, adapt: bool) -> dict[str, Any]:
    """Write one prediction file, its file of uncertainties and, for dev, its details. Return their summary."""
    uncertainty_file = folder.file(f"{_UNCERTAINTY_FOLDER}/{name}")
    if name == official.DEV.name:
        details_file = folder.file(DEV_DETAILS)
        predict_file(model, texts, details_file, to_row=_details_and_uncertainty, adapt=adapt)
        keys = ("id", *UNCERTAINTY_KEYS)
        detailed_rows = read_rows(details_file.path)
        write_rows(uncertainty_file, ({key: row.values[key] for key in keys} for row in detailed_rows))
    else:
        predict_file(model, texts, uncertainty_file, to_row=uncertainty_row, adapt=adapt)
    rows = [row.values for row in read_rows(uncertainty_file.path)]
    write_rows(folder.file(name), ({"id": row["id"], "label": row["label"]} for row in rows))
    return summarize_uncertainty(rows)


def _set_aside_upload(folder: OutputFolder) -> None:
    """Rename an earlier run's test predictions, which must neither pass for this run's nor be lost."""
    for name in _TEST_FILES:
        path = folder.path / name
        if path.exists():
            with replacing(folder.file(f"{name}.outdated")) as draft:
                draft.write_bytes(path.read_bytes())
            path.unlink()
            log.warning(f"The earlier {name} is now {path}.outdated.")


def build_submission(
    submission: Submission,
    overrides: Mapping[str, str],
    seed: int,
    device: str | None,
    *,
    adapt: bool = False,
    force: bool = False,
) -> list[Path]:
    """Bring an entry up to date, and return the files that the user should look at.

    `overrides` are training settings for a model that is to be trained, and run settings for one that is trained.
    """
    untrained = None
    run_settings: dict[str, Any] = {}
    if submission.is_model_trained:
        run_settings = dict(overrides)
        config = config_of(submission.model, **run_settings)
    else:
        if submission.is_sample and submission.model == SAMPLE_MODEL:
            overrides = {**SAMPLE_SETTINGS, **overrides}
        untrained = create(submission.model, overrides, seed=seed, track="official", device=device)
    folder = _guarded_folder(submission, force)
    earlier = submission.manifest()
    inputs = _checked_inputs(submission)

    if untrained:
        training_files = [inputs[official.TRAIN.name]]
        config = train_if_outdated(untrained, training_files, submission.model_folder, command=_COMMAND, force=force)
    elif earlier and not submission.is_by_this_model(earlier):
        log.warning(f"{folder.path} held another model's entry, which this one replaces. --out keeps them apart.")
    # The recipe is a hash of all that decides the predictions, apart from the texts.
    recipe = digest(predictions_cache_key(config), run_settings, adapt, code_version("training", "entry"))
    manifest = _provenance(submission, config, inputs, recipe)
    if submission.is_sample:
        write_text(folder.file(SAMPLE_MARKER), SAMPLE_NOTICE + "\n")

    load_once: Callable[[], Model[Any]] = cache(lambda: load_model(submission.saved_model, device, **run_settings))
    outputs = [name for name, texts_name in TEXTS_OF.items() if texts_name in inputs]
    summaries = {}
    for name in outputs:
        texts = inputs[TEXTS_OF[name]]
        lacks_details = name == official.DEV.name and not submission.has_dev_details(earlier)
        if _is_up_to_date(folder.path / name, earlier, manifest) and not lacks_details:
            summaries[name] = earlier["trust"][name]
        else:
            summaries[name] = _predict(load_once(), texts, folder, name, adapt)
        check(folder.path / name, texts)

    if official.TEST.name in inputs:
        write_upload(folder.file(UPLOAD), (folder.path / official.SUBMISSION_NAME).read_bytes())
        check(folder.path / UPLOAD, inputs[official.TEST.name])
        outputs.append(UPLOAD)
    else:
        _set_aside_upload(folder)
        if not submission.is_sample:
            log.info(f"{submission.data} has no {official.TEST.name}, so there is nothing to upload.")
    if not submission.is_sample:
        folder.remove(SAMPLE_MARKER)

    manifest["adapted"] = any(summary["adapted_texts"] for summary in summaries.values())
    manifest["trust"] = summaries
    manifest["outputs"] = {name: sha256(folder.path / name) for name in outputs}
    manifest["details_sha256"] = sha256(folder.path / DEV_DETAILS) if official.DEV.name in outputs else None
    write_json(folder.file(MANIFEST), manifest)
    folder.compact_record()
    return [folder.path / name for name in (*outputs, MANIFEST)]
