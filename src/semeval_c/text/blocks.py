"""What in a text is not prose, found from its lines alone. Where a line may be either, it is prose."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from semeval_c.text.markup import BULLET, Lines, ends_sentence
from semeval_c.text.references import reference_list

HEADING_WORDS = 20
_PLAIN_HEADING_WORDS = 14
_HEADING_LINES = 8
_CELL_WORDS, _CELL_CHARS = 4, 20
_PARAGRAPH_WORDS = 30
_SENTENCE_WORDS = 3
_LINE_CHARS = 160

_HASHES = re.compile(r"#{1,6}[ \t]")
_UNDERLINE = re.compile(r"[ \t]*\n(?:={3,}|-{3,})[ \t]*(?:\n|\Z)")
_SECTION_NUMBER = re.compile(r"(?:\d\d?(?:\.\d\d?)*\.?|[IVX]{1,4}\.|[A-Z]\.)\s+")
_CAPTION = re.compile(r"(?:Table|Figure|Fig\.|Chapter|Part|Section|Appendix) \w{1,4}[.:]\s+")
_INNER_SENTENCE = re.compile(r"[a-z]{4}[.!] ")
_UNFINISHED = re.compile(r"(?:[,\-–—]|\b(?:the|an?|of|and|or|to|in|on|at|by|for|from|with|that|as|is|was))$")
_FENCE = re.compile(r"```+[\w+#. -]*|~~~+[\w+#. -]*")
_CODE = re.compile(
    r"""(?:def|class|function|fn)[ ]\w+[(:]|import[ ][\w.]+(?:[ ]as[ ]\w+)?;?$|from[ ][\w.]+[ ]import[ ]|\#include
    |(?:(?:let|var|const|int|float|double)[ ])?[\w.\[\]]+[ ]?(?:[-+*/:]?=|<-)[ ]?\S
    |[\w.]+\(.*\);?$|[{}\])]+[;,]?$|.*(?:\{|\);)$""",
    re.VERBOSE,
)
_CODE_GOES_ON = re.compile(r"(?:if|elif|else|for|while|try|except|with)\b.*:$|return\b[^.]*(?:\.\w[^.]*)*$|//|@\w")
_PIPE_RULE = re.compile(r"[|+][-=:|+ ]{3,}|[-: ]{3,}\|[-:| ]+")
_CELL_GAP = re.compile(r"\t| {3,}")
_PLAIN_WORD = re.compile(r"[\"'“‘(*_]*[^\W\d_]+(?:['’-][^\W\d_]+)*[\"'”’)*_.,;:!?]*")
_STOP = re.compile(r"[a-z][.!?][\"'”’)]*(?:\s|$)")


@dataclass(frozen=True)
class Block:
    """Characters that are not judged. `kind` is heading, references, code, table, prompt or quotation."""

    start: int
    end: int
    kind: str


def reads_as_prose(text: str) -> bool:
    """Whether this is a paragraph of sentences, whatever fence, cell or style it was put in."""
    words = text[:5000].split()
    plain = sum(_PLAIN_WORD.fullmatch(word) is not None for word in words)
    return len(words) >= _PARAGRAPH_WORDS and plain >= 0.85 * len(words) and _STOP.search(text) is not None


def reads_as_sentence(cell: str) -> bool:
    """Whether a table's cell holds a sentence, which one longer than a heading may do without its full stop."""
    words = cell[:5000].split()
    plain = sum(_PLAIN_WORD.fullmatch(word) is not None for word in words)
    return plain >= max(0.6 * len(words), _SENTENCE_WORDS if _STOP.search(cell) else _PLAIN_HEADING_WORDS + 1)


def find_blocks(lines: Lines) -> Iterator[Block]:
    """In order, and never overlapping."""
    if len(lines) < 2:
        return
    finders = {"references": reference_list, "code": _code, "table": _table, "heading": _marked_heading}
    line = after_block = plain_until = 0
    while line < len(lines):
        found = next(((kind, stop) for kind, find in finders.items() if (stop := find(lines, line)) > line), None)
        if not found and line >= plain_until and (line == after_block or _opens_paragraph(lines, line)):
            plain_until, kind = _short_lines(lines, line)
            found = (kind, plain_until) if kind else None
        if found:
            yield Block(lines.starts[line], lines.ends[found[1] - 1], found[0])
            line = after_block = found[1]
        else:
            line += 1


def _opens_paragraph(lines: Lines, line: int) -> bool:
    return lines.gap_before(line) or ends_sentence(lines[line - 1]) or BULLET.match(lines[line - 1]) is not None


