"""Rendering a `Table` for a paper: as LaTeX with booktabs, or as Markdown. The best numbers are bold.

Whatever a user wrote is escaped, so that it stays text and pdfLaTeX can always set it.
"""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from semeval_c.evaluation.report.tables import MISSING, Table
from semeval_c.text.printable import printable

# The characters that Markdown may read as markup. An underscore inside a word is safe.
_MARKDOWN_MARKUP = re.compile(r"[\\`*\[\]<>&$~!]|(?<![^\W_])_|_(?![^\W_])")
_LATEX_ESCAPES = {
    **{char: f"\\{char}" for char in "&%$#_{}"},
    **{char: f"{{{char}}}" for char in "[]*`'"},  # These would extend a row's `\\`, or make a ligature.
    **{char: f"${char}$" for char in "<>|"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    '"': r"\texttt{\char34}",
    "±": r"$\pm$",
}
# What pdfLaTeX sets from UTF-8 with no package: these, and a Latin letter with one of the accents below.
_LATEX_NATIVE = "ßæÆøØœŒłŁı¡¿–—‘’“”…°§£€×µ"
# Each combining accent, and the LaTeX command that sets it.
_LATEX_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)
# About what fits on a line and on a page of LaTeX's `article` class, in `\small` type.
_CHARS_PER_LINE = 70
_ROWS_PER_PAGE = 36
# Opens a box that shrinks to the line's width. The first line makes it do nothing where graphicx is not loaded.
_SHRINK_TO_FIT = [
    r"  \providecommand{\resizebox}[3]{#3}",
    r"  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
]


def _one_line(text: str) -> str:
    return re.sub(r"\s", " ", printable(text))


def _latex_char(char: str) -> str:
    if char in _LATEX_ESCAPES or char.isascii() or char in _LATEX_NATIVE:
        return _LATEX_ESCAPES.get(char, char)
    letter, *accents = list(unicodedata.normalize("NFD", char))
    if letter.isascii() and letter.isalpha() and len(accents) == 1 and accents[0] in _LATEX_ACCENTS:
        return f"\\{_LATEX_ACCENTS[accents[0]]}{{{letter}}}"
    return f"{{[U+{ord(char):04X}]}}"  # Any other character would stop pdfLaTeX.


def _latex_text(text: str, is_number: bool = False) -> str:
    """Escape text for LaTeX. A number gets a true minus sign, and in other text `--` and `,,` make no ligature."""
    if is_number and text == MISSING:
        return "--"
    escaped = "".join(map(_latex_char, unicodedata.normalize("NFC", _one_line(text))))
    return re.sub(r"-(?=\d)", "$-$", escaped) if is_number else re.sub(r"([-,])(?=\1)", r"\1{}", escaped)


def _latex_cell(bold: str, rest: str, is_number: bool) -> str:
    start = rf"\textbf{{{_latex_text(bold, is_number)}}}" if bold else ""
    return start + _latex_text(rest, is_number)


def _latex_line(cells: Sequence[str]) -> str:
    return f"    {' & '.join(cells)} \\\\"


def _latex_float(table: Table, body: Sequence[str], caption: str) -> str:
    """Return one `table` environment, with the table's headings over the lines of `body`."""
    alignments = "l" * table.n_name_columns + "r" * (len(table.columns) - table.n_name_columns)
    tabular = [
        f"  \\begin{{tabular}}{{{alignments}}}",
        r"    \toprule",
        _latex_line([_latex_text(heading) for heading in table.columns]),
        r"    \midrule",
        *body,
        r"    \bottomrule",
        r"  \end{tabular}",
    ]
    width = sum(max(map(len, column)) + len(" & ") for column in zip(table.columns, *table.rows, strict=True))
    if width > _CHARS_PER_LINE:
        tabular = [*_SHRINK_TO_FIT, *tabular[:-1], f"{tabular[-1]}%", "  }"]
    lines = [r"\begin{table}[tp]", r"  \centering\small", *tabular, f"  \\caption{{{_latex_text(caption)}}}"]
    return "\n".join([*lines, r"\end{table}", ""])


def latex(table: Table) -> str:
    """Return a `table` float, which needs the package booktabs. With graphicx too, a wide one shrinks to fit.

    A float cannot break across pages, so a long table becomes several.
    """
    body = [
        _latex_line([_latex_cell(bold, rest, index >= table.n_name_columns) for index, (bold, rest) in enumerate(row)])
        for row in table.split_bold()
    ]
    floats = [_latex_float(table, body[:_ROWS_PER_PAGE], f"{table.title}. {table.note}".strip())]
    for start in range(_ROWS_PER_PAGE, len(body), _ROWS_PER_PAGE):
        floats.append(_latex_float(table, body[start : start + _ROWS_PER_PAGE], f"{table.title}, continued."))
    return "\n".join(floats)


def _markdown_text(text: str) -> str:
    return _MARKDOWN_MARKUP.sub(r"\\\g<0>", _one_line(text))


def _markdown_cell(bold: str, rest: str) -> str:
    return (f"**{bold}**" if bold else "") + _markdown_text(rest)


def markdown(table: Table) -> str:
    """Return the table's title in bold, its grid, and its note."""
    rows = [[_markdown_cell(bold, rest) for bold, rest in row] for row in table.split_bold()]
    grid = replace(table, columns=[_markdown_text(heading) for heading in table.columns], rows=rows).markdown()
    note = f"\n{_markdown_text(table.note)}\n" if table.note else ""
    return f"**{_markdown_text(table.title).strip()}**\n\n{grid}{note}"
