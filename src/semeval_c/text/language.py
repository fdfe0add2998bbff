"""Tells English from other languages, in a whole text and sentence by sentence. The models know only English.

The method is a stop-word test with a dictionary behind it. Words such as "the" and "which" settle nearly all English at
once. Only the rest is looked up in wordfreq's list of common English words, which takes a while to load.
"""

import re

import regex

from semeval_c.text.lexical import PUNCTUATION, english_words
from semeval_c.text.normalize import normalize

# Frequent in English, and no word of its neighbours: "in", "is" and "of" are Dutch too.
_STOP_WORD_LIST = "the and that with this it you they are be have not from but or by which their would she his were"
STOP_WORDS = frozenset(_STOP_WORD_LIST.split())
# One of these is enough to pass a sentence as English, so the list is longer.
_MORE_STOP_WORDS = """of has been can could should what when where who how there these those than them then our your
its into about some more most other only such between through after because each many very does did him"""
_SENTENCE_STOP_WORDS = STOP_WORDS | frozenset(_MORE_STOP_WORDS.split())
# A text is English if this share of its words are stop words. English prose has about 0.2.
_MIN_STOP_WORD_SHARE = 0.12
# Otherwise this share of its letters must be in common English words. Other languages borrow many, and jargon has few.
_MIN_COMMON_SHARE = 0.55
# wordfreq's small list holds the words that are more frequent than about this.
_COMMON_FREQUENCY = 1e-6

# A long text is judged by this many evenly spaced excerpts, of this many characters each.
_EXCERPTS = 20
_EXCERPT_CHARS = 1000

# Scripts that put no space between words are counted by the usual length of a word in them.
_WORD = regex.compile(
    r"""[\p{Han}\p{Hiragana}\p{Katakana}ー]{1,2}
    | [\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]{1,5}
    | \p{L}[[\p{L}\p{M}'’]--[\p{Han}\p{Hiragana}\p{Katakana}]]*""",
    regex.VERBOSE | regex.VERSION1,
)
_SENTENCE_BREAK = re.compile(r"[.!?:][\"'”’»)]*\s|[。！？।؟]")
# From Thai on, where the scripts without spaces lie, but not the general punctuation.
_MAYBE_UNSPACED = re.compile("[\u0e00-\u1fff\u3000-\uffff]")
# A longer sentence is judged in parts of this many words, as the language may change where no full stop marks it.
_CHUNK_WORDS = 20
# A sentence with no stop word is foreign if less than this share of its words' letters are in common English words.
# A higher limit takes medical jargon for foreign, and a lower one takes French for English. At this one, no more texts
# of 100 words or more are undecided in a sample of the corpus's training and calibration splits.
_MIN_SENTENCE_COMMON_SHARE = 0.7
# Six capitalised words with no comma among them are a sentence in Title Case. Names are shorter.
_TITLE_CASE_RUN = regex.compile(r"(?<!\S)(?=\p{Lu}\p{Ll})(?:\p{Lu}[\p{Ll}'-]*+ ){5}\p{Lu}(?!\p{Lu})")


def sample(text: str) -> str:
    """Return a short text whole, and evenly spaced excerpts of a long one, so that a check of it takes bounded time."""
    step = max(len(text) // _EXCERPTS, _EXCERPT_CHARS)
    return "".join(text[start : start + _EXCERPT_CHARS] for start in range(0, len(text), step))


def count_words(text: str) -> int:
    """Count the words of letters in a text of any script, including scripts without spaces."""
    return sum(1 for _ in _WORD.finditer(text))


def is_english(text: str) -> bool:
    """Tell whether a text is mostly English."""
    text = sample(text).lower()
    # Most texts pass even with the punctuation still on their words, which takes most of the time to strip.
    if _has_enough_stop_words(text.split()):
        return True
    words = [word.strip(PUNCTUATION) for word in normalize(text).lower().split()]
    return _has_enough_stop_words(words) or _common_share(words) >= _MIN_COMMON_SHARE


def _has_enough_stop_words(words: list[str]) -> bool:
    return len([word for word in words if word in STOP_WORDS]) >= _MIN_STOP_WORD_SHARE * len(words)


def foreign_share(text: str, ignore_below: float) -> float:
    """Return the share of a text's words that are in sentences of another language.

    If the stop words show that the share is less than `ignore_below`, the result is 0, and the word list is not loaded.
    """
    chunks = _chunks(sample(text))
    total = sum(map(len, chunks))
    suspects = [chunk for chunk in chunks if _SENTENCE_STOP_WORDS.isdisjoint(map(str.lower, chunk))]
    if not suspects or sum(map(len, suspects)) < ignore_below * total:
        return 0.0
    return sum(len(chunk) for chunk in suspects if _is_foreign(chunk)) / total


def _chunks(text: str) -> list[list[str]]:
    """Return the words of each sentence, with long sentences in several parts."""
    # Splitting at spaces is several times as fast.
    split_words = _WORD.findall if _MAYBE_UNSPACED.search(text) else str.split
    chunks = []
    for sentence in _SENTENCE_BREAK.split(text):
        words = split_words(sentence)
        chunks += [words[start : start + _CHUNK_WORDS] for start in range(0, len(words), _CHUNK_WORDS)]
    return chunks


def _is_foreign(words: list[str]) -> bool:
    """Tell whether the words of a sentence that has no English stop word are of another language."""
    sentence = normalize(" ".join(words))
    if _TITLE_CASE_RUN.search(sentence):
        sentence = sentence.lower()
    # Names, acronyms and numbers belong to no language.
    spelled = [word.strip("'") for word in _WORD.findall(sentence) if not word[0].isupper()]
    return _common_share(spelled) < _MIN_SENTENCE_COMMON_SHARE


def _common_share(words: list[str]) -> float:
    """Return the share of these lower-case words' letters that are in common English words; 1 if there are none."""
    letters = sum(map(len, words))
    if not letters:
        return 1.0
    frequencies = english_words()
    return sum(len(word) for word in words if frequencies.get(word, 0) > _COMMON_FREQUENCY) / letters
