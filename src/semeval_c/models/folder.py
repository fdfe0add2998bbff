"""The model folder: `config.json` beside safetensors, written whole or not at all."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from semeval_c.errors import DataError, UsageError
from semeval_c.files.writing import check_output, checksums, replacing, sha256, write_json, write_text
from semeval_c.models.base import Model
from semeval_c.models.card import FORMAT_VERSION, Card
from semeval_c.models.hub import fetch_model
from semeval_c.models.readme import readme
from semeval_c.models.registry import HOW_TO_REGISTER, built_in, known_name, model_type
from semeval_c.models.settings import RunSettings, causes

CONFIG = "config.json"
README = "README.md"
BUNDLED = {name: Path(__file__).parent.with_name(name) for name in ("detector", "detector-small")}
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", ".gitattributes"}
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")

Name = str | Path | None


def locate(name: Name) -> Path:
    """The folder of a model, named as a folder, a bundled detector or a Hub id. None is the detector."""
    if name is None:
        return BUNDLED["detector"]
    path = Path(name).expanduser()
    if (path / CONFIG).is_file():
        return path
    if str(name) in BUNDLED:
        return BUNDLED[str(name)]
    # A slip in `runs/mine` is no reason to ask the Hub.
    if _HUB_ID.fullmatch(path.as_posix()) and not path.parent.exists():
        return fetch_model(path.as_posix())
    return path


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


def load_model(name: Name, device: str | None = None, **changes: Any) -> Model[Any]:
    """Only a model that is known already is opened: nothing that a folder names is ever imported."""
    changes = {key: value for key, value in changes.items() if value is not None}
    RunSettings.parse(changes)
    card = read_card(folder := locate(name))
    if known_name(card.model) is None:
        raise DataError(f"{folder} holds a {card.model!r} model, which is not known here. {HOW_TO_REGISTER}")
    verify(folder, card)
    without_torch = built_in("evidence.recipes.SETTINGS").get(card.model)
    kind = without_torch or model_type(card.model).settings_type
    try:
        changed = {key: changes[key] for key in changes.keys() & kind.model_fields}
        settings = kind.parse({**kind.when_absent, **card.settings, **changed})
    except UsageError as error:
        raise DataError(f"{folder / CONFIG} is damaged or from a newer release: {error}") from None

    def plainly(device: str | None, **more: Any) -> Model[Any]:
        model = model_type(card.model)(settings.model_copy(update=more), card, device)
        model.load_state(folder)
        return model

    if without_torch:
        return built_in("evidence.exported.open_fastest")(folder, settings, card, device, plainly)
    return plainly(device)


def model_files(name: Name) -> list[Path]:
    """What an output must not replace."""
    folder = locate(name)
    card = read_card(folder)
    local = [path for backbone in card.backbones for path in Path(backbone.id).glob("*")]
    return [*(folder / name for name in (CONFIG, *card.files)), *local]


def check_replaceable(folder: Path) -> None:
    """Saving replaces a folder whole, so it may hold an earlier model and nothing else."""
    check_output(folder, [], folder=True)
    check_output(folder.resolve().parent, [], folder=True)
    folder = folder.resolve()
    try:
        ours = {CONFIG, README, *read_card(folder).files}
    except (UsageError, DataError):
        ours = set()
    for path in folder.rglob("*"):
        name = path.relative_to(folder).as_posix()
        if path.is_file() and name not in ours and path.name not in _LITTER:
            raise UsageError(
                f"{folder} holds {name}, which is not part of a readable model; move it or choose another folder"
            )


def write_card(folder: Path, card: Card) -> None:
    write_json(folder / CONFIG, card.model_dump(mode="json"))
    write_text(folder / README, readme(card))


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
        write_card(draft, model.card)
        for path in draft.rglob("*.safetensors"):  # safetensors makes files that only their owner can read.
            shutil.copymode(draft / CONFIG, path)
