"""Exports torch modules to ONNX, and quantizes the graphs to int8 or int4, for faster inference on a CPU.

`wants_onnx` decides when that pays. `graphs.py` runs the results, and keeps them in the cache.
"""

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

# A backbone with a smaller hidden size runs so quickly in torch that the export would take longer than it saves.
_MIN_HIDDEN_SIZE = 128
# A graph is traced on one length and checked on another. Both are short, to be quick.
_TRACED_TOKENS = 7
_CHECKED_TOKENS = 12
# This many 4-bit weights share a scale. Smaller blocks are more exact, and make a larger file.
_INT4_BLOCK_SIZE = 128
# ONNX Runtime's code for taking the products in int8.
_INT8_ACCURACY_LEVEL = 4


def wants_onnx(
    runtime: Runtime, precision: Precision, device: torch.device, width: int = _MIN_HIDDEN_SIZE, *, int8: bool = False
) -> bool:
    """Return whether to run a backbone of hidden size `width` in ONNX Runtime.

    On a CPU, ONNX Runtime in fp32 is faster than torch in fp32 and slower than torch in bf16, which it lacks. In `int8`
    it is faster than both. `make bench` measures the two runtimes.
    """
    if device.type != "cpu":
        return False
    if runtime == "auto":
        is_faster = int8 or compute_dtype(device, precision) == torch.float32
        return is_faster and width >= _MIN_HIDDEN_SIZE
    return runtime == "onnx"


class _FunctionModule(nn.Module):
    """Presents a function of `owner`'s weights as a module, which is what the exporter takes."""

    def __init__(self, owner: nn.Module, function: Callable[..., Any]) -> None:
        super().__init__()
        self.owner = owner
        self.function = function

    def forward(self, *inputs: Tensor) -> Any:
        return self.function(*inputs)


@contextmanager
def _quiet() -> Iterator[None]:
    """Silence the exporter, which lists libraries that it does not need and prints its whole graph when it fails."""
    disabled_level = logging.root.manager.disable
    logging.disable(logging.ERROR)
    # Where the root logger has no handler, the quantizer would set up the whole program's logging.
    handler = logging.NullHandler()
    logging.root.addHandler(handler)
    try:
        with warnings.catch_warnings(action="ignore"), redirect_stderr(io.StringIO()):
            yield
    finally:
        logging.disable(disabled_level)
        logging.root.removeHandler(handler)


@torch.no_grad()
def export(
    owner: nn.Module, function: Callable[..., list[Tensor]], inputs: Callable[[int], Mapping[str, Tensor]], path: Path
) -> None:
    """Write the ONNX graph of a function of `owner`'s weights, and check that it gives torch's outputs.

    inputs: makes the function's named arguments for a number of tokens. Each is (1, tokens, ...).

    A graph that is too large for one file gets its weights beside it, in `NAME.data`.
    """
    from onnxscript.ir.passes.common import ClearMetadataAndDocStringPass

    traced = inputs(_TRACED_TOKENS)
    module = _FunctionModule(owner, function).eval()
    token_axes = tuple({1: torch.export.Dim.DYNAMIC} for _ in traced)
    with _quiet():
        program: Any = torch.onnx.export(
            module, tuple(traced.values()), input_names=list(traced), dynamic_shapes=(token_axes,), verbose=False
        )
        ClearMetadataAndDocStringPass()(program.model)  # Each node has a stack trace, with the user's paths.
        program.save(path)

    # Tracing can bake a length into the graph.
    checked = inputs(_CHECKED_TOKENS)
    from_onnx = Graph(path)(**{name: values.numpy() for name, values in checked.items()})
    for expected, actual in zip(function(*checked.values()), from_onnx, strict=True):
        if expected.shape != actual.shape or not np.allclose(expected.numpy(), actual, rtol=1e-2, atol=1e-2):
            raise SetupError("this network's ONNX graph does not give the outputs that torch gives")


def _outlier_products(path: Path) -> list[str]:
    """Return the names of the graph's nodes that multiply the outlier channels of `outliers.Rescaled`."""
    import onnx

    nodes = onnx.load(path, load_external_data=False).graph.node
    return [node.name for node in nodes if any(name.endswith("outlier_weight") for name in node.input)]


def quantize(path: Path, *, products: bool = True, embeddings: bool = True) -> None:
    """Apply dynamic int8 quantization in place, to a graph's matrix products, its embedding tables, or both.

    A weight keeps 7 bits (`reduce_range`), since a CPU without VNNI overflows on 8.
    """
    from onnxruntime.quantization import quantize_dynamic

    operators = []
    if products:
        operators.append("MatMul")
    if embeddings:
        operators.append("Gather")
    external = path.with_name(f"{path.name}.data").exists()
    # If the graph were written in place, its external weights would be appended to the old ones' file.
    with TemporaryDirectory(dir=path.parent) as draft, _quiet():
        out = Path(draft, path.name)
        quantize_dynamic(
            path,
            out,
            operators,
            per_channel=True,
            reduce_range=True,
            nodes_to_exclude=_outlier_products(path),
            use_external_data_format=external,
        )
        for file in Path(draft).iterdir():
            file.replace(path.with_name(file.name))


def quantize_to_int4(path: Path) -> None:
    """Apply blockwise 4-bit weight quantization in place. The products, and the embedding tables, are in int8."""
    quantize(path, products=False)
    with _quiet():
        from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

        quantizer = MatMulNBitsQuantizer(
            str(path),
            block_size=_INT4_BLOCK_SIZE,
            accuracy_level=_INT8_ACCURACY_LEVEL,
            nodes_to_exclude=_outlier_products(path),
        )
        quantizer.process()
        quantizer.model.save_model_to_file(str(path))
