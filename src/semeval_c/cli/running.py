"""What every entry point does round its work: notices, exit codes, and endings without a traceback."""

import atexit
import ctypes
import gc
import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from semeval_c.errors import SemevalError
from semeval_c.progress import log
from semeval_c.report.tables import printable

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


class _Notices(logging.Handler):
    def __init__(self, organisers: bool) -> None:
        super().__init__()
        self.organisers = organisers

    def emit(self, record: logging.LogRecord) -> None:
        plain = "" if record.levelno == logging.INFO else f"{record.levelname.lower()}: "
        prefix = f"{record.levelname} : " if self.organisers else plain
        # Looked up on each call, because a progress bar replaces it to keep lines above itself.
        print(prefix + printable(record.getMessage()), file=sys.stderr)


def keep_freed_memory() -> None:
    """glibc hands each large tensor back to the system, and then pays a page fault to get every page again."""
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)


def _collect_less() -> None:
    """torch and transformers make a million lasting objects, and searching them for garbage takes seconds."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


@contextmanager
def running(*, organisers: bool = False) -> Iterator[None]:
    """`organisers` writes notices as their scripts do."""
    log.handlers, log.propagate = [_Notices(organisers)], False
    log.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
    keep_freed_memory()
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


def _discard_output() -> None:
    """Python flushes standard output once more on exit, and would complain again."""
    sys.stdout = open(os.devnull, "w")  # noqa: PTH123, SIM115
