"""This module opens a PDF with PDFium, and writes its text layer and filled-in fields into a `DocumentBuilder`.

Each page is read on its own, so a damaged page costs no other. The lines of all pages then become paragraphs together,
since a running head shows only by its repetition and a sentence may cross a page break.
"""

import ctypes
import io
import logging
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

import pypdfium2
from pypdfium2 import raw

from semeval_c.documents.appearance import DEFAULT_POINTS
from semeval_c.documents.builder import UNREADABLE_PAGE, DocumentBuilder, picture_placeholder
from semeval_c.documents.pdf.ligatures import spell_ligatures
from semeval_c.documents.pdf.lines import Line, LineFinder
from semeval_c.documents.pdf.page import Page
from semeval_c.documents.pdf.paragraphs import find_paragraphs
from semeval_c.documents.refusals import password_error
from semeval_c.errors import DataError

# More than any thesis has. It bounds the time that one file can take.
MAX_PAGES = 2000

# pypdfium2 advises a build with XFA, which a form's values do not need.
logging.getLogger("pypdfium2").setLevel(logging.ERROR)

# In a file longer than this the characters are counted first, which takes a small part of the time that reading does.
_PAGES_TO_COUNT_FIRST = 200
_PAGES_NAMED_IN_WARNING = 5
_PICTURE_WARNING = "Pages that hold only pictures were not read"
_UNREADABLE_WARNING = "Pages that are damaged, or whose letters cannot be told, were not read"
_FLATE_STREAM = re.compile(rb"(?P<filter>/FlateDecode[^>]*)?>>\s*stream\r?\n(?P<data>.*?)\r?\nendstream", re.DOTALL)
# A stream is unpacked only this far to see whether it is damaged, since it may be a zip bomb.
_TRIAL_UNPACK_BYTES = 1_000_000


def read_pdf(data: bytes, builder: DocumentBuilder) -> None:
    """Write a PDF's visible text into the builder."""
    with closing(_open(data, builder.source)) as file:
        _check_limits(file, builder)
        file.init_forms()
        lines = _read_lines(file, builder)
    texts = spell_ligatures([line.text for line in lines])
    body, footnotes = find_paragraphs([replace(line, text=text) for line, text in zip(lines, texts, strict=True)])
    builder.add_paragraphs(*body)
    builder.add_note(footnotes)


def _open(data: bytes, source: str) -> pypdfium2.PdfDocument:
    # pypdfium2's own loader would give a file with no pages the error of the last file that failed.
    handle = raw.FPDF_LoadMemDocument64(data, len(data), None)
    if handle:
        return pypdfium2.PdfDocument(handle)
    error_code = raw.FPDF_GetLastError()
    if error_code == raw.FPDF_ERR_PASSWORD:
        raise password_error(source)
    if error_code == raw.FPDF_ERR_SECURITY:
        raise DataError(f"{source} is locked by a certificate or by rights management; ask for a copy that is not")
    raise DataError(f"{source} is damaged, or is not a PDF file; ask for a new copy")


def _check_limits(file: pypdfium2.PdfDocument, builder: DocumentBuilder) -> None:
    """Refuse a file that is empty, too long or a dynamic form, before any page is read."""
    if not len(file):
        raise DataError(f"{builder.source} has no pages; ask for a new copy")
    if len(file) > MAX_PAGES:
        raise DataError(f"{builder.source} has {len(file):,} pages, and the limit is {MAX_PAGES:,}")
    if file.get_formtype() == raw.FORMTYPE_XFA_FULL:
        raise DataError(f"{builder.source} is a form that only Adobe's reader shows; print it to a new PDF there")
    if len(file) > _PAGES_TO_COUNT_FIRST:
        n_chars = 0
        for page_index in range(len(file)):
            with suppress(pypdfium2.PdfiumError), closing(file[page_index]) as pdf_page:
                n_chars += pdf_page.get_textpage().count_chars()
            builder.check_length(n_chars)


