"""The one answer for a text, decoded from a model's estimate and its calibration."""

import math
from dataclasses import asdict, dataclass, field
from functools import cached_property
from html import escape
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from semeval_c.decoding.boundary import COVERAGE, Estimate, Probabilities, by_sentence, given_machine, median, quantile
from semeval_c.decoding.calibration import Calibration
from semeval_c.decoding.chain import Chain, passages
from semeval_c.text import verdict
from semeval_c.text.document import Document
from semeval_c.text.printable import printable
from semeval_c.text.prose import Prose, read_prose
from semeval_c.text.view import View

HEADLINES = {"machine": "Evidence of machine text", "none": "No machine text found", "undecided": "Undecided"}
_MARK = "background: #ffc878; color: #1d2329"
NO_HUMAN_TEXTS = "This model was never checked on all-human texts, and may find machine text in any of them."
NO_INTERVALS = "This model's intervals were never calibrated, and may hold far fewer than 90% of boundaries."


@dataclass(frozen=True)
class Span:
    """A passage or a sentence, in words and in characters, each end excluded. `p` is its words' mean probability."""

    start: int
    end: int
    start_char: int
    end_char: int
    p: float


@dataclass(frozen=True)
class Prediction:
    """The answer for one text.

    `machine_found` says whether the evidence for any machine text passes the model's threshold. `label` and its 90%
    `interval` place the first machine word if there is one, and the first of `spans` starts there.
    """

    label: int
    interval: tuple[int, int]
    p_all_human: float
    machine_found: bool
    document: Document = field(repr=False)
    # What the model read and said of it, and the calibrated distribution and the label in the words read.
    view: View = field(repr=False, compare=False)
    estimate: Estimate = field(repr=False, compare=False)
    calibration: Calibration = field(repr=False, compare=False)
    read_probabilities: Probabilities = field(repr=False, compare=False)
    read_label: int = field(repr=False, compare=False)

    @property
    def probabilities(self) -> Probabilities:
        """Of each of the document's `n + 1` boundaries."""
        return np.bincount(self.view.words, self.read_probabilities).astype(np.float64)

    @property
    def char(self) -> int:
        return self.document.word_to_char(self.label)

    @property
    def sentence(self) -> int:
        return self.document.word_to_sentence(self.label)

    @property
    def likeliest_sentence(self) -> int:
        return int(by_sentence(self.document, given_machine(self.probabilities)).argmax())

    @cached_property
    def _from_label(self) -> Probabilities:
        """For each word read from the label on, its probability of being a machine's if a passage starts there."""
        if self.estimate.evidence is None or self.read_label == self.view.read.n_words:
            return np.ones(self.view.read.n_words - self.read_label)
        return (self.calibration.chain or Chain()).given_start(self.estimate, self.read_label)

    @cached_property
    def _p_read(self) -> Probabilities:
        """For each word read: that machine text has begun and, if the model knows passages, has not paused."""
        p = np.minimum(self.read_probabilities[:-1].cumsum(), 1.0)
        if self.calibration.chain:
            p[self.read_label :] *= self._from_label
        return p

    @property
    def p_machine(self) -> Probabilities:
        """Each word's probability of being a machine's."""
        words = np.zeros(self.document.n_words)
        np.maximum.at(words, self.view.words[:-1], self._p_read)
        return words

    @cached_property
    def prose(self) -> Prose:
        return self.view.prose or read_prose(self.document)

    @property
    def p_prose(self) -> Probabilities:
        """The same for each word of `prose`."""
        return self._p_read[np.searchsorted(self.view.chars[0], self.prose.starts, side="right") - 1]

    @cached_property
    def _runs(self) -> list[tuple[int, int]]:
        """The passages, in the words read. None reaches over what is not prose."""
        if not self.machine_found:
            return []
        runs = ((self.read_label + start, self.read_label + end) for start, end in passages(self._from_label))
        edges = ([start, *(word for word in self.view.breaks if start < word < end), end] for start, end in runs)
        return [run for some in edges for run in pairwise(some)]

    def _mean_p(self, start: int, end: int) -> float:
        return round(float(self._p_read[start:end].sum()) / max(end - start, 1), 4)

    @cached_property
    def spans(self) -> tuple[Span, ...]:
        """The machine passages; none unless `machine_found`."""
        view, spans = self.view, list[Span]()
        for start, end in self._runs:
            # A word of `text.split(" ")` may hold the end of one passage and the start of the next.
            first, last = max(int(view.words[start]), spans[-1].end if spans else 0), int(view.words[end - 1]) + 1
            chars = int(view.chars[0][start]), int(view.chars[1][end - 1])
            spans.append(Span(first, last, *chars, self._mean_p(start, end)))
        return tuple(spans)

    @cached_property
    def sentences(self) -> tuple[Span, ...]:
        """Every sentence. One with no word that was read has the probability 0."""
        edges, (starts, ends) = [*self.document.sentence_starts, self.document.n_words], View(self.document).chars
        read = np.searchsorted(self.view.words[:-1], edges).tolist()
        return tuple(
            Span(start, end, int(starts[start]), int(ends[end - 1]), self._mean_p(*own))
            for (start, end), own in zip(pairwise(edges), pairwise(read), strict=True)
        )

    @property
    def machine_share(self) -> float:
        return sum(end - start for start, end in self._runs) / self.view.read.n_words

    @cached_property
    def undecided(self) -> str | None:
        """Why there is no verdict on this text, if there is none."""
        unchecked = None if self.calibration.human_odds else NO_HUMAN_TEXTS
        unread = None if self.machine_found else verdict.partly_read(self.prose)
        return verdict.cannot_judge(self.prose) or unchecked or unread

    @property
    def verdict(self) -> Literal["machine", "none", "undecided"]:
        return "undecided" if self.undecided else "machine" if self.machine_found else "none"

    @cached_property
    def warnings(self) -> list[str]:
        of_model = {NO_HUMAN_TEXTS: self.calibration.human_odds, NO_INTERVALS: self.calibration.has_intervals}
        unmeasured = [warning for warning, measured in of_model.items() if not measured]
        return [*verdict.warnings(self.prose), *unmeasured, *_readers_warnings(self.document)]

    def details(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "char": self.char,
            "sentence": self.sentence,
            "interval": list(self.interval),
            "interval_calibrated": self.calibration.has_intervals,
            "p_all_human": _significant(self.p_all_human),
            "machine_found": self.machine_found,
            "spans": [asdict(span) for span in self.spans],
            "sentences": [asdict(span) for span in self.sentences],
            "machine_share": round(self.machine_share, 4),
            "verdict": self.verdict,
            "warnings": self.warnings,
        }

    def _repr_html_(self) -> str:
        """For a notebook. The classes keep it from setting the text between two dollar signs as a formula."""
        text, marked, done = self.document.text, "", 0
        for span in self.spans:
            marked += f'{escape(text[done : span.start_char])}<mark style="{_MARK}" title="{span.p:.0%} machine">'
            marked += f"{escape(text[span.start_char : span.end_char])}</mark>"
            done = span.end_char
        placed = f": label {self.label}, {COVERAGE:.0%} interval {self.interval[0]} to {self.interval[1]}"
        truth = "" if self.document.label is None else f"; the true label is {self.document.label}"
        return printable(
            f"<p><b>{HEADLINES[self.verdict]}</b>{placed * self.machine_found}{truth}.</p>"
            '<div class="tex2jax_ignore mathjax_ignore">'
            f'<div dir="auto" style="white-space: pre-wrap; max-width: 52rem">{marked}{escape(text[done:])}</div>'
            f"{''.join(f'<p><small>{escape(warning)}</small></p>' for warning in self.warnings)}</div>"
        )


