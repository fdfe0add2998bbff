"""Chooses the torch device and the floating-point precision, alone or in a process of `accelerate launch`.

Importing it also holds torch and NumPy to the cores that this process may use: neither knows of a container's quota.
"""

import atexit
import os
from importlib import import_module

import torch
from accelerate import PartialState

from semeval_c.backbones.graphs import cores, limit_blas
from semeval_c.backbones.running import Precision
from semeval_c.errors import UsageError

if torch.get_num_threads() > cores():
    torch.set_num_threads(cores())
limit_blas()


def processes(device: str | None) -> PartialState:
    """Return accelerate's state: this process's place among those that `accelerate launch` started, if it did."""
    if "WORLD_SIZE" in os.environ:
        # If this module were first imported after the process group is made, its functions' default arguments would
        # hold on to the group, and keep its threads alive for good.
        import_module("torch.distributed.nn.functional")
    on_cpu = device == "cpu" if device else not torch.accelerator.is_available()
    return PartialState(cpu=on_cpu)


@atexit.register
def _destroy_process_group() -> None:
    """Leave the process group. A communication thread that outlives the interpreter would abort the process."""
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


def resolve_device(name: str | None) -> torch.device:
    """Return the device of that name, after checking that it works, or with no name the best one available."""
    if name is None:
        return processes(name).device
    if name != "cpu" and "LOCAL_RANK" in os.environ:
        # Under `accelerate launch`, `cuda` means the GPU that was assigned to this process.
        assigned = processes(name).device
        if assigned.type == name:
            return assigned
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError):
        raise UsageError(f"device {name!r} is not available here; try cpu, cuda, cuda:1 or mps") from None
    return device


def compute_dtype(device: torch.device, precision: Precision = "auto") -> torch.dtype:
    """Return bf16 if it is allowed and the hardware has it, and else fp32. Emulated bf16 is slower than fp32."""
    if device.type == "cuda":
        has_bf16 = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        capabilities = torch.cpu.get_capabilities()
        has_bf16 = device.type == "cpu" and bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    return torch.bfloat16 if has_bf16 and precision == "auto" else torch.float32


def cast_parameters(module: torch.nn.Module, dtype: torch.dtype) -> None:
    """Cast a module's parameters but not its buffers: a rotary embedding's frequencies do not survive bf16."""
    for parameter in module.parameters():
        parameter.data = parameter.data.to(dtype)


def mixed_precision(device: torch.device, precision: Precision = "auto") -> torch.autocast:
    """Return an autocast context, which is active only where `compute_dtype` gives bf16."""
    enabled = compute_dtype(device, precision) == torch.bfloat16
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)
