"""The ways to run a backbone. Naming one imports neither runtime."""

from typing import Literal

# `auto` is bf16 where the hardware has it.
Precision = Literal["auto", "fp32"]
# `auto` is ONNX Runtime on a CPU that would run torch in fp32. `onnx` takes the CPU unless a device is named.
Runtime = Literal["auto", "torch", "onnx"]
