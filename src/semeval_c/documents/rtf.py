"""Rich Text Format. striprtf gives the text, and knows nothing of how it is set, so that is followed here."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from striprtf.striprtf import destinations, rtf_to_text

from semeval_c.documents.flow import INDENT, PLAIN, Colour, Flow, Look, Paragraph, picture, style_kind
from semeval_c.documents.plain import decode

_TOKEN = re.compile(r"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|\\'[0-9a-fA-F]{2}|\\.|[{}]|[^\\{}]+", re.DOTALL)
_COLOURS = re.compile(r"\\colortbl([^{}]*)")
_STYLE = re.compile(r"\{\\s(\d{1,9})\b[^{};]*?\\\w+ ([^\\{};]+);")
# Parts the stretches of text that striprtf gives back.
_CUT = "\0"
# Heads, feet, comments, and second copies for older programs.
_NEVER_SHOWN = re.compile(r"(?:header|footer)[lrf]?|annotation|nonshppict|shprslt|nonesttables|listpicture|sp")
_PICTURE_SIZES = ("picwgoal", "pichgoal", "picscalex", "picscaley")
_TWIPS = 20


@dataclass(frozen=True)
class _Group:
    """What holds until the closing brace."""

    # "text"; "fonts", which striprtf needs; "data", which may have text in it; or "never".
    holds: str = "text"
    look: Look = PLAIN
    hidden: bool = False
    deleted: bool = False
    style: int = 0
    left: int = 0
    first: int = 0
    listed: bool = False
    in_table: bool = False
    # Whether something of a colour lies behind the paragraph, or behind the letters.
    shaded: bool = False
    marked: bool = False


def read_rtf(data: bytes, flow: Flow) -> None:
    # Scripts write raw UTF-8, though the format has escapes. Where there are raw bytes to skip, each must stay one.
    markup = data.decode("cp1252", "replace") if b"\\bin" in data else decode(data.replace(b"\0", b""), flow.source)
    _Reader(markup, flow).read()


def _tokens(markup: str) -> Iterator[tuple[str, str | None, int]]:
    """Each with its control word, if it is one, and that word's number."""
    start = 0
    while match := _TOKEN.match(markup, start):
        number = int(match[2] or 1)
        start = match.end() + (max(number, 0) if match[1] == "bin" else 0)
        yield match[0], "par" if match[0] in ("\\\n", "\\\r") else match[1], number


def _colour(entry: str) -> Colour | None:
    return tuple(map(int, found)) if len(found := re.findall(r"\\(?:red|green|blue)(\d{1,3})", entry)) == 3 else None


