"""From labelled files to a calibrated model in its folder."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from semeval_c.data.jsonl import read_documents
from semeval_c.data.splits import group_key
from semeval_c.errors import SemevalError
from semeval_c.files import cache_folder, checksums, digest, sha256
from semeval_c.models.base import Card, Model, Source, TrainingData, is_main_process, process_count
from semeval_c.models.folder import check_replaceable, read_card, save_model, verify
from semeval_c.models.settings import items
from semeval_c.progress import log
from semeval_c.text.document import Document

# The settings that can name local files or folders, whose contents then decide a model too.
_PATH_SETTINGS = ("backbone", "members", "start", "vocabulary", "pipeline")


def read_labelled(path: Path) -> tuple[list[Document], Source]:
    """A labelled file's documents, each with a `domain`: its own, or else the file's name."""
    documents = [
        replace(document, fields={**document.fields, "domain": str(document.fields.get("domain") or path.stem)})
        for document in read_documents(path, "required")
    ]
    return documents, Source(name=path.name, rows=len(documents), sha256=sha256(path))


def recipe(model: Model[Any], files: Sequence[Path], dev: Path | None = None) -> str:
    """A name for everything that decides what training this untrained model on these files gives."""
    named = [Path(item) for key in _PATH_SETTINGS for item in items(model.card.settings.get(key, ""))]
    contents = [checksums(path) if path.is_dir() else sha256(path) for path in named if path.exists()]
    card = model.card.model_dump(include={"model", "settings", "seed", "track", "package_version"})
    return digest(card, [sha256(path) for path in files], dev and sha256(dev), contents)


def fit(model: Model[Any], data: TrainingData) -> None:
    """Train and calibrate."""
    model.fit(data)
    if data.held_out:
        model.card.calibration = model.calibrate(data.held_out)
    domains = {document.fields["domain"] for document in data.train if "domain" in document.fields}
    model.card.domains = sorted({*model.card.domains, *domains})
    model.card.training |= {"rows": len(data.train), "held_out_rows": len(data.held_out)}


def train(model: Model[Any], files: Sequence[Path], out: Path, dev: Path | None = None) -> None:
    """Fit an untrained model on labelled files and save it. An interrupted call resumes when repeated."""
    check_replaceable(out)
    documents = []
    for path in files:
        rows, source = read_labelled(path)
        documents += rows
        model.card.train_files.append(source)
    key = recipe(model, files, dev)
    if dev is None:
        documents, held_out = model.split(documents)
        model.card.held_out_groups = sorted({group_key(document) for document in held_out})
    else:
        held_out, model.card.dev_file = read_labelled(dev)
    log.info(f"Training {model.card.model} on {len(documents):,} texts, with {len(held_out):,} held out.")
    checkpoint = cache_folder("checkpoints", f"{key}-{process_count()}")
    fit(model, TrainingData(documents, held_out, checkpoint))
    model.card.training["recipe"] = key
    if is_main_process():
        save_model(model, out)
        for path in checkpoint.parent.glob(f"{checkpoint.name}*"):
            path.unlink(missing_ok=True)


def is_up_to_date(model: Model[Any], files: Sequence[Path], out: Path) -> bool:
    """Whether `out` holds, whole, what training this untrained model on these files would give."""
    try:
        card = read_card(out)
        verify(out, card)
    except SemevalError as error:
        if out.exists():
            log.warning(f"Training again: {error}")
        return False
    return card.training.get("recipe") == recipe(model, files)


def train_if_outdated(model: Model[Any], files: Sequence[Path], out: Path) -> Card:
    if is_up_to_date(model, files, out):
        log.info(f"The model in {out} is up to date.")
    else:
        train(model, files, out)
    return read_card(out)
