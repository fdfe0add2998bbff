"""One text from a file of any kind that we read. Its first bytes say which, since a pipe has no name."""

import hashlib
import io
import sys
from dataclasses import replace
from pathlib import Path
from typing import IO

from semeval_c.errors import DataError
from semeval_c.files.jsonl import MAX_LINE_CHARS
from semeval_c.files.writing import STREAM
from semeval_c.text.document import Document

SUFFIXES = (".txt", ".md", ".docx", ".pdf", ".odt", ".rtf", ".html", ".tex")
MAX_FILE_BYTES = 200_000_000

_PDF, _ZIP, _OLD_OFFICE, _RTF = b"%PDF-", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"{\\rtf"
# Word keeps a document that has a password in its old container, under this name.
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


class OtherKindError(DataError):
    """A file is of a kind that we do not read, and so nothing is wrong with it."""


def read_bytes(data: bytes, source: str) -> Document:
    document = read_document(io.BytesIO(data), source)
    return replace(document, fields={**document.fields, "sha256": hashlib.sha256(data).hexdigest()})


def read_pasted(text: str, source: str) -> Document:
    if not text.strip():
        raise DataError(f"{source} holds no text")
    return Document(text, fields={"sha256": hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()})


def read_file(path: Path, source: str) -> Document:
    if path == STREAM:
        return read_document(sys.stdin.buffer, source)
    try:
        with path.open("rb") as stream:
            return read_document(stream, source)
    except OSError as error:
        raise DataError(f"{source} cannot be read: {error.strerror}") from None


def read_document(stream: IO[bytes], source: str) -> Document:
    """Its fields may hold the `blocks` that are not prose, and `warnings` of what could not be read."""
    data, name = stream.read(MAX_LINE_CHARS + 1), source.lower()
    if not data:
        raise DataError(f"{source} holds no text")
    if data.startswith(_OLD_OFFICE):
        if name.endswith(".docx") and _ENCRYPTED in data:
            raise DataError(f"{source} is locked with a password; ask for a copy without one")
        raise DataError(f"{source} is an old Word document (.doc), or a locked one; save it as .docx or PDF")
    if data.startswith(_RTF):
        raise DataError(f"{source} is in Rich Text Format; save it as .docx or PDF")
    # Each reader's library takes a while to import.
    if data.startswith(_PDF) or (name.endswith(".pdf") and not data.startswith(_ZIP)):
        from semeval_c.documents.pdf import read_pdf

        return read_pdf(_whole(data, stream, source), source)
    if data.startswith(_ZIP) or name.endswith((".docx", ".doc")):
        from semeval_c.documents.word import read_word

        return read_word(_whole(data, stream, source), source)
    from semeval_c.documents.plain import read_text

    return Document(read_text(io.BytesIO(data), source))


def _whole(start: bytes, stream: IO[bytes], source: str) -> bytes:
    data = start + stream.read(MAX_FILE_BYTES + 1 - len(start)) if len(start) > MAX_LINE_CHARS else start
    if len(data) > MAX_FILE_BYTES:
        raise DataError(f"{source} is larger than the limit of {MAX_FILE_BYTES:,} bytes")
    return data
