"""What `detect`'s own files look like: these alone it may replace, and does not take for essays."""

import csv
import re
from pathlib import Path

from semeval_c.files.outputs import Form, opening

_FIRST_COLUMNS = ["file", "verdict", "passages", "machine_share", "p_all_human", "prose_words", "note", "page"]
COLUMNS = [*_FIRST_COLUMNS, "sha256", "model", "model_sha256", "threshold", "version", "date"]

# The first release's pages name no generator, and are known by their style sheet.
_PAGE = (
    rb'\s*<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
    rb'(<meta name="generator" content="semeval-c detect">|.*\n  \.finding \+ \.finding, table ~ .*</style>)'
)
_OWN = re.compile(rb"%b|(\xef\xbb\xbf)?%b" % (_PAGE, ",".join(_FIRST_COLUMNS).encode()), re.DOTALL)
_OPENING_BYTES = 8192


def _is_summary(path: Path) -> bool:
    """One to which a teacher has added a column of marks is the teacher's."""
    with path.open(encoding="utf-8-sig", newline="") as stream:
        try:
            header, *rows = csv.reader(stream)
        except csv.Error:
            return False
    return header in (COLUMNS, _FIRST_COLUMNS) and all(len(row) == len(header) for row in rows)


PAGE = opening("a page that detect wrote", _PAGE)
SUMMARY = Form("a summary that detect wrote", _is_summary)


def is_report(data: bytes) -> bool:
    return _OWN.match(data, endpos=_OPENING_BYTES) is not None


def is_report_file(path: Path) -> bool:
    try:
        with path.open("rb") as stream:
            return is_report(stream.read(_OPENING_BYTES))
    except OSError:
        return False  # Reading it fails in the same way, and so it is listed with the cause.
