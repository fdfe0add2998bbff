"""Recognising the reports of `detect`, so that those in a class's folder are not listed as essays.

This decides only what is examined. What may be replaced is decided by `files/outputs.py`.
"""

from pathlib import Path, PurePath

from semeval_c.files.records import RECORD_NAME

INDEX = "index.html"
SHEET = "summary.csv"
COLUMNS = [
    *("file", "verdict", "passages", "machine_share", "p_all_human", "prose_words", "note", "page"),
    *("sha256", "model", "model_sha256", "threshold", "version", "date"),
]

# Every page declares this near the start of its head.
_GENERATOR_TAG = b'<meta name="generator" content="semeval-c detect"'
_OPENING_BYTES = 1024


def is_report(name: str, data: bytes) -> bool:
    """Return whether a file is a page, the summary or the record of a report, given its name and its first bytes."""
    file = PurePath(name)
    opening = data[:_OPENING_BYTES]
    if file.name == SHEET:
        return ",".join(COLUMNS[:3]).encode() in opening
    if file.name == RECORD_NAME:
        return True
    return opening.lstrip().lower().startswith(b"<!doctype html") and _GENERATOR_TAG in opening


def is_report_file(path: Path) -> bool:
    try:
        with path.open("rb") as stream:
            return is_report(path.name, stream.read(_OPENING_BYTES))
    except OSError:
        return False  # Reading it fails in the same way, and so it is listed with the cause.
