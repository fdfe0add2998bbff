"""Windows of token ids, run through a network a batch at a time."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import linear
from torch.overrides import TorchFunctionMode

from semeval_c.backbones.pretrained import Pretrained
from semeval_c.decoding.change_point import Scores
from semeval_c.models.nn.batching import by_length

# With GPT-2's vocabulary, the logits of 512 tokens take 100 MB.
_CPU_TOKENS = 512
_GPU_TOKENS = 2048


class OneDnnLayers(TorchFunctionMode):
    """Torch gives an fp32 linear layer to MKL, which on AMD's processors takes over twice as long as oneDNN."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in (linear, torch.addmm) and not kwargs and args[1].dtype == torch.float32:
            # GPT-2's layers call `addmm`, with the bias first and the weights transposed.
            rows, *layer = args if func is linear else (args[1], args[2].T, args[0])
            return torch.ops.aten.mkldnn_linear(rows.to_mkldnn(), *layer).to_dense()
        return func(*args, **(kwargs or {}))


@torch.no_grad()
def in_batches(
    windows: Sequence[NDArray[np.int64]],
    backbone: Pretrained,
    device: torch.device,
    run: Callable[[dict[str, Tensor]], Tensor],
) -> list[Scores]:
    """What `run` gives for each window, in order. Windows of like length go together, to spare padding."""
    found: dict[int, Scores] = {}
    in_mkl = device.type == "cpu" and torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()
    for batch in by_length([len(ids) for ids in windows], _CPU_TOKENS if device.type == "cpu" else _GPU_TOKENS):
        inputs = backbone.inputs([torch.from_numpy(windows[number]) for number in batch])
        with OneDnnLayers() if in_mkl else nullcontext():
            rows = run({name: values.to(device) for name, values in inputs.items()})
        found.update(zip(batch, rows.float().cpu().numpy().astype(np.float64), strict=True))
    return [found[number] for number in range(len(windows))]
