"""From torch modules to ONNX graphs, and when that pays."""

import io
import logging
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from semeval_c.backbones.devices import compute_dtype
from semeval_c.backbones.graphs import Graph
from semeval_c.backbones.running import Precision, Runtime
from semeval_c.errors import SetupError

# A narrower backbone is done with a text before its export could pay.
_LEAST_WIDTH = 128
_TRACED_TOKENS, _CHECKED_TOKENS = 7, 12
# So many 4-bit weights share a scale.
_INT4_BLOCK = 128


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


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter lists libraries that it does not need, and prints its whole graph where it fails."""
    disabled = logging.root.manager.disable
    logging.disable(logging.ERROR)
    logging.root.addHandler(handler := logging.NullHandler())  # Else the quantizer sets up the program's logging.
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(disabled)
        logging.root.removeHandler(handler)


@torch.no_grad()
def export(
    owner: nn.Module, function: Callable[..., list[Tensor]], inputs: Callable[[int], Mapping[str, Tensor]], path: Path
) -> None:
    """Write the graph of a function of `owner`'s weights. `inputs` makes its arguments for that many tokens.

    A graph that is too large for one file has its weights beside it, in `NAME.data`. Tracing can bake a length in,
    so the graph is checked on another.
    """
    from onnxscript.ir.passes.common import ClearMetadataAndDocStringPass

    traced, checked = inputs(_TRACED_TOKENS), inputs(_CHECKED_TOKENS)
    module, axes = _Calling(owner, function).eval(), tuple({1: torch.export.Dim.DYNAMIC} for _ in traced)
    with _quiet():
        program: Any = torch.onnx.export(
            module, tuple(traced.values()), input_names=list(traced), dynamic_shapes=(axes,), verbose=False
        )
        ClearMetadataAndDocStringPass()(program.model)  # Each node has a stack trace, with the user's paths.
        program.save(path)
    found = Graph(path)(**{name: values.numpy() for name, values in checked.items()})
    for ours, theirs in zip(function(*checked.values()), found, strict=True):
        if ours.shape != theirs.shape or not np.allclose(ours.numpy(), theirs, rtol=1e-2, atol=1e-2):
            raise SetupError("this network's ONNX graph does not give its answers")


def quantize(path: Path, *, products: bool = True, embeddings: bool = True) -> None:
    """To int8, in place. A weight keeps 7 bits, as a CPU without VNNI overflows on 8."""
    from onnxruntime.quantization import quantize_dynamic

    kinds, apart = ["MatMul"] * products + ["Gather"] * embeddings, path.with_name(f"{path.name}.data").exists()
    # Written in place, weights that are kept apart would be added to the old ones' file.
    with TemporaryDirectory(dir=path.parent) as draft, _quiet():
        out = Path(draft, path.name)
        quantize_dynamic(path, out, kinds, per_channel=True, reduce_range=True, use_external_data_format=apart)
        for file in Path(draft).iterdir():
            file.replace(path.with_name(file.name))


def quantize_to_int4(path: Path) -> None:
    """In place. The products are still taken in int8, which the tables of embeddings are kept in too."""
    quantize(path, products=False)
    with _quiet():
        from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

        quantizer = MatMulNBitsQuantizer(str(path), block_size=_INT4_BLOCK, accuracy_level=4)
        quantizer.process()
        quantizer.model.save_model_to_file(str(path))
