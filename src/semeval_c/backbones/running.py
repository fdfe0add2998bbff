"""Defines the values of the settings `precision` and `runtime`, which say how a backbone is run.

They have a file of their own so that reading a model's settings imports neither torch nor ONNX Runtime.
"""

from typing import Literal

# `auto` is bf16 where the hardware has it, and int8 in ONNX Runtime for a model that asks for it.
Precision = Literal["auto", "fp32"]
# `auto` is ONNX Runtime on a CPU that would run torch in fp32, and on any CPU for a frozen backbone in int8.
# `onnx` takes the CPU unless a device is named.
Runtime = Literal["auto", "torch", "onnx"]
