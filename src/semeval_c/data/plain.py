"""One text from a plain file, as people save it."""

import io
from typing import BinaryIO

from charset_normalizer import from_bytes

from semeval_c.data.jsonl import MAX_LINE_CHARS
from semeval_c.errors import DataError

_OTHER_FORMATS = {
    b"%PDF-": "a PDF file",
    b"PK\x03\x04": "a Word or other zipped document",
    b"\xd0\xcf\x11\xe0": "an old Word document",
    b"{\\rtf": "a Word (RTF) document",
}


def read_text(stream: BinaryIO, source: str) -> str:
    """The text with `\\n` for every line ending, and no whitespace at its end."""
    data = stream.read(MAX_LINE_CHARS + 1)
    for signature, kind in _OTHER_FORMATS.items():
        if data.startswith(signature):
            raise DataError(f"{source} is {kind}; save it as plain text (.txt) and try again")
    if len(data) > MAX_LINE_CHARS:
        raise DataError(f"{source} is larger than the limit of {MAX_LINE_CHARS:,} bytes")
    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()
    if match is None or "\0" in str(match):
        raise DataError(f"{source} is not text in an encoding that we read; save it as plain text in UTF-8")
    text = io.StringIO(str(match), newline=None).read().rstrip()
    if not text:
        raise DataError(f"{source} holds no text")
    return text
