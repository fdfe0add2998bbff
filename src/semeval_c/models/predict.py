"""From a file of texts to a file of predictions."""

from pathlib import Path
from typing import Any

from semeval_c.data.jsonl import read_documents, write_rows
from semeval_c.data.official import count_rows
from semeval_c.models.base import Model, is_main_process
from semeval_c.progress import track


def predict_file(model: Model[Any], path: Path, out: Path, *, details: bool = False) -> int:
    """Write a prediction for each row, in order. Returns their number."""
    # A first pass finds a bad last line before hours are spent. A pipe can be read only once.
    total = count_rows(path) if path.is_file() else None
    predictions = track(model.stream(read_documents(path, "ignored")), f"Predicting {path.name}", total)
    rows = ({"id": p.document.id, **(p.details() if details else {"label": p.label})} for p in predictions)
    return write_rows(out, rows) if is_main_process() else sum(1 for _ in rows)
