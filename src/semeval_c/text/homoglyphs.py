"""Undoes two disguises that change a text's tokens but not its look: homoglyphs and zero-width characters.

A homoglyph, or look-alike, is a letter of another script that passes for a Latin one, such as the Cyrillic o. They
are mapped back with the confusables table of Unicode Technical Standard #39. Real Greek or Russian words and the
symbols of formulas are left alone. Every model of ours reads its text through this file.
"""

import re
import unicodedata
from functools import cache

import regex

# Ordinary English has only Latin letters, dashes and quote marks, so this one quick search clears it.
_UNUSUAL = re.compile("[^\x00-\xac\xae-\u024f\u2010-\u2027]")
# A variation selector or joiner after an emoji is part of that emoji.
_ZERO_WIDTH = regex.compile(
    r"(?<![\p{Extended_Pictographic}\p{Emoji_Modifier}]\ufe0f?)[\p{Default_Ignorable_Code_Point}\p{Cf}]+"
)

# Alpha and script g are the two letters of the Latin script that pass for plain ones and that no language needs.
_FOREIGN = r"[[\p{L}--\p{Latin}--\p{Lm}]\u0251\u0261]"
_FOREIGN_LETTER = regex.compile(_FOREIGN, regex.VERSION1)
_FOREIGN_WORD = rf"(?<!\p{{L}})(?=\p{{L}}*?{_FOREIGN})\p{{L}}++"
# Consecutive words that each hold a foreign letter. The limit on their number bounds the memory of one match.
_FOREIGN_RUN = regex.compile(rf"{_FOREIGN_WORD}(?:\P{{L}}++{_FOREIGN_WORD}){{0,500}}+", regex.VERSION1)
_WORD = regex.compile(r"\p{L}+")
# Letters that formulas use, and that a reader can tell from Latin ones: small Greek but for omicron, and the like.
_FORMULA_LETTER = regex.compile(r"[[\p{Greek}&&\p{Ll}--\u03bf]\p{Common}\u0251]", regex.VERSION1)
_SMALL_ASCII_LETTER = re.compile("[a-z]")
_ASCII_LETTER = re.compile("[A-Za-z]")


def undisguise(text: str) -> str:
    """Return the text without zero-width characters, and with Latin letters in place of their homoglyphs.

    No space is added or removed, so the words of `text.split(" ")` keep their indexes.
    """
    if text.isascii() or not _UNUSUAL.search(text):
        return text
    return replace_homoglyphs(_ZERO_WIDTH.sub("", text))[0]


def replace_homoglyphs(text: str) -> tuple[str, int]:
    """Return a text of the same length with Latin letters for their homoglyphs, and the number of words changed."""
    if not (_UNUSUAL.search(text) and _FOREIGN_LETTER.search(text) and _ASCII_LETTER.search(text)):
        return text, 0
    changed_words = 0

    def replace_in_run(run: regex.Match[str]) -> str:
        nonlocal changed_words
        words = _WORD.findall(run[0])
        spellings = _latin_spellings(words)
        changed_words += sum(word in spellings for word in words)
        return _WORD.sub(lambda word: spellings.get(word[0], word[0]), run[0])

    replaced = _FOREIGN_RUN.sub(replace_in_run, text)
    return replaced, changed_words


def _latin_spellings(words: list[str]) -> dict[str, str]:
    """Map the disguised Latin words, among consecutive words with foreign letters, to their true spellings."""
    suspects = {word for word in words if not _is_formula(word)}
    if not suspects:
        # This spares a text with a few Greek symbols the time that the confusables table takes to load.
        return {}
    spellings = {word: "".join(map(_latin_twin, word)) for word in set(words)}
    # A letter with no Latin twin shows that the words beside it are real Greek or Russian too, unless more of them mix
    # two scripts. Otherwise one pi in a formula would shield all the disguised words around it.
    foreign_words = {word for word, spelling in spellings.items() if _FOREIGN_LETTER.search(spelling)}
    mixed_words = [word for word in suspects - foreign_words if _ASCII_LETTER.search(word)]
    is_other_language = len(foreign_words) > len(mixed_words)
    disguised = {}
    for word in suspects:
        is_half_latin = 2 * len(_ASCII_LETTER.findall(word)) >= len(word)
        if word not in foreign_words and (is_half_latin or not is_other_language):
            disguised[word] = spellings[word]
    return disguised


def _is_formula(word: str) -> bool:
    """Tell whether a word is a symbol whose Greek letter is meant, such as a lone alpha, or TNF with one."""
    has_few_small_letters = len(_SMALL_ASCII_LETTER.findall(word)) < 2
    return has_few_small_letters and all(map(_FORMULA_LETTER.match, _FOREIGN_LETTER.findall(word)))


@cache
def _latin_twin(letter: str) -> str:
    """Return the ASCII letter that the confusables table takes a letter for, or else the letter itself."""
    from confusable_homoglyphs.confusables import confusables_data

    if not _FOREIGN_LETTER.match(letter):
        return letter
    confusables = [entry["c"] for entry in confusables_data.get(letter, ())]
    for twin in [unicodedata.normalize("NFKC", letter), *confusables]:
        if _ASCII_LETTER.fullmatch(twin):
            # The table files every upright stroke under the small L.
            return "I" if twin == "l" and letter.isupper() else twin
    return letter
