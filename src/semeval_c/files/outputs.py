"""Which files a command may replace: an empty one, or one of the form that it writes there which is not an input.

Every writer asks here before it does any work, and says what its own output looks like by a `Form`.
"""

import json
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from semeval_c.errors import UsageError
from semeval_c.files.writing import STREAM

_OPENING_BYTES = 65_536


@dataclass(frozen=True)
class Form:
    """What a command writes at some path, as this release or any earlier one did."""

    # Ends the sentence "FILE is not ...".
    name: str
    # Of a file with something in it. A ValueError counts as no.
    fits: Callable[[Path], bool]


def opening(name: str, pattern: bytes) -> Form:
    """Files whose first bytes match the pattern, in which a dot is any byte."""

    def fits(path: Path) -> bool:
        with path.open("rb") as stream:
            return re.match(pattern, stream.read(_OPENING_BYTES), re.DOTALL) is not None

    return Form(name, fits)


def json_lines(name: str, row_fits: Callable[[dict[str, Any]], bool]) -> Form:
    """Files in which every line is a JSON object that fits."""

    def fits(path: Path) -> bool:
        with path.open("rb") as lines:
            return all(isinstance(row, dict) and row_fits(row) for row in map(json.loads, filter(bytes.strip, lines)))

    return Form(name, fits)


def json_object(name: str, *keys: str) -> Form:
    """Files of one JSON object that has these keys."""
    return Form(name, lambda path: isinstance(found := json.loads(path.read_bytes()), dict) and found.keys() >= {*keys})


def has_form(path: Path, form: Form) -> bool:
    try:
        return form.fits(path)
    except (ValueError, RecursionError):
        return False


def _status(path: Path) -> os.stat_result | None:
    """What the path names; `-` is standard input, which a shell may have opened on any file."""
    try:
        return os.fstat(sys.stdin.fileno()) if path == STREAM else path.stat()
    except (OSError, ValueError, AttributeError):
        return None


def _identities(paths: Iterable[Path]) -> set[tuple[int, int]]:
    return {(found.st_dev, found.st_ino) for found in map(_status, paths) if found}


def _check(out: Path, form: Form | None, inputs: set[tuple[int, int]]) -> None:
    """With no form, `out` is a folder."""
    target = Path(os.path.realpath(out))  # As `replacing` finds it: `absent/../name` does not exist, and yet is `name`.
    if there := _status(target):
        if (there.st_dev, there.st_ino) in inputs:
            raise UsageError(f"{out} is also an input; choose another output")
        if not (target.is_file() if form else target.is_dir()):
            raise UsageError(f"{out} is not a {'regular file' if form else 'folder'}; choose another output")
        if form and there.st_size and not has_form(target, form):
            raise UsageError(f"{out} would be replaced, but it is not {form.name}; move it or choose another output")
    elif target.is_symlink():
        raise UsageError(f"{out} is a link that leads back to itself; choose another output")
    nearest = target if there and not form else next(parent for parent in target.parents if _status(parent))
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(out)) from None


def check_file(out: Path, form: Form, inputs: Iterable[Path] = ()) -> None:
    """Refuse an output that cannot be written, or that would replace an input or a file of another form."""
    _check(out, form, _identities(inputs))


def check_folder(out: Path, forms: Mapping[str, Form], inputs: Iterable[Path] = ()) -> None:
    """The same for each file that a command may write or delete in a folder, by its name or a pattern with `*`."""
    _check(out, None, kept := _identities(inputs))
    folder = out.resolve()
    for name, form in forms.items():
        # A name is not a pattern: it may hold brackets, and the disk may take another case for the same file.
        for path in sorted(folder.glob(name)) if "*" in name else [folder / name]:
            _check(out / path.relative_to(folder), form, kept)
