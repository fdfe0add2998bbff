"""This module works out which CSS declarations apply to each element of a page: the CSS cascade.

Declarations are ranked by `!important`, then by specificity, then by order. Media queries are answered for a desktop
screen. Only the page's own `<style>` elements and `style` attributes are read.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from typing import Any

import tinycss2
from bs4 import BeautifulSoup, Tag
from soupsieve import SelectorSyntaxError

from semeval_c.documents.lengths import to_points

# A rule, a declaration or a token, as tinycss2 parses them.
Node = Any
# The tokens of one selector, without commas.
Selector = list[Node]
# The numbers of ids, of classes and of element names in a selector.
Specificity = tuple[int, int, int]

# Matching a selector takes a pass over the page, so a rule that sets none of these is passed over.
_PROPERTIES_READ = re.compile(
    r"display|visibility|opacity|color|font|font-size|white-space|width|height|max-height|overflow|position|left|top"
    r"|clip|background(?:-color|-image|-clip)?|margin-left|padding-left|text-indent|animation(?:-name)?"
    r"|content|all|text-shadow|-webkit-text-(?:stroke|fill-color)"
)
# A shorthand resets these properties, and is filed under them so that the cascade can rank the two forms.
_LONGHANDS = {
    "all": ("display", "visibility", "opacity", "color", "font-size", "position"),
    "background": ("background-color", "background-image"),
    "font": ("font-size",),
    "animation": ("animation-name",),
}
# Old HTML's attributes, and the properties that they stand for. Any rule overrides them.
_PRESENTATIONAL_ATTRIBUTES = {
    "color": "color",
    "text": "color",
    "bgcolor": "background-color",
    "background": "background-image",
    "width": "width",
    "height": "height",
}
_PSEUDO_ELEMENT = re.compile(r"::?(before|after)\s*$", re.IGNORECASE)
# A `content` that may give words. Most give an icon or nothing, and are not worth a pass over the page.
_WORDS_IN_CONTENT = re.compile(r"""["'][^"'\\]*[A-Za-z]{2}|attr\(""")
# Nested lists of selectors multiply, so their number is capped.
_MAX_NESTED_SELECTORS = 100
# More than any selector has.
_STYLE_ATTRIBUTE_SPECIFICITY = (1_000_000, 0, 0)
# A laptop's window of 1280 by 800 pixels.
_SCREEN_POINTS = {"width": 960, "height": 600}
_TRUE_MEDIA_TERMS = re.compile(
    r"all|screen|\((?:color|hover(?::hover)?|pointer:fine|orientation:landscape|prefers-color-scheme:light)\)"
)
_SIZE_QUERY = re.compile(r"\((min-|max-)?(?:device-)?(width|height)(:|[<>]=?)([^()]+)\)")


class Cascade:
    """The style sheets of one page, matched to its elements."""

    def __init__(self, page: BeautifulSoup) -> None:
        # By an element's `id()` and "before", "after" or "" for the element itself: the declarations of the rules
        # that match it, in the sheets' order.
        self._matched = defaultdict[tuple[int, str], list[tuple[Specificity, Node]]](list)
        for sheet in page.find_all("style"):
            if _media_matches(str(sheet.get("media", ""))) and not sheet.find_parent(["template", "noscript"]):
                for selectors, declarations in _rules_in_force(tinycss2.parse_stylesheet(sheet.get_text())):
                    self._match(selectors, declarations, page)

    def _match(self, selectors: list[Selector], declarations: list[Node], page: BeautifulSoup) -> None:
        for selector in selectors:
            written, pseudo_element = _split_off_pseudo_element(tinycss2.serialize(selector))
            if pseudo_element and not any(map(_may_generate_words, declarations)):
                continue
            ranked = [(_specificity(selector), declaration) for declaration in declarations]
            with suppress(SelectorSyntaxError, NotImplementedError):  # A browser passes over a bad selector too.
                for element in page.select(written):
                    self._matched[id(element), pseudo_element] += ranked

    def style_of(self, element: Tag) -> dict[str, str]:
        """Return the winning value of each property that is set on an element itself, in lower case."""
        style = {
            name: str(element[attribute]).lower()
            for attribute, name in _PRESENTATIONAL_ATTRIBUTES.items()
            if element.get(attribute)
        }
        if element.has_attr("hidden") or (element.name == "dialog" and not element.has_attr("open")):
            style["display"] = "none"
        ranked = list(self._matched.get((id(element), ""), ()))
        if element.get("style"):
            inline = _parse_style_attribute(str(element["style"]))
            ranked += [(_STYLE_ATTRIBUTE_SPECIFICITY, declaration) for declaration in inline]
        return style | _winning_values(ranked)

    def generated_content(self, element: Tag, pseudo_element: str) -> tuple[str, dict[str, str]]:
        """Return the text that `content` puts "before" or "after" what an element holds, and that text's style."""
        style = _winning_values(self._matched.get((id(element), pseudo_element), []))
        text = ""
        if "content" in style:
            for token in tinycss2.parse_component_value_list(style["content"]):
                if token.type == "string":
                    text += token.value
                elif token.type == "function" and token.lower_name == "attr":
                    text += str(element.get(tinycss2.serialize(token.arguments).strip(), ""))
        return text, style


def _winning_values(ranked: list[tuple[Specificity, Node]]) -> dict[str, str]:
    """Return each property's value by the cascade. Values are in lower case, except the text of `content`."""
    style = {}
    # The sort is stable, so the later of two equal declarations wins.
    for _, declaration in sorted(ranked, key=lambda pair: (pair[1].important, pair[0])):
        value = tinycss2.serialize(token for token in declaration.value if token.type != "comment").strip()
        for name in _LONGHANDS.get(declaration.lower_name, [declaration.lower_name]):
            style[name] = value if name == "content" else value.lower()
    return style


def _split_off_pseudo_element(selector: str) -> tuple[str, str]:
    """Split "p::before" into "p" and "before". The second is empty for a selector of elements themselves."""
    match = _PSEUDO_ELEMENT.search(selector)
    return (selector[: match.start()], match[1].lower()) if match else (selector, "")


def _may_generate_words(declaration: Node) -> bool:
    return declaration.lower_name == "content" and bool(_WORDS_IN_CONTENT.search(tinycss2.serialize(declaration.value)))


def _declarations_read(nodes: Iterable[Node]) -> list[Node]:
    return [node for node in nodes if node.type == "declaration" and _PROPERTIES_READ.fullmatch(node.lower_name)]


@lru_cache(maxsize=256)
def _parse_style_attribute(style: str) -> list[Node]:
    """Parse a `style` attribute. Word processors repeat a few on every paragraph, so the results are kept."""
    return _declarations_read(tinycss2.parse_blocks_contents(style))


def _rules_in_force(
    nodes: Sequence[Node], selectors: list[Selector] | None = None
) -> Iterator[tuple[list[Selector], list[Node]]]:
    """Yield the selectors and declarations of each rule that applies on a screen, nested ones included.

    `selectors` are those of the rule that these nodes are inside, if they are.
    """
    declarations = _declarations_read(nodes)
    if selectors and declarations:
        yield selectors, declarations
    for node in nodes:
        if node.type == "qualified-rule":
            inner = _split_at_commas(node.prelude)
            if selectors:
                nested = (_nest(child, parent) for child in inner for parent in selectors)
                inner = list(islice(nested, _MAX_NESTED_SELECTORS))
            yield from _rules_in_force(tinycss2.parse_blocks_contents(node.content), inner)
        elif node.type == "at-rule" and node.content is not None and _at_rule_applies(node):
            yield from _rules_in_force(tinycss2.parse_blocks_contents(node.content), selectors)


def _nest(child: Selector, parent: Selector) -> Selector:
    """Return a nested rule's selector in full. Its first `&` stands for the parent, and without one it is below it."""
    written = tinycss2.serialize(child)
    if "&" not in written:
        written = f"& {written}"
    return tinycss2.parse_component_value_list(written.replace("&", tinycss2.serialize(parent).strip(), 1))


def _at_rule_applies(rule: Node) -> bool:
    """Whether the rules inside an `@media`, an `@supports` or an `@layer` apply. Those of any other do not."""
    condition = tinycss2.serialize(rule.prelude).strip().lower()
    if rule.lower_at_keyword == "media":
        return _media_matches(condition)
    return rule.lower_at_keyword in ("supports", "layer") and not condition.startswith("not ")


def _media_matches(queries: str) -> bool:
    """Whether any query in a list, such as "print, screen and (min-width: 600px)", holds for a desktop screen."""
    if not queries.strip():
        return True
    for query in queries.lower().split(","):
        query = query.strip().removeprefix("only ")
        terms = re.split(r"\band\b", query.removeprefix("not "))
        holds = all(_media_term_holds("".join(term.split())) for term in terms)
        if holds != query.startswith("not "):
            return True
    return False


def _media_term_holds(term: str) -> bool:
    size_query = _SIZE_QUERY.fullmatch(term)
    if not size_query:
        return _TRUE_MEDIA_TERMS.fullmatch(term) is not None
    prefix, side, operator, length = size_query.groups()
    if prefix == "min-" or operator.startswith(">"):
        return _SCREEN_POINTS[side] >= to_points(length)
    return _SCREEN_POINTS[side] <= to_points(length)


def _split_at_commas(tokens: Iterable[Node]) -> list[Selector]:
    selectors: list[Selector] = [[]]
    for token in tokens:
        if token == ",":
            selectors.append([])
        else:
            selectors[-1].append(token)
    return selectors


def _specificity(selector: Iterable[Node]) -> Specificity:
    """Count a selector's ids, its classes (with attributes and pseudo-classes), and its element names."""
    ids = classes = names = 0
    previous = None
    for token in selector:
        if token.type == "hash":
            ids += 1
        elif token.type == "function" and token.lower_name in ("is", "not", "has"):
            inner = max(map(_specificity, _split_at_commas(token.arguments)))
            ids += inner[0]
            classes += inner[1]
            names += inner[2]
        elif token.type == "[] block" or (token.type == "function" and token.lower_name != "where"):
            classes += 1
        elif token.type == "ident":
            if previous in (".", ":"):
                classes += 1
            else:
                names += 1
        previous = token
    return ids, classes, names
