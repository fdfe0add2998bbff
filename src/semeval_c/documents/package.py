"""The zip in which Word and OpenDocument keep a document's parts."""

import io
import lzma
import zipfile
import zlib

from semeval_c.errors import DataError

MAX_UNPACKED_BYTES = 400_000_000
# Parsed, markup takes about ten times its size in memory; pictures only their own.
MAX_MARKUP_BYTES = 50_000_000
# zipfile raises RuntimeError for a member that is encrypted, or packed by a method that it lacks.
ZIP_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError, RuntimeError)

_MARKUP = (".xml", ".rels", ".htm", ".html", ".xhtml", ".mht", ".rtf", ".txt")


def open_package(data: bytes, source: str) -> zipfile.ZipFile:
    """zipfile unpacks no more than the size that a member declares, so the declared sizes can be trusted."""
    package = zipfile.ZipFile(io.BytesIO(data))
    members = package.infolist()
    if sum(member.file_size for member in members if member.filename.lower().endswith(_MARKUP)) > MAX_MARKUP_BYTES:
        raise DataError(f"{source} unpacks to more than the limit of {MAX_MARKUP_BYTES:,} bytes of text and markup")
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise DataError(f"{source} unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes")
    return package
