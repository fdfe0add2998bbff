"""When a text is one that no model here can judge, when too much of it was not read, and what to warn of."""

from collections import Counter

import regex

from semeval_c.text.lexical import PUNCTUATION, english_words
from semeval_c.text.normalize import normalize
from semeval_c.text.prose import Prose

LEAST_WORDS = 40
SHORT_WORDS = 80
_NOT_ENGLISH = "The text does not look like English prose, the only kind that the model knows."
# Frequent in English, and no word of its neighbours.
_TELLING = "the and that with this it you they are be have not from but or by which their would she his were"
_TELLING_WORDS = frozenset(_TELLING.split())
_SURELY_ENGLISH = 0.12
_LEAST_ENGLISH = 0.55
_SAMPLES, _SAMPLE_CHARS = 20, 1000
# Fewer characters than this say little of their language.
_LANGUAGE_CHARS = 200
_LEAST_UNREAD = 0.2
_PICTOGRAPH = regex.compile(r"[\p{Extended_Pictographic}\p{Regional_Indicator}]")
_LETTER_WORD = regex.compile(r"\p{L}\S*")
# A few in a row are a name or an acronym.
_CAPITALS = regex.compile(r"(?<!\S)(?:[^\s\p{L}]*+\p{Lu}[^\s\p{Ll}]*+(?: |$)){5,}+")
# A letter that was lost in decoding, or one for which a font gave only its own code.
_LOST = regex.compile(r"[\ufffd\p{Co}]")
_UNREAD_KINDS = {
    "picture": "in pictures",
    "unreadable": "unreadable",
    "table": "set aside as a table",
    "capitals": "in capitals, which the model cannot judge",
}


def _sample(text: str) -> str:
    step = max(len(text) // _SAMPLES, _SAMPLE_CHARS)
    return "".join(text[start : start + _SAMPLE_CHARS] for start in range(0, len(text), step))


def is_english(text: str) -> bool:
    words = [word.strip(PUNCTUATION) for word in normalize(_sample(text)).lower().split()]
    # This settles nearly every English text, without the time that the word list takes to load.
    if sum(word in _TELLING_WORDS for word in words) >= _SURELY_ENGLISH * len(words):
        return True
    common = sum(len(word) for word in words if english_words().get(word, 0) > 1e-6)
    return common >= _LEAST_ENGLISH * sum(map(len, words))


def _capitals(sample: str) -> float:
    return sum(len(run.split()) for run in _CAPITALS.findall(sample)) / (sample.count(" ") + 1)


def _lost(sample: str) -> float:
    """The share of words with more than one letter lost. One is an apostrophe or an accent, and hides nothing."""
    if sample.isascii() or not _LOST.search(sample):
        return 0.0
    return sum(len(_LOST.findall(word)) > 1 for word in sample.split()) / (sample.count(" ") + 1)


def cannot_judge(prose: Prose) -> str | None:
    """Why nothing that a model says of this text can be relied on, if nothing can."""
    sample, words = _sample(prose.document.text), len(prose.starts)
    if not sample.isascii() and len(_PICTOGRAPH.findall(sample)) > len(_LETTER_WORD.findall(sample)):
        return "The text is mostly emoji, which the model cannot judge."
    if _lost(sample) > 0.5:
        return "Most of the text's letters are unreadable."
    if (words >= LEAST_WORDS or len(sample) >= _LANGUAGE_CHARS) and not is_english(sample):
        return _NOT_ENGLISH
    if words < LEAST_WORDS:
        short = f"The text is too short to judge: {words} of the {LEAST_WORDS} words of prose that it takes."
        return " ".join(filter(None, [short, partly_read(prose)]))
    if _capitals(sample) > 0.5:
        return "The text is mostly in capitals, which the model cannot judge."
    return None


def partly_read(prose: Prose) -> str | None:
    """Why finding nothing says too little, if a fifth or more of the writer's words were not judged."""
    sample, words = _sample(prose.document.text), len(prose.starts)
    missed = Counter(table=prose.table_words)
    for part in prose.unread:
        missed[part.kind] += part.words
    whole = words + missed.total()
    missed.update(capitals=round(_capitals(sample) * words), unreadable=round(_lost(sample) * words))
    if not whole or missed.total() / whole < _LEAST_UNREAD:
        return None
    causes = " or ".join(_UNREAD_KINDS[kind] for kind, count in missed.most_common() if count)
    return f"About {min(missed.total() / whole, 1):.0%} of the document was not judged: it is {causes}."


def too_short(words: int) -> str:
    return f"The text is too short for a reliable answer: {words} of {SHORT_WORDS} words."


def warnings(prose: Prose) -> list[str]:
    found = []
    if (words := len(prose.starts)) < SHORT_WORDS:
        found.append(too_short(words))
    if not is_english(prose.document.text):
        found.append(_NOT_ENGLISH)
    if reason := partly_read(prose):
        found.append(reason)
    if prose.look_alikes:
        count = "1 word holds" if prose.look_alikes == 1 else f"{prose.look_alikes:,} words hold"
        found.append(f"{count} letters of another alphabet that look like Latin ones.")
    return found
