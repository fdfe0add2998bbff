"""Wraps every entry point: it sends the log to standard error, and turns errors into a message and an exit code.

An error that a user can cause ends without a traceback. Any other is a bug, and keeps its traceback.
"""

import atexit
import gc
import io
import logging
import os
import re
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from semeval_c.errors import SemevalError
from semeval_c.progress import log
from semeval_c.text.printable import printable

# A shell reports a process that a signal ended as 128 plus its number. SIGPIPE is 13, and Windows has no name for it.
_SIGNAL_EXIT = 128
_BROKEN_PIPE_EXIT = _SIGNAL_EXIT + 13
# Only Python raises MemoryError. These are the words of torch on each device, of CUDA's libraries, of ONNX Runtime,
# of C++, and of the system when it cannot map a file, a library or a thread's stack.
_NO_MEMORY = re.compile(
    r"out of memory|not enough memory|can(no|')t allocate memory|failed to allocate memory|_ALLOC_FAILED|bad_alloc"
    r"|bad allocation|failed to map segment|can't start new thread",
    re.IGNORECASE,
)


class _StderrHandler(logging.Handler):
    """Prints each log record on standard error, with control characters made harmless."""

    def __init__(self, organisers: bool) -> None:
        super().__init__()
        self.organisers = organisers

    def emit(self, record: logging.LogRecord) -> None:
        if self.organisers:
            prefix = f"{record.levelname} : "
        elif record.levelno == logging.INFO:
            prefix = ""
        else:
            prefix = f"{record.levelname.lower()}: "
        # `sys.stderr` is looked up on each call, because a progress bar replaces it to keep lines above itself.
        print(prefix + printable(record.getMessage()), file=sys.stderr)


def _collect_garbage_less_often() -> None:
    """Spare the seconds that Python spends searching the million lasting objects of torch and transformers."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


@contextmanager
def running(*, organisers: bool = False) -> Iterator[None]:
    """Run a command's work. With `organisers`, log lines take the form that the organisers' scripts give them."""
    log.handlers = [_StderrHandler(organisers)]
    log.propagate = False
    # Under `accelerate launch`, only the first process reports progress.
    log.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
    if isinstance(sys.stdout, io.TextIOWrapper):  # On Windows, `> out.txt` is in an encoding that lacks most signs.
        sys.stdout.reconfigure(errors="backslashreplace")
    _collect_garbage_less_often()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(_SIGNAL_EXIT + number))  # Unwinding deletes the drafts.
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except SemevalError as error:
        log.error(str(error))
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        sys.exit(_SIGNAL_EXIT + signal.SIGINT)
    except BrokenPipeError:
        _discard_output()
        sys.exit(_BROKEN_PIPE_EXIT)
    except OSError as error:
        log.error(": ".join(str(part) for part in (error.filename, error.strerror or error) if part))
        _discard_output()
        sys.exit(1)
    except Exception as error:
        advice = _memory_advice(error)
        if advice is None:
            raise
        traceback.clear_frames(error.__traceback__)  # They hold what took the memory.
        log.error(advice)
        sys.exit(1)


def _memory_advice(error: BaseException | None) -> str | None:
    """Return advice if this error, or one that a library wrapped in it, means that memory ran out."""
    if error is None:
        return None
    if not (isinstance(error, MemoryError) or _NO_MEMORY.search(str(error))):
        return _memory_advice(error.__cause__)
    if re.search(r"CUDA|CUBLAS|CUDNN|\b(HIP|MPS|XPU)\b", str(error)):
        return "the GPU ran out of memory; try --device cpu, or a smaller model or batch"
    return "memory ran out; close other programs, or try a shorter text or a smaller model or batch"


def _discard_output() -> None:
    """Drop standard output, which Python would flush once more on exit, and complain of again."""
    sys.stdout = open(os.devnull, "w")  # noqa: PTH123, SIM115
