"""Scoring systems against a gold file."""

from collections.abc import Sequence
from pathlib import Path

from semeval_c.errors import DataError
from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.check import align, out_of_range, read_predictions
from semeval_c.files.jsonl import Row, read_rows, source_name
from semeval_c.files.labels import word_labelled
from semeval_c.progress import log

_LEAST_TO_TELL = 10


def gold_of(rows: Sequence[Row]) -> list[Gold]:
    if all(row.values.get("label") is None for row in rows):
        raise DataError(
            f"{rows[0].source} has no labels, so nothing can be scored against it; `check --against` takes it"
        )
    gold = list(word_labelled(map(Gold.from_row, rows), rows[0].source))
    if 0 < len(bare := [row for row in rows if "text" not in row.values]) < len(rows):
        log.warning(str(bare[0].error('no "text" field, though other rows have one; sentences are not scored.')))
    if error := out_of_range(rows, [row.n_words for row in gold]):
        log.warning(f"{error}; scored as it is.")
    return gold


def read_gold(path: Path) -> list[Gold]:
    return gold_of(list(read_rows(path)))


def answers_of(rows: Sequence[Row], gold: Sequence[Gold]) -> list[Answer]:
    """`rows` are in the gold rows' order."""
    if error := out_of_range(rows, [row.n_words for row in gold]):
        log.warning(f"{error}; scored as it is, but `check` refuses it.")
    if len(rows) >= _LEAST_TO_TELL and {row.label for row in rows} == {0, 1} and "spans" not in rows[0].values:
        log.warning(f"Each label in {rows[0].source} is 0 or 1, and is scored as the index of the first machine word.")
    try:
        return [Answer.from_row(row) for row in rows]
    except DataError as fault:  # A prediction file may have any other keys, with meanings of its own.
        log.warning(f"{fault}; only this file's labels are scored.")
        return [Answer(row.label) for row in rows]


def read_answers(path: Path, gold: Sequence[Gold], against: str) -> list[Answer]:
    """A prediction file's answers in the gold rows' order."""
    return answers_of(align(read_predictions(path), [row.id for row in gold], source_name(path), against), gold)


def read_labels(path: Path, gold: Sequence[Gold], gold_path: Path) -> list[int]:
    return [answer.label for answer in read_answers(path, gold, source_name(gold_path))]
