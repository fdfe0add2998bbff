"""This module reads a Word document (Office Open XML) into a `DocumentBuilder`, with every tracked change accepted.

It reads the body, tables, text boxes, notes and embedded documents, and leaves out headers, footers and comments.
The XML is walked here because python-docx refuses Strict files, macro-enabled ones and any with a dangling link.
"""

import posixpath
import re
import zipfile
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from semeval_c.documents.appearance import (
    DEFAULT_POINTS,
    ON_UNKNOWN_BACKGROUND,
    PLAIN,
    Appearance,
    block_kind_of_indent,
    block_kind_of_style,
    parse_hex_colour,
    style_lineage,
)
from semeval_c.documents.builder import UNREADABLE_PAGE, DocumentBuilder, Paragraph, picture_placeholder
from semeval_c.documents.lengths import TWIPS_PER_POINT, picture_area, to_points
from semeval_c.documents.package import Element, member_names, parse_xml

# Reads a file that is embedded in this one, given its bytes and its name.
ReadEmbedded = Callable[[bytes, str], None]

_NAMESPACE = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_STRICT_NAMESPACE = "http://purl.oclc.org/ooxml/wordprocessingml/main"
# Deleted and moved text, the properties of paragraphs and runs, and pronunciation guides.
_NEVER_SHOWN = {"del", "moveFrom", "pPr", "rPr", "rt"}
_SPECIAL_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_DRAWINGS = ("drawing", "pict", "object")
_TEXT_BOXES = ("txbxContent", "txBody", "textpath")
# Photographs, and also SmartArt, ink and ActiveX controls, whose words are not in the document's XML.
_PICTURES = ("blip", "imagedata", "relIds", "contentPart", "control")
# These draw an edge around the letters, so that white ones show.
_EDGE_EFFECTS = ("outline", "shadow", "emboss", "imprint")
_NOTE_REFERENCES = ("footnoteReference", "endnoteReference")
# Any other highlight counts as an unknown background, so text on it is read.
_HIGHLIGHT_COLOURS = {"white": "FFFFFF", "black": "000000", "yellow": "FFFF00"}
_TRUE = ("on", "1", "true")
# The units of a drawing's size (English Metric Units), and of a font's.
_EMUS_PER_POINT = 12_700
_HALF_POINTS_PER_POINT = 2


class _Relationship(NamedTuple):
    """A link from one part of the zip to another. `role` is "styles", "footnotes" or the like."""

    role: str
    part: str


def read_word(package: zipfile.ZipFile, builder: DocumentBuilder, read_embedded: ReadEmbedded) -> None:
    """Write a Word document's visible text into the builder."""
    _WordReader(package, builder, read_embedded).read()


@cache
def _qualify(path: str) -> str:
    """Put Word's namespace before each name in a path such as "pPr/pStyle"."""
    return re.sub(r"(\w+)", rf"{{{_NAMESPACE}}}\1", path)


def _find(element: Element, path: str) -> Element:
    return element.find(_qualify(path))


def _attribute(element: Element, name: str = "val") -> str | None:
    return None if element is None else element.get(_qualify(name))


def _is_on(switch: Element) -> bool:
    """Whether a switch such as `<w:vanish/>` is there and on. One without a value is on."""
    return switch is not None and (_attribute(switch) or "on") in _TRUE


def _local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _find_shown(parent: Element, *names: str) -> Iterator[Element]:
    """Yield the outermost elements of these names, looking through links, content controls and insertions."""
    for child in parent.iterchildren("*"):
        name = _local_name(child)
        if name in names:
            yield child
        elif name == "AlternateContent":
            # The same content is stored again for older programs. Take the first copy that has text, if any has.
            copies = list(child.iterchildren("*"))
            with_text = [copy for copy in copies if copy.find(".//{*}t") is not None]
            for copy in (with_text or copies)[:1]:
                yield from _find_shown(copy, *names)
        elif name not in _NEVER_SHOWN:
            yield from _find_shown(child, *names)


def _apply_shading(appearance: Appearance, shading: Element) -> Appearance:
    """Return the appearance with the background that a `<w:shd>` gives it, if there is one."""
    if _attribute(shading) not in (None, "clear", "nil"):  # A pattern, in a second colour.
        return replace(appearance, background=None)
    fill = _attribute(shading, "fill")
    if fill in (None, "auto"):
        return appearance
    return replace(appearance, background=parse_hex_colour(fill))


