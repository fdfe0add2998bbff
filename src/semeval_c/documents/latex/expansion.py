"""This module expands the macros and conditionals that a LaTeX source defines for itself, as TeX would.

pylatexenc parses LaTeX but expands nothing, so it misreads a definition that holds half an environment, and prints
both branches of `\\iffalse`. The result here has neither definitions nor conditionals, and its braces and environments
are balanced. Where a condition cannot be worked out, both branches are kept, so that no printed word is lost.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from semeval_c.documents.latex.tokens import CLOSE_BRACE, OPEN_BRACE, Token, TokenStream, name_in, tokenize

# Macros that call each other can grow without bound. A thesis expands to a small part of this.
MAX_EXPANDED_CHARS = 4_000_000
# The commands that stand for verbatim text in the result. Their argument is an index into `Expanded.literals`.
LITERAL_COMMAND = "SemevalLiteral"
LISTING_COMMAND = "SemevalListing"

_NEW_COMMAND = re.compile(r"(?:new|renew|provide)(?:command|robustcmd)|DeclareRobustCommand")
_NEW_ENVIRONMENT = re.compile(r"(?:new|renew|provide)environment")
_NEW_WITH_SIGNATURE = re.compile(r"(?:New|Renew|Provide|Declare)Document(?:Command|Environment)")
# TeX's own conditionals. Those of packages, such as `\ifthenelse`, mostly take arguments and have no `\fi`.
_CONDITIONALS = {
    *("iftrue", "iffalse", "if", "ifx", "ifcat", "ifnum", "ifdim", "ifodd", "ifcase", "ifdefined", "ifcsname"),
    *("ifmmode", "ifhmode", "ifvmode", "ifinner", "ifvoid", "ifeof", "ifpdf", "ifxetex", "ifluatex"),
    *("ifPDFTeX", "ifXeTeX", "ifLuaTeX"),
}
# A length or a number that is assigned in TeX's own syntax, without braces, as in `\vskip 1cm`.
_TAKES_BARE_LENGTH = {"vskip", "hskip", "kern", "parindent", "parskip", "baselineskip", "looseness", "tolerance"}
_RUNNING_WORDS = re.compile(r"\b(?:[A-Za-z]++,?\s++){3}[A-Za-z]")
_BARE_LENGTH = r"=?\s*-?[\d.]+\s*(?:pt|cm|mm|in|em|ex)? ?"


@dataclass
class Expanded:
    """A source after expansion. One without `\\begin{document}` is all body."""

    preamble: str = ""
    body: str = ""
    literals: list[str] = field(default_factory=list)


class _Macro(NamedTuple):
    """A macro's replacement text, and each parameter's default, which is None for a required one."""

    body: list[Token]
    defaults: tuple[list[Token] | None, ...] = ()


class _Scope(NamedTuple):
    """An open brace (named "") or environment, with the meanings that definitions inside it have replaced."""

    name: str
    replaced: dict[str, _Macro | None]


def expand(source: str) -> Expanded:
    """Expand a source. Raise a ValueError if its macros grow past `MAX_EXPANDED_CHARS`."""
    return _Expander(source).run()


def _is_internal(command: str) -> bool:
    """Whether a command is one of LaTeX's internals. `\\@` by itself only adjusts a space."""
    return "@" in command and command != "@"


def _begin_key(environment: str) -> str:
    """Return the key among the macros of what an environment opens with. No command can have that name."""
    return f"begin {environment}"


def _end_key(environment: str) -> str:
    return f"end {environment}"


