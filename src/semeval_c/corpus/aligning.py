"""Finds which words of a model's version are the model's, and which it copied from the human original.

This is where the paired sources' labels come from. The two texts are aligned by greedy longest matches, seeded with
shared word 5-grams. A continuation's boundary is where its copy of the prompt ends.
"""

import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from semeval_c.corpus.cleaning import before_remark, clean, without_preface
from semeval_c.corpus.records import Record, Version
from semeval_c.text.document import Document

# About a sentence. A shorter machine span is too little to find.
MIN_MACHINE_WORDS = 20
# Fewer shared words at the start could be chance, or a title.
_MIN_PROMPT_WORDS = 8
# A match of this length is a sign of copying, though it may be a stock phrase.
_SEED_WORDS = 5
# A match of this length is copied, wherever it stands.
_COPIED_WORDS = 11
# How far a model may stray from its prompt, by an edit or by a title, and still be repeating it.
_EDIT_WORDS = 12
_TITLE_WORDS = 40
# A version with more of its words in matches is a light edit, and no machine text.
_MAX_COPIED_SHARE = 0.3
# A version with a smaller share of Latin-script words is code, numbers or another language.
_MIN_LATIN_SHARE = 0.75
_NOT_SPELLING = re.compile(r"[^\w ]")
_SENTENCE_END = re.compile(r"[.!?][\"')\]]*$")
_LATIN_WORD = re.compile(r"[A-Za-z]{2}\S*")


class _Match(NamedTuple):
    """A run of words that both texts have. `human_end` is a word index in the original; the others, in the version."""

    start: int
    end: int
    human_end: int

    @property
    def length(self) -> int:
        return self.end - self.start

    @property
    def human_start(self) -> int:
        return self.human_end - self.length


class Alignment(NamedTuple):
    """The result of aligning one version with its original: `machine` holds the words that the model itself wrote."""

    machine: Document
    version: Version
    # If they continue the original, how many of its words come before them. Otherwise 0.
    boundary: int = 0

    @property
    def whole_sentences(self) -> Document:
        """The machine's words, less the first sentence of a continuation, which a person began."""
        cuts = sentence_cuts(self.machine)
        start = cuts[1] if self.boundary and len(cuts) > 1 else 0
        return Document(" ".join(self.machine.words[start:]))


def normalized_words(text: str) -> list[str]:
    """Return each word of `text.split(" ")` in lower case and without punctuation, at the same index."""
    return _NOT_SPELLING.sub("", text.lower()).split(" ")


def sentence_cuts(document: Document) -> list[int]:
    """Return the word at which each sentence starts, and the text's end unless that is in mid-sentence."""
    cuts = list(document.sentence_starts)
    if _SENTENCE_END.search(document.text[-8:]):
        cuts.append(document.n_words)
    return cuts


def _find_matches(human: Sequence[str], version: Sequence[str]) -> Iterator[_Match]:
    """Yield the runs of the version's words that the original has too, left to right, each as long as it can be."""
    seed_starts: dict[tuple[str, ...], list[int]] = {}
    for word in range(len(human) - _SEED_WORDS + 1):
        seed_starts.setdefault(tuple(human[word : word + _SEED_WORDS]), []).append(word)

    def extend(start: int, human_word: int) -> _Match:
        end = start
        while end < len(version) and human_word < len(human) and version[end] == human[human_word]:
            end += 1
            human_word += 1
        return _Match(start, end, human_word)

    start = 0
    while start < len(version):
        human_starts = seed_starts.get(tuple(version[start : start + _SEED_WORDS]))
        if human_starts:
            longest = max((extend(start, word) for word in human_starts), key=lambda match: match.end)
            yield longest
            start = longest.end
        else:
            start += 1


def _end_of_prompt(matches: Sequence[_Match]) -> _Match | None:
    """Return the last match in the model's copy of its prompt, which it may edit, begin again, or carry too far."""
    if not matches or matches[0].start > _TITLE_WORDS or matches[0].human_start > _TITLE_WORDS:
        return None
    last = matches[0]
    for match in matches[1:]:
        gap = match.start - last.end
        human_gap = match.human_start - last.human_end
        goes_on = gap <= _EDIT_WORDS and human_gap <= _EDIT_WORDS and last.human_end <= match.human_end
        begins_again = gap <= _TITLE_WORDS and match.human_start <= 2 and match.length >= _MIN_PROMPT_WORDS
        if goes_on or begins_again:
            last = match
    return last if last.human_end >= _MIN_PROMPT_WORDS else None


def _machine_text(
    words: Sequence[str], start: int, matches: Sequence[_Match], cut_short: bool = False
) -> Document | None:
    """Return the whole sentences from `start` to the first long copy or remark, if they are prose and mostly new.

    cut_short: whether to keep a broken last sentence too.
    """
    copy_starts = (match.start for match in matches if match.start >= start and match.length >= _COPIED_WORDS)
    document = Document(before_remark(" ".join(words[start : next(copy_starts, len(words))])))
    length = document.n_words if cut_short else sentence_cuts(document)[-1]
    copied = sum(match.length for match in matches if start <= match.start < start + length)
    if length < MIN_MACHINE_WORDS or copied > _MAX_COPIED_SHARE * length:
        return None
    text = " ".join(document.words[:length])
    return Document(text) if len(_LATIN_WORD.findall(text)) >= _MIN_LATIN_SHARE * length else None


def align(human: Document, version: Version) -> Alignment | None:
    """Return the model's words in a version of `human`, or None if too few of them are the model's."""
    original = normalized_words(human.text)
    if version.relation == "continuation":
        text = clean(version.text)
        words = text.split(" ")
        matches = list(_find_matches(original, normalized_words(text)))
        if prompt := _end_of_prompt(matches):
            start, boundary = prompt.end, prompt.human_end
            # The boundary is the first word that differs, if only in its punctuation.
            if words[start - 1] != human.words[boundary - 1]:
                start, boundary = start - 1, boundary - 1
            machine = _machine_text(words, start, matches, version.cut_short)
            # A copy that reaches the end of the original may go on with human words that we do not have.
            return Alignment(machine, version, boundary) if machine and prompt.human_end < human.n_words else None
        # A chat model may answer afresh, but a base model's text that lacks the prompt cannot be labelled.
        if "base_model" in version.fields:
            return None
    text = clean(without_preface(version.text))
    machine = _machine_text(text.split(" "), 0, list(_find_matches(original, normalized_words(text))))
    return Alignment(machine, version) if machine else None


def aligned_versions(record: Record, rng: Random) -> Iterator[Alignment]:
    """Yield a record's usable versions in a random order. Each is aligned only when it is asked for."""
    for version in rng.sample(record.versions, len(record.versions)):
        if alignment := align(record.document, version):
            yield alignment
