"""Splits a text into lines, and blanks out its Markdown marks and list bullets, which are only layout.

`extraction.py` uses it, so that a model reads "**bold**" and "bold" alike. The marks are found by regular expressions
and are overwritten in place, so every other character keeps its offset in the text.
"""

import re
from itertools import chain

import numpy as np

# Stands in for a character that is dropped from inside a line, and leaves no gap there.
DROPPED = "\0"

_BULLET_SIGNS = "•◦‣⁃∙▪▫■□●○◆◇➢➤►▶✓✔❖\ue000-\uf8ff"  # Word's bullets are private-use characters.
# What opens a list's item, with the space after it: "- ", "1. ", "(a) ", "iv) ", "- [x] " or "•".
BULLET = re.compile(
    rf"(?:[-+*–·]|\(?(?:\d\d?|[a-z]|[ivx]{{2,4}})[.)]|o(?=\t))[ \t]+(?:\[[ xX]\] )?|[{_BULLET_SIGNS}][ \t]*"
)
# A bullet or a heading's hashes in the middle of a line, as in a text that has lost its line breaks.
_LOOSE_MARK = re.compile(rf"(?<!\S)(?:[{_BULLET_SIGNS}]|#{{2,6}})(?!\S)")
# Its group is a line without its margins and its `>` marks. A rule or a heading's underline counts as a blank line.
# A `>` before a digit or a sign, as in ">5" or ">=", is not a mark.
_LINE = re.compile(
    r"^(?![ \t>]*+(?:[-=*_][ \t]*+){3,}+$)(?:[ \t]*+>(?=[ \t>\"“]|[^\W\d_]|$))*+[ \t]*+(\S(?:.*\S)?)", re.MULTILINE
)
# Closing quotation marks, brackets, emphasis and a footnote's number may follow the punctuation.
_SENTENCE_END = re.compile(r"[.!?…:;。！？][\"'”’»)\]*_]*(?:\[?\d{1,3}\]?)?$")
# Only this much of a line's end is searched, so that the time does not grow with its length.
_SENTENCE_END_CHARS = 20

# In each of these, the groups are the marks to drop.
_CODE_SPAN = re.compile(r"(?<![`\w])(`)(?=[^\s`])[^`\n]++(?<=\S)(`)(?![`\w])")
_LINK = re.compile(r"(!?\[)[^\[\]]*+(\]\((?:[^\s()\[]|\([^\s()]*+\))++(?: \"[^\"\n]{0,200}\")?\))")
_FOOTNOTE_MARK = re.compile(r"(\[\^\w{1,20}\]:?)")
_STRIKETHROUGH = re.compile(r"(?<!~)(~~)(?=[^\s~])[^~]++(?<=\S)(~~)")
_STAR_EMPHASIS = re.compile(r"(?<![\w*\\])(\*{1,3})(?=[^\s*])[^*]++(?<=[^\s\\])(\1)(?:(?<=\*\*)|(?!\w))")
_UNDERSCORE_EMPHASIS = re.compile(r"(?<![\w\\])(_{1,3})(?=[^\s_])[^_]++(?<=[^\s\\])(\1)(?![^\W_])")
_BACKSLASH_ESCAPE = re.compile(r"(\\)[*_#.\-+!`]")
# Each pattern comes with a sign without which it cannot match, which is far quicker to look for.
_INLINE_MARKS = [
    ("`", _CODE_SPAN),
    ("](", _LINK),
    ("[^", _FOOTNOTE_MARK),
    ("~~", _STRIKETHROUGH),
    # Twice, for emphasis within emphasis.
    ("*", _STAR_EMPHASIS),
    ("*", _STAR_EMPHASIS),
    ("_", _UNDERSCORE_EMPHASIS),
    ("_", _UNDERSCORE_EMPHASIS),
    ("\\", _BACKSLASH_ESCAPE),
]
# A longer line may have been wrapped by an editor. A shorter one was ended by its writer.
_MIN_WRAPPED_CHARS = 30


def ends_sentence(line: str) -> bool:
    """Whether a line ends with a sentence's punctuation, a colon or a semicolon."""
    return _SENTENCE_END.search(line[-_SENTENCE_END_CHARS:]) is not None


class Lines:
    """The lines of a text that are not blank, without their margins.

    `starts` and `ends` hold their character offsets. No strings are kept, since there may be millions of lines.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        offsets = np.fromiter(chain.from_iterable(match.span(1) for match in _LINE.finditer(text)), np.int64)
        # A memoryview gives plain ints, and is quicker to index than an array.
        self.starts = offsets[::2].data
        self.ends = offsets[1::2].data

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, line: int) -> str:
        """Return a line's text, which is empty for an index before the first line or after the last."""
        return self.text[self.starts[line] : self.ends[line]] if 0 <= line < len(self.starts) else ""

    def between(self, first: int, stop: int) -> str:
        """Return the text from line `first` up to, but not including, line `stop`."""
        return self.text[self.starts[first] : self.ends[stop - 1]]

    def has_blank_line_before(self, line: int) -> bool:
        """Whether a blank line, or an end of the text, comes before this line."""
        return not 0 < line < len(self.starts) or self.text.count("\n", self.ends[line - 1], self.starts[line]) > 1


def without_markup(lines: Lines) -> str:
    """Return the text at its full length, with spaces for margins and bullets, and `DROPPED` for inline marks."""
    text = _blank_line_markers(lines)
    text = _LOOSE_MARK.sub(lambda match: " " * len(match[0]), text)
    for sign, pattern in _INLINE_MARKS:
        if sign in text:
            text = pattern.sub(_drop_groups, text)
    return text


def _blank_line_markers(lines: Lines) -> str:
    """Return the text with spaces in place of bullets, a title's `#`, `>` marks and rules."""
    parts = []
    copied_to_char = 0
    in_list = False
    for line in range(len(lines)):
        start_char = lines.starts[line]
        bullet = BULLET.match(lines.text, start_char, lines.ends[line])
        if bullet:
            # A dash or a number may also open a line by chance, in the middle of a wrapped sentence.
            if in_list or not _continues_sentence(lines, line) or BULLET.match(lines[line + 1]):
                start_char = bullet.end()
                in_list = True
        elif lines.text.startswith("# ", start_char):
            start_char += 1
        elif in_list and lines.has_blank_line_before(line):
            in_list = False
        previous_end_char = lines.ends[line - 1] if line else 0
        if lines.text[previous_end_char:start_char].strip():
            parts += [lines.text[copied_to_char:previous_end_char], " " * (start_char - previous_end_char)]
            copied_to_char = start_char
    last_end_char = lines.ends[-1] if len(lines) else 0
    parts += [lines.text[copied_to_char:last_end_char], " " * (len(lines.text) - last_end_char)]
    return "".join(parts)


def _continues_sentence(lines: Lines, line: int) -> bool:
    previous = lines[line - 1]
    return len(previous) > _MIN_WRAPPED_CHARS and not ends_sentence(previous) and not lines.has_blank_line_before(line)


def _drop_groups(match: re.Match[str]) -> str:
    """Return a match's text with `DROPPED` in place of each character of its groups."""
    text = match[0]
    for group in range(1, match.re.groups + 1):
        start = match.start(group) - match.start()
        end = match.end(group) - match.start()
        text = text[:start] + DROPPED * (end - start) + text[end:]
    return text
