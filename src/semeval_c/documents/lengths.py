"""This module converts the lengths that document formats write ("2cm", "150%", "720") to points, 72 to the inch."""

import re

from semeval_c.documents.appearance import DEFAULT_POINTS

# The width of a line on a page with margins of about an inch. A picture's width in percent refers to it.
TEXT_WIDTH_POINTS = 450
# The units of a bare number: in Word and RTF, and in HTML.
TWIPS_PER_POINT = 20
PIXELS_PER_POINT = 4 / 3

_LENGTH = re.compile(r"\s*(-?(?:\d{1,12}(?:\.\d*)?|\.\d+))\s*(pt|px|in|cm|mm|pc|r?em|%)?")
_POINTS_PER_UNIT = {"pt": 1, "px": 0.75, "in": 72, "cm": 72 / 2.54, "mm": 72 / 25.4, "pc": 12, "rem": DEFAULT_POINTS}
_WIDTH_OR_HEIGHT = re.compile(r"(?<![\w-])(width|height)\s*[:=]\s*([^;,]+)")


def to_points(length: str | None, units_per_point: float = 1, relative_to: float = DEFAULT_POINTS) -> float:
    """Return a length in points, or 0 if it is not a length.

    units_per_point: the scale of a number that has no unit.
    relative_to: the length, in points, that `em` and `%` refer to.
    """
    match = _LENGTH.match(length or "")
    if not match:
        return 0
    number, unit = float(match[1]), match[2]
    if unit is None:
        return number / units_per_point
    if unit == "em":
        return number * relative_to
    if unit == "%":
        return number * relative_to / 100
    return number * _POINTS_PER_UNIT[unit]


def picture_area(properties: str) -> float | None:
    """Return a picture's area in square points, from its `width` and `height` as CSS or LaTeX writes them.

    A picture with only one of the two is taken as square. With neither, its area is None.
    """
    lengths = dict(_WIDTH_OR_HEIGHT.findall(properties)).values()
    in_points = [to_points(length, PIXELS_PER_POINT, TEXT_WIDTH_POINTS) for length in lengths]
    known = [points for points in in_points if points]
    return known[0] * known[-1] if known else None
