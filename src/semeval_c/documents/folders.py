"""The files to read, among those named and in the folders named."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from semeval_c.errors import DataError, UsageError
from semeval_c.files.writing import STREAM

SUFFIXES = (".txt", ".md", ".docx", ".pdf")
# Plainly somebody's text, so each is tried, and listed with the cause if it cannot be read.
_OTHER_DOCUMENTS = (".markdown", ".text", ".doc", ".docm", ".rtf", ".odt", ".pages")
_HIDDEN = (".", "~$")


@dataclass
class Listing:
    files: list[Path] = field(default_factory=list)
    # Files of other kinds. Hidden ones are not among them.
    skipped: list[Path] = field(default_factory=list)


def find_files(paths: Sequence[Path], leave_out: Path | None = None) -> Listing:
    """Each file once, in the order named and then by name. `leave_out` is a folder not to enter."""
    listing = Listing()
    for path in paths:
        if path != STREAM and not path.exists():
            raise UsageError(f"{path}: no such file or folder")
        if path != STREAM and path.is_dir():
            _walk(path, listing, {os.path.realpath(leave_out)} if leave_out else set())
        elif len(paths) == 1 or not path.name.startswith("~$"):  # A shell's `*.docx` takes in Word's lock files.
            listing.files.append(path)
    listing.files = list({os.path.abspath(file): file for file in listing.files}.values())  # noqa: PTH100
    if not listing.files:
        raise DataError(f"no {', '.join(SUFFIXES[:-1])} or {SUFFIXES[-1]} file in {', '.join(map(str, paths))}")
    return listing


def _walk(folder: Path, listing: Listing, entered: set[str]) -> None:
    entered.add(os.path.realpath(folder))  # A link may lead back up.
    try:
        entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith(_HIDDEN))
        folders = {entry for entry in entries if entry.is_dir()}
    except OSError:
        listing.files.append(folder)  # Reading it fails in the same way, and so it is listed with the cause.
        return
    for entry in entries:
        if entry in folders:
            if os.path.realpath(entry) not in entered:
                _walk(entry, listing, entered)
        elif entry.suffix.lower() in SUFFIXES + _OTHER_DOCUMENTS and not entry.is_fifo():
            listing.files.append(entry)
        else:
            listing.skipped.append(entry)
