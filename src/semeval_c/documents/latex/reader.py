"""This module walks pylatexenc's tree of a LaTeX source, and writes what would be printed into a `DocumentBuilder`.

The writer's own macros and conditionals are expanded first, by `expansion.py`. Of the preamble, only the title block
and the colours are read.
"""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pylatexenc import latexwalker

from semeval_c.documents.appearance import (
    DEFAULT_POINTS,
    ON_UNKNOWN_BACKGROUND,
    PLAIN,
    WHITE,
    Appearance,
    Colour,
    parse_hex_colour,
)
from semeval_c.documents.builder import UNREADABLE_PAGE, DocumentBuilder, picture_placeholder, styled_paragraph
from semeval_c.documents.latex import commands
from semeval_c.documents.latex.expansion import LISTING_COMMAND, LITERAL_COMMAND, Expanded, expand
from semeval_c.documents.lengths import TEXT_WIDTH_POINTS, picture_area, to_points
from semeval_c.errors import DataError

# A node of pylatexenc. An optional argument that was left out is None.
Node = Any
# pylatexenc takes about a second for 100,000 characters.
MAX_SOURCE_CHARS = 2_000_000

logging.getLogger("pylatexenc").setLevel(logging.ERROR)  # It remarks on each mistake that it reads past.

_COLOUR_COMMANDS = {"color", "textcolor", "normalcolor", "definecolor", "pagecolor", "colorbox", "fcolorbox"}
_READ_IN_PREAMBLE = {*commands.HEADINGS, *commands.TITLE_PAGE_PROSE, "definecolor", "pagecolor"}
_SHADES_CELLS = re.compile(r"\\(?:row|cell|column)color")
# Packages and commands that can draw behind text in ways that the reader does not follow.
_DRAWS_BACKDROP = re.compile(r"tcolorbox|mdframed|tikz|eso-pic|wallpaper|background|overpic|beamer")
_SHARE_OF_LINE = re.compile(r"([\d.]*)\s*\\(?:text|line|column)(?:width|height)")
_BLANK_LINE = re.compile(r"\n[ \t]*\n")


def read_latex(source: str, builder: DocumentBuilder) -> None:
    """Write the text that a LaTeX source would print into the builder."""
    if len(source) > MAX_SOURCE_CHARS:
        raise DataError(f"{builder.source} holds more LaTeX than the limit of {MAX_SOURCE_CHARS:,} characters")
    builder.may_have_backdrop = _DRAWS_BACKDROP.search(source) is not None
    try:
        _LatexReader(expand(source), builder).read()
    except (RecursionError, ValueError):
        raise DataError(f"{builder.source} cannot be read as LaTeX; ask for the PDF") from None


def _arguments(node: Node) -> list[Node]:
    return node.nodeargd.argnlist if node.nodeargd else []


def _is_group(node: Node) -> bool:
    """Whether a node is a group in braces, or an optional argument in brackets."""
    return isinstance(node, latexwalker.LatexGroupNode)


def _source_of(argument: Node) -> str:
    """Return an argument as it is written, without its braces or brackets."""
    return argument.latex_verbatim().strip("{}[] ") if argument else ""


def _quotation_source(arguments: Sequence[Node]) -> list[Node]:
    """Return the nodes that print a quotation's optional source after it, in parentheses, as csquotes does."""
    if len(arguments) < 2 or not _source_of(arguments[1]):
        return []
    return [latexwalker.LatexCharsNode(chars=" ("), arguments[1], latexwalker.LatexCharsNode(chars=")")]


def _split_at(nodes: Sequence[Node], separator: str) -> list[list[Node]]:
    """Split a table's nodes into rows at the command `\\\\`, or a row's into cells at the sign `&`."""
    attribute = "specials_chars" if separator == "&" else "macroname"
    parts: list[list[Node]] = [[]]
    for node in nodes:
        if getattr(node, attribute, None) == separator:
            parts.append([])
        else:
            parts[-1].append(node)
    return parts


