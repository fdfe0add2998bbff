"""Changes of form as noise in training. The texts are model-written."""

import re
from random import Random

import pytest

from semeval_c import Document
from semeval_c.text import augment

PASSAGE = 'Then {0} said, "It isn\'t late" - and {0} left. Nobody ran; {0} waited (again).'
HUMAN, MACHINE = PASSAGE.format("Hugh"), PASSAGE.format("Max")
N = len(HUMAN.split())
MIXED = Document(f"{HUMAN} {MACHINE} {HUMAN}", label=N, fields={"spans": [[N, 2 * N]]})


@pytest.mark.parametrize("name", augment._FORM_CHANGES)
def test_each_change_of_form_treats_both_authors_alike(name, monkeypatch):
    monkeypatch.setattr(augment, "_FORM_CHANGES", {name: augment._FORM_CHANGES[name]})
    monkeypatch.setattr(augment, "_FORM_CHANGE_RATES", [1.0])
    monkeypatch.setattr(Random, "choice", lambda _, options: options[0])
    monkeypatch.setattr(Random, "randint", lambda _, low, high: low)
    source = MIXED.text.replace('" -', " -") if name.startswith("dash") else MIXED.text
    changed = augment.with_form_changed(MIXED.rewritten(source, MIXED.spans), Random(0))
    [(start, end)] = changed.spans
    before, inside, after = (" ".join(changed.words[a:b]).lower() for a, b in [(0, start), (start, end), (end, None)])
    assert changed.text != source
    assert before == inside.replace("max", "hugh") == after


@pytest.mark.parametrize(
    "document",
    [MIXED, Document(HUMAN, label=N), Document(MACHINE, label=0), Document(f"{HUMAN} {MACHINE}", label=N)],
)
def test_words_keep_their_author_and_texts_their_group(document):
    for seed in range(100):
        changed = augment.with_form_changed(document, Random(seed))
        assert (changed.group, len(changed.spans)) == (document.group, len(document.spans))
        for word, is_machine in zip(changed.words, changed.machine_words, strict=True):
            assert word
            assert not re.search("hugh" if is_machine else "max", word, re.I)


@pytest.mark.parametrize("text", ["", "...", '" "'])
def test_a_text_with_little_to_change_keeps_its_label(text):
    document = Document(text, label=text.count(" ") + 1)
    assert all(augment.with_form_changed(document, Random(seed)).all_human for seed in range(20))
