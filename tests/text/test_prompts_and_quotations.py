"""Prompts and quotations. The texts are model-written."""

import textwrap
import weakref

import pytest
from telltale import ENDING, FIRST, HONEST, MIDDLE, OPENING, SECOND, own_words
from toy_documents import judged, left_out

from semeval_c.text.document import Document
from semeval_c.text.prose.extraction import Block
from semeval_c.text.prose.prompts import Prompt, find_shared_wording
from semeval_c.text.prose.view import View

TASK = (
    "Write a well-structured essay on the town's “lost” harbour and its café. Say why it failed, who was to blame, and "
    "what the people did next. Use at least two sources, and hand it in by Friday."
)
COPIES = {
    "as it is": TASK,
    "wrapped": textwrap.fill(TASK, 14),
    "other typography": TASK.replace("“", '"').replace("”", '"').replace("'", "’").replace(" ", "\xa0"),
    "capitals and no accent": TASK.upper().replace("É", "E"),
    "Markdown and soft hyphens": f"**{TASK}**".replace("harbour", "har\xadbour"),
    "a word retyped": TASK.replace("blame", "balme"),
    "numbered": TASK.replace(" Say", "\n2. Say").replace(" Use", "\n3. Use"),
}


@pytest.mark.parametrize("copy", COPIES)
@pytest.mark.parametrize("place", range(3))
def test_a_prompt_is_found_wherever_and_however_it_is_set(copy, place):
    paragraphs = [OPENING, MIDDLE]
    paragraphs.insert(place, COPIES[copy])
    document = Document("\n\n".join(paragraphs))
    assert left_out(document, [Prompt.of(TASK)]) == [(COPIES[copy], "prompt")]


def test_questions_are_found_apart_and_an_answer_may_take_up_their_words():
    first, second = "Say why the harbour at the town failed.", "What did the people of the town do next?"
    answer = f"I cannot say why the harbour at the town failed so fast. {MIDDLE}"
    document = Document(f"{first} {answer}\n{second} {ENDING} Be brief.")
    assert (
        judged(document, [Prompt.of(f"{first}\n{second}"), Prompt.of("Be brief."), Prompt.of("")])
        == f"{answer} {ENDING}"
    )


def test_a_prompt_in_a_table_is_a_prompt():
    document = Document(f"Name\n{TASK}\nMark\n\n{OPENING}", fields={"blocks": [Block(0, len(TASK) + 10, "table")]})
    assert [kind for _, kind in left_out(document, [Prompt.of(TASK)])] == ["table", "prompt", "table"]


def shared(texts):
    wording = find_shared_wording(map(Document, texts))
    prompts = [wording.prompt] if wording else []
    return [[text for text, kind in left_out(Document(text), prompts) if kind == "prompt"] for text in texts]


def answers(count, with_task):
    return [f"{TASK}\n\nI think {own_words(n)}" if n < with_task else own_words(n) for n in range(count)]


@pytest.mark.parametrize(("count", "with_task", "found"), [(4, 4, 4), (4, 2, 2), (5, 3, 3), (5, 2, 0), (3, 3, 0)])
def test_a_passage_that_half_of_four_or_more_share_is_a_prompt(count, with_task, found):
    assert shared(answers(count, with_task)) == [[TASK]] * found + [[]] * (count - found)


def test_copies_of_one_essay_are_not_each_others_prompt():
    copies = [f"Student {n}\n\n{FIRST} {SECOND} That is view {n}." for n in range(4)]
    assert shared([*copies, own_words(1)]) == [[]] * 5


def test_one_who_hands_in_the_prompt_alone_does_not_expose_the_others():
    assert shared([*answers(4, 4), TASK]) == [[TASK]] * 5


def test_no_text_is_kept_while_they_are_compared():
    held = weakref.WeakSet()

    def documents():
        for text in answers(6, 6):
            assert len(held) <= 1
            held.add(document := Document(text))
            yield document

    assert find_shared_wording(documents())


LINE = "the railway had already taken the grain before the harbour silted up"
QUOTED = {
    "curly, cited": ("It is said that ", f"“{LINE}”", " (Byrne, 1998, p. 3)."),
    "straight, MLA": ("It is said that ", f'"{LINE}"', " (Byrne 12)."),
    "single, with apostrophes": ("Byrne (1998) has it that ", f"‘the farmers’ carts weren’t used and {LINE}’", "."),
    "numbered": ("It is said that ", f"'{LINE}'", " [3]."),
    "attributed": ("According to the article, ", f'"{LINE}."', ""),
    "nested": ("Byrne writes, ", f"“{LINE}, the “great” one”", "."),
    "long, with no source": ("", f"“{FIRST}”", " That seems right."),
    "two paragraphs": ("Byrne writes: ", f"“{LINE}.\n\n“{LINE}”", " (p. 3)."),
    "Markdown": ("", "> " + textwrap.fill(FIRST).replace("\n", "\n> "), "\n\nSo it goes."),
    "a block that lost its indent": ("Here is one view of it:\n\n", f"{FIRST} (Byrne, 1998)", "\n\nSo it goes."),
    "indented": ("Byrne argues as follows:\n\n", textwrap.indent(textwrap.fill(FIRST), "    "), "\n\nSo it goes."),
}


@pytest.mark.parametrize("kind", QUOTED)
def test_a_marked_quotation_is_set_aside(kind):
    before, quotation, after = QUOTED[kind]
    assert left_out(Document(f"{HONEST}\n\n{HONEST}\n\n{before}{quotation}{after}")) == [(quotation, "quotation")]


OWN = {
    "a few words": "Byrne (1998) calls it a “slow death”.",
    "speech": f"My friend said “{LINE}” and left.",
    "dialogue": f"“Why?” she asked.\n\n“Read it,” Tom said.\n\n“{FIRST}”",
    "a long speech": f"Tom leaned forward. “You know that I am right. {FIRST}”",
    "a mark left open": f'He left a "note. {FIRST}\n\nThe pipe was 5" wide.',
    "apostrophes": f"The study of the '90s shows that {LINE} for the farmers' sake.",
    "a paraphrase": f"Here is one view of it:\n\n{FIRST[:-1]} (Byrne, 1998).",
}


@pytest.mark.parametrize("kind", OWN)
def test_dialogue_and_the_like_are_the_writers_own(kind):
    assert left_out(Document(f"{HONEST}\n\n{OWN[kind]}")) == []


def test_quotations_that_are_half_of_the_text_are_judged():
    def is_set_aside(own):
        return bool(left_out(Document(f"{TASK}\n\n{'word ' * own}“{FIRST}” (Byrne)"), [Prompt.of(TASK)])[1:])

    assert (is_set_aside(len(FIRST.split()) - 1), is_set_aside(len(FIRST.split()))) == (False, True)


def test_a_row_that_is_not_being_examined_keeps_its_quotations():
    assert FIRST in View.of(Document(f"{HONEST} Byrne writes, “{FIRST}”"), prose=True).read.text
