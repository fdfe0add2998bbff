"""A PDF's pages, each read on its own, so that a bad one costs no other."""

import ctypes
import io
import logging
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace

import pypdfium2
from pypdfium2 import raw

from semeval_c.documents.flow import PAGE_WORDS, Flow, Paragraph, picture
from semeval_c.documents.layout import paragraphs
from semeval_c.documents.ligatures import spell_ligatures
from semeval_c.documents.lines import Line, Typesetting
from semeval_c.documents.pdf_page import Page
from semeval_c.errors import DataError

MAX_PAGES = 2000

logging.getLogger("pypdfium2").setLevel(
    logging.ERROR
)  # It advises a build with XFA, which a form's values do not need.
_PAGES_NAMED = 5
# Counting a page's characters takes a small part of the time that reading them does.
_COUNTED_FIRST = 200
_CAUSES = {
    raw.FPDF_ERR_PASSWORD: "is locked with a password; ask for a copy without one",
    raw.FPDF_ERR_SECURITY: "is locked by a certificate or by rights management; ask for a copy that is not",
}
_WARNINGS = {
    "picture": "Pages that hold only pictures were not read",
    "unreadable": "Pages that are damaged, or whose letters cannot be told, were not read",
}
_STREAM = re.compile(rb"(/FlateDecode[^>]*)?>>\s*stream\r?\n(.*?)\r?\nendstream", re.DOTALL)


def read_pdf(data: bytes, flow: Flow) -> None:
    # pypdfium2 would give a file with no pages the error of the last file that failed.
    if not (handle := raw.FPDF_LoadMemDocument64(data, len(data), None)):
        cause = _CAUSES.get(raw.FPDF_GetLastError(), "is damaged, or is not a PDF file; ask for a new copy")
        raise DataError(f"{flow.source} {cause}")
    with closing(pypdfium2.PdfDocument(handle)) as file:
        _check(file, flow)
        file.init_forms()
        lines = _lines(file, flow)
    spelled = spell_ligatures([line.text for line in lines])
    body, notes = paragraphs([replace(line, text=text) for line, text in zip(lines, spelled, strict=True)])
    flow.add(*body)
    flow.note(notes)


def _check(file: pypdfium2.PdfDocument, flow: Flow) -> None:
    if not len(file):
        raise DataError(f"{flow.source} has no pages; ask for a new copy")
    if len(file) > MAX_PAGES:
        raise DataError(f"{flow.source} has {len(file):,} pages, and the limit is {MAX_PAGES:,}")
    if file.get_formtype() == raw.FORMTYPE_XFA_FULL:
        raise DataError(f"{flow.source} is a form that only Adobe's reader shows; print it to a new PDF there")
    chars = 0
    for index in range(len(file) * (len(file) > _COUNTED_FIRST)):
        with suppress(pypdfium2.PdfiumError), closing(file[index]) as page:
            chars += page.get_textpage().count_chars()
        flow.check_length(chars)


def _lines(file: pypdfium2.PdfDocument, flow: Flow) -> list[Line]:
    lines, chars, fields, typesetting = list[Line](), 0, set[tuple[str, str]](), Typesetting()
    missed = defaultdict[str, list[int]](list)
    for index in range(len(file)):
        try:
            with closing(file[index]) as source:
                chars += source.get_textpage().count_chars()
                flow.check_length(chars)
                page = Page(source)
                found = typesetting.lines(page.words, index, page.height)
                for field in _fields(file, source, page, index, fields):
                    below = (place for place, line in enumerate(found) if line.from_top > field.from_top)
                    found.insert(next(below, len(found)), field)
                unreadable = page.is_garbled or (page.is_blank and not found and _has_lost_content(file, index))
        except pypdfium2.PdfiumError:
            unreadable = True
        if unreadable:
            flow.add(Paragraph("", "unreadable", PAGE_WORDS))
            missed["unreadable"].append(index + 1)
            continue
        flow.add(*map(picture, page.pictures))
        flow.unseen_words += page.unseen_words
        if page.is_picture:
            missed["picture"].append(index + 1)
        lines += found
    for kind, pages in missed.items():
        named = ", ".join(map(str, pages[:_PAGES_NAMED])) + ", ..." * (len(pages) > _PAGES_NAMED)
        flow.warnings.append(f"{_WARNINGS[kind]}: {named}.")
    return lines


def _has_lost_content(file: pypdfium2.PdfDocument, index: int) -> bool:
    """PDFium shows a page whose content will not unpack as a blank one. A copy of the page alone tells which it is."""
    with closing(pypdfium2.PdfDocument.new()) as copy:
        copy.import_pages(file, [index])
        copy.save(saved := io.BytesIO())
    try:
        for packed, content in _STREAM.findall(saved.getvalue()):
            if packed:
                zlib.decompressobj().decompress(content, 1_000_000)
    except zlib.error:
        return True
    return False


def _string(getter: object, *arguments: object) -> str:
    assert callable(getter)
    buffer = ctypes.create_string_buffer(size := max(getter(*arguments, None, 0), 2))
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return buffer.raw[:-2].decode("utf-16-le", "replace")


def _fields(
    file: pypdfium2.PdfDocument, source: pypdfium2.PdfPage, page: Page, index: int, seen: set[tuple[str, str]]
) -> Iterator[Line]:
    """What was typed into a form, or onto the page. A field may be shown in several places, and is read in one."""
    for number in range(raw.FPDFPage_GetAnnotCount(source)):
        note, box = raw.FPDFPage_GetAnnot(source, number), raw.FS_RECTF()
        kind, name, text = raw.FPDFAnnot_GetSubtype(note), f"{index}.{number}", ""
        if kind == raw.FPDF_ANNOT_FREETEXT:
            text = _string(raw.FPDFAnnot_GetStringValue, note, b"Contents")
        elif kind == raw.FPDF_ANNOT_WIDGET:
            field = raw.FPDFAnnot_GetFormFieldType(file.formenv, note) if file.formenv else -1
            if field == raw.FPDF_FORMFIELD_TEXTFIELD:
                name = _string(raw.FPDFAnnot_GetFormFieldName, file.formenv, note)
                text = _string(raw.FPDFAnnot_GetFormFieldValue, file.formenv, note)
            elif field < 0 and _string(raw.FPDFAnnot_GetStringValue, note, b"FT") == "Tx":  # Merging drops the form.
                text = _string(raw.FPDFAnnot_GetStringValue, note, b"V")
        shown = raw.FPDFAnnot_GetRect(note, box) and not raw.FPDFAnnot_GetFlags(note) & raw.FPDF_ANNOT_FLAG_HIDDEN
        raw.FPDFPage_CloseAnnot(note)
        if shown and text.strip() and (name, text) not in seen:
            seen.add((name, text))
            left, top, right, foot = page.upright((box.left, box.bottom, box.right, box.top))
            middle = min(top + 12, foot)  # Where its first line stands.
            yield Line(
                "\n".join(text.strip().splitlines()), index, left, right, middle, page.height - middle, typed=True
            )
