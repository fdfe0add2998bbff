"""The three sets with no machine text: OneStopEnglish, ELLIPSE and CLEAR."""

import csv
import io
import zipfile
from contextlib import closing
from pathlib import PurePosixPath

import openpyxl

from semeval_c.corpus.cleaning import clean
from semeval_c.corpus.originals import Files, Original

# Published in the repository's README.
_ELLIPSE_PASSWORD = b"ellipse_test"


def onestop(files: Files) -> list[Original]:
    """An article's levels are one text, so they cannot fall on two sides however little they share."""
    levels: dict[str, list[str]] = {}
    for name, path in files.items():
        article = PurePosixPath(name).stem.rpartition("-")[0].strip().lower()
        levels.setdefault(article, []).append(clean(path.read_text(encoding="utf-8-sig")))
    return [Original(" ".join(texts), "edited-news") for texts in levels.values()]


def ellipse(files: Files) -> list[Original]:
    (path,) = files.values()
    with zipfile.ZipFile(path) as archive:
        table = archive.read(archive.namelist()[0], pwd=_ELLIPSE_PASSWORD).decode()
    return [
        Original(clean(row["full_text"]), "learners", test_share=1, fields={"proficiency": float(row["Overall"])})
        for row in csv.DictReader(io.StringIO(table, newline=""))
    ]


def clear(files: Files) -> list[Original]:
    (path,) = files.values()
    with closing(openpyxl.load_workbook(path, read_only=True)) as book:
        header, *cells = book.worksheets[0].iter_rows(values_only=True)
    rows = (dict(zip(header, row, strict=False)) for row in cells)
    topics = {"Lit": "literature", "Info": "information"}
    return [
        Original(clean(row["Excerpt"]), "edited", 0.5, calibrates=True, fields={"topic": topics[row["Categ"]]})
        for row in rows
        if row.get("Excerpt")
    ]
