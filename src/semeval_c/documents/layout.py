"""From the lines of printed pages back to paragraphs, without running heads and page numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from semeval_c.documents.flow import INDENT, Paragraph, styled
from semeval_c.documents.lines import Line
from semeval_c.text.lexical import english_words
from semeval_c.text.markup import BULLET, ends_sentence

_PAGE_NUMBER = re.compile(
    r"[-–—\[(\s]*(?:(?:page|p\.)\s*)?(?:\d{1,4}|[ivx]{1,6})(?:\s*(?:of|/)\s*\d+)?[-–—\])\s]*", re.I
)
_PAGE_COUNT = re.compile(r"\bpage\s*\d+\s*(?:of|/)\s*\d+\b", re.I)
_DIGITS = re.compile(r"\d+")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BROKEN = re.compile(r"([^\W\d_]{1,40})-$")
_NO_SPACE_AFTER = re.compile(r"\S[-–—/\xad]$")
# Heads and feet lie within this share of the page's height from its edges, and are at most this many lines.
_MARGIN, _MARGIN_LINES = 0.14, 2
# LaTeX sets them further in, and then the outermost line must stand apart.
_WIDE_MARGIN = 0.25
_HEAD_WORDS = 16
_LABEL_WORDS, _ANSWER_WORDS = 5, 6
# Two sizes of type differ when one is this many times the other.
_LARGER = 1.12
_NEIGHBOURS = 8
_PREFIXES = ("under", "over", "inter", "out")
_PARTICLES = ("on", "up", "to", "by", "of")


def paragraphs(lines: Sequence[Line]) -> tuple[list[Paragraph], list[Paragraph]]:
    """Those of the body, and the footnotes."""
    pages = _without_running_heads([list(page) for _, page in groupby(lines, lambda line: line.page)])
    sizes: Counter[float] = Counter()
    for line in (line for page in pages for line in page if not line.typed):
        sizes[round(line.height, 1)] += len(line.text)
    size = max(sizes, key=sizes.__getitem__, default=0)
    cuts = [_first_footnote(page, size) for page in pages]
    body = [line for page, cut in zip(pages, cuts, strict=True) for line in page[:cut]]
    notes = [line for page, cut in zip(pages, cuts, strict=True) for line in page[cut:]]
    words = {word for line in lines for word in _WORD.findall(line.text.lower())}
    found: list[Paragraph] = []
    for typed, group in groupby(body, lambda line: line.typed):
        some = list(group)
        found += [Paragraph(line.text) for line in some] if typed else _printed(some, size, words)
    return found, [Paragraph(_joined(group, words)) for group, _ in _groups(notes)]


def _printed(lines: list[Line], size: float, words: set[str]) -> Iterator[Paragraph]:
    labels = dict(map(_without_label, lines))
    before: list[Line] = []
    for group, is_row in _groups(list(labels), labels):
        yield Paragraph(labels[group[0]], "table")
        if is_row:
            yield Paragraph(group[0].text, "table")
        elif group[0].height > _LARGER * size:
            yield styled(_joined(group, words), "heading")
        else:
            moved = min(line.left for line in group) - min((line.left for line in before), default=group[0].left)
            yield Paragraph(_joined(group, words), "indented" if group[1:] and INDENT <= moved < 6 * INDENT else None)
        before = group


def _without_label(line: Line) -> tuple[Line, str]:
    """A worksheet has a label in a row's first cell, and the writer's sentences in the next."""
    label, _, rest = line.text.rpartition("\t")
    short = len(label.split()) <= _LABEL_WORDS and not label[:1].islower() and not label.endswith((".", ","))
    if label and short and len(rest.split()) >= _ANSWER_WORDS and rest[0].isupper():
        return replace(line, text=rest, left=line.last_cell), label
    return line, ""


def _without_running_heads(pages: list[list[Line]]) -> list[list[Line]]:
    def look(line: Line) -> tuple[str, bool]:
        return _DIGITS.sub("", line.text).strip(), line.from_top < line.from_bottom

    outer = [_outer_lines(page) for page in pages]
    places = defaultdict(list)
    for line in (line for lines in outer for line in lines):
        places[look(line), line.page].append(line.from_top)

    def is_running(line: Line) -> bool:
        if _PAGE_NUMBER.fullmatch(line.text) or (_PAGE_COUNT.search(line.text) and not line.text.endswith(".")):
            return True
        # Left and right pages may have heads of their own, and each chapter its own.
        near = (place for step in (-2, -1, 1, 2) for place in places.get((look(line), line.page + step), ()))
        words = line.text.split()
        numbered = len(words) <= 4 and words[-1] == str(line.page + 1)  # As in "Lee 2", though on one page only.
        return numbered or any(abs(place - line.from_top) < 2 for place in near)

    running = {line for lines in outer for line in lines if is_running(line)}
    return [[line for line in page if line not in running] for page in pages]


def _outer_lines(page: list[Line]) -> list[Line]:
    ordered = sorted((line for line in page if not line.typed), key=lambda line: line.from_top)

    def is_outer(line: Line) -> bool:
        share = min(line.from_top, line.from_bottom) / max(line.from_top + line.from_bottom, 1)
        if share < _MARGIN or (line is ordered[-1] and (line.text.isdigit() or _PAGE_COUNT.search(line.text))):
            return True
        gaps = [gap for other in ordered if (gap := abs(other.from_top - line.from_top)) > 2]
        at_edge = min(line.from_top - ordered[0].from_top, ordered[-1].from_top - line.from_top) <= 2
        return share < _WIDE_MARGIN and at_edge and min(gaps, default=line.from_top) > 2 * line.height

    ends = dict.fromkeys([*ordered[:_MARGIN_LINES], *ordered[-_MARGIN_LINES:]])
    return [line for line in ends if len(line.text.split()) <= _HEAD_WORDS and is_outer(line)]


def _first_footnote(page: list[Line], size: float) -> int:
    """Footnotes are the small type that ends a page under larger type, from a line that opens with a number."""
    small = len(page)
    while small and 0 < page[small - 1].height * _LARGER < size:
        small -= 1
    numbered = (line for line in range(small, len(page)) if page[line].text[0].isdigit())
    return next(numbered, len(page)) if small else len(page)


def _groups(lines: Sequence[Line], labels: Mapping[Line, str] | None = None) -> Iterator[tuple[list[Line], bool]]:
    """The lines of each paragraph, and whether it is a row of a table."""
    steps = Counter(round(b.from_top - a.from_top) for a, b in pairwise(lines) if b.from_top > a.from_top + 1)
    # In a text of short paragraphs, the step between paragraphs may be the commoner one.
    pitch = min((step for step, count in steps.items() if 4 * count >= max(steps.values())), default=0)
    celled = [False, *("\t" in line.text for line in lines), False]
    rows = [celled[index + 1] and (celled[index] or celled[index + 2]) for index in range(len(lines))]
    first = 0
    for index in range(1, len(lines) + 1):
        apart = index == len(lines) or rows[index] or rows[index - 1] or (labels and labels[lines[index]])
        if apart or _breaks(lines, index, index - first, pitch):
            yield list(lines[first:index]), rows[first]
            first = index


def _breaks(lines: Sequence[Line], index: int, so_far: int, pitch: float) -> bool:
    """Whether a line opens a paragraph, when the one before it has `so_far` lines."""
    before, line = lines[index - 1], lines[index]
    if max(before.height, line.height) > _LARGER * min(before.height, line.height):
        return True
    near = lines[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS]
    column = [before, *(other for other in near if other.left < before.right and other.right > before.left)]
    left, right = min(other.left for other in column), max(other.right for other in column)
    if line.text[0].islower() and not ends_sentence(before.text) and before.right - before.left > (right - left) / 2:
        return False
    if before.right + line.first_word_width + before.height < right:
        return True
    if BULLET.match(line.text) and (ends_sentence(before.text) or not line.text[0].isascii()):
        return True
    if line.page != before.page or line.from_top < before.from_top:
        return False
    # A paragraph's first line may be indented or hang out; its others start alike.
    shifted = so_far > 1 and abs(line.left - before.left) > 0.8 * line.height
    return shifted or line.from_top - before.from_top > max(1.2 * pitch, 1.3 * line.height)


def _joined(lines: list[Line], words: set[str]) -> str:
    pieces = []
    for line, following in pairwise(line.text for line in lines):
        start, rest = _BROKEN.search(line[-41:]), _WORD.match(following)
        if line.endswith("\xad") or (start and rest and _is_one_word(start[1], rest[0].partition("-")[0], words)):
            pieces.append(line[:-1])
        else:
            pieces.append(line if _NO_SPACE_AFTER.search(line[-2:]) else f"{line} ")
    return "".join([*pieces, lines[-1].text]).replace("\t", " ")


def _is_one_word(start: str, rest: str, words: set[str]) -> bool:
    """Whether a hyphen at a line's end is only there for the break. The text's own spelling comes first."""
    if rest[0].isupper() and not start.isupper():
        return False
    start, rest, common = start.lower(), rest.lower(), english_words()
    if len(start) < 2 or f"{start}-{rest}" in words:
        return False
    compound = start in common and start not in _PREFIXES and rest in common and (len(rest) > 2 or rest in _PARTICLES)
    return start + rest in words or start + rest in common or not compound
