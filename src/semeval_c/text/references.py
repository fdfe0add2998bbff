"""Reference lists, told by the shape of their entries, so that a heading alone hides nothing."""

import re

import regex

from semeval_c.text.markup import BULLET, Lines, ends_sentence

_HEADING = re.compile(
    r"[#*_\d.\s]*+(?:(?:list of |selected |primary |secondary )?(?:references?|sources?|bibliography|citations)"
    r"(?: list| cited| used| consulted)?|(?:works?|literature) (?:cited|consulted)|further reading|endnotes)[*_:.\s]*",
    re.IGNORECASE,
)
_NAME = r"\p{Lu}[\p{L}'’-]++"
_SURNAME = rf"(?:(?:van|von|de[rnl]?|da|di|al|la) ){{0,2}}{_NAME}(?: {_NAME}){{0,2}}"
_YEAR = r"(?:1[5-9]|20)\d\d[a-z]?"
_AUTHOR = regex.compile(
    rf"""{_SURNAME},[ ]\p{{Lu}}\.                                           # Kuhn, T. S.
    | {_SURNAME},[ ]{_NAME}(?:[ ]{_NAME})?(?:[ ]\p{{Lu}})?(?:\.|,[ ](?:and[ ]\p{{Lu}}|et[ ]al|eds?\.))  # Kuhn, Thomas.
    | {_SURNAME},?[ ]\p{{Lu}}{{1,3}}(?:[,.][ ]\p{{Lu}}|,?[ ]\(?{_YEAR})     # Kuhn TS,
    | (?:\p{{Lu}}\.[ -]?){{1,3}}{_SURNAME}(?:,[ ][\p{{Lu}}"“‘']|\.|[ ]and[ ]\p{{Lu}}\.|[ ]et[ ]al)  # T. S. Kuhn,
    | {_NAME}(?:[ ](?:{_NAME}|of|for|and|on|the|&)){{0,8}}\.?[ ]             # Unicef (2020).
      \((?:{_YEAR}|n\.d\.)[^()]{{0,20}}\)\.?[ ][*_"“‘']?\p{{Lu}}
    | [-—_]{{3}}\.                                                          # the same author again
    """,
    regex.VERBOSE,
)
_NUMBER = re.compile(r"\[\d{1,3}\][ \t]*|\d{1,3}[.)]?[ \t]+")
_ADDRESS = re.compile(r"https?://|www\.|\bdoi\b", re.IGNORECASE)
_DETAIL = re.compile(rf"\b{_YEAR}\b|\bn\.d\.|\b(?:pp?|[Vv]ol|eds?)\. |\bPress\b|\d[-–]\d|{_ADDRESS.pattern}")
# Titles are mostly noun phrases, where sentences need these.
_CLAUSE_WORD = re.compile(
    r"\b(?:is|are|was|were|be|been|has|have|had|that|which|who|it|he|she|they|we|this|would|could|not|but)\b"
)
_ENTRY_WORDS = 90
_ENTRY_LINES = 8
_TAIL_WORDS = 6


def reference_list(lines: Lines, first: int) -> int:
    """The line after the reference list that starts at `first`, or `first` if none does."""
    headed = _HEADING.fullmatch(lines[first]) is not None
    stop, entries = first + headed, 0
    while (after := _entry(lines, stop, headed)) > stop:
        stop, entries = after, entries + 1
    return stop if entries >= (1 if headed else 2) else first


def _unnumbered(line: str) -> str:
    number = _NUMBER.match(line) or BULLET.match(line)
    return line[number.end() :] if number else line


def _opens_entry(line: str) -> bool:
    return bool(_AUTHOR.match(_unnumbered(line)) or (line.startswith("[") and _NUMBER.match(line)))


def _capitals(words: list[str]) -> float:
    return sum(not word.lstrip("(\"'“‘*_")[:1].islower() for word in words) / max(len(words), 1)


def _entry(lines: Lines, first: int, headed: bool) -> int:
    line = lines[first]
    opened = _opens_entry(line)
    if not line or not (opened or headed):
        return first
    stop = first + 1
    while stop - first < _ENTRY_LINES and not lines.gap_before(stop) and _goes_on(lines[stop - 1], lines[stop]):
        stop += 1
    entry = lines.between(first, stop)
    words = entry.split(maxsplit=_ENTRY_WORDS)
    clauses, capitals = len(_CLAUSE_WORD.findall(entry)), _capitals(words)
    if len(words) > _ENTRY_WORDS or (clauses > 2 and capitals < 0.4):
        return first
    detailed = _DETAIL.search(entry) is not None
    if opened:
        return stop if detailed or (headed and capitals >= 0.4) else first
    listed = _unnumbered(line) != line
    return stop if _ADDRESS.search(entry) or (detailed and (listed or (capitals >= 0.4 and not clauses))) else first


def _goes_on(before: str, line: str) -> bool:
    """Whether a line is the rest of a wrapped entry."""
    if before.endswith((",", "&", " and")):
        return True
    words = line.split(maxsplit=_ENTRY_WORDS)
    if _opens_entry(line) or BULLET.match(line) or len(line) > 1.5 * len(before) + 40:
        return False
    if not ends_sentence(before) and not _ADDRESS.search(before.rpartition(" ")[2]):
        return True
    clauses = _CLAUSE_WORD.search(line)
    return not clauses and (len(words) <= _TAIL_WORDS or _capitals(words) >= 0.4 or bool(_ADDRESS.search(line)))
