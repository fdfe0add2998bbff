"""The perturbations of `compare --perturb`, which test robustness with adversarial attacks and with changes of form.

`typos`, `homoglyphs` and `zero-width` are attacks, so they touch only the machine's words, as someone evading detection
would. In an all-human text they touch every word, which shows whether they raise false positives. `lowercase` and
`whitespace` touch the whole text, since in one part alone they would give the boundary away.

A model reads the perturbed text, and its prediction is mapped back to the clean text's word indexes. So the gold labels
and sentences are the clean text's, and errors are in the same unit even where words were split or added.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random

from semeval_c.evaluation.answers import Answer, Spans
from semeval_c.files.writing import digest
from semeval_c.text.augment import with_typos
from semeval_c.text.document import Document

# Latin letters, and the Cyrillic ones that common fonts draw the same.
_CYRILLIC = str.maketrans(
    "aceijopsxyABCEHKMOPTX",
    "\u0430\u0441\u0435\u0456\u0458\u043e\u0440\u0455\u0445\u0443"
    "\u0410\u0412\u0421\u0415\u041d\u041a\u041c\u041e\u0420\u0422\u0425",
)
_ZERO_WIDTH_SPACE = "\u200b"
# Enough to put a double space near any boundary, so that a system cannot take one for its sign.
_DOUBLE_SPACE_SHARE = 0.1

# For each word of a clean text, the words that stand in its place: mostly one, but `whitespace` may give none or more.
Replacements = list[list[str]]


def _attack(document: Document, attacked_words: Sequence[str]) -> Replacements:
    """Take the attacked spelling of each machine word, or of every word if the text is all human."""
    words = zip(document.words, attacked_words, document.machine_words, strict=True)
    return [[attacked if is_machine or document.all_human else clean] for clean, attacked, is_machine in words]


def _typos(document: Document, rng: Random) -> Replacements:
    return _attack(document, with_typos(document, rng).words)


def _homoglyphs(document: Document, rng: Random) -> Replacements:
    return _attack(document, document.text.translate(_CYRILLIC).split(" "))


def _with_zero_width_space(word: str, rng: Random) -> str:
    """Return the word with a zero-width space between two of its letters, if it has two in a row."""
    chars = [char for char in range(1, len(word)) if word[char - 1 : char + 1].isalpha()]
    if not chars:
        return word
    char = rng.choice(chars)
    return word[:char] + _ZERO_WIDTH_SPACE + word[char:]


def _zero_width(document: Document, rng: Random) -> Replacements:
    return _attack(document, [_with_zero_width_space(word, rng) for word in document.words])


def _lowercase(document: Document, rng: Random) -> Replacements:
    return [[word.lower()] for word in document.words]


def _whitespace(document: Document, rng: Random) -> Replacements:
    """Make each run of whitespace, line breaks included, one space; then double some spaces at random."""
    replacements = [word.split() for word in document.words]
    for words in replacements[1:]:
        if words and rng.random() < _DOUBLE_SPACE_SHARE:
            words.insert(0, "")  # An empty word is a second space.
    return replacements


PERTURBATIONS: dict[str, Callable[[Document, Random], Replacements]] = {
    "typos": _typos,
    "homoglyphs": _homoglyphs,
    "zero-width": _zero_width,
    "lowercase": _lowercase,
    "whitespace": _whitespace,
}


@dataclass(frozen=True)
class PerturbedText:
    """A perturbed copy of a text, without labels.

    `clean_words` has shape (words + 1,): for each boundary of the copy, the clean text's word index.
    """

    document: Document
    clean_words: Sequence[int]

    def _clean_pairs(self, pairs: Spans) -> Spans:
        return [(self.clean_words[start], self.clean_words[end]) for start, end in pairs]

    def in_clean_words(self, answer: Answer) -> Answer:
        """Return a prediction for the copy with its positions as word indexes of the clean text."""
        return replace(
            answer,
            label=self.clean_words[answer.label],
            spans=None if answer.spans is None else self._clean_pairs(answer.spans),
            interval=None if answer.interval is None else self._clean_pairs([answer.interval])[0],
            central_intervals=self._clean_pairs(answer.central_intervals),
        )


def perturb(document: Document, perturbation: str) -> PerturbedText:
    """Return a perturbed copy of a labelled text. It is seeded by the text, so no other text or option changes it."""
    replacements = PERTURBATIONS[perturbation](document, Random(digest(perturbation, document.text)))
    words = []
    clean_words = []
    for clean_word, new_words in enumerate(replacements):
        words += new_words
        clean_words += [clean_word] * len(new_words)
    # A text of only whitespace has lost all its words, and an empty text still has one.
    return PerturbedText(Document(" ".join(words), document.id), [*(clean_words or [0]), document.n_words])
