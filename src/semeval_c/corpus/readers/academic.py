"""Reads the unpaired sources of scientific abstracts, peer reviews and encyclopedia articles, all human-written."""

import csv
import io
import json

from semeval_c.corpus.readers.loading import json_lines, only_file, sheet_rows
from semeval_c.corpus.readers.paragraphs import prose
from semeval_c.corpus.records import Files, Record


def xquad(files: Files) -> list[Record]:
    """Read XQuAD's Wikipedia paragraphs, an article a record."""
    articles = json.loads(only_file(files).read_bytes())["data"]
    return [Record(prose(part["context"] for part in article["paragraphs"])) for article in articles]


def pubmedqa(files: Files) -> list[Record]:
    """Read PubMedQA's medical abstracts, each with its conclusion put back."""
    rows = json.loads(only_file(files).read_bytes()).values()
    return [Record(prose([*row["CONTEXTS"], row["LONG_ANSWER"]])) for row in rows]


def scitldr(files: Files) -> list[Record]:
    """Read SciTLDR's computer-science abstracts."""
    return [Record(prose(row["source"])) for row in json_lines(*files.values())]


def f1000rd(files: Files) -> list[Record]:
    """Read F1000RD's peer reviews, which have a row for each sentence, without their headings."""
    reviews: dict[str, list[str]] = {}
    for row in csv.DictReader(io.StringIO(only_file(files).read_text(encoding="utf-8"), newline="")):
        if row["prag"] != "Structure":
            reviews.setdefault(row["review_id"], []).append(row["review_text"])
    return [Record(prose(sentences)) for sentences in reviews.values()]


def openreview(files: Files) -> list[Record]:
    """Read the reviews of ICLR 2017 that the proxy test sets open with. Like the task's, they are not cleaned."""
    reviews = dict.fromkeys(" ".join(str(row["review"]).split()) for row in sheet_rows(only_file(files)))
    return [Record(text, published=text) for text in reviews]
