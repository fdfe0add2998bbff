"""Cleaning, finding a machine's own words, joining texts, and the split."""

import os
import pickle
from dataclasses import replace
from random import Random

import numpy as np
import pytest
from toy_sources import continued, is_machine, prose

from semeval_c.corpus import mixing, split
from semeval_c.corpus.aligning import align
from semeval_c.corpus.cleaning import clean
from semeval_c.corpus.overlap import NgramIndex
from semeval_c.corpus.readers import paragraphs
from semeval_c.corpus.readers.answers import answer_prose
from semeval_c.corpus.readers.continued import outfox
from semeval_c.corpus.records import Record, Version
from semeval_c.corpus.rows import held_out, training
from semeval_c.corpus.rows.pairing import pair_with_hosts
from semeval_c.errors import DataError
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
    ("answer", "boundary"),
    [
        (f"{opening(22)} {MACHINE}", 22),
        (f"Here's a story on that:\n\n{opening(22)} {MACHINE}", 22),
        (f"{opening(22)} **A Title**\n\n{opening(22)} {MACHINE}", 22),
        (f"{opening(40)} {MACHINE}", 40),
        (f"{opening(10)} an edit {' '.join(HUMAN.words[11:30])} {MACHINE}", 30),
    ],
    ids=["plain", "remark", "prompt repeated", "original's next words", "prompt edited"],
)
def test_a_continuation_starts_where_its_copying_ends(answer, boundary):
    aligned = align(HUMAN, Version(answer, "toy", "continuation"))
    assert (aligned.boundary, aligned.machine.text) == (boundary, MACHINE)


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
    aligned = align(HUMAN, Version(answer, "toy", "rewrite"))
    assert (aligned.boundary, aligned.machine.text) == (0, MACHINE)


def test_a_light_edit_or_a_refusal_is_no_machine_text():
    edited = " ".join("zword" if index % 8 == 7 else word for index, word in enumerate(HUMAN.words))
    for answer in (edited, HUMAN.text, f"I cannot rewrite this. {MACHINE}", ""):
        assert align(HUMAN, Version(answer, "toy", "rewrite")) is None


@pytest.mark.parametrize("position", mixing.LAYOUTS)
def test_human_twins_have_the_same_joints_and_lengths(position):
    shape, machine, lengths = mixing.PassageLimits(30, 80, 40), Document(prose("long", 300, machine=True)), {}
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
        original = Record(text, "news", versions=[Version(continued(text, text, 95), "", "continuation")])
        for name, row in held_out.continuation_rows(original, Random(text)):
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
    assert split.find_copies(texts) == [[0, 1, 2], [3, 4]]


def test_a_new_scored_copy_takes_a_recorded_text_out_of_training():
    known, new = Record(HUMAN.text, "news"), Record(opening(100), "news", test_share=1)
    ties = {known.key: split.Assignment(known.key, "train")}
    assert split.assign_splits([known], ties)[0].split == "train"
    assert {record.split for record in split.assign_splits([known, new], ties)} == {"test"}


def test_a_pickle_that_names_a_function_is_refused(tmp_path):
    (tmp_path / "essays.pkl").write_bytes(pickle.dumps([os.getcwd]))
    with pytest.raises(DataError, match="only lists of strings"):
        outfox({"data/common/essays.pkl": tmp_path / "essays.pkl"})


def test_a_post_and_a_models_answer_are_folded_alike():
    text = "# Title\n\nA well\u2011made *plan*—“mine”[1].\n\nIt has parts. They are:\n\n- One thing.\n\n"
    text += "**Part two.**\n\nSee https://a.org now. Use `ls`."
    assert (
        answer_prose(text)
        == paragraphs.prose(paragraphs.markdown_paragraphs(text))
        == 'A well-made plan - "mine". It has parts. Use ls.'
    )


def test_only_the_sentences_of_a_shared_run_are_removed():
    held = NgramIndex(["One two three four five six seven eight nine ten"])
    assert (
        held.remove_shared("Kept. So one, two—three four five. Six seven eight nine TEN! Kept too.")
        == "Kept. Kept too."
    )
    assert held.shared_fraction("One two three four five six seven eight nine, and ten.") == 0


def test_a_passage_goes_to_its_genre_its_person_and_the_nearest_subject_and_a_twin_to_its_original():
    hosts = [
        Record(text, domain, "a person", group=text)
        for text, domain in [
            ("I keep bees for honey.", "fiction"),
            ('Bees make honey. "I keep them," he said.', "essays"),
            ("I mend clocks.", "essays"),
            ("I like bees.", "essays"),
        ]
    ]
    passage = Record("I keep bees for honey.", "essays", "a model", machine=True, group="prompt")
    assert list(pair_with_hosts([passage], hosts)) == [(passage, hosts[3], hosts[2])]
    twin = replace(passage, group=hosts[1].group)
    assert list(pair_with_hosts([twin], hosts)) == [(twin, hosts[1], hosts[3])]


@pytest.mark.parametrize(("group", "same_subject"), [("first", True), ("a prompt", False)])
def test_a_control_changes_subject_only_if_its_splice_does(group, same_subject):
    essays = [Record(prose(name, 1500), "admission", group=name) for name in ("first", "second")]
    machine = Record(prose("answer", 300, machine=True), "admission", "a model", machine=True, group=group)
    spliced = [row for row in training.unpaired_rows([*essays, machine], [], []) if "passage_group" in row]
    assert {(row["made"], row["passage_group"] == row["group"]) for row in spliced} == {
        ("splice", same_subject),
        ("human", same_subject),
    }
