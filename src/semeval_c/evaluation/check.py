"""Reading prediction files, and refusing those that the competition should refuse."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from semeval_c.errors import DataError
from semeval_c.evaluation.answers import DETAILS
from semeval_c.files.jsonl import (
    DECODING,
    Row,
    brief,
    id_key,
    parse_bytes,
    parse_rows,
    read_bytes,
    read_rows,
    source_name,
    with_unique_ids,
)
from semeval_c.files.official import SUBMISSION_NAME
from semeval_c.files.sheets import ZIP, is_jsonl, parse_csv, whole_cell
from semeval_c.text.document import Id


def _parse_zip(data: bytes, source: str) -> list[Row]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if SUBMISSION_NAME not in archive.namelist():
                names = brief(archive.namelist())
                raise DataError(f"{source} must hold {SUBMISSION_NAME} at its root, in no folder; it has {names}")
            with io.TextIOWrapper(archive.open(SUBMISSION_NAME), **DECODING) as stream:
                return list(parse_rows(stream, f"{source}:{SUBMISSION_NAME}"))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise DataError(f"{source} is not a readable zip file: {error}") from None


def _from_cells(row: Row) -> Row:
    """A CSV row with the values that a JSONL row would have. What cannot be read is left for `Answer` to name."""
    if (label := whole_cell(row.values["label"])) is None:
        raise row.error(f"label {brief(row.values['label'])} is not a word index (a whole number)")
    values = {"id": row.values["id"], "label": label}
    for name in DETAILS:
        if cell := row.values.get(name, "").strip():
            values[name] = cell
            with suppress(ValueError, RecursionError):
                # pandas saves a list as Python spells it, and some countries write a decimal comma.
                spelt = cell.replace("'", '"') if cell.startswith("[") else cell.replace(",", ".").lower()
                values[name] = json.loads(spelt)
    return replace(row, values=values)


def by_id(rows: Iterable[Row]) -> dict[str, Row]:
    return {id_key(row.id): row for row in with_unique_ids(rows)}


def read_predictions(path: Path, *, csv: bool = True) -> dict[str, Row]:
    """The rows by id of a JSONL file, an upload or, unless it must be fit to upload, a CSV file."""
    data, source = read_bytes(path), source_name(path)
    if path.suffix.lower() == ".zip" or (data.startswith(ZIP) and path.suffix.lower() != ".xlsx"):
        return by_id(_parse_zip(data, source))
    if not csv or is_jsonl(data, path):
        return by_id(parse_bytes(data, source))
    if not (rows := by_id(map(_from_cells, parse_csv(data, source, ("id", "label"), DETAILS)))):
        raise DataError(f"{source} has no rows")
    return rows


def _some(ids: Sequence[Id | None]) -> str:
    return ", ".join(map(brief, ids[:5])) + (", ..." if len(ids) > 5 else "")


def align(predictions: Mapping[str, Row], ids: Sequence[Id | None], path: object, against: object) -> list[Row]:
    """The prediction for each id, in order. Every id must have one, and no other may."""
    keys = {id_key(row_id): row_id for row_id in ids}
    missing = [row_id for key, row_id in keys.items() if key not in predictions]
    unknown = [row.id for key, row in predictions.items() if key not in keys]
    if len(missing) == len(keys):
        raise DataError(f"{path} shares no id with {against}. Are these another split's predictions?")
    faults = []
    if missing:
        faults.append(f"is missing {len(missing):,} of the {len(keys):,} ids in {against}: {_some(missing)}")
    if unknown:
        faults.append(f"has {len(unknown):,} unknown id(s), not in {against}: {_some(unknown)}")
    if faults:
        raise DataError(f"{path} " + "; and it ".join(faults))
    return [predictions[key] for key in keys]


def out_of_range(rows: Sequence[Row], lengths: Sequence[int | None]) -> DataError | None:
    """The complaint about labels below 0, or past the end of a text whose length is known."""
    pairs = zip(rows, lengths, strict=True)
    bad = [(row, n) for row, n in pairs if row.label < 0 or (n is not None and row.label > n)]
    if not bad:
        return None
    row, n = bad[0]
    where = "below 0" if row.label < 0 else f"past the end of its text of {n} words"
    others = f" ({len(bad):,} labels are outside their texts)" if len(bad) > 1 else ""
    return row.error(f"label {row.label} is {where}{others}")


def check(path: Path, against: Path | None = None) -> int:
    """Raise `DataError` unless this is a valid submission, for `against`'s texts if given. Returns its rows."""
    predictions = read_predictions(path, csv=False)
    rows = list(predictions.values())
    lengths: list[int | None] = [None] * len(rows)
    if against is not None:
        known = {r.id: r.document(None).n_words if "text" in r.values else None for r in read_rows(against)}
        rows, lengths = align(predictions, list(known), source_name(path), source_name(against)), list(known.values())
    if error := out_of_range(rows, lengths):
        raise error
    return len(rows)
