"""Measures a model's false positive rate on human-written texts, for the command `false-alarms`.

It is measured on the whole texts and on their openings, since a model may be less reliable on short ones. Each rate
has a 95% Wilson score interval. `--record` stores the rate in the model's folder, for `detect` to quote.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from semeval_c.errors import DataError
from semeval_c.evaluation.bootstrap import wilson_interval
from semeval_c.evaluation.report.tables import Table, with_interval
from semeval_c.files.outputs import OutputFolder
from semeval_c.models.base import Model
from semeval_c.models.saving import write_config
from semeval_c.progress import log, track
from semeval_c.text.counts import counted
from semeval_c.text.document import Document
from semeval_c.text.prose.extraction import excerpt, read_prose
from semeval_c.training.threshold import HumanText, judgeable_texts, with_false_positives

# In words of prose, doubling from just over the shortest text that is judged.
_OPENING_WORDS = (50, 100, 200, 400)
# The note under the table names this many of the flagged texts, which is a few lines.
_MAX_NAMED_TEXTS = 20


@dataclass
class Measurement:
    """Holds the scores of the human-written texts that could be judged, and the ids of those that were flagged."""

    scores: list[HumanText] = field(default_factory=list)
    flagged_ids: list[str] = field(default_factory=list)

    def table_cells(self) -> list[str]:
        """Return the number of texts, and the share flagged with its confidence interval."""
        flagged, texts = len(self.flagged_ids), len(self.scores)
        return [f"{texts:,}", with_interval(flagged / texts, wilson_interval(flagged, texts), ".1%")]


def _measure(model: Model[Any], documents: Sequence[Document], progress_label: str) -> Measurement:
    """Run the model. A text that cannot be judged is never flagged, so counting it would flatter the rate."""
    measurement = Measurement()
    for prediction in track(model.stream(documents), progress_label, len(documents)):
        scores = judgeable_texts([prediction])  # The text with its score, or nothing if it cannot be judged.
        measurement.scores += scores
        if scores and prediction.machine_found:
            measurement.flagged_ids.append(str(prediction.document.id))
    return measurement


def measure_whole_texts(model: Model[Any], documents: Sequence[Document]) -> Measurement:
    """Measure the rate on the whole texts, and warn of those that could not be judged."""
    measurement = _measure(model, documents, "Examining")
    if not measurement.scores:
        raise DataError("no text could be judged: each is too short, is not English prose, or could not be read")
    if left_out := len(documents) - len(measurement.scores):
        log.warning(f"Left out: {counted(left_out, 'text')} that could not be judged.")
    return measurement


def _measure_openings(model: Model[Any], documents: Sequence[Document]) -> Iterator[tuple[int, Measurement]]:
    """Yield each length in words, with the rate on the openings of the texts that reach it."""
    # The slice is copied so that the offsets of a long text's other words can be freed.
    word_ends = [read_prose(document).ends[: max(_OPENING_WORDS)].copy() for document in documents]
    for n_words in _OPENING_WORDS:
        openings = []
        for document, end_chars in zip(documents, word_ends, strict=True):
            if len(end_chars) >= n_words:
                openings.append(excerpt(document, 0, int(end_chars[n_words - 1])))
        yield n_words, _measure(model, openings, f"Examining the first {n_words} words")


def false_alarm_table(model: Model[Any], documents: Sequence[Document], whole: Measurement, source: str) -> Table:
    """Return a row for each length of opening that some text reaches, and last one for the `whole` texts."""
    rows = []
    for n_words, measurement in _measure_openings(model, documents):
        if measurement.scores:
            rows.append([f"first {n_words}", *measurement.table_cells()])
    rows.append(["all", *whole.table_cells()])
    note = "95% Wilson intervals."
    if whole.flagged_ids:
        note += f" Flagged as a whole: {', '.join(whole.flagged_ids[:_MAX_NAMED_TEXTS])}"
    if len(whole.flagged_ids) > _MAX_NAMED_TEXTS:
        note += ", ..."
    return Table(f"False alarms on {source}", ["words read", "texts", "flagged"], rows, note)


def record_rate(model: Model[Any], folder: OutputFolder, measurement: Measurement, description: str) -> None:
    """Store this as the rate that `detect` quotes. The threshold, and so every verdict, stays as it is."""
    model.config.calibration = with_false_positives(model.config.calibration, measurement.scores, description)
    write_config(folder, model.config)
