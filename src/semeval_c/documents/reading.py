"""This module reads one file, or one pasted text, into a `Document` by handing it to the reader for its format.

The format is told from the first bytes (magic numbers) where it can be, since a pipe has no name and a suffix may
be wrong. Each reader is imported only when it is needed, because its library is slow to load.
"""

import email
import email.policy
import hashlib
import re
from dataclasses import replace
from functools import partial

from semeval_c.documents.builder import UNREADABLE_PAGE, DocumentBuilder
from semeval_c.documents.package import ZIP_ERRORS, member_names, open_package
from semeval_c.documents.plain import decode
from semeval_c.documents.refusals import UnsupportedFormatError, check_size, password_error
from semeval_c.documents.web.tags import escape_stray_markup, is_html_document, is_html_fragment
from semeval_c.errors import DataError
from semeval_c.files.jsonl import MAX_LINE_CHARS
from semeval_c.text.document import Document

# One suffix for each format, to show to users.
SUFFIXES = (".txt", ".md", ".docx", ".pdf", ".odt", ".rtf", ".html", ".tex")
# A file is held in memory whole. This leaves room for a thesis full of photographs.
MAX_FILE_BYTES = 200_000_000

_WORD_SUFFIXES = (".docx", ".docm", ".dotx", ".dotm")
_WEB_ARCHIVE_SUFFIXES = (".mht", ".mhtml")
_WEB_SUFFIXES = (".html", ".htm", ".xhtml", *_WEB_ARCHIVE_SUFFIXES)
_MARKDOWN_SUFFIXES = (".md", ".markdown")
_PLAIN_SUFFIXES = (".txt", ".text", *_MARKDOWN_SUFFIXES)
_PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".gif", ".heic", ".webp", ".tif", ".tiff", ".bmp", ".svg")
# A `.doc` is often one of the others under that name.
READ_SUFFIXES = frozenset([*SUFFIXES, *_WORD_SUFFIXES, *_WEB_SUFFIXES, *_PLAIN_SUFFIXES, ".doc"])

_PDF_MAGIC = b"%PDF-"
_ZIP_MAGIC = b"PK\x03\x04"
_OLD_OFFICE_MAGIC = b"\xd0\xcf\x11\xe0"
_RTF_MAGIC = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{\\rtf")
_PICTURE_MAGIC = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|....ftyp(?:hei|mif1|avif)", re.DOTALL
)
_WIDE_BYTE_ORDER_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")
_LATEX_START = re.compile(r"(?:\s|%.*)*+\\documentclass\b")
# Word keeps a document that has a password in its old container, under this name.
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")
# How much of a file's start is searched for signs of binary data or of a web page.
_HEAD_BYTES = 1024
# This ends a chain of documents that are embedded in each other.
_MAX_EMBEDDING_DEPTH = 3


def read_bytes(data: bytes, source: str) -> Document:
    """Read a file's visible text, or raise a DataError that says why it cannot be read.

    `source` is the file's name. The document's fields hold the bytes' `sha256`, and may hold `blocks`, `unread`
    and `warnings`.
    """
    builder = DocumentBuilder(source)
    plain_text = _read_file(data, source.lower(), builder)
    return _finish(builder, plain_text, data)


def read_pasted(text: str, source: str) -> Document:
    """Read a pasted text. It stays as it is, less the whitespace at its end, unless the whole of it is HTML."""
    builder = DocumentBuilder(source)
    builder.check_length(len(text))
    plain_text = _read_plain_or_html(text.rstrip(), builder)
    return _finish(builder, plain_text, text.encode(errors="surrogatepass"))


def unsupported_format_error(source: str, data: bytes = b"") -> UnsupportedFormatError:
    """Return the error for a file in a format that we do not read."""
    if _is_picture(data, source.lower()):
        return UnsupportedFormatError(f"{source} is a picture, and pictures are not read; ask for the typed text")
    return UnsupportedFormatError(f"{source} is of a kind that we do not read; save it as .docx or PDF")


def _is_picture(data: bytes, name: str) -> bool:
    return name.endswith(_PICTURE_SUFFIXES) or _PICTURE_MAGIC.match(data) is not None


def _finish(builder: DocumentBuilder, plain_text: str | None, data: bytes) -> Document:
    """Return the plain text, or else what the builder holds, with the hash of the bytes that it came from."""
    # An empty builder raises the error for a file without text.
    document = Document(plain_text) if plain_text and plain_text.strip() else builder.build()
    return replace(document, fields={**document.fields, "sha256": hashlib.sha256(data).hexdigest()})


