"""Reads the corpus's human-written blogs, magazines, books, speeches and textbooks, making one record of each file.

Each markup language has a function that finds a file's paragraphs of prose, and a reader that is named after it.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath
from xml.etree import ElementTree

from pylatexenc.latex2text import EnvironmentTextSpec, LatexNodes2Text, MacroTextSpec, get_default_latex_context_db

from semeval_c.corpus.readers.paragraphs import UNREADABLE, html_paragraphs, markdown_paragraphs, prose
from semeval_c.corpus.records import Files, Record

# A speech's transcript notes what its audience did.
_AUDIENCE = re.compile(r"[—–-]*[\[(](?:laughter|applause|inaudible)[^\])]*[\])][—–-]*", re.IGNORECASE)
_WORD_BREAK = re.compile("(?<=[a-z])(?=[A-Z])")
# The captions of COMPOST's pictures, and the list markup of one essay whose paragraphs are numbered.
_COMPOST_MARKUP = re.compile(r"\{\{< imgflip.*?/imgflip >\}\}|^(?:\d+\. +| {4})(?=[A-Z“])", re.DOTALL | re.MULTILINE)
_LATEX_ASIDES = ("footnote", "section", "subsection", "paragraph", "includegraphics")
_LATEX_BLOCKS = ("quote", "itemize", "enumerate", "figure", "verbatim", "tabular")
_CNXML = "{http://cnx.rice.edu/cnxml}"
_CNXML_ASIDES = {"list", "table", "quote", "figure", "exercise", "glossary", "title", "footnote", "media"}
_CNXML_CLASSES = {
    "annotation-text",
    "learning-objectives",
    "references",
    "review-questions",
    "citation",
    "further-reading",
}


def _read(files: Files, paragraphs: Callable[[str], Iterable[str]]) -> list[Record]:
    """Return a record of each file's prose. `paragraphs` finds the paragraphs in the source's markup."""
    return [Record(prose(paragraphs(path.read_text(encoding="utf-8-sig"))), name=name) for name, path in files.items()]


def _latex_paragraphs(essay: str) -> list[str]:
    """Return the paragraphs of an essay in LaTeX, without its headings, notes, lists and quotations."""
    context = get_default_latex_context_db()
    context.add_context_category(
        "asides",
        prepend=True,
        macros=[*(MacroTextSpec(name, "") for name in _LATEX_ASIDES), MacroTextSpec("url", UNREADABLE)],
        environments=[EnvironmentTextSpec(name, "\n\n") for name in _LATEX_BLOCKS],
    )
    # The title and the editor's note on the author are the book's own macros, and each ends at a blank line.
    body = re.sub(
        r"\\(?:chapterwithauthor|authorbio)\{.*?\}\s*\n\s*\n|\\paragraph\*?\{.*?\}", "", essay, flags=re.DOTALL
    )
    return re.split(r"\n\s*\n", LatexNodes2Text(context).latex_to_text(body))


def _wikidot_paragraphs(chapter: str) -> Iterator[str]:
    """Yield the lines of a chapter in Wikidot markup, without code, comments, link addresses and italic marks."""
    for line in re.sub(r"\[\[code.*?\[\[/code\]\]", "", chapter, flags=re.DOTALL).splitlines():
        if not line.startswith((" ", "//")):
            yield re.sub(r"\[https?:\S+ ([^\]]*)\]", r"\1", line).replace("//", "")


def _is_aside(element: ElementTree.Element) -> bool:
    """Return whether an element of a textbook is not its running prose: a list, a figure, an exercise or a note."""
    classes = set(element.get("class", "").split())
    return element.tag.removeprefix(_CNXML) in _CNXML_ASIDES or bool(classes & _CNXML_CLASSES)


def _cnxml_text(element: ElementTree.Element) -> str:
    """Return the text of an element of CNXML, OpenStax's format. An empty link stands for a figure's name."""
    if element.tag == f"{_CNXML}link" and not element.text and not len(element):
        return UNREADABLE
    text = element.text or ""
    for child in element:
        if not _is_aside(child):
            text += _cnxml_text(child)
        text += child.tail or ""
    return text


def _cnxml_paragraphs(element: ElementTree.Element) -> Iterator[str]:
    """Yield the text of each paragraph under an element, outside the asides."""
    if element.tag == f"{_CNXML}para":
        yield _cnxml_text(element)
        return
    for child in element:
        if not _is_aside(child):
            yield from _cnxml_paragraphs(child)


# The readers that `tables/sources.tsv` names for sources that need nothing but their markup removed.
markdown = partial(_read, paragraphs=markdown_paragraphs)
html = partial(_read, paragraphs=html_paragraphs)
wikidot = partial(_read, paragraphs=_wikidot_paragraphs)
cnxml = partial(_read, paragraphs=lambda section: _cnxml_paragraphs(ElementTree.fromstring(section)))


def open_advice(files: Files) -> list[Record]:
    """Read the book Open Advice, whose files are named for their authors, as in `AnnOther.tex`."""
    records = _read(files, _latex_paragraphs)
    return [replace(record, author=_WORD_BREAK.sub(" ", PurePosixPath(record.name).stem)) for record in records]


def speeches(files: Files) -> list[Record]:
    """Read the State of the Union addresses, whose files are named as in `1990_george_bush_r.txt`."""
    records = _read(files, lambda address: _AUDIENCE.sub(" ", address).splitlines())
    return [replace(record, author=" ".join(record.name.split("_")[1:-1]).title()) for record in records]


def compost(files: Files) -> list[Record]:
    """Read an issue of COMPOST, a magazine of creative non-fiction."""
    return _read(files, lambda post: markdown_paragraphs(_COMPOST_MARKUP.sub("", post)))


def pastry_box(files: Files) -> list[Record]:
    """Read the Pastry Box Project's essays, whose files are named as in `12-ann-other-2014-march-13.md`."""
    return [replace(record, author=" ".join(record.name.split("-")[1:-3]).title()) for record in markdown(files)]
