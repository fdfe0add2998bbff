"""Reading the arguments of `semeval_c.score`: gold labels and predictions that a Python program holds.

They may be lists, DataFrames, datasets, `Document`s, `Prediction`s or paths. Each is turned into the rows that a file
would have, so that `reading.py` checks them in the same way.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from semeval_c.decoding.prediction import Prediction
from semeval_c.errors import DataError
from semeval_c.evaluation.answers import WORD_LOGITS, Answer, Gold
from semeval_c.evaluation.browser.logits import answers_with_logits
from semeval_c.evaluation.check import align, by_id
from semeval_c.evaluation.reading import gold_from_rows, read_aligned_rows, read_gold
from semeval_c.files.dataset import as_items, as_row, to_builtin
from semeval_c.files.jsonl import InputRow, to_row, with_unique_ids
from semeval_c.text.document import Document

_GOLD_NAME = "the gold data"


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _to_row(item: Any, source: str, number: int) -> InputRow:
    """Turn a prediction, a document, a mapping or a bare label into a row. Messages call it `number` of `source`."""
    if isinstance(item, Prediction):
        row = as_row({"id": item.document.id, "text": item.document.text, **asdict(Answer.of(item))}, source, number)
        row.values[WORD_LOGITS] = item.word_logits  # It stays an array: `as_row` would convert each number.
        return row
    if isinstance(item, Document):
        item = to_row(item)
    return as_row(item if isinstance(item, Mapping) else {"label": to_builtin(item)}, source, number)


def _to_rows(data: Any, source: str) -> list[InputRow]:
    rows = [_to_row(item, source, number) for number, item in enumerate(as_items(data, "label"))]
    if not rows:
        raise DataError(f"{source} has no rows")
    return rows


def _have_ids(rows: Sequence[InputRow]) -> bool:
    return all("id" in row.values for row in rows)


def as_gold(data: Any) -> list[Gold]:
    """Read a gold file, labelled rows or documents in any container, or bare labels. Without ids, `id` is None."""
    if _is_path(data):
        return read_gold(Path(data).expanduser())
    rows = _to_rows(data, _GOLD_NAME)
    if _have_ids(rows):
        return gold_from_rows(list(with_unique_ids(rows)))
    # Reading a row needs an id. It is taken away again, so that predictions are matched by their order.
    numbered = [replace(row, values=row.values | {"id": row.line}) for row in rows]
    return [replace(row, id=None) for row in gold_from_rows(numbered)]


def _as_run(predictions: Any, gold: Sequence[Gold], name: str) -> list[Answer]:
    """Match one run's predictions to the gold rows: by id where both have ids, and otherwise in order."""
    gold_has_ids = gold[0].id is not None
    if _is_path(predictions):
        if not gold_has_ids:
            raise DataError(f"{predictions} is matched by id, and {_GOLD_NAME} has no ids")
        return answers_with_logits(read_aligned_rows(Path(predictions).expanduser(), gold, _GOLD_NAME), gold)
    rows = _to_rows(predictions, name)
    if gold_has_ids and _have_ids(rows):
        rows = align(by_id(rows), [row.id for row in gold], name, _GOLD_NAME)
    elif len(rows) != len(gold):
        raise DataError(f"{name} has {len(rows):,} rows, and {_GOLD_NAME} {len(gold):,}")
    for row, gold_row in zip(rows, gold, strict=True):
        if gold_row.document and row.values.get("text", gold_row.document.text) != gold_row.document.text:
            raise row.error("this answers another text than its gold row's; are both in the same order?")
    return answers_with_logits(rows, gold)


def holds_several(given: Any) -> bool:
    """Say whether this is a list of paths, lists, arrays or tables, and not a list of single rows or labels."""
    if not isinstance(given, list | tuple) or not given:
        return False
    first = given[0]
    if isinstance(first, str):
        return not first.strip().isdigit()  # A label may be written "10".
    return _is_path(first) or isinstance(first, list | tuple) or bool(getattr(first, "shape", None))


def as_systems(predictions: Any, gold: Sequence[Gold]) -> list[tuple[str, list[list[Answer]]]]:
    """Return each system's name and runs. `predictions` is one system's, or a dict of several by name."""
    if isinstance(predictions, Mapping) and "label" not in predictions:
        by_name = predictions
    else:
        by_name = {os.fspath(predictions) if _is_path(predictions) else "predictions": predictions}
    if not by_name:
        raise DataError("there are no predictions to score")
    systems = []
    for name, given in by_name.items():
        runs = given if holds_several(given) else [given]
        systems.append((str(name), [_as_run(run, gold, str(name)) for run in runs]))
    return systems
