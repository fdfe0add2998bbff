"""The model folder: `config.json` beside safetensors, written whole or not at all."""

import json
import re
import shutil
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from safetensors import SafetensorError

from semeval_c.errors import DataError, UsageError, first_line
from semeval_c.files.outputs import check_folder
from semeval_c.files.writing import checksums, digest, replacing, sha256, write_json, write_text
from semeval_c.models.base import Model
from semeval_c.models.card import FORMAT_VERSION, Card
from semeval_c.models.fingerprints import FINGERPRINTS
from semeval_c.models.hub import fetch_model
from semeval_c.models.migration import migrate
from semeval_c.models.readme import readme
from semeval_c.models.registry import HOW_TO_REGISTER, RIVALS, built_in, known_name, model_type
from semeval_c.models.rivals.names import holds_rival, rival_card
from semeval_c.models.settings import RunSettings, causes
from semeval_c.progress import log

CONFIG = "config.json"
README = "README.md"
BUNDLED = {name: Path(__file__).parent.with_name(name) for name in ("detector", "detector-small")}
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini"}
# The Hub puts one in every repository.
_GIT_ATTRIBUTES = ".gitattributes"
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
        card = Card.model_validate(migrate(values))
    except ValidationError as error:
        raise DataError(f"{path} is damaged: {causes(error)}") from None
    except (LookupError, TypeError, AttributeError, ValueError) as error:
        raise DataError(f"{path} is damaged: a value is missing or of the wrong type ({first_line(error)})") from None
    if FINGERPRINTS in card.files and (folder / FINGERPRINTS).is_file():
        card.fingerprints = (folder / FINGERPRINTS).read_bytes()
    return card


def verify(folder: Path, card: Card) -> None:
    """safetensors notices a short file but not a changed byte, which would change answers in silence."""
    for name, checksum in card.files.items():
        path = folder / name
        if not path.is_file() or sha256(path) != checksum:
            fault = f"damaged (its SHA-256 is not the one in {CONFIG})" if path.is_file() else "missing"
            raise DataError(f"{path} is {fault}; copy the model folder again, or retrain")


def card_of(name: Name, **changes: Any) -> Card:
    """A saved model's, which `changes` may only run in another way. A rival has no folder, and takes any setting."""
    if holds_rival(folder := locate(name)):
        return rival_card(str(name), folder, changes)
    RunSettings.parse(changes)
    return read_card(folder)


def load_model(name: Name, device: str | None = None, **changes: Any) -> Model[Any]:
    """Only a model that is known already is opened: nothing that a folder names is ever imported."""
    changes = {key: value for key, value in changes.items() if value is not None}
    card, folder = card_of(name, **changes), locate(name)
    if known_name(card.model) is None:
        raise DataError(f"{folder} holds a {card.model!r} model, which is not known here. {HOW_TO_REGISTER}")
    verify(folder, card)
    without_torch = built_in("evidence.recipes.SETTINGS").get(card.model)
    kind = without_torch or model_type(card.model).settings_type
    try:
        changed = {key: changes[key] for key in changes.keys() & kind.model_fields}
        settings = kind.parse(card.settings | changed)
    except UsageError as error:
        raise DataError(f"{folder / CONFIG} is damaged or from a newer release: {error}") from None

    def plainly(device: str | None, **more: Any) -> Model[Any]:
        model = model_type(card.model)(settings.model_copy(update=more), card, device)
        model.load_state(folder)
        return model

    if without_torch:
        model = built_in("evidence.exported.open_fastest")(folder, settings, card, device, plainly)
    else:
        model = plainly(device)
    model.name = folder.resolve().name if folder == Path(name or "").expanduser() else str(name or "detector")
    if card.model in RIVALS and card.model != "classifier":  # A small scorer is weaker than the paper's.
        model.name += f" ({', '.join(backbone.id for backbone in card.backbones)})"
    return model


def model_files(name: Name) -> list[Path]:
    """What an output must not replace."""
    if holds_rival(folder := locate(name)):
        return list(folder.glob("*"))
    card = read_card(folder)
    local = [path for backbone in card.backbones for path in Path(backbone.id).glob("*")]
    return [*(folder / name for name in (CONFIG, README, *card.files)), *local]


def check_replaceable(folder: Path, inputs: Iterable[Path] = ()) -> None:
    """Saving replaces a folder whole, so it may hold an earlier model that is not an input, and nothing else."""
    check_folder(folder, {}, inputs := list(inputs))
    check_folder((target := folder.resolve()).parent, {})
    if inside := [path for path in inputs if path.exists() and path.resolve().is_relative_to(target)]:
        raise UsageError(f"{folder} holds {inside[0]}, which is an input; choose another output")
    try:
        ours = {CONFIG, README, _GIT_ATTRIBUTES, *read_card(target).files}
    except (UsageError, DataError):
        ours = {_GIT_ATTRIBUTES}
    for path in sorted(target.rglob("*")):
        name = path.relative_to(target).as_posix()
        if (path.is_symlink() or not path.is_dir()) and name not in ours and path.name not in _LITTER:
            raise UsageError(
                f"{folder} holds {name}, which is not part of a readable model; move it or choose another folder"
            )


def _keeps_readme(folder: Path) -> bool:
    """Whether the model in the folder has a page that someone has edited."""
    page = (folder / README).read_text("utf-8", "replace") if (folder / README).is_file() else ""
    if edited := bool(page) and digest(page) != read_card(folder).readme_digest:
        log.warning(f"{folder / README} has been edited, so it is kept, and may now be out of date. {CONFIG} is not.")
    return edited


def write_card(folder: Path, card: Card) -> None:
    """`config.json`, and `README.md` unless it has been edited."""
    kept, page = _keeps_readme(folder), readme(card)
    card.readme_digest = digest(page)
    write_json(folder / CONFIG, card.model_dump(mode="json"))
    if not kept:
        write_text(folder / README, page)


def _write_folder(folder: Path, card: Card, write_state: Callable[[Path], None]) -> None:
    check_replaceable(folder)
    earlier = folder.resolve()
    with replacing(folder) as draft:
        draft.mkdir()
        try:
            write_state(draft)
        except SafetensorError as error:
            raise DataError(f"{folder} could not be written: {error}") from None
        if card.fingerprints:
            (draft / FINGERPRINTS).write_bytes(card.fingerprints)
        card.files = checksums(draft)
        write_card(draft, card)
        for name in [_GIT_ATTRIBUTES, *[README] * _keeps_readme(earlier)]:
            if (earlier / name).exists():
                shutil.copyfile(earlier / name, draft / name)
        for path in draft.rglob("*.safetensors"):  # safetensors makes files that only their owner can read.
            shutil.copymode(draft / CONFIG, path)


def save_model(model: Model[Any], folder: Path) -> None:
    _write_folder(folder, model.card, model.save_state)


def copy_state(source: Path, card: Card, folder: Path) -> None:
    """What a saved model has learned, as it is stored."""
    for name in card.files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, folder / name)


def copy_model(name: Name, card: Card, folder: Path) -> None:
    """A saved model under another card."""
    _write_folder(folder, card, partial(copy_state, locate(name), card))
