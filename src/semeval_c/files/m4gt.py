"""M4GT-Bench (Wang et al., 2024) publishes the task's files with their test labels, under other names.

Its layout is known from other people's loaders only, so its way of counting is checked each time against dev rows.
"""

from pathlib import Path
from typing import Any

from semeval_c.errors import DataError
from semeval_c.files.jsonl import read_documents, read_objects, to_row, whole_number
from semeval_c.files.writing import digest
from semeval_c.text.document import Document

DRIVE_FOLDER = "1xC-n5hHiXmaCLmA0q3p8Cbyd7Dk0dpDE"
FILES = {
    "subtaskC_train_dev.jsonl": "1n2fgT071bgnHJVJG4syP_ZSI6GaqmlBt",
    "subtaskC_test.jsonl": "1e6a5GgyFEiVMkTUx_K3lN1zGsMhF58uC",
}
_BOUNDARY = "human_end_boundary"
# Some of the official dev labels, by `key` of their texts.
DEV_LABELS = {
    "3828eb6976a6": 94,
    "a5a1afa62818": 10,
    "3510d5b895ea": 38,
    "95e92933f1b1": 18,
    "c8263385f6ad": 111,
    "c3b5c88a24be": 0,
    "37959bc1a1ce": 0,
    "4c4b05798eb2": 63,
}


def key(text: str) -> str:
    return digest(text)[:12]


def read(path: Path) -> dict[str, int]:
    """The boundary of each text, as M4GT-Bench counts it."""
    found = {}
    for row in read_objects(path):
        text, boundary = row.required("text"), whole_number(row.required(_BOUNDARY))
        if not isinstance(text, str) or boundary is None:
            raise row.error(f"needs a text and a whole number in {_BOUNDARY}")
        found[text] = boundary
    return found


def _shift(train_dev: Path) -> int:
    """What to add to its boundaries: 0 if they name the first machine word, and 1 if the last human one."""
    shifts = {DEV_LABELS[key(text)] - given for text, given in read(train_dev).items() if key(text) in DEV_LABELS}
    if len(shifts) != 1 or not shifts <= {-1, 0, 1}:
        raise DataError(f"M4GT-Bench's {_BOUNDARY} cannot be squared with the official dev labels, so it is not used")
    return shifts.pop()


def gold_rows(train_dev: Path, test: Path, official_test: Path | None) -> list[dict[str, Any]]:
    """With the ids and in the order of the official test file, where there is one."""
    shift, boundaries = _shift(train_dev), read(test)
    if official_test:
        texts = [(document.id, document.text) for document in read_documents(official_test, "ignored")]
    else:
        texts = list(enumerate(row.values["text"] for row in read_objects(test)))
    if absent := sum(text not in boundaries for _, text in texts):
        raise DataError(f"M4GT-Bench lacks {absent:,} of the texts in {official_test}, so it cannot give their labels")
    return [to_row(Document(text, row_id, boundaries[text] + shift)) for row_id, text in texts]
