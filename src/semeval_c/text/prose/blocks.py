"""Finds the headings, code, tables and reference lists in plain text, so that models do not judge them as prose.

The method is rules on the shape of lines, tried in one pass from the top. Where a line may be either, it is prose.
`extraction.py` adds the blocks that a file's own styles mark, and `hidden.py` then takes back any prose that blocks
hold.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from semeval_c.text.prose.markup import BULLET, Lines, ends_sentence
from semeval_c.text.prose.references import reference_list_end

# The limits below trade long headings and cells, which are then judged, against short prose that is then set aside.
# The most words of a heading that a style or Markdown marks, and of one that nothing marks.
MAX_HEADING_WORDS = 20
_MAX_UNMARKED_HEADING_WORDS = 14
# A title page may have this many short lines in a row. More are the cells of a table, one to a line.
_MAX_HEADING_LINES = 8
_MAX_CELL_WORDS = 4
_MAX_CELL_CHARS = 20
# A longer line is an unwrapped paragraph, and neither a heading nor code.
_MAX_LINE_CHARS = 160
# The fewest words of a paragraph and of a sentence, and the share of them that must be plain words of letters.
_MIN_PARAGRAPH_WORDS = 30
_PARAGRAPH_PLAIN_SHARE = 0.85
_MIN_SENTENCE_WORDS = 3
_SENTENCE_PLAIN_SHARE = 0.6
# Only this much of a paragraph or cell is looked at, which bounds the time for a huge one.
_INSPECTED_CHARS = 5000
# A line that fills this share of its neighbours' width, with the next word, was ended by wrapping.
_WRAPPED_SHARE = 0.75

_HASHES = re.compile(r"#{1,6}[ \t]")
_UNDERLINE = re.compile(r"[ \t]*\n(?:={3,}|-{3,})[ \t]*(?:\n|\Z)")
_SECTION_NUMBER = re.compile(r"(?:\d\d?(?:\.\d\d?)*\.?|[IVX]{1,4}\.|[A-Z]\.)\s+")
_CAPTION = re.compile(r"(?:Table|Figure|Fig\.|Chapter|Part|Section|Appendix) \w{1,4}[.:]\s+")
_INNER_SENTENCE_END = re.compile(r"[a-z]{4}[.!] ")
_UNFINISHED = re.compile(r"(?:[,\-–—]|\b(?:the|an?|of|and|or|to|in|on|at|by|for|from|with|that|as|is|was))$")
_FENCE = re.compile(r"```+[\w+#. -]*|~~~+[\w+#. -]*")
_STATEMENT = re.compile(
    r"""(?:def|class|function|fn)[ ]\w+[(:]                                        # a definition
    | import[ ][\w.]+(?:[ ]as[ ]\w+)?;?$ | from[ ][\w.]+[ ]import[ ] | \#include   # an import
    | (?:(?:let|var|const|int|float|double)[ ])?[\w.\[\]]+[ ]?(?:[-+*/:]?=|<-)[ ]?\S   # an assignment
    | [\w.]+\(.*\);?$                                                              # a call
    | [{}\])]+[;,]?$ | .*(?:\{|\);)$                                               # brackets that open or close
    """,
    re.VERBOSE,
)
# These could open a sentence too, so they are code only after a line of code.
_INNER_STATEMENT = re.compile(r"(?:if|elif|else|for|while|try|except|with)\b.*:$|return\b[^.]*(?:\.\w[^.]*)*$|//|@\w")
# The line under a table's header, in Markdown or in ASCII art.
_TABLE_RULE = re.compile(r"[|+][-=:|+ ]{3,}|[-: ]{3,}\|[-:| ]+")
_CELL_GAP = re.compile(r"\t| {3,}")
_PLAIN_WORD = re.compile(r"[\"'“‘(*_]*[^\W\d_]+(?:['’-][^\W\d_]+)*[\"'”’)*_.,;:!?]*")
_SENTENCE_END = re.compile(r"[a-z][.!?][\"'”’)]*(?:\s|$)")

# The kind of a paragraph that may be more of a chatbot's answer, or may be the writer's. To judge it could accuse the
# writer and to ignore it could clear them, so it counts as prose that was not judged. It is reported as a quotation.
CONTINUATION = "continuation"


@dataclass(frozen=True)
class Block:
    """A range of characters that is set aside, and not judged.

    `kind` is heading, references, code, table, prompt, quotation or repeat.
    """

    start: int
    end: int
    kind: str


def reads_as_prose(text: str) -> bool:
    """Tell whether a text is a paragraph of sentences, whatever fence, cell or style it was put in."""
    words, plain_words = _count_plain_words(text)
    is_mostly_plain = plain_words >= _PARAGRAPH_PLAIN_SHARE * words
    return words >= _MIN_PARAGRAPH_WORDS and is_mostly_plain and _SENTENCE_END.search(text) is not None


def reads_as_sentence(cell: str) -> bool:
    """Tell whether a table's cell holds a sentence. One that is longer than a heading may lack its full stop."""
    words, plain_words = _count_plain_words(cell)
    min_words = _MIN_SENTENCE_WORDS if _SENTENCE_END.search(cell) else _MAX_UNMARKED_HEADING_WORDS + 1
    return plain_words >= max(_SENTENCE_PLAIN_SHARE * words, min_words)


