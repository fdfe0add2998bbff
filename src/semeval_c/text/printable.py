"""Makes untrusted text safe to print in a terminal or a report."""

import re

from semeval_c.text.normalize import encodable

# Control codes other than tab and newline, which can steer a terminal, and Unicode's bidirectional controls, which
# reorder the text round them.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Return the text with the replacement character, U+FFFD, in place of each control character."""
    return _CONTROL.sub("\ufffd", encodable(text).replace("\r\n", "\n"))
