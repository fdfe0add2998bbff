"""Which words of a machine's version are its own, and which are copied from the original."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from semeval_c.corpus.cleaning import before_remark, clean, without_preface
from semeval_c.corpus.originals import Version
from semeval_c.text.document import Document

MIN_MACHINE_WORDS = 20
_MIN_PROMPT_WORDS = 8
# A shared run of the first length is a sign of copying; one of the second is copied, wherever it stands.
_RUN_WORDS, _COPIED_WORDS = 5, 11
# How far a model may stray from its prompt, by an edit or by a title, and still be repeating it.
_EDIT_WORDS, _TITLE_WORDS = 12, 40
_MAX_COPIED_SHARE = 0.3
_NOT_SPELLING = re.compile(r"[^\w ]")
_SENTENCE_END = re.compile(r"[.!?][\"')\]]*$")
_LATIN_WORD = re.compile(r"[A-Za-z]{2}\S*")


class _Run(NamedTuple):
    start: int
    end: int
    human_end: int

    @property
    def length(self) -> int:
        return self.end - self.start


@dataclass(frozen=True)
class Written:
    """A machine's own words. If they carry on from the original, `joint` is how many of its words come first."""

    document: Document
    version: Version
    joint: int | None = None

    @property
    def sentences(self) -> Document:
        """Its words less the first sentence of a continuation, which a human began."""
        first = 0 if self.joint is None else sentence_cuts(self.document)[:2][-1]
        return Document(" ".join(self.document.words[first:]))


def spellings(text: str) -> list[str]:
    """Each word without its case and punctuation."""
    return _NOT_SPELLING.sub("", text.lower()).split(" ")


def sentence_cuts(document: Document) -> list[int]:
    """Where each sentence starts, and the text's end unless that is in mid-sentence."""
    return [*document.sentence_starts, *[document.n_words] * bool(_SENTENCE_END.search(document.text[-8:]))]


def _shared_runs(human: Sequence[str], machine: Sequence[str]) -> Iterator[_Run]:
    places: dict[tuple[str, ...], list[int]] = {}
    for word in range(len(human) - _RUN_WORDS + 1):
        places.setdefault(tuple(human[word : word + _RUN_WORDS]), []).append(word)

    def extend(start: int, word: int) -> _Run:
        end = start
        while end < len(machine) and word < len(human) and machine[end] == human[word]:
            end, word = end + 1, word + 1
        return _Run(start, end, word)

    start = 0
    while start < len(machine):
        found = places.get(tuple(machine[start : start + _RUN_WORDS]), [])
        if run := max((extend(start, word) for word in found), key=lambda run: run.end, default=None):
            yield run
        start = run.end if run else start + 1


def _end_of_prompt(runs: Sequence[_Run]) -> _Run | None:
    """The last run of the model's copy of its prompt, which it may edit, begin again, or carry too far."""
    if not runs or runs[0].start > _TITLE_WORDS or runs[0].human_end - runs[0].length > _TITLE_WORDS:
        return None
    last = runs[0]
    for run in runs[1:]:
        gap, human_start = run.start - last.end, run.human_end - run.length
        goes_on = gap <= _EDIT_WORDS and last.human_end <= run.human_end and human_start - last.human_end <= _EDIT_WORDS
        if goes_on or (gap <= _TITLE_WORDS and human_start <= 2 and run.length >= _MIN_PROMPT_WORDS):
            last = run
    return last if last.human_end >= _MIN_PROMPT_WORDS else None


def _own_words(words: Sequence[str], start: int, runs: Sequence[_Run], cut_short: bool = False) -> Document | None:
    """The whole sentences from `start` to the first long copy or remark, if they are prose and mostly new."""
    end = next((run.start for run in runs if run.start >= start and run.length >= _COPIED_WORDS), len(words))
    document = Document(before_remark(" ".join(words[start:end])))
    length = document.n_words if cut_short else sentence_cuts(document)[-1]
    copied = sum(run.length for run in runs if start <= run.start < start + length)
    text = " ".join(document.words[:length])
    if length < MIN_MACHINE_WORDS or copied > _MAX_COPIED_SHARE * length:
        return None
    return Document(text) if len(_LATIN_WORD.findall(text)) >= 0.75 * length else None


def align(human: Document, version: Version) -> Written | None:
    """None if too little of the version is the machine's own."""
    original = spellings(human.text)
    if version.kind == "continuation":
        text = clean(version.text)
        words, runs = text.split(" "), list(_shared_runs(original, spellings(text)))
        if prompt := _end_of_prompt(runs):
            # The boundary is the first word that differs, if only in its punctuation.
            back = words[prompt.end - 1] != human.words[prompt.human_end - 1]
            own = _own_words(words, prompt.end - back, runs, version.cut_short)
            # A copy that reaches the end of the original may go on with human words that we do not have.
            return Written(own, version, prompt.human_end - back) if own and prompt.human_end < human.n_words else None
        if version.base_model:
            return None
    text = clean(without_preface(version.text))
    own = _own_words(text.split(" "), 0, list(_shared_runs(original, spellings(text))))
    return Written(own, version) if own else None
