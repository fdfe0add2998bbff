"""This module lists the LaTeX commands and environments that `reader.py` knows, and gives them to pylatexenc.

A signature is in pylatexenc's notation: `{` is a required argument, `[` an optional one and `*` an optional star. A
command that is not listed prints nothing itself, and the arguments after it are read as text.
"""

import re
from typing import Any

from pylatexenc import latex2text, latexwalker
from pylatexenc.macrospec import EnvironmentSpec, MacroSpec

from semeval_c.documents.latex.expansion import LISTING_COMMAND, LITERAL_COMMAND

HEADINGS = {
    *("part", "chapter", "section", "subsection", "subsubsection", "paragraph", "subparagraph", "caption"),
    *("title", "subtitle", "author", "date", "keywords", "affiliation", "institute"),
}
# The class for APA style takes these paragraphs in the preamble.
TITLE_PAGE_PROSE = {"abstract", "authornote"}
NOTES = {"footnote", "footnotetext", "endnote", "thanks", "marginpar", "sidenote"}
QUOTED = {"enquote", "textquote", "say"}
OTHER_FILES = {"includepdf", "input", "include", "subfile", "lstinputlisting", "verbatiminput"}
PARAGRAPH_ENDS = {"item", "bibitem", "par", "newpage", "clearpage", "cleardoublepage"}
# These print a gap, and without one the words on either side would run together.
SPACES = {
    *("newline", "linebreak", "pagebreak", "hspace", "vspace", "hfill", "vfill", "dotfill", "hrulefill", "and"),
    *("smallskip", "medskip", "bigskip", "quad", "qquad", "enspace", "enskip", "space", "phantom", "hphantom", "\n"),
}
# The relative sizes, none of which is too small to read.
FONT_SIZES = {"tiny", "scriptsize", "footnotesize", "small", "normalsize", "large", "Large", "LARGE", "huge", "Huge"}
CITATION = re.compile(r"(?:[Pp]aren|[Tt]ext|[Aa]uto|foot)?[Cc]ite(?:[pt]|al[pt]|author|year(?:par)?)?")
CROSS_REFERENCE = re.compile(r"(?:page|auto|eq|[cC])?ref")

PRINT_NOTHING = {
    **dict.fromkeys(["pagestyle", "thispagestyle", "pagenumbering", "bibliographystyle", "linespread"], "{"),
    **dict.fromkeys(["setstretch", "index", "nocite", "geometry", "newgeometry", "cline", "lstset"], "{"),
    **dict.fromkeys(["todo", "fancyhead", "fancyfoot", "lhead", "rhead", "chead", "lfoot", "rfoot", "cfoot"], "[{"),
    **dict.fromkeys(["addtolength", "addtocounter", "markboth"], "{{"),
    **dict.fromkeys(["captionsetup", "rowcolor", "cellcolor"], "[{"),
    "addcontentsline": "{{{",
    "rule": "[{{",
    "printbibliography": "[",
    "footnotemark": "[",
    "maketitle": "",
    # A tracked change of the `changes` package. It is accepted, as Word's are.
    "deleted": "[{",
}
PRINT_LAST_ARGUMENT = {
    **dict.fromkeys(["emph", "mbox", "fbox", "underline", "url", "text", "textnormal", "uline", "citetext"], "{"),
    **{f"text{shape}": "{" for shape in ("rm", "it", "bf", "md", "sc", "sf", "sl", "tt", "up")},
    **dict.fromkeys(["href", "scalebox", "foreignlanguage", "hyperlink", "hypertarget"], "{{"),
    **dict.fromkeys(["multicolumn", "multirow", "resizebox"], "{{{"),
    **dict.fromkeys(["makebox", "framebox"], "[[{"),
    "parbox": "[[[{{",
    "raisebox": "{[[{",
    "rotatebox": "[{{",
    "hyperref": "[{",
    **dict.fromkeys(TITLE_PAGE_PROSE, "{"),
    "hl": "{",
    "added": "[{",
}
# For the others that print only some arguments, the indexes of those.
PRINTED_ARGUMENTS = {"lettrine": (1, 2), "texorpdfstring": (0,), "replaced": (1,)}
_OTHER_SIGNATURES = {
    **dict.fromkeys([*HEADINGS, *QUOTED, "blockquote"], "*[{"),
    **dict.fromkeys([*NOTES, *OTHER_FILES, "bibitem"], "[{"),
    **dict.fromkeys(["parencite", "textcite", "autocite", "footcite", "Parencite", "Textcite"], "*[[{"),
    **dict.fromkeys([LITERAL_COMMAND, LISTING_COMMAND, "pageref", "phantom", "intertext"], "{"),
    **dict.fromkeys(["lettrine", "replaced"], "[{{"),
    **dict.fromkeys(["linebreak", "pagebreak"], "["),
    "includegraphics": "*[{",
    "fontsize": "{{",
}

ENVIRONMENT_BLOCK_KINDS = {
    **dict.fromkeys(["quote", "quotation", "displayquote", "verse"], "quotation"),
    "thebibliography": "references",
}
TABLE_ENVIRONMENT = re.compile(r"tabular[*xy]?|longtable")
FORMULA_ENVIRONMENT = re.compile(r"(?:equation|eqnarray|align(?:at)?|flalign|gather|multline|displaymath)\*?")
# The optional argument of these is a title or a source, which is printed.
TITLED_ENVIRONMENT = re.compile(r"theorem|proposition|lemma|corollary|definition|conjecture|remark|proof|displayquote")
# These draw a background, on which white text shows.
SHADED_ENVIRONMENTS = ("tcolorbox", "mdframed", "shaded", "snugshade")
_ENVIRONMENT_SIGNATURES = {
    **dict.fromkeys(["thebibliography", "multicols", "spacing", "otherlanguage"], "{"),
    **dict.fromkeys(["longtable", "tabular", "subfigure"], "[{"),
    **dict.fromkeys(["tcolorbox", "mdframed"], "["),
    **dict.fromkeys(["adjustwidth", "list", "tabulary"], "{{"),
    "minipage": "[[[{",
    "wrapfigure": "[{{",
    "displayquote": "[[",
}


def parse(source: str) -> list[Any]:
    """Return pylatexenc's nodes for an expanded source. It reads past mistakes."""
    signatures = PRINT_NOTHING | PRINT_LAST_ARGUMENT | _OTHER_SIGNATURES
    macros = [MacroSpec(name, signature) for name, signature in signatures.items()]
    environments = [EnvironmentSpec(name, signature) for name, signature in _ENVIRONMENT_SIGNATURES.items()]
    context = latexwalker.get_default_latex_context_db()
    context.add_context_category("essays", macros, environments, prepend=True)
    nodes, _, _ = latexwalker.LatexWalker(source, context, tolerant_parsing=True).get_latex_nodes()
    return list(nodes)


def make_unicode_converter() -> latex2text.LatexNodes2Text:
    """Return the converter of accents, symbols and formulas to Unicode. It keeps the words inside a formula."""
    macros = [
        latex2text.MacroTextSpec(name, f"%({len(signature)})s") for name, signature in PRINT_LAST_ARGUMENT.items()
    ]
    macros.append(latex2text.MacroTextSpec("intertext", " %s "))
    context = latex2text.get_default_latex_context_db()
    context.add_context_category("essays", macros, prepend=True)
    return latex2text.LatexNodes2Text(context)
