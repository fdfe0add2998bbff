"""The sliding windows and the batches in which every backbone reads its texts."""

import numpy as np
import pytest
import torch

from semeval_c.backbones.runner import Runner, windows

OPEN, CLOSE, PAD = -1, -2, -3
ONNX = {}
TORCH = {"to_tensor": torch.as_tensor, "batch_tokens": 64, "padding_id": PAD, "padding_range": (0, 32)}
TEXTS = [1000 * number + np.arange(length) for number, length in enumerate([100, 0, 1, 30, 31, 5, 0], 1)]


@pytest.mark.parametrize("length", [0, 1, 16, 17, 100])
def test_the_kept_parts_of_windows_partition_the_tokens_and_have_their_context(length):
    tokens = list(range(length))
    slices = list(windows(length, 16, 3, 2))
    assert [token for _, kept in slices for token in tokens[kept]] == tokens
    for read, kept in slices:
        assert len(tokens[read]) <= 16
        assert kept.start - read.start == min(3, kept.start)
        assert read.stop - kept.stop == min(2, length - kept.stop)


@pytest.mark.parametrize("options", [ONNX, TORCH, TORCH | {"buffer_windows": 2}])
def test_each_token_gets_its_own_row_and_its_own_further_inputs(options, monkeypatch):
    def forward(ids, mask, doubled):
        for window_ids, length in zip(ids.tolist(), mask.sum(1), strict=True):
            assert (window_ids[0], window_ids[length - 1]) == (OPEN, CLOSE)
            assert set(window_ids[length:]) <= {PAD}
        assert not doubled[ids < 0].any()
        return ids + doubled

    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    by_text = Runner(([OPEN], [CLOSE]), 30, **options).per_token([np.stack([t, 2 * t]) for t in TEXTS], forward)
    assert [[int(row) for part in parts for row in part] for parts in by_text] == [(3 * t).tolist() for t in TEXTS]


@pytest.mark.parametrize(
    ("options", "shapes"),
    [
        (ONNX, [(1, 3), (1, 4), (1, 5), (1, 22), (1, 32)]),
        (TORCH, [(2, 32), (3, 16)]),
        (TORCH | {"batch_tokens": 999}, [(5, 32)]),
        (TORCH | {"batch_tokens": 999, "mixed_lengths": False}, [(2, 32), (3, 16)]),
        (TORCH | {"padding_range": (32, 32)}, [(1, 32), (2, 32), (2, 32)]),
    ],
)
def test_windows_of_like_length_share_a_batch_within_the_budget(options, shapes):
    def forward(ids, mask):
        seen.append(tuple(ids.shape))
        return mask.sum(1).tolist()

    seen, lengths = [], [30, 1, 20, 2, 3]
    outputs = Runner(([OPEN], [CLOSE]), 30, **options).per_window(map(np.arange, lengths), forward)
    assert list(outputs) == [length + 2 for length in lengths]
    assert sorted(seen) == shapes
