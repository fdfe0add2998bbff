"""A change of form alone changes no word that a model of prose reads. The texts are model-written."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from semeval_c.text.document import Document
from semeval_c.text.prose.view import View

SENTENCES = [
    "The harbour silted up in a single winter, and the town had to find other work.",
    "Some of the well-known fishermen went to London; others didn't, and they opened a café.",
    "Was it the railway's fault?",
    "I think that it was, but the BBC says that the accounts (such as they are) are thin.",
]
PLAIN = " ".join(SENTENCES)


def view(text):
    return View.of(Document(text), prose=True)


def after_each_sentence(mark):
    return " ".join(sentence + mark.replace("N", str(number)) for number, sentence in enumerate(SENTENCES, 1))


def capitalised(text, minor_words=()):
    return " ".join(word if word in minor_words else word[0].upper() + word[1:] for word in text.split())


CHANGED = {
    "Title Case": capitalised(PLAIN).replace("(such", "(Such"),
    "headline style": capitalised(PLAIN, {"a", "the", "and", "in", "of", "to", "but", "as"}).replace("(such", "(Such"),
    "str.title": PLAIN.title().replace("Bbc", "BBC"),
    "Title Case in one part": f"{SENTENCES[0]} {capitalised(' '.join(SENTENCES[1:])).replace('(such', '(Such')}",
    "spaced punctuation": re.sub(r"([.,;?])", r" \1", PLAIN),
    "tokenized": re.sub(r"([.,;?)]|n't|'s)", r" \1", PLAIN).replace("(", "( "),
    "numbers after the stop": after_each_sentence("[N]"),
    "numbers apart": after_each_sentence(" [N][12], [3-5, 7]"),
    "numbers before the stop": re.sub(r"([.?])", r" [3]\1", PLAIN),
    "raised numbers": after_each_sentence("²"),
    "contentReference": after_each_sentence(" :contentReference[oaicite:N]{index=N}"),
    "daggers": after_each_sentence("【N:0†source】"),
    "turns": after_each_sentence(" \ue200cite\ue202turn0searchN\ue201"),
    "turns without their brackets": after_each_sentence(" citeturn0searchN"),
    "cite": "[cite_start]" + after_each_sentence(" [cite: N, 9]"),
    "one chat mark": f"{PLAIN} [oaicite:0]",
    "pasted twice": f"{PLAIN}\n\n{PLAIN}",
    "pasted three times": " ".join([PLAIN] * 3),
    "a sentence repeated": " ".join([*SENTENCES[:2], SENTENCES[0], *SENTENCES[2:], SENTENCES[0]]),
    "all at once": 2 * (re.sub(r"([.,;?])", r" \1", after_each_sentence("[N]").title().replace("Bbc", "BBC")) + "\n\n"),
}


@pytest.mark.parametrize("change", CHANGED)
def test_the_words_read_are_those_of_the_plain_text(change):
    assert view(CHANGED[change]).read.text == PLAIN


def test_a_text_that_breaks_off_and_is_pasted_again_is_read_once():
    broken_off = f"{PLAIN} Nobody in the"
    assert view(" ".join([broken_off] * 3)).read.text == broken_off


def test_in_a_long_text_a_sentence_may_be_restated_once():
    body = " ".join(f"In {year} it was {year % 7} feet deep, or so the ledger of {year} says." for year in range(20))
    twice, three_times = (view(f"{SENTENCES[0]} {body}{f' {SENTENCES[0]}' * again}").read.text for again in (1, 2))
    assert (twice.count(SENTENCES[0]), three_times.count(SENTENCES[0])) == (2, 1)


@pytest.mark.parametrize(
    "addition",
    [
        "One study [3] agrees with the other [4].",
        "So x[1] + x[2] is less than x[3] or 2³, in [0, 1] at least.",
        "Well , it went on . . . and on . . . and on.",
        "I read How We Lost The Harbour And What It Was That They Did Next last week.",
        "The crew were " + ", ".join(f"Ann Lee{letter} of Clare Island" for letter in "abcdefgh") + ".",
        "AND THEN A MAN WHO HAD A BOAT SAID THAT IT WAS A SHAME AND THAT THEY WOULD NOT HAVE IT SO FOR A DAY OR TWO.",
        "In short, the harbour silted up in a single winter, and that was that.",
    ],
    ids=["two citations", "indexes", "ellipses", "a title", "names", "capitals", "a phrase said again"],
)
def test_ordinary_text_is_read_as_it_is(addition):
    assert view(f"{PLAIN} {addition}").read.text == f"{PLAIN} {addition}"


def test_a_model_that_does_not_read_prose_gets_the_form_as_it_is():
    assert View.of(Document(CHANGED["all at once"]), prose=False).read.text == CHANGED["all at once"]


def test_the_words_read_map_back_to_the_document():
    text = "\u200bOne [1] . Two [2] . Three,[3] ( four ) [4] . [cite: 1] End"
    folded = view(text)
    assert folded.read.text == "One. Two. Three, (four). End"
    stretches = [text[start:end] for start, end in zip(*folded.char_ranges, strict=True)]
    assert stretches == ["One [1] .", "Two [2] .", "Three,[3]", "( four ) [4] .", "End"]
    assert (folded.words.tolist(), folded.word_ends.tolist()) == ([0, 3, 6, 7, 14, 15], [3, 6, 7, 12, 15])


def test_a_repeat_is_a_block_on_each_side_of_a_heading():
    text = f"{PLAIN}\n\n{SENTENCES[0]}\n\n## Again\n\n{SENTENCES[1]} That is all."
    assert [(text[block.start : block.end], block.kind) for block in view(text).prose.blocks] == [
        (SENTENCES[0], "repeat"),
        ("## Again", "heading"),
        (SENTENCES[1], "repeat"),
    ]


def test_a_label_moves_with_its_word():
    human = CHANGED["spaced punctuation"]
    document = Document(f"{human} {human} Machines wrote this.", label=2 * len(human.split()))
    read = View.of(document, prose=True).labelled()
    assert read.words[read.label :] == ["Machines", "wrote", "this."]


PARTS = [" ", " .", " ,", "(", ".[1]", "[2]", "[oaicite:0]", "\n\n## A\n\n", "\xad", "İt", "\u0301", *SENTENCES[:2]]


@settings(max_examples=150, deadline=None)
@given(st.lists(st.sampled_from([*PARTS, CHANGED["Title Case"]]), max_size=25).map("".join))
def test_any_text_gives_words_in_step_with_their_offsets(text):
    prose = view(text).prose
    assert prose.document.text.split(" ") == (prose.document.text.split() or [""])
    assert len(prose.document.text.split()) == len(prose.starts) == len(prose.ends)
    stretches = [*zip(prose.starts, prose.ends, strict=True), *((block.start, block.end) for block in prose.blocks)]
    edges = [0, *(edge for stretch in sorted(stretches) for edge in stretch), len(text)]
    assert edges == sorted(edges)
