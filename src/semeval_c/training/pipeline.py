"""The training pipeline, which takes any model from labelled files to a calibrated, saved folder.

    read the files -> check the track -> split -> record the data -> Model.fit -> calibrate -> refit -> save

`train` runs all of it, and `train_on` all but the reading and the saving.

The held-out texts validate and calibrate. They come from two settings: `held_out` keeps back a random share of the
groups, and `left_out` keeps back whole files or domains by name. With the setting `refit`, a calibrated model then
learns from the random share too, as scikit-learn's searches refit on all the data.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from semeval_c.errors import DataError, SemevalError, UsageError
from semeval_c.files import official
from semeval_c.files.splits import group_key
from semeval_c.files.writing import cache_folder, checksums, digest, sha256
from semeval_c.models.base import Model, TrainingData, is_main_process, process_count
from semeval_c.models.config import ORIGIN, ModelConfig
from semeval_c.models.fingerprints import fingerprints, merge_fingerprints
from semeval_c.models.identity import model_code
from semeval_c.models.loading import BUNDLED, load_model
from semeval_c.models.run_log.trackers import tracking_for
from semeval_c.models.saving import model_output, write_folder
from semeval_c.models.settings import split_commas
from semeval_c.models.storage import read_config, verify
from semeval_c.progress import log
from semeval_c.text.document import Document
from semeval_c.training.calibration import calibrate_model
from semeval_c.training.labelled import read_labelled
from semeval_c.training.split import check_dev_is_unseen, is_left_out, leave_out, split
from semeval_c.training.subjects import with_subjects
from semeval_c.training.track import why_open
from semeval_c.version import code_version

# The settings that can name local files or folders, whose contents then affect the trained model too.
_PATH_SETTINGS = ("backbone", "members", "start", "teacher", "vocabulary", "pipeline")


def _named_paths(model: Model[Any]) -> list[Path]:
    """Return the local files and folders that the model's settings name."""
    names = [item for key in _PATH_SETTINGS for item in split_commas(str(model.config.settings.get(key, "")))]
    paths = [BUNDLED.get(name, Path(name).expanduser()) for name in names]
    return [path for path in paths if path.exists()]


def training_key(model: Model[Any], files: Sequence[str], dev: str | None = None) -> str:
    """Return a hash of all that decides the result of training this model: its settings, data and code.

    `files` and `dev` are SHA-256s. The hash names the run's checkpoint. A saved model's config keeps it as
    `training.recipe`, which tells whether the model is up to date.
    """
    contents = [checksums(path) if path.is_dir() else sha256(path) for path in _named_paths(model)]
    code = [model_code(model.config.model), code_version("training", "files/splits.py", "files/jsonl.py")]
    return digest(
        model.config.model_dump(include={"model", "settings", "seed", "track"}), [*files], dev, contents, code
    )


def _as_model_reads(model: Model[Any], documents: Sequence[Document]) -> list[Document]:
    """Return the part of each text that the model will read.

    A model that learns one boundary gets a text only up to its second switch, or change of author.
    """
    read = [model.view(document).labelled() for document in documents]
    return read if model.settings.learns_passages else [document.up_to_second_switch() for document in read]


def _record_domains(config: ModelConfig, train: Sequence[Document]) -> None:
    domains = {str(document.fields["domain"]) for document in train if "domain" in document.fields}
    config.domains = sorted({*config.domains, *domains})


def fit(model: Model[Any], data: TrainingData) -> None:
    """Train the model on `data.train`, and calibrate it on `data.held_out`."""
    train, held_out = _as_model_reads(model, data.train), _as_model_reads(model, data.held_out)
    # An ensemble or a student trains other models with this function, which `models/` may not import.
    model.fit(replace(data, train=train, held_out=held_out, fit=fit))
    if held_out:
        model.config.calibration = calibrate_model(model, model.unseen(held_out))
    _record_domains(model.config, train)
    model.config.training |= {"rows": len(train), "held_out_rows": len(held_out)}


