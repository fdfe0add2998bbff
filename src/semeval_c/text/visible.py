"""A text as a reader sees it: without the characters that take no room, and with look-alike letters mended."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

import numpy as np
import regex
from numpy.typing import NDArray

Offsets = NDArray[np.int64]

# A soft hyphen at a line's end takes the break with it, since the word goes on.
_UNSEEN = regex.compile(
    r"\xad\r?\n(?=\p{Ll})|[[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cc}]--[\s\x1c-\x1f]]+", regex.VERSION1
)
_ODD = re.compile(r"[^\t\n -~]")
_LINE_BREAK = re.compile("[\r\v\f\x1c-\x1e\x85\u2028\u2029]")
_OTHER_SPACE = re.compile(r"[^\S\t\n ]|\u2800")
_OTHER_HYPHEN = re.compile("[\u2010\u2011]")

# Alpha and script g are the two letters of the Latin script that pass for plain ones and that no language needs.
_FOREIGN = r"[[\p{L}--\p{Latin}--\p{Lm}]\u0251\u0261]"
_FOREIGN_LETTER = regex.compile(_FOREIGN, regex.VERSION1)
_FOREIGN_WORD = rf"(?<!\p{{L}})(?=\p{{L}}*?{_FOREIGN})\p{{L}}++"
_FOREIGN_WORDS = regex.compile(rf"{_FOREIGN_WORD}(?:\P{{L}}++{_FOREIGN_WORD}){{0,500}}+", regex.VERSION1)
_LETTERS = regex.compile(r"\p{L}+")
# Letters that formulas use, and that a reader can tell from Latin ones: small Greek but for omicron, and the like.
_SYMBOL = regex.compile(r"[[\p{Greek}&&\p{Ll}--\u03bf]\p{Common}\u0251]", regex.VERSION1)
_SMALL_LATIN = re.compile("[a-z]")
_LATIN = re.compile("[A-Za-z]")


@dataclass(frozen=True)
class Visible:
    """The only whitespace in `text` is the space, the tab and `\\n`."""

    text: str
    # Where, in the original, each character that was taken out stood.
    removed: Offsets
    look_alikes: int

    def from_original(self, char: int) -> int:
        return char - int(np.searchsorted(self.removed, char))

    def to_original(self, starts: Offsets, ends: Offsets) -> tuple[Offsets, Offsets]:
        """The same stretches in the original, without what is unseen at their edges."""
        if not len(self.removed):
            return starts, ends
        gaps = self.removed - np.arange(len(self.removed))
        return starts + np.searchsorted(gaps, starts, "right"), ends + np.searchsorted(gaps, ends, "left")


def visible(text: str) -> Visible:
    if not _ODD.search(text):
        return Visible(text, np.zeros(0, np.int64), 0)
    removed = np.fromiter((char for match in _UNSEEN.finditer(text) for char in range(*match.span())), np.int64)
    text = _LINE_BREAK.sub("\n", _UNSEEN.sub("", text).replace("\r\n", " \n"))
    text, look_alikes = _mend(_OTHER_HYPHEN.sub("-", _OTHER_SPACE.sub(" ", text)))
    return Visible(text, removed, look_alikes)


@cache
def _latin_twin(letter: str) -> str:
    """The ASCII letter that Unicode's confusables table takes a letter for, or else the letter itself."""
    from confusable_homoglyphs.confusables import confusables_data

    if not _FOREIGN_LETTER.match(letter):
        return letter
    for twin in (unicodedata.normalize("NFKC", letter), *(entry["c"] for entry in confusables_data.get(letter, ()))):
        if _LATIN.fullmatch(twin):
            # The table files every upright stroke under the small L.
            return "I" if twin == "l" and letter.isupper() else twin
    return letter


def _mend(text: str) -> tuple[str, int]:
    """The text, as long as before, with Latin letters for their look-alikes; and in how many words."""
    if not (_FOREIGN_LETTER.search(text) and _LATIN.search(text)):
        return text, 0
    mended = 0

    def mend_run(run: regex.Match[str]) -> str:
        twins = {word: "".join(map(_latin_twin, word)) for word in _LETTERS.findall(run[0])}
        # One letter with no twin shows that its neighbours are real Greek or Russian too.
        other_language = any(map(_FOREIGN_LETTER.search, twins.values()))

        def mend_word(match: regex.Match[str]) -> str:
            nonlocal mended
            word = match[0]
            if (
                _FOREIGN_LETTER.search(twins[word])
                or (other_language and 2 * len(_LATIN.findall(word)) < len(word))
                or (len(_SMALL_LATIN.findall(word)) < 2 and all(map(_SYMBOL.match, _FOREIGN_LETTER.findall(word))))
            ):
                return word
            mended += 1
            return twins[word]

        return _LETTERS.sub(mend_word, run[0])

    return _FOREIGN_WORDS.sub(mend_run, text), mended
