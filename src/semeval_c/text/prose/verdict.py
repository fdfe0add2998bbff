"""Says when a text must be left undecided, and what to warn of, whatever a model makes of it.

These are checks on the prose alone, with no model: its length, its language, its capitals and unreadable letters, and
how much of it was not judged. `Prediction` calls them to choose between "machine", "none" and "undecided".
"""

import re

import regex

from semeval_c.text.language import foreign_share, is_english, sample
from semeval_c.text.prose.extraction import Prose
from semeval_c.text.prose.hidden import MAX_UNJUDGED_SHARE

# A text with fewer words of prose than the first gets no verdict, and one with fewer than the second gets a warning.
# Lower limits would answer more texts, on less evidence.
MIN_WORDS = 40
SHORT_WORDS = 80
# Fewer characters than this say little of their language.
_MIN_LANGUAGE_CHARS = 200

_NOT_ENGLISH = "The text does not look like English prose, the only kind that the model knows."
_PICTOGRAPH = regex.compile(r"[\p{Extended_Pictographic}\p{Regional_Indicator}]")
_LETTER_WORD = regex.compile(r"\p{L}\S*")
# Five words or more in capitals. Fewer in a row are a name or an acronym.
_CAPITALS_RUN = regex.compile(r"(?<!\S)(?:[^\s\p{L}]*+\p{Lu}[^\s\p{Ll}]*+(?: |$)){5,}+")
# Every such run holds three whole words with no small letter, which are far quicker to search for.
_MAY_HAVE_CAPITALS_RUN = re.compile(r" (?:[^ a-z]++ ){3}")
# A letter that was lost in decoding, or one for which a font gave only its own code.
_LOST_LETTER = regex.compile(r"[\ufffd\p{Co}]")
# Each completes the sentence "It is ...".
_UNJUDGED_CAUSES = {
    "picture": "in pictures",
    "unreadable": "unreadable",
    "table": "set aside as a table",
    "heading": "set aside as headings",
    "code": "set aside as code",
    "references": "set aside as references",
    "quotation": "set aside as quotations",
    "capitals": "in capitals, which the model cannot judge",
    "foreign": "not in English",
}


def reason_cannot_judge(prose: Prose) -> str | None:
    """Return why nothing that a model says of this text can be relied on, or None if it can be."""
    text = sample(prose.document.text)
    n_words = len(prose.starts)
    if not text.isascii() and len(_PICTOGRAPH.findall(text)) > len(_LETTER_WORD.findall(text)):
        return "The text is mostly emoji, which the model cannot judge."
    if _unreadable_share(text) > 0.5:
        return "Most of the text's letters are unreadable."
    if (n_words >= MIN_WORDS or len(text) >= _MIN_LANGUAGE_CHARS) and not is_english(text):
        return _NOT_ENGLISH
    if n_words < MIN_WORDS:
        reason = f"The text is too short to judge: {n_words} of the {MIN_WORDS} words of prose that it takes."
        unjudged = reason_partly_judged(prose)
        return f"{reason} {unjudged}" if unjudged else reason
    if _capitals_share(text) > 0.5:
        return "The text is mostly in capitals, which the model cannot judge."
    # A model may flag a foreign passage as well as miss it, so neither answer stands.
    if foreign_share(text, ignore_below=MAX_UNJUDGED_SHARE) >= MAX_UNJUDGED_SHARE:
        return reason_partly_judged(prose)
    return None


def reason_partly_judged(prose: Prose) -> str | None:
    """Return why finding no machine text says too little, if a fifth or more of the writer's words were not judged."""
    text = sample(prose.document.text)
    n_words = len(prose.starts)
    all_words = n_words + sum(prose.unjudged_words.values())
    if not all_words:
        return None
    shares = {cause: words / all_words for cause, words in prose.unjudged_words.items()}
    # The words of the causes below reach the model, but it cannot judge them.
    read_share = n_words / all_words
    shares["capitals"] = _capitals_share(text) * read_share
    shares["unreadable"] = shares.get("unreadable", 0) + _unreadable_share(text) * read_share
    # Foreign sentences matter only if they could bring the total to a fifth.
    margin = MAX_UNJUDGED_SHARE - sum(shares.values())
    shares["foreign"] = foreign_share(text, ignore_below=margin) * read_share
    total = sum(shares.values())
    if total < MAX_UNJUDGED_SHARE:
        return None
    causes = sorted((cause for cause in shares if shares[cause]), key=lambda cause: -shares[cause])
    described = " or ".join(_UNJUDGED_CAUSES[cause] for cause in causes)
    return f"About {min(total, 1):.0%} of the document was not judged: it is {described}."


def too_short_warning(words: int) -> str:
    """Return the warning for a text with fewer than `SHORT_WORDS` words of prose."""
    return f"The text is too short for a reliable answer: {words} of {SHORT_WORDS} words."


def warnings(prose: Prose) -> list[str]:
    """Return what a reader of the verdict should know of the text itself."""
    messages = []
    n_words = len(prose.starts)
    if n_words < SHORT_WORDS:
        messages.append(too_short_warning(n_words))
    if not is_english(prose.document.text):
        messages.append(_NOT_ENGLISH)
    elif reason := reason_partly_judged(prose):
        messages.append(reason)
    if prose.look_alikes:
        count = "1 word holds" if prose.look_alikes == 1 else f"{prose.look_alikes:,} words hold"
        messages.append(f"{count} letters of another alphabet that look like Latin ones.")
    return messages


def _capitals_share(text: str) -> float:
    """Return the share of the words that are in long runs of capitals."""
    if not _MAY_HAVE_CAPITALS_RUN.search(text):
        return 0.0
    return sum(len(run.split()) for run in _CAPITALS_RUN.findall(text)) / (text.count(" ") + 1)


def _unreadable_share(text: str) -> float:
    """Return the share of the words that lost several letters. One is an apostrophe or an accent, and hides nothing."""
    if text.isascii() or not _LOST_LETTER.search(text):
        return 0.0
    return sum(len(_LOST_LETTER.findall(word)) > 1 for word in text.split()) / (text.count(" ") + 1)
