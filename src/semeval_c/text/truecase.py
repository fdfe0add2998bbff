"""Puts passages that are written in Title Case back into sentence case, since the change alone can turn a verdict.

The method is unigram truecasing (Lita et al., 2003): each word gets the case that it usually has inside a sentence.
Titles and lists of names in an ordinary text are too short, or too bare of stop words, to be changed. `form.py` calls
this file for the models that read prose.
"""

import re
from functools import cache
from pathlib import Path

import regex

from semeval_c.text.language import STOP_WORDS

# A passage has this many words or more in a row with no small first letter, apart from the minor words that headline
# style leaves small. Few titles are longer.
_MIN_PASSAGE_WORDS = 25
_MINOR_WORDS = "a|an|the|and|but|or|nor|for|so|yet|as|at|by|in|of|off|on|per|to|up|via|vs|if|from|into|with|than"
_TITLE_CASE_WORD = rf"(?:(?:{_MINOR_WORDS})[,;:]?|[^\sA-Za-z]*+(?:[A-Z]\S*+)?)(?<=\S)"
_PASSAGE = re.compile(rf"(?<!\S)(?:{_TITLE_CASE_WORD}(?: |\Z)){{{_MIN_PASSAGE_WORDS},}}+")
# Sentences need these, and lists of names and titles hardly have them. A passage has this many or more, capitalised.
_SENTENCE_WORDS = (STOP_WORDS - {"the", "and", "or", "by", "from", "with"}) | frozenset(
    ("is", "was", "has", "had", "can", "will", "he", "we", "its", "her", "my", "our", "these", "also", "such", "more")
)
_MIN_SENTENCE_WORDS = 3
# One of those words, capitalised inside a sentence. This quick search clears nearly every ordinary text.
_MAY_HAVE_PASSAGE = re.compile(rf" (?=[A-Z])(?<=[\w,] )(?:{'|'.join(sorted(map(str.title, _SENTENCE_WORDS)))})\b")

# A capital that opens a word or a part of one, as in "Face-To-Face" and "Don'T", but not an acronym or "McDonald".
_CAPITALISED = regex.compile(r"(?<![\p{L}\p{M}])\p{Lu}\p{Ll}*+(?!\p{L})")
# What stands before the first word of a sentence or of a line of speech.
_OPENS_SENTENCE = re.compile(r"(?:(?:\A|[.!?…][\"'”’)\]]* )[\"'“‘(\[]*|[,:] [\"“])\Z")
# That pattern looks no farther back than this.
_CONTEXT_CHARS = 8


@cache
def _proper_nouns() -> frozenset[str]:
    """Return the common words that keep their capital. `tools/write_proper_nouns.py` lists them from the corpus."""
    return frozenset(Path(__file__).with_name("proper_nouns.txt").read_text(encoding="utf-8").split())


def truecase(text: str) -> str:
    """Return single-spaced prose with its passages in Title Case put in sentence case. The words keep their indexes."""
    if not _MAY_HAVE_PASSAGE.search(text):
        return text
    return _PASSAGE.sub(_in_sentence_case, text)


def _in_sentence_case(passage: re.Match[str]) -> str:
    capitalised = _CAPITALISED.findall(passage[0])
    if sum(word.lower() in _SENTENCE_WORDS for word in capitalised) < _MIN_SENTENCE_WORDS:
        return passage[0]

    def usual_case(word: regex.Match[str]) -> str:
        start = passage.start() + word.start()
        before = passage.string[max(start - _CONTEXT_CHARS, 0) : start]
        after = passage[0][word.end() : word.end() + 1]
        return word[0] if _keeps_capital(word[0], before, after) else word[0].lower()

    return _CAPITALISED.sub(usual_case, passage[0])


def _keeps_capital(word: str, before: str, after: str) -> bool:
    """Tell whether a capitalised word is a name, an initial, "I" or the first of a sentence, from the text round it."""
    is_after_apostrophe = before[-1:] in ("'", "’") and before[-2:-1].isalpha()
    if is_after_apostrophe:
        return len(word) > 2  # "O'Brien", but not "Don'T" or "We'Ll".
    if len(word) == 1 and (word != "A" or after == "."):
        return True
    return word in _proper_nouns() or _OPENS_SENTENCE.search(before) is not None
