"""Runs a transformer over texts of any length, in torch or in ONNX Runtime. Every model reads its backbone through it.

The method is a sliding window with a stride. A text is tokenized once, and cut into windows that overlap. The windows
get their special tokens, and run in batches of like length, or side by side on the CPU's cores. Each token then takes
its output from the one window in which it has the most context, so the results join up to one row for each token.

Nothing here imports torch, so a model that is already exported to ONNX starts quickly.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np

from semeval_c.backbones.cache import Array
from semeval_c.backbones.graphs import on_all_cores

# It takes a batch's `ids`, its attention `mask` and any further inputs, each (windows, positions). It returns an
# output for each window, such as an array of (windows, positions, ...).
Forward = Callable[..., Iterable[Any]]
# It takes a window's output, the slice of its positions that is kept, and the ids there. It returns what to keep.
Keep = Callable[[Any, slice, Array], Any]

# Padded lengths are multiples of this. A larger step means fewer compiled kernels, and more padding.
_LENGTH_STEP = 16
# By default, the context at each end of a window is its size divided by this. More context costs more windows.
_CONTEXT_DIVISOR = 8


def padded_length(length: int) -> int:
    """Round a sequence's length up to one of a few, since oneDNN keeps a compiled kernel for every shape."""
    return max(math.ceil(length / _LENGTH_STEP), 1) * _LENGTH_STEP


def by_length(lengths: Sequence[int], budget: int, *, mixed: bool = True) -> Iterator[list[int]]:
    """Yield batches of indexes, shortest first. Each holds one sequence, or at most `budget` positions once padded.

    mixed: whether sequences that pad to different lengths may share a batch.
    """
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lambda index: lengths[index]):
        length = padded_length(lengths[index])
        if batch and ((len(batch) + 1) * length > budget or (not mixed and length > padded_length(lengths[batch[0]]))):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def windows(length: int, size: int, before: int, after: int) -> Iterator[tuple[slice, slice]]:
    """Yield two slices of a text of `length` tokens for each window: the tokens that it reads, and those that it keeps.

    It reads at most `size`. The kept parts partition the text, and have `before` tokens of context on their left and
    `after` on their right, except at the text's ends.
    """
    kept_start = 0
    while kept_start < length:
        start = max(kept_start - before, 0)
        end = min(start + size, length)
        kept_end = end if end == length else end - after
        yield slice(start, end), slice(kept_start, kept_end)
        kept_start = kept_end


@dataclass(frozen=True)
class Runner:
    """Says how a backbone reads texts. The defaults suit an ONNX graph, and `Pretrained.runner` makes one for torch.

    A text is given as its token ids, (tokens,), without special tokens. Further inputs for each token are stacked
    under the ids, as (inputs, tokens), and are 0 at special tokens and at padding.
    """

    # The ids of the special tokens that go before each window, and of those that go after it.
    special_ids: tuple[list[int], list[int]]
    # The most tokens of a text in a window.
    window_tokens: int
    # How many of those are only context, on the left and on the right.
    context: tuple[int, int] | None = None
    # For torch: makes a tensor of an array. Without it, each window runs alone and unpadded, on a core of its own.
    to_tensor: Callable[[Array], Any] | None = None
    # The positions in a batch, padding included. At 0, each window runs alone.
    batch_tokens: int = 0
    # In bf16 the amount of padding shows in the result. With False, it does not depend on a window's neighbours.
    mixed_lengths: bool = True
    padding_id: int = 0
    # The fewest and the most positions to pad a batch to.
    padding_range: tuple[int, int] = (0, 0)
    # The windows that are sorted together. More save padding, but their outputs are all in memory at once.
    buffer_windows: int = 1024

    def per_window(self, sequences: Iterable[Array], forward: Forward) -> Iterator[Any]:
        """Yield the output of `forward` for each sequence, in order. Each must fit in one window."""

        def run(batch: list[Array]) -> Iterable[Any]:
            return forward(*self._inputs(batch))

        pending = iter(sequences)
        n_special = sum(map(len, self.special_ids))
        while buffer := list(islice(pending, self.buffer_windows)):
            lengths = [max(sequence.shape[-1] + n_special, min(self.padding_range)) for sequence in buffer]
            batches = [sorted(batch) for batch in by_length(lengths, self.batch_tokens, mixed=self.mixed_lengths)]
            if self.to_tensor is None:
                batches.reverse()  # With the longest first, the cores finish together.
            jobs = [[buffer[index] for index in batch] for batch in batches]
            results = on_all_cores(run, jobs) if self.to_tensor is None else map(run, jobs)
            outputs = dict(zip(chain(*batches), chain(*results), strict=True))
            yield from (outputs.pop(index) for index in range(len(buffer)))

    def per_token(self, texts: Sequence[Array], forward: Forward, keep: Keep | None = None) -> Iterator[list[Any]]:
        """Yield, for each text, the kept rows of each of its windows' outputs. Joined, they are (tokens, ...).

        An empty text has no windows. `keep` replaces the plain slicing, and always runs in the caller's thread.
        """
        default_context = self.window_tokens // _CONTEXT_DIVISOR
        before, after = self.context or (default_context, default_context)
        by_text = [list(windows(text.shape[-1], self.window_tokens, before, after)) for text in texts]
        sequences = (text[..., read] for text, slices in zip(texts, by_text, strict=True) for read, _ in slices)
        outputs = self.per_window(sequences, forward)
        for text, slices in zip(texts, by_text, strict=True):
            parts = []
            # `outputs` runs on through all the texts, and this takes only those of one text's windows.
            for (read, kept), output in zip(slices, outputs, strict=False):
                shift = len(self.special_ids[0]) - read.start
                positions = slice(kept.start + shift, kept.stop + shift)
                parts.append(keep(output, positions, text[..., kept]) if keep else output[positions])
            yield parts

    def _inputs(self, batch: list[Array]) -> list[Any]:
        """Return the ids with their special tokens, the mask and any further inputs, each (windows, positions)."""
        before, after = self.special_ids
        rows = [np.atleast_2d(sequence) for sequence in batch]  # Each is (inputs, tokens), with the ids first.
        lengths = np.array([len(before) + row.shape[1] + len(after) for row in rows])
        fewest, most = self.padding_range
        positions = max(lengths.max(), min(padded_length(max(lengths.max(), fewest)), most))
        ids, *further = np.zeros((len(rows[0]), len(rows), positions), np.int64)
        ids[:] = self.padding_id
        for index, (row_ids, *row_further) in enumerate(rows):
            ids[index, : lengths[index]] = np.concatenate([before, row_ids, after])
            for values, row_values in zip(further, row_further, strict=True):
                values[index, len(before) : len(before) + len(row_ids)] = row_values
        inputs = [ids, (np.arange(positions) < lengths[:, None]).astype(np.int64), *further]
        return list(map(self.to_tensor, inputs)) if self.to_tensor else inputs
