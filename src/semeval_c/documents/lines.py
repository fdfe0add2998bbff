"""From the words of a printed page to its lines in reading order: column by column, and without line numbers."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median
from typing import NamedTuple

from semeval_c.text.markup import BULLET

# In heights of the line, the least gap between two cells of a table, and between two columns.
_CELL_GAP, _GUTTER = 1.2, 0.7
_LEAST_ROWS = 3
_COLUMN_WORDS = 3
_NUMBER_STEPS = (1, 2, 3, 5, 10)


class Word(NamedTuple):
    """In points, with `foot` from the top of the page."""

    text: str
    left: float
    right: float
    foot: float
    height: float


Row = list[Word]


@dataclass(frozen=True)
class Line:
    """Lengths are in points. A tab in `text` stands for a gap as wide as that between a table's cells."""

    text: str
    page: int
    left: float
    right: float
    from_top: float
    from_bottom: float
    height: float = 0
    first_word_width: float = 0
    # Where the text after its last tab starts.
    last_cell: float = 0
    # Whether it is all that was typed into a field, which has paragraphs of its own.
    typed: bool = False


class Typesetting:
    """Of one document. Its last page may have too few line numbers to be known by them alone."""

    def __init__(self) -> None:
        self._margins: set[tuple[str, int]] = set()

    def lines(self, words: Sequence[Word], page: int, height: float) -> list[Line]:
        numbers = self._line_numbers(_rows(words))
        rows = _rows([word for word in words if word not in numbers])
        for gutter in _gutters(rows):
            rows = list(_in_columns(rows, gutter))
        return [_line(row, page, height) for row in rows]

    def _line_numbers(self, rows: Sequence[Row]) -> set[Word]:
        """They stand one under another and count up evenly, beside lines of text and under none."""
        stacks = defaultdict[tuple[str, int], list[Word]](list)
        for word in (word for row in rows for word in _lone_numbers(row)):
            for edge in ("left", "right"):
                at = round(getattr(word, edge))
                stacks[next((key for near in (-1, 1) if (key := (edge, at + near)) in stacks), (edge, at))].append(word)
        found: set[Word] = set()
        for (edge, at), stack in stacks.items():
            known = any((edge, at + near) in self._margins for near in (-1, 0, 1))
            if known or (_counts_up(stack) and _is_margin(stack, rows)):
                self._margins.add((edge, at))
                found.update(stack)
        return found


def _rows(words: Sequence[Word]) -> list[Row]:
    rows: list[Row] = []
    for word in words:
        last = rows[-1][-1] if rows else None
        if last and len(rows[-1]) == 1 == len(last.text) and last.height > 2 * word.height and word.text[0].islower():
            rows[-1] = [word._replace(text=last.text + word.text, left=last.left)]  # A drop cap.
        elif last and abs(word.foot - last.foot) < 0.6 * max(word.height, last.height):
            rows[-1].append(word)
        else:
            rows.append([word])
    return [sorted(row, key=lambda word: word.left) for row in rows]


def _lone_numbers(row: Row) -> Iterator[Word]:
    for index, word in enumerate(row):
        if word.text.isdecimal() and len(word.text) < 6:
            before = word.left - row[index - 1].right if index else word.height
            after = row[index + 1].left - word.right if index + 1 < len(row) else word.height
            if min(before, after) > 0.4 * word.height:
                yield word


def _counts_up(stack: list[Word]) -> bool:
    steps = Counter(int(b.text) - int(a.text) for a, b in pairwise(sorted(stack, key=lambda word: word.foot)))
    return len(stack) >= _LEAST_ROWS and max(steps[step] for step in _NUMBER_STEPS) >= 0.75 * steps.total()


def _is_margin(stack: list[Word], rows: Sequence[Row]) -> bool:
    """A table's first column may count up too, but has short cells beside it."""
    left, right = min(word.left for word in stack), max(word.right for word in stack)
    top, foot = min(word.foot for word in stack), max(word.foot for word in stack)
    numbers = set(stack)
    beside = [[word for word in row if word not in numbers] for row in rows if top - 2 <= row[0].foot <= foot + 2]
    beside = [row for row in beside if any(not word.text.isdecimal() for word in row)]
    crossing = sum(any(w.left < right and w.right > left and not w.text.isdecimal() for w in row) for row in beside)
    running = sum(any(len(piece) >= _COLUMN_WORDS for piece in _pieces(row)) for row in beside)
    # Between two columns LaTeX lets them touch the text, and there their small type tells.
    small = bool(beside) and stack[0].height < 0.8 * median(row[0].height for row in beside)
    return (small or 10 * crossing <= len(beside)) and len(beside) < 2 * running


def _pieces(row: Row, gap: float = _CELL_GAP) -> list[Row]:
    cuts = [index for index, (a, b) in enumerate(pairwise(row), 1) if b.left - a.right > gap * b.height]
    return [row[start:stop] for start, stop in pairwise([0, *cuts, len(row)])]


def _gutters(rows: Sequence[Row]) -> list[float]:
    """Where, from left to right, many lines start after a gap."""
    starts = Counter(round(piece[0].left) for row in rows for piece in _pieces(row, _GUTTER))
    return sorted(left for left, count in starts.items() if count >= _LEAST_ROWS)


def _in_columns(rows: Sequence[Row], gutter: float) -> Iterator[Row]:
    """Rows that leave the gutter free, and have running text on both sides of it, are read a side at a time."""

    def is_free(row: Row) -> bool:
        return not any(word.left < gutter - 1 and word.right > gutter - _GUTTER * word.height for word in row)

    for free, group in groupby(rows, is_free):
        run = list(group)
        left = [side for row in run if (side := [word for word in row if word.left < gutter - 1])]
        right = [side for row in run if (side := [word for word in row if word.left >= gutter - 1])]
        yield from [*left, *right] if free and _runs_on(left) and _runs_on(right) else run


def _runs_on(rows: Sequence[Row]) -> bool:
    wrapped = sum(len(row) >= _COLUMN_WORDS and row[0].text[0].islower() for row in rows)
    return len(rows) >= _LEAST_ROWS and 3 * wrapped >= len(rows)


def _line(row: Row, page: int, page_height: float) -> Line:
    height, foot = median(word.height for word in row), median(word.foot for word in row)
    gaps = [b.left - a.right for a, b in pairwise(row)]
    # A justified line may have wide gaps too, but all of them alike.
    running = len(gaps) > 3 or 2 * sum(word.text[0].islower() for word in row) > len(row)
    justified = running and max(gaps, default=0) < 1.2 * min(gaps, default=0)
    joints = ["\t" if gap > _CELL_GAP * height and not justified else " " for gap in gaps]
    if joints and BULLET.fullmatch(f"{row[0].text} "):
        joints[0] = " "
    text = "".join(word.text + joint for word, joint in zip(row, [*joints, ""], strict=True))
    widths = row[0].right - row[0].left, _pieces(row)[-1][0].left
    return Line(text, page, row[0].left, row[-1].right, foot, page_height - foot, height, *widths)
