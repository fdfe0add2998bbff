"""The records of which command wrote which bytes, which `outputs.py` consults before it replaces a file.

A folder's record is a hidden file inside it, so it moves with the folder. A single file's record is in the user's
state directory. Both are only added to while a command runs, so two commands at once need no lock. A record that is
lost or damaged costs a refusal, and never a file.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_state_path

from semeval_c.files.writing import digest, write_text
from semeval_c.progress import log

RECORD_NAME = ".semeval-c.sha256"


class Written(NamedTuple):
    """The fact that a command wrote a file of this name with these bytes."""

    name: str
    command: str
    sha256: str


class StateRecord:
    """The record of single files: one empty marker file for each `Written`, named by its digest.

    The key holds a file's name and not its folder. So a project may be moved, but a copy that was saved under another
    name, such as `best.jsonl`, counts as the user's file, and is not replaced.
    """

    def __init__(self) -> None:
        self._folder = Path(os.environ.get("SEMEVAL_C_STATE") or user_state_path("semeval-c"), "written")

    def __contains__(self, written: Written) -> bool:
        return os.path.exists(self._folder / digest(*written))  # noqa: PTH110  Path.exists raises PermissionError.

    def add(self, written: Written) -> None:
        """Put a file on record. A state directory that cannot be written does not stop the command."""
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            (self._folder / digest(*written)).touch()
        except OSError as error:
            log.warning(
                f"{written.name} cannot be put on record in {self._folder} ({error.strerror}), so replacing it will "
                "take --force. SEMEVAL_C_STATE names another folder."
            )


class FolderRecord:
    """The record of a folder's files: one JSON line for each `Written`, whose name is relative to the folder.

    `assumed` lists files that count as on record although they are not yet. The first `add` stores them.
    """

    def __init__(self, folder: Path, assumed: Iterable[Written] = ()) -> None:
        self.path = folder / RECORD_NAME
        self._unstored = list(assumed)
        self._known = set(self._unstored)

    def __contains__(self, written: Written) -> bool:
        return written in self._known or written in self.read()

    def read(self) -> set[Written]:
        """Return all that is on record now, including what another process has added."""
        if self.path.is_file():
            for line in self.path.read_bytes().splitlines():
                with suppress(ValueError, TypeError, RecursionError):  # A full disk may have cut a line short.
                    self._known.add(Written(*map(str, Written(**json.loads(line)))))
        return set(self._known)

    def add(self, written: Written) -> None:
        """Append a file to the record. Its earlier version stays on record, in case the rename then fails."""
        with self.path.open("a", encoding="ascii", newline="") as stream:
            stream.write("\n" + _lines([*self._unstored, written]))
        self._known.add(written)
        self._unstored = []

    def rewrite(self, files: Iterable[Written]) -> None:
        """Store these files alone, in a fixed order, so that equal folders have equal records."""
        self._known = set(files)
        self._unstored = []
        write_text(self.path, _lines(sorted(self._known)))


def _lines(files: Iterable[Written]) -> str:
    return "".join(json.dumps(written._asdict()) + "\n" for written in files)


def has_record(folder: Path) -> bool:
    """Return whether a folder has a record. One that an earlier release wrote has none."""
    return (folder.resolve() / RECORD_NAME).is_file()
