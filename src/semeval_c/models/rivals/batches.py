"""Windows of token ids, run through a network a batch at a time."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from semeval_c.decoding.change_point import Scores
from semeval_c.models.nn.batching import by_length
from semeval_c.runtime.backbones import Pretrained

# With GPT-2's vocabulary, the logits of 512 tokens take 100 MB.
_CPU_TOKENS = 512
_GPU_TOKENS = 2048


@torch.no_grad()
def in_batches(
    windows: Sequence[NDArray[np.int64]],
    backbone: Pretrained,
    device: torch.device,
    run: Callable[[dict[str, Tensor]], Tensor],
) -> list[Scores]:
    """What `run` gives for each window, in order. Windows of like length go together, to spare padding."""
    found: dict[int, Scores] = {}
    for batch in by_length([len(ids) for ids in windows], _CPU_TOKENS if device.type == "cpu" else _GPU_TOKENS):
        inputs = backbone.inputs([torch.from_numpy(windows[number]) for number in batch])
        rows = run({name: values.to(device) for name, values in inputs.items()})
        found.update(zip(batch, rows.float().cpu().numpy().astype(np.float64), strict=True))
    return [found[number] for number in range(len(windows))]
