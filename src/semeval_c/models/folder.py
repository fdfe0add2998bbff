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
from semeval_c.files.outputs import OutputFolder, WholeFolder
from semeval_c.files.records import RECORD_NAME, FolderRecord, has_record
from semeval_c.files.writing import checksums, digest, sha256, write_json, write_text
from semeval_c.models.base import Model
from semeval_c.models.card import CALIBRATED_ON, FORMAT_VERSION, Card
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
    return [*(folder / name for name in (CONFIG, README, RECORD_NAME, *card.files)), *local]


def _card_or_none(folder: Path) -> Card | None:
    try:
        return read_card(folder.resolve())
    except (UsageError, DataError):
        return None


def _writer(card: Card) -> str:
    """Return the command that made a model, as far as its config shows."""
    return "calibrate" if card.calibration.measured_on == CALIBRATED_ON else "train"


def _verified_files(folder: Path, card: Card) -> dict[str, str]:
    """Return the SHA-256 of the config and of the files that it lists, or nothing if one of those has changed."""
    try:
        verify(folder, card)
    except DataError:
        return {}
    return card.files | {CONFIG: sha256(folder / CONFIG)}


def model_output(folder: Path, command: str, inputs: Iterable[Path] = (), *, force: bool = False) -> WholeFolder:
    """Clear a folder for a model that `command` will save, or refuse it.

    A folder from an earlier release has no record, so the checksums in its config stand in for one.
    """
    earlier = _card_or_none(folder)
    if earlier is None:
        return WholeFolder(folder, command, inputs, force=force, tolerated=[_GIT_ATTRIBUTES])
    vouched = {}
    if force:  # No file of the earlier model is left behind, whichever command wrote it.
        vouched = earlier.files
    elif not has_record(folder) and (_writer(earlier) == "calibrate") == (command == "calibrate"):
        vouched = _verified_files(folder.resolve(), earlier)
    return WholeFolder(folder, command, inputs, force=force, vouched=vouched, tolerated=[_GIT_ATTRIBUTES, README])


def config_output(folder: Path, command: str, *, force: bool = False) -> OutputFolder:
    """Clear a saved model's config to be changed in place by `write_card`. It is refused if it was edited by hand."""
    card = read_card(folder)
    if has_record(folder):
        on_record = {written.sha256 for written in FolderRecord(folder).read() if written.name == CONFIG}
        unedited = sha256(folder / CONFIG) in on_record
    else:
        unedited = True
    vouched = {CONFIG: sha256(folder / CONFIG)} if unedited else {}
    if (folder / README).is_file() and not _is_readme_edited(folder, card):
        vouched[README] = sha256(folder / README)
    return OutputFolder(folder, command, [CONFIG], force=force, vouched=vouched)


def _is_readme_edited(folder: Path, card: Card | None) -> bool:
    """Return whether the folder has a README other than the one whose digest is in its config."""
    page = (folder / README).read_text("utf-8", "replace") if (folder / README).is_file() else ""
    return bool(page) and (card is None or digest(page) != card.readme_digest)


def _new_readme(folder: Path, card: Card) -> str | None:
    """Return the README for this card, and store its digest there. It is None if the folder's README is to be kept."""
    page = readme(card)
    is_kept = _is_readme_edited(folder, _card_or_none(folder))
    card.readme_digest = digest(page)
    if is_kept:
        log.warning(f"{folder / README} may have been edited, so it is kept, and may be out of date. {CONFIG} is not.")
        return None
    return page


def write_card(folder: Path | OutputFolder, card: Card) -> None:
    """Change a saved model's `config.json`, and its `README.md` unless that has been edited."""
    output = config_output(folder, _writer(card)) if isinstance(folder, Path) else folder
    page = _new_readme(output.path, card)
    write_json(output.file(CONFIG), card.model_dump(mode="json"))
    if page is not None:
        write_text(output.file(README), page)
    output.compact_record()


def _write_folder(output: WholeFolder, card: Card, write_state: Callable[[Path], None]) -> None:
    with output.replacing() as draft:
        try:
            write_state(draft)
        except SafetensorError as error:
            raise DataError(f"{output.path} could not be written: {error}") from None
        for record in list(draft.rglob(RECORD_NAME)):  # An ensemble's members are on the ensemble's record.
            record.unlink()
        if card.fingerprints:
            (draft / FINGERPRINTS).write_bytes(card.fingerprints)
        card.files = checksums(draft)
        page = _new_readme(output.path.resolve(), card)
        write_json(draft / CONFIG, card.model_dump(mode="json"))
        if page is not None:
            write_text(draft / README, page)
        for path in draft.rglob("*.safetensors"):  # safetensors makes files that only their owner can read.
            shutil.copymode(draft / CONFIG, path)


def save_model(model: Model[Any], folder: Path | WholeFolder, *, force: bool = False) -> None:
    """Write a model's folder. A command passes what `model_output` gave it before the work."""
    output = model_output(folder, _writer(model.card), force=force) if isinstance(folder, Path) else folder
    _write_folder(output, model.card, model.save_state)


def copy_state(source: Path, card: Card, folder: Path) -> None:
    """What a saved model has learned, as it is stored."""
    for name in card.files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, folder / name)


def copy_model(name: Name, card: Card, output: WholeFolder) -> None:
    """A saved model under another card."""
    _write_folder(output, card, partial(copy_state, locate(name), card))
