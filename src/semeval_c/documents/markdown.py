"""This module reads a Markdown file, and leaves out what its rendered page would not show.

That is the front matter, comments, link definitions, the descriptions of pictures, and hidden HTML. The blocks are
found as CommonMark finds them. Marks such as `#` and `*` stay in the text: `text/prose/markup.py` passes over them
later.
"""

import html
import re
from collections.abc import Iterator
from typing import Any

from semeval_c.documents.builder import DocumentBuilder
from semeval_c.documents.web.tags import closed_tag_names, escape_stray_markup

# Between its fences, YAML has only keys, items, comments and indented lines. Prose between two rules does not.
_YAML_KEY = r"""["']?\w[\w .-]{0,40}["']?:(?:[ \t].*)?\n"""
_YAML_FILLER = r"(?:[ \t#].*)?\n"
_YAML_FRONT_MATTER = (
    rf"---[ \t]*\n(?:{_YAML_FILLER})*+{_YAML_KEY}(?:{_YAML_KEY}|{_YAML_FILLER}|(?:- |[\]}}]).*\n)*+(?:---|\.\.\.)"
)
_TOML_FRONT_MATTER = r"\+\+\+[ \t]*\n(?=\s*[\w.-]+ *=|\s*\[)(?:(?!\+\+\+).*\n)*+\+\+\+"
_FRONT_MATTER = re.compile(rf"\n*(?:{_YAML_FRONT_MATTER}|{_TOML_FRONT_MATTER})[ \t]*(?:\n+|\Z)")
# A text with none of these has nothing else to hide, and is not parsed.
_SIGN_OF_HIDDEN_TEXT = re.compile(r'<[A-Za-z!/]|&#?\w++;|\]:|!\[|\]\([^\s()]++ "')
_INLINE = re.compile(
    r"""(?P<literal>\\[<&`!\[]|(?<!`)(?P<ticks>`++)(?:[^`]|(?!(?P=ticks)(?!`))`++)*+(?P=ticks))
    |(?P<comment><!--(?:(?!-->|<!--).)*+-->)
    |(?P<picture>!\[[^\[\]]*+\](?:\([^\s()]*+(?:[ ]"[^"\n]*+")?\)|\[[^\[\]]*+\]))
    |(?P<address>\]\([^\s()]++)[ ]"[^"\n]*+"\)""",
    re.VERBOSE | re.DOTALL,
)


def read_markdown(source: str, builder: DocumentBuilder) -> str | None:
    """Return the visible part of a Markdown source. If it has HTML in it, write it into the builder instead."""
    front_matter = _FRONT_MATTER.match(source)
    if front_matter:
        source = source[front_matter.end() :]
    if not _SIGN_OF_HIDDEN_TEXT.search(source):
        return source
    closed_names = closed_tag_names(source)
    markup = ""
    for role, text in _split_into_blocks(source):
        if role == "code":
            markup += html.escape(text, quote=False)
        elif role == "inline":
            markup += escape_stray_markup(_INLINE.sub(_inline_as_html, text), closed_names)
        elif role != "definition":
            markup += escape_stray_markup(text, closed_names)
    if "<" not in markup:
        return html.unescape(markup).lstrip("\n").rstrip()
    from semeval_c.documents.web.reader import read_html

    read_html(f"<body>{markup}", builder, keep_whitespace=True)
    return None


def _split_into_blocks(source: str) -> Iterator[tuple[str, str]]:
    """Yield the whole source in order, in stretches of lines whose role is "code", "definition", "inline" or "html"."""
    from markdown_it import MarkdownIt

    definitions: dict[str, Any] = {}
    tokens = MarkdownIt("commonmark").disable("inline").parse(source, definitions)
    roles = {"fence": "code", "code_block": "code", "inline": "inline"}
    blocks = [(token.map, roles[token.type]) for token in tokens if token.map and token.type in roles]
    labelled = [*definitions.get("references", {}).items()]
    labelled += [(duplicate["label"], duplicate) for duplicate in definitions.get("duplicate_refs", [])]
    # CommonMark has no footnotes, so it takes a short one for a link's definition.
    blocks += [(definition["map"], "definition") for label, definition in labelled if not label.startswith("^")]

    lines = [f"{line}\n" for line in source.split("\n")]
    next_line = 0
    for (first_line, end_line), role in sorted(blocks):
        yield "html", "".join(lines[next_line:first_line])
        yield role, "".join(lines[first_line:end_line])
        next_line = end_line
    yield "html", "".join(lines[next_line:])


def _inline_as_html(match: re.Match[str]) -> str:
    """Escape a code span or an escaped sign, replace a picture by its tag, and drop a comment or a link's tooltip."""
    if match["literal"]:
        return html.escape(match[0], quote=False)
    if match["picture"]:
        return "<img>"
    return f"{match['address']})" if match["address"] else ""
