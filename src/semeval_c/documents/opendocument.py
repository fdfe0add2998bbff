"""An OpenDocument text as it is shown with every change accepted. Headers, footers and comments are left out."""

import io
from dataclasses import replace
from typing import Any

import odfdo
from odfdo.security import SecurityError

from semeval_c.documents.flow import INDENT, PLAIN, Flow, Look, hex_colour, picture, style_kind
from semeval_c.documents.lengths import points
from semeval_c.errors import DataError

_NOT_SHOWN = {"text:tracked-changes", "office:annotation", "text:note-citation", "text:number", "text:ruby-text"}
_NOT_SHOWN |= {"svg:title", "svg:desc", "office:binary-data", "text:hidden-text", "text:script", "office:forms"}
_SIGNS = {"text:s": " ", "text:tab": "\t", "text:line-break": "\n"}
_FAMILIES = {"text:p": "paragraph", "text:h": "paragraph", "text:span": "text", "table:table-cell": "table-cell"}
_STYLE_DEPTH = 20


def read_opendocument(data: bytes, flow: Flow) -> None:
    try:
        file = odfdo.Document(io.BytesIO(data))
    except SecurityError:
        raise DataError(f"{flow.source} unpacks to too many times its size; save it as .docx or PDF") from None
    _Reader(file, flow).read()


class _Reader:
    def __init__(self, file: odfdo.Document, flow: Flow) -> None:
        self.file, self.flow = file, flow
        self.known: dict[tuple[str, str], tuple[str | None, dict[str, Any]]] = {}
        # A file may have no part for styles.
        self.parts = [file.content, *([file.styles] if "styles.xml" in file.parts else [])]
        self.styles = {
            (style.get_attribute_string("style:family"), style.get_attribute_string("style:name")): style
            for part in reversed(self.parts)
            for style in part.get_elements("//style:style")
        }

    def read(self) -> None:
        pages = "//style:page-layout-properties[@fo:background-color!='transparent' or @draw:fill!='none']"
        coloured = any(part.get_elements(pages) for part in self.parts)
        self._inside(self.file.body, Look(paper=None) if coloured else PLAIN)

    def _style(self, element: odfdo.Element) -> tuple[str | None, dict[str, Any]]:
        """The kind of block that its style stands for, and all of the style's properties."""
        family = _FAMILIES.get(element.tag, "")
        name = element.get_attribute_string("table:style-name" if family == "table-cell" else "text:style-name")
        if not family or not name:
            return None, {}
        if (key := (family, name)) not in self.known:
            names, properties = list[str](), dict[str, Any]()
            while name and len(names) < _STYLE_DEPTH and (style := self.styles.get((family, name))) is not None:
                names.append(name.replace("_20_", " "))
                for group in style.children:
                    properties = {k: v for k, v in group.attributes.items() if v != "transparent"} | properties
                name = style.get_attribute_string("style:parent-style-name")
            self.known[key] = style_kind(names), properties
        return self.known[key]

    def _inside(self, parent: odfdo.Element, look: Look, listed: bool = False) -> None:
        self.flow.flowing(parent.text or "", look)
        for child in parent.children:
            if child.tag in _SIGNS:
                self.flow.write(_SIGNS[child.tag], look)
            elif child.tag not in _NOT_SHOWN:
                self._element(child, look, listed)
            self.flow.flowing(child.tail or "", look)

    def _element(self, element: odfdo.Element, look: Look, listed: bool = False) -> None:
        flow, tag, (kind, style) = self.flow, element.tag, self._style(element)
        if style.get("text:display") == "none":
            return
        look = _look(style, look)
        if tag == "table:table-row":
            flow.row([flow.apart(self._element, cell, look) for cell in element.children])
        elif tag == "text:note":
            flow.note(flow.apart(self._inside, element, look))
        elif tag.startswith("draw:") and element.get_elements("draw:image"):
            width, height = (points(element.get_attribute_string(f"svg:{side}")) for side in ("width", "height"))
            flow.anchor(picture(width * height or None))
        elif tag.startswith("draw:"):  # A box has a fill of its own.
            flow.anchor(*flow.apart(self._inside, element, Look(paper=None)))
        else:
            self._inside(element, look, listed or tag == "text:list-item")
        if tag in ("text:p", "text:h"):
            indent = points(style.get("fo:margin-left")) + min(points(style.get("fo:text-indent")), 0)
            flow.end(
                "heading" if tag == "text:h" else kind or ("indented" if indent >= INDENT else None), listed=listed
            )


def _look(style: dict[str, Any], look: Look) -> Look:
    if "fo:color" in style:
        automatic = style.get("style:use-window-font-color") == "true"
        look = replace(look, ink=None if automatic else hex_colour(style["fo:color"]))
    if fill := style.get("fo:background-color") or (style.get("draw:fill") == "solid" and style.get("draw:fill-color")):
        look = replace(look, paper=hex_colour(fill))
    return replace(look, points=points(style.get("fo:font-size"), whole=look.points) or look.points)
