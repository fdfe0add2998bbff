"""Reading prediction files, and refusing those that the competition should refuse."""

import io
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

from semeval_c.data.jsonl import DECODING, Row, brief, id_key, parse_rows, read_rows, with_unique_ids
from semeval_c.data.official import SUBMISSION_NAME
from semeval_c.errors import DataError
from semeval_c.files import require_file
from semeval_c.text.document import Id


def _read_zip(path: Path) -> list[Row]:
    require_file(path)
    try:
        with zipfile.ZipFile(path) as archive:
            if SUBMISSION_NAME not in archive.namelist():
                names = brief(archive.namelist())
                raise DataError(f"{path} must hold {SUBMISSION_NAME} at its root, in no folder; it has {names}")
            with io.TextIOWrapper(archive.open(SUBMISSION_NAME), **DECODING) as stream:
                return list(with_unique_ids(parse_rows(stream, f"{path}:{SUBMISSION_NAME}")))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise DataError(f"{path} is not a readable zip file: {error}") from None


def read_predictions(path: Path) -> dict[str, Row]:
    """A JSONL file's or an upload's rows by id. Each has a whole number for a label."""
    rows = _read_zip(path) if path.suffix.lower() == ".zip" else read_rows(path)
    return {id_key(row.id): Row(row.source, row.line, {"id": row.id, "label": row.label}) for row in rows}


def _some(ids: Sequence[Id | None]) -> str:
    return ", ".join(map(brief, ids[:5])) + (", ..." if len(ids) > 5 else "")


def align(predictions: Mapping[str, Row], ids: Sequence[Id | None], path: Path, against: Path) -> list[Row]:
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
    predictions = read_predictions(path)
    rows = list(predictions.values())
    lengths: list[int | None] = [None] * len(rows)
    if against is not None:
        known = {r.id: r.document(None).n_words if "text" in r.values else None for r in read_rows(against)}
        rows, lengths = align(predictions, list(known), path, against), list(known.values())
    if error := out_of_range(rows, lengths):
        raise error
    return len(rows)