def _count_plain_words(text: str) -> tuple[int, int]:
    """Return the number of words, and the number of those that have only letters and a sentence's punctuation."""
    words = text[:_INSPECTED_CHARS].split()
    return len(words), sum(_PLAIN_WORD.fullmatch(word) is not None for word in words)


def find_blocks(lines: Lines) -> Iterator[Block]:
    """Yield the blocks of a text, in order and never overlapping. A text of one line has none."""
    if len(lines) < 2:
        return
    line = 0
    last_block_stop = 0
    # Each run of short lines is looked at once, which keeps the pass linear.
    short_lines_stop = 0
    while line < len(lines):
        stop, kind = _marked_block(lines, line)
        if not kind and line >= short_lines_stop and (line == last_block_stop or _opens_paragraph(lines, line)):
            stop, kind = _short_lines(lines, line)
            short_lines_stop = stop
        if kind:
            yield Block(lines.starts[line], lines.ends[stop - 1], kind)
            line = last_block_stop = stop
        else:
            line += 1


def _marked_block(lines: Lines, first: int) -> tuple[int, str | None]:
    """Return the line after the block with marks of its own that starts at line `first`, and its kind, if any.

    Each finder returns the line after its block, or `first` if none starts there.
    """
    finders = {"references": reference_list_end, "code": _code_end, "table": _table_end, "heading": _marked_heading_end}
    for kind, find_end in finders.items():
        stop = find_end(lines, first)
        if stop > first:
            return stop, kind
    return first, None


def _opens_paragraph(lines: Lines, line: int) -> bool:
    return (
        lines.has_blank_line_before(line) or ends_sentence(lines[line - 1]) or BULLET.match(lines[line - 1]) is not None
    )


def _code_end(lines: Lines, first: int) -> int:
    """Find code between two fences, or two or more lines of statements."""
    if _FENCE.fullmatch(lines[first]):
        later_fences = (line for line in range(first + 1, len(lines)) if _FENCE.fullmatch(lines[line]))
        last = next(later_fences, first)
        # A fence that names a language opens the next block, so this one was left open.
        is_left_open = last > first and lines[last].strip("`~ ") != ""
        stop = last if is_left_open else last + 1
        # Stories part their scenes with tildes, and a chat's answer may come fenced whole.
        return first + 1 if reads_as_prose(lines.between(first, stop)) else stop
    stop = first
    while is_code(lines[stop], follows_code=stop > first):
        stop += 1
    return stop if stop - first >= 2 else first


def is_code(line: str, *, follows_code: bool) -> bool:
    """Tell whether a line is a statement of a programming language."""
    if not line or len(line) > _MAX_LINE_CHARS or _SENTENCE_END.search(line):
        return False
    return bool(_STATEMENT.match(line) or (follows_code and _INNER_STATEMENT.match(line)))


def _table_end(lines: Lines, first: int) -> int:
    """Find two or more rows whose cells are parted by pipes, tabs or wide gaps."""
    line = lines[first]
    may_have_pipes = "|" in line or _TABLE_RULE.fullmatch(line)
    has_pipes = may_have_pipes and (line[0] in "|+" or _TABLE_RULE.fullmatch(lines[first + 1]))
    is_row = _is_piped_row if has_pipes else _is_spaced_row
    stop = first
    while is_row(lines[stop]) and (stop == first or not lines.has_blank_line_before(stop)):
        stop += 1
    return stop if stop - first >= 2 else first


def _is_piped_row(line: str) -> bool:
    return bool("|" in line or _TABLE_RULE.fullmatch(line)) and not any(map(reads_as_prose, line.split("|")))


