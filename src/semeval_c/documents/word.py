"""A Word document's text as it is shown with every change accepted. Headers, footers and comments are left out."""

import gc
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

import docx
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.exceptions import OpcError
from docx.oxml import parse_xml
from docx.oxml.ns import qn
from lxml.etree import XMLSyntaxError

from semeval_c.documents.paragraphs import Paragraph, assemble, styled
from semeval_c.errors import DataError
from semeval_c.text.blocks import reads_as_prose
from semeval_c.text.document import Document

Element = Any

MAX_UNPACKED_BYTES = 400_000_000
# Parsed, markup takes about ten times its size in memory; pictures only their own.
MAX_MARKUP_BYTES = 50_000_000

_P, _R, _TABLE, _ROW, _CELL, _BOX, _VALUE = map(qn, ("w:p", "w:r", "w:tbl", "w:tr", "w:tc", "w:txbxContent", "w:val"))
# A drawing is stored twice, the second time for older programs.
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"
_NOT_SHOWN = {*map(qn, ("w:del", "w:moveFrom", "w:pPr", "w:rPr", "w:rt")), _FALLBACK}
_TEXT = {qn("w:t"), qn("m:t")}
_SIGNS = {qn("w:tab"): "\t", qn("w:ptab"): "\t", qn("w:br"): "\n", qn("w:cr"): "\n", qn("w:noBreakHyphen"): "-"}
_STYLE_KINDS = {
    "heading": re.compile(r"heading( \d+)?|title|subtitle|caption|toc (\d|heading)|contents (\d|heading)"),
    "references": re.compile(r"bibliography( \d)?|endnote ?bibliography"),
    "code": re.compile(r"(source |html )?code|html preformatted|preformatted text"),
}
_STYLE_DEPTH = 20
_DAMAGE = (zipfile.BadZipFile, zlib.error, XMLSyntaxError, OpcError, EOFError, KeyError, ValueError, AttributeError)


def read_word(data: bytes, source: str) -> Document:
    try:
        _check_package(data, source)
        paragraphs = _paragraphs(data)
    # zipfile raises RuntimeError for a member that is encrypted, or packed by a method that it lacks.
    except (*_DAMAGE, RuntimeError):
        raise DataError(f"{source} is damaged, or is not a Word document; open it and save it as .docx") from None
    # python-docx's parts refer to each other, and hold megabytes that the collector does not count.
    gc.collect(1)
    return assemble(paragraphs, source)


def _paragraphs(data: bytes) -> list[Paragraph]:
    file = docx.Document(io.BytesIO(data))
    reader = _Reader(file.styles.element)
    return [*reader.paragraphs(file.element.body), *reader.notes(file.part)]


def _check_package(data: bytes, source: str) -> None:
    """zipfile unpacks no more than the size that a member declares, so the declared sizes can be trusted."""
    with zipfile.ZipFile(io.BytesIO(data)) as package:
        members = package.infolist()
    if not any(member.filename.startswith("word/") for member in members):
        raise DataError(f"{source} is a zip or another program's document; unpack it, or save it as .docx or PDF")
    markup = sum(member.file_size for member in members if member.filename.lower().endswith((".xml", ".rels")))
    if markup > MAX_MARKUP_BYTES:
        raise DataError(f"{source} unpacks to more than the limit of {MAX_MARKUP_BYTES:,} bytes of text and markup")
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise DataError(f"{source} unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes")


def _find(element: Element, *path: str) -> Element:
    return element.find("/".join(map(qn, path)))


def _value(element: Element, *path: str) -> str | None:
    """A switch that is there with no value is on."""
    found = _find(element, *path)
    return None if found is None else found.get(_VALUE, "on")


def _shown(element: Element, *tags: str) -> Iterator[Element]:
    """The outermost elements of these kinds, through links, content controls and insertions."""
    for child in element:
        if child.tag in tags:
            yield child
        elif child.tag not in _NOT_SHOWN:
            yield from _shown(child, *tags)


