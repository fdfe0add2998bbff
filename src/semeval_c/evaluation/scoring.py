"""Scoring prediction files against a gold file."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from semeval_c.data.jsonl import has_labels, id_key, read_rows
from semeval_c.errors import DataError, UsageError
from semeval_c.evaluation.check import align, out_of_range, read_predictions
from semeval_c.evaluation.metrics import Gold, measure
from semeval_c.progress import log

System = tuple[str, Sequence[int]]


def _lengths(gold: Sequence[Gold]) -> list[int | None]:
    return [row.document.n_words if row.document else None for row in gold]


def read_gold(path: Path) -> list[Gold]:
    rows = list(read_rows(path))
    if not has_labels(path):
        raise DataError(f"{path} has no labels, so nothing can be scored against it; `check --against` takes it")
    gold = []
    for row in rows:
        document = row.document(None) if "text" in row.values else None
        group = document.group if document else str(row.values.get("group") or id_key(row.id))
        gold.append(Gold(row.id, row.label, group, document, row.values))
    if 0 < len(bare := [row for row in rows if "text" not in row.values]) < len(rows):
        log.warning(str(bare[0].error('no "text" field, though other rows have one; sentences are not scored.')))
    if error := out_of_range(rows, _lengths(gold)):
        log.warning(f"{error}; scored as it is.")
    return gold


def read_labels(path: Path, gold: Sequence[Gold], gold_path: Path) -> list[int]:
    """A prediction file's labels in the gold rows' order."""
    rows = align(read_predictions(path), [row.id for row in gold], path, gold_path)
    if error := out_of_range(rows, _lengths(gold)):
        log.warning(f"{error}; scored as it is, but `check` refuses it.")
    return [row.label for row in rows]


def _subsets(gold: Sequence[Gold], by: str) -> dict[str, list[int]]:
    if not any(by in row.fields for row in gold):
        raise UsageError(f"--by {by}: no gold row has that field; the first has {', '.join(gold[0].fields)}")
    subsets = defaultdict(list)
    for number, row in enumerate(gold):
        value = row.fields.get(by)
        subsets["(none)" if value is None else str(value)].append(number)
    return dict(sorted(subsets.items()))


def score_systems(gold: Sequence[Gold], systems: Sequence[System], by: str | None = None) -> list[dict[str, Any]]:
    """Each system's measures, with every one after the first tested against the first."""

    def on(numbers: Sequence[int], position: int) -> dict[str, Any]:
        labels, first = ([systems[p][1][number] for number in numbers] for p in (position, 0))
        return measure([gold[number] for number in numbers], labels, first if position else None)

    subsets = {} if by is None else _subsets(gold, by)
    results = []
    for position, (name, _) in enumerate(systems):
        result = {"system": name, **on(range(len(gold)), position)}
        if subsets:
            result["by"] = {value: on(numbers, position) for value, numbers in subsets.items()}
        results.append(result)
    return results


def score_files(gold_path: Path, paths: Sequence[Path], by: str | None = None) -> list[dict[str, Any]]:
    gold = read_gold(gold_path)
    return score_systems(gold, [(str(path), read_labels(path, gold, gold_path)) for path in paths], by)
