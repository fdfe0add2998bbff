"""Finds the prose that is hidden in blocks, so that a verdict of "none" means that the prose was judged.

Blocks are set aside by their marks and shape, and prose can have those too: it may stand in a code fence, under a
"References" heading, in footnotes, in lines that look like headings, or between quotation marks with no source. This
file looks at what each block holds, and applies these rules:

- A whole paragraph among code or references is always judged.
- All the hidden prose is judged if it is a fifth or more of the text's prose.
- Otherwise it stays aside, and `verdict.py` counts it with whatever else was not judged.

A prompt, an attributed quotation, a real citation and real code hide nothing. `extraction.py` calls this file.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import regex

from semeval_c.text.language import count_words
from semeval_c.text.prose.attribution import attribution
from semeval_c.text.prose.blocks import CONTINUATION, Block, is_code, reads_as_prose
from semeval_c.text.prose.markup import Lines
from semeval_c.text.prose.references import entries, is_citation

# If this share of the prose or more goes unjudged, finding no machine text says too little.
MAX_UNJUDGED_SHARE = 0.2
# Quotations with a source are judged from this share on, or one citation after an essay would hide it.
_MAX_QUOTED_SHARE = 0.5
# Headings hide nothing if together they are no longer than a name and a title.
_MAX_TITLE_WORDS = 12

# A line or a cell is running text if it has this many words, and this share of letters, spaces and punctuation.
# Fewer words would take in labels and commands, and a lower share would take in code.
_MIN_RUNNING_WORDS = 5
_MIN_RUNNING_SHARE = 0.9
# With no capital and no full stop, a line must be longer than most shell commands.
_MIN_LOWER_CASE_LINE_WORDS = 8
# A longer line with so few symbols is text in a string, whatever statement it opens with.
_MAX_STATEMENT_WORDS = 10
_NOT_RUNNING_CHAR = regex.compile(r"[^\p{L}\p{M}\s.,;:!?'\"‘’“”«»—–\-*，。、！？：；।،؟]")
_COMMENT_OR_STRING = re.compile(r"#|//|/?\*|--|%|;|<!--|[rf]?[\"']|[^\"']*[=(,]\s*[rf]?[\"']")
_OPENS_DOCSTRING = ('"""\n', "'''\n", "/*\n")
# As in SQL or a Dockerfile.
_KEYWORD = re.compile(r"[A-Z]{3,} ")
_FULL_STOP = regex.compile(r"[\p{L}\p{M}](?:[.!?][\"'”’]?(?:\s|$)|[。！？।؟])")
_ROW_OF_CELLS = re.compile(r"^[^\n|\t]*+[|\t].*", re.MULTILINE)
_CELL = re.compile(r"[^\s|](?:[^\t\n|]*[^\s|])?")


@dataclass(frozen=True)
class HiddenProse:
    """A range of characters that reads as prose, in a block of this `kind`."""

    start: int
    end: int
    kind: str
    words: int
    is_always_judged: bool = False


def reclaim_prose(text: str, blocks: Sequence[Block], judged_words: int) -> tuple[list[HiddenProse], Counter[str]]:
    """Return the parts of the blocks to judge after all, in order, and how many words of prose stay aside, by kind.

    `judged_words` is the number of words outside the blocks. Tables are not in the count, as `extraction.py` counts
    them.
    """
    hidden = _hidden_in_headings(text, [block for block in blocks if block.kind == "heading"])
    for block in blocks:
        if block.kind in _FINDERS:
            hidden += _FINDERS[block.kind](text, block)
    quotations = _quotations_by_attribution(text, [block for block in blocks if block.kind == "quotation"])
    hidden += quotations[None]

    all_words = judged_words + _total_words(hidden)
    is_much = _total_words(hidden) >= MAX_UNJUDGED_SHARE * all_words
    reclaimed = [part for part in hidden if is_much or part.is_always_judged]
    left_aside = [part for part in hidden if not (is_much or part.is_always_judged)]

    continuations = [block for block in blocks if block.kind == CONTINUATION]
    continued = [_as_hidden(text, block.start, block.end, "quotation") for block in continuations]
    left_aside += continued
    attributed_words = _total_words(quotations["source"] + quotations["chatbot"] + continued)
    if attributed_words >= _MAX_QUOTED_SHARE * (all_words + attributed_words):
        reclaimed += quotations["source"]
        # To judge these would accuse the writer of what they declared, but too little is left to clear the text.
        left_aside += quotations["chatbot"]

    unjudged_words: Counter[str] = Counter()
    for part in left_aside:
        if part.kind != "table":
            unjudged_words[part.kind] += part.words
    return sorted(reclaimed, key=lambda part: part.start), unjudged_words


def _total_words(parts: Sequence[HiddenProse]) -> int:
    return sum(part.words for part in parts)


def _as_hidden(text: str, start: int, end: int, kind: str) -> HiddenProse:
    return HiddenProse(start, end, kind, count_words(text[start:end]))


def _hidden_in_headings(text: str, headings: Sequence[Block]) -> list[HiddenProse]:
    """Return all the headings, unless together they are no longer than a title."""
    parts = [_as_hidden(text, heading.start, heading.end, "heading") for heading in headings]
    return parts if _total_words(parts) > _MAX_TITLE_WORDS else []


def _quotations_by_attribution(text: str, quotations: Sequence[Block]) -> dict[str | None, list[HiddenProse]]:
    """Sort the quotations by whom the writer credits: "chatbot", "source" or None."""
    groups: list[list[Block]] = []
    for quotation in quotations:
        # The paragraphs of one quotation share its attribution.
        if groups and not text[groups[-1][-1].end : quotation.start].strip():
            groups[-1].append(quotation)
        else:
            groups.append([quotation])
    credited: dict[str | None, list[HiddenProse]] = {"chatbot": [], "source": [], None: []}
    for group in groups:
        parts = [_as_hidden(text, block.start, block.end, "quotation") for block in group]
        credited[attribution(text, group[0].start, group[-1].end)] += parts
    return credited


def _hidden_in_references(text: str, block: Block) -> Iterator[HiddenProse]:
    """Yield the entries and footnotes that are more than citations."""
    lines = Lines(text[block.start : block.end])
    for first, stop in entries(lines):
        entry = lines.between(first, stop)
        if not is_citation(entry):
            start = block.start + lines.starts[first]
            yield HiddenProse(start, start + len(entry), "references", count_words(entry), reads_as_prose(entry))


def _hidden_in_table(text: str, block: Block) -> Iterator[HiddenProse]:
    """Yield the cells of running text, in the rows that have several cells."""
    for row in _ROW_OF_CELLS.finditer(text[block.start : block.end]):
        for cell in _CELL.finditer(text, block.start + row.start(), block.start + row.end()):
            if _is_made_of_words(cell[0]) and count_words(cell[0]) >= _MIN_RUNNING_WORDS:
                yield _as_hidden(text, cell.start(), cell.end(), "table")


def _hidden_in_code(text: str, block: Block) -> Iterator[HiddenProse]:
    """Yield the running text among code. Comments and strings count only where they are most of the block."""
    code = text[block.start : block.end]
    bare, commented = [], []
    for start, end in _runs_of_wordy_lines(Lines(code)):
        run = code[start:end]
        part = _as_hidden(text, block.start + start, block.start + end, "code")
        if not _reads_as_sentences(run, part.words):
            continue
        is_indented = code[start - 1 : start] in (" ", "\t")
        if is_indented or _COMMENT_OR_STRING.match(run) or code.endswith(_OPENS_DOCSTRING, 0, start):
            commented.append(part)
        else:
            bare.append(replace(part, is_always_judged=reads_as_prose(run)))
    yield from bare
    if commented and 2 * _total_words(bare + commented) > count_words(code):
        yield from commented


def _runs_of_wordy_lines(lines: Lines) -> Iterator[tuple[int, int]]:
    """Yield the character range of each run of lines that are made of words, and are not statements."""

    def is_wordy(line: int) -> bool:
        text = lines[line]
        is_keyword_line = _KEYWORD.match(text) and not text.isupper() and not _FULL_STOP.search(text)
        is_statement = is_code(text, follows_code=True) and len(text.split()) <= _MAX_STATEMENT_WORDS
        return _is_made_of_words(text) and not is_keyword_line and not is_statement

    for are_wordy, group in groupby(range(len(lines)), is_wordy):
        if are_wordy:
            run = list(group)
            yield lines.starts[run[0]], lines.ends[run[-1]]


def _reads_as_sentences(run: str, words: int) -> bool:
    """Tell sentences from the lines of code that have no symbols either, such as "sudo apt install git"."""
    words_per_line = words / sum(bool(line.strip()) for line in run.split("\n"))
    if _FULL_STOP.search(run):
        return words >= _MIN_RUNNING_WORDS
    return words_per_line >= (_MIN_LOWER_CASE_LINE_WORDS if run[0].islower() else _MIN_RUNNING_WORDS)


def _is_made_of_words(text: str) -> bool:
    """Tell whether a line or a cell is letters and punctuation, in any script, and not numbers or symbols."""
    return len(_NOT_RUNNING_CHAR.findall(text)) <= (1 - _MIN_RUNNING_SHARE) * len(text)


_FINDERS = {"references": _hidden_in_references, "table": _hidden_in_table, "code": _hidden_in_code}