def _readers_warnings(document: Document) -> list[str]:
    """A reader gives a tuple. A list is a JSON row's own field, which means something else."""
    return list(given) if isinstance(given := document.fields.get("warnings"), tuple) else []


def _significant(chance: float) -> float:
    """To six digits of its distance from 0 or 1, so that sure answers keep their order."""
    return round(chance, 5 - math.floor(math.log10(min(chance, 1 - chance) or 1)))


def decode(text: Document | View, estimate: Estimate, calibration: Calibration) -> Prediction:
    """Whether there is machine text, and where it starts. The passages follow from those, when they are asked for."""
    view = text if isinstance(text, View) else View(text)
    read = calibration.distribution(estimate)
    found = float(read[-1]) < calibration.threshold and bool(view.read.text.strip())
    # A model that never saw an all-human text gives no verdict in any case, and answers the competition's question.
    if found and calibration.human_odds:
        found = not verdict.cannot_judge(view.prose or read_prose(view.document))
    where, tail = given_machine(read), calibration.tail_of(estimate)
    start = median(read) if estimate.label is None else estimate.label
    label, low, high = view.words[[start, quantile(where, tail), quantile(where, 1 - tail)]].tolist()
    interval = min(low, label), max(high, label)
    return Prediction(label, interval, float(read[-1]), found, view.document, view, estimate, calibration, read, start)
