"""This module walks a web page's elements, and writes the text that a browser would show into a `DocumentBuilder`.

`cascade.py` gives each element's CSS. Colour, size and visibility are inherited, so a child can show text again that
its parent hides. Where a value cannot be worked out, the text counts as visible.
"""

import re
import warnings
from dataclasses import dataclass, replace

from bs4 import BeautifulSoup, NavigableString, PageElement, Tag, UnusualUsageWarning
from tinycss2.color3 import RGBA, parse_color

from semeval_c.documents.appearance import DEFAULT_POINTS, PLAIN, Appearance, Colour, block_kind_of_indent
from semeval_c.documents.builder import DocumentBuilder, Paragraph, picture_placeholder
from semeval_c.documents.lengths import PIXELS_PER_POINT, picture_area, to_points
from semeval_c.documents.web.cascade import Cascade
from semeval_c.errors import DataError
from semeval_c.text.normalize import encodable

# The CSS properties that are set on an element, with their values.
Style = dict[str, str]

_NEVER_SHOWN = {
    *("title", "script", "style", "template", "xml", "datalist", "annotation", "rt", "rp"),
    # What these hold is for browsers that lack a feature.
    *("noscript", "noframes", "noembed", "video", "audio", "canvas"),
    # Inside an SVG picture.
    *("desc", "metadata", "defs"),
}
_BLOCK_KINDS = {
    **dict.fromkeys(["h1", "h2", "h3", "h4", "h5", "h6", "caption", "figcaption", "nav"], "heading"),
    "pre": "code",
    "blockquote": "quotation",
}
_BLOCK_ELEMENTS = {
    *_BLOCK_KINDS,
    *("p", "div", "li", "ul", "ol", "dl", "dt", "dd", "hr", "table", "tr", "td", "th", "section", "article"),
    *("header", "footer", "main", "aside", "figure", "form", "fieldset", "legend", "address", "center"),
    *("details", "summary", "dialog", "textarea", "option", "text"),
}
_BLOCK_DISPLAYS = ("block", "flex", "grid", "list-item", "table", "flow-root")
# Browsers draw these in colours of their own, whatever the text around them has.
_SELF_COLOURED = ("button", "input", "textarea", "mark", "svg")
# These draw the letters, or their outlines, whatever `color` is.
_OTHER_INKS = ("text-shadow", "-webkit-text-stroke", "-webkit-text-fill-color")
_NO_BACKGROUND = ("none", "transparent", "initial", "inherit", "unset")
_FONT_SIZE = re.compile(r"(?:^|\s)([\d.]+(?:p[tx]|r?em|%)|0)(?:[\s/]|$)")
_ZERO = re.compile(r"(?:0+\.?0*|\.0+)(?:[a-z]+|%)?")
_EMPTY_CLIP = re.compile(r"rect\((?:[01](?:px)?[, ]*){4}\)")
# Pages hide text by moving it thousands of pixels away. No layout moves it as far as this.
_OFF_SCREEN_POINTS = -700
# The ids of footnotes as LibreOffice, Word and converters from Markdown write them, and the links to those.
_NOTE_ID = re.compile(r"(?:sd(?:foot|end)note|ftn|edn|fn:?)\d+")
_NOTE_ADDRESS = re.compile(r"#(?:sd(?:foot|end)note|_ftn|_edn|fn:?)\d")
_NOTE_MARK = re.compile(r"\W*(?:\d*|[ivxl]+|[a-z])\W*")
# A style sheet that is not fetched, or a browser's dark canvas.
_SIGN_OF_BACKDROP = re.compile(r"""rel=["']?stylesheet|@import|color-scheme""", re.IGNORECASE)
_INPUTS_WITHOUT_TEXT = ("hidden", "password", "checkbox", "radio", "file", "image", "range", "color")
# A browser draws a frame 300 by 150 pixels unless it is told otherwise.
_FRAME_SIZE = {"width": "300", "height": "150"}
# More than a page's head or foot has.
_MAX_RUNNING_HEAD_WORDS = 40
# lxml drops what follows these, and browsers show it.
_END_OF_PAGE = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)


@dataclass(frozen=True)
class _Inherited:
    """What an element hands down to those in it."""

    appearance: Appearance = PLAIN
    block_kind: str | None = None
    is_list_item: bool = False
    keeps_whitespace: bool = False
    # Whether each child is a box of its own, as in a flex or a grid container.
    separates_children: bool = False


def read_html(markup: str, builder: DocumentBuilder, *, keep_whitespace: bool = False) -> None:
    """Write a page's visible text into the builder. Markdown needs `keep_whitespace`, since its lines have meaning."""
    if _SIGN_OF_BACKDROP.search(markup):
        builder.may_have_backdrop = True
    try:
        with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
            page = BeautifulSoup(_END_OF_PAGE.sub("", encodable(markup)), "lxml", huge_tree=True)
        _HtmlReader(page, builder).read_children(page, _Inherited(keeps_whitespace=keep_whitespace))
    except RecursionError:
        raise DataError(f"{builder.source} has tags nested too deeply to read; save it as .docx or PDF") from None
    builder.end_paragraph()