class _LatexReader:
    """A depth-first walk over one source."""

    def __init__(self, source: Expanded, builder: DocumentBuilder) -> None:
        self.source = source
        self.builder = builder
        self.unicode_converter = commands.make_unicode_converter()
        self.colours: dict[str, Colour | None] = {"white": WHITE}
        self.page_is_coloured = False
        # Of the open paragraph.
        self.block_kind: str | None = None
        self.is_list_item = False
        self.n_citations = 0

    def read(self) -> None:
        for node in commands.parse(self.source.preamble):
            is_abstract = getattr(node, "environmentname", "") == "abstract"
            if is_abstract or getattr(node, "macroname", "") in _READ_IN_PREAMBLE:
                self._read_block([node], PLAIN, None)
        self._read_block(commands.parse(self.source.body), PLAIN, None)

    def _write(self, text: str, appearance: Appearance) -> None:
        if self.page_is_coloured:
            appearance = replace(appearance, background=None)
        self.builder.write_collapsed(text, appearance)

    def _end_paragraph(self) -> None:
        self.builder.end_paragraph(self.block_kind, is_list_item=self.is_list_item)
        self.is_list_item = False

    def _read_block(self, nodes: Sequence[Node], appearance: Appearance, kind: str | None) -> None:
        """Read nodes as paragraphs of their own. Without a kind, they have that of the block around them."""
        self._end_paragraph()
        outer_kind = self.block_kind
        self.block_kind = kind or outer_kind
        self._read_nodes(nodes, appearance)
        self._end_paragraph()
        self.block_kind = outer_kind

    def _read_nodes(self, nodes: Sequence[Node], appearance: Appearance) -> None:
        """Read the nodes of one group. A command such as `\\color` changes the appearance until the group ends."""
        # Groups that follow a command directly are the arguments of one whose signature is unknown, and get a space
        # between them. This counts them, and is None anywhere else.
        n_arguments = None
        for node in nodes:
            if _is_group(node):
                if n_arguments:
                    self._write(" ", PLAIN)
                self._read_nodes(node.nodelist, appearance)
                if n_arguments is not None and node.nodelist:
                    n_arguments += 1
                continue
            n_arguments = None
            if isinstance(node, latexwalker.LatexCharsNode):
                self._read_characters(node.chars, appearance)
            elif isinstance(node, latexwalker.LatexEnvironmentNode):
                self._read_environment(node, appearance)
            elif isinstance(node, latexwalker.LatexMacroNode):
                appearance = self._read_command(node, appearance)
                n_arguments = None if _arguments(node) else 0
            elif getattr(node, "displaytype", "") == "display":
                self._read_formula(node)
            elif node is not None:
                self._write(self._to_unicode(node), appearance)

    def _read_characters(self, characters: str, appearance: Appearance) -> None:
        first, *later_paragraphs = _BLANK_LINE.split(characters.replace("`", "‘").replace("'", "’"))
        self._write(first, appearance)
        for text in later_paragraphs:
            self._end_paragraph()
            self._write(text, appearance)

    def _to_unicode(self, node: Node) -> str:
        """Return an accent, a symbol or a formula in Unicode."""
        try:
            return self.unicode_converter.node_to_text(node)
        except (IndexError, KeyError, TypeError, AttributeError):  # pylatexenc's, where a command lacks an argument.
            return ""

    def _read_formula(self, node: Node) -> None:
        self._end_paragraph()
        self.builder.add_paragraphs(styled_paragraph(" ".join(self._to_unicode(node).split()), "code"))

    def _read_environment(self, node: Node, appearance: Appearance) -> None:
        name = node.environmentname
        if commands.TABLE_ENVIRONMENT.fullmatch(name):
            self._read_table(node, appearance)
        elif commands.FORMULA_ENVIRONMENT.fullmatch(name):
            self._read_formula(node)
        elif name == "tikzpicture":
            self._read_diagram(node)
        else:
            if name in commands.SHADED_ENVIRONMENTS:
                appearance = replace(appearance, background=None)
            if commands.TITLED_ENVIRONMENT.fullmatch(name):
                self._read_block(_arguments(node), appearance, "heading")
            content = node.nodelist
            if content and _is_group(content[0]) and name not in commands.ENVIRONMENT_BLOCK_KINDS:
                # This may be an argument whose signature is unknown, such as a slide's title.
                content = [content[0], latexwalker.LatexCharsNode(chars=" "), *content[1:]]
            self._read_block(content, appearance, commands.ENVIRONMENT_BLOCK_KINDS.get(name))

    def _read_table(self, table: Node, appearance: Appearance) -> None:
        self._end_paragraph()
        if _SHADES_CELLS.search(table.latex_verbatim()):
            appearance = replace(appearance, background=None)
        for row in _split_at(table.nodelist, "\\"):
            cells = _split_at(row, "&")
            self.builder.add_row([self.builder.capture(self._read_nodes, cell, appearance) for cell in cells])

    def _read_diagram(self, diagram: Node) -> None:
        """Read the labels of a TikZ picture as a table's cells. A label is the group after `node` and its options."""
        self._end_paragraph()
        labels = []
        expects_label = False
        open_brackets = 0
        for node in diagram.nodelist:
            if isinstance(node, latexwalker.LatexCharsNode):
                open_brackets += node.chars.count("[") - node.chars.count("]")
                expects_label = expects_label or "node" in node.chars
            elif getattr(node, "macroname", "") == "node":
                expects_label = True
            elif isinstance(node, latexwalker.LatexEnvironmentNode):
                self._read_diagram(node)
            elif _is_group(node) and expects_label and open_brackets <= 0:
                labels.append(self.builder.capture(self._read_nodes, [node], ON_UNKNOWN_BACKGROUND))
                expects_label = False
        self.builder.add_row(labels)

    def _read_command(self, node: Node, appearance: Appearance) -> Appearance:
        """Write what a command prints, and return the appearance of the text after it."""
        name = node.macroname
        arguments = _arguments(node)
        if name in _COLOUR_COMMANDS:
            return self._read_colour_command(name, arguments, appearance)
        if name in commands.FONT_SIZES:
            return replace(appearance, points=DEFAULT_POINTS)
        if name == "fontsize" and arguments:
            return replace(appearance, points=to_points(_source_of(arguments[0])) or DEFAULT_POINTS)

        last_argument = arguments[-1:]
        if name in (LITERAL_COMMAND, LISTING_COMMAND) and arguments:
            self._read_verbatim(name, int(_source_of(arguments[0])), appearance)
        elif name == "part" and arguments and not _is_group(arguments[-1]):
            # In an exam it opens a part of a question, and what was taken for its title is the text's first letter.
            self._end_paragraph()
            self._read_nodes(last_argument, appearance)
        elif name in commands.HEADINGS:
            self._read_block(last_argument, appearance, "heading")
        elif name == "blockquote":
            self._read_block([*last_argument, *_quotation_source(arguments)], appearance, "quotation")
        elif name in commands.PARAGRAPH_ENDS:
            self._end_paragraph()
            if name == "item":
                self.is_list_item = True
                self._read_nodes(arguments, appearance)
                self._write(" ", PLAIN)
        elif name in commands.NOTES:
            self._read_note(last_argument)
        elif name in commands.QUOTED:
            self._write("“", appearance)
            self._read_nodes(last_argument, appearance)
            self._write("”", appearance)
            self._read_nodes(_quotation_source(arguments), appearance)
        elif name in commands.PRINT_LAST_ARGUMENT:
            self._read_nodes(last_argument, replace(appearance, background=None) if name == "hl" else appearance)
        elif name in commands.PRINTED_ARGUMENTS and arguments:
            self._read_nodes([arguments[index] for index in commands.PRINTED_ARGUMENTS[name]], appearance)
        elif commands.CITATION.fullmatch(name):
            self._read_citation(arguments, appearance)
        elif name == "includegraphics":
            self._read_picture(arguments)
        elif name in commands.OTHER_FILES and arguments:
            self.builder.anchor(UNREADABLE_PAGE)
            self.builder.warnings.append(f"It takes in another file, which was not read: {_source_of(arguments[-1])}.")
        elif name in commands.SPACES:
            self._write(" ", PLAIN)
        elif name in ("LaTeX", "TeX"):
            self._write(name, appearance)
        elif commands.CROSS_REFERENCE.fullmatch(name):
            self._write("1", appearance)  # Which number it is does not matter.
        elif name not in commands.PRINT_NOTHING:
            self._write(self._to_unicode(node), appearance)
        return appearance

    def _read_verbatim(self, command: str, index: int, appearance: Appearance) -> None:
        if command == LITERAL_COMMAND:
            self._write(self.source.literals[index], appearance)
        else:
            self._end_paragraph()
            self.builder.write(self.source.literals[index])
            self.builder.end_paragraph("code")

    def _read_note(self, nodes: Sequence[Node]) -> None:
        """Read a footnote, which has its own size and colour, and leaves the paragraph around it as it was."""
        outer = (self.block_kind, self.is_list_item)
        self.block_kind = None
        self.is_list_item = False
        self.builder.add_note(self.builder.capture(self._read_nodes, nodes, PLAIN))
        self.block_kind, self.is_list_item = outer

    def _read_citation(self, arguments: Sequence[Node], appearance: Appearance) -> None:
        """Write a citation in LaTeX's default style, with its notes: `\\cite[see][p. 3]{key}` is "[see 1, p. 3]"."""
        notes = [argument for argument in arguments[:-1] if _is_group(argument)]
        self.n_citations += 1
        self._write("[", appearance)
        if len(notes) == 2 and notes[0].nodelist:
            self._read_nodes(notes[:1], appearance)
            self._write(" ", appearance)
        self._write(str(self.n_citations), appearance)
        if notes and notes[-1].nodelist:
            self._write(", ", appearance)
            self._read_nodes(notes[-1:], appearance)
        self._write("]", appearance)

    def _read_picture(self, arguments: Sequence[Node]) -> None:
        options = _source_of(arguments[1]) if arguments else ""
        in_points = _SHARE_OF_LINE.sub(lambda share: f"{float(share[1] or 1) * TEXT_WIDTH_POINTS}pt", options)
        self.builder.anchor(picture_placeholder(picture_area(in_points)))

    def _read_colour_command(self, name: str, arguments: Sequence[Node], appearance: Appearance) -> Appearance:
        """Follow a command of the `xcolor` package, and return the appearance of the text after it."""
        if name == "normalcolor" or not arguments:
            return replace(appearance, ink=None)
        if name == "definecolor":
            self.colours[_source_of(arguments[1])] = self._colour(arguments[2], arguments[3])
        elif name == "pagecolor":
            self.page_is_coloured = self.page_is_coloured or self._colour(arguments[0], arguments[1]) != WHITE
        elif name == "color":
            return replace(appearance, ink=self._colour(arguments[0], arguments[1]))
        elif name == "textcolor":
            self._read_nodes(arguments[2:], replace(appearance, ink=self._colour(arguments[0], arguments[1])))
        else:
            self._read_nodes(arguments[-1:], replace(appearance, background=None))
        return appearance

    def _colour(self, model_argument: Node, value_argument: Node) -> Colour | None:
        """Return a named colour or one in the model `HTML`, `RGB`, `rgb` or `gray`. Any other is None."""
        model = _source_of(model_argument)
        value = _source_of(value_argument)
        if not model:
            return self.colours.get(value)
        if model == "HTML":
            return parse_hex_colour(value)
        channels = [to_points(number) for number in value.split(",")]
        if model == "gray":
            channels *= 3
        if model not in ("RGB", "rgb", "gray") or len(channels) != 3:
            return None
        return tuple(channels) if model == "RGB" else tuple(255 * channel for channel in channels)