def _code(lines: Lines, first: int) -> int:
    if _FENCE.fullmatch(lines[first]):
        stop = next((line for line in range(first + 1, len(lines)) if _FENCE.fullmatch(lines[line])), first) + 1
        # Stories part their scenes with tildes, and a chat's answer may come fenced whole.
        return first + 1 if reads_as_prose(lines.between(first, stop)) else stop
    stop = first
    while _is_code(lines[stop], stop > first):
        stop += 1
    return stop if stop - first >= 2 else first


def _is_code(line: str, inside: bool) -> bool:
    if not line or len(line) > _LINE_CHARS or _STOP.search(line):
        return False
    return bool(_CODE.match(line) or (inside and _CODE_GOES_ON.match(line)))


def _table(lines: Lines, first: int) -> int:
    if "|" in lines[first] or _PIPE_RULE.fullmatch(lines[first]):
        piped = lines[first][0] in "|+" or _PIPE_RULE.fullmatch(lines[first + 1]) is not None
    else:
        piped = False
    stop = first
    while _is_row(lines[stop], piped) and (stop == first or not lines.gap_before(stop)):
        stop += 1
    return stop if stop - first >= 2 else first


def _is_row(line: str, piped: bool) -> bool:
    if piped:
        return bool("|" in line or _PIPE_RULE.fullmatch(line)) and not any(map(reads_as_prose, line.split("|")))
    if "\t" not in line and "   " not in line:
        return False
    bullet = BULLET.match(line)
    cells = [cell for cell in _CELL_GAP.split(line[bullet.end() if bullet else 0 :]) if cell.strip()]
    # Wide gaps also come after full stops, and in justified lines, which have many.
    return (
        len(cells) >= (2 if "\t" in line else 3)
        and all(len(cell.split()) <= (_PLAIN_HEADING_WORDS if "\t" in line else _CELL_WORDS) for cell in cells)
        and not any(map(_STOP.search, cells[:-1]))
        and sum(cell.strip()[0].islower() for cell in cells) <= max(len(cells) // 2, 2 * ("\t" in line))
    )


def _marked_heading(lines: Lines, first: int) -> int:
    line = lines[first]
    underlined = _UNDERLINE.match(lines.text, lines.ends[first]) and lines.gap_before(first) and not ends_sentence(line)
    hashed = _HASHES.match(line) and (line[1] == "#" or _opens_paragraph(lines, first))
    return first + bool((hashed or underlined) and len(line.split(None, HEADING_WORDS)) <= HEADING_WORDS)


def _short_lines(lines: Lines, first: int) -> tuple[int, str | None]:
    """The end of a run of lines that are no sentences, and its kind: a few are headings, many are a table's cells."""
    stop, words = first, 0
    while _may_be_heading(lines, stop) and (stop == first or not _starts_block(lines, stop)):
        words += len(lines[stop].split())
        stop += 1
    count = stop - first
    if not count or (stop == len(lines) and (first == 0 or count < 3)) or _runs_on(lines, stop - 1):
        return stop, None
    if count <= _HEADING_LINES:
        return stop, "heading"
    return stop, "table" if words <= _CELL_WORDS * count else None


def _starts_block(lines: Lines, line: int) -> bool:
    return any(find(lines, line) > line for find in (reference_list, _code, _table))


def _may_be_heading(lines: Lines, line: int) -> bool:
    text = lines[line]
    if not text or len(text) > _LINE_CHARS:
        return False
    number = _SECTION_NUMBER.match(text) or _CAPTION.match(text)
    if BULLET.match(text) and (not number or BULLET.match(lines[line - 1]) or BULLET.match(lines[line + 1])):
        return False
    text = text[number.end() if number else 0 :].strip("*_")
    words = text.split()
    if not 0 < len(words) <= _PLAIN_HEADING_WORDS or _INNER_SENTENCE.search(text) or _UNFINISHED.search(text):
        return False
    if text.endswith("?"):
        return text[0].isupper() and (line == 0 or (len(words) > 2 and all(w[0].isupper() for w in words if w[3:])))
    if text.endswith(":"):
        return len(words) <= 2 and text[0].isupper()
    if ends_sentence(text) and not text[-1].isdigit():
        return False
    return len(text) <= _CELL_CHARS or not lines[line + 1][:1].islower()


def _runs_on(lines: Lines, line: int) -> bool:
    """Whether a line ends only because the next word did not fit on it."""
    following = lines[line + 1]
    if not following or _starts_block(lines, line + 1):
        return False
    if lines.gap_before(line + 1):
        double_spaced = lines.gap_before(line + 2) and len(following) < _LINE_CHARS
        if not double_spaced:
            return False
    if following[0].islower() and not BULLET.match(following):
        return True
    width = max(len(lines[near]) for near in range(line - 1, line + 4))
    return len(lines[line]) + 1 + len(following.partition(" ")[0]) > 0.75 * width