def _drawing_area(drawing: Element) -> float | None:
    """Return the area in square points, from a drawing's extent or from an older shape's CSS."""
    extent = drawing.find("*/{*}extent")
    if extent is not None:
        return to_points(extent.get("cx"), _EMUS_PER_POINT) * to_points(extent.get("cy"), _EMUS_PER_POINT)
    shape = drawing.find("*[@style]")
    return None if shape is None else picture_area(shape.get("style"))


def _has_backdrop(part: Element) -> bool:
    """Whether a part has a picture or a shape that text does not wrap around, and that may so lie behind it."""
    if part.find(".//{*}anchor/{*}wrapNone") is not None:
        return True
    return any("absolute" in shape.get("style") for shape in part.iterfind(".//{*}pict/*[@style]"))


class _Styles:
    """A document's styles, for looking up the formatting that a paragraph or a run inherits."""

    def __init__(self, parts: list[Element]) -> None:
        styles = [style for part in parts for style in part.iter(_qualify("style"))]
        self._by_id = {_attribute(style, "styleId") or "": style for style in styles}
        self._inherited: dict[tuple[str | None, str], list[Element]] = {}
        self.default_paragraph_style = None
        for style_id, style in self._by_id.items():
            if _attribute(style, "type") == "paragraph" and _attribute(style, "default") in _TRUE:
                self.default_paragraph_style = style_id

    def lineage(self, style_id: str | None) -> list[Element]:
        """Return a style, and those that it is based on."""
        return style_lineage(style_id, self._by_id, lambda style: _attribute(_find(style, "basedOn")))

    def inherited(self, style_id: str | None, path: str) -> list[Element]:
        """Return the properties at this path in a style and in its ancestors, the nearest first."""
        if (style_id, path) not in self._inherited:
            properties = [_find(style, path) for style in self.lineage(style_id)]
            self._inherited[style_id, path] = [element for element in properties if element is not None]
        return self._inherited[style_id, path]

    def candidates(self, element: Element, style_ids: list[str | None], path: str) -> list[Element]:
        """Return the properties at this path that bear on an element: the direct one first, then its styles'."""
        direct = _find(element, path)
        properties = [] if direct is None else [direct]
        for style_id in style_ids:
            properties += self.inherited(style_id, path)
        return properties

    def find(self, element: Element, style_ids: list[str | None], path: str) -> Element:
        """Return the property at this path that is in force for an element, or None."""
        return next(iter(self.candidates(element, style_ids, path)), None)

    def value(self, element: Element, style_ids: list[str | None], path: str, name: str = "val") -> str | None:
        """Return a property's attribute. Each attribute is inherited apart from the others."""
        values = (_attribute(candidate, name) for candidate in self.candidates(element, style_ids, path))
        return next((value for value in values if value), None)


