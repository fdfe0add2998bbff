"""Gold answers and predictions that a Python program holds, in place of files."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from semeval_c.decoding.prediction import Prediction
from semeval_c.errors import DataError
from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.check import align, by_id
from semeval_c.evaluation.scoring import answers_of, gold_of, read_answers, read_gold
from semeval_c.files.dataset import as_items, as_row, plain
from semeval_c.files.jsonl import Row, to_row, with_unique_ids
from semeval_c.text.document import Document

_GOLD = "the gold data"


def _is_file(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _row(item: Any, source: str, number: int) -> Row:
    if isinstance(item, Prediction):
        item = {"id": item.document.id, "text": item.document.text, **asdict(Answer.of(item))}
    elif isinstance(item, Document):
        item = to_row(item)
    return as_row(item if isinstance(item, Mapping) else {"label": plain(item)}, source, number)


def _rows(data: Any, source: str) -> list[Row]:
    if not (rows := [_row(item, source, number) for number, item in enumerate(as_items(data, "label"))]):
        raise DataError(f"{source} has no rows")
    return rows


def _have_ids(rows: Sequence[Row]) -> bool:
    return all("id" in row.values for row in rows)


def as_gold(data: Any) -> list[Gold]:
    """A file, labelled rows or Documents in any container, or bare labels. Without ids, each `id` is None."""
    if _is_file(data):
        return read_gold(Path(data).expanduser())
    if _have_ids(rows := _rows(data, _GOLD)):
        return gold_of(list(with_unique_ids(rows)))
    return [replace(row, id=None) for row in gold_of([replace(r, values=r.values | {"id": r.line}) for r in rows])]


def _as_run(predictions: Any, gold: Sequence[Gold], name: str) -> list[Answer]:
    """Matched by id where both sides have ids, and otherwise in order."""
    if _is_file(predictions):
        if gold[0].id is None:
            raise DataError(f"{predictions} is matched by id, and {_GOLD} has no ids")
        return read_answers(Path(predictions).expanduser(), gold, _GOLD)
    rows = _rows(predictions, name)
    if gold[0].id is not None and _have_ids(rows):
        rows = align(by_id(rows), [row.id for row in gold], name, _GOLD)
    elif len(rows) != len(gold):
        raise DataError(f"{name} has {len(rows):,} rows, and {_GOLD} {len(gold):,}")
    for row, right in zip(rows, gold, strict=True):
        if right.document and row.values.get("text", right.document.text) != right.document.text:
            raise row.error("this answers another text than its gold row's; are both in the same order?")
    return answers_of(rows, gold)


def as_systems(predictions: Any, gold: Sequence[Gold]) -> list[tuple[str, list[list[Answer]]]]:
    """One system, or a dict of them by name. A list of lists, tables or files is one system's several runs."""
    named = isinstance(predictions, Mapping) and "label" not in predictions
    default = os.fspath(predictions) if _is_file(predictions) else "predictions"
    systems = []
    for name, given in predictions.items() if named else [(default, predictions)]:
        first = given[0] if isinstance(given, list | tuple) and given else None
        numeral = isinstance(first, str) and first.strip().isdigit()
        shaped = bool(getattr(first, "shape", None))
        several = (_is_file(first) and not numeral) or isinstance(first, list | tuple) or shaped
        systems.append((str(name), [_as_run(run, gold, str(name)) for run in (given if several else [given])]))
    if not systems:
        raise DataError("there are no predictions to score")
    return systems
