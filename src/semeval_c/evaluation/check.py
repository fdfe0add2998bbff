"""Reading prediction files, and the format check that refuses what the competition should refuse.

A prediction file is JSONL, CSV, or the upload's zip. Its rows are matched to the gold rows by id. `check` is what the
command `check` and format_checker.py run; `reading.py` reads its files through the same functions.
"""

import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from semeval_c.errors import DataError
from semeval_c.evaluation.answers import DETAILS, WORD_LOGITS
from semeval_c.files.jsonl import (
    DECODING,
    InputRow,
    id_key,
    parse_bytes,
    parse_rows,
    quote_briefly,
    read_bytes,
    read_rows,
    source_name,
    with_unique_ids,
)
from semeval_c.files.official import SUBMISSION_NAME
from semeval_c.files.sheets import ZIP, cell_to_int, is_jsonl, parse_csv
from semeval_c.text.document import Id

# How many of the wrong ids a message names, which is enough to see a pattern.
_IDS_SHOWN = 5
_OPTIONAL_COLUMNS = (*DETAILS, WORD_LOGITS)


def _parse_zip(data: bytes, source: str) -> list[InputRow]:
    """Return the rows of the one prediction file that an upload must hold."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if SUBMISSION_NAME not in archive.namelist():
                names = quote_briefly(archive.namelist())
                raise DataError(f"{source} must hold {SUBMISSION_NAME} at its root, in no folder; it has {names}")
            with io.TextIOWrapper(archive.open(SUBMISSION_NAME), **DECODING) as stream:
                return list(parse_rows(stream, f"{source}:{SUBMISSION_NAME}"))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise DataError(f"{source} is not a readable zip file: {error}") from None


def _parse_cell(cell: str) -> object:
    """Return the JSON value that a CSV cell spells, or else the cell itself, for `Answer` to complain of."""
    # pandas saves a list as Python spells it, and some countries write a decimal comma.
    as_json = cell.replace("'", '"') if cell.startswith("[") else cell.replace(",", ".").lower()
    try:
        return json.loads(as_json)
    except (ValueError, RecursionError):
        return cell


def _typed_csv_row(row: InputRow) -> InputRow:
    """Give a CSV row, whose cells are all strings, the values that a JSONL row would have."""
    label = cell_to_int(row.values["label"])
    if label is None:
        raise row.error(f"label {quote_briefly(row.values['label'])} is not a word index (a whole number)")
    cells = {key: row.values.get(key, "").strip() for key in _OPTIONAL_COLUMNS}
    details = {key: _parse_cell(cell) for key, cell in cells.items() if cell}
    return replace(row, values={"id": row.values["id"], "label": label, **details})


def by_id(rows: Iterable[InputRow]) -> dict[str, InputRow]:
    """Index rows by their id as a string, so that 1 matches "1". Refuse an id that is there twice."""
    return {id_key(row.id): row for row in with_unique_ids(rows)}


def read_predictions(path: Path, *, csv: bool = True) -> dict[str, InputRow]:
    """Read a prediction file's rows, by id. Pass `csv=False` where the file must be fit to upload."""
    data = read_bytes(path)
    source = source_name(path)
    suffix = path.suffix.lower()
    if suffix == ".zip" or (data.startswith(ZIP) and suffix != ".xlsx"):
        return by_id(_parse_zip(data, source))
    if not csv or is_jsonl(data, path):
        return by_id(parse_bytes(data, source))
    rows = by_id(map(_typed_csv_row, parse_csv(data, source, ("id", "label"), _OPTIONAL_COLUMNS)))
    if not rows:
        raise DataError(f"{source} has no rows")
    return rows


def _first_ids(ids: Sequence[Id | None]) -> str:
    return ", ".join(map(quote_briefly, ids[:_IDS_SHOWN])) + (", ..." if len(ids) > _IDS_SHOWN else "")


def align(
    predictions: Mapping[str, InputRow], gold_ids: Sequence[Id | None], name: str, gold_name: str
) -> list[InputRow]:
    """Return the prediction for each gold id, in order. Refuse missing ids, which would flatter, and unknown ones."""
    wanted = {id_key(gold_id): gold_id for gold_id in gold_ids}
    missing = [gold_id for key, gold_id in wanted.items() if key not in predictions]
    unknown = [row.id for key, row in predictions.items() if key not in wanted]
    if len(missing) == len(wanted):
        raise DataError(f"{name} shares no id with {gold_name}. Are these another split's predictions?")
    faults = []
    if missing:
        faults.append(f"is missing {len(missing):,} of the {len(wanted):,} ids in {gold_name}: {_first_ids(missing)}")
    if unknown:
        faults.append(f"has {len(unknown):,} unknown id(s), not in {gold_name}: {_first_ids(unknown)}")
    if faults:
        raise DataError(f"{name} " + "; and it ".join(faults))
    return [predictions[key] for key in wanted]


def out_of_range(rows: Sequence[InputRow], word_counts: Sequence[int | None]) -> DataError | None:
    """Return an error if any label is below 0, or past the end of a text whose length is known."""
    outside = [
        (row, n_words)
        for row, n_words in zip(rows, word_counts, strict=True)
        if row.label < 0 or (n_words is not None and row.label > n_words)
    ]
    if not outside:
        return None
    row, n_words = outside[0]
    where = "below 0" if row.label < 0 else f"past the end of its text of {n_words} words"
    count = f" ({len(outside):,} labels are outside their texts)" if len(outside) > 1 else ""
    return row.error(f"label {row.label} is {where}{count}")


def check(path: Path, against: Path | None = None) -> int:
    """Return a submission's number of rows, or raise `DataError`. With `against`, it must answer that file's texts."""
    predictions = read_predictions(path, csv=False)
    rows = list(predictions.values())
    word_counts: list[int | None] = [None] * len(rows)
    if against is not None:
        by_text = {row.id: row.document(None).n_words if "text" in row.values else None for row in read_rows(against)}
        rows = align(predictions, list(by_text), source_name(path), source_name(against))
        word_counts = list(by_text.values())
    if error := out_of_range(rows, word_counts):
        raise error
    return len(rows)
