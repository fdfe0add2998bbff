"""The prose of a LaTeX source. Nothing is run, and no other file is opened."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pylatexenc import latexwalker as walker
from pylatexenc.latex2text import LatexNodes2Text
from pylatexenc.macrospec import EnvironmentSpec, MacroSpec

from semeval_c.documents.flow import PAGE_WORDS, PLAIN, WHITE, Flow, Look, Paragraph, picture
from semeval_c.documents.lengths import TEXT_WIDTH, style_area
from semeval_c.errors import DataError

Node = Any
# pylatexenc takes about a second for 100,000.
MAX_SOURCE_CHARS = 2_000_000
logging.getLogger("pylatexenc").setLevel(logging.ERROR)  # It remarks on each slip that it reads past.

_HEADINGS = {"part", "chapter", "section", "subsection", "subsubsection", "paragraph", "subparagraph", "caption"}
_HEADINGS |= {"title", "author", "date"}
_DEFINITIONS = {"newcommand", "renewcommand", "providecommand"}
_CITATION = re.compile(r"(?:[Pp]aren|[Tt]ext|[Aa]uto|foot)?[Cc]ite(?:[pt]|al[pt]|author|year(?:par)?)?")
_REFERENCE = re.compile(r"(?:page|auto|eq|[cC])?ref")
# The arguments of commands that print nothing, as `[` for one that is optional and `{` for one that is not.
_SILENT = dict.fromkeys(["pagestyle", "thispagestyle", "pagenumbering", "bibliographystyle", "linespread"], "{")
_SILENT |= dict.fromkeys(["setstretch", "index", "nocite", "geometry", "newgeometry", "phantom", "cline"], "{")
_SILENT |= dict.fromkeys(["todo", "marginpar", "fancyhead", "fancyfoot", "lhead", "rhead", "chead", "cfoot"], "[{")
_SILENT |= dict.fromkeys(["addtolength", "addtocounter", "markboth", "fontsize"], "{{")
_SILENT |= {"addcontentsline": "{{{", "rule": "[{{", "printbibliography": "[", "captionsetup": "[{", "maketitle": ""}
# Those that print only their last argument.
_LAST = {"href": "{{", "multicolumn": "{{{", "multirow": "{{{", "parbox": "[{{", "resizebox": "{{{", "scalebox": "{{"}
_LAST |= dict.fromkeys(("emph", "mbox", "underline", "url", "text", "textnormal", "uline", "hl"), "{")
_LAST |= {f"text{shape}": "{" for shape in ("rm", "it", "bf", "md", "sc", "sf", "sl", "tt", "up")}
_OTHERS = dict.fromkeys(_HEADINGS | {"enquote", "textquote", "blockquote"}, "*[{") | {"say": "{", "lettrine": "[{{"}
_OTHERS |= dict.fromkeys(["parencite", "textcite", "autocite", "footcite", "Parencite", "Textcite"], "*[[{")
_OTHERS |= {"bibitem": "[{", "pageref": "{", "endnote": "[{", "thanks": "{", "subfile": "{", "includepdf": "[{"}
_ENVIRONMENTS = {"thebibliography": "{", "minipage": "[{", "multicols": "{", "spacing": "{", "longtable": "[{"}
_ENVIRONMENTS |= {"wrapfigure": "[{{", "tabular": "[{", "subfigure": "[{", "displayquote": "[[", "adjustwidth": "{{"}
_KINDS = dict.fromkeys(["quote", "quotation", "displayquote", "verse"], "quotation") | {"thebibliography": "references"}
_TABLE = re.compile(r"tabular[*xy]?|longtable")
_FORMULA = re.compile(r"(?:equation|eqnarray|align(?:at)?|flalign|gather|multline|displaymath)\*?")
# What TeX does not read as TeX, and what it skips.
_LISTING = re.compile(r"\\(begin|end)\{(?:lstlisting|minted|Verbatim|verbatim\*)\}")
_SKIPPED = re.compile(r"^[ \t]*\\(?:begin\{comment\}|iffalse\b)(?s:.*?)(?:\\end\{comment\}|\\fi\b|\Z)", re.MULTILINE)
_SHARE_OF_LINE = re.compile(r"([\d.]*)\s*\\(?:text|line|column)(?:width|height)")
_BLANK_LINE = re.compile(r"\n[ \t]*\n")


def read_latex(source: str, flow: Flow) -> None:
    if len(source) > MAX_SOURCE_CHARS:
        raise DataError(f"{flow.source} holds more LaTeX than the limit of {MAX_SOURCE_CHARS:,} characters")
    context = walker.get_default_latex_context_db()
    macros = [MacroSpec(name, arguments) for name, arguments in (_SILENT | _LAST | _OTHERS).items()]
    environments = [EnvironmentSpec(name, arguments) for name, arguments in _ENVIRONMENTS.items()]
    context.add_context_category("essays", macros, environments, prepend=True)
    source = _SKIPPED.sub("", _LISTING.sub(r"\\\1{verbatim}", source))
    nodes, _, _ = walker.LatexWalker(source, context, tolerant_parsing=True).get_latex_nodes()
    _Reader(flow).read(nodes)


def _arguments(node: Node) -> list[Node]:
    return node.nodeargd.argnlist if node.nodeargd else []


def _verbatim(node: Node) -> str:
    return node.latex_verbatim().strip("{}[] ") if node else ""


def _split(nodes: Sequence[Node], name: str) -> list[list[Node]]:
    parts: list[list[Node]] = [[]]
    for node in nodes:
        if name in (getattr(node, "macroname", None), getattr(node, "specials_chars", None)):
            parts.append([])
        else:
            parts[-1].append(node)
    return parts


class _Reader:
    def __init__(self, flow: Flow) -> None:
        self.flow = flow
        self.spelling = LatexNodes2Text()
        # The writer's own commands that take no argument.
        self.defined: dict[str, Node] = {}
        self.kind: str | None = None
        self.listed = False
        self.citations = 0

    def read(self, nodes: Sequence[Node]) -> None:
        body = next((node for node in nodes if getattr(node, "environmentname", "") == "document"), None)
        preamble = nodes[: nodes.index(body)] if body else []
        self._nodes([node for node in preamble if getattr(node, "macroname", "") in _HEADINGS | _DEFINITIONS], PLAIN)
        self._nodes(body.nodelist if body else nodes, PLAIN)

    def _end(self) -> None:
        self.flow.end(self.kind, listed=self.listed)
        self.listed = False

    def _block(self, nodes: Sequence[Node], look: Look, kind: str | None) -> None:
        self._end()
        outer, self.kind = self.kind, kind or self.kind
        self._nodes(nodes, look)
        self._end()
        self.kind = outer

    def _nodes(self, nodes: Sequence[Node], look: Look) -> None:
        for node in filter(None, nodes):
            if isinstance(node, walker.LatexCharsNode):
                first, *others = _BLANK_LINE.split(node.chars.replace("`", "‘").replace("'", "’"))
                self.flow.flowing(first, look)
                for text in others:
                    self._end()
                    self.flow.flowing(text, look)
            elif isinstance(node, walker.LatexGroupNode):
                self._nodes(node.nodelist, look)
            elif isinstance(node, walker.LatexEnvironmentNode):
                self._environment(node, look)
            elif isinstance(node, walker.LatexMacroNode):
                look = self._macro(node, look)
            elif getattr(node, "displaytype", "") == "display":
                self._formula(node)
            elif not isinstance(node, walker.LatexCommentNode):
                self.flow.flowing(self._spelled(node), look)

    def _spelled(self, node: Node) -> str:
        try:
            return self.spelling.node_to_text(node)
        except (IndexError, KeyError, TypeError, AttributeError):  # pylatexenc's, where a command lacks an argument.
            return ""

    def _formula(self, node: Node) -> None:
        self._end()
        self.flow.add(Paragraph(" ".join(self._spelled(node).split()), "code"))

    def _environment(self, node: Node, look: Look) -> None:
        name = node.environmentname
        if name == "verbatim":
            self._end()
            self.flow.write(getattr(node.nodeargd, "verbatim_text", ""))
            self.flow.end("code")
        elif _TABLE.fullmatch(name):
            self._end()
            for row in _split(node.nodelist, "\\"):
                self.flow.row([self.flow.apart(self._nodes, cell, look) for cell in _split(row, "&")])
        elif _FORMULA.fullmatch(name):
            self._formula(node)
        elif name != "tikzpicture":
            self._block(node.nodelist, look, _KINDS.get(name))

    def _macro(self, node: Node, look: Look) -> Look:
        """How the text after it is set."""
        flow, name, arguments = self.flow, node.macroname, _arguments(node)
        last = arguments[-1:]
        if name in ("color", "textcolor") and arguments[1:]:
            inked = replace(look, ink=WHITE if _verbatim(arguments[1]) == "white" else None)
            self._nodes(arguments[2:], inked)
            return inked if name == "color" else look
        if name in ("colorbox", "fcolorbox", "pagecolor", "cellcolor", "rowcolor"):
            self._nodes(last * name.endswith("box"), replace(look, paper=None))
            return look if name.endswith("box") else replace(look, paper=None)
        if name in self.defined:
            meaning = self.defined.pop(name)  # It may name itself.
            self._nodes([meaning], look)
            self.defined[name] = meaning
        elif name in _DEFINITIONS:
            if arguments[2:] and arguments[2] is None:
                self.defined[_verbatim(arguments[1]).lstrip("\\")] = arguments[-1]
        elif name in _HEADINGS or name == "blockquote":
            self._block(last, look, "quotation" if name == "blockquote" else "heading")
        elif name in ("item", "bibitem", "par"):
            self._end()
            self.listed = name == "item"
            self._nodes(arguments * self.listed, look)
        elif name in ("footnote", "endnote", "thanks"):
            flow.note(flow.apart(self._nodes, last, look))
        elif name in ("enquote", "textquote", "say"):
            flow.write("“", look)
            self._nodes(last, look)
            flow.write("”", look)
        elif name in _LAST or name == "lettrine":
            self._nodes(arguments[1:] if name == "lettrine" else last, look)
        elif name in ("includegraphics", "includepdf", "input", "include", "subfile"):
            self._other_file(name, arguments)
        elif name not in _SILENT:
            flow.flowing(self._printed(node), look)
        return look

    def _printed(self, node: Node) -> str:
        """A citation or a cross-reference is a number, as LaTeX prints it unless told otherwise."""
        if _CITATION.fullmatch(node.macroname):
            self.citations += 1
            return f"[{self.citations}]"
        if node.macroname in ("LaTeX", "TeX"):
            return str(node.macroname)
        return (
            "1" if _REFERENCE.fullmatch(node.macroname) else " " if node.macroname == "newline" else self._spelled(node)
        )

    def _other_file(self, name: str, arguments: list[Node]) -> None:
        if name == "includegraphics":
            options = _verbatim(arguments[0]) if arguments else ""
            sized = _SHARE_OF_LINE.sub(lambda share: f"{float(share[1] or 1) * TEXT_WIDTH}pt", options)
            self.flow.anchor(picture(style_area(sized)))
        elif arguments:
            self.flow.anchor(Paragraph("", "unreadable", PAGE_WORDS))
            self.flow.warnings.append(f"It takes in another file, which was not read: {_verbatim(arguments[-1])}.")
