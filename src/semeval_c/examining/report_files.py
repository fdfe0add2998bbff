"""Recognises the files of a report that `detect` wrote, so that one kept in a class's folder is not taken for essays.

This decides only what is examined. What may be replaced is decided by `files/outputs.py`.
"""

from pathlib import Path, PurePath

from semeval_c.files.records import RECORD_NAME

# The overview and the spreadsheet in the folder of `detect --out`, and that spreadsheet's header.
INDEX = "index.html"
SHEET = "summary.csv"
COLUMNS = [
    *("file", "verdict", "passages", "machine_share", "p_all_human", "prose_words", "note", "page"),
    *("sha256", "model", "model_sha256", "threshold", "version", "date"),
]

# `templates/page.html` puts this tag within a page's first `_OPENING_BYTES`.
_GENERATOR_TAG = b'<meta name="generator" content="semeval-c detect"'
_OPENING_BYTES = 1024


def is_report(name: str, data: bytes) -> bool:
    """Return whether a file is a page, the summary or the record of a report, given its name and its first bytes."""
    file_name = PurePath(name).name
    opening = data[:_OPENING_BYTES]
    if file_name == SHEET:
        return ",".join(COLUMNS[:3]).encode() in opening
    if file_name == RECORD_NAME:
        return True
    return opening.lstrip().lower().startswith(b"<!doctype html") and _GENERATOR_TAG in opening


def is_report_file(path: Path) -> bool:
    """Return whether a file on disk belongs to a report."""
    try:
        with path.open("rb") as stream:
            return is_report(path.name, stream.read(_OPENING_BYTES))
    except OSError:
        return False  # Reading it as an essay fails in the same way, and so it is listed with the cause.
