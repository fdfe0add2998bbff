"""From a file of texts to a file of predictions."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from semeval_c.decoding.prediction import Prediction
from semeval_c.files.jsonl import read_documents, write_rows
from semeval_c.files.official import count_rows
from semeval_c.models.base import Model, is_main_process
from semeval_c.progress import track
from semeval_c.training.adaptation import adapted


def predict_file(model: Model[Any], path: Path, out: Path, *, details: bool = False, adapt: bool = False) -> int:
    """Write a prediction for each row, in order. Returns their number."""
    documents = read_documents(path, "ignored")
    if adapt:
        predictions: Iterable[Prediction] = adapted(model, list(documents))
    else:
        # A first pass finds a bad last line before hours are spent. A pipe can be read only once.
        total = count_rows(path) if path.is_file() else None
        predictions = track(model.stream(documents), f"Predicting {path.name}", total)
    rows = ({"id": p.document.id, **(p.details() if details else {"label": p.label})} for p in predictions)
    if not is_main_process():
        return sum(1 for _ in rows)
    return write_rows(out, rows)
