"""The corpus of the published files.

A whole build takes minutes, so the slow checks run only where `SEMEVAL_C_CORPUS` names a built folder.
"""

import json
import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest
from toys import read_jsonl
from write_ties import find_ties, official_reviews

from semeval_c.corpus import pipeline, split
from semeval_c.corpus.fetch import fetch
from semeval_c.corpus.overlap import NgramIndex
from semeval_c.corpus.readers import pairs
from semeval_c.corpus.records import TABLES
from semeval_c.corpus.sources import SOURCES
from semeval_c.files.writing import digest

pytestmark = pytest.mark.real_data

PAIRED = [source.name for source in SOURCES if source.test_rows]
# The first digits of the SHA-256 of the test files that figures have been published on.
PUBLISHED = {
    "abstracts": "bb772547de39",
    "alta": "ecb13d13456b",
    "base-models": "aed2736834c4",
    "edited": "40ec17ae53ff",
    "essays": "a4bab98ff347",
    "fiction": "ce4c221ea5a1",
    "humanized": "a207c784525f",
    "joined": "4a90c9ab6d88",
    "learners": "0e7d2e84dcde",
    "literary": "67b680fb5a6d",
    "long": "74aa66de11bc",
    "news": "33b3d5008e83",
    "older": "c3bbbe5e8c3d",
    "originals": "fadf9cb47cc7",
    "paraphrased": "03b761d97453",
    "passages": "087f59479ec2",
    "personal": "e39e9fd03745",
    "perturbed": "42896c11364e",
    "polished": "cf746e768f10",
    "recent": "07d9706857ac",
    "rehearsal": "1d0c9b5ede02",
    "reviews": "6920333ccfa0",
    "stories": "0e1f723fb020",
    "students": "a9231a8d0a86",
    "whole": "3d3999f9ec8a",
}


@pytest.fixture(scope="module")
def mirror(real_data):
    if not (real_data / "sources").is_dir():
        pytest.skip("the real data has no sources/ folder")
    return str(real_data / "sources")


def read(mirror, *names):
    return [record for source in SOURCES if source.name in names for record in source.read(fetch(source, mirror))]


@pytest.fixture(scope="module")
def essays(mirror):
    """Without the essays' versions, which only training and the other files need."""
    return [replace(record, versions=[]) for record in read(mirror, "outfox", "openreview")]


def test_the_rehearsal_is_the_one_that_was_measured(essays):
    rows = pipeline.make_files(essays, split.read_ties())["test/rehearsal.jsonl"]
    assert (len(rows), digest(sorted((row["text"], row["label"]) for row in rows))[:12]) == (400, "ca1583109b88")


def test_the_reviews_that_the_task_has_too_are_recorded(mirror, real_data):
    found = official_reviews(mirror, real_data.glob("semeval/subtaskC_*.jsonl"))
    assert set() < found <= set(pairs.OFFICIAL_REVIEWS.read_text().split())


def test_every_twin_is_of_a_text_that_is_trained_on(mirror):
    keys = {row["key"].partition("#")[0] for row in read_jsonl(pipeline.TWINS)}
    records = read(mirror, *{key.partition(":")[0] for key in keys})
    assert set() < keys <= {f"{record.source}:{record.name}" for record in records if record.split == "train"}


@pytest.fixture(scope="module")
def built():
    if not (folder := os.environ.get("SEMEVAL_C_CORPUS")):
        pytest.skip("SEMEVAL_C_CORPUS names no built corpus")
    return Path(folder)


def rows_of(built, *patterns):
    return [row for pattern in patterns for path in built.glob(f"{pattern}.jsonl") for row in read_jsonl(path)]


def test_the_published_test_files_stay_as_they_are(built):
    files = json.loads((built / "corpus.json").read_text())["files"]
    assert {name: files[f"test/{name}.jsonl"]["sha256"][:12] for name in PUBLISHED} == PUBLISHED


def test_the_recorded_ties_and_continuations_are_those_of_the_sources(built, mirror):
    records = read(mirror, *PAIRED)
    assert find_ties(records) == split.read_ties()
    versions = (version for record in records for version in record.versions)
    joined = {version.text[-60:] for version in versions if version.author == "claude"}
    assert joined == {row["continuation"][-60:] for row in read_jsonl(TABLES / "continuations.jsonl")}


@pytest.mark.parametrize("side", ["test", "calibration"])
def test_each_kind_has_enough_texts_to_measure(built, side):
    for name in ("personal", "fiction"):
        human = [row for row in rows_of(built, f"{side}/{name}") if not row["spans"]]
        assert len(human) >= 300 and len({row["author"] for row in human}) >= 3
        assert len({row["group"] for row in human}) >= (90 if (side, name) == ("calibration", "personal") else 100)
    for name in ("fiction", "recent", "humanized", "older", "long"):
        made = Counter(row["made"] for row in rows_of(built, f"{side}/{name}"))
        assert min(made.values()) >= (150 if side == "test" else 50), name


def test_half_of_the_admission_essays_and_students_passages_set_the_threshold(built):
    pieces = {(row["source"], row["group"]) for row in rows_of(built, "calibration/polished")}
    assert Counter(source for source, _ in pieces) == {"admission-essays": 35, "creativity-eval": 75}


def test_training_has_no_held_out_text_and_its_unpaired_rows_not_ten_words_of_one(built):
    train = rows_of(built, "train/*")
    held = [row for row in rows_of(built, "test/*", "calibration/*") if not row.get("opening_trained")]
    assert not {row["group"] for row in held} & {row["group"] for row in train}
    runs = NgramIndex(row["text"] for row in held)
    sharing = [row for row in train if runs.shared_fraction(row["text"])]
    assert not [row for row in sharing if "author" in row or row["source"] not in PAIRED]
    shared = NgramIndex(row["text"] for row in sharing)
    for row in held:
        # Students quote the articles that they were set, in every split.
        assert shared.shared_fraction(row["text"]) <= (1 / 2 if row["source"] == "outfox" else 1 / 5), row["id"]


def test_no_test_text_is_in_the_official_files(built, real_data):
    official = NgramIndex(
        row["text"] for path in real_data.glob("semeval/subtaskC_*.jsonl") for row in read_jsonl(path)
    )
    assert max(official.shared_fraction(row["text"]) for row in rows_of(built, "test/*")) <= 1 / 5
