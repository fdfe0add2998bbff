"""Abstracts, peer reviews and encyclopedia articles by people whom the sets do not name."""

import csv
import io
import json
import re
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from pathlib import PurePosixPath

import openpyxl

from semeval_c.corpus.cleaning import clean
from semeval_c.corpus.originals import TABLES, Files, text_key
from semeval_c.corpus.pieces import ABSTRACTS, PEER_REVIEWS, WIKIPEDIA, Kind, Piece
from semeval_c.corpus.readers.pairs import evobench_version
from semeval_c.corpus.readers.paragraphs import prose
from semeval_c.files.jsonl import read_objects

# The keys of EvoBench's reviews that share ten words in a row with the task's dev or training rows.
OFFICIAL_REVIEWS = TABLES / "official-reviews.txt"
_QUESTION_AND_ANSWER = re.compile(r"\b(?:Question|Answer): ")
# Each file cuts an original to the length of its own version, so copies agree only this far.
_SAME_WORDS = 12


def _piece(paragraphs: Iterable[str], kind: Kind) -> Piece:
    text = prose(paragraphs)
    return Piece(text, kind, text_key(text), "unnamed")


def xquad(files: Files) -> list[Piece]:
    (path,) = files.values()
    articles = json.loads(path.read_bytes())["data"]
    return [_piece((paragraph["context"] for paragraph in article["paragraphs"]), WIKIPEDIA) for article in articles]


def pubmedqa(files: Files) -> list[Piece]:
    (path,) = files.values()
    return [_piece([*row["CONTEXTS"], row["LONG_ANSWER"]], ABSTRACTS) for row in json.loads(path.read_bytes()).values()]


def scitldr(files: Files) -> list[Piece]:
    return [_piece(row.values["source"], ABSTRACTS) for path in files.values() for row in read_objects(path)]


def f1000rd(files: Files) -> list[Piece]:
    (path,) = files.values()
    reviews: dict[str, list[str]] = {}
    for row in csv.DictReader(io.StringIO(path.read_text(encoding="utf-8"), newline="")):
        if row["prag"] != "Structure":
            reviews.setdefault(row["review_id"], []).append(row["review_text"])
    return [_piece(sentences, PEER_REVIEWS) for sentences in reviews.values()]


def openreview(files: Files) -> list[Piece]:
    """The rehearsal's reviews. They are not cleaned, as the task's own are not."""
    (path,) = files.values()
    with closing(openpyxl.load_workbook(path, read_only=True)) as book:
        header, *rows = book.worksheets[0].iter_rows(values_only=True)
    reviews = dict.fromkeys(" ".join(str(row[header.index("review")]).split()) for row in rows)
    return [Piece(text, PEER_REVIEWS, text_key(text), "unnamed", side="test") for text in reviews]


def short_pairs(files: Files) -> list[Piece]:
    """EvoBench's openings of peer reviews and its answers to medical questions, each with its continuations."""
    found: dict[str, Piece] = {}
    for name, path in files.items():
        domain, model = PurePosixPath(name).name.removesuffix(".raw_data.json").lower().split("_", 1)
        lists, kind = json.loads(path.read_bytes()), PEER_REVIEWS if domain == "peerread" else ABSTRACTS
        for pair in zip(lists["original"], lists["sampled"], strict=True):
            human, machine = (" ".join(_QUESTION_AND_ANSWER.sub("", text).split()) for text in pair)
            key = text_key(" ".join(human.split()[:_SAME_WORDS]))
            piece = found.get(key, Piece(human, kind, key, "unnamed"))
            version = replace(evobench_version(name, model), text=machine, cut_short=True)
            found[key] = replace(
                piece, text=max(piece.text, human, key=len), continuations=(*piece.continuations, version)
            )
    return [replace(piece, text=clean(piece.text)) for piece in found.values()]


def evobench_short(files: Files) -> list[Piece]:
    official = set(OFFICIAL_REVIEWS.read_text().split())
    return [piece for piece in short_pairs(files) if piece.group not in official]
