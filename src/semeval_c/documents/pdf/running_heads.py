"""This module drops the running heads, running feet and page numbers from the lines of a PDF's pages.

A line near the top or the bottom of a page is dropped if it is a page number, or if a page nearby has the same words
at the same height. A line that is set as part of the body's paragraphs is always kept.
"""

import re

from semeval_c.documents.pdf.lines import Line, line_pitch

_PAGE_NUMBER = re.compile(
    r"[-–—\[(\s]*(?:(?:page|p\.)\s*)?(?:\d{1,4}|[ivx]{1,6})(?:\s*(?:of|/)\s*\d+)?[-–—\])\s]*", re.IGNORECASE
)
_PAGE_COUNT = re.compile(r"\bpage\s*\d+\s*(?:of|/)\s*\d+\b", re.IGNORECASE)
_NUMBER = re.compile(r"\d{1,9}")
# Heads and feet lie within this share of the page's height from its edges: about an inch and a half.
_MARGIN_SHARE = 0.14
# LaTeX sets them further in, and such a line must then be the outermost and stand apart.
_WIDE_MARGIN_SHARE = 0.25
# With the usual margins of an inch, no line of the body is this near to the page's edge.
_OUTSIDE_BODY_POINTS = 66
# A head or a foot is at most this long. Higher limits would put more of the body at risk.
_MAX_HEAD_LINES = 2
_MAX_HEAD_WORDS = 16
# Two lines whose positions differ by less than this many points are level, or aligned.
_TOLERANCE_POINTS = 2


def drop_running_heads(pages: list[list[Line]]) -> list[list[Line]]:
    """Return each page's lines without its heads, feet and number."""
    candidates = [_lines_near_edges(page) for page in pages]
    by_page_index = {lines[0].page_index: lines for lines in candidates if lines}

    def is_repeated(line: Line) -> bool:
        # Left and right pages may have heads of their own, and so may each chapter.
        nearby = (other for offset in (-2, -1, 1, 2) for other in by_page_index.get(line.page_index + offset, ()))
        return any(_is_same_head(line, other) for other in nearby)

    kept_pages = []
    for page, page_candidates in zip(pages, candidates, strict=True):
        heads = {line for line in page_candidates if _holds_page_number(line, page) or is_repeated(line)}
        heads -= _lines_set_as_body(heads, page)
        kept_pages.append([line for line in page if line not in heads])
    return kept_pages


def _is_same_head(line: Line, other: Line) -> bool:
    """Whether two pages' lines are level and have the same words, with numbers that are equal or count the pages."""
    if abs(line.from_top - other.from_top) >= _TOLERANCE_POINTS:
        return False
    if _NUMBER.sub("", line.text).strip() != _NUMBER.sub("", other.text).strip():
        return False
    numbers, other_numbers = (set(map(int, _NUMBER.findall(text))) for text in (line.text, other.text))
    pages_apart = other.page_index - line.page_index
    return all(number + pages_apart in other_numbers for number in numbers - other_numbers)


def _holds_page_number(line: Line, page: list[Line]) -> bool:
    """Whether a line is like "2", "Page 2 of 3" or "Lee 2", each of which may be on one page only."""
    if _PAGE_NUMBER.fullmatch(line.text) or (_PAGE_COUNT.search(line.text) and not line.text.endswith(".")):
        return True
    words = line.text.split()
    if not 0 < len(words) <= 4 or words[-1] != str(line.page_index + 1):
        return False
    # A heading such as "Question 2" starts inside the margins, and not in the right half of the text.
    middle = (min(other.left for other in page) + max(other.right for other in page)) / 2
    return min(line.from_top, line.from_bottom) < _OUTSIDE_BODY_POINTS or line.left > middle


def _lines_set_as_body(heads: set[Line], page: list[Line]) -> set[Line]:
    """Return those of the supposed heads that are one ordinary line's distance from the body, and aligned with it."""
    body = [line for line in page if line not in heads]
    pitch = line_pitch(body)
    rescued: set[Line] = set()
    for _ in range(_MAX_HEAD_LINES):
        for line in heads - rescued:
            aligned = (other for other in body if abs(other.left - line.left) < _TOLERANCE_POINTS)
            if pitch and any(abs(abs(other.from_top - line.from_top) - pitch) < 1 for other in aligned):
                rescued.add(line)
        body += rescued
    return {line for line in rescued if min(line.from_top, line.from_bottom) >= _OUTSIDE_BODY_POINTS}


def _lines_near_edges(page: list[Line]) -> list[Line]:
    """Return the short lines at the top and the bottom of a page that are placed as a head or a foot could be."""
    ordered = sorted((line for line in page if not line.is_preformed), key=lambda line: line.from_top)

    def is_in_margin(line: Line) -> bool:
        share = min(line.from_top, line.from_bottom) / max(line.from_top + line.from_bottom, 1)
        if share < _MARGIN_SHARE:
            return True
        if line is ordered[-1] and (line.text.isdigit() or _PAGE_COUNT.search(line.text)):
            return True
        distances = [abs(other.from_top - line.from_top) for other in ordered]
        is_outermost = min(distances[0], distances[-1]) <= _TOLERANCE_POINTS
        nearest = min((distance for distance in distances if distance > _TOLERANCE_POINTS), default=line.from_top)
        return share < _WIDE_MARGIN_SHARE and is_outermost and nearest > 2 * line.height

    outermost = dict.fromkeys([*ordered[:_MAX_HEAD_LINES], *ordered[-_MAX_HEAD_LINES:]])
    return [line for line in outermost if len(line.text.split()) <= _MAX_HEAD_WORDS and is_in_margin(line)]
