"""Folding the typography that tells which file a text came from, alike for both kinds of author."""

import html
import re

from semeval_c.text.normalize import encodable, normalize

_MISDECODED = {"Â£": "£", "Â": "", "â€™": "'", "â€˜": "'", "â€œ": '"', "â€\x9d": '"', "â€“": "–", "â€”": "—"}
_LAYOUT = [
    (r"\\+[nr]|<newline>|<br ?/?>", "\n"),
    (r"\\+(?=[\"'])|[\ufeff\u200b\xad\ufffd]|\(<HOLDING>\)|</?s>|<unk>|<\|endoftext\|>", ""),
    (r"(?m)^[ \t]*(?:#+|[-*•>+]|\d{1,2}[.)])[ \t]+", ""),  # Markdown's headings, lists and quotations
    (r"\*+|#{2,}|_{2,}|={3,}|~{2,}|-{3,}|•", ""),
    (r"(?<!\w)_([^_\n]+)_(?!\w)", r"\1"),
    (r"``|''", '"'),
]
_SPACING = [
    (r"(?<=\d)–(?=\d)", "-"),
    (r" ?(?:[—–―]+|--) ?", " - "),
    (r" (?=[,.;:!?%)\]]+(?:[ \"']|$))|(?<=[(\[]) |(?<=\$) (?=\d)", ""),
    (r"(?i) ?n ?' ?t\b", "n't"),
    (r"(?<=\w)(?: ' ?|' )(s|re|ve|ll|d|m)\b(?![-'])", r"'\1"),
    (r"(?<=[A-Za-z]{2})'(?!(?:all|mon|est)\b)(?=[a-z]{3})", " '"),  # A detokeniser's: the'boom'
    (r"(?<=[.!?) ])nn?(?=[A-Z][a-z']|I )", " "),  # Yelp's line breaks, less their backslashes
    (r"(?<=[a-z\d)][.!?])(?=[A-Z][a-z']|[AI] )", " "),
    (r"\.{4,}", "..."),
]
_LAYOUT_RULES = [(re.compile(pattern), new) for pattern, new in _LAYOUT]
_SPACING_RULES = [(re.compile(pattern), new) for pattern, new in _SPACING]
_QUOTE = re.compile(r'( ?)"( ?)')

_OPENING_REMARK = re.compile(
    r"""\A\W*(?:
      assistant\]?:
    | (?:(?:sure|okay|ok|certainly|of\ course|absolutely)\b[^\n:]{0,60}?)?
      (?:here(?:\ is|\ are|['’]s)|below\ is|the\ following\ is)\b[^\n:]{0,250}(?::|\n)
    | (?:sure|certainly)[,!][^\n]{0,200}\n
    | (?:title|headline|subject|prompt)\b[^\n]{0,200}\n
    | (?:a\ )?(?:(?:concise|rewritten|revised|refined|polished)\ )?
      (?:review|abstract|summary|version|text|story|article)\b[^\n:.]{0,40}:
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_HEADING = re.compile(r"\A\s*(?:#[^\n]*|\*\*[^\n]*\*\*|[^\n]{0,90}[^\s.!?,\"”'’)])[ \t]*\n\s*\n")
_REMARK = re.compile(
    r"""\b(?:as\ an\ ai\b|ai\ (?:language\ model|assistant)|i\ apologize,\ but
    | i(?:\ cannot|\ can't|\ will\ not|\ won't|'m\ unable\ to|\ am\ unable\ to|\ do\ not\ feel\ comfortable)
      \ (?:fulfill|generat|creat|provid|writ|continu|assist|rewrit)
    | (?:please\ provide|let\ me\ know\ if\ you|i\ hope\ this\ (?:helps|meets|revised))
    | (?:original|provided|given|rewritten|revised|refined)\ (?:text|version|review|passage|paragraph)
    | here(?:\ is|\ are|'s)\ (?:a|an|the|my|your|some)\ [^.:]{0,60}
      (?:rewrit|version|essay|story|article|continuation|review|breakdown|option)
    | the\ following\ is\ a\ (?:summary|re)|the\ reviewer|word\ count|option\ \d:|rating:|note:|title:)""",
    re.IGNORECASE | re.VERBOSE,
)


def _attach_quotes(text: str) -> str:
    """Give a quote mark with a space on both sides, or on neither, to the words that it encloses."""
    inside = False

    def attach(match: re.Match[str]) -> str:
        nonlocal inside
        before = bool(match[1]) or match.start() == 0 or text[match.start() - 1] in "(["
        after = bool(match[2]) or not text[match.end() : match.end() + 1].isalnum()
        if before != after:
            inside = before
            return match[0]
        inside = not inside
        return ' "' if inside else '" ' if match[2] or not after else '"'

    return _QUOTE.sub(attach, text)


def clean(text: str) -> str:
    """Plain prose on one line, with single spaces, ASCII quote marks and one kind of dash."""
    text = html.unescape(encodable(text)) if "&" in text and ";" in text else encodable(text)
    if not text.isascii():
        for wrong, right in _MISDECODED.items():
            text = text.replace(wrong, right)
    for pattern, new in _LAYOUT_RULES:
        text = pattern.sub(new, text)
    text = normalize(text)
    for pattern, new in _SPACING_RULES:
        text = pattern.sub(new, text)
    return " ".join(_attach_quotes(" ".join(text.split())).split())


def without_preface(text: str) -> str:
    """A chat model's answer, less the remarks and the title that it opens with."""
    while match := _OPENING_REMARK.match(text) or _HEADING.match(text):
        text = text[match.end() :]
    return text


def before_remark(text: str) -> str:
    """A cleaned answer, up to where the model turns to its user."""
    match = _REMARK.search(text)
    return text[: match.start()].rstrip() if match else text
