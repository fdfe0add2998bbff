"""From torch modules to ONNX graphs, and when that pays."""

import logging
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor, nn

from semeval_c.errors import SetupError
from semeval_c.runtime.devices import compute_dtype
from semeval_c.runtime.graphs import Graph
from semeval_c.runtime.running import Precision, Runtime

# A narrower backbone is done with a text before its export could pay.
_LEAST_WIDTH = 128
_TRACED_TOKENS, _CHECKED_TOKENS = 7, 12


def wants_onnx(runtime: Runtime, precision: Precision, device: torch.device, width: int = _LEAST_WIDTH) -> bool:
    """ONNX Runtime is faster than torch in fp32, and has no bf16. `make bench` measures both."""
    pays = compute_dtype(device, precision) == torch.float32 and width >= _LEAST_WIDTH
    return device.type == "cpu" and (runtime == "onnx" or (runtime == "auto" and pays))


class _Calling(nn.Module):
    def __init__(self, owner: nn.Module, function: Callable[..., Any]) -> None:
        super().__init__()
        self.owner, self.function = owner, function

    def forward(self, *inputs: Tensor) -> Any:
        return self.function(*inputs)


@torch.no_grad()
def export(
    owner: nn.Module, function: Callable[..., list[Tensor]], inputs: Callable[[int], Mapping[str, Tensor]], path: Path
) -> None:
    """Write the graph of a function of `owner`'s weights. `inputs` makes its arguments for that many tokens.

    Tracing can bake a length in, so the graph is checked on another.
    """
    traced, checked = inputs(_TRACED_TOKENS), inputs(_CHECKED_TOKENS)
    axes = {name: {1: "tokens"} for name in traced}
    # Where it fails, the exporter would print the whole graph on standard output.
    with warnings.catch_warnings(action="ignore"), patch.object(torch._C, "_jit_onnx_log", create=True):
        module, arguments = _Calling(owner, function).eval(), tuple(traced.values())
        torch.onnx.export(module, arguments, path, input_names=list(traced), dynamic_axes=axes, dynamo=False)
    found = Graph(path)(**{name: values.numpy() for name, values in checked.items()})
    for ours, theirs in zip(function(*checked.values()), found, strict=True):
        if ours.shape != theirs.shape or not np.allclose(ours.numpy(), theirs, rtol=1e-2, atol=1e-2):
            raise SetupError("this network's ONNX graph does not give its answers")


def quantize(path: Path, *, embeddings: bool = True) -> None:
    """To int8, in place. A weight keeps 7 bits, as a CPU without VNNI overflows on 8."""
    from onnxruntime.quantization import quantize_dynamic

    disabled = logging.root.manager.disable
    logging.disable(logging.WARNING)  # It advises a step that is for convolutional networks.
    try:
        quantize_dynamic(path, path, ["MatMul", *["Gather"] * embeddings], per_channel=True, reduce_range=True)
    finally:
        logging.disable(disabled)
