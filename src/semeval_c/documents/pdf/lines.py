"""This module groups the words of a PDF page into lines, in reading order. It is the PDF reader's second step.

Words are grouped into rows by their baselines. Line numbers in the margin are dropped. Columns are found by the
whitespace (the gutter) between them, and are read one after the other.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from semeval_c.text.prose.markup import BULLET

# The least gaps, in heights of the line, between two cells of a table and between two columns. A space between words
# is about a quarter of the height, and justifying a line stretches it.
_CELL_GAP = 1.2
_GUTTER_GAP = 0.7
# Fewer rows than this may line up by chance.
_MIN_ALIGNED_ROWS = 3
# A stretch of this many words is running text, and not a table's cell.
_MIN_RUNNING_WORDS = 3
# Word processors number every line, or every second, third, fifth or tenth.
_LINE_NUMBER_STEPS = (1, 2, 3, 5, 10)


class Word(NamedTuple):
    """A word on an upright page. Lengths are in points, and `bottom` is measured from the top of the page."""

    text: str
    left: float
    right: float
    bottom: float
    height: float


# Words that share a baseline, from left to right.
Row = list[Word]
# A vertical line along which words are aligned: their "left" or "right" edge, and its position in whole points.
Alignment = tuple[str, int]


@dataclass(frozen=True)
class Line:
    """A line of text. Lengths are in points. A tab in `text` stands for a gap as wide as that between two cells."""

    text: str
    page_index: int
    left: float
    right: float
    # From the top and the bottom of the page to the bottom of the line.
    from_top: float
    from_bottom: float
    height: float = 0
    first_word_width: float = 0
    # Where the text after its last tab starts.
    last_cell_left: float = 0
    # Whether it is a whole passage that needs no layout analysis, such as all that was typed into a field.
    is_preformed: bool = False


class LineFinder:
    """Finds the lines of one document's pages, in order.

    It remembers where line numbers stood, since the last page may have too few to be recognised by themselves.
    """

    def __init__(self) -> None:
        self._numbered_margins: set[Alignment] = set()

    def find_lines(self, words: Sequence[Word], page_index: int, page_height: float) -> list[Line]:
        """Return a page's lines in reading order, without line numbers."""
        line_numbers = self._find_line_numbers(_group_into_rows(words))
        rows = _group_into_rows([word for word in words if word not in line_numbers])
        for gutter in _find_gutters(rows):
            rows = list(_order_by_column(rows, gutter))
        return [_make_line(row, page_index, page_height) for row in rows]

    def _find_line_numbers(self, rows: Sequence[Row]) -> set[Word]:
        """Return the numbers that stand one under another and count up evenly, beside running text."""
        line_numbers: set[Word] = set()
        for (edge, position), stack in _stack_numbers(rows).items():
            is_known_margin = any((edge, position + offset) in self._numbered_margins for offset in (-1, 0, 1))
            if is_known_margin or (_counts_up(stack) and _is_in_margin(stack, rows)):
                self._numbered_margins.add((edge, position))
                line_numbers.update(stack)
        return line_numbers


def _group_into_rows(words: Sequence[Word]) -> list[Row]:
    """Group consecutive words that share a baseline, and join a drop cap to the rest of its word."""
    rows: list[Row] = []
    for word in words:
        if not rows:
            rows.append([word])
            continue
        previous = rows[-1][-1]
        follows_lone_letter = len(rows[-1]) == 1 and len(previous.text) == 1
        if follows_lone_letter and previous.height > 2 * word.height and word.text[0].islower():
            rows[-1] = [word._replace(text=previous.text + word.text, left=previous.left)]
        elif abs(word.bottom - previous.bottom) < 0.6 * max(word.height, previous.height):
            rows[-1].append(word)
        else:
            rows.append([word])
    return [sorted(row, key=lambda word: word.left) for row in rows]


def _stack_numbers(rows: Sequence[Row]) -> dict[Alignment, list[Word]]:
    """Group the free-standing numbers whose left edges, or whose right edges, line up to within a point."""
    stacks = defaultdict[Alignment, list[Word]](list)
    for row in rows:
        for word in _free_standing_numbers(row):
            for edge, position in (("left", round(word.left)), ("right", round(word.right))):
                neighbours = [(edge, near) for near in (position - 1, position + 1) if (edge, near) in stacks]
                stacks[neighbours[0] if neighbours else (edge, position)].append(word)
    return stacks


def _free_standing_numbers(row: Row) -> Iterator[Word]:
    """Yield the whole numbers that have more than an ordinary space on each side."""
    for index, word in enumerate(row):
        if word.text.isdecimal() and len(word.text) < 6:
            gap_before = word.left - row[index - 1].right if index else word.height
            gap_after = row[index + 1].left - word.right if index + 1 < len(row) else word.height
            # A typewriter's spaces are wide, so there the size of the type must tell.
            is_in_sentence = gap_before < _GUTTER_GAP * word.height and abs(row[index - 1].height - word.height) < 0.1
            if min(gap_before, gap_after) > 0.4 * word.height and not is_in_sentence:
                yield word


def _counts_up(stack: list[Word]) -> bool:
    """Whether three quarters of the steps down a stack of numbers are the same one of `_LINE_NUMBER_STEPS`."""
    numbers = [int(word.text) for word in sorted(stack, key=lambda word: word.bottom)]
    steps = Counter(lower - upper for upper, lower in pairwise(numbers))
    return len(stack) >= _MIN_ALIGNED_ROWS and max(steps[step] for step in _LINE_NUMBER_STEPS) >= 0.75 * steps.total()


