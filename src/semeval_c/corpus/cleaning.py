"""Normalizes the typography of the corpus's texts with regular expressions, and strips chat models' remarks.

Quote marks, dashes, markup and spacing tell which source a text came from, and so who wrote it. Human and machine
texts go through the same `clean`, so that a detector cannot learn those as a shortcut.
"""

import html
import re

from semeval_c.text.normalize import encodable, normalize

# UTF-8 that a publisher read as Windows-1252.
_MISDECODED = {"Â£": "£", "Â": "", "â€™": "'", "â€˜": "'", "â€œ": '"', "â€\x9d": '"', "â€“": "–", "â€”": "—"}
# Each rule is a pattern and its replacement. These are applied while the text still has its line breaks.
_LAYOUT = [
    (r"\\+[nr]|<newline>|<br ?/?>", "\n"),  # Escaped line breaks
    # Backslashes before quote marks, invisible characters, and tokenizers' special tokens
    (r"\\+(?=[\"'])|[\ufeff\u200b\xad\ufffd]|\(<HOLDING>\)|</?s>|<unk>|<\|endoftext\|>", ""),
    (r"(?m)^[ \t]*(?:#+|[-*•>+]|\d{1,2}[.)])[ \t]+", ""),  # Markdown's headings, lists and quotations
    (r"\*+|#{2,}|_{2,}|={3,}|~{2,}|-{3,}|•", ""),  # Emphasis and rules
    (r"(?<!\w)_([^_\n]+)_(?!\w)", r"\1"),  # _Italics_
    (r"``|''", '"'),  # Penn Treebank quote marks
]
# These are applied once the text is on one line.
_SPACING = [
    (r"(?<=\d)–(?=\d)", "-"),  # A range of numbers
    (r" ?(?:[—–―]+|--) ?", " - "),  # Any other dash
    (r" (?=[,.;:!?%)\]]+(?:[ \"']|$))|(?<=[(\[]) |(?<=\$) (?=\d)", ""),  # Spaces round punctuation
    (r"(?i) ?n ?' ?t\b", "n't"),  # Tokenized contractions: do n't
    (r"(?<=\w)(?: ' ?|' )(s|re|ve|ll|d|m)\b(?![-'])", r"'\1"),  # It 's
    (r"(?<=[A-Za-z]{2})'(?!(?:all|mon|est)\b)(?=[a-z]{3})", " '"),  # A detokeniser's: the'boom'
    (r"(?<=[.!?) ])nn?(?=[A-Z][a-z']|I )", " "),  # Yelp's line breaks, less their backslashes
    (r"(?<=[a-z\d)][.!?])(?=[A-Z][a-z']|[AI] )", " "),  # No space after a sentence
    (r"\.{4,}", "..."),
]
_LAYOUT_RULES = [(re.compile(pattern), new) for pattern, new in _LAYOUT]
_SPACING_RULES = [(re.compile(pattern), new) for pattern, new in _SPACING]
_QUOTE = re.compile(r'( ?)"( ?)')

# What a chat model says before its answer, such as "Sure! Here is a story:".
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
# A first line that is in Markdown's heading or bold marks, or is short and has no final punctuation.
_HEADING = re.compile(r"\A\s*(?:#[^\n]*|\*\*[^\n]*\*\*|[^\n]{0,90}[^\s.!?,\"”'’)])[ \t]*\n\s*\n")
# Where a chat model turns to its user within an answer: a refusal, an offer, or a comment on the task.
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
        could_open = bool(match[1]) or match.start() == 0 or text[match.start() - 1] in "(["
        could_close = bool(match[2]) or not text[match.end() : match.end() + 1].isalnum()
        if could_open != could_close:
            inside = could_open
            return match[0]
        inside = not inside
        if inside:
            return ' "'
        return '" ' if match[2] or not could_close else '"'

    return _QUOTE.sub(attach, text)


def clean(text: str) -> str:
    """Return the text as plain prose on one line, with single spaces, ASCII quote marks and one kind of dash."""
    text = encodable(text)
    if "&" in text and ";" in text:
        text = html.unescape(text)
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
    """Return a chat model's answer, less the remarks and the title that it opens with."""
    while match := _OPENING_REMARK.match(text) or _HEADING.match(text):
        text = text[match.end() :]
    return text


def before_remark(text: str) -> str:
    """Return a cleaned answer, up to where the model turns to its user."""
    match = _REMARK.search(text)
    return text[: match.start()].rstrip() if match else text
