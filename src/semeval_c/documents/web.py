"""The text that a browser shows of a web page. No script is run, and nothing is fetched."""

import re
import warnings
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import tinycss2
from bs4 import BeautifulSoup, NavigableString, Tag, UnusualUsageWarning
from soupsieve import SelectorSyntaxError
from tinycss2.color3 import RGBA, parse_color

from semeval_c.documents.flow import INDENT, PLAIN, Colour, Flow, Look, picture
from semeval_c.documents.lengths import points, style_area

_NOT_SHOWN = {"title", "script", "style", "template", "noscript", "select", "button", "svg", "nav", "del", "rt"}
_NOT_SHOWN |= {"iframe", "video", "audio", "xml"}
_KINDS = dict.fromkeys(["h1", "h2", "h3", "h4", "h5", "h6", "caption", "figcaption"], "heading")
_KINDS |= {"pre": "code", "blockquote": "quotation"}
_BLOCKS = {*_KINDS, "p", "div", "li", "ul", "ol", "dl", "dt", "dd", "hr", "table", "td", "th", "section", "article"}
_BLOCKS |= {"header", "footer", "main", "aside", "figure", "form", "fieldset", "address", "center", "textarea"}
_BLOCKS |= {"details", "summary", "tr"}
_PROPERTIES = {"display", "visibility", "opacity", "color", "font-size", "white-space", "width", "height"}
_PROPERTIES |= {"background", "background-color", "background-image", "margin-left", "padding-left", "text-indent"}
_ATTRIBUTES = {"color": "color", "bgcolor": "background", "width": "width", "height": "height"}
# LibreOffice's, Word's, and those of pages made from Markdown.
_NOTE = re.compile(r"(?:sd(?:foot|end)note|ftn|edn|fn:?)\d+")
_NOTE_MARK = re.compile(r"#(?:sd(?:foot|end)note|_ftn|_edn|fn:?)\d")


@dataclass(frozen=True)
class _Setting:
    """What an element hands down to those in it."""

    look: Look = PLAIN
    kind: str | None = None
    listed: bool = False
    keeps_lines: bool = False


def read_html(markup: str, flow: Flow, *, pasted: bool = False) -> None:
    """Of `pasted` text, the lines that are in no paragraph's tags stay as they are."""
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        page = BeautifulSoup(f"<body>{markup}" if pasted else markup, "lxml", huge_tree=True)
    _Reader(page, flow, pasted).inside(page, _Setting(keeps_lines=pasted))
    flow.end()


def _declared(block: Any) -> dict[str, str]:
    declarations = (each for each in tinycss2.parse_blocks_contents(block) if each.type == "declaration")
    values = {each.lower_name: tinycss2.serialize(each.value).strip().lower() for each in declarations}
    return {name: value for name, value in values.items() if name in _PROPERTIES}


def _colour(value: str) -> Colour | None:
    colour = parse_color(value)
    return tuple(255 * part for part in colour[:3]) if isinstance(colour, RGBA) else None


def _look(style: dict[str, str], look: Look) -> Look:
    for name in ("background", "background-color", "background-image"):
        if style.get(name, "none") not in ("none", "transparent", "initial", "inherit", "rgba(0, 0, 0, 0)"):
            look = replace(look, paper=_colour(style[name]))
    if style.get("color", "inherit") != "inherit":
        look = replace(look, ink=look.paper if style["color"] == "transparent" else _colour(style["color"]))
    if re.match(r"[\d.]+(?:p[tx]|r?em|%|$)", size := style.get("font-size", "")):
        look = replace(look, points=points(size, 4 / 3, look.points))
    return look


class _Reader:
    def __init__(self, page: BeautifulSoup, flow: Flow, pasted: bool) -> None:
        self.flow, self.pasted = flow, pasted
        # Later rules win. Specificity is not weighed, since editors write one rule for each look.
        self.rules = defaultdict[int, dict[str, str]](dict)
        sheets = (sheet.get_text() for sheet in page.find_all("style") if sheet.get("media") != "print")
        for rule in (rule for sheet in sheets for rule in tinycss2.parse_stylesheet(sheet)):
            if rule.type == "qualified-rule" and (style := _declared(rule.content)):
                with suppress(SelectorSyntaxError, NotImplementedError):  # A browser passes over such a rule too.
                    for tag in page.select(tinycss2.serialize(rule.prelude)):
                        self.rules[id(tag)] |= style

    def inside(self, parent: Tag, setting: _Setting) -> None:
        for child in parent.children:
            if isinstance(child, Tag):
                self._element(child, setting)
            elif type(child) is NavigableString:  # Comments and declarations are of classes of their own.
                (self.flow.write if setting.keeps_lines else self.flow.flowing)(str(child), setting.look)

    def _style(self, tag: Tag) -> dict[str, str]:
        style = {name: str(tag[attribute]).lower() for attribute, name in _ATTRIBUTES.items() if tag.get(attribute)}
        return style | self.rules.get(id(tag), {}) | (_declared(tag["style"]) if tag.get("style") else {})

    def _element(self, tag: Tag, outer: _Setting) -> None:
        flow, name, style = self.flow, tag.name, self._style(tag)
        hidden = style.get("display") == "none" or style.get("visibility") == "hidden" or style.get("opacity") == "0"
        running = name == "div" and tag.get("title") in ("header", "footer")  # As LibreOffice saves them.
        note_mark = _NOTE_MARK.match(str(tag.get("href", "")))
        if hidden or running or note_mark or name in _NOT_SHOWN or tag.has_attr("hidden"):
            return
        setting = self._setting(name, style, outer)
        if name in _BLOCKS:
            flow.end(outer.kind, listed=outer.listed)
        if name == "br":
            flow.write("\n")
        elif name == "img":
            is_icon = not {"icon", "emoji", "emoticon"}.isdisjoint(tag.get_attribute_list("class"))
            flow.anchor(picture(0 if is_icon else style_area(";".join(map(":".join, style.items())))))
        elif name == "tr":
            flow.row([flow.apart(self._element, cell, setting) for cell in tag.find_all(True, recursive=False)])
        elif name in _BLOCKS and _NOTE.fullmatch(str(tag.get("id", ""))):
            flow.note(flow.apart(self.inside, tag, setting))
        else:
            marks = "“”" if name == "q" else ("", "")
            flow.write(marks[0])
            self.inside(tag, setting)
            flow.write(marks[1])
        if name in _BLOCKS:
            flow.end(setting.kind, listed=setting.listed)

    def _setting(self, name: str, style: dict[str, str], outer: _Setting) -> _Setting:
        indent = sum(points(style.get(side), 4 / 3) for side in ("margin-left", "padding-left"))
        indented = name == "p" and indent + min(points(style.get("text-indent")), 0) >= INDENT
        keeps_lines = name in ("pre", "textarea") or (outer.keeps_lines and not (self.pasted and name in _BLOCKS))
        if "white-space" in style:
            keeps_lines = style["white-space"].startswith("pre")
        kind = _KINDS.get(name) or outer.kind or ("indented" if indented else None)
        return _Setting(_look(style, outer.look), kind, outer.listed or name == "li", keeps_lines)
