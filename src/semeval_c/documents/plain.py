"""Plain text, as people save it and paste it."""

import html
import logging
import re

import ftfy
from bs4 import UnicodeDammit
from bs4.dammit import EncodingDetector

from semeval_c.errors import DataError
from semeval_c.files.jsonl import MAX_LINE_CHARS

logging.getLogger("bs4.dammit").disabled = True  # Our message says the same, with the file's name.

_NAMES = (
    "html|head|body|meta|link|p|div|span|br|hr|a|b|i|u|s|em|strong|sub|sup|font|h[1-6]|ul|ol|li|blockquote|pre|code|q"
    "|img|table|thead|tbody|tr|td|th|col|colgroup|mark|small|del|ins|strike|cite|section|article|figure|figcaption"
    "|center|o:p"
)
_ATTRIBUTE = r"""\s+[\w:-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+)"""
_ENTITY = r"&(?:[A-Za-z]\w{1,30}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});"
_CODE = r"```(?:[^`]|`(?!``))*+```|`[^`\n]++`"
_MARKUP = re.compile(
    rf"""{_CODE}|(</?(?:{_NAMES})(?:{_ATTRIBUTE})*+\s*/?>|{_ENTITY}|<!doctype[^<>]*>"""
    r"""|<(script|style|title)\b[^<>]*>[^<]*+</\2>|<!--(?:(?!-->|<!--).)*+-->)|[<&]""",
    re.IGNORECASE | re.DOTALL,
)
# A writer who only speaks of tags leaves a space on each side.
_IN_USE = re.compile(
    rf"{_CODE}|(\S</(?:{_NAMES})>|\n</(?:p|div)>|\S<br ?/?>|<br ?/?>\S|^<p>|\S{_ENTITY}|{_ENTITY}\w|&amp;)", re.I
)


def decode(data: bytes, source: str, *, is_html: bool = False) -> str:
    """With `\\n` for every line ending. After a byte-order mark UTF-8 is tried, and nothing is guessed."""
    declared = EncodingDetector.find_declared_encoding(data, is_html=True) if is_html else None
    # Browsers, too, take Latin-1 to mean Windows-1252.
    others = [declared] if declared and declared != "iso-8859-1" else []
    decoded = UnicodeDammit(data, user_encodings=["utf-8", *others, "sloppy-windows-1252"])
    text = decoded.unicode_markup or ""
    if "\0" in text:
        raise DataError(f"{source} is not text in an encoding that we read; save it as plain text in UTF-8")
    if decoded.original_encoding == "sloppy-windows-1252":
        text = ftfy.fix_encoding(text)
    return text.replace("\r\n", "\n").replace("\r", "\n")


def plain_text(data: bytes, source: str) -> str:
    if len(data) > MAX_LINE_CHARS:
        raise DataError(f"{source} is larger than the limit of {MAX_LINE_CHARS:,} bytes")
    return decode(data, source).rstrip()


def as_html(text: str) -> str | None:
    """If a text has tags or entities, the same with every other `<` and `&` escaped, as in "a<b" or in its code."""
    if ("<" not in text and "&" not in text) or not any(match[1] for match in _IN_USE.finditer(text)):
        return None
    return _MARKUP.sub(lambda match: match[1] or html.escape(match[0]), text)
