"""Arrays on disk, one file an entry, safe to share between commands and to delete."""

import shutil
import zipfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.files.writing import cache_folder, digest, replacing
from semeval_c.progress import log, track

Array = NDArray[Any]


class Cache:
    """`identity` is everything but the item that decides an entry: the `code_version`, model, settings."""

    def __init__(self, kind: str, *identity: object) -> None:
        self.kind = kind
        self.folder = cache_folder(kind, digest(*identity))
        self.writable = True

    def _path(self, item: object) -> Path:
        return self.folder / f"{digest(item)}.npz"

    def read(self, item: object) -> Array | None:
        path = self._path(item)
        try:
            # An npz file is a zip, so reading it checks a CRC.
            with zipfile.ZipFile(path) as archive, archive.open("values.npy") as stream:
                return np.lib.format.read_array(stream)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except Exception:  # Damage can fall in any of the headers, each with its own parser's errors.
            log.warning(f"The cache entry {path} is damaged; computing it again.")
            return None

    def write(self, item: object, values: Array) -> None:
        if not self.writable:
            return
        try:
            with replacing(self._path(item)) as draft, draft.open("wb") as stream:
                np.savez(stream, values=values)
        except OSError as error:
            log.warning(f"Going on without caching {self.kind}: {self.folder}: {error.strerror}.")
            self.writable = False

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def get(self, items: Sequence[Any], compute: Callable[[list[Any]], Iterable[Array]]) -> list[Array]:
        """Each item's array. `compute` gets the distinct items that are missing, and yields theirs in order."""
        keys = [digest(item) for item in items]
        distinct = dict(zip(keys, items, strict=True))
        found = {key: values for key, item in distinct.items() if (values := self.read(item)) is not None}
        if missing := {key: item for key, item in distinct.items() if key not in found}:
            computed = track(compute(list(missing.values())), f"Computing {self.kind}", len(missing))
            for (key, item), values in zip(missing.items(), computed, strict=True):
                self.write(item, values)
                found[key] = values
        return [found[key] for key in keys]
