"""This module reads Rich Text Format into a `DocumentBuilder`, with every tracked change accepted.

It is a one-pass tokenizer with a stack of group states, as the RTF specification describes. striprtf supplies the
tables of destinations, character sets and special characters. Its own reader is not used, because it reports neither
colour, size, tables nor footnotes.
"""

import codecs
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

from striprtf.striprtf import charset_map, destinations, specialchars

from semeval_c.documents.appearance import (
    DEFAULT_POINTS,
    WHITE,
    Appearance,
    Colour,
    block_kind_of_indent,
    block_kind_of_style,
)
from semeval_c.documents.builder import DocumentBuilder, Paragraph, picture_placeholder
from semeval_c.documents.lengths import TWIPS_PER_POINT
from semeval_c.documents.plain import decode, join_surrogates
from semeval_c.errors import DataError

# One space after a control word is its delimiter, and is not text.
_TOKEN = re.compile(
    r"\\(?P<word>[a-zA-Z]{1,32})(?P<number>-?\d{1,10})? ?|\\'(?P<byte>[0-9a-fA-F]{2})|\\(?P<symbol>.)"
    r"|(?P<brace>[{}])|(?P<text>[^\\{}\r\n]+)|[\r\n]+",
    re.DOTALL,
)
_COLOUR_TABLE = re.compile(r"\\colortbl([^{}]*)")
_COLOUR_CHANNEL = re.compile(r"\\(?:red|green|blue)(\d{1,3})")
_PARAGRAPH_STYLE = re.compile(r"\{\\s(\d{1,9})\b[^{};]*?\\\w+ ([^\\{};]+);")
# A shape that text does not wrap around, and one that is put below the text.
_BACKDROP = re.compile(r"\\shp(?:wr3|fblwtxt1)")
# The start of a shape's property that holds its text: WordArt, and what LibreOffice makes of any shape with words.
_SHAPE_TEXT_PROPERTY = re.compile(r"\{\\sp\s*\{\\sn gtextUNICODE\}\s*\{\\sv\b")
# The property that holds a floating picture.
_SHAPE_PICTURE_PROPERTY = re.compile(r"\\sp\s*\{\\sn pib\}")
_BINARY_DATA = re.compile(rb"\\bin\d")

# A destination is a group that is not body text. These are heads, feet, comments, and copies for older programs.
_IGNORED_DESTINATION = re.compile(
    r"(?:header|footer)[lrf]?|annotation|nonshppict|shprslt|nonesttables|listpicture|sp|mmathPict|stylesheet|info"
)
_DATA_DESTINATIONS = {*destinations, "listtext", "NeXTGraphic"}
# These hold visible text inside data: an object's last result, a Unicode copy, and the letters of a formula.
_TEXT_DESTINATIONS = ("result", "ud", "mr")
_NOTE_AND_BOX_DESTINATIONS = ("footnote", "shptxt", "dptxbxtext")
_PICTURE_SIZES = ("picwgoal", "pichgoal", "picscalex", "picscaley")
_SHAPE_EDGES = ("shpleft", "shpright", "shptop", "shpbottom")
_SPECIAL_CHARACTERS = {**specialchars, "page": "\n", "column": "\n"}
# A backslash before a line break is `\par`, as TextEdit writes it.
_PARAGRAPH_ENDS = ("par", "\n", "\r", "sect", "cell", "nestcell")


@dataclass(frozen=True)
class _State:
    """The formatting in force. A group starts with a copy of its parent's, and its changes end with it."""

    # "data" is not shown, but may have text or a picture in it. Nothing in an "ignored" group is read.
    content: Literal["text", "data", "ignored"] = "text"
    # How many characters follow each `\u` as a substitute for programs that lack Unicode.
    substitute_chars: int = 1
    # Of the characters:
    font: int | None = None
    ink: Colour | None = None
    points: float = DEFAULT_POINTS
    # Whether an outline or a shadow shows the letters, whatever their colour.
    has_edge: bool = False
    hidden: bool = False
    deleted: bool = False
    # None is a pattern of two colours. White is also the lack of any, through which the next layer shows.
    character_background: Colour | None = WHITE
    # Of the paragraph:
    style: int = 0
    left_twips: int = 0
    first_line_twips: int = 0
    is_list_item: bool = False
    in_table: bool = False
    paragraph_background: Colour | None = WHITE


