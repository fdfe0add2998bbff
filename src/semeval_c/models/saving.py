"""Writes a model's folder atomically, and never over a file that the same command did not write.

It applies the overwrite guard of `files/outputs.py` to model folders. A folder is replaced whole, but a README that
someone has edited is kept. `storage.py` reads what is written here.
"""

import hashlib
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from safetensors import SafetensorError

from semeval_c.errors import DataError, UsageError
from semeval_c.files.outputs import OutputFolder, WholeFolder
from semeval_c.files.records import RECORD_NAME, FolderRecord, has_record
from semeval_c.files.writing import checksums, digest, sha256, write_json, write_text
from semeval_c.models.config import CALIBRATED_ON, CONFIG, ModelConfig
from semeval_c.models.fingerprints import FINGERPRINTS
from semeval_c.models.readme import README, readme
from semeval_c.models.run_log.files import LOG_FILES, log_files
from semeval_c.models.storage import read_config, verify
from semeval_c.progress import log

# The Hub puts one in every repository.
_GIT_ATTRIBUTES = ".gitattributes"
# How training opens `measured_on`. Any other words there are those of `calibrate`, or a user's own.
_MEASURED_IN_TRAINING = "human texts of "


def _config_or_none(folder: Path) -> ModelConfig | None:
    """Return the config of the model in the folder, or None if it holds none that can be read."""
    try:
        return read_config(folder.resolve())
    except (UsageError, DataError):
        return None


def writing_command(config: ModelConfig) -> str:
    """Return the command that made a model, as far as its config shows."""
    return "calibrate" if config.calibration.measured_on == CALIBRATED_ON else "train"


def _was_written_by(command: str, config: ModelConfig) -> bool:
    """Return whether the config shows that this command wrote it last. All commands that train count as one."""
    measured_on = config.calibration.measured_on
    if command == "calibrate":
        return measured_on == CALIBRATED_ON
    return measured_on is None or measured_on.startswith(_MEASURED_IN_TRAINING)


def _verified_files(folder: Path, config: ModelConfig) -> dict[str, str]:
    """Return the SHA-256 of the config, its run logs and the files that it lists; nothing if one of those changed."""
    try:
        verify(folder, config)
    except DataError:
        return {}
    logs = {name: hashlib.sha256(content).hexdigest() for name, content in log_files(config.run_logs).items()}
    return config.files | logs | {CONFIG: sha256(folder / CONFIG)}


def model_output(folder: Path, command: str, inputs: Iterable[Path] = (), *, force: bool = False) -> WholeFolder:
    """Return the guarded folder in which `command` will save a model, or refuse one that it may not replace.

    A folder from an earlier release has no record, so the checksums in its config stand in for one.
    """
    earlier = _config_or_none(folder)
    if earlier is None:
        return WholeFolder(folder, command, inputs, force=force, tolerated=[_GIT_ATTRIBUTES])
    vouched = {}  # The files that may be replaced, with their SHA-256.
    if force:  # No file of the earlier model is left behind, whichever command wrote it.
        unlisted = [folder.resolve() / name for name in (CONFIG, *LOG_FILES)]
        vouched = earlier.files | {path.name: sha256(path) for path in unlisted if path.is_file()}
    elif _was_written_by(command, earlier) and not has_record(folder):
        vouched = _verified_files(folder.resolve(), earlier)
    return WholeFolder(folder, command, inputs, force=force, vouched=vouched, tolerated=[_GIT_ATTRIBUTES, README])


def config_output(folder: Path, command: str, *, force: bool = False) -> OutputFolder:
    """Return the guarded folder in which `write_config` may change the config, or refuse one edited by hand."""
    config = read_config(folder)
    vouched = {CONFIG: sha256(folder / CONFIG)}  # The files that may be replaced, with their SHA-256.
    if has_record(folder):
        on_record = {written.sha256 for written in FolderRecord(folder).read() if written.name == CONFIG}
        if vouched[CONFIG] not in on_record:
            vouched = {}
    elif command == writing_command(config):  # The new record must list the weights too, or retraining is refused.
        vouched |= _verified_files(folder, config)
    if (folder / README).is_file() and not _is_readme_edited(folder, config):
        vouched[README] = sha256(folder / README)
    return OutputFolder(folder, command, [CONFIG], force=force, vouched=vouched)


def _is_readme_edited(folder: Path, config: ModelConfig | None) -> bool:
    """Return whether the folder has a README other than the one whose digest is in its config."""
    page = (folder / README).read_text("utf-8", "replace") if (folder / README).is_file() else ""
    return bool(page) and (config is None or digest(page) != config.readme_digest)


def _new_readme(folder: Path, config: ModelConfig) -> str | None:
    """Return the README for this config, and store its digest there. It is None if the folder's is to be kept."""
    page = readme(config)
    is_kept = _is_readme_edited(folder, _config_or_none(folder))
    config.readme_digest = digest(page)
    if is_kept:
        log.warning(f"{folder / README} may have been edited, so it is kept, and may be out of date. {CONFIG} is not.")
        return None
    return page


def write_config(folder: Path | OutputFolder, config: ModelConfig) -> None:
    """Change a saved model's `config.json`, and its `README.md` unless that has been edited."""
    output = config_output(folder, writing_command(config)) if isinstance(folder, Path) else folder
    page = _new_readme(output.path, config)
    write_json(output.file(CONFIG), config.model_dump(mode="json"))
    if page is not None:
        write_text(output.file(README), page)
    output.compact_record()


def write_folder(output: WholeFolder, config: ModelConfig, write_state: Callable[[Path], None]) -> None:
    """Write a model's folder whole or not at all. `write_state` puts the weights into the folder that it is given."""
    with output.replacing() as draft:
        try:
            write_state(draft)
        except SafetensorError as error:
            raise DataError(f"{output.path} could not be written: {error}") from None
        for record in list(draft.rglob(RECORD_NAME)):  # An ensemble's members are on the ensemble's record.
            record.unlink()
        if config.fingerprints:
            (draft / FINGERPRINTS).write_bytes(config.fingerprints)
        config.files = checksums(draft)
        # The logs come after the checksums, so that the model opens without them.
        for name, content in log_files(config.run_logs).items():
            (draft / name).write_bytes(content)
        page = _new_readme(output.path.resolve(), config)
        write_json(draft / CONFIG, config.model_dump(mode="json"))
        if page is not None:
            write_text(draft / README, page)
        for path in draft.rglob("*.safetensors"):  # safetensors makes files that only their owner can read.
            shutil.copymode(draft / CONFIG, path)
