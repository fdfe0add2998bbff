"""From labelled files to a calibrated model in its folder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from semeval_c.errors import DataError, SemevalError, UsageError
from semeval_c.files.splits import group_key
from semeval_c.files.writing import cache_folder, checksums, digest, sha256
from semeval_c.models.base import Model, TrainingData, is_main_process, process_count
from semeval_c.models.card import ORIGIN, Card
from semeval_c.models.fingerprints import fingerprints, united
from semeval_c.models.folder import BUNDLED, load_model, model_output, read_card, save_model, verify
from semeval_c.models.identity import model_code
from semeval_c.models.settings import items
from semeval_c.progress import log
from semeval_c.text.document import Document
from semeval_c.training.calibration import calibrate_model
from semeval_c.training.labelled import read_labelled
from semeval_c.training.split import is_left_out, leave_out, split
from semeval_c.training.track import why_open
from semeval_c.version import code_version

# The settings that can name local files or folders, whose contents then decide a model too.
_PATH_SETTINGS = ("backbone", "members", "start", "teacher", "vocabulary", "pipeline")


def _named_paths(model: Model[Any]) -> list[Path]:
    names = [item for key in _PATH_SETTINGS for item in items(str(model.card.settings.get(key, "")))]
    return [path for name in names if (path := BUNDLED.get(name, Path(name).expanduser())).exists()]


def recipe(model: Model[Any], files: Sequence[str], dev: str | None = None) -> str:
    """A name for everything that decides what training this untrained model on the files with these SHA-256s gives."""
    contents = [checksums(path) if path.is_dir() else sha256(path) for path in _named_paths(model)]
    code = [model_code(model.card.model), code_version("training", "files/splits.py", "files/jsonl.py")]
    return digest(model.card.model_dump(include={"model", "settings", "seed", "track"}), [*files], dev, contents, code)


def _as_read(model: Model[Any], documents: Sequence[Document]) -> list[Document]:
    read = (model.view(document).labelled() for document in documents)
    return [document if model.settings.learns_passages else document.up_to_second_switch() for document in read]


def fit(model: Model[Any], data: TrainingData) -> None:
    """Train and calibrate."""
    data = replace(data, train=_as_read(model, data.train), held_out=_as_read(model, data.held_out), fit=fit)
    model.fit(data)
    if data.held_out:
        model.card.calibration = calibrate_model(model, model.unseen(data.held_out))
    domains = {document.fields["domain"] for document in data.train if "domain" in document.fields}
    model.card.domains = sorted({*model.card.domains, *map(str, domains)})
    model.card.training |= {"rows": len(data.train), "held_out_rows": len(data.held_out)}


def _going_on(model: Model[Any], start: str, data: TrainingData) -> TrainingData:
    """What the model in `start` has trained on cannot be held out."""
    earlier = load_model(start, model.device, runtime="torch")
    if earlier.card.model != model.card.model:
        raise UsageError(f"start: {start} must hold a `{model.card.model}` model")
    model.card.inherit([earlier.card])
    new = {document.group for document in earlier.card.unseen([*data.train, *data.held_out])}
    barred = new | {document.group for document in data.held_out if is_left_out(document, model.settings)}
    train = [*data.train, *(document for document in data.held_out if document.group not in barred)]
    held_out = [document for document in data.held_out if document.group in new]
    return TrainingData(train, held_out, data.checkpoint, earlier, {d.group for d in train} - new)


def _record(card: Card, data: TrainingData) -> None:
    """Which texts and files are trained on, and which are not."""
    card.held_out_groups = sorted({group_key(document) for document in data.held_out})
    card.fingerprints = united([card.fingerprints, fingerprints(data.train)])
    trained = {document.fields[ORIGIN].sha256 for document in data.train if ORIGIN in document.fields}
    card.calibration_files = [source for source in card.train_files if source.sha256 not in trained]
    card.train_files = [source for source in card.train_files if source.sha256 in trained]


def train_on(
    model: Model[Any],
    documents: Sequence[Document],
    dev: Sequence[Document] | None = None,
    checkpoint: Path | None = None,
    *,
    demote: bool = False,
) -> None:
    """Split, fit and calibrate. `dev` takes the place of the held-out groups.

    A false claim to the official track is refused, unless `demote` lets the model go on as an open one.
    """
    if not documents:
        raise DataError("there are no texts to train on")
    if model.card.track == "official" and (reason := why_open(model, [*documents, *(dev or ())])):
        if not demote:
            raise UsageError(f"{reason}, and an official model sees only the subtask C training file; use track open")
        model.card.open_track(reason)
    train, held_out = (split if dev is None else leave_out)(documents, model.settings)
    data = TrainingData(train, held_out, checkpoint)
    if start := getattr(model.settings, "start", ""):
        data = _going_on(model, start, data)
    _record(model.card, data)
    data = replace(data, held_out=[*(dev or ()), *data.held_out])
    log.info(f"Training {model.card.model} on {len(data.train):,} texts, with {len(data.held_out):,} held out.")
    fit(model, data)


def delete_checkpoints(checkpoint: Path) -> None:
    """Those of a model's parts too."""
    for path in checkpoint.parent.glob(f"{checkpoint.name}*"):
        path.unlink(missing_ok=True)


def read_training(card: Card, files: Sequence[Path]) -> list[Document]:
    """The files' texts. The card records each file."""
    documents = []
    for path in files:
        rows, source = read_labelled(path)
        documents += rows
        card.train_files.append(source)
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
    output = model_output(out, command, [*files, *filter(None, [dev]), *_named_paths(model)], force=force)
    documents, held_out = read_training(model.card, files), None
    if dev is not None:
        held_out, model.card.dev_file = read_labelled(dev)
    card = model.card
    key = recipe(model, [source.sha256 for source in card.train_files], card.dev_file.sha256 if card.dev_file else None)
    checkpoint = cache_folder("checkpoints", f"{key}-{process_count()}")
    train_on(model, documents, held_out, checkpoint, demote=demote)
    model.card.training["recipe"] = key
    if is_main_process():
        save_model(model, output)
        delete_checkpoints(checkpoint)


def is_up_to_date(model: Model[Any], files: Sequence[Path], out: Path) -> bool:
    """Whether `out` holds, whole, what training this untrained model on these files would give."""
    try:
        card = read_card(out)
        verify(out, card)
    except SemevalError as error:
        if out.exists():
            log.warning(f"Training again: {error}")
        return False
    return card.training.get("recipe") == recipe(model, [sha256(path) for path in files])


def train_if_outdated(
    model: Model[Any], files: Sequence[Path], out: Path, *, command: str = "train", force: bool = False
) -> Card:
    """For a command that chooses the track itself: the model is on the official one if it can be."""
    if is_up_to_date(model, files, out):
        log.info(f"The model in {out} is up to date.")
    else:
        train(model, files, out, demote=True, command=command, force=force)
    return read_card(out)
