"""Runs a language model's linear layers in int8, which writes a text two or three times as fast on an x86 CPU.

A few outlying activations would use up the range of int8. So the largest channels of each layer's input stay in fp32
(LLM.int8; Dettmers et al., 2022). The others, and their weights, are multiplied by the same orthogonal Hadamard matrix,
which evens them out and leaves the product as it was (QuaRot; Ashkboos et al., 2024).
"""

from collections.abc import Callable
from typing import Any

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

from semeval_c.backbones.outliers import linear_inputs

_OUTLIER_CHANNELS = 32
_BLOCK = 64
_ROTATION = torch.tensor(hadamard(_BLOCK), dtype=torch.float32) / _BLOCK**0.5


def _rotate(rows: Tensor) -> Tensor:
    return (rows.reshape(-1, _BLOCK) @ _ROTATION).reshape(rows.shape)


class Int8Linear(nn.Module):
    """A linear layer without a bias, with one scale for each output's weights and one for each token's inputs.

    sizes: (inputs,) the root mean square of each input channel, on a sample.
    """

    def __init__(self, layer: Any, sizes: Tensor) -> None:
        super().__init__()
        weights = layer.weight.detach()
        self.outliers = sizes.topk(_OUTLIER_CHANNELS).indices
        self.outlier_weights = weights[:, self.outliers].T.contiguous()
        rotated = _rotate(weights.index_fill(1, self.outliers, 0))
        zero_points = torch.zeros(len(weights), dtype=torch.long)
        quantized = torch.quantize_per_channel(rotated, rotated.abs().amax(1) / 127, zero_points, 0, torch.qint8)
        self.packed = torch.ops.quantized.linear_prepack(quantized, None)

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.flatten(0, -2)
        rotated = _rotate(rows.index_fill(1, self.outliers, 0))
        scales = rotated.abs().amax(1, keepdim=True)
        # The inputs get 7 bits, because 8 would overflow on a CPU without VNNI.
        outputs = torch.ops.quantized.linear_dynamic(rotated.div_(scales), self.packed, reduce_range=True)
        outputs.mul_(scales).addmm_(rows[:, self.outliers], self.outlier_weights)
        return outputs.unflatten(0, inputs.shape[:-1])


@torch.no_grad()
def quantize_linear_layers(model: nn.Module, run_sample: Callable[[], object]) -> None:
    """Replace every linear layer of an fp32 model. `run_sample` runs it once on a text, which shows the outliers."""
    for name, inputs in linear_inputs(model, run_sample).items():
        sizes = inputs.flatten(0, -2).square().mean(0).sqrt()
        model.set_submodule(name, Int8Linear(model.get_submodule(name), sizes))
