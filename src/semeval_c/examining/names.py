"""Names the texts in a report, and the files that their pages are saved in, so that no two writers are confused."""

import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from semeval_c.documents.listing import InputFile
from semeval_c.text.printable import printable

# A file's name may have 255 bytes, and needs room for a digest and a suffix. A longer one keeps its start and its end,
# since the writer's name is usually at one of them.
_HEAD_BYTES = 100
_TAIL_BYTES = 50


def short_names(entries: Sequence[InputFile]) -> list[str]:
    """Return a distinct name for each file: its path, without the folders that all of them are in."""
    paths = [Path(entry.name) for entry in entries]
    shared_folders = len(os.path.commonprefix([path.parent.parts for path in paths]))  # noqa: RUF071
    return distinct_names([str(Path(*path.parts[shared_folders:])) for path in paths])


def distinct_names(names: Sequence[str]) -> list[str]:
    """Number each repeat of a name, as in `essay (2).txt`, with a number that no other name has."""
    taken = {_as_shown(name) for name in names}
    seen = set()
    distinct = []
    for name in names:
        if _as_shown(name) in seen:
            name = _numbered(name, taken)
            taken.add(_as_shown(name))
        seen.add(_as_shown(name))
        distinct.append(name)
    return distinct


def _as_shown(name: str) -> str:
    """Return a key that is equal for two names that look the same on a page."""
    return " ".join(unicodedata.normalize("NFC", printable(name)).split())


def _numbered(name: str, taken: set[str]) -> str:
    suffix = PurePosixPath(name).suffix
    stem = name.removesuffix(suffix)
    number = 2
    while _as_shown(f"{stem} ({number}){suffix}") in taken:
        number += 1
    return f"{stem} ({number}){suffix}"


def file_stem(name: str) -> str:
    """Return a text's name in a form that is safe as a file's name and in a link.

    Letters, accents and digits of any script stay. Everything between them becomes a hyphen.
    """
    composed = unicodedata.normalize("NFC", name)
    spaced = "".join(char if unicodedata.category(char)[0] in "LMN" else " " for char in composed)
    encoded = "-".join(spaced.split()).encode()
    if len(encoded) > _HEAD_BYTES + _TAIL_BYTES:
        encoded = encoded[:_HEAD_BYTES] + b"-" + encoded[-_TAIL_BYTES:]
    # The cut may have split a character.
    return encoded.decode(errors="ignore") or "text"
