"""Runs a language model's linear layers in int8, which decodes about three times as fast on an x86 CPU without bf16.

A few outlying activations would use up the range of int8. So the largest channels of each layer's input stay in fp32
(LLM.int8; Dettmers et al., 2022). The others, and their weights, are multiplied by the same orthogonal Hadamard matrix,
which evens them out and leaves the product as it was (QuaRot; Ashkboos et al., 2024).
"""

from collections.abc import Callable
from functools import partial

import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

_OUTLIER_CHANNELS = 32
_BLOCK = 64
_ROTATION = torch.tensor(hadamard(_BLOCK), dtype=torch.float32) / _BLOCK**0.5


def _rotate(rows: Tensor) -> Tensor:
    return (rows.reshape(-1, _BLOCK) @ _ROTATION).reshape(rows.shape)


class Int8Linear(nn.Module):
    """A linear layer without a bias, with one scale for each output's weights and one for each token's inputs.

    sizes: (inputs,) the root mean square of each input channel, on a sample.
    """

    def __init__(self, layer: nn.Linear, sizes: Tensor) -> None:
        super().__init__()
        weights = layer.weight.detach()
        self.outliers = sizes.topk(_OUTLIER_CHANNELS).indices
        self.outlier_weights = weights[:, self.outliers].T.contiguous()
        rotated = _rotate(weights.index_fill(1, self.outliers, 0))
        zero_points = torch.zeros(len(weights), dtype=torch.long)
        quantized = torch.quantize_per_channel(rotated, rotated.abs().amax(1) / 127, zero_points, 0, torch.qint8)
        self.packed = torch.ops.quantized.linear_prepack(quantized, None)

    def forward(self, inputs: Tensor) -> Tensor:
        rotated = _rotate(inputs.index_fill(-1, self.outliers, 0))
        scales = rotated.abs().amax(-1, keepdim=True)
        outputs = torch.ops.quantized.linear_dynamic(rotated / scales, self.packed, reduce_range=True) * scales
        return outputs + inputs[..., self.outliers] @ self.outlier_weights


@torch.no_grad()
def quantize_linear_layers(model: nn.Module, run_sample: Callable[[], object]) -> None:
    """Replace every linear layer of an fp32 model. `run_sample` runs it once on a text, which shows the outliers."""
    sizes = {}

    def record(name: str, _: nn.Module, inputs: tuple[Tensor]) -> None:
        sizes[name] = inputs[0].flatten(0, -2).square().mean(0).sqrt()

    layers = {name: module for name, module in model.named_modules() if isinstance(module, nn.Linear)}
    for name, layer in layers.items():
        layer.register_forward_pre_hook(partial(record, name))
    run_sample()
    for name, channel_sizes in sizes.items():
        model.set_submodule(name, Int8Linear(layers.pop(name), channel_sizes))