# The fields that `\plain` and `\pard` put back to their defaults.
_RESETS = {
    "plain": ("font", "ink", "points", "has_edge", "hidden", "deleted", "character_background"),
    "pard": ("style", "left_twips", "first_line_twips", "is_list_item", "in_table", "paragraph_background"),
}
# Control words that set a field to their number, and those that switch one on unless their number is 0.
_NUMBER_FIELDS = {"f": "font", "uc": "substitute_chars", "s": "style", "li": "left_twips", "fi": "first_line_twips"}
_SWITCH_FIELDS = {"v": "hidden", "deleted": "deleted", "mvf": "deleted", "ls": "is_list_item", "intbl": "in_table"}
_EDGE_EFFECTS = ("outl", "shad", "embo", "impr")
# Control words whose number is a colour that lies behind the text, and those that lay a pattern there.
_BACKGROUND_FIELDS = {
    "cbpat": "paragraph_background",
    "highlight": "character_background",
    "cb": "character_background",
    "chcbpat": "character_background",
}
_PATTERN_FIELDS = {"shading": "paragraph_background", "chshdng": "character_background"}


@dataclass
class _Story:
    """A flow of text, which Word calls a story: the body, a note or a text box. Each can have an open table row."""

    cells: list[list[Paragraph]] = field(default_factory=list)
    in_cell: bool = False


def read_rtf(data: bytes, builder: DocumentBuilder) -> None:
    """Write an RTF file's visible text into the builder."""
    if _BINARY_DATA.search(data):
        markup = data.decode("cp1252", "replace")  # `\bin` counts bytes, so each must stay one character.
    else:
        markup = decode(data.replace(b"\0", b""), builder.source)  # Scripts write raw UTF-8 in place of escapes.
    builder.may_have_backdrop = _BACKDROP.search(markup) is not None
    markup = _SHAPE_TEXT_PROPERTY.sub(r"{{\\shptxt", markup)  # It is then read as a text box.
    markup = _SHAPE_PICTURE_PROPERTY.sub(r"\\floatingpicture\\sp ", markup)  # A control word of our making.
    _RtfReader(markup, builder).read()


def _tokenize(markup: str) -> Iterator[re.Match[str]]:
    """Yield the tokens, and skip the raw bytes that follow `\\bin`."""
    position = 0
    while token := _TOKEN.match(markup, position):
        position = token.end()
        if token["word"] == "bin":
            position += max(int(token["number"] or 0), 0)
        yield token


def _parse_colour_table(markup: str) -> dict[int, Colour]:
    """Return the colours by their numbers. An empty entry is the automatic colour, and is left out."""
    table = _COLOUR_TABLE.search(markup)
    entries = [_COLOUR_CHANNEL.findall(entry) for entry in table[1].split(";")] if table else []
    return {number: tuple(map(int, channels)) for number, channels in enumerate(entries) if len(channels) == 3}


