"""This module tells text that is HTML from text that only mentions tags, with regular expressions alone.

An HTML parser accepts anything, and drops whatever follows a stray `<script>` or `<!--`. So pasted text, `.txt`
files and Markdown pass through here before they are parsed.
"""

import html
import re
from collections.abc import Set

_VOID_NAMES = frozenset(["br", "hr", "img", "meta", "link", "col", "wbr", "input", "source"])
# HTML lets a writer leave out the end tags of these.
_OPTIONALLY_CLOSED_NAMES = frozenset(["p", "li", "dt", "dd", "tr", "td", "th", "thead", "tbody", "colgroup", "option"])
# Any other attribute must have a value, so that "a<b and c>d" is not a tag.
_BOOLEAN_ATTRIBUTES = "hidden|open|nowrap|checked|selected|disabled|controls"
_ATTRIBUTE = rf"""\s+(?:[\w:-]+\s*=\s*(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+)|{_BOOLEAN_ATTRIBUTES})"""
_TAG = rf"<(?P<slash>/?)(?P<name>[a-z][\w:-]*+)(?:{_ATTRIBUTE})*+\s*/?>"
_COMMENT = r"<!--(?:(?!-->|<!--).)*+-->"
_ENTITY = r"&(?:[a-z]\w{1,30}|#\d{1,7}|#x[0-9a-f]{1,6});"
_FLAGS = re.IGNORECASE | re.DOTALL

# The content of a script or a style sheet is not markup, and is matched with its tags.
_RAW_ELEMENT = r"<(?P<raw>script|style)\b[^<>]*+>(?:(?!</?(?P=raw)\b).)*+</(?P=raw)\s*>"
_MARKUP = re.compile(rf"{_COMMENT}|{_RAW_ELEMENT}|<!doctype[^<>]*>|{_TAG}", _FLAGS)
_MARKUP_OR_SIGN = re.compile(rf"{_MARKUP.pattern}|{_ENTITY}|(?P<sign>[<&])", _FLAGS)
_END_TAG = re.compile(r"</([a-z][\w:-]*+)\s*>", _FLAGS)
_DOCUMENT_START = re.compile(
    rf"[\s\ufeff]*+(?:<\?xml[^>]*>\s*|{_COMMENT}\s*)*+<(?:!doctype html|html)\b[^>]*+>\s*+(?P<next_tag><)?", _FLAGS
)
_TEXT_AFTER_DOCUMENT = re.compile(r"</html\s*>\s*+[^<\s]", _FLAGS)
_FRAGMENT_START = re.compile(
    r"[\s\ufeff]*+<(?:!--|(?:head|body|meta|link|style|script|title|p|div|span|br|hr|a|b|i|u|em|strong|font|h[1-6]|ul"
    r"|ol|li|dl|blockquote|pre|img|table|section|article|main|header|figure|center|details)\b)",
    _FLAGS,
)
# A writer who speaks of `<br>` leaves a space on each side of it.
_BREAK_IN_USE = re.compile(r"\S<br ?/?>\s*+(?:<br ?/?>\s*+)*+[^\s,.]", _FLAGS)
_PARAGRAPH_END_IN_USE = re.compile(r"\S</(?:p|div)>", _FLAGS)
# Room for a title or a name. An essay that quotes some HTML has more of its own text than this.
_MAX_SHARE_OUTSIDE = 0.05
_LINE_ENDING_TAGS = ("<br>", "<br/>", "<br />", "</p>", "</div>")


def is_html_document(text: str) -> bool:
    """Whether a text is a web page from its start to its end, and not prose that opens by naming or quoting one."""
    start = _DOCUMENT_START.match(text)
    if not start or _TEXT_AFTER_DOCUMENT.search(text):
        return False
    return bool(start["next_tag"]) or text.rstrip().endswith(">")


def is_html_fragment(text: str) -> bool:
    """Whether the whole of a text is an HTML fragment, as the text box of a learning platform saves it.

    It is if every word is inside an element; or if its paragraphs are, and only a line such as a title is not; or if
    it is laid out by `<br>` tags and has no line breaks of its own.
    """
    if "<" not in text:
        return False
    if _FRAGMENT_START.match(text) and _count_chars_outside_elements(text) == 0:
        return True
    has_paragraphs = len(_PARAGRAPH_END_IN_USE.findall(text)) >= 2
    if has_paragraphs and _count_chars_outside_elements(text) <= _MAX_SHARE_OUTSIDE * len(text):
        return True
    if len(_BREAK_IN_USE.findall(text)) < 2:
        return False
    lines = [line.rstrip().lower() for line in text.splitlines() if line.strip()]
    return all(line.endswith(_LINE_ENDING_TAGS) for line in lines[:-1])


def _count_chars_outside_elements(text: str) -> int:
    closed_names = closed_tag_names(text)
    n_chars = 0
    depth = 0
    end_char = 0
    for match in _MARKUP.finditer(text):
        if not depth:
            n_chars += len(text[end_char : match.start()].strip("\ufeff \t\r\n"))
        end_char = match.end()
        name = (match["name"] or "").lower()
        if match["slash"]:
            depth = max(depth - 1, 0)
        elif name in closed_names and name not in _VOID_NAMES:
            depth += 1
    return n_chars + len(text[end_char:].strip())


def closed_tag_names(text: str) -> set[str]:
    """Return the names, in lower case, of the elements that have an end tag somewhere in a text."""
    return {name.lower() for name in _END_TAG.findall(text)}


def escape_stray_markup(text: str, closed_names: Set[str] | None = None) -> str:
    """Escape each `<` and `&` that is not working markup, as in "a<b", "R&D" or a `<del>` that is never closed.

    For a part of a longer text, give the `closed_tag_names` of the whole.
    """
    if closed_names is None:
        closed_names = closed_tag_names(text)
    # A script's or a style sheet's tag that is matched alone has lost its partner.
    working_names = {*closed_names, *_VOID_NAMES, *_OPTIONALLY_CLOSED_NAMES} - {"script", "style"}

    def escape(match: re.Match[str]) -> str:
        is_stray = match["sign"] or (match["name"] and match["name"].lower() not in working_names)
        return html.escape(match[0], quote=False) if is_stray else match[0]

    return _MARKUP_OR_SIGN.sub(escape, text)
