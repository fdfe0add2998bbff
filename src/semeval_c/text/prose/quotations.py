"""Finds the quotations in a text: words that the writer marks as another's, and so should not be judged on.

The method is rules. A quotation stands between quotation marks, after Markdown's `>`, in an indented paragraph with
its source, or in paragraphs that are credited to a chatbot. Dialogue in a story is the writer's own. `unclaimed.py`
sets these quotations aside when a document is examined, and `hidden.py` has them judged after all if they hide much.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from semeval_c.text.prose.attribution import (
    CITATION,
    CITED_AFTER,
    ENDS_CITED,
    NEAR_CHARS,
    SOURCE_CUE,
    announces_chatbot,
    credits_chatbot,
    credits_paragraph_before,
    is_writer_resuming,
    lead_in,
)
from semeval_c.text.prose.blocks import CONTINUATION, Block, reads_as_prose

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
# What stands right before a chatbot's answer.
_BEFORE_ANSWER = re.compile(
    r"""[:.](?:\*\*)?[ \t\r]*+\n\s*         # the end of a line
    | :(?:\*\*)?[ ]+(?=[A-Z"“*_])           # a colon
    | ,[ ](?=["“*_])                        # a comma, before a quotation mark or italics
    | (?<=[a-z])(?:[ ](?="[ ])|(?="[A-Z]))  # a word, before a mark that is spaced like a closing one
    """,
    re.VERBOSE,
)
# A fence, triple quotes, italics, or quotation marks with spaces inside them.
_ENCLOSED = re.compile(r'(```|"""|"(?= )|\*(?![\s*])|_(?![\s_])).+?\1', re.DOTALL)
# A paragraph ends at a blank line, or where a line too long to have been wrapped ends.
_PARAGRAPH = re.compile(r"(?=\S)(?:[^\n]{0,160}+\n(?=[ \t]*\S))*+[^\n]*")
# Markdown needs no space after `>`, but ">5" and ">=" open no quotation.
_QUOTED_LINES = re.compile(r"(?:^ {0,3}>(?![\d=]).*(?:\n|\Z))+", re.MULTILINE)
_INDENTED_LINES = re.compile(r"(?<=\n)(?:(?: {4}|\t)[ \t]*\S.*(?:\n|\Z)){2,}")

CharRange = tuple[int, int]


def find_quotations(text: str, marked: Sequence[Block] = ()) -> Iterator[Block]:
    """Yield the quotations of a text, in no order and perhaps overlapping. `marked` holds the blocks of its styles."""
    pairs = list(_paired_marks(text))
    for start, end in (*_between_marks(text, pairs), *_block_quotations(text)):
        yield _quotation(text, start, end)
    yield from _chatbot_answers(text, marked, pairs)


def _quotation(text: str, start: int, end: int) -> Block:
    return Block(start, start + len(text[start:end].rstrip()), "quotation")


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


def _chatbot_answers(text: str, marked: Sequence[Block], pairs: Sequence[CharRange]) -> Iterator[Block]:
    """Yield what follows words such as "Gemini gave me this:", and what precedes "ChatGPT wrote the text above"."""
    marked_starts = {block.start for block in marked if block.kind == "quotation"}
    # Between marks inside a line, a chatbot's words may be a story's dialogue, which `_between_marks` tells apart.
    marked_starts.update(start for start, _ in pairs if text[start - 1] != "\n")
    answer_end = 0
    for match in _BEFORE_ANSWER.finditer(text):
        start = match.end()
        # A quotation that has a style, such marks or `>` is found by those, and ends with them.
        is_marked = start in marked_starts or text.startswith(">", start)
        if start >= answer_end and not is_marked and announces_chatbot(text, start):
            for block in _answer_at(text, start):
                answer_end = block.end
                yield block
    for previous, following in pairwise(_PARAGRAPH.finditer(text)):
        if credits_paragraph_before(text, following.start()) and _has_words(previous[0], _MIN_WORDS):
            yield _quotation(text, *previous.span())


def _answer_at(text: str, start: int) -> Iterator[Block]:
    """Yield the chatbot's answer that starts at this character.

    Where no marks show its end, only its first paragraph is surely the chatbot's. The others, up to the one in which
    the writer resumes, are a `CONTINUATION`.
    """
    limit = start + _MAX_CHARS
    end = start
    while enclosed := _enclosed_at(text, end, limit):
        end = enclosed[1]
        yield _quotation(text, *enclosed)
    if end > start or text.startswith("```", start):
        return

    paragraphs = _PARAGRAPH.finditer(text, start, limit)
    # A short opening, such as "Sure!" or a title, is taken together with the paragraph after it.
    for paragraph in paragraphs:
        if end > start and is_writer_resuming(paragraph[0]):
            return
        end = paragraph.end()
        if _has_words(text[start:end], _MIN_WORDS):
            break
    else:
        return
    yield _quotation(text, start, end)
    for paragraph in paragraphs:
        if is_writer_resuming(paragraph[0]) or paragraph.end() == limit:
            return
        yield Block(paragraph.start(), paragraph.start() + len(paragraph[0].rstrip()), CONTINUATION)


def _enclosed_at(text: str, start: int, limit: int) -> CharRange | None:
    """Return the passage in quotation marks, italics or a fence that comes next after character `start`, if any."""
    rest = text[start:limit].lstrip()
    start = min(limit, len(text)) - len(rest)
    enclosed = _ENCLOSED.match(rest)
    length = enclosed.end() if enclosed else dict(_paired_marks(rest)).get(0, 0)
    is_code = rest.startswith("```") and not reads_as_prose(rest[:length])
    if is_code or not _has_words(rest[:length], _MIN_WORDS):
        return None
    return start, start + length


def _between_marks(text: str, pairs: Sequence[CharRange]) -> Iterator[CharRange]:
    """Yield the stretches between quotation marks that are not dialogue, and have a source or are long."""
    candidates = [(start, end, lead_in(text, start)) for start, end in pairs]
    spoken_starts = {start for start, end, lead in candidates if _is_tagged_as_speech(text, end, lead)}
    is_story = len(spoken_starts) >= _MIN_DIALOGUE_TURNS
    for start, end, lead in candidates:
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