def _is_spaced_row(line: str) -> bool:
    """Tell whether a line has cells parted by tabs or wide gaps, and is not a sentence with such gaps in it."""
    has_tabs = "\t" in line
    if not has_tabs and "   " not in line:
        return False
    if bullet := BULLET.match(line):
        line = line[bullet.end() :]
    cells = [cell for cell in _CELL_GAP.split(line) if cell.strip()]
    # Wide gaps also come after full stops, and in justified lines, so they need more evidence than tabs do.
    if has_tabs:
        min_cells, max_cell_words, max_lower_case_cells = 2, _MAX_UNMARKED_HEADING_WORDS, max(len(cells) // 2, 2)
    else:
        min_cells, max_cell_words, max_lower_case_cells = 3, _MAX_CELL_WORDS, len(cells) // 2
    return (
        len(cells) >= min_cells
        and all(len(cell.split()) <= max_cell_words for cell in cells)
        and not any(map(_SENTENCE_END.search, cells[:-1]))
        and sum(cell.strip()[0].islower() for cell in cells) <= max_lower_case_cells
    )


def _marked_heading_end(lines: Lines, first: int) -> int:
    """Find a Markdown heading: a line that opens with hashes, or one that is underlined."""
    line = lines[first]
    has_underline = _UNDERLINE.match(lines.text, lines.ends[first])
    is_underlined = has_underline and lines.has_blank_line_before(first) and not ends_sentence(line)
    is_hashed = _HASHES.match(line) and (line[1] == "#" or _opens_paragraph(lines, first))
    if (is_hashed or is_underlined) and len(line.split(maxsplit=MAX_HEADING_WORDS)) <= MAX_HEADING_WORDS:
        return first + 1
    return first


def _short_lines(lines: Lines, first: int) -> tuple[int, str | None]:
    """Return the line after a run of short lines that are not sentences, and its kind, if it is a block.

    A few such lines are headings, and many very short ones are the cells of a table.
    """
    stop = first
    words = 0
    while _may_be_heading(lines, stop) and (stop == first or not _starts_block(lines, stop)):
        words += len(lines[stop].split())
        stop += 1
    count = stop - first
    # At the end of a text they head nothing: they are the whole text, or a sentence that was cut off.
    heads_nothing = stop == len(lines) and (first == 0 or count < 3)
    if not count or heads_nothing or _is_wrapped(lines, stop - 1):
        return stop, None
    if count <= _MAX_HEADING_LINES:
        return stop, "heading"
    return stop, "table" if words <= _MAX_CELL_WORDS * count else None


def _starts_block(lines: Lines, line: int) -> bool:
    return any(find_end(lines, line) > line for find_end in (reference_list_end, _code_end, _table_end))


def _may_be_heading(lines: Lines, line: int) -> bool:
    """Tell whether a line is short, and is neither a sentence, a part of one, nor an item of a list."""
    text = lines[line]
    if not text or len(text) > _MAX_LINE_CHARS:
        return False
    number = _SECTION_NUMBER.match(text) or _CAPTION.match(text)
    if BULLET.match(text) and (not number or BULLET.match(lines[line - 1]) or BULLET.match(lines[line + 1])):
        return False
    if number:
        text = text[number.end() :]
    text = text.strip("*_")
    words = text.split()
    if not 0 < len(words) <= _MAX_UNMARKED_HEADING_WORDS:
        return False
    if _INNER_SENTENCE_END.search(text) or _UNFINISHED.search(text):
        return False
    if text.endswith("?"):
        is_title_case = len(words) > 2 and all(word[0].isupper() for word in words if len(word) > 3)
        return text[0].isupper() and (line == 0 or is_title_case)
    if text.endswith(":"):
        return len(words) <= 2 and text[0].isupper()
    if ends_sentence(text) and not text[-1].isdigit():
        return False
    return len(text) <= _MAX_CELL_CHARS or not lines[line + 1][:1].islower()


def _is_wrapped(lines: Lines, line: int) -> bool:
    """Tell whether a line ends only because the next word did not fit on it."""
    following = lines[line + 1]
    if not following or _starts_block(lines, line + 1):
        return False
    if lines.has_blank_line_before(line + 1):
        is_double_spaced = lines.has_blank_line_before(line + 2) and len(following) < _MAX_LINE_CHARS
        if not is_double_spaced:
            return False
    if following[0].islower() and not BULLET.match(following):
        return True
    width = max(len(lines[near]) for near in range(line - 1, line + 4))
    next_word = following.partition(" ")[0]
    return len(lines[line]) + 1 + len(next_word) > _WRAPPED_SHARE * width
