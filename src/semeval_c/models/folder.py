"""The model folder: `config.json` beside safetensors, written whole or not at all."""

import json
import shutil
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from semeval_c.errors import DataError, UsageError
from semeval_c.files import check_output, checksums, replacing, sha256, write_json
from semeval_c.models.base import FORMAT_VERSION, Card, Model
from semeval_c.models.registry import MODELS, model_type
from semeval_c.models.settings import causes

CONFIG = "config.json"
BUNDLED = Path(__file__).parent.with_name("detector")
_FILE_MANAGER_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}


def read_card(folder: Path) -> Card:
    path = folder / CONFIG
    if not path.is_file():
        raise UsageError(f"{folder} is not a model folder: it has no {CONFIG}. `semeval-c train` makes one.")
    try:
        values = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise DataError(f"{path} is damaged: {error}") from None
    version = values.get("format_version") if isinstance(values, dict) else None
    if not isinstance(version, int):
        raise DataError(f"{path} has no format_version, so this is not a semeval-c model folder")
    if version > FORMAT_VERSION:
        raise DataError(
            f"{folder} is in the newer format {version}, and this release reads up to {FORMAT_VERSION}; "
            "upgrade semeval-c"
        )
    try:
        return Card.model_validate(values)
    except ValidationError as error:
        raise DataError(f"{path} is damaged: {causes(error)}") from None


def verify(folder: Path, card: Card) -> None:
    """safetensors notices a short file but not a changed byte, which would change answers in silence."""
    for name, checksum in card.files.items():
        path = folder / name
        if not path.is_file() or sha256(path) != checksum:
            fault = f"damaged (its SHA-256 is not the one in {CONFIG})" if path.is_file() else "missing"
            raise DataError(f"{path} is {fault}; copy the model folder again, or retrain")


def load_model(folder: Path | None, device: str | None = None) -> Model[Any]:
    folder = BUNDLED if folder is None else folder
    card = read_card(folder)
    if card.model not in MODELS:
        raise DataError(f"{folder} holds a {card.model!r} model, which this release lacks; upgrade semeval-c")
    verify(folder, card)
    kind = model_type(card.model)
    try:
        settings = kind.settings_type.parse(card.settings)
    except UsageError as error:
        raise DataError(f"{folder / CONFIG} is damaged or from a newer release: {error}") from None
    model = kind(settings, card, device)
    model.load_state(folder)
    return model


def model_files(folder: Path | None) -> list[Path]:
    """What an output must not replace."""
    folder = BUNDLED if folder is None else folder
    card = read_card(folder)
    local = [path for backbone in card.backbones for path in Path(backbone.id).glob("*")]
    return [*(folder / name for name in (CONFIG, *card.files)), *local]


def check_replaceable(folder: Path) -> None:
    """Saving replaces a folder whole, so it may hold an earlier model and nothing else."""
    check_output(folder, [], folder=True)
    check_output(folder.resolve().parent, [], folder=True)
    folder = folder.resolve()
    try:
        ours = {CONFIG, *read_card(folder).files}
    except (UsageError, DataError):
        ours = set()
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and name not in ours and path.name not in _FILE_MANAGER_LITTER:
            raise UsageError(
                f"{folder} holds {name}, which is not part of a readable model; move it or choose another folder"
            )


def save_model(model: Model[Any], folder: Path) -> None:
    from safetensors import SafetensorError

    check_replaceable(folder)
    with replacing(folder) as draft:
        draft.mkdir()
        try:
            model.save_state(draft)
        except SafetensorError as error:
            raise DataError(f"{folder} could not be written: {error}") from None
        model.card.files = checksums(draft)
        write_json(draft / CONFIG, model.card.model_dump(mode="json"))
        for path in draft.rglob("*.safetensors"):  # safetensors makes files that only their owner can read.
            shutil.copymode(draft / CONFIG, path)
