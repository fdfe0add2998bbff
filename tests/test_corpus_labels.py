"""Cleaning, finding a machine's own words, joining texts, and the split."""

import os
import pickle
import re
from random import Random

import numpy as np
import pytest
from toy_sources import continued, is_machine, prose
from write_ties import read_sources

from semeval_c.corpus import build, mixing, scored_side, split
from semeval_c.corpus.aligning import align, spellings
from semeval_c.corpus.cleaning import clean
from semeval_c.corpus.originals import TABLES, Original, Version
from semeval_c.corpus.readers import outfox
from semeval_c.corpus.rows import Maker
from semeval_c.corpus.sources import SOURCES
from semeval_c.errors import DataError
from semeval_c.files.jsonl import read_documents, read_objects
from semeval_c.text.document import Document

HUMAN = Document(prose("original", 300))
MACHINE = prose("version", 120, machine=True)


def opening(words):
    return " ".join(HUMAN.words[:words])


@pytest.mark.parametrize(
    ("published", "cleaned"),
    [
        ("`` I do n't know , '' she said . <newline> It 's late", "\"I don't know,\" she said. It's late"),
        ("## Plan\n\n- **Bold** and _soft_ words\n2. Next", "Plan Bold and soft words Next"),
        ('They lost.The coach left."It\'s over," he said', 'They lost. The coach left. "It\'s over," he said'),
        ("It cost Â£5—a “fair” price -- in 1990–91", 'It cost £5 - a "fair" price - in 1990-91'),
        ("Good soup. \\n\\nBad bread. nnWe left", "Good soup. Bad bread. We left"),
        ("Use U.S. data, e.g. 3.5% of o'clock", "Use U.S. data, e.g. 3.5% of o'clock"),
    ],
)
def test_typography_is_folded(published, cleaned):
    assert clean(published) == cleaned


@pytest.mark.parametrize(
    ("answer", "joint"),
    [
        (f"{opening(22)} {MACHINE}", 22),
        (f"Here's a story on that:\n\n{opening(22)} {MACHINE}", 22),
        (f"{opening(22)} **A Title**\n\n{opening(22)} {MACHINE}", 22),
        (f"{opening(40)} {MACHINE}", 40),
        (f"{opening(10)} an edit {' '.join(HUMAN.words[11:30])} {MACHINE}", 30),
    ],
    ids=["plain", "remark", "prompt repeated", "original's next words", "prompt edited"],
)
def test_a_continuation_starts_where_its_copying_ends(answer, joint):
    written = align(HUMAN, Version(answer, "toy", "continuation"))
    assert (written.joint, written.document.text) == (joint, MACHINE)


@pytest.mark.parametrize(
    "answer",
    [
        f"Sure! Here is a rewrite:\n\n{MACHINE}",
        f"Title: A Day Out\n\n{MACHINE} Let me know if you want more.",
        f"{MACHINE} {opening(30)} {MACHINE}",
        f"{MACHINE} Zcut off in the",
    ],
    ids=["remark", "title and offer", "long copy", "cut short"],
)
def test_a_rewrite_keeps_only_the_machines_own_sentences(answer):
    written = align(HUMAN, Version(answer, "toy", "rewrite"))
    assert (written.joint, written.document.text) == (None, MACHINE)


def test_a_light_edit_or_a_refusal_is_no_machine_text():
    edited = " ".join("zword" if index % 8 == 7 else word for index, word in enumerate(HUMAN.words))
    for answer in (edited, HUMAN.text, f"I cannot rewrite this. {MACHINE}", ""):
        assert align(HUMAN, Version(answer, "toy", "rewrite")) is None


@pytest.mark.parametrize("position", mixing.LAYOUTS)
def test_human_twins_have_the_same_joints_and_lengths(position):
    shape, machine, lengths = mixing.Shape(30, 80, 40), Document(prose("long", 300, machine=True)), {}
    for donor in (machine, None):
        made = [mixing.with_passages(HUMAN, donor, position, shape, Random(n), at_sentences=True) for n in range(200)]
        lengths[donor] = np.mean([[len(parts), sum(len(part.words) for part in parts)] for parts in made], axis=0)
        for parts in made:
            assert all(part.machine == is_machine(word) for part in parts for word in part.words)
            assert all(part.words[0].istitle() and part.words[-1].endswith(".") for part in parts)
            if not donor:
                text = " ".join(word for part in parts for word in part.words)
                assert text not in HUMAN.text
                assert len(set(text.split())) == pytest.approx(len(text.split()), abs=1)
    assert lengths[machine] == pytest.approx(lengths[None], rel=0.06)


def best_blind_guess(rows):
    """The least MAE of a fixed position from either end, or of a fixed share of the length."""
    labels, lengths = np.array([(row["label"], row["text"].count(" ") + 1) for row in rows]).T
    guesses = [np.median(labels), lengths - np.median(lengths - labels), *np.outer(np.linspace(0, 1, 101), lengths)]
    return min(np.abs(labels - guess).mean() for guess in guesses)


