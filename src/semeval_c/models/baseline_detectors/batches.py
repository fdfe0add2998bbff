"""Says how the baseline detectors run their pretrained networks: the size of a batch, and the matrix library.

On a CPU it sends the linear layers to oneDNN, which is the faster of torch's two matrix libraries.
"""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear
from torch.overrides import TorchFunctionMode

from semeval_c.decoding.change_point import Scores

# The tokens in a batch. With GPT-2's vocabulary, the logits of 512 tokens take 100 MB.
_CPU_BATCH_TOKENS = 512
_GPU_BATCH_TOKENS = 2048


class OneDnnLayers(TorchFunctionMode):
    """A context in which fp32 linear layers run in oneDNN.

    Torch would give them to MKL, which on AMD's processors takes over twice as long.
    """

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func in (linear, torch.addmm) and not kwargs and args[1].dtype == torch.float32:
            if func is linear:
                inputs, *weight_and_bias = args
            else:
                # GPT-2's layers call `addmm`, with the bias first and the weight transposed.
                bias, inputs, transposed = args
                weight_and_bias = [transposed.T, bias]
            return torch.ops.aten.mkldnn_linear(inputs.to_mkldnn(), *weight_and_bias).to_dense()
        return func(*args, **(kwargs or {}))


def batch_tokens(device: torch.device) -> int:
    """Return how many positions a batch may hold on this device."""
    return _CPU_BATCH_TOKENS if device.type == "cpu" else _GPU_BATCH_TOKENS


@torch.no_grad()
def infer(run: Callable[[Tensor, Tensor], Tensor], ids: Tensor, mask: Tensor) -> Scores:
    """Return `run(ids, mask)` as an array, computed without gradients and in the faster matrix library."""
    use_onednn = ids.is_cpu and torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()
    with OneDnnLayers() if use_onednn else nullcontext():
        rows = run(ids, mask)
    return rows.float().cpu().numpy().astype(np.float64)
