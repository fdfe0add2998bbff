"""Reading a gold file and a prediction file for scoring, with a warning for whatever would mislead.

`check.py` refuses the files that cannot be scored. What passes it may still give odd or missing numbers, such as a
label outside its text, and each such case is named here. The `Gold` rows and `Answer`s then go to `tally.py`.
"""

from collections.abc import Sequence
from pathlib import Path

from semeval_c.errors import DataError
from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.check import align, out_of_range, read_predictions
from semeval_c.files.jsonl import InputRow, read_rows, source_name
from semeval_c.files.labels import check_word_labels
from semeval_c.progress import log

# In fewer rows than this, labels that are all 0 or 1 could well be word indexes, and not subtask A's classes.
_LEAST_ROWS_TO_SUSPECT_CLASSES = 10
# The optional keys of a prediction, each with the measures that need it in every row.
_MEASURES_NEEDING = {
    "p_all_human": "AUROC and the true positive rates at fixed false positive rates are",
    "machine_found": "the share flagged is",
    "interval": "coverage is",
}


def gold_from_rows(rows: Sequence[InputRow]) -> list[Gold]:
    """Turn the rows of a gold file into `Gold`. Refuse a file that has no labels."""
    source = rows[0].source
    if all(row.values.get("label") is None for row in rows):
        raise DataError(f"{source} has no labels, so nothing can be scored against it; `check --against` takes it")
    gold = list(check_word_labels(map(Gold.from_row, rows), source))
    without_text = [row for row in rows if "text" not in row.values]
    if 0 < len(without_text) < len(rows):
        log.warning(without_text[0].error('no "text" field, though other rows have one; sentences are not scored.'))
    if error := out_of_range(rows, [row.n_words for row in gold]):
        log.warning(f"{error}; scored as it is.")
    return gold


def read_gold(path: Path) -> list[Gold]:
    return gold_from_rows(list(read_rows(path)))


def origin_fields(gold: Sequence[Gold]) -> list[str]:
    """Return those of the fields `domain` and `generator` that any gold row has."""
    return [field for field in ("domain", "generator") if any(row.fields.get(field) is not None for row in gold)]


def answers_from_rows(rows: Sequence[InputRow], gold: Sequence[Gold]) -> list[Answer]:
    """Turn the rows of a prediction file, which are in the gold rows' order, into `Answer`s."""
    if error := out_of_range(rows, [row.n_words for row in gold]):
        log.warning(f"{error}; scored as it is, but `check` refuses it.")
    only_0_and_1 = {row.label for row in rows} == {0, 1}
    if only_0_and_1 and len(rows) >= _LEAST_ROWS_TO_SUSPECT_CLASSES and "spans" not in rows[0].values:
        log.warning(f"Each label in {rows[0].source} is 0 or 1, and is scored as the index of the first machine word.")
    try:
        answers = [Answer.from_row(row) for row in rows]
    except DataError as fault:  # Another system's file may use our keys with other meanings.
        log.warning(f"{fault}; only this file's labels are scored.")
        return [Answer(row.label) for row in rows]
    for key, measures in _MEASURES_NEEDING.items():
        lacking = [row for row, answer in zip(rows, answers, strict=True) if getattr(answer, key) is None]
        if 0 < len(lacking) < len(rows):
            count = f"{len(lacking):,} of the {len(rows):,} rows"
            log.warning(lacking[0].error(f"{key} is null or absent (in {count}), so {measures} left out."))
    return answers


def warn_of_uneven_files(system: str, files: Sequence[Sequence[Answer]]) -> None:
    """Warn if only some of one system's prediction files, or runs, have a key that a measure needs in all."""
    for key, measures in _MEASURES_NEEDING.items():
        has_key = [any(getattr(answer, key) is not None for answer in answers) for answers in files]
        if any(has_key) and not all(has_key):
            count = f"{has_key.count(False)} of its {len(files)} prediction files"
            log.warning(f"{system} has no {key} in {count}, so {measures} left out where those count.")


def read_aligned_rows(path: Path, gold: Sequence[Gold], gold_name: str) -> list[InputRow]:
    """Read a prediction file's rows, in the gold rows' order."""
    return align(read_predictions(path), [row.id for row in gold], source_name(path), gold_name)


def read_answers(path: Path, gold: Sequence[Gold], gold_name: str) -> list[Answer]:
    """Read a prediction file's answers, in the gold rows' order."""
    return answers_from_rows(read_aligned_rows(path, gold, gold_name), gold)