def test_cropping_hides_a_prompt_of_fixed_length_and_makes_originals_as_short():
    rows = {"news": [], "originals": [], "passages": [], "joined": []}
    for text in (prose(index, 220) for index in range(200)):
        original = Original(text, "news", versions=[Version(continued(text, text, 95), "", "continuation")])
        for name, row in scored_side.continued(Maker(original, "adadetectgpt", "")):
            rows[name].append(row)
    assert best_blind_guess(rows["news"]) > 13
    mixed, human = (np.mean([row["text"].count(" ") for row in rows[name]]) for name in ("news", "originals"))
    assert human == pytest.approx(mixed, rel=0.1)


def test_copies_are_one_source_and_quotations_are_not():
    other, third = prose("other", 300), prose("third", 300)
    texts = [
        HUMAN.text,
        " ".join(HUMAN.words[100:]).upper() + " " + other,
        other,
        third + " " + " ".join(HUMAN.words[50:75]),
        " ".join(third.split()[:14]) + " " + prose("same prompt"),
    ]
    assert split.clusters(texts) == [[0, 1, 2], [3, 4]]


def test_a_new_scored_copy_takes_a_recorded_text_out_of_training():
    known, new = Original(HUMAN.text, "news"), Original(opening(100), "news", test_share=1)
    ties = {known.key: split.Place(known.key, "train")}
    assert split.split([known], ties)[known.key].side == "train"
    assert {place.side for place in split.split([known, new], ties).values()} == {"test"}


def test_a_pickle_that_names_a_function_is_refused(tmp_path):
    (tmp_path / "essays.pkl").write_bytes(pickle.dumps([os.getcwd]))
    with pytest.raises(DataError, match="only lists of strings"):
        outfox.read({"data/common/essays.pkl": tmp_path / "essays.pkl"})


@pytest.fixture(scope="module")
def published(real_data):
    if not (real_data / "sources").is_dir():
        pytest.skip("the real data has no sources/ folder")
    return read_sources(real_data / "sources")


@pytest.mark.real_data
def test_the_recorded_ties_are_those_of_the_sources(published):
    assert split.find_ties(published) == split.read_ties(), "run tests/write_ties.py"


@pytest.mark.real_data
def test_no_dev_text_opens_as_a_source_does(published, real_data):
    def first_words(text):
        return " ".join([word for word in spellings(text[:300]) if word][:12])

    dev = read_documents(real_data / "semeval" / "subtaskC_dev.jsonl")
    openings = {first_words(clean(each.text)) for each in dev if each.gold >= 12}
    assert len(openings) > 100
    assert not openings & {first_words(each.text) for found in published.values() for each in found}


@pytest.mark.real_data
def test_every_continuation_in_the_package_finds_its_opening(published):
    versions = [version for found in published.values() for original in found for version in original.versions]
    joined = {version.text[-60:] for version in versions if version.generator == "claude"}
    assert joined == {row.values["continuation"][-60:] for row in read_objects(TABLES / "continuations.jsonl")}


@pytest.fixture(scope="module")
def built(published):
    return build.make_files({source: published[source.name] for source in SOURCES}, split.read_ties())


def rows_of(files, *sides):
    return [row for name, rows in files.items() if name.startswith(sides) for row in rows]


@pytest.mark.real_data
def test_the_training_side_is_large_and_varied(built):
    rows = rows_of(built, "train/")
    assert len(rows) >= 30_000
    assert len({row["group"] for row in rows}) >= 6000
    assert len({row["generator"] for row in rows} - {"human"}) >= 50


def run_hashes(text):
    words = re.findall(r"\w+", text.lower())
    return np.fromiter(map(hash, zip(*(words[skip:] for skip in range(8)), strict=False)), np.int64)


@pytest.mark.real_data
def test_no_test_text_is_in_training_calibration_or_the_official_files(built, real_data):
    scored, others = rows_of(built, "test/"), rows_of(built, "train/", "calibration/")
    assert not {row["group"] for row in scored} & {row["group"] for row in others}
    official = [each.text for path in real_data.glob("semeval/subtaskC_*.jsonl") for each in read_documents(path)]
    assert len(official) >= 505
    seen = np.sort(np.concatenate([run_hashes(text) for text in [*official, *(row["text"] for row in others)]]))
    for row in scored:
        runs = run_hashes(row["text"])
        shared = seen[np.minimum(seen.searchsorted(runs), len(seen) - 1)] == runs
        # Students quote the articles that they were set, on both sides of the split.
        assert shared.sum() <= len(runs) / (3 if row["source"] == "outfox" else 5), row["id"]


@pytest.mark.real_data
@pytest.mark.parametrize("name", ["essays", "news", "stories", "reviews", "students", "abstracts", "base-models"])
def test_position_does_not_give_a_scored_boundary_away(built, name):
    assert best_blind_guess(built[f"test/{name}.jsonl"]) >= 13
