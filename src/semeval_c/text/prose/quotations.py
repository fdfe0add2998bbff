"""Finds the quotations in a text: words that the writer marks as another's, and so should not be judged on.

The method is rules. A quotation stands between quotation marks, after Markdown's `>`, in an indented paragraph with
its source, or in a paragraph announced as a chatbot's answer. Dialogue in a story is the writer's own. `unclaimed.py`
sets these quotations aside when a document is examined, and `hidden.py` has them judged after all if they hide much.
"""

import re
from collections.abc import Iterator

from semeval_c.text.prose.attribution import (
    CITATION,
    CITED_AFTER,
    ENDS_CITED,
    NEAR_CHARS,
    SOURCE_CUE,
    announces_chatbot,
    credits_chatbot,
    lead_in,
)
from semeval_c.text.prose.blocks import Block

# Cutting fewer words than this out of a sentence would change it more than they do.
_MIN_WORDS = 8
# With no source named, only a stretch this long counts, and only where nothing suggests dialogue.
_MIN_UNCITED_WORDS = 30
# About two pages. An opening mark that is not closed by then was left open.
_MAX_CHARS = 6000
# A text with this many quotations tagged as speech, as by "she said", is taken for a story.
_MIN_DIALOGUE_TURNS = 2

_MARK = re.compile(r"[\"“”„«»‘’']")
# A mark closes only a quotation that was opened by one of its own family.
_MARK_FAMILIES = dict.fromkeys('"“”„', '"') | dict.fromkeys("‘’'", "'") | dict.fromkeys("«»", "«")
_SPEAKS = r"(?:said|says|asked|asks|replied|answered|whispered|shouted|yelled|muttered|cried|called|told|sighed|began)"
_SPEECH_AFTER = re.compile(rf",?\s+(?:[\w.]+\s+){{0,3}}{_SPEAKS}\b")
_SPEECH_BEFORE = re.compile(rf"\b{_SPEAKS}(?: \w+){{0,3}}[,:]?\s*$")
_FIRST_OR_SECOND_PERSON = re.compile(r"\b(?:I|[Yy]our?|[Mm]y|me|[Ww]e['’]\w+)\b")
_NUMBERED_CITATION = re.compile(r"\d[)\]]")
# A block quotation has its source after its last full stop, where a sentence has it before.
_CLOSING_SOURCE = re.compile(rf"[.!?…][\"'”’]?\s{{1,3}}{CITATION}[ \t\r]*$", re.VERBOSE | re.MULTILINE)
_PARAGRAPH_BREAK = re.compile(r":[ \t\r]*\n\s*|\n[ \t\r]*\n\s*")
_COLON_BEFORE_SENTENCE = re.compile(r":[ \t\r]*\n\s*|: +(?=[A-Z])")
# A paragraph ends at a blank line, or where a line too long to have been wrapped ends.
_PARAGRAPH = re.compile(r"(?:[^\n]{0,160}+\n(?=[ \t]*\S))*+[^\n]*")
# Markdown needs no space after `>`, but ">5" and ">=" open no quotation.
_QUOTED_LINES = re.compile(r"(?:^ {0,3}>(?![\d=]).*(?:\n|\Z))+", re.MULTILINE)
_INDENTED_LINES = re.compile(r"(?<=\n)(?:(?: {4}|\t)[ \t]*\S.*(?:\n|\Z)){2,}")

CharRange = tuple[int, int]


def find_quotations(text: str) -> Iterator[Block]:
    """Yield the quotations of a text. They come in no order, and may overlap."""
    for start, end in (*_between_marks(text), *_block_quotations(text), *_chatbot_answers(text)):
        yield Block(start, start + len(text[start:end].rstrip()), "quotation")


def is_set_off(before: str, paragraph: str) -> bool:
    """Tell whether an indented paragraph is a quotation: it ends with its source, or the text `before` names one."""
    before = before.rstrip()
    if not _has_words(paragraph, _MIN_WORDS):
        return False
    if before.endswith((":", ",")):
        end = len(before)
        if SOURCE_CUE.search(lead_in(before, end)) or credits_chatbot(before, end, end):
            return True
    closing_citation = ENDS_CITED if before.endswith(":") else _CLOSING_SOURCE
    return closing_citation.search(paragraph[-NEAR_CHARS:]) is not None


def _has_words(text: str, count: int) -> bool:
    return len(text.split(maxsplit=count)) >= count