class _Reader:
    def __init__(self, styles: Element) -> None:
        self.styles = {style.get(qn("w:styleId")): style for style in styles.iter(qn("w:style"))}
        self.kinds = {name: self._kind(name) for name in self.styles}
        self.hidden = {name: self._inherited(name, "w:rPr", "w:vanish") for name in self.styles}
        self.lists = {name: self._inherited(name, "w:pPr", "w:numPr", "w:numId") for name in self.styles}

    def _lineage(self, name: str | None) -> Iterator[Element]:
        for _ in range(_STYLE_DEPTH):
            if name is None or name not in self.styles:
                return
            yield self.styles[name]
            name = _value(self.styles[name], "w:basedOn")

    def _inherited(self, name: str, *path: str) -> str | None:
        return next(filter(None, (_value(style, *path) for style in self._lineage(name))), None)

    def _kind(self, name: str) -> str | None:
        """Word stores its own styles under their English names, whatever language it shows."""
        names = [(_value(style, "w:name") or "").lower() for style in self._lineage(name)]
        return next((kind for each in names for kind, known in _STYLE_KINDS.items() if known.fullmatch(each)), None)

    def paragraphs(self, parent: Element) -> Iterator[Paragraph]:
        text = ""
        for element in _shown(parent, _P, _TABLE):
            if element.tag == _TABLE:
                yield Paragraph(text)
                yield from self._table(element)
                text = ""
                continue
            style = _value(element, "w:pPr", "w:pStyle")
            text += "".join(self._text(element, style))
            # Where the paragraph mark itself was deleted, the next paragraph goes on from here.
            if all(_find(element, "w:pPr", "w:rPr", change) is None for change in ("w:del", "w:moveFrom")):
                kind = self.kinds.get(style)
                listed = (_value(element, "w:pPr", "w:numPr", "w:numId") or self.lists.get(style) or "0") != "0"
                yield styled(f"• {text}" if listed and text.strip() and not kind else text, kind)
                text = ""
            for box in _shown(element, _BOX):
                yield from self.paragraphs(box)
        yield Paragraph(text)

    def _text(self, parent: Element, style: str | None) -> Iterator[str]:
        for element in _shown(parent, _R, _BOX, *_TEXT, *_SIGNS):
            if element.tag in _TEXT:
                yield element.text or ""
            elif element.tag in _SIGNS:
                yield _SIGNS[element.tag]
            elif element.tag == _R and not self._is_hidden(element, style):
                yield from self._text(element, style)

    def _is_hidden(self, run: Element, style: str | None) -> bool:
        own = _value(run, "w:rPr", "w:vanish") or self.hidden.get(_value(run, "w:rPr", "w:rStyle"))
        return (own or self.hidden.get(style)) in ("on", "1", "true")

    def _table(self, table: Element) -> Iterator[Paragraph]:
        for row in _shown(table, _ROW):
            if _find(row, "w:trPr", "w:del") is not None:
                continue
            cells = [list(self.paragraphs(cell)) for cell in _shown(row, _CELL)]
            texts = [" ".join(word for paragraph in cell for word in paragraph.text.split()) for cell in cells]
            if any(map(reads_as_prose, texts)):  # A form, with an essay typed into one of its boxes.
                for cell, text in zip(cells, texts, strict=True):
                    yield from cell if reads_as_prose(text) else [Paragraph(text, "table")]
            else:
                yield Paragraph("\t".join(texts), "table")

    def notes(self, part: Any) -> Iterator[Paragraph]:
        """Footnotes and endnotes, which are mostly citations."""
        for kind in (RELATIONSHIP_TYPE.FOOTNOTES, RELATIONSHIP_TYPE.ENDNOTES):
            for link in part.rels.values():
                if link.reltype == kind:
                    for paragraph in self.paragraphs(parse_xml(link.target_part.blob)):
                        yield Paragraph(paragraph.text.strip(), "references")
