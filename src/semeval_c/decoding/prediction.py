"""The answer for one text, drawn from a model's estimate and its calibration."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from semeval_c.decoding.boundary import (
    Calibration,
    Chain,
    Estimate,
    Probabilities,
    by_sentence,
    given_machine,
    median,
    quantile,
)
from semeval_c.decoding.chain import Path, chain_human_odds, passages
from semeval_c.text import verdict
from semeval_c.text.document import Document
from semeval_c.text.prose import Prose, read_prose
from semeval_c.text.view import View

NO_HUMAN_TEXTS = "This model was never checked on all-human texts, and may find machine text in any of them."


@dataclass(frozen=True)
class Span:
    """A machine passage, in words and in characters, each end excluded. `p` is its words' mean probability."""

    start: int
    end: int
    start_char: int
    end_char: int
    p: float


@dataclass(frozen=True)
class Reading:
    """What a model read of a text, and made of it."""

    view: View
    estimate: Estimate
    calibration: Calibration


@dataclass(frozen=True)
class Prediction:
    """The answer for one text.

    *Where* and *whether* are separate: `label` and its 90% `interval` place the one boundary if there is
    machine text, and `machine_found` says whether the evidence for any passes the model's threshold.
    """

    label: int
    interval: tuple[int, int]
    p_all_human: float
    machine_found: bool
    document: Document = field(repr=False)
    probabilities: Probabilities = field(repr=False, compare=False)
    given_reading: Reading | None = field(default=None, repr=False, compare=False)

    @cached_property
    def reading(self) -> Reading:
        return self.given_reading or Reading(View(self.document), Estimate(self.probabilities), Calibration())

    @property
    def char(self) -> int:
        return self.document.word_to_char(self.label)

    @property
    def sentence(self) -> int:
        return self.document.word_to_sentence(self.label)

    @property
    def likeliest_sentence(self) -> int:
        return int(by_sentence(self.document, given_machine(self.probabilities)).argmax())

    @property
    def _after_boundary(self) -> Probabilities:
        return np.minimum(self.probabilities[:-1].cumsum(), 1.0)

    @cached_property
    def _p_read(self) -> Probabilities:
        """The probability of being a machine's, for each word that the model read."""
        reading = self.reading
        if reading.estimate.evidence is None:
            return self._after_boundary[reading.view.words[:-1]]
        return Path.of(reading.estimate, reading.calibration.chain or Chain()).p_machine()

    @property
    def p_machine(self) -> Probabilities:
        """Each word's probability of being a machine's."""
        if self.reading.calibration.chain is None:
            return self._after_boundary
        words = np.zeros(self.document.n_words)
        np.maximum.at(words, self.reading.view.words[:-1], self._p_read)
        return words

    @cached_property
    def prose(self) -> Prose:
        return self.reading.view.prose or read_prose(self.document)

    @property
    def p_prose(self) -> Probabilities:
        """The same for each word of `prose`."""
        return self._p_read[np.searchsorted(self.reading.view.chars[0], self.prose.starts, side="right") - 1]

    @cached_property
    def _runs(self) -> list[tuple[int, int]]:
        """The passages, in the words that the model read. None reaches over what is not prose."""
        view = self.reading.view
        if not self.machine_found:
            return []
        runs = passages(self._p_read) if self.reading.estimate.evidence is not None else []
        runs = runs or [(int(np.searchsorted(view.words, self.label)), view.read.n_words)]
        edges = ([start, *(word for word in view.breaks if start < word < end), end] for start, end in runs)
        return [(start, end) for some in edges for start, end in pairwise(some) if start < end]

    @cached_property
    def spans(self) -> tuple[Span, ...]:
        """The machine passages; none unless `machine_found`."""
        view, spans = self.reading.view, list[Span]()
        for start, end in self._runs:
            # A word of `text.split(" ")` may hold the end of one passage and the start of the next.
            first, last = max(int(view.words[start]), spans[-1].end if spans else 0), int(view.words[end - 1]) + 1
            chars = int(view.chars[0][start]), int(view.chars[1][end - 1])
            spans.append(Span(first, last, *chars, round(float(self._p_read[start:end].mean()), 4)))
        return tuple(spans)

    @property
    def machine_share(self) -> float:
        return sum(end - start for start, end in self._runs) / self.reading.view.read.n_words

    @cached_property
    def undecided(self) -> str | None:
        """Why `machine_found` is not to be relied on for this text, if it is not."""
        return verdict.undecided(self.prose) or (None if self.reading.calibration.human_odds else NO_HUMAN_TEXTS)

    @property
    def verdict(self) -> Literal["machine", "none", "undecided"]:
        return "undecided" if self.undecided else "machine" if self.machine_found else "none"

    @cached_property
    def warnings(self) -> list[str]:
        return verdict.warnings(self.prose) + [NO_HUMAN_TEXTS] * (self.reading.calibration.human_odds is None)

    def details(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "char": self.char,
            "sentence": self.sentence,
            "interval": list(self.interval),
            "p_all_human": round(self.p_all_human, 4),
            "machine_found": self.machine_found,
            "spans": [asdict(span) for span in self.spans],
            "machine_share": round(self.machine_share, 4),
            "verdict": self.verdict,
            "warnings": self.warnings,
        }

    def _repr_html_(self) -> str:
        from semeval_c.evaluation.report.notebook import prediction_html

        return prediction_html(self)


def decide(text: Document | View, estimate: Estimate, calibration: Calibration) -> Prediction:
    view = text if isinstance(text, View) else View(text)
    odds = chain_human_odds(estimate, calibration.chain) if calibration.chain else None
    read = calibration.apply(estimate.probabilities, odds)
    where = given_machine(read)
    label = median(read) if estimate.label is None else estimate.label
    low, high = min(quantile(where, calibration.tail), label), max(quantile(where, 1 - calibration.tail), label)
    label, low, high = view.words[[label, low, high]].tolist()
    found = float(read[-1]) < calibration.threshold and bool(view.read.text.strip())
    probabilities = np.bincount(view.words, read).astype(np.float64)
    reading = Reading(view, estimate, calibration)
    return Prediction(label, (low, high), float(read[-1]), found, view.document, probabilities, reading)
