"""This module reads an OpenDocument text (`.odt`) into a `DocumentBuilder`, with every tracked change accepted.

It walks the XML of the body, with its tables, frames and notes. It leaves out headers, footers, comments, and
hidden sections, paragraphs and text.
"""

import zipfile
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache

from semeval_c.documents.appearance import (
    ON_UNKNOWN_BACKGROUND,
    PLAIN,
    Appearance,
    block_kind_of_indent,
    block_kind_of_style,
    parse_hex_colour,
    style_lineage,
)
from semeval_c.documents.builder import DocumentBuilder, Paragraph, picture_placeholder
from semeval_c.documents.lengths import to_points
from semeval_c.documents.package import Element, member_names, parse_xml
from semeval_c.documents.refusals import password_error

_NAMESPACES = {
    "office": "urn:oasis:names:tc:opendocument:xmlns:office:1.0",
    "text": "urn:oasis:names:tc:opendocument:xmlns:text:1.0",
    "style": "urn:oasis:names:tc:opendocument:xmlns:style:1.0",
    "table": "urn:oasis:names:tc:opendocument:xmlns:table:1.0",
    "draw": "urn:oasis:names:tc:opendocument:xmlns:drawing:1.0",
    "form": "urn:oasis:names:tc:opendocument:xmlns:form:1.0",
    "fo": "urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0",
    "svg": "urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0",
}
_NEVER_SHOWN = {
    *("text:tracked-changes", "office:annotation", "text:note-citation", "text:number", "text:ruby-text"),
    *("svg:title", "svg:desc", "table:title", "table:desc", "office:binary-data", "text:script", "office:forms"),
    *("text:index-title-template", "table:covered-table-cell"),
}
# The elements that can be hidden by an attribute, and not only by a style.
_HIDEABLE = {"text:section", "text:hidden-text", "text:hidden-paragraph", "text:variable-set", "text:user-field-get"}
_SPECIAL_CHARACTERS = {"text:s": " ", "text:tab": "\t", "text:line-break": "\n"}
_PARAGRAPHS = ("text:p", "text:h")
# A style's name is unique only within its family, which the element that uses it decides.
_STYLE_FAMILIES = {
    "text:p": "paragraph",
    "text:h": "paragraph",
    "text:span": "text",
    "text:a": "text",
    "text:section": "section",
    "table:table": "table",
    "table:table-row": "table-row",
    "table:table-cell": "table-cell",
}
_COLOURED_PAGE = (
    "//style:page-layout-properties[@fo:background-color!='transparent' or @draw:fill!='none']"
    " | //style:drawing-page-properties[@draw:fill!='none']"
)
# A picture or a shape that text runs through, or a picture as the background of a page or a paragraph.
_BACKDROP = "//style:style/*[@style:wrap='run-through'] | //style:background-image[@* or *]"


@dataclass(frozen=True)
class _Style:
    """A style together with its ancestors."""

    block_kind: str | None = None
    # The properties that each of them sets, from the furthest ancestor to the style itself.
    layers: tuple[dict[str, str], ...] = ()


def read_opendocument(package: zipfile.ZipFile, builder: DocumentBuilder) -> None:
    """Write an OpenDocument file's visible text into the builder."""
    members = member_names(package)
    manifest = members.get("meta-inf/manifest.xml")
    if manifest and b"encryption-data" in package.read(manifest):
        raise password_error(builder.source)
    content = parse_xml(package.read(members["content.xml"]))
    # The content comes last, so that its styles win where both parts use a name.
    parts = [parse_xml(package.read(members["styles.xml"])), content] if "styles.xml" in members else [content]
    reader = _OpenDocumentReader(parts, builder)
    for body in content.iterfind("office:body", _NAMESPACES):
        reader.read_children(body, reader.page_appearance)
    builder.end_paragraph()


@cache
def _prefixed(name: str) -> str:
    """Convert lxml's "{namespace}name" to the standard's "prefix:name", whichever prefix the file has."""
    for prefix, namespace in _NAMESPACES.items():
        name = name.replace(f"{{{namespace}}}", f"{prefix}:")
    return name


def _attributes(element: Element) -> dict[str, str]:
    return {_prefixed(name): value for name, value in element.items()}


