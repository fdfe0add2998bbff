"""The running prose of a marked-up text. Headings, lists, code and block quotations go, whoever wrote them."""

import re
from collections.abc import Iterable, Iterator

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from semeval_c.corpus.cleaning import clean
from semeval_c.text.document import Document

# Stands for what cannot be read, such as a formula. Its sentence is dropped.
UNREADABLE = "█"
REFERENCES = re.compile(r"\W*(?:references|works cited|bibliography|sources)\W*$", re.IGNORECASE)

_NOT_PROSE = "blockquote, li, dd, table, pre, figure, aside, sup, script, style, header, footer, .licensebox"
_FRONT_MATTER = re.compile(r"\A\s*---\n.*?\n---|\A(?:\w+: [^\n]*\n)+\n", re.DOTALL)
_JEKYLL = re.compile(
    r"\{% ?(capture|highlight|blockquote).*?\{% ?end\1 ?%\}|\{%.*?%\}|\{\{.*?\}\}|\{:.*?\}"
    r"|^\[\^[^\]]+\]:[^\n]*|\[\^[^\]]+\]",
    re.DOTALL | re.MULTILINE,
)
_NOT_A_PARAGRAPH = re.compile(
    r"(?:[#>|+•]|[-*–] |\d{1,2}[.)] |[IVX]+\. |\*\*[^*]*(?:\*\*\W*$|:\*\*|\*\*:)|\[.*\]$|\(.*\)$|[^a-z]*$)"
)
_UP_TO_LAST_STOP = re.compile(r".+(?:[.!?…][\"'”’)*_]*|[—–-][\"”’'*_]+)(?= |$)")
_NO_SENTENCE = re.compile(
    r"[█\\{}<>|^\u0489\u4e00-\u9fff]|[\u0300-\u036f]{2}|https?:|www\.|\w@\w|\[(?:[A-Z ]{4,}|\W*)\]|\(\W?\)|\]\(|\]\["
)
_MARKS = re.compile(
    r" ?\[\d+(?:[,–-] ?\d+)*\]|[\u2060\u200a\u200d\ufe0f\u2600-\u27bf\U0001f000-\U0001faff]|(?<!`)`(?!`)"
)
_HYPHENS = re.compile("[\u2010-\u2012\u2212]")


def _readable(paragraph: str) -> str:
    """Its whole sentences. What follows the last of them led into a list or a quotation."""
    paragraph = " ".join(_MARKS.sub("", _HYPHENS.sub("-", paragraph)).split())
    if _NOT_A_PARAGRAPH.match(paragraph) or not (whole := _UP_TO_LAST_STOP.match(paragraph)):
        return ""
    if not _NO_SENTENCE.search(whole[0]):
        return whole[0]
    return " ".join(each for each in Document(whole[0]).sentences("raw") if not _NO_SENTENCE.search(each))


def prose(paragraphs: Iterable[str]) -> str:
    return clean("\n".join(filter(None, map(_readable, paragraphs))))


def of_html(html: str) -> Iterator[str]:
    page = BeautifulSoup(html, "html.parser")
    for element in page.select(_NOT_PROSE):
        element.extract()
    for element in page(["p", *(f"h{level}" for level in range(1, 7))]):
        if REFERENCES.match(text := element.get_text()):
            return
        # One that is all in bold or italics is a heading, a caption or an editor's note.
        marked = (each.get_text().strip() for each in element(["strong", "b", "em", "i", "a"]))
        if element.name == "p" and text.strip() not in marked:
            yield text


def of_markdown(post: str) -> Iterator[str]:
    return of_html(MarkdownIt().render(_JEKYLL.sub("", _FRONT_MATTER.sub("", post))))
