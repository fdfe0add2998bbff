"""Writing files whole or not at all, and telling whether they have changed."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from semeval_c.errors import UsageError

# In place of a file: standard input, or standard output.
STREAM = Path("-")


def cache_folder(*parts: str) -> Path:
    return Path(os.environ.get("SEMEVAL_C_CACHE") or user_cache_path("semeval-c"), *parts)


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def checksums(folder: Path) -> dict[str, str]:
    """The SHA-256 of every file under a folder, by relative name."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): sha256(path) for path in files}


def digest(*values: object) -> str:
    """A stable name for any values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def require_file(path: Path) -> None:
    if path != STREAM and not path.exists():
        raise UsageError(f"{path}: no such file")
    if path.is_dir():
        raise UsageError(f"{path} is a folder; name a file")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to make a file or folder at; it takes `path`'s place only on success."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.partial")
    previous = draft.with_suffix(".previous")
    try:
        yield draft
        with suppress(OSError):  # There may be no earlier one, or the disk may have no permissions.
            shutil.copymode(target, draft)
        if draft.is_dir() and target.is_dir():
            target.rename(previous)  # A folder cannot be renamed over another.
        draft.replace(target)
    except OSError as error:
        if error.errno and (error.filename is None or draft.name in str(error.filename)):
            error.filename = str(path)
        raise
    finally:
        if previous.exists() and not target.exists():
            previous.rename(target)
        for leftover in (draft, previous):
            if leftover.is_dir():
                shutil.rmtree(leftover)
            elif leftover.exists():
                leftover.unlink()


def write_text(path: Path, text: str, encoding: str = "utf-8") -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding=encoding, errors="replace", newline="")


def write_json(path: Path, value: object) -> None:
    write_text(path, json.dumps(value, indent=2, allow_nan=False) + "\n")