def _refit_data(model: Model[Any], data: TrainingData) -> TrainingData | None:
    """Return the data of a warm start from the model itself, on its held-out texts too, or None if it has no refit.

    The texts that `left_out` names stay out.
    """
    epoch_share = model.settings.refit_share
    if not epoch_share:
        return None
    left_out_groups = _left_out_groups(model, data)
    added = [document for document in data.held_out if document.group not in left_out_groups]
    if not added:
        return None
    return replace(
        data.for_part("refit"),
        train=[*data.train, *added],
        held_out=[document for document in data.held_out if document.group in left_out_groups],
        earlier=model,
        known_groups={document.group for document in data.train},
        epoch_share=epoch_share,
        tracking=None,
    )


def _refit(model: Model[Any], data: TrainingData) -> None:
    """Train a calibrated model on. It keeps its calibration, and the record and logs of its main training."""
    config = model.config
    training, run_logs = deepcopy(config.training), list(config.run_logs)
    log.info(f"Refitting {config.model} on {len(data.train):,} texts.")
    model.refit(replace(data, train=_as_model_reads(model, data.train), held_out=()))
    _record_domains(config, data.train)
    config.training, config.run_logs = training | {"refit_rows": len(data.train)}, run_logs


def _left_out_groups(model: Model[Any], data: TrainingData) -> set[str]:
    return {document.group for document in data.held_out if is_left_out(document, model.settings)}


def _with_warm_start(model: Model[Any], start: str, data: TrainingData) -> TrainingData:
    """Load the saved model `start`, and return the data with it, split anew.

    A text that the earlier model trained on cannot be held out. It is trained on again, unless `left_out` names it.
    """
    earlier = load_model(start, model.device, runtime="torch")
    if earlier.config.model != model.config.model:
        raise UsageError(f"start: {start} must hold a `{model.config.model}` model")
    model.config.inherit([earlier.config])
    unseen_groups = {document.group for document in earlier.config.unseen([*data.train, *data.held_out])}
    left_out_groups = _left_out_groups(model, data)
    train = list(data.train)
    held_out = []
    for document in data.held_out:
        if document.group in unseen_groups:
            held_out.append(document)
        elif document.group not in left_out_groups:
            train.append(document)
    known_groups = {document.group for document in train} - unseen_groups
    return replace(data, train=train, held_out=held_out, earlier=earlier, known_groups=known_groups)


def _record_provenance(config: ModelConfig, data: TrainingData) -> None:
    """Record in the config which texts and files are trained on, and which are not."""
    config.held_out_groups = sorted({group_key(document) for document in data.held_out})
    config.fingerprints = merge_fingerprints([config.fingerprints, fingerprints(data.train)])
    trained_files = {document.fields[ORIGIN].sha256 for document in data.train if ORIGIN in document.fields}
    config.calibration_files = [source for source in config.train_files if source.sha256 not in trained_files]
    config.train_files = [source for source in config.train_files if source.sha256 in trained_files]


def _check_track(model: Model[Any], train: Sequence[Document], dev: Sequence[Document], *, demote: bool) -> None:
    """Refuse a false claim to the official track, or with `demote`, move the model to the open one."""
    reason = why_open(model, train, dev) if model.config.track == "official" else None
    if reason is None:
        return
    if not demote:
        raise UsageError(f"{reason}, and an official model sees only the subtask C training file; use track open")
    model.config.open_track(reason)


def _has_official_split(config: ModelConfig) -> bool:
    """Return whether the training and dev files are the organisers', which are used together whatever they share."""
    files = [source.sha256 for source in (*config.train_files, config.dev_file) if source is not None]
    return files == [official.TRAIN.sha256, official.DEV.sha256]