class _HtmlReader:
    """A depth-first walk over one page."""

    def __init__(self, page: BeautifulSoup, builder: DocumentBuilder) -> None:
        self.builder = builder
        self.cascade = Cascade(page)
        # The font size of `<html>`, which the unit `rem` refers to.
        self.root_points: float = DEFAULT_POINTS

    def read_children(self, parent: Tag, inherited: _Inherited) -> None:
        for child in parent.children:
            self._read_node(child, inherited)

    def _read_node(self, node: PageElement, inherited: _Inherited) -> None:
        if isinstance(node, Tag):
            self._read_element(node, inherited)
        elif type(node) is NavigableString:  # Comments and declarations are subclasses of it.
            write = self.builder.write if inherited.keeps_whitespace else self.builder.write_collapsed
            write(str(node), inherited.appearance)

    def _read_element(self, element: Tag, outer: _Inherited) -> None:
        """Write an element's text, as a paragraph of its own if the element is a block."""
        style = self.cascade.style_of(element)
        if _is_left_out(element) or _hides_all_content(style):
            return
        if style.get("position") in ("absolute", "fixed"):  # It lies over or under other boxes.
            self.builder.may_have_backdrop = True
        inner = self._inherit(element, style, outer)
        display = style.get("display", "")
        is_block = element.name in _BLOCK_ELEMENTS or display.startswith(_BLOCK_DISPLAYS)
        # These stay in their line, but do not touch the words beside them.
        is_box = not is_block and (outer.separates_children or element.name in ("button", "input", "select"))
        if is_block:
            self.builder.end_paragraph(outer.block_kind, is_list_item=outer.is_list_item)
        if is_box:
            self.builder.write_collapsed(" ")
        self._read_generated_content(element, "before", inner)
        self._read_content(element, style, inner)
        self._read_generated_content(element, "after", inner)
        if is_box:
            self.builder.write_collapsed(" ")
        if is_block:
            self.builder.end_paragraph(inner.block_kind, is_list_item=inner.is_list_item)

    def _read_generated_content(self, element: Tag, pseudo_element: str, inherited: _Inherited) -> None:
        """Write the words that a `::before` or an `::after` rule adds to an element."""
        text, style = self.cascade.generated_content(element, pseudo_element)
        if text and not _hides_all_content(style):
            self.builder.write_collapsed(f" {text} ", _apply_style(style, inherited.appearance, self.root_points))

    def _read_content(self, element: Tag, style: Style, inherited: _Inherited) -> None:
        """Write what is inside an element. Pictures, form controls, rows and footnotes each need a rule."""
        builder = self.builder
        name = element.name
        if name == "br":
            builder.write("\n")
        elif name == "img":
            is_icon = not {"icon", "emoji", "emoticon"}.isdisjoint(element.get_attribute_list("class"))
            if not is_icon and not inherited.appearance.hidden:
                builder.anchor(_picture_of_size(style))
        elif name == "input":
            if str(element.get("type")).lower() not in _INPUTS_WITHOUT_TEXT:
                builder.write_collapsed(str(element.get("value", "")), inherited.appearance)
        elif name == "select" and not element.has_attr("multiple"):
            chosen = element.find("option", selected=True) or element.find("option")
            builder.write_collapsed(chosen.get_text() if chosen else "", inherited.appearance)
        elif name == "iframe" and element.get("src") and not element.has_attr("srcdoc"):
            builder.anchor(_picture_of_size(_FRAME_SIZE | style))  # Its page is not fetched.
        elif name == "iframe":
            builder.anchor(*builder.capture(read_html, str(element.get("srcdoc", "")), builder))
        elif name == "tr":
            cells = [child for child in element.children if isinstance(child, Tag) or child.get_text().strip()]
            builder.add_row([builder.capture(self._read_node, cell, inherited) for cell in cells])
        elif name in _BLOCK_ELEMENTS and _NOTE_ID.fullmatch(str(element.get("id", ""))):
            builder.add_note(builder.capture(self.read_children, element, inherited))
        elif name == "q":
            builder.write("“", inherited.appearance)
            self.read_children(element, inherited)
            builder.write("”", inherited.appearance)
        else:
            self.read_children(element, inherited)

    def _inherit(self, element: Tag, style: Style, outer: _Inherited) -> _Inherited:
        """Return what an element hands down, given its style and what its parent handed to it."""
        name = element.name
        appearance = outer.appearance
        if name in _SELF_COLOURED or (name == "a" and element.has_attr("href")):
            appearance = replace(appearance, ink=None)
        if name == "font" and element.has_attr("size"):
            appearance = replace(appearance, points=DEFAULT_POINTS)
        if style:
            appearance = _apply_style(style, appearance, self.root_points)
        if name == "html":
            self.root_points = appearance.points

        block_kind = _BLOCK_KINDS.get(name) or outer.block_kind
        if name == "p" and not block_kind:
            left = sum(to_points(style.get(side), PIXELS_PER_POINT) for side in ("margin-left", "padding-left"))
            block_kind = block_kind_of_indent(left, to_points(style.get("text-indent")))
        keeps_whitespace = outer.keeps_whitespace or name in ("pre", "textarea")
        if "white-space" in style:
            keeps_whitespace = style["white-space"].startswith("pre")
        separates_children = style.get("display", "").endswith(("flex", "grid"))
        is_list_item = outer.is_list_item or name == "li"
        return _Inherited(appearance, block_kind, is_list_item, keeps_whitespace, separates_children)