class _WordReader:
    """A depth-first walk over one document."""

    def __init__(self, package: zipfile.ZipFile, builder: DocumentBuilder, read_embedded: ReadEmbedded) -> None:
        self.package = package
        self.builder = builder
        self.read_embedded = read_embedded
        self.members = member_names(package)
        top_level = self._read_relationships("").values()
        self.main_part = next((link.part for link in top_level if link.role == "officeDocument"), "")
        self.relationships = self._read_relationships(self.main_part)
        self.styles = _Styles(self._parse_parts("styles"))
        self.appearances: dict[Hashable, Appearance] = {}
        # The notes whose marks are visible, each as its reference's name and its id.
        self.shown_notes: set[tuple[str, str | None]] = set()

    def _parse(self, part: str) -> Element:
        markup = self.package.read(self.members[part]).replace(_STRICT_NAMESPACE.encode(), _NAMESPACE.encode())
        return parse_xml(markup)

    def _read_relationships(self, part: str) -> dict[str, _Relationship]:
        """Return a part's relationships by their ids, without those that lead nowhere in the zip."""
        folder, name = posixpath.split(part)
        table = posixpath.join(folder, "_rels", f"{name}.rels")
        if table not in self.members:
            return {}
        relationships = {}
        for link in self._parse(table).iterchildren("*"):
            target = unquote(link.get("Target", "")).lower()
            target = posixpath.normpath(posixpath.join("/", folder, target)).lstrip("/")
            if target in self.members:
                relationships[link.get("Id")] = _Relationship(link.get("Type", "").rpartition("/")[2], target)
        return relationships

    def _parse_parts(self, role: str) -> list[Element]:
        return [self._parse(link.part) for link in dict.fromkeys(self.relationships.values()) if link.role == role]

    def read(self) -> None:
        """Read the body, and then each note unless its mark was deleted or hidden."""
        root = self._parse(self.main_part)
        page_colour = _attribute(_find(root, "background"), "color")
        page = PLAIN if page_colour in (None, "auto") else Appearance(background=parse_hex_colour(page_colour))
        # A page's full-size picture is kept in its header.
        self.builder.may_have_backdrop = any(map(_has_backdrop, [root, *self._parse_parts("header")]))
        self._read_blocks(root, page)
        for note_name in ("footnote", "endnote"):
            reference_name = f"{note_name}Reference"
            referenced = {_attribute(reference, "id") for reference in root.iter(_qualify(reference_name))}
            for part in self._parse_parts(f"{note_name}s"):
                for note in part.iterchildren("*"):
                    note_id = _attribute(note, "id")
                    if note_id not in referenced or (reference_name, note_id) in self.shown_notes:
                        self.builder.add_note(self.builder.capture(self._read_blocks, note, page))

    def _read_blocks(self, parent: Element, appearance: Appearance) -> None:
        """Read the paragraphs, tables and embedded documents of the body, a cell, a box or a note."""
        for element in _find_shown(parent, "p", "tbl", "altChunk"):
            if _local_name(element) == "p":
                self._read_paragraph(element, appearance)
                continue
            self.builder.end_paragraph()
            if _local_name(element) == "tbl":
                self._read_table(element, appearance)
            else:
                self._read_chunk(element)

    def _read_paragraph(self, paragraph: Element, appearance: Appearance) -> None:
        """Write a paragraph's runs, and end it with the block kind that its style or its indent gives."""
        styles = self.styles
        style_id = _attribute(_find(paragraph, "pPr/pStyle")) or styles.default_paragraph_style
        appearance = _apply_shading(appearance, styles.find(paragraph, [style_id], "pPr/shd"))
        self._read_runs(paragraph, style_id, appearance)

        # The next paragraph goes on from a drop cap, and from a paragraph whose mark was deleted.
        mark_is_deleted = any(_find(paragraph, f"pPr/rPr/{change}") is not None for change in ("del", "moveFrom"))
        if mark_is_deleted or _attribute(_find(paragraph, "pPr/framePr"), "dropCap") in ("drop", "margin"):
            return

        def indent_points(name: str) -> float:
            return to_points(styles.value(paragraph, [style_id], "pPr/ind", name), TWIPS_PER_POINT)

        kind = block_kind_of_style(_attribute(_find(style, "name")) or "" for style in styles.lineage(style_id))
        if not kind:
            kind = block_kind_of_indent(indent_points("left") or indent_points("start"), -indent_points("hanging"))
        list_id = styles.value(paragraph, [style_id], "pPr/numPr/numId")
        self.builder.end_paragraph(kind, is_list_item=list_id not in (None, "0"))

    def _read_runs(self, parent: Element, paragraph_style: str | None, appearance: Appearance) -> None:
        """Read the runs of a paragraph, or the text and drawings of a run."""
        for element in _find_shown(parent, "r", "t", *_SPECIAL_CHARACTERS, *_DRAWINGS, *_NOTE_REFERENCES):
            name = _local_name(element)
            if name == "r":
                run_appearance = self._run_appearance(element, paragraph_style, appearance)
                if not run_appearance.hidden:
                    self._read_runs(element, paragraph_style, run_appearance)
            elif name in _DRAWINGS:
                self._read_drawing(element)
            elif name in _NOTE_REFERENCES:
                self.shown_notes.add((name, _attribute(element, "id")))
            else:
                self.builder.write(_SPECIAL_CHARACTERS.get(name) or element.text or "", appearance)

    def _is_hidden(self, run: Element, style_ids: list[str | None]) -> bool:
        """Whether a run is hidden. In styles the switch is a toggle, so two that both have it cancel out."""
        direct = _find(run, "rPr/vanish")
        if direct is not None:
            return _is_on(direct)
        in_character_style, in_paragraph_style = (
            _is_on(self.styles.find(run, [style_id], "rPr/vanish")) for style_id in style_ids
        )
        return in_character_style != in_paragraph_style

    def _run_appearance(self, run: Element, paragraph_style: str | None, paragraph: Appearance) -> Appearance:
        """Return how a run is drawn. Most runs repeat the formatting of an earlier one, so the results are cached."""
        properties = _find(run, "rPr")
        formatting = () if properties is None else tuple((node.tag, *node.items()) for node in properties.iter("*"))
        key = (formatting, paragraph_style, paragraph)
        if key not in self.appearances:
            style_ids = [_attribute(_find(run, "rPr/rStyle")), paragraph_style]
            self.appearances[key] = self._resolve_appearance(run, style_ids, paragraph)
        return self.appearances[key]

    def _resolve_appearance(self, run: Element, style_ids: list[str | None], paragraph: Appearance) -> Appearance:
        """Work out a run's appearance. `style_ids` are its character style and its paragraph's style."""
        styles = self.styles
        background = _apply_shading(paragraph, styles.find(run, style_ids, "rPr/shd")).background
        highlight = styles.value(run, style_ids, "rPr/highlight")
        if highlight not in (None, "none"):
            background = parse_hex_colour(_HIGHLIGHT_COLOURS.get(highlight))
        ink = parse_hex_colour(styles.value(run, style_ids, "rPr/color"))
        has_edge = any(_is_on(styles.find(run, style_ids, f"rPr/{effect}")) for effect in _EDGE_EFFECTS)
        if has_edge or run.find("{*}rPr/{*}textOutline/{*}solidFill") is not None:  # The latter since Word 2010.
            ink = None
        points = to_points(styles.value(run, style_ids, "rPr/sz"), _HALF_POINTS_PER_POINT)
        return Appearance(ink, background, points or DEFAULT_POINTS, self._is_hidden(run, style_ids))

    def _read_drawing(self, drawing: Element) -> None:
        """Anchor a drawing's text boxes and WordArt in the open paragraph, and a placeholder if it has a picture."""
        description = drawing.find("*/{*}docPr")
        if description is not None and description.get("hidden") in _TRUE:
            return
        contents = list(_find_shown(drawing, *_TEXT_BOXES, *_PICTURES))
        boxes = [element for element in contents if _local_name(element) in _TEXT_BOXES]
        pictures = [element for element in contents if _local_name(element) in _PICTURES]
        if boxes:  # A picture that fills a shape is only the background of its text.
            pictures = [picture for picture in pictures if _local_name(picture.getparent().getparent()) != "spPr"]
        for box in boxes:
            if _local_name(box) == "textpath":
                self.builder.anchor(Paragraph(box.get("string", "")))
            else:
                self.builder.anchor(*self.builder.capture(self._read_blocks, box, ON_UNKNOWN_BACKGROUND))
        if pictures:
            self.builder.anchor(picture_placeholder(_drawing_area(drawing)))

    def _read_table(self, table: Element, appearance: Appearance) -> None:
        """Write a table's rows, each cell on the background that its table, row and own shading give it."""
        # A table's style may shade any of its rows and columns.
        lineage = self.styles.lineage(_attribute(_find(table, "tblPr/tblStyle")))
        if any(style.find(f".//{_qualify('shd')}") is not None for style in lineage):
            appearance = replace(appearance, background=None)
        appearance = _apply_shading(appearance, _find(table, "tblPr/shd"))
        for row in _find_shown(table, "tr"):
            if _find(row, "trPr/del") is not None:
                continue
            row_appearance = _apply_shading(appearance, _find(row, "tblPrEx/shd"))
            cells = []
            for cell in _find_shown(row, "tc"):
                cell_appearance = _apply_shading(row_appearance, _find(cell, "tcPr/shd"))
                cells.append(self.builder.capture(self._read_blocks, cell, cell_appearance))
            self.builder.add_row(cells)

    def _read_chunk(self, chunk: Element) -> None:
        """Read an `altChunk`: a web page or another document, which Word converts when it opens this one."""
        link_id = next((value for name, value in chunk.items() if name.endswith("}id")), None)
        if link_id in self.relationships:
            # Each part is read once, so that a small file cannot name a large one many times over.
            part = self.relationships.pop(link_id).part
            self.read_embedded(self.package.read(self.members[part]), part)
        else:
            self.builder.add_paragraphs(UNREADABLE_PAGE)
