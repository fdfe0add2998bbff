"""Runs windows of token ids through a pretrained network for the baseline detectors, in batches sorted by length.

On a CPU it also sends the linear layers to oneDNN, which is the faster of torch's two matrix libraries.
"""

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


@torch.no_grad()
def in_batches(
    windows: Sequence[NDArray[np.int64]],
    backbone: Pretrained,
    device: torch.device,
    run: Callable[[dict[str, Tensor]], Tensor],
) -> list[Scores]:
    """Return what `run` gives for each window of ids, in order. Those of like length share a batch, to spare padding.

    run: maps `input_ids` and `attention_mask`, both (batch, padded tokens), to a tensor with a row for each window.
    """
    on_cpu = device.type == "cpu"
    use_onednn = on_cpu and torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()
    results: dict[int, Scores] = {}
    for batch in by_length([len(ids) for ids in windows], _CPU_BATCH_TOKENS if on_cpu else _GPU_BATCH_TOKENS):
        inputs = backbone.inputs([torch.from_numpy(windows[index]) for index in batch])
        with OneDnnLayers() if use_onednn else nullcontext():
            rows = run({name: values.to(device) for name, values in inputs.items()})
        results.update(zip(batch, rows.float().cpu().numpy().astype(np.float64), strict=True))
    return [results[index] for index in range(len(windows))]
