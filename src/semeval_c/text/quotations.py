"""Words that the writer marks as another's. Dialogue in a story is the writer's own."""

import re
from collections.abc import Iterator

from semeval_c.text.blocks import Block

# Cutting a few words out of a sentence would change it more than they do.
_LEAST_WORDS = 8
# With no source named, only a long stretch counts, and only where nothing suggests dialogue.
_UNCITED_WORDS = 30
_MOST_CHARS = 6000
_DIALOGUE_LINES = 2
_NEAR_CHARS = 120

_MARK = re.compile(r"[\"“”„«»‘’']")
_FAMILIES = dict.fromkeys('"“”„', '"') | dict.fromkeys("‘’'", "'") | dict.fromkeys("«»", "«")
_NAME = r"[A-Z][^\W\d_][\w'’-]*"
# (Byrne, 1998), (p. 3), (Byrne 12), (Byrne), (“Title”), (12) and [3].
_CITATION = rf"""(?:\((?:[^()\n]{{0,80}}?(?:\b(?:1[5-9]|20)\d\d|\bn\.d\.|\b(?:pp?|para?)\.|\b[Ii]bid|\d\))
    |{_NAME}(?:,?[ ](?:{_NAME}|and|&|of|et[ ]al\.)){{0,5}}\)|["“])[^()\n]{{0,60}}\)?|\[\d[^\[\]\n]{{0,20}}\])"""
_CITED_AFTER = re.compile(rf"[.,]?\s{{0,2}}{_CITATION}|[.,]?(?:\d\d?\b|[¹²³⁰-⁹]|\[\^)", re.VERBOSE)
_SOURCE = re.compile(
    rf"""{_CITATION}|(?i:\b(?:according[ ]to|writes|wrote|states|stated|argue[sd]|notes|claims|concludes|observes
    |defines|puts[ ]it|points[ ]out|quot(?:e[sd]?|ing|ation)|source|article|author|study|paragraph|passage|text
    |chatgpt|chatbot)\b)""",
    re.VERBOSE,
)
_SPEAKS = r"(?:said|says|asked|asks|replied|answered|whispered|shouted|yelled|muttered|cried|called|told|sighed|began)"
_SPEECH_AFTER = re.compile(rf",?\s+(?:[\w.]+\s+){{0,3}}{_SPEAKS}\b")
_SPEECH_BEFORE = re.compile(rf"\b{_SPEAKS}(?: \w+){{0,3}}[,:]?\s*$")
_PERSON = re.compile(r"\b(?:I|[Yy]our?|[Mm]y|me|[Ww]e['’]\w+)\b")
_SENTENCE_BREAK = re.compile(r"[a-z]{3}[.!?][\"'”’]?\s|\n\s*\n")
# A block quotation has its source after its last full stop, where a sentence has it before.
_CLOSING_SOURCE = re.compile(rf"[.!?…][\"'”’]?\s{{1,3}}{_CITATION}[ \t\r]*$", re.VERBOSE | re.MULTILINE)
_ENDS_CITED = re.compile(rf"{_CITATION}\.?\s*\Z", re.VERBOSE)
_PARAGRAPH_BREAK = re.compile(r":[ \t\r]*\n\s*|\n[ \t\r]*\n\s*")
_QUOTED_LINES = re.compile(r"(?:^ {0,3}>[ >\r\n].*(?:\n|\Z))+", re.MULTILINE)
_INDENTED_LINES = re.compile(r"(?<=\n)(?:(?: {4}|\t)[ \t]*\S.*(?:\n|\Z)){2,}")


def find_quotations(text: str) -> Iterator[Block]:
    """In no order, and they may overlap."""
    for start, end in (*_in_marks(text), *_set_off(text)):
        yield Block(start, start + len(text[start:end].rstrip()), "quotation")


def is_set_off(before: str, paragraph: str) -> bool:
    """Whether an indented paragraph is a quotation: it ends with its source, or a source leads up to it."""
    lead = before.rstrip()[-_NEAR_CHARS:]
    introduced = lead.endswith((":", ",")) and _SOURCE.search(_SENTENCE_BREAK.split(lead)[-1]) is not None
    cited = (_ENDS_CITED if lead.endswith(":") else _CLOSING_SOURCE).search(paragraph[-_NEAR_CHARS:]) is not None
    return (introduced or cited) and len(paragraph.split(None, _LEAST_WORDS)) >= _LEAST_WORDS


def _set_off(text: str) -> Iterator[tuple[int, int]]:
    yield from (match.span() for match in _QUOTED_LINES.finditer(text))
    for match in _INDENTED_LINES.finditer(text):
        if is_set_off(text[max(match.start() - _NEAR_CHARS, 0) : match.start()], match[0]):
            yield match.span()
    # Saved as plain text, a block quotation loses its indent.
    for match in _CLOSING_SOURCE.finditer(text):
        breaks = list(_PARAGRAPH_BREAK.finditer(text, max(match.start() - _MOST_CHARS, 0), match.start()))
        if breaks and breaks[-1][0].startswith(":"):
            yield breaks[-1].end(), match.end()


def _in_marks(text: str) -> Iterator[tuple[int, int]]:
    pairs = [(start, end, _lead(text, start)) for start, end in _pairs(text)]
    spoken = {start for start, end, _ in pairs if _SPEECH_AFTER.match(text, end) and text[end - 2] != "."}
    turns = spoken | {start for start, _, lead in pairs if _SPEECH_BEFORE.search(lead)}
    is_story = len(turns) >= _DIALOGUE_LINES
    for start, end, lead in pairs:
        words = len(text[start:end].split())
        cited = _CITED_AFTER.match(text, end) is not None
        attributed = _SOURCE.search(lead) is not None and (not is_story or re.search(r"\d[)\]]", lead) is not None)
        # A mark that was left open could otherwise pair with a stray one far on.
        sure = text[start] != "'" and "\n\n" not in text[start:end]
        speech = is_story or start in turns or (_PERSON.search(text, start, end) and not lead.endswith(": "))
        long = words >= _UNCITED_WORDS and sure and not speech
        if words >= _LEAST_WORDS and (cited or attributed or long):
            yield start, end


def _lead(text: str, start: int) -> str:
    """What comes before a quotation in its sentence, which may be the end of the paragraph before."""
    return _SENTENCE_BREAK.split(text[max(start - _NEAR_CHARS, 0) : start].rstrip() + " ")[-1]


def _pairs(text: str) -> Iterator[tuple[int, int]]:
    """What stands around a mark tells whether it opens or closes, since people mix the kinds."""
    opened: dict[str, list[int]] = {family: [] for family in _FAMILIES.values()}
    for match in _MARK.finditer(text):
        at, mark = match.start(), match[0]
        before, after, starts = text[at - 1 : at] or "\n", text[at + 1 : at + 2] or "\n", opened[_FAMILIES[mark]]
        if starts and at - starts[-1] > _MOST_CHARS:
            starts.clear()
        loose = before.isspace() or before in "([—–*_" or (before in ":," and after.isalpha())
        if mark in "«„" or (mark not in "»’" and loose and (not after.isspace() or mark == "“")):
            # A quotation of several paragraphs opens again at each.
            if not (starts and before == "\n" and "\n" not in text[starts[-1] : at].rstrip()):
                starts.append(at)
        elif starts and not (mark in "’'" and _is_apostrophe(text, at)):
            yield starts.pop(), at + 1


def _is_apostrophe(text: str, at: int) -> bool:
    return text[at + 1 : at + 2].isalnum() or re.fullmatch(r"s. [a-z]", text[at - 1 : at + 3]) is not None
