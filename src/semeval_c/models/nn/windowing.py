"""Runs a transformer inside a network, with gradients, over a padded batch of texts of any length.

`backbones/runner.py` does the sliding windows. This module turns a `Batch` into its input, and pads its output again.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from semeval_c.backbones.pretrained import Pretrained
from semeval_c.backbones.runner import padded_length
from semeval_c.models.nn.batching import Batch

# The full windows in one forward pass, which bound the memory that a very long text takes.
_CPU_WINDOWS = 32
_GPU_WINDOWS = 256


def read_in_windows(
    backbone: Pretrained, batch: Batch, size: int, run: Callable[..., Tensor], width: int, pad_to: int = 0
) -> Tensor:
    """Return what `run` gives for each token of the batch, (texts, tokens, width), with zeros at padding.

    size: the most tokens of a text in a window, which then gets the backbone's special tokens round it.
    run: maps `ids`, `mask` and any `shapes`, each (windows, tokens), to (windows, tokens, width).
    pad_to: the least length to pad the windows to.
    """
    device = batch.mask.device
    windows_at_once = _CPU_WINDOWS if device.type == "cpu" else _GPU_WINDOWS
    names = [name for name in ("ids", "shapes") if name in batch.inputs]
    texts = [np.stack([example.inputs[name].numpy() for name in names]) for example in batch.examples]
    window_positions = padded_length(size + sum(map(len, backbone.special_ids)))
    runner = backbone.runner(device, size, pad_to, batch_tokens=windows_at_once * window_positions)
    rows = [part for parts in runner.per_token(texts, run) for part in parts]
    padded = torch.zeros(*batch.mask.shape, width, device=device)
    return padded.masked_scatter(batch.mask[..., None], torch.cat([padded.new_zeros(0, width), *rows]))
