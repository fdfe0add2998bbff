"""A text's lines, and its Markdown marks and list bullets, which are layout and not words."""

import re
from itertools import chain

import numpy as np

# Stands in for a character that is dropped, so that the others keep their offsets.
DROPPED = "\0"

_DOTS = "•◦‣⁃∙▪▫■□●○◆◇➢➤►▶✓✔❖\ue000-\uf8ff"  # Word's bullets are private-use characters.
BULLET = re.compile(rf"(?:[-+*–·]|\(?(?:\d\d?|[a-z]|[ivx]{{2,4}})[.)]|o(?=\t))[ \t]+(?:\[[ xX]\] )?|[{_DOTS}][ \t]*")
_LOOSE_MARK = re.compile(rf"(?<!\S)(?:[{_DOTS}]|#{{2,6}})(?!\S)")
# A line of nothing but a rule, a heading's underline or quotation marks counts as a blank one.
_LINE = re.compile(r"^(?![ \t>]*+(?:[-=*_][ \t]*+){3,}+$)(?:[ \t]*+>(?=[ \t>]|$))*+[ \t]*+(\S(?:.*\S)?)", re.MULTILINE)
_SENTENCE_END = re.compile(r"[.!?…:;。！？][\"'”’»)\]*_]*(?:\[?\d{1,3}\]?)?$")
_INLINE = [
    ("`", re.compile(r"(?<![`\w])(`)(?=[^\s`])[^`\n]++(?<=\S)(`)(?![`\w])")),
    ("](", re.compile(r"(!?\[)[^\[\]]*+(\]\((?:[^\s()\[]|\([^\s()]*+\))++(?: \"[^\"\n]{0,200}\")?\))")),
    ("[^", re.compile(r"(\[\^\w{1,20}\]:?)")),
    ("~~", re.compile(r"(?<!~)(~~)(?=[^\s~])[^~]++(?<=\S)(~~)")),
    # Twice, for emphasis within emphasis.
    *2 * [("*", re.compile(r"(?<![\w*\\])(\*{1,3})(?=[^\s*])[^*]++(?<=[^\s\\])(\1)(?:(?<=\*\*)|(?!\w))"))],
    *2 * [("_", re.compile(r"(?<![\w\\])(_{1,3})(?=[^\s_])[^_]++(?<=[^\s\\])(\1)(?![^\W_])"))],
    ("\\", re.compile(r"(\\)[*_#.\-+!`]")),
]
_WRAPPED_CHARS = 30


def ends_sentence(line: str) -> bool:
    return _SENTENCE_END.search(line[-20:]) is not None


class Lines:
    """The lines that hold something, without their margins. Only offsets are kept, as there may be millions."""

    def __init__(self, text: str) -> None:
        self.text = text
        edges = np.fromiter(chain.from_iterable(match.span(1) for match in _LINE.finditer(text)), np.int64)
        self.starts, self.ends = edges[::2].data, edges[1::2].data

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, line: int) -> str:
        """Empty before the first line and after the last."""
        return self.text[self.starts[line] : self.ends[line]] if 0 <= line < len(self.starts) else ""

    def between(self, first: int, stop: int) -> str:
        return self.text[self.starts[first] : self.ends[stop - 1]]

    def gap_before(self, line: int) -> bool:
        """Whether a blank line, or an end of the text, comes before this line."""
        return not 0 < line < len(self.starts) or self.text.count("\n", self.ends[line - 1], self.starts[line]) > 1


def without_markup(lines: Lines) -> str:
    """The text, as long as before, with spaces for margins and bullets and `DROPPED` for marks within lines."""
    text = "".join(_bare_lines(lines))
    text = _LOOSE_MARK.sub(lambda match: " " * len(match[0]), text)
    for sign, pattern in _INLINE:
        if sign in text:
            text = pattern.sub(_drop_groups, text)
    return text


def _bare_lines(lines: Lines) -> list[str]:
    pieces, done, in_list = [], 0, False
    for line in range(len(lines)):
        start = lines.starts[line]
        if bullet := BULLET.match(lines.text, start, lines.ends[line]):
            before = lines[line - 1]
            # A dash or a number may also open a line by chance, in the middle of a wrapped sentence.
            wrapped = len(before) > _WRAPPED_CHARS and not ends_sentence(before) and not lines.gap_before(line)
            if in_list or not wrapped or BULLET.match(lines[line + 1]):
                start, in_list = bullet.end(), True
        elif lines.text.startswith("# ", start):
            start += 1
        elif in_list and lines.gap_before(line):
            in_list = False
        margin = lines.ends[line - 1] if line else 0
        if lines.text[margin:start].strip():
            pieces += [lines.text[done:margin], " " * (start - margin)]
            done = start
    last = lines.ends[-1] if len(lines) else 0
    return [*pieces, lines.text[done:last], " " * (len(lines.text) - last)]


def _drop_groups(match: re.Match[str]) -> str:
    text = match[0]
    for group in range(1, match.re.groups + 1):
        start, end = (edge - match.start() for edge in match.span(group))
        text = text[:start] + DROPPED * (end - start) + text[end:]
    return text
