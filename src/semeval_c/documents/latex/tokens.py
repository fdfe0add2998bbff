"""This module splits a LaTeX source into tokens, and reads a command's arguments from them, for `expansion.py`.

As in TeX, comments and the spaces after a command's name are dropped here. Verbatim text and web addresses become
single tokens, so that a `%` or a `{` in them has no effect.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

_VERBATIM_ENVIRONMENTS = r"verbatim\*?|Verbatim\*?|lstlisting|minted|alltt"
_NEW_VERBATIM_ENVIRONMENT = re.compile(r"\\(?:lstnewenvironment|DefineVerbatimEnvironment|newtcblisting)\{(\w+)\}")
_ENVIRONMENT_EDGE = re.compile(r"\\(begin|end)\{(\w+)\}")
_UNPRINTED_ENVIRONMENTS = r"comment|filecontents\*?"
# The end of a line and the next line's margin, unless that line is blank and so ends the paragraph.
_LINE_END = r"(?:\n[ \t]*+(?!\n))?"
_TOKEN = re.compile(
    rf"""
    %[^\n]*+{_LINE_END}
    | \\begin[ ]?\{{(?P<unprinted>{_UNPRINTED_ENVIRONMENTS})\}}.*?(?:\\end[ ]?\{{(?P=unprinted)\}}|\Z)
    | \\begin[ ]?\{{(?P<environment>{_VERBATIM_ENVIRONMENTS})\}}
      (?:(?<!verbatim\}})(?<!alltt\}})\[[^\]]*+\])?(?:(?<=[\]d])\{{\w+\}}|(?<=minted\}})\{{\w+\}})?
      (?P<listing>.*?)(?:\\end[ ]?\{{(?P=environment)\}}|\Z)
    | \\(?:verb\*?|lstinline(?:\[[^\]\n]{{0,200}}+\])?|mintinline\{{\w+\}})
      (?:(?P<delimiter>[^a-zA-Z\s{{])(?P<delimited>[^\n]*?)(?P=delimiter)|\{{(?P<braced>[^{{}}\n]*+)\}})
    | \\(?P<link>url|nolinkurl|path|href)[ ]?\{{(?!\#\d|[^{{}}%]*\#\d\}})(?P<address>[^{{}}]*+)\}}
    | \\(?P<word>[a-zA-Z][a-zA-Z@]*+|@[a-zA-Z@]++)[ \t]*+{_LINE_END}
    | \\(?P<symbol>.)
    | (?P<parameter>\#[\#1-9])
    | (?P<text>[{{}}\[\]]|[^\\{{}}\[\]%\#]+|.)
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPED_SIGN = re.compile(r"\\([%#_&$~])")


class Token(NamedTuple):
    """One token. A brace or a bracket is a "text" token of its own, and a command's `text` is its name."""

    role: Literal["text", "command", "parameter", "literal", "listing"]
    text: str
    # The macros whose expansion made this token. It does not call them again, so a loop of macros ends.
    expanded_from: frozenset[str] = frozenset()

    def is_text(self, text: str) -> bool:
        return self.role == "text" and self.text == text


OPEN_BRACE = Token("text", "{")
CLOSE_BRACE = Token("text", "}")
# What `TokenStream` gives once it has run out.
END = Token("text", "")


def tokenize(source: str) -> Iterator[Token]:
    """Yield a source's tokens. Inline verbatim text and addresses are "literal", and verbatim blocks "listing"."""
    # A source may declare verbatim environments of its own, which are read as the usual one.
    declared = set(_NEW_VERBATIM_ENVIRONMENT.findall(source))
    if declared:
        source = _ENVIRONMENT_EDGE.sub(
            lambda edge: f"\\{edge[1]}{{lstlisting}}" if edge[2] in declared else edge[0], source
        )
    for match in _TOKEN.finditer(source):
        if match["text"]:
            yield Token("text", match["text"])
        elif match["word"] or match["symbol"]:
            yield Token("command", match["word"] or match["symbol"])
        elif match["parameter"]:
            yield Token("parameter", match["parameter"])
        elif match["environment"]:
            yield Token("listing", match["listing"])
        elif match["link"]:
            if match["link"] != "href":  # It prints only its next argument.
                yield Token("literal", _ESCAPED_SIGN.sub(r"\1", match["address"]))
        elif match["delimited"] or match["braced"]:
            yield Token("literal", match["delimited"] or match["braced"])


def name_in(tokens: Iterable[Token]) -> str:
    """Return the name or the number that an argument holds: "quote" for `{quote}`, and "be" for `{\\be}`."""
    return "".join(token.text for token in tokens).strip()


class TokenStream:
    """The tokens that are still to be read. An expanded macro pushes its meaning back in front of them."""

    def __init__(self, tokens: Iterable[Token]) -> None:
        self._reversed = list(tokens)[::-1]

    def __bool__(self) -> bool:
        return bool(self._reversed)

    def peek(self) -> Token:
        return self._reversed[-1] if self._reversed else END

    def pop(self) -> Token:
        return self._reversed.pop() if self._reversed else END

    def push(self, tokens: list[Token]) -> None:
        self._reversed += reversed(tokens)

    def take(self, pattern: str) -> re.Match[str] | None:
        """Consume the text that comes next, as far as it matches a regular expression."""
        token = self.peek()
        match = re.match(pattern, token.text) if self and token.role == "text" else None
        if match:
            self.pop()
            if match.end() < len(token.text):
                self.push([token._replace(text=token.text[match.end() :])])
        return match

    def read_argument(self) -> list[Token]:
        """Consume a required argument: what a pair of braces holds, or else one command or character."""
        self.take(r"\s+")
        if self.peek().is_text("{"):
            self.pop()
            return self._read_until("}")
        character = self.take(r"[^}]")
        if character:
            return [Token("text", character[0])]
        return [self.pop()] if self.peek().role != "text" else []

    def read_optional_argument(self) -> list[Token] | None:
        """Consume an argument in square brackets, or return None if none comes next."""
        space = self.take(r"[ \t]*\n?[ \t]*$")
        if self.peek().is_text("["):
            self.pop()
            return self._read_until("]")
        if space:
            self.push([Token("text", space[0])])
        return None

    def _read_until(self, closer: str) -> list[Token]:
        """Consume the tokens up to the closer, which does not count inside braces, and return those before it."""
        tokens = []
        depth = 0
        while self:
            token = self.pop()
            if not depth and token.is_text(closer):
                break
            if token.is_text("{"):
                depth += 1
            elif token.is_text("}"):
                depth -= 1
            tokens.append(token)
        return tokens
