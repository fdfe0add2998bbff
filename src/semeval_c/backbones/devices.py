"""Where tensors go, and in what precision."""

import atexit
import os
from importlib import import_module

import torch
from accelerate import PartialState

from semeval_c.backbones.running import Precision
from semeval_c.errors import UsageError

_LENGTH_STEP = 16


def padded_length(length: int) -> int:
    """oneDNN keeps a compiled kernel for every shape that it meets, so lengths are rounded up to few."""
    return max(-(-length // _LENGTH_STEP), 1) * _LENGTH_STEP


def _wants_cpu(name: str | None) -> bool:
    return name == "cpu" if name else not torch.accelerator.is_available()


def processes(device: str | None) -> PartialState:
    """This process among those that `accelerate launch` started."""
    if "WORLD_SIZE" in os.environ:
        # Imported once the processes have met, its default arguments would keep their threads alive for good.
        import_module("torch.distributed.nn.functional")
    return PartialState(cpu=_wants_cpu(device))


@atexit.register
def _leave_processes() -> None:
    """A communication thread that outlives the interpreter aborts the process, after its work is done."""
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()


def resolve_device(name: str | None) -> torch.device:
    """The device of that name, or else the best one that this process has."""
    if name is None:
        return processes(name).device
    # Under `accelerate launch`, `cuda` is each process's own GPU.
    if name != "cpu" and "LOCAL_RANK" in os.environ and (own := processes(name).device).type == name:
        return own
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError):
        raise UsageError(f"device {name!r} is not available here; try cpu, cuda, cuda:1 or mps") from None
    return device


def compute_dtype(device: torch.device, precision: Precision = "auto") -> torch.dtype:
    """bf16 where the hardware has it. Emulated, it is slower than fp32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        abilities = torch.cpu.get_capabilities()
        native = device.type == "cpu" and bool(abilities.get("avx512_bf16") or abilities.get("amx_bf16"))
    return torch.bfloat16 if native and precision == "auto" else torch.float32


def cast_parameters(module: torch.nn.Module, dtype: torch.dtype) -> None:
    """Buffers keep their type: a rotary embedding's frequencies do not survive bf16."""
    for parameter in module.parameters():
        parameter.data = parameter.data.to(dtype)


def mixed_precision(device: torch.device, precision: Precision = "auto") -> torch.autocast:
    enabled = compute_dtype(device, precision) == torch.bfloat16
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)
