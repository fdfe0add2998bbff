"""What `detect`'s own files look like: these alone it may replace, and does not take for essays."""

import csv
from pathlib import Path

from semeval_c.files.outputs import Form, opening

_FIRST_COLUMNS = ["file", "verdict", "passages", "machine_share", "p_all_human", "prose_words", "note", "page"]
COLUMNS = _FIRST_COLUMNS

# The first release's pages name no generator, and are known by their style sheet.
PAGE = opening(
    "a page that detect wrote",
    rb'\s*<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
    rb'(<meta name="generator" content="semeval-c detect">|.*\n  \.finding \+ \.finding, table ~ .*</style>)',
)


def _is_summary(path: Path) -> bool:
    """One to which a teacher has added a column of marks is the teacher's."""
    with path.open(encoding="utf-8-sig", newline="") as stream:
        try:
            header, *rows = csv.reader(stream)
        except csv.Error:
            return False
    return header in (COLUMNS, _FIRST_COLUMNS) and all(len(row) == len(header) for row in rows)


SUMMARY = Form("a summary that detect wrote", _is_summary)
