"""A text cut into runs, each shaded by how likely its words are to be a machine's."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
from rich.text import Text

from semeval_c.boundary import Probabilities
from semeval_c.prediction import Prediction
from semeval_c.report.tables import printable
from semeval_c.text.document import Document

# The lower end of each shade but the first.
SHADES = (0.05, 0.35, 0.65, 0.95)
MARK = "▶"
_STYLES = ("", "black on #fff3d6", "black on #ffe0a3", "black on #ffc878", "black on #ffab57")


@dataclass(frozen=True)
class Run:
    """`predicted` and `true` say that a boundary of that kind falls just before it."""

    text: str
    shade: int
    in_interval: bool
    predicted: bool
    true: bool


def runs(
    document: Document, p_machine: Probabilities, label: int | None, interval: tuple[int, int] = (0, 0)
) -> list[Run]:
    """Their texts add up to the document's. The last is empty, and carries a boundary at the very end."""
    shades = [*np.digitize(p_machine, SHADES).tolist(), 0]
    low, high = interval
    marks = sorted({document.n_words, *(word for word in (label, document.label) if word is not None)})

    def look(word: int) -> tuple[int, bool, int]:
        return shades[word], low <= word < high, sum(mark <= word for mark in marks)

    results = []
    for (shade, inside, _), group in groupby(range(document.n_words + 1), look):
        words = list(group)
        text = document.text[document.word_to_char(words[0]) : document.word_to_char(words[-1] + 1)]
        results.append(Run(printable(text), shade, inside, words[0] == label, words[0] == document.label))
    return results


def prediction_runs(prediction: Prediction) -> list[Run]:
    """Nothing is marked unless machine text was found: a colour would read as an accusation."""
    document = prediction.document
    if not prediction.machine_found:
        return runs(document, np.zeros(document.n_words), None)
    return runs(document, prediction.p_machine, prediction.label, prediction.interval)


def for_terminal(parts: list[Run]) -> Text:
    text = Text()
    for run in parts:
        text.append(f"{MARK} " * run.predicted, "bold")
        text.append(run.text, _STYLES[run.shade] + " underline" * run.in_interval)
    return text
