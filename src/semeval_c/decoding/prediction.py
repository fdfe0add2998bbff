"""Turns a model's `Estimate` and its `Calibration` into the `Prediction` that users see. It is decoding's last step.

- Detection: there is machine text if the calibrated probability of an all-human text is below the model's threshold.
- Localization: the boundary is the posterior median, which minimises the expected absolute error, unless the model
  chose one itself. Its prediction interval is equal-tailed.
- Spans: these come from the CRF's posterior marginals given that boundary, and are computed only when asked for.

A model may read only a document's prose. Names with `read` count the words that it read; all others count the
document's words, as `text.split(" ")` gives them. `View` maps the first to the second.
"""

import math
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from semeval_c.decoding.boundary import COVERAGE, Estimate, Probabilities, by_sentence, given_machine, median, quantile
from semeval_c.decoding.calibration import Calibration
from semeval_c.decoding.notebook import prediction_html
from semeval_c.decoding.span_decoder import SpanDecoder, machine_spans
from semeval_c.text.document import Document
from semeval_c.text.prose import verdict
from semeval_c.text.prose.extraction import Prose, read_prose
from semeval_c.text.prose.view import View

HEADLINES = {"machine": "Evidence of machine text", "none": "No machine text found", "undecided": "Undecided"}
NO_HUMAN_TEXTS = "This model was never checked on all-human texts, and may find machine text in any of them."
NO_INTERVALS = "This model's intervals were never calibrated, and may hold far fewer than 90% of boundaries."


@dataclass(frozen=True)
class Span:
    """A machine span or a sentence, in words and in characters, with each end excluded.

    `p` is the mean of its words' probabilities of being machine-written.
    """

    start: int
    end: int
    start_char: int
    end_char: int
    p: float


