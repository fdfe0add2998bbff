"""This module joins the lines of a PDF's pages back into paragraphs. It is the PDF reader's last step.

A paragraph ends at a short line, an indent, extra space or a change of size. Larger type is a heading, and smaller type
at the bottom of a page a footnote. Words that were hyphenated at a line's end are rejoined (dehyphenation).
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from itertools import groupby, pairwise

from semeval_c.documents.appearance import INDENT_POINTS
from semeval_c.documents.builder import Paragraph, styled_paragraph
from semeval_c.documents.pdf.lines import Line, line_pitch
from semeval_c.documents.pdf.running_heads import drop_running_heads
from semeval_c.text.lexical import english_words
from semeval_c.text.prose.markup import BULLET, ends_sentence

_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_MAX_WORD_CHARS = 40
_WORD_BEFORE_HYPHEN = re.compile(rf"([^\W\d_]{{1,{_MAX_WORD_CHARS}}})-$")
_TAKES_NO_SPACE = re.compile(r"\S[-–—/\xad]$")
_SOFT_HYPHEN = "\xad"
# In a worksheet's row, the label has at most this many words, and the answer at least this many.
_MAX_LABEL_WORDS = 5
_MIN_ANSWER_WORDS = 6
# Two sizes of type differ when one is over this many times the other: 10 and 12 points do, and 11 and 12 do not.
_SIZE_RATIO = 1.12
# The edges of a column are taken from this many lines on either side. More would reach into other layouts.
_NEIGHBOURING_LINES = 8
# Words that join the next without a hyphen ("underfund"), and short ones that end a compound with one ("hands-on").
_PREFIXES = ("under", "over", "inter", "out")
_PARTICLES = ("on", "up", "to", "by", "of")


def find_paragraphs(lines: Sequence[Line]) -> tuple[list[Paragraph], list[Paragraph]]:
    """Return the paragraphs of the body and those of the footnotes, given a document's lines in reading order."""
    pages = drop_running_heads([list(page) for _, page in groupby(lines, lambda line: line.page_index)])
    body_height = _commonest_height([line for page in pages for line in page])
    body_lines: list[Line] = []
    note_lines: list[Line] = []
    for page in pages:
        first_note_line = _find_first_footnote(page, body_height)
        body_lines += page[:first_note_line]
        note_lines += page[first_note_line:]

    vocabulary = {word for line in lines for word in _WORD.findall(line.text.lower())}
    body: list[Paragraph] = []
    for is_preformed, run in groupby(body_lines, lambda line: line.is_preformed):
        if is_preformed:
            body += [Paragraph(line.text) for line in run]
        else:
            body += _body_paragraphs(list(run), body_height, vocabulary)
    note_starts = {line for above, line in pairwise(note_lines) if line.text[0].isdigit() and ends_sentence(above.text)}
    notes = [Paragraph(_join_lines(group, vocabulary)) for group, _ in _group_lines(note_lines, note_starts)]
    return body, notes


def _commonest_height(lines: Sequence[Line]) -> float:
    """Return the height of line in which the most characters are set, which is that of the body."""
    n_chars_by_height = Counter[float]()
    for line in lines:
        if not line.is_preformed:
            n_chars_by_height[round(line.height, 1)] += len(line.text)
    return max(n_chars_by_height, key=n_chars_by_height.__getitem__, default=0)


def _find_first_footnote(page: list[Line], body_height: float) -> int:
    """Return the index of a page's first line of footnotes, or its number of lines if it has none.

    Footnotes are the small type that ends a page under larger type, from a line that opens with a number.
    """
    first_small = len(page)
    while first_small and 0 < page[first_small - 1].height * _SIZE_RATIO < body_height:
        first_small -= 1
    if first_small == 0:
        return len(page)
    return next((index for index in range(first_small, len(page)) if page[index].text[0].isdigit()), len(page))


def _body_paragraphs(lines: list[Line], body_height: float, vocabulary: Set[str]) -> Iterator[Paragraph]:
    """Yield the paragraphs of these lines, marking tables, headings and indented passages."""
    # Each line without its worksheet label, mapped to that label, which is empty for most.
    labels = dict(map(_split_off_label, lines))
    labelled_lines = {line for line, label in labels.items() if label}
    previous_left = None
    for group, is_table_row in _group_lines(list(labels), labelled_lines):
        left = min(line.left for line in group)
        if labels[group[0]]:
            yield Paragraph(labels[group[0]], "table")
        if is_table_row:
            yield Paragraph(group[0].text, "table")
        elif group[0].height > _SIZE_RATIO * body_height:
            yield styled_paragraph(_join_lines(group, vocabulary), "heading")
        else:
            # One line may only have a first line's indent, and a much larger shift is to the next column.
            shift = 0 if previous_left is None else left - previous_left
            is_indented = len(group) > 1 and INDENT_POINTS <= shift < 6 * INDENT_POINTS
            yield Paragraph(_join_lines(group, vocabulary), "indented" if is_indented else None)
        previous_left = left


