"""One text from a plain file, as people save it."""

import logging
from typing import IO

from bs4 import UnicodeDammit

from semeval_c.errors import DataError
from semeval_c.files.jsonl import MAX_LINE_CHARS

# Tried in this order, after a byte-order mark.
_ENCODINGS = ["utf-8", "windows-1252"]
logging.getLogger("bs4.dammit").disabled = True  # Our message says the same, with the file's name.


def read_text(stream: IO[bytes], source: str) -> str:
    """The text with `\\n` for every line ending, and no whitespace at its end."""
    data = stream.read(MAX_LINE_CHARS + 1)
    if len(data) > MAX_LINE_CHARS:
        raise DataError(f"{source} is larger than the limit of {MAX_LINE_CHARS:,} bytes")
    decoded = UnicodeDammit(data, user_encodings=_ENCODINGS)
    text = decoded.unicode_markup or ""
    if "\0" in text or (text and decoded.contains_replacement_characters):
        raise DataError(f"{source} is not text in an encoding that we read; save it as plain text in UTF-8")
    text = text.replace("\r\n", "\n").replace("\r", "\n").rstrip()
    if not text:
        raise DataError(f"{source} holds no text")
    return text