@dataclass(frozen=True)
class Prediction:
    """A model's prediction for one text: whether it has machine words, and where."""

    # As in a gold file: the first machine word, or the number of words if no machine text is found. For a model that
    # never saw an all-human text, and after `assuming_machine`, it is `boundary`.
    label: int
    # The first machine word on the condition that there is one, and its 90% prediction interval, both ends included.
    boundary: int
    interval: tuple[int, int]
    p_all_human: float
    # Whether `p_all_human` is below the model's threshold, in a text that is fit for a verdict.
    machine_found: bool
    document: Document = field(repr=False)
    # What the prediction was decoded from.
    view: View = field(repr=False, compare=False)
    estimate: Estimate = field(repr=False, compare=False)
    calibration: Calibration = field(repr=False, compare=False)
    # The calibrated distribution, of shape (words read + 1,), and `boundary` counted in the words read.
    read_probabilities: Probabilities = field(repr=False, compare=False)
    read_boundary: int = field(repr=False, compare=False)

    def assuming_machine(self) -> "Prediction":
        """Return the prediction for a text that is known to have machine words: its `label` is its `boundary`."""
        return replace(self, label=self.boundary)

    @property
    def probabilities(self) -> Probabilities:
        """The probability of each of the document's boundaries, (words + 1,). The last is that of an all-human text."""
        return np.bincount(self.view.words, self.read_probabilities).astype(np.float64)

    @property
    def char(self) -> int:
        """The character at which word `label` starts."""
        return self.document.word_to_char(self.label)

    @property
    def sentence(self) -> int:
        """The sentence that holds word `label`."""
        return self.document.word_to_sentence(self.label)

    @property
    def likeliest_sentence(self) -> int:
        """The sentence most likely to hold the boundary, if there is machine text."""
        return int(by_sentence(self.document, given_machine(self.probabilities)).argmax())

    @property
    def word_logits(self) -> NDArray[np.float64] | None:
        """Each word's log odds of being machine-written before decoding, (words,); None if the model has none.

        A word that the model did not read gets 0. One that it read as several, as at a line break, gets their mean.
        """
        if self.estimate.evidence is None:
            return None
        word_of, n_words = self.view.words[:-1], self.document.n_words
        sums = np.bincount(word_of, self.estimate.evidence, n_words)
        counts = np.bincount(word_of, minlength=n_words)
        return sums / np.maximum(counts, 1)

    @cached_property
    def _marginals_from_boundary(self) -> Probabilities:
        """From the boundary on, each read word's probability of being machine-written if a span starts there."""
        n_read = self.view.read.n_words
        if self.estimate.evidence is None or self.read_boundary == n_read:
            return np.ones(n_read - self.read_boundary)
        return (self.calibration.chain or SpanDecoder()).marginals_from(self.estimate, self.read_boundary)

    @cached_property
    def _read_p_machine(self) -> Probabilities:
        """Each read word's probability of being machine-written, (words read,).

        It is the probability that the boundary is at or before the word. For a model with a CRF, that is multiplied by
        the word's marginal given the predicted boundary, which approximates a sum over every boundary.
        """
        p_machine = np.minimum(self.read_probabilities[:-1].cumsum(), 1.0)
        if self.calibration.chain:
            p_machine[self.read_boundary :] *= self._marginals_from_boundary
        return p_machine

    @property
    def p_machine(self) -> Probabilities:
        """Each word's probability of being machine-written, (words,).

        A word that the model did not read gets 0. One that it read as several gets their highest.
        """
        p_machine = np.zeros(self.document.n_words)
        np.maximum.at(p_machine, self.view.words[:-1], self._read_p_machine)
        return p_machine

    @cached_property
    def prose(self) -> Prose:
        """The document without its headings, tables, references and other parts that are not running text."""
        return self.view.prose or read_prose(self.document)

    @property
    def p_prose(self) -> Probabilities:
        """For each word of `prose`, the probability that it is machine-written."""
        read_starts, _ = self.view.char_ranges
        return self._read_p_machine[np.searchsorted(read_starts, self.prose.starts, side="right") - 1]

    @cached_property
    def _read_spans(self) -> list[tuple[int, int]]:
        """The machine spans in the words read, each split wherever something that is not prose interrupts it."""
        if not self.machine_found:
            return []
        spans: list[tuple[int, int]] = []
        for start_offset, end_offset in machine_spans(self._marginals_from_boundary):
            start, end = self.read_boundary + start_offset, self.read_boundary + end_offset
            words_after_blocks = [word for word in self.view.words_after_blocks if start < word < end]
            spans.extend(pairwise([start, *words_after_blocks, end]))
        return spans

    def _mean_p_machine(self, read_start: int, read_end: int) -> float:
        total = float(self._read_p_machine[read_start:read_end].sum())
        return round(total / max(read_end - read_start, 1), 4)

    @cached_property
    def spans(self) -> tuple[Span, ...]:
        """The machine spans, of which the first starts at `boundary`. There are none unless `machine_found`."""
        spans: list[Span] = []
        for read_start, read_end in self._read_spans:
            start_chars, end_chars = self.view.char_ranges
            # One word of `text.split(" ")` may hold the end of one span and the start of the next.
            previous_end = spans[-1].end if spans else 0
            spans.append(
                Span(
                    start=max(int(self.view.words[read_start]), previous_end),
                    end=int(self.view.word_ends[read_end - 1]),
                    start_char=int(start_chars[read_start]),
                    end_char=int(end_chars[read_end - 1]),
                    p=self._mean_p_machine(read_start, read_end),
                )
            )
        return tuple(spans)

    @cached_property
    def sentences(self) -> tuple[Span, ...]:
        """Every sentence of the document. One in which no word was read has the probability 0."""
        edges = [*self.document.sentence_starts, self.document.n_words]
        read_edges = np.searchsorted(self.view.words[:-1], edges).tolist()
        start_chars, end_chars = View(self.document).char_ranges
        return tuple(
            Span(start, end, int(start_chars[start]), int(end_chars[end - 1]), self._mean_p_machine(*read_range))
            for (start, end), read_range in zip(pairwise(edges), pairwise(read_edges), strict=True)
        )

    @property
    def machine_share(self) -> float:
        """The share of the words read that lie in machine spans."""
        return sum(end - start for start, end in self._read_spans) / self.view.read.n_words

    @cached_property
    def undecided(self) -> str | None:
        """The reason why there is no verdict on this text, or None if there is one."""
        if reason := verdict.reason_cannot_judge(self.prose):
            return reason
        if not self.calibration.human_odds:
            return NO_HUMAN_TEXTS
        return None if self.machine_found else verdict.reason_partly_judged(self.prose)

    @property
    def verdict(self) -> Literal["machine", "none", "undecided"]:
        """What a reader is told. `HEADLINES` has the wording of each."""
        if self.undecided:
            return "undecided"
        return "machine" if self.machine_found else "none"

    @cached_property
    def warnings(self) -> list[str]:
        """Sentences on this prediction's limits: in the text, in the model's calibration, and in reading the file."""
        warnings = list(verdict.warnings(self.prose))
        if not self.calibration.human_odds:
            warnings.append(NO_HUMAN_TEXTS)
        if not self.calibration.has_intervals:
            warnings.append(NO_INTERVALS)
        return warnings + _file_reader_warnings(self.document)

    def details(self) -> dict[str, Any]:
        """Return the prediction as plain JSON values, as `predict --details` writes it."""
        logits = self.word_logits
        return {
            "label": self.label,
            "boundary": self.boundary,
            "char": self.char,
            "sentence": self.sentence,
            "interval": list(self.interval),
            "interval_calibrated": self.calibration.has_intervals,
            "p_all_human": _round_probability(self.p_all_human),
            "machine_found": self.machine_found,
            "spans": [asdict(span) for span in self.spans],
            "sentences": [asdict(span) for span in self.sentences],
            "machine_share": round(self.machine_share, 4),
            "verdict": self.verdict,
            "warnings": self.warnings,
            # JSON has no infinity, which a model that is sure of a word may give.
            "word_logits": None if logits is None else logits.clip(-1e6, 1e6).round(3).tolist(),
        }

    def _repr_html_(self) -> str:
        """Show the text in a notebook, with its machine spans highlighted and its gold boundary marked."""
        document = self.document
        interval = f"{COVERAGE:.0%} interval {self.interval[0]} to {self.interval[1]}"
        markers = {}
        if not self.calibration.human_odds:
            # A competition model gives no verdict, but does answer the task's question.
            headline = f"<b>Predicted boundary: word {self.boundary}</b>, {interval}"
        else:
            headline = f"<b>{HEADLINES[self.verdict]}</b>"
            if self.machine_found:
                headline += f": label {self.label}, {interval}"
        if self.label < document.n_words and not self.spans:
            markers["predicted"] = self.char
        if document.label is not None:
            headline += f"; the gold label is {document.label}"
            markers["gold: all human" if document.all_human else "gold"] = document.word_to_char(document.label)
        spans = [(span.start_char, span.end_char, span.p) for span in self.spans]
        return prediction_html(f"{headline}.", document.text, spans, markers, self.warnings)


