"""Letters that a font joins into one glyph, spelled out again."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from semeval_c.text.lexical import english_words

# Unicode's own, and the private codes that Apple's and Microsoft's fonts have for the two commonest.
_KNOWN = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)} | {
    0xF001: "fi",
    0xF002: "fl",
}
# TeX's bitmap fonts come with no table, so that these codes of its T1 encoding are all there is.
_TEX_SIGNS = {0x10: "“", 0x11: "”", 0x15: "–", 0x16: "—"}
_CANDIDATES = ("fi", "fl", "ff", "ffi", "ffl", "ti", "tt", "ft", "tf", "tti", "Th", "st", "ct", "fj", "Qu")
# Other fonts use any private or control code, and Calibri some rare Latin letters.
_CODES = "\ue000-\uf8ff\x01-\x08\x0e-\x1f\u019f\u01a9\u014c\u019e\u01ab"
_CODE = re.compile(f"[{_CODES}]")
_WORD = re.compile(f"[A-Za-z{_CODES}]+")


def spell_ligatures(lines: Sequence[str]) -> list[str]:
    """A code that is not known stands for the letters which make English of most words that it is in."""
    lines = [line.translate(_KNOWN) for line in lines]
    words = defaultdict[str, set[str]](set)
    for word in (word for line in lines if _CODE.search(line) for word in _WORD.findall(line)):
        if len(codes := _CODE.findall(word)) == 1 and len(word) > 1:
            words[codes[0]].add(word)
    spellings = dict(_TEX_SIGNS)
    for code, held in words.items():
        english = english_words()
        made = {each: sum(word.replace(code, each).lower() in english for word in held) for each in _CANDIDATES}
        best = max(made, key=made.__getitem__)
        # It may also be a bullet or a mark, with no space beside it.
        without = sum(all(part.lower() in english for part in word.split(code) if part) for word in held)
        if 2 * made[best] > len(held) and made[best] > without - (ord(code) not in _TEX_SIGNS):
            spellings[ord(code)] = best
    return [line.translate(spellings) for line in lines]