def _block_quotations(text: str) -> Iterator[CharRange]:
    """Yield the quotations that have lines of their own."""
    for match in _QUOTED_LINES.finditer(text):
        yield match.span()
    for match in _INDENTED_LINES.finditer(text):
        if is_set_off(text[max(match.start() - NEAR_CHARS, 0) : match.start()], match[0]):
            yield match.span()
    # Saved as plain text, a block quotation loses its indent, but still runs from a colon to its source.
    for match in _CLOSING_SOURCE.finditer(text):
        breaks = list(_PARAGRAPH_BREAK.finditer(text, max(match.start() - _MAX_CHARS, 0), match.start()))
        if breaks and breaks[-1][0].startswith(":"):
            yield breaks[-1].end(), match.end()


def _chatbot_answers(text: str) -> Iterator[CharRange]:
    """Yield each paragraph that follows words such as "Gemini gave me this:", and has no marks to show its end."""
    for colon in _COLON_BEFORE_SENTENCE.finditer(text):
        start = colon.end()
        if _MARK.match(text, start) or not announces_chatbot(text, start):
            continue
        paragraph = _PARAGRAPH.match(text, start, start + _MAX_CHARS)
        if paragraph and _has_words(paragraph[0], _MIN_WORDS):
            yield paragraph.span()


def _between_marks(text: str) -> Iterator[CharRange]:
    """Yield the stretches between quotation marks that are not dialogue, and have a source or are long."""
    pairs = [(start, end, lead_in(text, start)) for start, end in _paired_marks(text)]
    spoken_starts = {start for start, end, lead in pairs if _is_tagged_as_speech(text, end, lead)}
    is_story = len(spoken_starts) >= _MIN_DIALOGUE_TURNS
    for start, end, lead in pairs:
        quoted = text[start:end]
        if not _has_words(quoted, _MIN_WORDS):
            continue
        is_long = _has_words(quoted, _MIN_UNCITED_WORDS)
        is_cited = CITED_AFTER.match(text, end)
        # In a story, words such as "wrote" and "the AI said" lead up to dialogue too.
        is_introduced = SOURCE_CUE.search(lead) and (not is_story or _NUMBERED_CITATION.search(lead))
        is_chatbots = (is_long or not is_story) and credits_chatbot(text, start, end)
        is_personal = _FIRST_OR_SECOND_PERSON.search(quoted) and not lead.endswith(": ")
        is_speech = is_story or start in spoken_starts or is_personal
        # A mark that was left open could otherwise pair with a stray one far on.
        is_surely_paired = quoted[0] != "'" and "\n\n" not in quoted
        if is_cited or is_introduced or is_chatbots or (is_long and is_surely_paired and not is_speech):
            yield start, end


def _is_tagged_as_speech(text: str, end: int, lead: str) -> bool:
    """Tell whether a tag such as "she said" leads up to a quotation, or follows it in the same sentence."""
    ends_with_full_stop = text[end - 2] == "."
    return bool(_SPEECH_BEFORE.search(lead) or (_SPEECH_AFTER.match(text, end) and not ends_with_full_stop))


def _paired_marks(text: str) -> Iterator[CharRange]:
    """Yield each stretch from an opening quotation mark to its closing one, both included."""
    open_marks: dict[str, list[int]] = {family: [] for family in _MARK_FAMILIES.values()}
    for match in _MARK.finditer(text):
        char = match.start()
        starts = open_marks[_MARK_FAMILIES[match[0]]]
        if starts and char - starts[-1] > _MAX_CHARS:
            starts.clear()
        if _is_opening_mark(text, char):
            # A quotation of several paragraphs opens again at each.
            reopens = starts and text[char - 1] == "\n" and "\n" not in text[starts[-1] : char].rstrip()
            if not reopens:
                starts.append(char)
        elif starts and not _is_apostrophe(text, char):
            yield starts.pop(), char + 1


def _is_opening_mark(text: str, char: int) -> bool:
    """Tell whether a quotation mark opens. What stands round it decides, since people mix the kinds."""
    mark = text[char]
    if mark in "«„»’":
        return mark in "«„"
    before = text[char - 1] if char else "\n"
    after = text[char + 1 : char + 2] or "\n"
    follows_gap = before.isspace() or before in "([—–*_" or (before in ":," and after.isalpha())
    return follows_gap and (not after.isspace() or mark == "“")


def _is_apostrophe(text: str, char: int) -> bool:
    """Tell whether a mark is the apostrophe of "don't" or of "the farmers' carts"."""
    if text[char] not in "’'":
        return False
    return text[char + 1 : char + 2].isalnum() or re.fullmatch(r"s. [a-z]", text[char - 1 : char + 3]) is not None