class _OpenDocumentReader:
    """A depth-first walk over one document."""

    def __init__(self, parts: list[Element], builder: DocumentBuilder) -> None:
        self.builder = builder
        self.styles_by_family = defaultdict[str, dict[str, Element]](dict)
        for part in parts:
            for style in part.iterfind(".//style:style", _NAMESPACES):
                attributes = _attributes(style)
                self.styles_by_family[attributes.get("style:family", "")][attributes.get("style:name", "")] = style
        self.resolved_styles: dict[tuple[str, str | None], _Style] = {}
        page_is_coloured = any(part.xpath(_COLOURED_PAGE, namespaces=_NAMESPACES) for part in parts)
        self.page_appearance = ON_UNKNOWN_BACKGROUND if page_is_coloured else PLAIN
        builder.may_have_backdrop = any(part.xpath(_BACKDROP, namespaces=_NAMESPACES) for part in parts)
        # What was typed into a form's fields is stored apart from the drawings that show it.
        fields = map(_attributes, parts[-1].iterfind(".//*[@form:current-value]", _NAMESPACES))
        self.values_by_field_id = {field.get("form:id"): field["form:current-value"] for field in fields}

    def read_children(self, parent: Element, appearance: Appearance, is_list_item: bool = False) -> None:
        self.builder.write_collapsed(parent.text or "", appearance)
        for child in parent.iterchildren("*"):
            self._read_element(child, appearance, is_list_item)
            self.builder.write_collapsed(child.tail or "", appearance)

    def _read_element(self, element: Element, appearance: Appearance, is_list_item: bool = False) -> None:
        """Write an element's text, in the inherited appearance as its style changes it."""
        builder = self.builder
        tag = _prefixed(element.tag)
        if tag in _NEVER_SHOWN or _is_hidden(element):
            return
        style = self._style_of(element)
        for properties in style.layers:
            appearance = _apply_properties(properties, appearance)

        if tag in _SPECIAL_CHARACTERS:
            builder.write(_SPECIAL_CHARACTERS[tag], appearance)
        elif tag == "table:table-row":
            cells = element.iterchildren("*")
            builder.add_row([builder.capture(self._read_element, cell, appearance) for cell in cells])
        elif tag == "text:note":
            if not appearance.hidden:
                builder.add_note(builder.capture(self.read_children, element, self.page_appearance))
        elif tag.startswith("draw:"):
            if not appearance.hidden:
                self._read_drawing(element)
        else:
            self.read_children(element, appearance, is_list_item or tag == "text:list-item")
        if tag in _PARAGRAPHS:
            builder.end_paragraph("heading" if tag == "text:h" else style.block_kind, is_list_item=is_list_item)

    def _read_drawing(self, drawing: Element) -> None:
        """Anchor the text of a frame, a shape or a form's field in the open paragraph, or a picture's placeholder."""
        attributes = _attributes(drawing)
        if "draw:control" in attributes:
            # Each value is read once, so that a small file cannot show a long one many times over.
            self.builder.anchor(Paragraph(self.values_by_field_id.pop(attributes["draw:control"], "")))
        self.builder.anchor(*self.builder.capture(self.read_children, drawing, ON_UNKNOWN_BACKGROUND))
        if drawing.find("draw:image", _NAMESPACES) is not None:
            width = to_points(attributes.get("svg:width"))
            height = to_points(attributes.get("svg:height"))
            self.builder.anchor(picture_placeholder(width * height or None))

    def _style_of(self, element: Element) -> _Style:
        family = _STYLE_FAMILIES.get(_prefixed(element.tag))
        if family is None:
            return _Style()
        name = _attributes(element).get("table:style-name" if family.startswith("table") else "text:style-name")
        if (family, name) not in self.resolved_styles:
            lineage = style_lineage(name, self.styles_by_family[family], _parent_style_name)
            self.resolved_styles[family, name] = _resolve(lineage)
        return self.resolved_styles[family, name]


def _parent_style_name(style: Element) -> str | None:
    return _attributes(style).get("style:parent-style-name")


def _resolve(lineage: list[Element]) -> _Style:
    """Collect the properties of a style and its ancestors, and the kind of block that they stand for."""
    layers = []
    merged: dict[str, str] = {}
    for style in reversed(lineage):
        properties: dict[str, str] = {}
        for group in style.iterchildren("*"):
            properties |= {name: value for name, value in _attributes(group).items() if value != "transparent"}
        layers.append(properties)
        merged |= properties
    # A space in a style's name is stored as "_20_".
    names = [(_attributes(style).get("style:name") or "").replace("_20_", " ") for style in lineage]
    indent_kind = block_kind_of_indent(to_points(merged.get("fo:margin-left")), to_points(merged.get("fo:text-indent")))
    return _Style(block_kind_of_style(names) or indent_kind, tuple(layers))


def _is_hidden(element: Element) -> bool:
    """Whether an attribute or a field hides an element. Of a condition, the result that was saved is used."""
    tag = _prefixed(element.tag)
    if tag in _PARAGRAPHS:
        paths = ("text:hidden-paragraph", "text:span/text:hidden-paragraph")
        return any(_is_hidden(field) for path in paths for field in element.iterfind(path, _NAMESPACES))
    if tag not in _HIDEABLE:
        return False
    attributes = _attributes(element)
    if "text:is-hidden" in attributes:
        return attributes["text:is-hidden"] == "true"
    if tag == "text:section" and attributes.get("text:display") != "condition":
        return attributes.get("text:display") == "none"
    condition = attributes.get("text:condition", "").rpartition(":")[2].strip().lower()
    return attributes.get("text:display") == "none" or condition in ("1", "true", "1==1", "1 == 1")


def _apply_properties(properties: dict[str, str], appearance: Appearance) -> Appearance:
    """Return the appearance, as one style's properties change it."""
    has_edge = properties.get("style:text-outline") == "true" or properties.get("fo:text-shadow", "none") != "none"
    if has_edge or properties.get("style:use-window-font-color") == "true":
        appearance = replace(appearance, ink=None)
    elif "fo:color" in properties:
        appearance = replace(appearance, ink=parse_hex_colour(properties["fo:color"]))
    if "fo:background-color" in properties:
        appearance = replace(appearance, background=parse_hex_colour(properties["fo:background-color"]))
    elif properties.get("draw:fill", "none") != "none":
        fill = properties.get("draw:fill-color") if properties["draw:fill"] == "solid" else None
        appearance = replace(appearance, background=parse_hex_colour(fill))
    if "text:display" in properties:
        appearance = replace(appearance, hidden=properties["text:display"] == "none")
    points = to_points(properties.get("fo:font-size"), relative_to=appearance.points)
    return replace(appearance, points=points) if points else appearance
