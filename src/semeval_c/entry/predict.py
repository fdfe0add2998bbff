"""From a file of texts to a file of predictions. An interrupted run resumes."""

import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from semeval_c.backbones.cache import Cache
from semeval_c.decoding.prediction import Prediction
from semeval_c.files.jsonl import read_documents, write_rows
from semeval_c.files.writing import Destination, path_of
from semeval_c.models.base import Model, buffers, is_main_process, process_count
from semeval_c.models.identity import answers_identity
from semeval_c.progress import log, track
from semeval_c.text.document import Document
from semeval_c.training.adaptation import adapted, parts
from semeval_c.version import code_version

Row = dict[str, Any]

# What one process answers between two saves: about ten seconds for the detector on one core. The texts alone decide
# where a step ends, never the clock, since the batches show in an answer's last digits.
_STEP_WORDS = 5_000


def label_only(prediction: Prediction) -> Row:
    return {"label": prediction.label}


def _in_every_process(fact: bool, device: str | None) -> bool:
    """Processes answer a step together, and on several hosts their caches differ."""
    if process_count() == 1:
        return fact
    from accelerate.utils import gather_object

    from semeval_c.backbones.devices import processes

    processes(device)
    return all(gather_object([fact]))


def _resumed(
    steps: Iterable[list[Document]], answer: Callable[[list[Document]], list[Row]], done: Cache, device: str | None
) -> Iterator[Row]:
    """Each step's rows, from `done` if an interrupted run got that far."""
    told = False
    for step in steps:
        key = [(document.id, document.text) for document in step]
        if _in_every_process((kept := done.read(key)) is not None, device) and kept is not None:
            if not told:
                log.info("Resuming an interrupted run.")
            rows, told = json.loads(kept.tobytes()), True
        else:
            rows = answer(step)
            done.write(key, np.frombuffer(json.dumps(rows).encode(), np.uint8))
        yield from rows


def predict_file(
    model: Model[Any],
    path: Path,
    out: Destination,
    *,
    row: Callable[[Prediction], Row] = label_only,
    adapt: bool = False,
) -> int:
    """Write each text's id and `row`, in order. Returns their number."""

    def answer(step: list[Document]) -> list[Row]:
        return [{"id": p.document.id, **row(p)} for p in (adapted(model, step) if adapt else model.stream(step))]

    # A first pass finds a bad last line before hours are spent. A pipe can be read only once.
    total = sum(1 for _ in read_documents(path, "ignored")) if path.is_file() else None
    documents = read_documents(path, "ignored")
    how = [model.settings.model_dump(mode="json"), model.device, adapt, row.__qualname__, str(path_of(out).resolve())]
    done = Cache("unfinished-predictions", answers_identity(model.card), code_version("training", "entry"), how)
    steps = parts(list(documents)) if adapt else buffers(documents, _STEP_WORDS * process_count())
    rows = _resumed(steps, answer, done, model.device)
    shown = rows if adapt else track(rows, f"Predicting {path.name}", total)  # Adapting has bars of its own.
    count = write_rows(out, shown) if is_main_process() else sum(1 for _ in shown)
    done.clear()
    return count
