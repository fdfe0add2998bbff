"""Atomic writes and checksums.

A file or folder is made under a temporary name, as a "draft", and then renamed. So a reader sees the earlier version or
the new one, and never a part. What a user asked for is written through an `OutputFile` from `outputs.py`; a bare path
is for caches.
"""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from platformdirs import user_cache_path

from semeval_c.errors import UsageError

# In place of a file: standard input, or standard output.
STREAM = Path("-")
# A name may have 255 bytes, and a character up to four, so a draft keeps only this much of its target's name.
_DRAFT_NAME_CHARS = 50


class Guarded(Protocol):
    """A path whose replacement must be approved. `OutputFile` is the one implementation."""

    path: Path

    def approve(self, draft: Path) -> None: ...


Destination = Path | Guarded


def path_of(destination: Destination) -> Path:
    return destination if isinstance(destination, Path) else destination.path


def cache_folder(*parts: str) -> Path:
    """Return a place in the cache, where everything can be computed again."""
    return Path(os.environ.get("SEMEVAL_C_CACHE") or user_cache_path("semeval-c"), *parts)


def sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def checksums(folder: Path) -> dict[str, str]:
    """Return the SHA-256 of every file under a folder, by relative name."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): sha256(path) for path in files}


def digest(*values: object) -> str:
    """Return a stable name, of 32 hex digits, for any values that JSON can hold."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def require_file(path: Path) -> None:
    """Refuse an input that is absent or is a folder."""
    if path != STREAM and not path.exists():
        raise UsageError(f"{path}: no such file")
    if path.is_dir():
        raise UsageError(f"{path} is a folder; name a file")


def _delete(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    elif path.exists():
        path.unlink()


@contextmanager
def draft_beside(path: Path) -> Iterator[Path]:
    """Yield an unused hidden path in the same folder, and afterwards delete whatever is left there."""
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".{target.name[:_DRAFT_NAME_CHARS]}.{uuid.uuid4().hex[:8]}.partial")
    try:
        yield draft
    except OSError as error:
        if error.errno and (error.filename is None or draft.name in str(error.filename)):
            error.filename = str(path)  # The draft's name means nothing to the user.
        raise
    finally:
        _delete(draft)


def put_in_place(draft: Path, target: Path) -> None:
    """Rename a file or a folder over the target, whose permissions it takes."""
    with suppress(OSError):  # There may be no earlier one, or the disk may have no permissions.
        shutil.copymode(target, draft)
    previous = draft.with_suffix(".previous")
    try:
        if draft.is_dir() and target.is_dir():
            target.rename(previous)  # A folder cannot be renamed over another.
        draft.replace(target)
    finally:
        if previous.exists() and not target.exists():
            previous.rename(target)
        _delete(previous)


@contextmanager
def replacing(destination: Destination) -> Iterator[Path]:
    """Yield a temporary path to make a file or folder at. It takes the destination's place only on success."""
    path = path_of(destination)
    with draft_beside(path) as draft:
        yield draft
        if not isinstance(destination, Path):
            destination.approve(draft)
        put_in_place(draft, path.resolve())


def write_text(destination: Destination, text: str, encoding: str = "utf-8") -> None:
    """Write a text atomically, with its line endings as they are. A lone surrogate becomes `?`."""
    with replacing(destination) as draft:
        draft.write_text(text, encoding=encoding, errors="replace", newline="")


def write_json(destination: Destination, value: object) -> None:
    write_text(destination, json.dumps(value, indent=2, allow_nan=False) + "\n")
