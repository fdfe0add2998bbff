"""Normalizes the typography of single words, for the `normalized` and `folded` variants of a `Document`.

In most data sets the kind of quote mark or dash tells which file a text came from, and so who wrote it. A model that
reads these variants cannot learn that shortcut. The method is Unicode normalization form NFKC, and a few substitutions.
"""

import re
import unicodedata

_ASCII_QUOTES = str.maketrans(dict.fromkeys("‘’‚‛‹›′´`ʼ", "'") | dict.fromkeys("“”„‟«»″", '"'))
# Matches wherever one of `_FOLDS` would, so that most words need only this one search.
_NEEDS_FOLDING = re.compile(r"[—–―*]|--|\.{4}")
_FOLDS = [
    (r"(?<=\d)–(?=\d)", "-"),  # a range of numbers
    (r"[—–―]+|-{2,}", " - "),  # any other dash
    (r"\*+", ""),  # Markdown's emphasis
    (r"\.{4,}", "..."),  # a long ellipsis
]
_SURROGATE = re.compile("[\ud800-\udfff]")


def normalize(word: str) -> str:
    """Return the word in NFKC, with ASCII quote marks and each run of whitespace made one space. Case is kept."""
    if not word.isascii() or "`" in word:
        # Quotes are replaced twice, because NFKC both takes an acute accent apart and makes quote marks of other signs.
        word = unicodedata.normalize("NFKC", word.translate(_ASCII_QUOTES)).translate(_ASCII_QUOTES)
    return " ".join(word.split())


def fold(word: str) -> str:
    """Return a normalized word with its dashes, asterisks and ellipses spelled as in the detectors' training corpus."""
    if not _NEEDS_FOLDING.search(word):
        return word
    for pattern, replacement in _FOLDS:
        word = re.sub(pattern, replacement, word)
    return " ".join(word.split())


def encodable(text: str) -> str:
    """Return the text with U+FFFD in place of each lone surrogate, which cannot be encoded as UTF-8."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
