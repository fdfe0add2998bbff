"""Extracts the running prose of a text in HTML, Markdown or plain paragraphs, for the unpaired sources' readers.

Headings, lists, code and block quotations are dropped from human and machine texts alike, so that none is a shortcut.
"""

import re
from collections.abc import Iterable, Iterator

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from semeval_c.corpus.cleaning import clean
from semeval_c.text.document import Document

# Stands for what cannot be read, such as a formula. Its sentence is dropped.
UNREADABLE = "█"
REFERENCES = re.compile(r"\W*(?:references|works cited|bibliography|sources)\W*$", re.IGNORECASE)

# A CSS selector.
_NOT_PROSE = "blockquote, li, dd, table, pre, figure, aside, sup, script, style, header, footer, .licensebox"
_FRONT_MATTER = re.compile(r"\A\s*---\n.*?\n---|\A(?:\w+: [^\n]*\n)+\n", re.DOTALL)
# Liquid and Hugo tags, Kramdown attributes, and footnotes.
_TEMPLATE_TAGS = re.compile(
    r"\{% ?(capture|highlight|blockquote).*?\{% ?end\1 ?%\}|\{%.*?%\}|\{\{.*?\}\}|\{:.*?\}"
    r"|^\[\^[^\]]+\]:[^\n]*|\[\^[^\]]+\]",
    re.DOTALL | re.MULTILINE,
)
# A line that is a heading, a list item, a table row or an aside, or has no lower-case letter.
_NOT_A_PARAGRAPH = re.compile(
    r"(?:[#>|+•]|[-*–] |\d{1,2}[.)] |[IVX]+\. |\*\*[^*]*(?:\*\*\W*$|:\*\*|\*\*:)|\[.*\]$|\(.*\)$|[^a-z]*$)"
)
_UP_TO_LAST_STOP = re.compile(r".+(?:[.!?…][\"'”’)*_]*|[—–-][\"”’'*_]+)(?= |$)")
# What marks a sentence as markup, code, an address, a redaction or another script.
_NO_SENTENCE = re.compile(
    r"[█\\{}<>|^\u0489\u4e00-\u9fff]|[\u0300-\u036f]{2}|https?:|www\.|\w@\w|\[(?:[A-Z ]{4,}|\W*)\]|\(\W?\)|\]\(|\]\["
)
# Numbered citations, invisible characters, emoji and backticks.
_MARKS = re.compile(
    r" ?\[\d+(?:[,–-] ?\d+)*\]|[\u2060\u200a\u200d\ufe0f\u2600-\u27bf\U0001f000-\U0001faff]|(?<!`)`(?!`)"
)
_HYPHENS = re.compile("[\u2010-\u2012\u2212]")


def _prose_sentences(paragraph: str) -> str:
    """Return a paragraph's whole sentences of prose. Words after its last stop, as before a list, are dropped."""
    paragraph = " ".join(_MARKS.sub("", _HYPHENS.sub("-", paragraph)).split())
    whole = _UP_TO_LAST_STOP.match(paragraph)
    if not whole or _NOT_A_PARAGRAPH.match(paragraph):
        return ""
    if not _NO_SENTENCE.search(whole[0]):
        return whole[0]
    sentences = Document(whole[0]).sentences("raw")
    return " ".join(sentence for sentence in sentences if not _NO_SENTENCE.search(sentence))


def prose(paragraphs: Iterable[str]) -> str:
    """Return the paragraphs' readable sentences as one cleaned text."""
    return clean("\n".join(text for text in map(_prose_sentences, paragraphs) if text))


def html_paragraphs(html: str) -> Iterator[str]:
    """Yield the text of each paragraph of prose, up to any list of references."""
    page = BeautifulSoup(html, "html.parser")
    for element in page.select(_NOT_PROSE):
        element.extract()
    for element in page(["p", *(f"h{level}" for level in range(1, 7))]):
        text = element.get_text()
        if REFERENCES.match(text):
            return
        # One that is all in bold or italics is a heading, a caption or an editor's note.
        marked = (child.get_text().strip() for child in element(["strong", "b", "em", "i", "a"]))
        if element.name == "p" and text.strip() not in marked:
            yield text


def markdown_paragraphs(post: str) -> Iterator[str]:
    """Yield the paragraphs of a post, without its front matter, template tags and footnotes."""
    return html_paragraphs(MarkdownIt().render(_TEMPLATE_TAGS.sub("", _FRONT_MATTER.sub("", post))))
