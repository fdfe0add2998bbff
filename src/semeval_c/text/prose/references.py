"""Finds reference lists in plain text, and tells a citation from prose that only stands among citations.

The method is rules on the shape of each entry: how it opens (APA, MLA, Vancouver or IEEE style), whether it has a year,
pages or an address, and whether it reads as a title or as a sentence. A "References" heading alone hides nothing.
`blocks.py` calls this file to find lists, and `hidden.py` to check the lists that were found or that a file marked.
"""

import re
from collections.abc import Iterator

import regex

from semeval_c.text.language import count_words
from semeval_c.text.prose.markup import BULLET, Lines, ends_sentence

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
_ENTRY_NUMBER = re.compile(r"\[\d{1,3}\][ \t]*|\d{1,3}[.)]?[ \t]+")
_ADDRESS = re.compile(r"https?://|www\.|\bdoi\b", re.IGNORECASE)
# A year, pages, a volume, a publisher or an address.
_PUBLICATION_DETAIL = re.compile(
    rf"\b{_YEAR}\b|\bn\.d\.|\b(?:pp?|[Vv]ol|eds?)\. |\bPress\b|\d[-–]\d|{_ADDRESS.pattern}"
)
# Titles are mostly noun phrases, where sentences need these.
_CLAUSE_WORD = re.compile(
    r"\b(?:is|are|was|were|be|been|has|have|had|that|which|who|it|he|she|they|we|this|would|could|not|but)\b"
)

# The limits below trade long real entries, which are then judged, against short prose that is then set aside.
_MAX_ENTRY_WORDS = 90
_MAX_ENTRY_LINES = 8
_MAX_CLAUSE_WORDS = 2
# The last line of a wrapped entry, such as "Harbour Press, Dublin.", is no longer than this.
_MAX_TAIL_WORDS = 6
# Names, Title Case and numbers give an entry at least this share of words that are not in lower case.
_MIN_CAPITALISED_SHARE = 0.4
# After its authors, an entry may have a long title in sentence case. Without authors it has few lower-case words.
_MAX_LOWER_CASE_WORDS = 30
_MAX_LOWER_CASE_WORDS_WITHOUT_AUTHOR = 8


def reference_list_end(lines: Lines, first: int) -> int:
    """Return the line after the reference list that starts at line `first`, or `first` if none starts there."""
    has_heading = _HEADING.fullmatch(lines[first]) is not None
    stop = first + 1 if has_heading else first
    n_entries = 0
    while (after := _listed_entry_end(lines, stop, has_heading)) > stop:
        stop = after
        n_entries += 1
    min_entries = 1 if has_heading else 2
    return stop if n_entries >= min_entries else first


def entries(lines: Lines) -> Iterator[tuple[int, int]]:
    """Split the lines of a reference list into entries, and yield the first line of each and the line after it."""
    first = 0
    while first < len(lines):
        stop = first + 1 if _HEADING.fullmatch(lines[first]) else _wrapped_entry_end(lines, first)
        yield first, stop
        first = stop


def is_citation(entry: str) -> bool:
    """Tell whether a footnote or an entry of a bibliography only names a source, and holds no prose of its own."""
    entry = _without_number(entry.strip())
    if count_words(entry[:5000]) > 2 * _MAX_ENTRY_WORDS:
        return False
    words = [word for word in entry.split() if not _ADDRESS.search(word)]
    # This counts the words of scripts without case too.
    lower_case_words = sum(count_words(word.replace("-", "")) for word in words if not _opens_with_capital(word))
    if _AUTHOR.match(entry):
        return lower_case_words <= _MAX_LOWER_CASE_WORDS
    other_words = sum(_opens_with_capital(word) or not count_words(word) for word in words)
    is_capitalised = other_words >= _MIN_CAPITALISED_SHARE * (other_words + lower_case_words)
    if is_capitalised and lower_case_words <= _MAX_LOWER_CASE_WORDS:
        # Prose in Title Case or in capitals has that share too.
        return len(_CLAUSE_WORD.findall(entry.lower())) <= _MAX_CLAUSE_WORDS
    return lower_case_words <= _MAX_LOWER_CASE_WORDS_WITHOUT_AUTHOR and _PUBLICATION_DETAIL.search(entry) is not None


def _without_number(line: str) -> str:
    number = _ENTRY_NUMBER.match(line) or BULLET.match(line)
    return line[number.end() :] if number else line


def _opens_entry(line: str) -> bool:
    """Tell whether a line opens with an author's name, or with a number in square brackets."""
    is_numbered = line.startswith("[") and _ENTRY_NUMBER.match(line) is not None
    return is_numbered or _AUTHOR.match(_without_number(line)) is not None


def _first_letter(word: str) -> str:
    return word.lstrip("(\"'“‘*_")[:1]


def _opens_with_capital(word: str) -> bool:
    return _first_letter(word).isupper()


def _capitalised_share(words: list[str]) -> float:
    """Return the share of the words that do not open with a lower-case letter."""
    return sum(not _first_letter(word).islower() for word in words) / max(len(words), 1)


def _listed_entry_end(lines: Lines, first: int, under_heading: bool) -> int:
    """Return the line after the entry that starts at line `first`, or `first` if none starts there."""
    line = lines[first]
    opens_entry = _opens_entry(line)
    if not line or not (opens_entry or under_heading):
        return first
    stop = _wrapped_entry_end(lines, first)
    entry = lines.between(first, stop)
    words = entry.split(maxsplit=_MAX_ENTRY_WORDS)
    clause_words = len(_CLAUSE_WORD.findall(entry))
    is_capitalised = _capitalised_share(words) >= _MIN_CAPITALISED_SHARE
    if len(words) > _MAX_ENTRY_WORDS or (clause_words > _MAX_CLAUSE_WORDS and not is_capitalised):
        return first
    has_detail = _PUBLICATION_DETAIL.search(entry) is not None
    if opens_entry:
        is_entry = has_detail or (under_heading and is_capitalised)
    else:
        is_list_item = _without_number(line) != line
        reads_as_title = is_capitalised and not clause_words
        is_entry = _ADDRESS.search(entry) is not None or (has_detail and (is_list_item or reads_as_title))
    return stop if is_entry else first


def _wrapped_entry_end(lines: Lines, first: int) -> int:
    """Return the line after the last one over which the entry at line `first` is wrapped."""
    stop = first + 1
    while (
        stop - first < _MAX_ENTRY_LINES
        and not lines.has_blank_line_before(stop)
        and _continues(lines[stop - 1], lines[stop])
    ):
        stop += 1
    return stop


def _continues(previous: str, line: str) -> bool:
    """Tell whether a line is the rest of the entry on the previous line."""
    if previous.endswith((",", "&", " and")):
        return True
    # Wrapped lines have about one width, so a far longer line starts a paragraph.
    is_far_longer = len(line) > 1.5 * len(previous) + 40
    if _opens_entry(line) or BULLET.match(line) or is_far_longer:
        return False
    previous_last_word = previous.rpartition(" ")[2]
    if not ends_sentence(previous) and not _ADDRESS.search(previous_last_word):
        return True
    if _CLAUSE_WORD.search(line):
        return False
    words = line.split(maxsplit=_MAX_ENTRY_WORDS)
    is_capitalised = _capitalised_share(words) >= _MIN_CAPITALISED_SHARE
    return len(words) <= _MAX_TAIL_WORDS or is_capitalised or _ADDRESS.search(line) is not None