def _split_off_label(line: Line) -> tuple[Line, str]:
    """Split a worksheet's row into the writer's answer and the label in its first cell. Other lines have no label."""
    label, _, answer = line.text.rpartition("\t")
    is_label = len(label.split()) <= _MAX_LABEL_WORDS and not label[:1].islower() and not label.endswith((".", ","))
    if label and is_label and len(answer.split()) >= _MIN_ANSWER_WORDS and answer[0].isupper():
        return replace(line, text=answer, left=line.last_cell_left), label
    return line, ""


def _group_lines(lines: Sequence[Line], first_lines: Set[Line]) -> Iterator[tuple[list[Line], bool]]:
    """Yield the lines of each paragraph, and whether it is a table's row. Each of `first_lines` starts one."""
    pitch = line_pitch(lines)
    # A single line with a wide gap is not a table.
    has_cells = [False, *("\t" in line.text for line in lines), False]
    is_row = [has_cells[index + 1] and (has_cells[index] or has_cells[index + 2]) for index in range(len(lines))]
    first = 0
    for index in range(1, len(lines) + 1):
        must_end = index == len(lines) or is_row[index] or is_row[index - 1] or lines[index] in first_lines
        if must_end or _starts_paragraph(lines, index, index - first, pitch):
            yield list(lines[first:index]), is_row[first]
            first = index


def _starts_paragraph(lines: Sequence[Line], index: int, n_lines_so_far: int, pitch: float) -> bool:
    """Whether a line starts a new paragraph, when the open one has `n_lines_so_far` lines."""
    previous, line = lines[index - 1], lines[index]
    if max(previous.height, line.height) > _SIZE_RATIO * min(previous.height, line.height):
        return True
    nearby = lines[max(index - _NEIGHBOURING_LINES, 0) : index + _NEIGHBOURING_LINES]
    column = [previous, *(other for other in nearby if other.left < previous.right and other.right > previous.left)]
    column_left = min(other.left for other in column)
    column_right = max(other.right for other in column)
    previous_is_long = previous.right - previous.left > (column_right - column_left) / 2
    if line.text[0].islower() and not ends_sentence(previous.text) and previous_is_long:
        return False
    if previous.right + line.first_word_width + previous.height < column_right:  # Its first word would have fitted.
        return True
    if BULLET.match(line.text) and (ends_sentence(previous.text) or not line.text[0].isascii()):
        return True
    if line.page_index != previous.page_index or line.from_top < previous.from_top:  # A new page or column.
        return False
    # A paragraph's first line may be indented or hang out; its others start alike.
    is_shifted = n_lines_so_far > 1 and abs(line.left - previous.left) > 0.8 * line.height
    return is_shifted or line.from_top - previous.from_top > max(1.2 * pitch, 1.3 * line.height)


def _join_lines(lines: list[Line], vocabulary: Set[str]) -> str:
    """Join a paragraph's lines with spaces, and rejoin the words that a hyphen broke."""
    texts = []
    for text, next_text in pairwise(line.text for line in lines):
        start = _WORD_BEFORE_HYPHEN.search(text[-_MAX_WORD_CHARS - 1 :])
        rest = _WORD.match(next_text)
        is_broken_word = start and rest and _is_one_word(start[1], rest[0].partition("-")[0], vocabulary)
        if is_broken_word or text.endswith(_SOFT_HYPHEN):
            texts.append(text[:-1])
        elif _TAKES_NO_SPACE.search(text[-2:]):
            texts.append(text)
        else:
            texts.append(f"{text} ")
    return "".join([*texts, lines[-1].text]).replace("\t", " ")


def _is_one_word(start: str, rest: str, vocabulary: Set[str]) -> bool:
    """Whether the hyphen between two lines is only there for the break ("fisher-men"), or belongs ("well-known").

    The document's own spelling, in `vocabulary`, decides first, and then a list of English words.
    """
    if rest[0].isupper() and not start.isupper():
        return False
    start, rest = start.lower(), rest.lower()
    if len(start) < 2 or f"{start}-{rest}" in vocabulary:
        return False
    english = english_words()
    if start + rest in vocabulary or start + rest in english:
        return True
    starts_compound = start in english and start not in _PREFIXES
    ends_compound = rest in english and (len(rest) > 2 or rest in _PARTICLES)
    return not (starts_compound and ends_compound)
