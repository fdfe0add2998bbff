"""Reduces a text to what a reader sees, as the first step of finding its prose.

Characters that take no room are removed, every kind of space, line break and hyphen becomes the plain one, and
homoglyphs become Latin letters. Character offsets convert between the result and the original in both directions.
"""

import re
from dataclasses import dataclass

import numpy as np
import regex
from numpy.typing import NDArray

from semeval_c.text.homoglyphs import replace_homoglyphs

Offsets = NDArray[np.int64]

# A soft hyphen at a line's end takes the break with it, since the word goes on.
_INVISIBLE = regex.compile(
    r"\xad\r?\n(?=\p{Ll})|[[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cc}]--[\s\x1c-\x1f]]+", regex.VERSION1
)
_NOT_PLAIN_ASCII = re.compile(r"[^\t\n -~]")
_OTHER_LINE_BREAK = re.compile("[\r\v\f\x1c-\x1e\x85\u2028\u2029]")
# U+2800 is the blank Braille pattern, which shows as a space.
_OTHER_SPACE = re.compile(r"[^\S\t\n ]|\u2800")
_OTHER_HYPHEN = re.compile("[\u2010\u2011]")


@dataclass(frozen=True)
class Visible:
    """A text as a reader sees it. Its only whitespace is the space, the tab and the newline."""

    text: str
    # The offset in the original of each character that was removed, in ascending order.
    removed: Offsets
    # The number of words in which homoglyphs were replaced.
    look_alikes: int

    def from_original(self, char: int) -> int:
        """Convert a character offset in the original to one in `text`."""
        return char - int(np.searchsorted(self.removed, char))

    def to_original(self, starts: Offsets, ends: Offsets) -> tuple[Offsets, Offsets]:
        """Convert character ranges of `text` to the original's, leaving out invisible characters at their edges."""
        if not len(self.removed):
            return starts, ends
        # The offset in `text` at which each removed character would stand.
        gaps = self.removed - np.arange(len(self.removed))
        return starts + np.searchsorted(gaps, starts, "right"), ends + np.searchsorted(gaps, ends, "left")


def visible(text: str) -> Visible:
    """Return what a reader sees of a text."""
    if not _NOT_PLAIN_ASCII.search(text):
        return Visible(text, np.zeros(0, np.int64), 0)
    removed = np.fromiter((char for match in _INVISIBLE.finditer(text) for char in range(*match.span())), np.int64)
    text = _INVISIBLE.sub("", text)
    # Every step from here on keeps the length, so `removed` is enough to convert offsets.
    text = _OTHER_LINE_BREAK.sub("\n", text.replace("\r\n", " \n"))
    text = _OTHER_SPACE.sub(" ", text)
    text = _OTHER_HYPHEN.sub("-", text)
    text, look_alikes = replace_homoglyphs(text)
    return Visible(text, removed, look_alikes)
