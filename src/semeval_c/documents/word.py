"""A Word document's text as it is shown with every change accepted. Headers, footers and comments are left out.

The parts are parsed here because python-docx refuses Strict files, macro-enabled ones and any with a dangling link.
"""

import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any
from urllib.parse import unquote

from lxml import etree

from semeval_c.documents.flow import INDENT, PAGE_WORDS, PLAIN, Flow, Look, Paragraph, hex_colour, picture, style_kind
from semeval_c.documents.lengths import points, style_area

Element = Any
# Reads a file that is embedded in this one into a flow, given its bytes and its name.
Embed = Callable[[bytes, str], None]

_W = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_STRICT = b"http://purl.oclc.org/ooxml/wordprocessingml/main"
_P, _R, _TABLE, _ROW, _CELL, _BOX, _CHUNK = "p", "r", "tbl", "tr", "tc", "txbxContent", "altChunk"
# A drawing is stored twice, the second time as a fallback for older programs.
_NOT_SHOWN = {"del", "moveFrom", "pPr", "rPr", "rt", "Fallback"}
_SIGNS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_DRAWINGS = ("drawing", "pict", "object")
_STYLE_DEPTH = 20
_ON = ("on", "1", "true")
_TWIPS, _EMUS = 20, 12_700


def read_word(package: zipfile.ZipFile, flow: Flow, embed: Embed) -> None:
    _Reader(package, flow, embed).read()


@cache
def _path(path: str) -> str:
    return re.sub(r"(\w+)", rf"{{{_W}}}\1", path)


def _find(element: Element, path: str) -> Element:
    return element.find(_path(path))


def _value(element: Element, path: str, name: str = "val") -> str | None:
    """A switch that is there with no value is on."""
    found = _find(element, path)
    return None if found is None else found.get(_path(name), "on" if name == "val" else None)


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _shown(element: Element, *names: str) -> Iterator[Element]:
    """The outermost elements of these kinds, through links, content controls and insertions."""
    for child in element.iterchildren("*"):
        if (name := _name(child)) in names:
            yield child
        elif name not in _NOT_SHOWN:
            yield from _shown(child, *names)


def _shaded(look: Look, fill: str | None) -> Look:
    return look if fill in (None, "auto") else replace(look, paper=hex_colour(fill or ""))


def _area(drawing: Element) -> float | None:
    if (extent := drawing.find("*/{*}extent")) is not None:
        return points(extent.get("cx"), _EMUS) * points(extent.get("cy"), _EMUS)
    return style_area(next((shape.get("style") for shape in drawing.iterfind("*[@style]")), ""))


