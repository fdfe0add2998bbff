"""A text cut into runs, each shaded by how likely its words are to be a machine's."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from semeval_c.decoding.boundary import Probabilities
from semeval_c.text.document import Document
from semeval_c.text.printable import printable

# The lower end of each shade but the first.
SHADES = (0.05, 0.35, 0.65, 0.95)


@dataclass(frozen=True)
class Run:
    """`predicted` and `true` say that a boundary of that kind falls just before it."""

    text: str
    shade: int
    predicted: bool
    true: bool


def runs(document: Document, p_machine: Probabilities, label: int | None) -> list[Run]:
    """Their texts add up to the document's. The last is empty, and carries a boundary at the very end."""
    shades = [*np.digitize(p_machine, SHADES).tolist(), 0]
    marks = sorted({document.n_words, *(word for word in (label, document.label) if word is not None)})

    def look(word: int) -> tuple[int, int]:
        return shades[word], sum(mark <= word for mark in marks)

    results = []
    for (shade, _), group in groupby(range(document.n_words + 1), look):
        words = list(group)
        text = document.text[document.word_to_char(words[0]) : document.word_to_char(words[-1] + 1)]
        results.append(Run(printable(text), shade, words[0] == label, words[0] == document.label))
    return results