class _Expander:
    """One pass over a source's tokens."""

    def __init__(self, source: str) -> None:
        self.stream = TokenStream(tokenize(source))
        self.result = Expanded()
        self.output: list[str] = []
        self.macros: dict[str, _Macro] = {}
        # The writer's own conditionals, by their names: "ifdraft" for `\newif\ifdraft`, and for a boolean "draft".
        self.switches: dict[str, bool] = {}
        self.scopes: list[_Scope] = []
        self.open_scopes = Counter[str]()
        # For each open conditional, whether its first branch is known to be the one that prints.
        self.conditionals: list[bool] = []
        self.expanded_chars = 0

    def run(self) -> Expanded:
        while self.stream:
            token = self.stream.pop()
            if token.role == "command":
                self._read_command(token)
            elif token.role in ("literal", "listing"):
                command = LITERAL_COMMAND if token.role == "literal" else LISTING_COMMAND
                self.output.append(f"\\{command}{{{len(self.result.literals)}}}")
                self.result.literals.append(token.text)
            elif token.is_text("{"):
                self._open_scope("")
            elif token.is_text("}"):
                self._close_scope("")
            else:
                self.output.append(token.text)
        self.result.body = self._take_output()
        return self.result

    def _take_output(self) -> str:
        """Close whatever is still open, and return what has been written."""
        while self.scopes:
            self._close_scope(self.scopes[-1].name)
        text = "".join(self.output)
        self.output = []
        return text

    def _read_command(self, token: Token) -> None:
        name = token.text
        if name in self.macros and name not in token.expanded_from:
            self._expand(name, token)
        elif name in ("begin", "end"):
            self._read_environment_edge(token)
        elif not self._read_definition(name) and not self._read_conditional(name):
            self._write_command(name)

    def _write_command(self, name: str) -> None:
        """Write a command that the writer did not define, for the reader to make sense of."""
        following = self.stream.peek()
        if name in _TAKES_BARE_LENGTH:
            self.stream.take(_BARE_LENGTH)
            self.output.append(" ")
        elif name in ("begingroup", "bgroup"):
            self._open_scope("")
        elif name in ("endgroup", "egroup"):
            self._close_scope("")
        elif name in ("or", LITERAL_COMMAND, LISTING_COMMAND):  # The last two must come from `run` alone.
            self.output.append(" ")
        elif name == "xspace":
            if following.role != "text" or following.text[:1].isalnum() or following.text.startswith("("):
                self.output.append(" ")
        elif name.isalpha():
            # A space that came from a macro's argument or follows a macro must not be taken for the name's end.
            keeps_space = following.role == "text" and following.text.startswith(" ")
            self.output.append(f"\\{name}{{}}" if keeps_space else f"\\{name} ")
        elif "@" not in name:  # Those are LaTeX's internals.
            self.output.append(f"\\{name}")

    # Scopes

    def _open_scope(self, name: str) -> None:
        self.scopes.append(_Scope(name, {}))
        self.open_scopes[name] += 1
        self.output.append(f"\\begin{{{name}}}" if name else "{")

    def _close_scope(self, name: str) -> None:
        """Close the innermost scope of this name, and any left open in it. A stray closer is dropped."""
        while self.open_scopes[name]:
            scope = self.scopes.pop()
            self.open_scopes[scope.name] -= 1
            self.output.append(f"\\end{{{scope.name}}}" if scope.name else "}")
            for key, meaning in scope.replaced.items():
                if meaning is None:
                    self.macros.pop(key, None)
                else:
                    self.macros[key] = meaning
            if scope.name == name:
                return

    def _read_environment_edge(self, token: Token) -> None:
        """Read `\\begin` or `\\end`, with its environment's name."""
        name = name_in(self.stream.read_argument())
        is_begin = token.text == "begin"
        key = _begin_key(name) if is_begin else _end_key(name)
        if name == "document":
            if len(self.scopes) > self.open_scopes[""]:
                return  # Inside an environment this is an example, in a listing of a package that is not known here.
            if is_begin and not self.result.preamble:
                self.result.preamble = self._take_output()
            elif not is_begin:
                self.stream = TokenStream([])  # LaTeX reads no further.
        elif key in self.macros and key not in token.expanded_from:
            # An environment is a group, so a colour or a definition in it ends with it.
            if is_begin:
                self._open_scope("")
            else:
                self.stream.push([CLOSE_BRACE])
            self._expand(key, token)
        elif is_begin:
            self._open_scope(name or "group")
        else:
            self._close_scope(name or "group")

    # Macros

    def _expand(self, key: str, call: Token) -> None:
        """Read a macro's arguments, and put its body in their place."""
        macro = self.macros[key]
        arguments = {}
        for number, default in enumerate(macro.defaults, 1):
            argument = self.stream.read_argument() if default is None else self.stream.read_optional_argument()
            arguments[f"#{number}"] = (default or []) if argument is None else argument
        expanded_from = call.expanded_from | {key}
        tokens: list[Token] = []
        for token in macro.body:
            if token.role != "parameter":
                tokens.append(token._replace(expanded_from=expanded_from))
            elif token.text != "##":
                tokens += arguments.get(token.text, [])
                self._count_expanded(arguments.get(token.text, []))
        self._count_expanded(macro.body)
        self.stream.push(tokens)

    def _count_expanded(self, tokens: list[Token]) -> None:
        self.expanded_chars += sum(len(token.text) + 1 for token in tokens)
        if self.expanded_chars > MAX_EXPANDED_CHARS:
            raise ValueError("its macros expand too far")

    def _define(self, key: str, macro: _Macro, *, is_global: bool = False) -> None:
        # A body that uses LaTeX's internals, and has no prose, restyles a standard command. The reader knows that
        # command better as it is.
        uses_internals = any(token.role == "command" and _is_internal(token.text) for token in macro.body)
        if uses_internals and not any(_RUNNING_WORDS.search(token.text) for token in macro.body):
            return
        if self.scopes and not is_global:
            self.scopes[-1].replaced.setdefault(key, self.macros.get(key))
        self.macros[key] = macro

    def _read_definition(self, command: str) -> bool:
        """Read a definition, if this command starts one, and say whether it does."""
        stream = self.stream
        if _NEW_COMMAND.fullmatch(command) or _NEW_ENVIRONMENT.fullmatch(command):
            stream.take(r"\*")
            self._read_bodies(command, name_in(stream.read_argument()), self._read_parameter_count())
        elif _NEW_WITH_SIGNATURE.fullmatch(command):
            self._read_bodies(command, name_in(stream.read_argument()), self._read_signature())
        elif command in ("def", "gdef", "edef", "xdef"):
            name = stream.pop().text
            parameters = []
            while stream and not stream.peek().is_text("{"):
                parameters.append(stream.pop())
            macro = _Macro(stream.read_argument(), (None,) * len(parameters))
            # A macro whose arguments end at delimiters is left undefined, so that their words are read.
            if all(token.role == "parameter" for token in parameters):
                self._define(name, macro, is_global=command in ("gdef", "xdef"))
        elif command == "let":
            name = stream.pop().text
            stream.take(r"= ?")
            self._read_let(name, stream.read_argument())
        elif command == "excludecomment":
            name = name_in(stream.read_argument())
            self._define(_begin_key(name), _Macro([Token("command", "iffalse")]))
            self._define(_end_key(name), _Macro([Token("command", "fi")]))
        else:
            return False
        return True

    def _read_parameter_count(self) -> tuple[list[Token] | None, ...]:
        """Read the `[2][default]` of `\\newcommand`."""
        count = name_in(self.stream.read_optional_argument() or [])
        if not re.fullmatch("[1-9]", count):
            return ()
        first_default = self.stream.read_optional_argument()
        return (first_default, *[None] * (int(count) - 1))

    def _read_signature(self) -> tuple[list[Token] | None, ...]:
        """Read the `{o m O{default}}` of `\\NewDocumentCommand`. Any argument but `m` is taken as optional."""
        signature = TokenStream(self.stream.read_argument())
        defaults: list[list[Token] | None] = []
        while signature:
            letter = name_in(signature.read_argument())
            if letter == "O":
                defaults.append(signature.read_argument())
            elif letter.isalpha():
                defaults.append(None if letter == "m" else [])
        return tuple(defaults)

    def _read_bodies(self, command: str, name: str, defaults: tuple[list[Token] | None, ...]) -> None:
        """Read and define a command's body, or an environment's two."""
        if command.lower().endswith("environment"):
            macros = {_begin_key(name): _Macro(self.stream.read_argument(), defaults)}
            macros[_end_key(name)] = _Macro(self.stream.read_argument())
        else:
            macros = {name: _Macro(self.stream.read_argument(), defaults)}
        for key, macro in macros.items():
            if key not in self.macros or not command.lower().startswith("provide"):
                self._define(key, macro)

    def _read_let(self, name: str, meaning: list[Token]) -> None:
        """Give a name the meaning that another token has now."""
        other = name_in(meaning)
        if name.startswith("if") and other in ("iftrue", "iffalse"):
            self.switches[name] = other == "iftrue"
        else:
            self._define(name, self.macros.get(other, _Macro(meaning)))

    # Conditionals

    def _read_conditional(self, command: str) -> bool:
        """Read a command that declares, sets, tests or ends a condition, and say whether this is one."""
        stream = self.stream
        setter = re.fullmatch(r"(.+)(true|false)", command)
        if command == "newif":
            self.switches[stream.pop().text] = False
        elif command in ("newtoggle", "newbool", "newboolean", "toggletrue", "togglefalse", "booltrue", "boolfalse"):
            self.switches[f"if{name_in(stream.read_argument())}"] = command.endswith("true")
        elif command in ("setboolean", "setbool", "settoggle"):
            name = name_in(stream.read_argument())
            self.switches[f"if{name}"] = name_in(stream.read_argument()) == "true"
        elif setter and f"if{setter[1]}" in self.switches:
            self.switches[f"if{setter[1]}"] = setter[2] == "true"
        elif command in ("ifthenelse", "iftoggle", "ifbool"):
            self._read_branch_arguments()
        elif command == "unless" and self._is_conditional(stream.peek()):
            holds = self._test(stream.pop().text)
            self._enter_conditional(None if holds is None else not holds)
        elif command in _CONDITIONALS or command in self.switches:
            self._enter_conditional(self._test(command))
        elif command == "else":
            if self.conditionals and self.conditionals[-1]:
                self._skip_branch()
        elif command == "fi":
            del self.conditionals[-1:]
        elif command.startswith("if") and command != "iff" and not stream.peek().is_text("{"):
            self._enter_conditional(None)  # A package's, whose `\else` and `\fi` must not be taken for another's.
        else:
            return False
        return True

    def _is_conditional(self, token: Token) -> bool:
        return token.role == "command" and (token.text in _CONDITIONALS or token.text in self.switches)

    def _test(self, command: str) -> bool | None:
        """Consume a conditional's operands, and return whether it holds, or None if that cannot be told."""
        if command in ("iftrue", "iffalse"):
            return command == "iftrue"
        if command == "ifdefined":
            return True if self.stream.pop().text in self.macros else None
        if command == "ifnum":
            return self._compare_numbers()
        if command == "if":
            characters = self.stream.take(r"(\w)(\w)")
            return characters[1] == characters[2] if characters else None
        if command == "ifx":
            first, second = (name_in(self.stream.read_argument()) for _ in range(2))
            if first in self.macros and second in self.macros:
                return name_in(self.macros[first].body) == name_in(self.macros[second].body)
        return self.switches.get(command)

    def _compare_numbers(self) -> bool | None:
        """Read the operands of `\\ifnum`, of which the first may be one of the writer's macros."""
        token = self.stream.peek()
        if token.role == "command" and token.text in self.macros:
            left = name_in(self.macros[self.stream.pop().text].body)
        else:
            digits = self.stream.take(r"\d{1,9}")
            left = digits[0] if digits else ""
        comparison = self.stream.take(r"\s*([<=>])\s*(\d{1,9}) ?")
        if not comparison or not left.isdecimal():
            return None
        difference = int(left) - int(comparison[2])
        return {"<": difference < 0, "=": difference == 0, ">": difference > 0}[comparison[1]]

    def _enter_conditional(self, holds: bool | None) -> None:
        self.conditionals.append(holds is True)
        if holds is False:
            self._skip_branch()

    def _skip_branch(self) -> None:
        """Drop the tokens up to the open conditional's `\\else` or `\\fi`, or the end of an excluded environment."""
        depth = 0
        while self.stream:
            token = self.stream.pop()
            if token.role != "command":
                continue
            if self._is_conditional(token):
                depth += 1
            elif token.text == "else" and not depth:
                return
            elif token.text == "fi" and depth:
                depth -= 1
            elif token.text == "fi" or (token.text == "end" and self._ends_skipping()):
                self.conditionals.pop()
                return

    def _ends_skipping(self) -> bool:
        """Read the name after a skipped `\\end`, and say whether that environment ends with `\\fi`."""
        ending = self.macros.get(_end_key(name_in(self.stream.read_argument())))
        if ending is None or name_in(ending.body) != "fi":
            return False
        self._close_scope("")
        return True

    def _read_branch_arguments(self) -> None:
        """Read `{condition}{then}{else}`, and put back the branch that prints, or both if that cannot be told."""
        condition = name_in(self.stream.read_argument())
        if_true = self.stream.read_argument()
        if_false = self.stream.read_argument()
        holds = self.switches.get(f"if{condition.removeprefix('boolean').strip('{}')}")
        if holds is None:
            self.stream.push([OPEN_BRACE, *if_true, Token("text", " "), *if_false, CLOSE_BRACE])
        else:
            self.stream.push(if_true if holds else if_false)
