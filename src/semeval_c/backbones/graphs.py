"""Runs ONNX graphs on the CPU's cores with ONNX Runtime, and keeps exported graphs in the user's cache.

Nothing here imports torch, so a model that is already exported starts quickly. `export.py` makes the graphs.
"""

import json
import os
import shutil
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from semeval_c.backbones.cache import Array
from semeval_c.errors import first_line
from semeval_c.files.writing import cache_folder, checksums, digest, replacing, write_json
from semeval_c.progress import log
from semeval_c.version import code_version

T = TypeVar("T")
R = TypeVar("R")

# The source that builds a network and exports it. A change to any of it outdates the cached graphs.
_EXPORTING_SOURCE = ("backbones", "models/nn", "models/taggers", "text/subwords.py", "text/lexical.py")
_CHECKSUMS = "checksums.json"
# Each export takes hundreds of megabytes, and every retraining makes another.
_MAX_CACHED = 8
# ONNX Runtime's level for logging only fatal errors. The others reach us as exceptions.
_LOG_FATAL = 4
# On a CPU, ONNX Runtime's fused addition and layer norm is slower than the two apart.
_DISABLED_OPTIMIZERS = ("SkipLayerNormFusion",)


class Graph:
    """An ONNX Runtime session, which is called with named arrays and returns a list of arrays.

    One call takes one core. `on_all_cores` runs a window of tokens on each core, which is faster than sharing each
    window's work among all the cores.
    """

    def __init__(self, path: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = _LOG_FATAL
        options.enable_mem_pattern = False  # The pattern would be planned anew for every length.
        self.session = onnxruntime.InferenceSession(
            path, options, ["CPUExecutionProvider"], disabled_optimizers=_DISABLED_OPTIMIZERS
        )
        self.input_names = [argument.name for argument in self.session.get_inputs()]

    def __call__(self, **inputs: Array) -> list[Array]:
        """Run the graph. An input that it does not have is ignored."""
        return self.session.run(None, {name: inputs[name] for name in self.input_names})


def cores() -> int:
    """Return how many cores to use: `OMP_NUM_THREADS`, or else all that the CPU affinity and quota allow."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked) > 0:
        return int(asked)
    from joblib import cpu_count

    return cpu_count()


@cache
def limit_blas() -> None:
    """Hold NumPy's matrix library (BLAS) to `cores` threads. By itself it ignores a container's CPU quota."""
    from threadpoolctl import ThreadpoolController

    for library in ThreadpoolController().select(user_api="blas").lib_controllers:
        if library.num_threads > cores():
            library.set_num_threads(cores())
            # SciPy has a copy of its own, which may be loaded later.
            os.environ.setdefault("OPENBLAS_NUM_THREADS", str(cores()))


def on_all_cores(work: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Return `work(item)` for each item, in order, from a thread for each core.

    `work` must keep to one thread, so it must not call torch, which would start a thread for each core in each of them.
    """
    items = list(items)
    if len(items) <= 1:
        return [work(item) for item in items]
    limit_blas()  # Only now: a single short window starts sooner without it, and its arrays are too small for threads.
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(work, items))


def _cache_entry(identity: object) -> Path:
    """Return an export's folder. `identity` is any JSON value that decides it, as weights' hashes and settings do."""
    return cache_folder("onnx", digest(code_version(*_EXPORTING_SOURCE), identity))


def _is_intact(entry: Path) -> bool:
    """Return whether a cached export's files have the checksums that were stored with them."""
    try:
        return json.loads((entry / _CHECKSUMS).read_bytes()) == checksums(entry / "graphs")
    except (OSError, ValueError):
        return False


def cached(identity: object) -> Path | None:
    """Return the cached folder of graphs for this identity, or None if it is missing or damaged."""
    entry = _cache_entry(identity)
    if not _is_intact(entry):
        return None
    with suppress(OSError):  # Eviction goes by this time. The cache may be read-only.
        os.utime(entry)
    return entry / "graphs"


def exported(identity: object, name: str, export: Callable[[Path], None]) -> Path | None:
    """Have `export` fill a new folder in the cache, and return it. The least recently used folders are evicted.

    If that fails it warns and returns None, since torch can always do the work. `name` is for the log.
    """
    log.info(f"Exporting {name} to ONNX, which is done once.")
    entry = _cache_entry(identity)
    try:
        with replacing(entry) as draft:
            (draft / "graphs").mkdir(parents=True)
            export(draft / "graphs")
            write_json(draft / _CHECKSUMS, checksums(draft / "graphs"))
        # `SEMEVAL_C_CACHE` may name a folder that holds a user's files too, so only names like ours are touched.
        entries = entry.parent.glob("[0-9a-f]" * len(entry.name))
        for old_entry in sorted(entries, key=os.path.getmtime)[:-_MAX_CACHED]:
            shutil.rmtree(old_entry, ignore_errors=True)
    except Exception as error:  # The exporter raises many types of error on a backbone that it cannot trace.
        log.warning(f"Going on with torch: {first_line(error)}")
        return None
    return entry / "graphs"
