"""A disk cache of NumPy arrays, for backbone features, predictions and anything else that is slow to compute.

Each entry is one `.npz` file, named by a hash of its key and written atomically. So several commands can share the
cache, and any of it can be deleted at any time. A damaged entry or a full disk costs only time, and a warning.
"""

import os
import shutil
import zipfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.files.writing import cache_folder, digest, replacing
from semeval_c.progress import log, track

Array = NDArray[Any]


class Cache:
    """Maps items, such as texts, to arrays.

    name: the subfolder of the user's cache, which messages also use.
    identity: everything but the item that decides an entry, such as the `code_version`, the model and its settings.
    max_bytes: the limit on all entries under `name`, of any identity. `get` evicts the least recently used.
    """

    def __init__(self, name: str, *identity: object, max_bytes: int | None = None) -> None:
        self.name = name
        self.folder = cache_folder(name, digest(*identity))
        self.max_bytes = max_bytes
        self.writable = True

    def _path(self, item: object) -> Path:
        return self.folder / f"{digest(item)}.npz"

    def read(self, item: object) -> Array | None:
        """Return the item's array, or None if it is missing or damaged."""
        path = self._path(item)
        try:
            # An npz file is a zip, so reading it checks a CRC.
            with zipfile.ZipFile(path) as archive, archive.open("values.npy") as stream:
                values = np.lib.format.read_array(stream)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except Exception:  # Damage can fall in any of the headers, whose parsers raise many types of error.
            log.warning(f"The cache entry {path} is damaged; computing it again.")
            return None
        if self.max_bytes is not None:
            with suppress(OSError):  # Eviction goes by this time. The cache may be read-only.
                os.utime(path)
        return values

    def write(self, item: object, values: Array) -> None:
        """Store the item's array. After one failure, warn and store no more."""
        if not self.writable:
            return
        try:
            with replacing(self._path(item)) as draft, draft.open("wb") as stream:
                np.savez(stream, values=values)
        except OSError as error:
            log.warning(f"Going on without caching {self.name}: {self.folder}: {error.strerror}.")
            self.writable = False

    def clear(self) -> None:
        """Delete this identity's entries."""
        shutil.rmtree(self.folder, ignore_errors=True)

    def get(self, items: Sequence[Any], compute: Callable[[list[Any]], Iterable[Array]]) -> list[Array]:
        """Return each item's array. `compute` is given the distinct items that are missing, and yields theirs."""
        keys = [digest(item) for item in items]
        arrays: dict[str, Array] = {}
        missing = {}
        for key, item in dict(zip(keys, items, strict=True)).items():
            values = self.read(item)
            if values is None:
                missing[key] = item
            else:
                arrays[key] = values
        if missing:
            computed = track(compute(list(missing.values())), f"Computing {self.name}", len(missing))
            for (key, item), values in zip(missing.items(), computed, strict=True):
                self.write(item, values)
                arrays[key] = values
            if self.max_bytes is not None:
                self._evict(self.max_bytes)
        return [arrays[key] for key in keys]

    def _evict(self, max_bytes: int) -> None:
        """Delete the least recently used entries until the rest fit."""
        # `SEMEVAL_C_CACHE` may name a folder that holds a user's files too, so only names like ours are touched.
        hashed = "[0-9a-f]" * len(self.folder.name)
        entries = {}
        for path in self.folder.parent.glob(f"{hashed}/{hashed}.npz"):
            with suppress(OSError):  # Another command may be evicting too.
                entries[path] = path.stat()
        total_bytes = 0
        for path in sorted(entries, key=lambda path: entries[path].st_mtime_ns, reverse=True):
            total_bytes += entries[path].st_size
            if total_bytes > max_bytes:
                with suppress(OSError):
                    path.unlink()