def _picture_of_size(style: Style) -> Paragraph:
    return picture_placeholder(picture_area(f"width:{style.get('width')};height:{style.get('height')}"))


def _is_left_out(element: Tag) -> bool:
    """Whether an element is never shown, or is a running head, a tracked deletion or a footnote's mark."""
    if element.name == "div":
        is_running_head = element.get("title") in ("header", "footer")  # As LibreOffice saves them.
        return is_running_head and len(element.get_text().split()) <= _MAX_RUNNING_HEAD_WORDS
    if element.name == "del":
        # A word processor dates its deletions. Any other `<del>` is struck out, and can still be read.
        return element.has_attr("datetime") or element.has_attr("cite")
    if _NOTE_ADDRESS.match(str(element.get("href", ""))):
        return _NOTE_MARK.fullmatch(element.get_text()) is not None
    return element.name in _NEVER_SHOWN


def _is_animated(style: Style) -> bool:
    """Whether an element has an animation, which may fade it in or slide it in."""
    return style.get("animation-name", "none") != "none"


def _hides_all_content(style: Style) -> bool:
    """Whether a style hides an element in a way that no child can undo."""
    if style.get("display") == "none":
        return True
    if not style or _is_animated(style):
        return False
    if _ZERO.fullmatch(style.get("opacity", "")):
        return True
    has_no_height = any(_ZERO.fullmatch(style.get(name, "")) for name in ("height", "max-height"))
    if has_no_height and style.get("overflow") == "hidden":
        return True
    if style.get("position") in ("absolute", "fixed"):
        is_off_screen = min(to_points(style.get("left")), to_points(style.get("top"))) <= _OFF_SCREEN_POINTS
        return is_off_screen or _EMPTY_CLIP.fullmatch(style.get("clip", "")) is not None
    return False


def _apply_style(style: Style, appearance: Appearance, root_points: float) -> Appearance:
    """Return the inherited appearance, as an element's style changes it."""
    declared = {name: value for name, value in style.items() if value not in ("inherit", "unset")}
    for name in ("background-color", "background-image"):
        value = declared.get(name, "none")
        if value not in _NO_BACKGROUND and not _is_transparent(value):
            appearance = replace(appearance, background=_parse_opaque_colour(value))
    if declared.get("background-clip") == "text":  # The background is then the ink.
        appearance = replace(appearance, background=None)
    if declared.get("color", "currentcolor") != "currentcolor":
        ink = appearance.background if _is_transparent(declared["color"]) else _parse_opaque_colour(declared["color"])
        appearance = replace(appearance, ink=ink)
    if any(declared.get(name, "none") != "none" for name in _OTHER_INKS):
        appearance = replace(appearance, ink=None)
    if "font-size" in declared:
        size = _FONT_SIZE.search(declared["font-size"])
        if size is None or "(" in declared["font-size"]:  # A keyword or a formula.
            points: float = DEFAULT_POINTS
        elif size[1].endswith("rem"):
            points = to_points(size[1].replace("rem", "em"), relative_to=root_points)
        else:
            points = to_points(size[1], relative_to=appearance.points)
        appearance = replace(appearance, points=points)
    if "visibility" in declared:
        hidden = declared["visibility"] in ("hidden", "collapse") and not _is_animated(style)
        appearance = replace(appearance, hidden=hidden)
    return appearance


def _is_transparent(value: str) -> bool:
    colour = parse_color(value)
    return isinstance(colour, RGBA) and colour.alpha == 0


def _parse_opaque_colour(value: str) -> Colour | None:
    """Return a CSS colour, or None for one that is translucent, and for a picture, a gradient or a variable."""
    colour = parse_color(value)
    if isinstance(colour, RGBA) and colour.alpha == 1:
        return tuple(255 * channel for channel in colour[:3])
    return None
