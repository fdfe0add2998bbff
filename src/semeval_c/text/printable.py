"""Anyone's text, made safe to show."""

import re

from semeval_c.text.normalize import encodable

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """With U+FFFD for each control character that would steer a terminal, or reorder the text round it."""
    return _CONTROL.sub("\ufffd", encodable(text).replace("\r\n", "\n"))