def _read_file(data: bytes, name: str, builder: DocumentBuilder, depth: int = 0) -> str | None:
    """Write a file's text into the builder. Plain text is returned instead, so that it keeps its exact layout.

    `name` is in lower case, and `depth` is the number of documents that this one is embedded in.
    """
    if not data:
        return ""
    if data.startswith(_OLD_OFFICE_MAGIC):
        if _ENCRYPTED_STREAM in data:
            raise password_error(builder.source)
        if name.endswith((".doc", *_WORD_SUFFIXES)):
            raise UnsupportedFormatError(f"{builder.source} is an old Word document (.doc); save it as .docx or PDF")
        raise unsupported_format_error(builder.source)
    if _RTF_MAGIC.match(data):
        from semeval_c.documents.rtf import read_rtf

        read_rtf(data, builder)
    elif data.startswith(_PDF_MAGIC) or (name.endswith(".pdf") and not data.startswith(_ZIP_MAGIC)):
        from semeval_c.documents.pdf.reader import read_pdf

        read_pdf(data, builder)
    elif data.startswith(_ZIP_MAGIC) or name.endswith((*_WORD_SUFFIXES, ".odt")):
        _read_package(data, name, builder, depth)
    else:
        return _read_text_file(data, name, builder)
    return None


def _read_package(data: bytes, name: str, builder: DocumentBuilder, depth: int) -> None:
    """Read a Word or an OpenDocument file. Both are zips, which their members tell apart."""
    try:
        with open_package(data, builder.source) as package:
            members = member_names(package)
            if any(member.startswith("word/") for member in members):
                from semeval_c.documents.word import read_word

                read_word(package, builder, partial(_read_embedded, builder, depth + 1))
            elif "mimetype" in members and b"opendocument.text" in package.read(members["mimetype"]):
                from semeval_c.documents.opendocument import read_opendocument

                read_opendocument(package, builder)
            else:
                raise unsupported_format_error(builder.source)
    except (*ZIP_ERRORS, SyntaxError, KeyError, TypeError):
        expected = "an OpenDocument text" if name.endswith(".odt") else "a Word document"
        raise DataError(f"{builder.source} is damaged, or is not {expected}; open it and save it as .docx") from None


def _read_embedded(builder: DocumentBuilder, depth: int, data: bytes, name: str) -> None:
    """Read a file that is embedded in a Word document. If it cannot be read, the rest of the document still is."""
    embedded = DocumentBuilder(builder.source)
    try:
        if depth > _MAX_EMBEDDING_DEPTH:
            raise DataError("too deep")
        embedded.write(_read_file(data, name, embedded, depth) or "")
    except DataError:
        builder.add_paragraphs(UNREADABLE_PAGE)
        builder.warnings.append("A document that is embedded in it could not be read.")
    else:
        builder.add_embedded(embedded)


def _read_text_file(data: bytes, name: str, builder: DocumentBuilder) -> str | None:
    """Read a web page, LaTeX or Markdown into the builder, or return plain text."""
    if _is_picture(data, name) or _is_binary(data, name):
        raise unsupported_format_error(builder.source, data)
    if data[:13].lower() == b"mime-version:" or name.endswith(_WEB_ARCHIVE_SUFFIXES):
        page = email.message_from_bytes(data, policy=email.policy.default).get_body(("html",))
        if page is not None:
            data = page.get_payload(decode=True)  # type: ignore[assignment]
            name = ".html"
    if name.endswith(_WEB_SUFFIXES) or is_html_document(data[:_HEAD_BYTES].decode("utf-8-sig", "replace")):
        markup = decode(data, builder.source, is_html=True)
        if name.endswith(_WEB_SUFFIXES) or is_html_document(markup):
            _read_html(markup, builder)
            return None
    check_size(builder.source, len(data), MAX_LINE_CHARS)
    text = decode(data, builder.source).rstrip()
    if name.endswith(".tex") or _is_latex(text, name):
        from semeval_c.documents.latex.reader import read_latex

        read_latex(text, builder)
        return None
    if name.endswith(_MARKDOWN_SUFFIXES):
        from semeval_c.documents.markdown import read_markdown

        return read_markdown(text, builder)
    return _read_plain_or_html(text, builder)


def _is_binary(data: bytes, name: str) -> bool:
    """Whether a file has zero bytes, with neither UTF-16's byte-order mark nor a text's suffix to explain them."""
    named_as_text = name.endswith((*_PLAIN_SUFFIXES, *_WEB_SUFFIXES, ".tex", ".rtf"))
    return b"\0" in data[:_HEAD_BYTES] and not data.startswith(_WIDE_BYTE_ORDER_MARKS) and not named_as_text


def _is_latex(text: str, name: str) -> bool:
    """Whether a text is a LaTeX document. A `.txt` must be one from end to end, since it may only quote one."""
    if not _LATEX_START.match(text):
        return False
    return text.endswith(r"\end{document}") or not name.endswith(_PLAIN_SUFFIXES)


def _read_plain_or_html(text: str, builder: DocumentBuilder) -> str | None:
    """Read a text into the builder if the whole of it is HTML. Otherwise return it, with any tags that it mentions."""
    if is_html_document(text):
        _read_html(text, builder)
    elif is_html_fragment(text):
        _read_html(escape_stray_markup(text), builder)
    else:
        return text
    return None


def _read_html(markup: str, builder: DocumentBuilder) -> None:
    from semeval_c.documents.web.reader import read_html

    read_html(markup, builder)