class _RtfReader:
    """One pass over the tokens of one file."""

    def __init__(self, markup: str, builder: DocumentBuilder) -> None:
        self.markup = markup
        self.builder = builder
        self.colours = _parse_colour_table(markup)
        styles = _PARAGRAPH_STYLE.findall(markup)
        self.style_kinds = {int(number): block_kind_of_style([name.strip()]) for number, name in styles}
        # By font number. None is for text that names no font, or one without a character set.
        self.encodings: dict[int | None, str] = {None: "cp1252"}
        self.default_font: int | None = None

        self.state = _State()
        # For each open group: the state to go back to, and what to do when the group closes.
        self.groups: list[tuple[_State, list[Callable[[], None]]]] = []
        self.stories = [_Story()]
        # Text waits here until the formatting changes, since one character may take several escapes.
        self.pending_text: list[str] = []
        self.pending_bytes = bytearray()
        self.substitutes_left = 0
        self.picture_sizes: dict[str, int] = {}
        # Of the last shape, in twips.
        self.shape_edges = dict.fromkeys(_SHAPE_EDGES, 0)
        self.row_is_shaded = False
        self.page_is_coloured = False

    def read(self) -> None:
        """Read up to the brace that closes the document, or raise a DataError if there is none."""
        last_brace = self.markup.rfind("}")
        opens_group = False
        for token in _tokenize(self.markup):
            if token.lastgroup is None:  # A line break in the file means nothing.
                continue
            if token["brace"] == "{":
                self._open_group()
            elif token["brace"] == "}":
                if len(self.groups) == 1 and token.start() < last_brace:
                    continue  # A stray brace must not end the document early.
                self._close_group()
                if not self.groups:
                    self._end_row()
                    return
            elif token["symbol"] == "*":
                # This marks a destination that older programs may skip.
                if opens_group and self.state.content == "text":
                    self._set(content="data")
            elif self.state.content != "ignored":
                self._read_token(token)
            opens_group = token["brace"] == "{"
        raise DataError(f"{self.builder.source} is damaged; open it and save it as .docx")

    def _open_group(self) -> None:
        self.substitutes_left = 0
        self.groups.append((self.state, []))

    def _close_group(self) -> None:
        self.substitutes_left = 0
        self._flush()
        self.state, actions = self.groups.pop()
        for action in reversed(actions):
            action()

    def _when_group_closes(self, action: Callable[[], None]) -> None:
        self.groups[-1][1].append(action)

    def _read_token(self, token: re.Match[str]) -> None:
        """Read text, an escaped byte or a control word, less the substitutes that follow a Unicode character."""
        if token["text"]:
            self._add_text(token["text"][self.substitutes_left :])
            self.substitutes_left = max(self.substitutes_left - len(token["text"]), 0)
        elif token["byte"]:
            if self.substitutes_left:
                self.substitutes_left -= 1
            elif self.state.content == "text":
                self.pending_bytes.append(int(token["byte"], 16))
        else:
            self.substitutes_left = 0
            number = int(token["number"]) if token["number"] else None
            self._read_control_word(token["word"] or token["symbol"], number)

    def _read_control_word(self, word: str, number: int | None) -> None:
        if _IGNORED_DESTINATION.fullmatch(word):
            self._set(content="ignored")
        elif word in _NOTE_AND_BOX_DESTINATIONS:
            self._open_story(is_note=word == "footnote")
        elif word in _TEXT_DESTINATIONS:
            self._set(content="text")
        elif word in _DATA_DESTINATIONS:
            self._open_data(word)
        elif word in _PICTURE_SIZES:
            self.picture_sizes[word] = number or 0
        elif word in _SHAPE_EDGES:
            self.shape_edges[word] = number or 0
        elif word == "floatingpicture":
            self._add_floating_picture()
        elif word in ("row", "nestrow") or word in _PARAGRAPH_ENDS:
            self._end(word)
        elif word in _SPECIAL_CHARACTERS:
            self._add_text(_SPECIAL_CHARACTERS[word])
        elif word == "u":
            # The number is a UTF-16 code unit, written as a signed integer.
            code = number or 0
            self._add_text(chr(code if 0 <= code <= 0x10FFFF else code % 0x10000))
            self.substitutes_left = max(self.state.substitute_chars, 0)
        elif word in ("ansicpg", "fcharset", "deff"):
            self._set_encoding(word, number or 0)
        else:
            self._set_format(word, number)

    def _set_encoding(self, word: str, number: int) -> None:
        """Note the default font, the file's code page, or that of the font which the font table is describing."""
        with suppress(LookupError):  # Python lacks a few old code pages, and the file's code page then stands in.
            if word == "deff":
                self.default_font = number
            elif word == "ansicpg":
                self.encodings[None] = codecs.lookup(f"cp{number}").name
            else:
                self.encodings[self.state.font] = codecs.lookup(charset_map[number]).name

    def _set_format(self, word: str, number: int | None) -> None:
        """Apply a control word that formats characters, a paragraph or a row. Any other is ignored."""
        colour = self.colours.get(number) if number else WHITE
        if word in _RESETS:
            self._set(**{name: getattr(_State, name) for name in _RESETS[word]})
        elif word in _NUMBER_FIELDS:
            self._set(**{_NUMBER_FIELDS[word]: number or 0})
        elif word in _SWITCH_FIELDS:
            self._set(**{_SWITCH_FIELDS[word]: number != 0})
        elif word in _BACKGROUND_FIELDS:
            if getattr(self.state, _BACKGROUND_FIELDS[word]) is not None:
                self._set(**{_BACKGROUND_FIELDS[word]: colour})
        elif word in _PATTERN_FIELDS:
            if number:
                self._set(**{_PATTERN_FIELDS[word]: None})
        elif word in _EDGE_EFFECTS:
            self._set(has_edge=number != 0)
        elif word == "cf":
            self._set(ink=self.colours.get(number or 0))
        elif word == "fs":
            self._set(points=number / 2 if number else DEFAULT_POINTS)
        elif word == "trowd":
            self._flush()
            self.row_is_shaded = False
        elif (word in ("clcbpat", "clcbpatraw", "trcbpat") and colour != WHITE) or (word == "clshdng" and number):
            self.row_is_shaded = True

    def _set(self, **changes: Any) -> None:
        self._flush()
        self.state = replace(self.state, **changes)

    def _add_text(self, text: str) -> None:
        if self.state.content == "text":
            self._decode_pending_bytes()
            self.pending_text.append(text)

    def _decode_pending_bytes(self) -> None:
        if self.pending_bytes:
            font = self.default_font if self.state.font is None else self.state.font
            encoding = self.encodings.get(font, self.encodings[None])
            self.pending_text.append(self.pending_bytes.decode(encoding, "replace"))
            self.pending_bytes.clear()

    def _flush(self) -> None:
        """Write the text that has gathered under the formatting now in force."""
        self._decode_pending_bytes()
        if not self.pending_text:
            return
        text = join_surrogates("".join(self.pending_text)).replace("\0", "")
        self.pending_text.clear()
        state = self.state
        if state.hidden or state.deleted:
            return
        if state.in_table:
            self._enter_cell()
        in_note_or_box = len(self.stories) > 1
        is_unknown = in_note_or_box or self.page_is_coloured or (state.in_table and self.row_is_shaded)
        layers = (state.character_background, state.paragraph_background, None if is_unknown else WHITE)
        background = next((colour for colour in layers if colour != WHITE), WHITE)
        self.builder.write(text, Appearance(None if state.has_edge else state.ink, background, state.points))

    def _end(self, word: str) -> None:
        """End a paragraph, a cell or a row. The rows of a nested table become paragraphs of the outer cell."""
        self._flush()
        state = self.state
        if word == "row":
            self._end_row()
            return
        # A deleted paragraph mark joins two paragraphs.
        if state.content != "text" or (state.deleted and word not in ("cell", "nestcell")):
            return
        if state.in_table or word == "cell":
            self._enter_cell()
        indent_kind = block_kind_of_indent(state.left_twips / TWIPS_PER_POINT, state.first_line_twips / TWIPS_PER_POINT)
        self.builder.end_paragraph(self.style_kinds.get(state.style) or indent_kind, is_list_item=state.is_list_item)
        if word == "cell":
            self._end_cell()

    def _enter_cell(self) -> None:
        if not self.stories[-1].in_cell:
            self.builder.open_container()
            self.stories[-1].in_cell = True

    def _end_cell(self) -> None:
        story = self.stories[-1]
        if story.in_cell:
            story.cells.append(self.builder.close_container())
            story.in_cell = False

    def _end_row(self) -> None:
        self._end_cell()
        self.builder.add_row(self.stories[-1].cells)
        self.stories[-1].cells = []

    def _open_story(self, *, is_note: bool) -> None:
        """Start on a note or a text box, which takes no formatting from the text that it is anchored in."""
        self._flush()
        if self.state.deleted or self.state.hidden:
            self._set(content="ignored")
            return
        self.builder.open_container()
        self.stories.append(_Story())
        self.state = _State(substitute_chars=self.state.substitute_chars)
        self._when_group_closes(partial(self._close_story, is_note=is_note))

    def _close_story(self, *, is_note: bool) -> None:
        self._end_row()
        self.stories.pop()
        paragraphs = self.builder.close_container()
        if is_note:
            self.builder.add_note(paragraphs)
        else:
            self.builder.anchor(*paragraphs)

    def _open_data(self, destination: str) -> None:
        """Start on a group whose text is not shown, and note a page's background or a picture."""
        self._set(content="data")
        if destination == "background":
            self.page_is_coloured = True
        elif destination == "pict" and not self.state.deleted:
            self.picture_sizes = {}
            self._when_group_closes(self._add_picture)

    def _add_floating_picture(self) -> None:
        edges = self.shape_edges
        width = (edges["shpright"] - edges["shpleft"]) / TWIPS_PER_POINT
        height = (edges["shpbottom"] - edges["shptop"]) / TWIPS_PER_POINT
        if not self.state.deleted and not self.state.hidden:
            self.builder.anchor(picture_placeholder(width * height or None))

    def _add_picture(self) -> None:
        sizes = self.picture_sizes
        width = sizes.get("picwgoal", 0) / TWIPS_PER_POINT * sizes.get("picscalex", 100) / 100
        height = sizes.get("pichgoal", 0) / TWIPS_PER_POINT * sizes.get("picscaley", 100) / 100
        self.builder.anchor(picture_placeholder(width * height or None))
