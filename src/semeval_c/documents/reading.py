"""One text from a file of any kind that we read. Its first bytes say which, since a pipe has no name."""

import email
import email.policy
import hashlib
import re
from dataclasses import replace
from functools import partial

from semeval_c.documents.flow import PAGE_WORDS, Flow, Paragraph
from semeval_c.documents.package import ZIP_DAMAGE, open_package
from semeval_c.documents.plain import as_html, decode, plain_text
from semeval_c.errors import DataError
from semeval_c.text.document import Document
from semeval_c.text.normalize import encodable

SUFFIXES = (".txt", ".md", ".docx", ".pdf", ".odt", ".rtf", ".html", ".tex")
MAX_FILE_BYTES = 200_000_000

_WORD = (".docx", ".docm", ".dotx", ".dotm")
_WEB = (".html", ".htm", ".xhtml", ".mht", ".mhtml")
_PLAIN = (".txt", ".md", ".markdown", ".text")
# A `.doc` is often one of the others under that name.
READ_SUFFIXES = frozenset([*SUFFIXES, *_WORD, *_WEB, *_PLAIN, ".doc"])
_PICTURES = (".jpg", ".jpeg", ".png", ".gif", ".heic", ".webp", ".tif", ".tiff", ".bmp", ".svg")

_PDF, _ZIP, _OLD_OFFICE = b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_RTF = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{\\rtf")
_PICTURE = re.compile(
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|....ftyp(?:hei|mif1|avif)", re.DOTALL
)
_WEB_PAGE = re.compile(r"\s*(?:<\?xml[^>]*>\s*|<!--[^>]*>\s*)*+<(?:!doctype html|html)\b", re.IGNORECASE)
_LATEX = re.compile(r"(?:\s|%.*)*+\\documentclass\b")
# Word keeps a document that has a password in its old container, under this name.
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
_EMBEDDED_DEPTH = 3


class OtherKindError(DataError):
    """A file is of a kind that we do not read, and so nothing is wrong with it."""


def other_kind(source: str, data: bytes = b"") -> OtherKindError:
    if source.lower().endswith(_PICTURES) or _PICTURE.match(data):
        return OtherKindError(f"{source} is a picture, and pictures are not read; ask for the typed text")
    return OtherKindError(f"{source} is of a kind that we do not read; save it as .docx or PDF")


def read_bytes(data: bytes, source: str) -> Document:
    """Its fields hold the bytes' `sha256`, and may hold `blocks`, what is `unread`, and `warnings`."""
    flow = Flow(source)
    text = _read(data, source.lower(), flow)
    return _with_hash(flow.document() if text is None else _plain(text, source), data)


def read_pasted(text: str, source: str) -> Document:
    """Unless it has tags, the text stays as it is, but for whitespace at its end."""
    flow = Flow(source)
    flow.check_length(len(text))
    document = flow.document() if _read_tags(text, flow) else _plain(text.rstrip(), source)
    return _with_hash(document, text.encode(errors="surrogatepass"))


def _plain(text: str, source: str) -> Document:
    if not text.strip():
        raise DataError(f"{source} holds no text")
    return Document(text)


def _with_hash(document: Document, data: bytes) -> Document:
    return replace(document, fields={**document.fields, "sha256": hashlib.sha256(data).hexdigest()})


# Each reader is imported where it is needed, since its library takes a while.
def _read(data: bytes, name: str, flow: Flow, depth: int = 0) -> str | None:
    """Into the flow; but plain text is given back, as it has no need of one."""
    if not data:
        return ""
    if data.startswith(_OLD_OFFICE):
        if _ENCRYPTED in data:
            raise DataError(f"{flow.source} is locked with a password; ask for a copy without one")
        if name.endswith((".doc", *_WORD)):
            raise OtherKindError(f"{flow.source} is an old Word document (.doc); save it as .docx or PDF")
        raise other_kind(flow.source)
    if _RTF.match(data):
        _read_rtf(data, flow)
    elif data.startswith(_PDF) or (name.endswith(".pdf") and not data.startswith(_ZIP)):
        from semeval_c.documents.pdf import read_pdf

        read_pdf(data, flow)
    elif data.startswith(_ZIP) or name.endswith((*_WORD, ".odt")):
        _read_package(data, name, flow, depth)
    else:
        return _read_text(data, name, flow)
    return None


def _read_rtf(data: bytes, flow: Flow) -> None:
    from semeval_c.documents.rtf import read_rtf

    try:
        read_rtf(data, flow)
    except (ValueError, LookupError, TypeError):
        raise DataError(f"{flow.source} is damaged; open it and save it as .docx") from None


def _read_package(data: bytes, name: str, flow: Flow, depth: int) -> None:
    try:
        with open_package(data, flow.source) as package:
            members = {member.lower().replace("\\", "/") for member in package.namelist()}
            if any(member.startswith("word/") for member in members):
                from semeval_c.documents.word import read_word

                read_word(package, flow, partial(_embed, flow, depth + 1))
            elif "mimetype" in members and b"opendocument.text" in package.read("mimetype"):
                from semeval_c.documents.opendocument import read_opendocument

                if "meta-inf/manifest.xml" in members and b"encryption-data" in package.read("META-INF/manifest.xml"):
                    raise DataError(f"{flow.source} is locked with a password; ask for a copy without one")
                read_opendocument(data, flow)
            else:
                raise other_kind(flow.source)
    except (*ZIP_DAMAGE, SyntaxError, KeyError, TypeError):
        kind = "an OpenDocument text" if name.endswith(".odt") else "a Word document"
        raise DataError(f"{flow.source} is damaged, or is not {kind}; open it and save it as .docx") from None


def _embed(flow: Flow, depth: int, data: bytes, name: str) -> None:
    """A part that cannot be read costs that part alone."""
    inner = Flow(flow.source)
    try:
        if depth > _EMBEDDED_DEPTH:
            raise DataError("too deep")
        inner.write(_read(data, name, inner, depth) or "")
    except DataError:
        flow.add(Paragraph("", "unreadable", PAGE_WORDS))
        flow.warnings.append("A document that is embedded in it could not be read.")
    else:
        flow.extend(inner)


def _read_text(data: bytes, name: str, flow: Flow) -> str | None:
    if name.endswith(_PICTURES) or _PICTURE.match(data) or (b"\0" in data[:1024] and not _may_be_text(data, name)):
        raise other_kind(flow.source, data)
    if data[:13].lower() == b"mime-version:" or name.endswith((".mht", ".mhtml")):  # A web page in one file.
        page = email.message_from_bytes(data, policy=email.policy.default).get_body(("html",))
        if page is not None:
            data, name = page.get_payload(decode=True), ".html"  # type: ignore[assignment]
    if name.endswith(_WEB) or _WEB_PAGE.match(data[:1024].decode("utf-8-sig", "replace")):
        _read_html(decode(data, flow.source, is_html=True), flow, pasted=False)
        return None
    text = plain_text(data, flow.source)
    if name.endswith(".tex") or _LATEX.match(text):
        from semeval_c.documents.latex import read_latex

        try:
            read_latex(text, flow)
        except (RecursionError, ValueError):
            raise DataError(f"{flow.source} cannot be read as LaTeX; ask for the PDF") from None
        return None
    return None if _read_tags(text, flow) else text


def _may_be_text(data: bytes, name: str) -> bool:
    return data.startswith((b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")) or name.endswith(
        (*_PLAIN, *_WEB, ".tex", ".rtf")
    )


def _read_tags(text: str, flow: Flow) -> bool:
    whole = _WEB_PAGE.match(text) is not None
    if markup := text if whole else as_html(text):
        _read_html(markup, flow, pasted=not whole)
    return bool(markup)


def _read_html(markup: str, flow: Flow, *, pasted: bool) -> None:
    from semeval_c.documents.web import read_html

    try:
        read_html(encodable(markup), flow, pasted=pasted)
    except RecursionError:
        raise DataError(f"{flow.source} has tags nested too deeply to read; save it as .docx or PDF") from None
