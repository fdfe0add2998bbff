"""Reads the three sources that have no machine text but may share texts with paired ones, and so are split with them.

They are OneStopEnglish (edited news), ELLIPSE (essays by learners of English) and CLEAR (excerpts of published prose).
"""

import csv
import io
import zipfile
from pathlib import PurePosixPath

from semeval_c.corpus.cleaning import clean
from semeval_c.corpus.readers.loading import only_file, sheet_rows
from semeval_c.corpus.records import Files, Record

# Published in the repository's README.
_ELLIPSE_PASSWORD = b"ellipse_test"


def onestop(files: Files) -> list[Record]:
    """Read OneStopEnglish. An article's reading levels are one record, so that they cannot fall in two splits."""
    levels: dict[str, list[str]] = {}
    for name, path in files.items():
        article = PurePosixPath(name).stem.rpartition("-")[0].strip().lower()
        levels.setdefault(article, []).append(clean(path.read_text(encoding="utf-8-sig")))
    return [Record(" ".join(texts), "edited-news") for texts in levels.values()]


def ellipse(files: Files) -> list[Record]:
    """Read ELLIPSE, all for the test split. It keeps nothing about the writers but their proficiency."""
    with zipfile.ZipFile(only_file(files)) as archive:
        table = archive.read(archive.namelist()[0], pwd=_ELLIPSE_PASSWORD).decode()
    return [
        Record(clean(row["full_text"]), "learners", test_share=1, fields={"proficiency": float(row["Overall"])})
        for row in csv.DictReader(io.StringIO(table, newline=""))
    ]


def clear(files: Files) -> list[Record]:
    """Read CLEAR, half for the test split and half for calibration."""
    topics = {"Lit": "literature", "Info": "information"}
    return [
        Record(clean(row["Excerpt"]), "edited", test_share=0.5, calibrates=True, fields={"topic": topics[row["Categ"]]})
        for row in sheet_rows(only_file(files))
        if row.get("Excerpt")
    ]