class _Reader:
    def __init__(self, markup: str, flow: Flow) -> None:
        self.markup, self.flow = markup, flow
        table = _COLOURS.search(markup)
        self.colours = dict(enumerate(map(_colour, table[1].split(";")))) if table else {}
        self.kinds = {int(number): style_kind([name.strip()]) for number, name in _STYLE.findall(markup)}
        self.kept: list[str] = []
        # For each stretch of text, how it is set and what happens after it.
        self.steps: list[tuple[_Group, Callable[[], object] | None]] = []
        self.group, self.outer = _Group(), list[tuple[_Group, list[Callable[[], object]]]]()
        self.sizes: dict[str, int] = {}
        self.shaded_row = self.coloured_page = False
        # For the body and each open note or box: the finished cells of its row, and whether a cell is open.
        self.rows, self.in_cell = [list[list[Paragraph]]()], [False]

    def read(self) -> None:
        for token, word, number in _tokens(self.markup):
            if token == "{":
                self.outer.append((self.group, []))
            elif token == "}" and self.outer:
                self._close()
            elif word or token == "\\*":
                token = self._control(word or "*", number, token)
            if token in ("{", "}") or self.group.holds in ("text", "fonts"):
                self.kept.append(token.replace("\\'00", "").replace(_CUT, ""))
        if self.outer:
            raise ValueError("it ends inside a group")
        self.steps.append((self.group, None))
        # Characters beyond the first plane come as two halves.
        text = rtf_to_text("".join(self.kept), errors="replace").encode("utf-16", "surrogatepass")
        for stretch, (group, then) in zip(text.decode("utf-16", "replace").split(_CUT), self.steps, strict=False):
            if stretch and not group.hidden and not group.deleted:
                self._enter_cell(group)
                self.flow.write(
                    stretch, replace(group.look, paper=None) if group.shaded or group.marked else group.look
                )
            if then:
                then()
        self._end_row()

    def _cut(self, then: Callable[[], object] | None = None) -> None:
        self.kept.append(_CUT)
        behind = self.coloured_page or (self.shaded_row and self.group.in_table)
        self.steps.append((replace(self.group, shaded=True) if behind else self.group, then))

    def _change(self, **changes: object) -> None:
        if (group := replace(self.group, **changes)) != self.group:  # type: ignore[arg-type]
            if "fonts" not in (self.group.holds, group.holds):
                self._cut()
            self.group = group

    def _close(self) -> None:
        group, at_end = self.outer.pop()
        if self.group.holds != "fonts" and (group != self.group or at_end):
            self._cut(at_end[0] if at_end else None)
        self.group = group

    def _control(self, word: str, number: int, token: str) -> str:
        """What striprtf is to see of it."""
        group = self.group
        if group.holds in ("never", "fonts"):
            return token
        if word == "fonttbl" or _NEVER_SHOWN.fullmatch(word):
            self._change(holds="fonts" if word == "fonttbl" else "never")
            return token
        if word in ("footnote", "shptxt") and self.outer:
            self._cut(self._open_inner)
            self.outer[-1][1].append(partial(self._close_inner, word == "footnote"))
            self.group = _Group(look=Look(paper=None))
        elif word == "pict" and self.outer:
            self._change(holds="data")
            self.sizes = {}
            self.outer[-1][1].append(partial(self._picture, self.sizes))
        elif word in _PICTURE_SIZES:
            self.sizes[word] = number
        elif word in ("row", "nestrow") or (group.holds == "text" and word in ("par", "sect", "cell", "nestcell")):
            self._cut(partial(self._end, word, group))
        elif word in destinations or word in ("*", "listtext"):
            self.coloured_page |= word == "background"
            self._change(holds="data")
        elif group.holds == "text" and not self._format(word, number):
            return "" if word == "page" or (word, number) == ("u", 0) else token
        return ""

    def _format(self, word: str, number: int) -> bool:
        look, coloured = self.group.look, number != 0 and self.colours.get(number) != PLAIN.paper
        if word in ("trowd", "clcbpat"):
            self.shaded_row = word == "clcbpat" and (self.shaded_row or coloured)
        changes: dict[str, dict[str, object]] = {
            "plain": {"look": Look(paper=look.paper), "hidden": False, "deleted": False, "marked": False},
            "pard": {"style": 0, "left": 0, "first": 0, "listed": False, "in_table": False, "shaded": False},
            "cf": {"look": Look(self.colours.get(number), look.paper, look.points)},
            "fs": {"look": Look(look.ink, look.paper, number / 2 or look.points)},
            "v": {"hidden": bool(number)},
            "deleted": {"deleted": bool(number)},
            "s": {"style": number},
            "li": {"left": number},
            "fi": {"first": number},
            "ls": {"listed": bool(number)},
            "intbl": {"in_table": True},
            "cbpat": {"shaded": coloured},
            **{name: {"marked": coloured} for name in ("highlight", "cb", "chcbpat")},
        }
        if word in changes:
            self._change(**changes[word])
        return word in changes

    def _enter_cell(self, group: _Group) -> None:
        if group.in_table and not self.in_cell[-1]:
            self.flow.push()
            self.in_cell[-1] = True

    def _end(self, word: str, group: _Group) -> None:
        if word == "row":
            self._end_row()
        elif not group.deleted:
            self._enter_cell(replace(group, in_table=group.in_table or word == "cell"))
            indented = (group.left + min(group.first, 0)) / _TWIPS >= INDENT
            self.flow.end(self.kinds.get(group.style) or ("indented" if indented else None), listed=group.listed)
            if word == "cell":
                self._end_cell()

    def _end_cell(self) -> None:
        if self.in_cell[-1]:
            self.rows[-1].append(self.flow.pop())
            self.in_cell[-1] = False

    def _end_row(self) -> None:
        self._end_cell()
        self.flow.row(self.rows[-1])
        self.rows[-1] = []

    def _open_inner(self) -> None:
        self.flow.push()
        self.rows.append([])
        self.in_cell.append(False)

    def _close_inner(self, is_note: bool) -> None:
        self._end_row()
        del self.rows[-1], self.in_cell[-1]
        inner = self.flow.pop()
        if is_note:
            self.flow.note(inner)
        else:
            self.flow.anchor(*inner)

    def _picture(self, sizes: dict[str, int]) -> None:
        scale = sizes.get("picscalex", 100) * sizes.get("picscaley", 100) / 100**2
        self.flow.anchor(picture(sizes.get("picwgoal", 0) * sizes.get("pichgoal", 0) * scale / _TWIPS**2 or None))
