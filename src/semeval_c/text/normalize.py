"""The normalized variant of a word: typography gives the author away in most data sets."""

import re
import unicodedata

_QUOTES = str.maketrans(dict.fromkeys("‘’‚‛‹›′´`ʼ", "'") | dict.fromkeys("“”„‟«»″", '"'))
_FOLDED_SIGN = re.compile(r"[—–―*]|--|\.{4}")
_FOLDS = [(r"(?<=\d)–(?=\d)", "-"), (r"[—–―]+|-{2,}", " - "), (r"\*+", ""), (r"\.{4,}", "...")]
_SURROGATE = re.compile("[\ud800-\udfff]")


def normalize(word: str) -> str:
    """NFKC, ASCII quote marks, and inner whitespace made one space. Case is kept."""
    if not word.isascii() or "`" in word:
        # Twice, because NFKC both takes an acute accent apart and makes quote marks of other signs.
        word = unicodedata.normalize("NFKC", word.translate(_QUOTES)).translate(_QUOTES)
    return " ".join(word.split())


def fold(word: str) -> str:
    """A normalized word with its dashes, asterisks and rows of dots as the detectors' corpus spells them."""
    if not _FOLDED_SIGN.search(word):
        return word
    for sign, spelling in _FOLDS:
        word = re.sub(sign, spelling, word)
    return " ".join(word.split())


def encodable(text: str) -> str:
    """The text with each lone surrogate, which no library can encode, made one replacement character."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)