def _read_lines(file: pypdfium2.PdfDocument, builder: DocumentBuilder) -> list[Line]:
    """Return the lines of all pages in reading order, and tell the builder of the pictures and the damaged pages."""
    lines: list[Line] = []
    n_chars = 0
    line_finder = LineFinder()
    seen_fields: set[tuple[str, str]] = set()
    page_numbers_by_warning = defaultdict[str, list[int]](list)
    for page_index in range(len(file)):
        try:
            with closing(file[page_index]) as pdf_page:
                n_chars += pdf_page.get_textpage().count_chars()
                builder.check_length(n_chars)
                page = Page(pdf_page)
                page_lines = line_finder.find_lines(page.words, page_index, page.height)
                for field in _read_fields(file, pdf_page, page, page_index, seen_fields):
                    lines_below = (index for index, line in enumerate(page_lines) if line.from_top > field.from_top)
                    page_lines.insert(next(lines_below, len(page_lines)), field)
                if page.slanted_text:
                    page_lines.append(Line(page.slanted_text, page_index, 0, 0, page.height, 0, is_preformed=True))
                seems_blank = page.is_blank and not page_lines
                is_unreadable = page.is_garbled or (seems_blank and _has_damaged_content(file, page_index))
        except pypdfium2.PdfiumError:
            is_unreadable = True
        if is_unreadable:
            builder.add_paragraphs(UNREADABLE_PAGE)
            page_numbers_by_warning[_UNREADABLE_WARNING].append(page_index + 1)
            continue
        builder.add_paragraphs(*map(picture_placeholder, page.picture_areas))
        builder.unseen_words += page.unseen_words
        if page.is_picture:
            page_numbers_by_warning[_PICTURE_WARNING].append(page_index + 1)
        lines += page_lines
    for warning, page_numbers in page_numbers_by_warning.items():
        named = [str(number) for number in page_numbers[:_PAGES_NAMED_IN_WARNING]]
        if len(page_numbers) > _PAGES_NAMED_IN_WARNING:
            named.append("...")
        builder.warnings.append(f"{warning}: {', '.join(named)}.")
    return lines


def _has_damaged_content(file: pypdfium2.PdfDocument, page_index: int) -> bool:
    """Whether a page's content will not unpack. PDFium shows such a page as blank, so a copy of it is searched."""
    saved = io.BytesIO()
    with closing(pypdfium2.PdfDocument.new()) as copy:
        copy.import_pages(file, [page_index])
        copy.save(saved)
    try:
        for stream in _FLATE_STREAM.finditer(saved.getvalue()):
            if stream["filter"]:
                zlib.decompressobj().decompress(stream["data"], _TRIAL_UNPACK_BYTES)
    except zlib.error:
        return True
    return False


def _read_fields(
    file: pypdfium2.PdfDocument, pdf_page: pypdfium2.PdfPage, page: Page, page_index: int, seen: set[tuple[str, str]]
) -> Iterator[Line]:
    """Yield what was typed into a form's fields, or onto the page.

    A field may be shown in several places and is read in the first. `seen` gathers the fields' names and texts.
    """
    for annotation_index in range(raw.FPDFPage_GetAnnotCount(pdf_page)):
        annotation = raw.FPDFPage_GetAnnot(pdf_page, annotation_index)
        name, text = _annotation_text(file, annotation)
        box = raw.FS_RECTF()
        has_box = raw.FPDFAnnot_GetRect(annotation, box)
        is_hidden = raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN
        raw.FPDFPage_CloseAnnot(annotation)
        if not has_box or is_hidden or not text.strip() or (name, text) in seen:
            continue
        if name:
            seen.add((name, text))
        left, top, right, bottom = page.to_upright((box.left, box.bottom, box.right, box.top))
        first_line_bottom = min(top + DEFAULT_POINTS, bottom)
        text = "\n".join(text.strip().splitlines())
        yield Line(text, page_index, left, right, first_line_bottom, page.height - first_line_bottom, is_preformed=True)


def _annotation_text(file: pypdfium2.PdfDocument, annotation: Any) -> tuple[str, str]:
    """Return an annotation's field name and the text that it shows. Either is empty where there is none."""
    subtype = raw.FPDFAnnot_GetSubtype(annotation)
    if subtype == raw.FPDF_ANNOT_FREETEXT:
        return "", _get_string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    if subtype != raw.FPDF_ANNOT_WIDGET:
        return "", ""
    field_type = raw.FPDFAnnot_GetFormFieldType(file.formenv, annotation) if file.formenv else -1
    if field_type in (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX):
        name = _get_string(raw.FPDFAnnot_GetFormFieldName, file.formenv, annotation)
        return name, _get_string(raw.FPDFAnnot_GetFormFieldValue, file.formenv, annotation)
    # Merging PDFs drops the form, and leaves its text fields behind.
    if field_type < 0 and _get_string(raw.FPDFAnnot_GetStringValue, annotation, b"FT") == "Tx":
        return "", _get_string(raw.FPDFAnnot_GetStringValue, annotation, b"V")
    return "", ""


def _get_string(getter: Callable[..., int], *arguments: object) -> str:
    """Call a PDFium function that gives a UTF-16 string: once for its size in bytes, and once to fill a buffer."""
    n_bytes = max(getter(*arguments, None, 0), 2)
    buffer = ctypes.create_string_buffer(n_bytes)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), n_bytes)
    return buffer.raw[:-2].decode("utf-16-le", "replace")
