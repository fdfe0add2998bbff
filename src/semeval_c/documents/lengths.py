"""Lengths as the formats write them, in points."""

import re

_LENGTH = re.compile(r"\s*(-?(?:\d{1,12}(?:\.\d*)?|\.\d+))\s*(pt|px|in|cm|mm|pc|r?em|%)?")
_UNITS = {"pt": 1, "px": 0.75, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "pc": 12, "rem": 12}
_SIDE = re.compile(r"(?<![\w-])(width|height)\s*[:=]\s*([^;,]+)")
TEXT_WIDTH = 450


def points(length: str | None, per_point: float = 1, whole: float = 12) -> float:
    """`per_point` is for a bare number, and `whole` is what a share refers to. What is no length is 0."""
    if not (match := _LENGTH.match(length or "")):
        return 0
    return float(match[1]) * (_UNITS | {"em": whole, "%": whole / 100, None: 1 / per_point})[match[2]]


def style_area(style: str) -> float | None:
    """Of a picture with a `width` and a `height` as CSS or TeX gives them. One that is missing is like the other."""
    sides = [side for length in dict(_SIDE.findall(style)).values() if (side := points(length, 4 / 3, TEXT_WIDTH))]
    return sides[0] * sides[-1] if sides else None
