"""This module opens the zip in which Word and OpenDocument keep a document's parts, and refuses a zip bomb."""

import io
import lzma
import zipfile
import zlib
from typing import Any

from lxml import etree

from semeval_c.errors import DataError

# An element of lxml.
Element = Any
# Twice the limit for a file: pictures, which make a file large, hardly grow when they are unpacked.
MAX_UNPACKED_BYTES = 400_000_000
# Parsed markup takes about ten times its size in memory, so it has a lower limit.
MAX_MARKUP_BYTES = 50_000_000
# What zipfile raises for a damaged zip. RuntimeError is for an encrypted member, or a method that it lacks.
ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError, RuntimeError)

_MARKUP_SUFFIXES = (".xml", ".rels", ".htm", ".html", ".xhtml", ".mht", ".rtf", ".txt")


def open_package(data: bytes, source: str) -> zipfile.ZipFile:
    """Open a document's zip, or raise a DataError if it would unpack to too much.

    zipfile unpacks no more than the size that a member declares, so the declared sizes can be trusted.
    """
    package = zipfile.ZipFile(io.BytesIO(data))
    members = package.infolist()
    markup_bytes = sum(member.file_size for member in members if member.filename.lower().endswith(_MARKUP_SUFFIXES))
    if markup_bytes > MAX_MARKUP_BYTES:
        raise DataError(f"{source} unpacks to more than the limit of {MAX_MARKUP_BYTES:,} bytes of text and markup")
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:
        raise DataError(f"{source} unpacks to more than the limit of {MAX_UNPACKED_BYTES:,} bytes")
    return package


def parse_xml(markup: bytes) -> Element:
    """Parse a part's XML without its comments. No entity is expanded, since one may name a file or grow without end."""
    return etree.fromstring(markup, etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True))


def member_names(package: zipfile.ZipFile) -> dict[str, str]:
    """Map each member's name, in lower case and with forward slashes, to the name that the zip has for it."""
    return {name.lower().replace("\\", "/"): name for name in package.namelist()}