def _is_in_margin(stack: list[Word], rows: Sequence[Row]) -> bool:
    """Whether a stack of numbers is beside running text and clear of it. A table's years are beside short cells."""
    left = min(word.left for word in stack)
    right = max(word.right for word in stack)
    top = min(word.bottom for word in stack)
    bottom = max(word.bottom for word in stack)
    numbers = set(stack)
    beside = [[word for word in row if word not in numbers] for row in rows if top - 2 <= row[0].bottom <= bottom + 2]
    beside = [row for row in beside if any(not word.text.isdecimal() for word in row)]
    # Years that open the entries of a timeline count up too, but are in line with the text around them.
    first_words = (cell[0] for row in rows for cell in _split_at_gaps(row, _GUTTER_GAP))
    n_in_line = sum(abs(word.left - left) < 1 and not word.text.isdecimal() for word in first_words)
    if not beside or n_in_line > 1:
        return False

    def crosses_stack(row: Row) -> bool:
        return any(word.left < right and word.right > left and not word.text.isdecimal() for word in row)

    def is_running_text(row: Row) -> bool:
        return any(len(cell) >= _MIN_RUNNING_WORDS for cell in _split_at_gaps(row, _CELL_GAP))

    is_clear = 10 * sum(map(crosses_stack, beside)) <= len(beside)
    # Between two columns LaTeX lets the numbers touch the text, and there their small type tells.
    is_small = stack[0].height < 0.8 * median(row[0].height for row in beside)
    return (is_clear or is_small) and 2 * sum(map(is_running_text, beside)) > len(beside)


def _split_at_gaps(row: Row, min_gap: float) -> list[Row]:
    """Split a row wherever two words are more than `min_gap` heights of the line apart."""
    cells = [[row[0]]]
    for previous, word in pairwise(row):
        if word.left - previous.right > min_gap * word.height:
            cells.append([])
        cells[-1].append(word)
    return cells


def _find_gutters(rows: Sequence[Row]) -> list[int]:
    """Return, from left to right, the positions at which several rows have text that starts after a gap."""
    starts = Counter(round(cell[0].left) for row in rows for cell in _split_at_gaps(row, _GUTTER_GAP))
    return sorted(left for left, count in starts.items() if count >= _MIN_ALIGNED_ROWS)


def _order_by_column(rows: Sequence[Row], gutter: float) -> Iterator[Row]:
    """Yield the rows. Where they leave the gutter free and have prose on both sides, the left column comes first."""

    def leaves_gutter_free(row: Row) -> bool:
        return not any(word.left < gutter - 1 and word.right > gutter - _GUTTER_GAP * word.height for word in row)

    for is_free, group in groupby(rows, leaves_gutter_free):
        run = list(group)
        left_halves = [[word for word in row if word.left < gutter - 1] for row in run]
        right_halves = [[word for word in row if word.left >= gutter - 1] for row in run]
        left_column = [half for half in left_halves if half]
        right_column = [half for half in right_halves if half]
        if is_free and _is_wrapped_prose(left_column) and _is_wrapped_prose(right_column):
            yield from left_column
            yield from right_column
        else:
            yield from run


def _is_wrapped_prose(rows: Sequence[Row]) -> bool:
    """Whether a third of the rows carry on a sentence, which those of a table do not."""
    n_continuing = sum(len(row) >= _MIN_RUNNING_WORDS and row[0].text[0].islower() for row in rows)
    return len(rows) >= _MIN_ALIGNED_ROWS and 3 * n_continuing >= len(rows)


def _make_line(row: Row, page_index: int, page_height: float) -> Line:
    """Join a row's words with spaces, and with tabs where they are as far apart as a table's cells."""
    height = median(word.height for word in row)
    bottom = median(word.bottom for word in row)
    gaps = [word.left - previous.right for previous, word in pairwise(row)]
    # A justified line may have wide gaps too, but all of them alike.
    is_running_text = len(gaps) > 3 or 2 * sum(word.text[0].islower() for word in row) > len(row)
    is_justified = is_running_text and max(gaps, default=0) < 1.2 * min(gaps, default=0)
    separators = ["\t" if gap > _CELL_GAP * height and not is_justified else " " for gap in gaps]
    if separators and BULLET.fullmatch(f"{row[0].text} "):
        separators[0] = " "
    return Line(
        text="".join(word.text + separator for word, separator in zip(row, [*separators, ""], strict=True)),
        page_index=page_index,
        left=row[0].left,
        right=row[-1].right,
        from_top=bottom,
        from_bottom=page_height - bottom,
        height=height,
        first_word_width=row[0].right - row[0].left,
        last_cell_left=_split_at_gaps(row, _CELL_GAP)[-1][0].left,
    )


def line_pitch(lines: Sequence[Line]) -> int:
    """Return the distance in points between two lines of one paragraph, or 0 if no line is under another."""
    distances = (lower.from_top - upper.from_top for upper, lower in pairwise(lines))
    counts = Counter(round(distance) for distance in distances if distance > 1)
    # In a text of short paragraphs, the distance between paragraphs may be the commoner one.
    return min((distance for distance, count in counts.items() if 4 * count >= max(counts.values())), default=0)