def _file_reader_warnings(document: Document) -> list[str]:
    """Return the warnings of the reader that made the document from a file, such as a PDF.

    A reader stores a tuple. A list under the same name is a JSON row's field, which means something else.
    """
    warnings = document.fields.get("warnings")
    return list(warnings) if isinstance(warnings, tuple) else []


def _round_probability(probability: float) -> float:
    """Round to six significant digits of the distance from 0 or 1, so that confident predictions keep their order."""
    distance = min(probability, 1 - probability)
    if distance == 0:
        return probability
    return round(probability, 5 - math.floor(math.log10(distance)))


def decode(text: Document | View, estimate: Estimate, calibration: Calibration) -> Prediction:
    """Decide whether a text has machine words, and where they start. `estimate` is of the words read."""
    view = text if isinstance(text, View) else View(text)
    read_probabilities = calibration.distribution(estimate)
    p_all_human = float(read_probabilities[-1])

    machine_found = p_all_human < calibration.threshold and bool(view.read.text.strip())
    # A model that never saw an all-human text gives no verdict in any case, and answers the competition's question.
    gives_verdicts = bool(calibration.human_odds)
    if machine_found and gives_verdicts:
        machine_found = not verdict.reason_cannot_judge(view.prose or read_prose(view.document))

    read_boundary = median(read_probabilities) if estimate.label is None else estimate.label
    conditional = given_machine(read_probabilities)
    tail = calibration.tail_of(estimate)
    read_positions = [read_boundary, quantile(conditional, tail), quantile(conditional, 1 - tail)]
    boundary, low, high = view.words[read_positions].tolist()
    return Prediction(
        label=boundary if machine_found or not gives_verdicts else view.document.n_words,
        boundary=boundary,
        interval=(min(low, boundary), max(high, boundary)),
        p_all_human=p_all_human,
        machine_found=machine_found,
        document=view.document,
        view=view,
        estimate=estimate,
        calibration=calibration,
        read_probabilities=read_probabilities,
        read_boundary=read_boundary,
    )
