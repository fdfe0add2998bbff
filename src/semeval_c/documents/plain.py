"""This module turns the bytes of a text file into a string, for the readers of plain text, HTML, LaTeX and RTF."""

import logging

import ftfy
from bs4 import UnicodeDammit
from bs4.dammit import EncodingDetector

from semeval_c.errors import DataError

logging.getLogger("bs4.dammit").disabled = True  # Our message says the same, with the file's name.


def decode(data: bytes, source: str, *, is_html: bool = False) -> str:
    """Decode a file, with `\\n` for every line ending.

    A byte-order mark decides. Otherwise the encoding is the first that fits of UTF-8, the one that a web page
    declares, and Windows-1252. None is guessed from the statistics of the bytes.
    """
    declared = EncodingDetector.find_declared_encoding(data, is_html=True) if is_html else None
    encodings = ["utf-8", "sloppy-windows-1252"]
    if declared and declared != "iso-8859-1":  # Browsers, too, take Latin-1 to mean Windows-1252.
        encodings.insert(1, declared)
    decoded = UnicodeDammit(data, user_encodings=encodings)
    text = decoded.unicode_markup or ""
    if "\0" in text:
        raise DataError(f"{source} is not text in an encoding that we read; save it as plain text in UTF-8")
    if decoded.original_encoding == "sloppy-windows-1252":
        # The file may be UTF-8 with a stray byte, which must not garble its other characters.
        text = ftfy.fix_encoding(text)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def join_surrogates(text: str) -> str:
    """Join each UTF-16 surrogate pair into its character. RTF and PDFium give an emoji as such a pair."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