def train_on(
    model: Model[Any],
    documents: Sequence[Document],
    dev: Sequence[Document] | None = None,
    checkpoint: Path | None = None,
    *,
    demote: bool = False,
    out: Path | None = None,
) -> None:
    """Split the texts, and fit and calibrate the model.

    With `dev`, no random groups are held out: its texts are, beside those that `left_out` names.
    A false claim to the official track is refused, unless `demote` lets the model go on as an open one.
    `out` is the folder that the model will be saved in, beside which an experiment tracker keeps its files.
    """
    if not documents:
        raise DataError("there are no texts to train on")
    tracking = tracking_for(model.settings.report_to, out)
    _check_track(model, documents, dev or (), demote=demote)
    documents = with_subjects(documents)
    train, held_out = split(documents, model.settings) if dev is None else leave_out(documents, model.settings)
    data = TrainingData(train, held_out, checkpoint, tracking=tracking)
    start = getattr(model.settings, "start", "")
    if start:
        data = _with_warm_start(model, start, data)
    refit_data = _refit_data(model, data)
    _record_provenance(model.config, refit_data or data)
    if dev:
        if not _has_official_split(model.config):
            check_dev_is_unseen(dev, data.train, model.config.fingerprints)
        data = replace(data, held_out=[*dev, *data.held_out])
    log.info(f"Training {model.config.model} on {len(data.train):,} texts, with {len(data.held_out):,} held out.")
    fit(model, data)
    if refit_data:
        _refit(model, refit_data)
    if tracking and not model.config.run_logs:
        log.warning(f"{model.config.model} has no epochs, so nothing was reported to {tracking.tracker}.")


def delete_checkpoints(checkpoint: Path) -> None:
    """Delete a checkpoint, and those of the model's parts."""
    for path in checkpoint.parent.glob(f"{checkpoint.name}*"):
        path.unlink(missing_ok=True)


def read_training(config: ModelConfig, files: Sequence[Path]) -> list[Document]:
    """Return the labelled files' texts, and record each file in the config."""
    documents = []
    for path in files:
        file_documents, source = read_labelled(path)
        documents += file_documents
        config.train_files.append(source)
    return documents


def train(
    model: Model[Any],
    files: Sequence[Path],
    out: Path,
    dev: Path | None = None,
    *,
    demote: bool = False,
    command: str = "train",
    force: bool = False,
) -> None:
    """Fit an untrained model on labelled files and save it. An interrupted call resumes when repeated."""
    config = model.config
    inputs = [*files, *_named_paths(model)]
    if dev is not None:
        inputs.append(dev)
    output = model_output(out, command, inputs, force=force)
    documents = read_training(config, files)
    dev_documents = None
    if dev is not None:
        dev_documents, config.dev_file = read_labelled(dev)
    key = training_key(
        model, [source.sha256 for source in config.train_files], config.dev_file.sha256 if config.dev_file else None
    )
    checkpoint = cache_folder("checkpoints", f"{key}-{process_count()}")
    train_on(model, documents, dev_documents, checkpoint, demote=demote, out=out)
    config.training["recipe"] = key
    if is_main_process():
        write_folder(output, config, model.save_state)
        delete_checkpoints(checkpoint)


def is_up_to_date(model: Model[Any], files: Sequence[Path], out: Path) -> bool:
    """Return whether `out` holds, whole, what training this untrained model on these files would give."""
    try:
        config = read_config(out)
        verify(out, config)
    except SemevalError as error:
        if out.exists():
            log.warning(f"Training again: {error}")
        return False
    return config.training.get("recipe") == training_key(model, [sha256(path) for path in files])


def train_if_outdated(
    model: Model[Any], files: Sequence[Path], out: Path, *, command: str = "train", force: bool = False
) -> ModelConfig:
    """Train and save the model unless `out` is up to date, and return its config.

    It is for a command that chooses the track itself: the model is on the official one if it can be.
    """
    if is_up_to_date(model, files, out):
        log.info(f"The model in {out} is up to date.")
    else:
        train(model, files, out, demote=True, command=command, force=force)
    return read_config(out)
