"""Blogs, books, speeches and textbooks: polished prose by people, a piece a file."""

import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePosixPath
from xml.etree import ElementTree

from pylatexenc.latex2text import EnvironmentTextSpec, LatexNodes2Text, MacroTextSpec, get_default_latex_context_db

from semeval_c.corpus.originals import Files, text_key
from semeval_c.corpus.pieces import PERSONAL, Kind, Piece
from semeval_c.corpus.readers.paragraphs import UNREADABLE, of_html, of_markdown, prose

Reader = Callable[[Files], list[Piece]]

EDITED = Kind("edited essays", "essay")
_CHAMBER = re.compile(r"[—–-]*[\[(](?:laughter|applause|inaudible)[^\])]*[\])][—–-]*", re.IGNORECASE)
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


def _reader(
    paragraphs: Callable[[str], Iterable[str]], kind: Kind, author: str | Callable[[str], str], side: str = "train"
) -> Reader:
    """`author` is a name, or gives one from the file's own name."""

    def read(files: Files) -> list[Piece]:
        pieces = []
        for name, path in files.items():
            text = prose(paragraphs(path.read_text(encoding="utf-8-sig")))
            by = author if isinstance(author, str) else author(PurePosixPath(name).stem)
            pieces.append(Piece(text, kind, text_key(text), by, side=side, path=name))
        return pieces

    return read


def posts(author: str, kind: Kind = PERSONAL, side: str = "train") -> Reader:
    return _reader(of_markdown, kind, author, side)


def _latex(essay: str) -> list[str]:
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


def _wikidot(chapter: str) -> Iterator[str]:
    for line in re.sub(r"\[\[code.*?\[\[/code\]\]", "", chapter, flags=re.DOTALL).splitlines():
        if not line.startswith((" ", "//")):
            yield re.sub(r"\[https?:\S+ ([^\]]*)\]", r"\1", line).replace("//", "")


def _speech(address: str) -> list[str]:
    return _CHAMBER.sub(" ", address).splitlines()


def _is_aside(element: ElementTree.Element) -> bool:
    classes = set(element.get("class", "").split())
    return element.tag.removeprefix(_CNXML) in _CNXML_ASIDES or bool(classes & _CNXML_CLASSES)


def _cnxml_text(element: ElementTree.Element) -> str:
    if element.tag == f"{_CNXML}link" and not element.text and not len(element):
        return UNREADABLE
    inner = (("" if _is_aside(child) else _cnxml_text(child)) + (child.tail or "") for child in element)
    return (element.text or "") + "".join(inner)


def _cnxml_paragraphs(element: ElementTree.Element) -> Iterator[str]:
    if element.tag == f"{_CNXML}para":
        yield _cnxml_text(element)
    else:
        yield from (text for child in element if not _is_aside(child) for text in _cnxml_paragraphs(child))


def textbook(name: str, kind: Kind) -> Reader:
    return _reader(lambda section: _cnxml_paragraphs(ElementTree.fromstring(section)), kind, name)


# Each file of the first is named for its author, and each of the last for a year, a president and a party.
open_advice = _reader(_latex, PERSONAL, lambda name: re.sub("(?<=[a-z])(?=[A-Z])", " ", name), "calibration")
confessions = _reader(_wikidot, PERSONAL, "Pieter Hintjens")
keller = _reader(of_html, PERSONAL, "Helen Keller")
speeches = _reader(_speech, Kind("speeches", "essay"), lambda name: " ".join(name.split("_")[1:-1]).title())
