"""Keeps a training set's frozen features on disk, so that training streams them and memory holds only a batch's.

They are copied from the feature cache into one temporary file beside it. The cache itself may evict an entry at any
time, and gives only whole texts of one backbone, where training wants short crops of all of them. The file is read,
and not memory-mapped, since mapped pages would count as the process's memory.
"""

import io
import shutil
from itertools import pairwise
from tempfile import TemporaryFile
from typing import Any

import numpy as np
import torch
from torch import Tensor

from semeval_c.backbones.cache import Array
from semeval_c.files.writing import cache_folder
from semeval_c.progress import log


class FeatureFile:
    """Stores rows of `width` fp16 values, and reads them back by number. It is deleted once closed, or on a crash."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.row_bytes = width * np.dtype(np.float16).itemsize
        self.n_rows = 0
        self.file: Any = io.BytesIO()
        try:
            # The system's temporary folder is often in memory.
            cache_folder().mkdir(parents=True, exist_ok=True)
            self.file = TemporaryFile(buffering=0, dir=cache_folder())  # noqa: SIM115
        except OSError as error:
            self._move_to_memory(error)

    def append(self, rows: Array) -> Array:
        """Store the rows, (rows, width), and return their numbers, (rows,)."""
        unwritten = rows.astype(np.float16, copy=False).tobytes()
        self.file.seek(0, io.SEEK_END)
        while unwritten:
            try:
                unwritten = unwritten[self.file.write(unwritten) :]
            except OSError as error:
                self._move_to_memory(error)
        self.n_rows += len(rows)
        return np.arange(self.n_rows - len(rows), self.n_rows)

    def read(self, numbers: Tensor) -> Tensor:
        """Return the rows with these numbers, (rows, width). Each run of consecutive numbers takes one read."""
        rows = np.empty((len(numbers), self.width), np.float16)
        run_starts = np.flatnonzero(np.diff(numbers.numpy(), prepend=-2) != 1)
        for start, end in pairwise([*run_starts, len(numbers)]):
            self.file.seek(int(numbers[start]) * self.row_bytes)
            self.file.readinto(rows[start:end])
        return torch.from_numpy(rows)

    def close(self) -> None:
        self.file.close()

    def _move_to_memory(self, error: OSError) -> None:
        """Go on in memory, where the disk is full or cannot be written."""
        log.warning(f"Keeping the training texts' features in memory: {cache_folder()}: {error.strerror}.")
        with self.file as on_disk:
            self.file = io.BytesIO()
            on_disk.seek(0)
            shutil.copyfileobj(on_disk, self.file)