class _Reader:
    def __init__(self, package: zipfile.ZipFile, flow: Flow, embed: Embed) -> None:
        self.package, self.flow, self.embed = package, flow, embed
        self.members = {name.lower().replace("\\", "/"): name for name in package.namelist()}
        self.main = next((part for kind, part in self._links("").values() if kind == "officeDocument"), "")
        self.links = self._links(self.main)
        styles = (style for part in self._parts("styles") for style in part.iter(_path("style")))
        self.styles = {style.get(_path("styleId")): style for style in styles}
        self.known: dict[tuple[str | None, str, str], str | None] = {}

    def _parsed(self, part: str) -> Element:
        markup = self.package.read(self.members[part]).replace(_STRICT, _W.encode())
        return etree.fromstring(markup, etree.XMLParser(resolve_entities=False))

    def _links(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and the part of each relationship that leads to one."""
        folder, name = posixpath.split(part)
        if (table := posixpath.join(folder, "_rels", f"{name}.rels")) not in self.members:
            return {}
        links = {}
        for link in self._parsed(table).iterchildren("*"):
            target = posixpath.normpath(posixpath.join("/", folder, unquote(link.get("Target", "")).lower()))
            if (target := target.lstrip("/")) in self.members:
                links[link.get("Id")] = link.get("Type", "").rpartition("/")[2], target
        return links

    def _parts(self, wanted: str) -> list[Element]:
        return [self._parsed(part) for kind, part in dict.fromkeys(self.links.values()) if kind == wanted]

    def read(self) -> None:
        root = self._parsed(self.main)
        look = _shaded(PLAIN, _value(root, "background", "color"))
        self._paragraphs(root, look)
        for notes in [*self._parts("footnotes"), *self._parts("endnotes")]:
            self.flow.note(self.flow.apart(self._paragraphs, notes, look))

    def _lineage(self, name: str | None) -> Iterator[Element]:
        for _ in range(_STYLE_DEPTH):
            if name is None or name not in self.styles:
                return
            yield self.styles[name]
            name = _value(self.styles[name], "basedOn")

    def _setting(self, element: Element, styles: list[str | None], path: str, name: str = "val") -> str | None:
        """The element's own, or else that of the first of the styles to have one."""
        for style in styles:
            if (style, path, name) not in self.known:
                values = (_value(each, path, name) for each in self._lineage(style))
                self.known[style, path, name] = next(filter(None, values), None)
        inherited = (self.known[style, path, name] for style in styles)
        return _value(element, path, name) or next(filter(None, inherited), None)

    def _paragraphs(self, parent: Element, look: Look) -> None:
        for element in _shown(parent, _P, _TABLE, _CHUNK):
            if _name(element) == _P:
                self._paragraph(element, look)
                continue
            self.flow.end()
            if _name(element) == _TABLE:
                self._table(element, look)
            else:
                self._chunk(element)

    def _paragraph(self, paragraph: Element, look: Look) -> None:
        styles = [_value(paragraph, "pPr/pStyle")]
        self._runs(paragraph, styles, _shaded(look, self._setting(paragraph, styles, "pPr/shd", "fill")))
        # The next paragraph goes on from a drop cap, and from one whose mark was deleted.
        deleted = any(_find(paragraph, f"pPr/rPr/{change}") is not None for change in ("del", "moveFrom"))
        if deleted or _value(paragraph, "pPr/framePr", "dropCap") in ("drop", "margin"):
            return
        kind = style_kind(_value(style, "name") or "" for style in self._lineage(styles[0]))
        left, start, hanging = (self._setting(paragraph, styles, "pPr/ind", n) for n in ("left", "start", "hanging"))
        if not kind and points(left or start, _TWIPS) - points(hanging, _TWIPS) >= INDENT:
            kind = "indented"
        self.flow.end(kind, listed=(self._setting(paragraph, styles, "pPr/numPr/numId") or "0") != "0")

    def _runs(self, parent: Element, styles: list[str | None], look: Look) -> None:
        for element in _shown(parent, _R, "t", *_SIGNS, *_DRAWINGS):
            name = _name(element)
            if name == _R:
                own = [_value(element, "rPr/rStyle"), *styles]
                if self._setting(element, own, "rPr/vanish") not in _ON:
                    self._runs(element, styles, self._look(element, own, look))
            elif name in _DRAWINGS:
                self._drawing(element)
            else:
                self.flow.write(_SIGNS.get(name) or element.text or "", look)

    def _look(self, run: Element, styles: list[str | None], look: Look) -> Look:
        look = _shaded(look, self._setting(run, styles, "rPr/shd", "fill"))
        ink, size, highlight = (self._setting(run, styles, f"rPr/{name}") for name in ("color", "sz", "highlight"))
        paper = look.paper if highlight in (None, "none", "white") else None
        return Look(hex_colour(ink or ""), paper, points(size, 2) or look.points)

    def _drawing(self, drawing: Element) -> None:
        boxes = list(_shown(drawing, _BOX))
        for box in boxes:  # A box has a fill of its own.
            self.flow.anchor(*self.flow.apart(self._paragraphs, box, Look(paper=None)))
        # Besides photographs: SmartArt, ink and embedded objects, whose words are not in this part.
        if not boxes and list(_shown(drawing, "blip", "imagedata", "relIds", "contentPart")):
            self.flow.anchor(picture(_area(drawing)))

    def _table(self, table: Element, look: Look) -> None:
        # A table's style may shade any of its rows and columns.
        styles = self._lineage(_value(table, "tblPr/tblStyle"))
        if any(style.find(f".//{_path('shd')}") is not None for style in styles):
            look = replace(look, paper=None)
        look = _shaded(look, _value(table, "tblPr/shd", "fill"))
        for row in _shown(table, _ROW):
            if _find(row, "trPr/del") is None:
                cells = [(cell, _shaded(look, _value(cell, "tcPr/shd", "fill"))) for cell in _shown(row, _CELL)]
                self.flow.row([self.flow.apart(self._paragraphs, *cell) for cell in cells])

    def _chunk(self, chunk: Element) -> None:
        """A web page or another document, which Word converts when it opens this one."""
        link = next((value for name, value in chunk.items() if name.endswith("}id")), None)
        if link in self.links:
            _, part = self.links.pop(link)
            self.embed(self.package.read(self.members[part]), part)
        else:
            self.flow.add(Paragraph("", "unreadable", PAGE_WORDS))
