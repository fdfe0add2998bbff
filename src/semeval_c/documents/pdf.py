"""A PDF's lines of text, each with its place on the page."""

import re
import sys
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from statistics import median
from typing import NamedTuple

import pypdfium2
from pypdfium2 import raw

from semeval_c.documents.layout import Line, paragraphs
from semeval_c.documents.paragraphs import assemble
from semeval_c.errors import DataError
from semeval_c.files.jsonl import MAX_LINE_CHARS
from semeval_c.text.document import Document
from semeval_c.text.markup import BULLET

MAX_PAGES = 2000

# PDFium gives a hyphen at a line's end as one of these, and no line break after it.
_HYPHENS = "\x02\ufffe"
_LINE = re.compile(f"[^\n{_HYPHENS}]+[{_HYPHENS}]?")
_WORD = re.compile(r"\S+")
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_SPELLING = _LIGATURES | dict.fromkeys(map(ord, _HYPHENS), "-")
# In heights of the line, the least gap between two cells of a table.
_CELL_GAP = 1.2
_PAGES_NAMED = 5


class _Word(NamedTuple):
    """`start` and `end` index the page's characters."""

    start: int
    end: int
    text: str


def read_pdf(data: bytes, source: str) -> Document:
    try:
        with closing(pypdfium2.PdfDocument(data)) as file:
            lines, pictures = _read_pages(file, source)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise DataError(f"{source} is locked with a password; ask for a copy without one") from None
        raise DataError(f"{source} is damaged, or is not a PDF file; ask for a new copy") from None
    found = paragraphs(lines)
    if not found and (pictures or lines):
        raise DataError(f"{source} holds no text, and may be a scan; ask for the original, or run OCR on it")
    named = ", ".join(map(str, pictures[:_PAGES_NAMED])) + ", ..." * (len(pictures) > _PAGES_NAMED)
    return assemble(found, source, [f"Pages that hold only pictures were not read: {named}."] if pictures else [])


def _read_pages(file: pypdfium2.PdfDocument, source: str) -> tuple[list[Line], list[int]]:
    """All lines, and the numbers of the pages that have pictures and no text."""
    if len(file) > MAX_PAGES:
        raise DataError(f"{source} has {len(file):,} pages, and the limit is {MAX_PAGES:,}")
    lines: list[Line] = []
    pictures, chars = [], 0
    for index in range(len(file)):
        with closing(file[index]) as page, closing(page.get_textpage()) as text:
            chars += text.count_chars()
            if chars > MAX_LINE_CHARS:
                raise DataError(f"{source} holds more text than the limit of {MAX_LINE_CHARS:,} characters")
            _, bottom, _, top = page.get_bbox()
            found = [_line(text, words, index, bottom, top) for words in _words_by_line(text) if words]
            if not found and any(True for _ in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])):
                pictures.append(index + 1)
            lines += found
    return lines, pictures


def _words_by_line(text: pypdfium2.PdfTextPage) -> Iterator[list[_Word]]:
    codes = (raw.FPDFText_GetUnicode(text.raw, index) for index in range(text.count_chars()))
    chars = "".join(chr(code) if 0 < code <= sys.maxunicode else "\ufffd" for code in codes)
    for line in _LINE.finditer(chars):
        words = [_Word(*word.span(), word[0].translate(_SPELLING)) for word in _WORD.finditer(chars, *line.span())]
        # PDFium may take the stretch before a justified line's last hyphen for a space, which it then marks as its own.
        if len(words) > 1 and words[-1].text == "-" and raw.FPDFText_IsGenerated(text.raw, words[-1].start - 1):
            words[-2:] = [_Word(words[-2].start, words[-1].end, f"{words[-2].text}-")]
        yield words


def _line(text: pypdfium2.PdfTextPage, words: list[_Word], page: int, bottom: float, top: float) -> Line:
    # A loose box is as high as the font, whatever the letter: left, bottom, right, top.
    firsts = [text.get_charbox(word.start, loose=True) for word in words]
    rights = [text.get_charbox(word.end - 1, loose=True)[2] for word in words]
    height = max(median(box[3] - box[1] for box in firsts), 1.0)
    gaps = [box[0] - right for box, right in zip(firsts[1:], rights, strict=False)]
    # A justified line may have wide gaps too, but all of them alike.
    justified = len(gaps) > 3 and max(gaps) < 1.2 * min(gaps)
    joints = ["\t" if gap > _CELL_GAP * height and not justified else " " for gap in gaps]
    if joints and BULLET.fullmatch(f"{words[0].text} "):
        joints[0] = " "
    joined = "".join(word.text + joint for word, joint in zip(words, [*joints, ""], strict=True))
    # Characters beyond the first plane come as two halves.
    joined = joined.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    foot = median(box[1] for box in firsts)
    return Line(joined, page, firsts[0][0], rights[-1], top - foot, foot - bottom, height, rights[0] - firsts[0][0])
