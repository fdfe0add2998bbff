"""Running ONNX graphs, and keeping them in the cache. None of it needs torch."""

import json
import os
import shutil
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from semeval_c.backbones.cache import Array
from semeval_c.errors import first_line
from semeval_c.files.writing import cache_folder, checksums, digest, replacing, write_json
from semeval_c.progress import log
from semeval_c.version import code_version

T = TypeVar("T")

# The code that builds a network and exports it.
_EXPORTING = ("backbones", "models/nn", "models/evidence", "text/subwords.py", "text/lexical.py")
_CHECKSUMS = "checksums.json"
# Each takes hundreds of megabytes, and every retraining makes another.
_MOST_CACHED = 8


class Graph:
    """One call takes one core: windows side by side use the cores better than one window shared among them."""

    def __init__(self, path: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        options.enable_mem_pattern = False  # It would be planned anew for every length.
        self.session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        self.names = [argument.name for argument in self.session.get_inputs()]

    def __call__(self, **inputs: Array) -> list[Array]:
        return self.session.run(None, {name: inputs[name] for name in self.names})


def cores() -> int:
    """`OMP_NUM_THREADS`, which torch heeds too, or else all that this process may use."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdigit() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def on_all_cores(work: Callable[[T], Array], items: Iterable[T]) -> list[Array]:
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(work, items))


def _intact(folder: Path) -> bool:
    try:
        return json.loads((folder / _CHECKSUMS).read_bytes()) == checksums(folder / "graphs")
    except (OSError, ValueError):
        return False


def _entry(identity: object) -> Path:
    return cache_folder("onnx", digest(code_version(*_EXPORTING), identity))


def cached(identity: object) -> Path | None:
    """The folder of graphs kept under this identity, if it is whole."""
    if not _intact(entry := _entry(identity)):
        return None
    with suppress(OSError):
        os.utime(entry)
    return entry / "graphs"


def exported(identity: object, name: str, export: Callable[[Path], None]) -> Path | None:
    """The folder that `export` has filled, now in the cache. None where that fails: torch can always do the work."""
    log.info(f"Exporting {name} to ONNX, which is done once.")
    entry = _entry(identity)
    try:
        with replacing(entry) as draft:
            (draft / "graphs").mkdir(parents=True)
            export(draft / "graphs")
            write_json(draft / _CHECKSUMS, checksums(draft / "graphs"))
        # `SEMEVAL_C_CACHE` may name a folder in which the user has an `onnx` of their own.
        ours = entry.parent.glob("[0-9a-f]" * len(entry.name))
        for old in sorted(ours, key=os.path.getmtime)[:-_MOST_CACHED]:
            shutil.rmtree(old, ignore_errors=True)
    except Exception as error:  # The exporter has errors of its own for every backbone that it cannot trace.
        log.warning(f"Going on with torch: {first_line(error)}")
        return None
    return entry / "graphs"
