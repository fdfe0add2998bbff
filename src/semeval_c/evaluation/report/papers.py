"""A table for a paper, as LaTeX or Markdown, with the best figures in bold. What users wrote stays text."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import replace

from semeval_c.evaluation.report.tables import MISSING, Table
from semeval_c.text.printable import printable

_MARKUP = re.compile(r"[\\`*\[\]<>&$~!]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*`'"},  # These would extend a row's `\\`, or make a ligature.
    **{char: f"${char}$" for char in "<>|"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    '"': r"\texttt{\char34}",
    "±": r"$\pm$",
}
OPENING = "\\begin{table}[tp]\n  \\centering\\small"
_LINE_CHARS = 70
_PAGE_ROWS = 36
_SHRINK = [
    r"  \providecommand{\resizebox}[3]{#3}",
    r"  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
]
# What pdfLaTeX sets from UTF-8 with no package: these, and a Latin letter with one of the accents.
_SETS_AS_IT_IS = "ßæÆøØœŒłŁı¡¿–—‘’“”…°§£€×µ"
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)


def _cells(table: Table, escape: Callable[[str, bool], str], bold: str) -> list[list[str]]:
    """`escape` is also told whether the cell holds a figure."""

    def cell(best: str, rest: str, column: int) -> str:
        return bold.replace("...", escape(best, True)) * bool(best) + escape(rest, column >= table.names)

    return [[cell(*parts, column) for column, parts in enumerate(row)] for row in table.split_bold()]


def _one_line(text: str) -> str:
    return re.sub(r"\s", " ", printable(text))


def _latex_char(char: str) -> str:
    if char in _LATEX or char.isascii() or char in _SETS_AS_IT_IS:
        return _LATEX.get(char, char)
    letter, *accents = list(unicodedata.normalize("NFD", char))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{letter}}}"
    return f"{{[U+{ord(char):04X}]}}"  # Any other character stops pdfLaTeX.


def _latex_text(text: str, figure: bool = False) -> str:
    if figure and text == MISSING:
        return "--"
    escaped = "".join(map(_latex_char, unicodedata.normalize("NFC", _one_line(text))))
    return re.sub(r"-(?=\d)", "$-$", escaped) if figure else re.sub(r"([-,])(?=\1)", r"\1{}", escaped)


def _markdown_text(text: str, figure: bool = False) -> str:
    return _MARKUP.sub(lambda match: f"\\{match[0]}", _one_line(text))


def latex(table: Table) -> str:
    """A `table` float, which needs the package booktabs. With graphicx too, a wide one shrinks to fit.

    A float cannot break across pages, so a long table is several.
    """
    rows = _cells(table, _latex_text, r"\textbf{...}")
    first, later = f"{table.title}. {table.note}".strip(), f"{table.title}, continued."
    starts = range(0, len(rows) or 1, _PAGE_ROWS)
    return "\n".join(_float(table, rows[n : n + _PAGE_ROWS], later if n else first) for n in starts)


def _float(table: Table, rows: Sequence[Sequence[str]], caption: str) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"    {' & '.join(cells)} \\\\"

    width = sum(max(map(len, column)) + 3 for column in zip(table.columns, *table.rows, strict=True))
    opening, closing = (_SHRINK, ["  }"]) if width > _LINE_CHARS else ([], [])
    lines = [
        OPENING,
        *opening,
        f"  \\begin{{tabular}}{{{'l' * table.names}{'r' * (len(table.columns) - table.names)}}}",
        r"    \toprule",
        line([_latex_text(column) for column in table.columns]),
        r"    \midrule",
        *map(line, rows),
        r"    \bottomrule",
        r"  \end{tabular}" + "%" * bool(closing),
        *closing,
        f"  \\caption{{{_latex_text(caption)}}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def markdown(table: Table) -> str:
    rows = _cells(table, _markdown_text, "**...**")
    grid = replace(table, columns=[_markdown_text(column) for column in table.columns], rows=rows).markdown()
    note = f"\n{_markdown_text(table.note)}\n" if table.note else ""
    return f"**{_markdown_text(table.title).strip()}**\n\n{grid}{note}"
