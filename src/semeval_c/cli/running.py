"""What every entry point does round its work: notices, exit codes, and endings without a traceback."""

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

# Only Python raises MemoryError. These are the words of torch on each device, of CUDA's libraries, of ONNX Runtime,
# of C++, and of the system when it cannot map a file, a library or a thread's stack.
_NO_MEMORY = re.compile(
    r"out of memory|not enough memory|can(no|')t allocate memory|failed to allocate memory|_ALLOC_FAILED|bad_alloc"
    r"|bad allocation|failed to map segment|can't start new thread",
    re.IGNORECASE,
)


class _Notices(logging.Handler):
    def __init__(self, organisers: bool) -> None:
        super().__init__()
        self.organisers = organisers

    def emit(self, record: logging.LogRecord) -> None:
        plain = "" if record.levelno == logging.INFO else f"{record.levelname.lower()}: "
        prefix = f"{record.levelname} : " if self.organisers else plain
        # Looked up on each call, because a progress bar replaces it to keep lines above itself.
        print(prefix + printable(record.getMessage()), file=sys.stderr)


def _collect_less() -> None:
    """torch and transformers make a million lasting objects, and searching them for garbage takes seconds."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


@contextmanager
def running(*, organisers: bool = False) -> Iterator[None]:
    """`organisers` writes notices as their scripts do."""
    log.handlers, log.propagate = [_Notices(organisers)], False
    log.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
    if isinstance(sys.stdout, io.TextIOWrapper):  # On Windows, `> out.txt` is in an encoding that lacks most signs.
        sys.stdout.reconfigure(errors="backslashreplace")
    _collect_less()
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # So that drafts are removed.
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except SemevalError as error:
        log.error(str(error))
        sys.exit(error.exit_code)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:
        _discard_output()
        sys.exit(141)
    except OSError as error:
        log.error(": ".join(str(part) for part in (error.filename, error.strerror or error) if part))
        _discard_output()
        sys.exit(1)
    except Exception as error:
        if not (advice := _memory_advice(error)):
            raise
        traceback.clear_frames(error.__traceback__)  # They hold what took the memory.
        log.error(advice)
        sys.exit(1)


def _memory_advice(error: BaseException | None) -> str | None:
    """What to say if this error, or one that a library wrapped in it, means that memory ran out."""
    if error is None:
        return None
    if not (isinstance(error, MemoryError) or _NO_MEMORY.search(str(error))):
        return _memory_advice(error.__cause__)
    if re.search(r"CUDA|CUBLAS|CUDNN|\b(HIP|MPS|XPU)\b", str(error)):
        return "the GPU ran out of memory; try --device cpu, or a smaller model or batch"
    return "memory ran out; close other programs, or try a shorter text or a smaller model or batch"


def _discard_output() -> None:
    """Python flushes standard output once more on exit, and would complain again."""
    sys.stdout = open(os.devnull, "w")  # noqa: PTH123, SIM115
