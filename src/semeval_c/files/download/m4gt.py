"""Takes the task's test labels from M4GT-Bench (Wang et al., 2024), which publishes the same texts in another layout.

That layout is known only from other people's loaders. So its way of counting words is checked each time, against dev
rows, which both copies hold.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from semeval_c.errors import DataError
from semeval_c.files.jsonl import InputRow, read_documents, read_objects, to_row, whole_number
from semeval_c.files.writing import digest
from semeval_c.text.document import Document, Id


@dataclass(frozen=True)
class M4gtFile:
    """One of the two files on Google Drive. Each has its own name for the field with the text."""

    name: str
    drive_id: str
    text_field: str


DRIVE_FOLDER = "1xC-n5hHiXmaCLmA0q3p8Cbyd7Dk0dpDE"
TRAIN_DEV = M4gtFile("subtaskC_train_dev.jsonl", "1n2fgT071bgnHJVJG4syP_ZSI6GaqmlBt", "mixed_review")
TEST = M4gtFile("subtaskC_test.jsonl", "1e6a5GgyFEiVMkTUx_K3lN1zGsMhF58uC", "mixed_text")
_BOUNDARY = "human_end_boundary"
# This field holds the domain and the generator, joined by an underscore.
_DOMAIN_MODEL = "domain_model"
# The first file also has other generators' rows, which the task did not use.
_OFFICIAL_DOMAIN_MODEL = "peerread_chatgpt"
# A few of the official dev labels, by the `text_key` of their texts, for a user who lacks the dev file.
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


def text_key(text: str) -> str:
    return digest(text)[:12]


def _text_and_boundary(row: InputRow, file: M4gtFile) -> tuple[str, int]:
    text = row.required(file.text_field)
    boundary = whole_number(row.required(_BOUNDARY))
    if not isinstance(text, str) or boundary is None:
        raise row.error(f"needs a text in {file.text_field} and a whole number in {_BOUNDARY}")
    return text, boundary


def official_rows(path: Path, file: M4gtFile) -> Iterator[InputRow]:
    """Yield the rows that the task also has, each checked for its text and its boundary."""
    for row in read_objects(path):
        if file is TEST or row.values.get(_DOMAIN_MODEL, _OFFICIAL_DOMAIN_MODEL) == _OFFICIAL_DOMAIN_MODEL:
            _text_and_boundary(row, file)
            yield row


def _label_offset(train_dev: Path, official_dev: Path | None) -> int:
    """Return what to add to M4GT's boundaries: 0 if they name the first machine word, 1 if the last human one."""
    dev_labels = dict(DEV_LABELS)
    if official_dev:
        dev_labels |= {text_key(document.text): document.gold for document in read_documents(official_dev, "required")}
    offsets = set()
    for row in official_rows(train_dev, TRAIN_DEV):
        text, boundary = _text_and_boundary(row, TRAIN_DEV)
        if text_key(text) in dev_labels:
            offsets.add(dev_labels[text_key(text)] - boundary)
    if len(offsets) != 1 or not offsets <= {-1, 0, 1}:
        raise DataError(f"M4GT-Bench's {_BOUNDARY} cannot be squared with the official dev labels, so it is not used")
    return offsets.pop()


def _gold_row(row: InputRow, row_id: Id | None, offset: int) -> dict[str, Any]:
    """Return one of M4GT-Bench's test rows in our format, with its domain and generator."""
    text, boundary = _text_and_boundary(row, TEST)
    domain, _, generator = str(row.values.get(_DOMAIN_MODEL, "")).partition("_")
    fields = {"domain": domain, "generator": generator} if generator else {}
    try:
        return to_row(Document(text, row_id, boundary + offset, fields))
    except DataError as error:
        raise DataError(f"M4GT-Bench's {TEST.name}, line {row.line}: {error}") from None


def gold_rows(
    train_dev: Path, test: Path, official_dev: Path | None, official_test: Path | None
) -> list[dict[str, Any]]:
    """Return the labelled test rows, with the ids and order of the official test file, or else numbered from 0."""
    offset = _label_offset(train_dev, official_dev)
    rows = list(official_rows(test, TEST))
    if official_test is None:
        return [_gold_row(row, number, offset) for number, row in enumerate(rows)]
    rows_by_text: dict[str, deque[InputRow]] = defaultdict(deque)
    for row in rows:
        rows_by_text[row.values[TEST.text_field]].append(row)
    documents = list(read_documents(official_test, "ignored"))
    absent = sum(document.text not in rows_by_text for document in documents)
    if absent:
        raise DataError(f"M4GT-Bench lacks {absent:,} of the texts in {official_test}, so it cannot give their labels")
    gold = []
    for document in documents:
        same_text = rows_by_text[document.text]
        gold.append(_gold_row(same_text[0], document.id, offset))
        same_text.rotate(-1)  # A text that occurs twice may have two labels, which are taken in the file's order.
    return gold
