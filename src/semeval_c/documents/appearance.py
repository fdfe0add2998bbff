"""This module decides whether text can be seen, and what a paragraph's style or indent says about its role.

The readers of all formats share these rules, so one essay gives the same text however it was saved.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TypeVar

Style = TypeVar("Style")
# Red, green and blue, each from 0 to 255.
Colour = tuple[float, ...]
WHITE = (255, 255, 255)
# The size of type for which a file gives none, in points.
DEFAULT_POINTS = 12
# Type of this size or less is taken as hidden. LaTeX's smallest, `\tiny`, is 5 points and must still be read.
TINY_POINTS = 4
# A quarter of an inch, the least by which word processors set off a block quotation.
INDENT_POINTS = 18

# Ink this near to its background in every channel cannot be seen. More would start to drop light grey text.
_FAINT_DIFFERENCE = 24
# This ends a loop of styles that are based on each other. Real chains have a handful.
_MAX_STYLE_DEPTH = 20
_STYLE_NAMES = {
    "heading": re.compile(r"heading( \d+)?|title|subtitle|caption|toc (\d|heading)|contents (\d|heading)"),
    "references": re.compile(r"bibliography( \d)?|endnote ?bibliography"),
    "code": re.compile(r"(source |html )?code|html preformatted|preformatted text"),
    "quotation": re.compile(r"(intense |block ?)?quot(e|ations?)|block text"),
}


@dataclass(frozen=True)
class Appearance:
    """How a run of text is drawn. A colour is None where it is unknown or automatic, and the text then shows."""

    ink: Colour | None = None
    background: Colour | None = WHITE
    points: float = DEFAULT_POINTS
    # Whether the format's own switch hides it, such as Word's "hidden" or CSS's `visibility`.
    hidden: bool = False

    @property
    def is_faint(self) -> bool:
        """Whether the ink is too near to the background's colour to be seen."""
        if self.ink is None or self.background is None:
            return False
        channels = zip(self.ink, self.background, strict=True)
        return all(abs(ink - background) <= _FAINT_DIFFERENCE for ink, background in channels)


PLAIN = Appearance()
# For a text box or a shape, whose fill the readers do not follow.
ON_UNKNOWN_BACKGROUND = Appearance(background=None)


def parse_hex_colour(value: str | None) -> Colour | None:
    """Return the colour that "RRGGBB" or "#RRGGBB" stands for, or None for any other value."""
    if value and re.fullmatch("#?[0-9a-fA-F]{6}", value):
        return tuple(bytes.fromhex(value[-6:]))
    return None


def style_lineage(
    name: str | None, styles: Mapping[str, Style], parent_name: Callable[[Style], str | None]
) -> list[Style]:
    """Return the style of this name, followed by those that it inherits from, the nearest first."""
    lineage: list[Style] = []
    while name is not None and name in styles and len(lineage) < _MAX_STYLE_DEPTH:
        lineage.append(styles[name])
        name = parent_name(styles[name])
    return lineage


def block_kind_of_style(names: Iterable[str]) -> str | None:
    """Return the kind of block that a paragraph style stands for, given its name and those of its ancestors.

    Word processors store the names of built-in styles in English, whatever language they show.
    """
    for name in names:
        for kind, pattern in _STYLE_NAMES.items():
            if pattern.fullmatch(name.lower()):
                return kind
    return None


def block_kind_of_indent(left_points: float, first_line_points: float) -> str | None:
    """Return "indented" if every line of a paragraph is moved in. A hanging indent's first line is not."""
    return "indented" if left_points + min(first_line_points, 0) >= INDENT_POINTS else None
