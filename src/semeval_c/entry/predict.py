"""Runs a model over a JSONL file of texts and writes a JSONL file of predictions, for `predict` and `submit`.

The texts are predicted in steps, and each finished step is kept in the cache. So an interrupted run resumes, and ends
with the bytes of an unbroken one.
"""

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
from semeval_c.models.identity import predictions_cache_key
from semeval_c.progress import log, track
from semeval_c.text.document import Document
from semeval_c.training.adaptation import adapted, parts
from semeval_c.version import code_version

JsonObject = dict[str, Any]

# The words that one process predicts between two saves: about ten seconds for the detector on one core. The texts
# alone decide where a step ends, never the clock, since the batching shows in a prediction's last digits.
_STEP_WORDS = 5_000


def label_only(prediction: Prediction) -> JsonObject:
    """Return what the competition wants of a prediction, besides the id."""
    return {"label": prediction.label}


def _is_true_in_every_process(condition: bool, device: str | None) -> bool:
    """Return the logical AND over the processes of `accelerate launch`, whose caches may be on different hosts."""
    if process_count() == 1:
        return condition
    from accelerate.utils import gather_object

    from semeval_c.backbones.devices import processes

    processes(device)
    return all(gather_object([condition]))


def _resumable_rows(
    steps: Iterable[list[Document]],
    predict_step: Callable[[list[Document]], list[JsonObject]],
    finished: Cache,
    device: str | None,
) -> Iterator[JsonObject]:
    """Yield each step's rows, taking them from `finished` if an interrupted run got that far."""
    has_resumed = False
    for step in steps:
        key = [(document.id, document.text, document.given_sentence_starts) for document in step]
        cached = finished.read(key)
        # The processes share a step's texts, so either all of them skip it or none does.
        if _is_true_in_every_process(cached is not None, device) and cached is not None:
            if not has_resumed:
                log.info("Resuming an interrupted run.")
            has_resumed = True
            rows = json.loads(cached.tobytes())
        else:
            rows = predict_step(step)
            finished.write(key, np.frombuffer(json.dumps(rows).encode(), np.uint8))
        yield from rows


def predict_file(
    model: Model[Any],
    path: Path,
    out: Destination,
    *,
    to_row: Callable[[Prediction], JsonObject] = label_only,
    adapt: bool = False,
    assume_machine: bool = False,
) -> int:
    """Write a row for each text, in order, with its id and what `to_row` gives. Return the number of rows.

    With `adapt`, the model first learns from the unlabelled texts. With `assume_machine`, every text is taken to have
    machine words, so its label is its boundary.
    """

    def predict_step(step: list[Document]) -> list[JsonObject]:
        predictions: Iterable[Prediction] = adapted(model, step) if adapt else model.stream(step)
        if assume_machine:
            predictions = map(Prediction.assuming_machine, predictions)
        return [{"id": prediction.document.id, **to_row(prediction)} for prediction in predictions]

    # A first pass finds a bad last line before hours are spent. A pipe can be read only once.
    total = sum(1 for _ in read_documents(path, "ignored")) if path.is_file() else None
    documents = read_documents(path, "ignored")
    steps = parts(list(documents)) if adapt else buffers(documents, _STEP_WORDS * process_count())

    settings = model.settings.model_dump(mode="json")
    options = [settings, model.device, adapt, assume_machine, to_row.__qualname__, str(path_of(out).resolve())]
    finished = Cache(
        "unfinished-predictions", predictions_cache_key(model.config), code_version("training", "entry"), options
    )
    rows: Iterable[JsonObject] = _resumable_rows(steps, predict_step, finished, model.device)
    if not adapt:  # Adapting shows its progress itself.
        rows = track(rows, f"Predicting {path.name}", total)
    count = write_rows(out, rows) if is_main_process() else sum(1 for _ in rows)
    finished.clear()
    return count
