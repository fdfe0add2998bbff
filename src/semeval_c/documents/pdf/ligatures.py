"""This module spells out the ligatures in a PDF's text: letters such as "fi" that a font joins into one glyph.

Some fonts give a ligature a code of their own choosing. Such a code is solved by dictionary lookup: it stands for the
letters that make English of most of the words that it is in.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from semeval_c.text.lexical import english_words

_KNOWN_LIGATURES = {
    **{code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)},
    # The private-use codes that Apple's and Microsoft's fonts have for the two commonest.
    0xF001: "fi",
    0xF002: "fl",
}
# TeX's bitmap fonts come with no table, so these codes of its T1 encoding are all there is of its punctuation.
_TEX_PUNCTUATION = {0x10: "“", 0x11: "”", 0x15: "–", 0x16: "—"}
_CANDIDATES = ("fi", "fl", "ff", "ffi", "ffl", "ti", "tt", "ft", "tf", "tti", "Th", "st", "ct", "fj", "Qu")
# Other fonts use any private-use or control code, and Calibri some rare Latin letters.
_UNKNOWN_CODES = "\ue000-\uf8ff\x01-\x08\x0e-\x1f\u019f\u01a9\u014c\u019e\u01ab"
_UNKNOWN_CODE = re.compile(f"[{_UNKNOWN_CODES}]")
_WORD = re.compile(f"[A-Za-z{_UNKNOWN_CODES}]+")


def spell_ligatures(lines: Sequence[str]) -> list[str]:
    """Return a document's lines with letters in place of each ligature that is known or can be solved."""
    lines = [line.translate(_KNOWN_LIGATURES) for line in lines]
    words_by_code = defaultdict[str, set[str]](set)
    for line in lines:
        if not _UNKNOWN_CODE.search(line):
            continue
        for word in _WORD.findall(line):
            codes = _UNKNOWN_CODE.findall(word)
            if len(codes) == 1 and len(word) > 1:
                words_by_code[codes[0]].add(word)
    spellings = dict(_TEX_PUNCTUATION)
    for code, words in words_by_code.items():
        letters = _solve(code, words)
        if letters:
            spellings[ord(code)] = letters
    return [line.translate(spellings) for line in lines]


def _solve(code: str, words: set[str]) -> str | None:
    """Return the letters that a code stands for in these words, or None if it seems to be no ligature."""
    english = english_words()

    def count_english(letters: str) -> int:
        return sum(word.replace(code, letters).lower() in english for word in words)

    best = max(_CANDIDATES, key=count_english)
    n_as_ligature = count_english(best)
    # The code may instead be a bullet or a mark, with no space beside it. In a tie, TeX's punctuation stays one.
    n_as_mark = sum(all(part.lower() in english for part in word.split(code) if part) for word in words)
    beats_mark = n_as_ligature > n_as_mark if ord(code) in _TEX_PUNCTUATION else n_as_ligature >= n_as_mark
    return best if beats_mark and 2 * n_as_ligature > len(words) else None
