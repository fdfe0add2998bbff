"""Data augmentation for labelled texts: splicing, whitespace flattening, typing errors and changes of form.

Training and the corpus both splice texts with these functions. None of them brings in text from another source,
so a model that is trained on their results can stay on the `official` track.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from random import Random
from string import ascii_lowercase
from typing import NamedTuple

from semeval_c.text.document import Document

# Each text gets typing errors in a share of its words drawn from this range: from a careful typist to a hasty one.
_TYPO_RATES = (0.03, 0.2)
# An error in a shorter word too often makes another real word.
_MIN_TYPO_LETTERS = 4

# Each change of form is a pattern, and what replaces a match. `text/prose/form.py` undoes a few of these before a
# model reads a text, but only where they are a habit of it. The rest a model must learn to ignore.
_SENTENCE = r"[^.!?]+"
_FULL_STOP = r"(?<=[a-z])\.(?= |\Z)"
_SURNAMES = ("Brown", "Chen", "Garcia et al.", "Khan", "Lee and Novak", "Okafor", "Smith et al.")
_FORM_CHANGES: dict[str, tuple[str, Callable[[str, Random], str]]] = {
    "lower case": (_SENTENCE, lambda sentence, _: sentence.lower()),
    "upper case": (_SENTENCE, lambda sentence, _: sentence.upper()),
    "title case": (r"(?<!\S)[a-z]", lambda letter, _: letter.upper()),
    "space before punctuation": (r"(?<=\w)[.,;:!?)](?= |\Z)", lambda mark, _: f" {mark}"),
    "no space after punctuation": (r"(?<=[a-z][.,;:!?]) (?=\w)", lambda *_: ""),
    "no punctuation": (r"(?<=\w)[.,;:](?= |\Z)", lambda *_: ""),
    "dash as comma": (r"(?<=\w)(?: [-–—] |—|--)(?=\w)", lambda *_: ", "),
    "dash as hyphen": (r"(?<=\w)(?: [-–—] |—|--)(?=\w)", lambda *_: "-"),
    "comma as dash": (r"(?<=\w)[,;](?= |\Z)", lambda *_: " -"),
    "single quote marks": (r'["“”]', lambda *_: "'"),
    "no quote marks": (r"[\"“”]|(?<=\w)['’](?=\w)", lambda *_: ""),
    "numbered citations": (
        _FULL_STOP,
        lambda _, rng: rng.choice([" [{}].", " ({}).", ".{}"]).format(rng.randint(1, 40)),
    ),
    "author-year citations": (_FULL_STOP, lambda _, rng: f" ({rng.choice(_SURNAMES)}, {rng.randint(1970, 2025)})."),
}
# The share of a pattern's matches that change: from a slip to a habit, which is the commoner.
_FORM_CHANGE_RATES = (0.1, 0.4, 1.0, 1.0)


class Segment(NamedTuple):
    """A run of words by one author."""

    words: Sequence[str]
    machine: bool = False


def concatenate(segments: Iterable[Segment]) -> tuple[list[str], list[list[int]]]:
    """Return the segments' words, and the `[start, end]` word indexes of each machine-written span.

    Machine segments that touch become one span.
    """
    words: list[str] = []
    spans: list[list[int]] = []
    for segment in segments:
        start = len(words)
        words += segment.words
        if not (segment.machine and segment.words):
            continue
        if spans and spans[-1][1] == start:
            spans[-1][1] = len(words)
        else:
            spans.append([start, len(words)])
    return words, spans


def splice_points(human_end: int, machine_start: int, machine_end: int, rng: Random) -> tuple[int, int]:
    """Draw where a splice leaves one text's human opening, and where it enters another's machine span.

    The indexes may count words, characters or sentences. At least the later half of the machine span is kept.
    Half of the points stay at the source's real boundary, because the words round one have marks of their own.
    """
    leave_at = rng.choice([human_end, rng.randint(0, human_end)])
    enter_at = rng.choice([machine_start, rng.randint(machine_start, (machine_start + machine_end) // 2)])
    return leave_at, enter_at


def join(human: Sequence[str], machine: Sequence[str], like: Document) -> Document:
    """Return the labelled text of these human words and then these machine words, with the id and group of `like`."""
    words, spans = concatenate([Segment(human), Segment(machine, machine=True)])
    return like.rewritten(" ".join(words), spans)


def flatten(document: Document) -> Document:
    """Return the text with each run of whitespace made one space, and its label moved to match."""
    human = " ".join(document.words[: document.gold])
    machine = " ".join(document.words[document.gold :])
    return join(human.split(), machine.split(), document)


def _mistype(word: str, rng: Random) -> str:
    """Return the word with one letter dropped, doubled, swapped with the next, or replaced."""
    char = rng.randrange(len(word) - 1)
    first, second = word[char], word[char + 1]
    mistyped = rng.choice([second, first * 2 + second, second + first, rng.choice(ascii_lowercase) + second])
    return word[:char] + mistyped + word[char + 2 :]


def with_typos(document: Document, rng: Random) -> Document:
    """Return the text with typing errors in some words. No word is added or lost, so its labels still hold."""
    typo_rate = rng.uniform(*_TYPO_RATES)
    words = list(document.words)
    for index, word in enumerate(words):
        if len(word) >= _MIN_TYPO_LETTERS and word.isalpha() and rng.random() < typo_rate:
            words[index] = _mistype(word, rng)
    return replace(document, text=" ".join(words), fields={**document.fields, "group": document.group})


def with_form_changed(document: Document, rng: Random) -> Document:
    """Return the text with one change of case, spacing, punctuation or citation marks, and its spans moved to match.

    Both authors' words get the same change at the same rate, so that it says nothing of who wrote them.
    """
    applicable = [change for change in _FORM_CHANGES.values() if re.search(change[0], document.text)]
    if not applicable:
        return document
    pattern, replacement = rng.choice(applicable)
    rate = rng.choice(_FORM_CHANGE_RATES)

    def change(match: re.Match[str]) -> str:
        return replacement(match[0], rng) if rng.random() < rate else match[0]

    # These word indexes part the text into segments that are by the human and by the machine in turn.
    switches = [0, *(edge for span in document.spans for edge in span), document.n_words]
    segments = []
    for index, (start, end) in enumerate(pairwise(switches)):
        if start < end:
            text = re.sub(pattern, change, " ".join(document.words[start:end]))
            segments.append(Segment(text.split(" "), machine=index % 2 == 1))
    words, spans = concatenate(segments)
    return document.rewritten(" ".join(words), spans)
