"""The two things that scoring compares: a text's gold label (`Gold`), and a system's prediction (`Answer`).

An `Answer` is the small part of a prediction that the measures need. It comes from a row of a prediction file, or from
a model's `Prediction`, and it is what the cache stores. All positions are word indexes.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.decoding.boundary import given_machine, quantile
from semeval_c.files.jsonl import InputRow, id_key, quote_briefly, whole_number
from semeval_c.text.document import Document, Id
from semeval_c.version import code_version

if TYPE_CHECKING:
    from semeval_c.decoding.prediction import Prediction

# The nominal coverage of each central prediction interval that the calibration plot checks.
INTERVAL_LEVELS = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95)
# Cached answers are keyed on the code that packs them.
CODE_VERSION = code_version("evaluation/answers.py")
# The keys that scoring reads from a prediction file, beside the id and the label.
DETAILS = ("machine_found", "p_all_human", "spans", "interval", "interval_calibrated")
# The key that only the error browser reads.
WORD_LOGITS = "word_logits"
# Pairs of word indexes, in order. A machine span excludes its end, and a prediction interval includes it.
Spans = Sequence[tuple[int, int]]


@dataclass(frozen=True)
class Gold:
    """One row of a gold file. `document` is None if the file has no texts, and `fields` are what `--by` reads."""

    id: Id | None
    label: int
    group: str
    document: Document | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)

    @property
    def n_words(self) -> int | None:
        return self.document.n_words if self.document else None

    @classmethod
    def of(cls, document: Document) -> "Gold":
        return cls(document.id, document.gold, document.group, document, document.fields)

    @classmethod
    def from_row(cls, row: InputRow) -> "Gold":
        """Read a row of a gold file. Without a text or a group, the row is a group by itself."""
        if "text" not in row.values:
            return cls(row.id, row.label, str(row.values.get("group") or id_key(row.id)), None, row.values)
        document = row.document(None)
        # A label outside its text is scored as it is, but the machine span that it implies stays inside.
        label = row.label if row.values.get("spans") is not None else min(max(row.label, 0), document.n_words)
        return cls(row.id, row.label, document.group, row.document(label), row.values)


def _read_pairs(row: InputRow, key: str, pairs: Any) -> Spans:
    """Read the list of pairs from a row's `key`. Each is `[start, end]`, or an object with those keys."""

    def refusal() -> Exception:
        return row.error(f"{key} {quote_briefly(row.values[key])} is not made of [start, end] word indexes, in order")

    if not isinstance(pairs, list | tuple):
        raise refusal()
    spans = []
    previous_end = 0
    for pair in pairs:
        ends = [pair.get("start"), pair.get("end")] if isinstance(pair, Mapping) else pair
        if not isinstance(ends, list | tuple) or len(ends) != 2:
            raise refusal()
        start, end = map(whole_number, ends)
        if start is None or end is None or not previous_end <= start <= end:
            raise refusal()
        spans.append((start, end))
        previous_end = end
    return spans


def _read_p_all_human(row: InputRow) -> float | None:
    probability: Any = row.values.get("p_all_human")
    with suppress(ValueError):  # A number may be written as a string.
        probability = float(probability) if isinstance(probability, str) else probability
    if probability is not None and not (type(probability) in (int, float) and 0 <= probability <= 1):
        raise row.error(f"p_all_human {quote_briefly(row.values['p_all_human'])} is not a number from 0 to 1")
    return probability


@dataclass(frozen=True)
class Answer:
    """A system's prediction for one text. MAE is measured on `label`, and a plain prediction file gives only that.

    `interval` is the 90% prediction interval of the boundary, `central_intervals` has one for each of
    `INTERVAL_LEVELS`, and `seconds` is how long the prediction took. `packed_logits` are the words' logits for the
    error browser, as `browser/logits.py` adds them.
    """

    label: int
    machine_found: bool | None = None
    p_all_human: float | None = None
    spans: Spans | None = None
    interval: tuple[int, int] | None = None
    interval_calibrated: bool | None = None
    central_intervals: Spans = ()
    seconds: float | None = None
    packed_logits: str | None = None

    @classmethod
    def of(cls, prediction: "Prediction") -> "Answer":
        """Keep what scoring needs of a model's prediction, as plain Python values."""
        posterior = given_machine(prediction.probabilities)
        return cls(
            label=int(prediction.label),
            machine_found=bool(prediction.machine_found),
            p_all_human=float(prediction.p_all_human),
            spans=[(int(span.start), int(span.end)) for span in prediction.spans],
            interval=(int(prediction.interval[0]), int(prediction.interval[1])),
            interval_calibrated=prediction.calibration.has_intervals,
            central_intervals=[
                (quantile(posterior, (1 - level) / 2), quantile(posterior, (1 + level) / 2))
                for level in INTERVAL_LEVELS
            ],
        )

    @classmethod
    def from_row(cls, row: InputRow) -> "Answer":
        """Read a row of a prediction file. Raise `DataError` if one of the `DETAILS` holds something else."""
        machine_found, _, spans, interval, calibrated = map(row.values.get, DETAILS)
        if machine_found not in (None, True, False):
            raise row.error(f"machine_found {quote_briefly(machine_found)} is neither true nor false")
        return cls(
            label=row.label,
            machine_found=None if machine_found is None else bool(machine_found),
            p_all_human=_read_p_all_human(row),
            spans=None if spans is None else _read_pairs(row, "spans", spans),
            interval=_read_pairs(row, "interval", [interval])[0] if interval else None,
            interval_calibrated=calibrated if isinstance(calibrated, bool) else None,
        )

    def machine_spans(self, n_words: int) -> Spans:
        """Return the spans, clipped to the text. Where none are given, one runs from the label to the end."""
        if self.spans is not None:
            return [(start, min(end, n_words)) for start, end in self.spans if start < min(end, n_words)]
        if self.label >= n_words or self.machine_found is False:
            return []
        return [(max(self.label, 0), n_words)]

    def finds_machine(self, n_words: int) -> bool:
        """Say whether the system flags the text: by `machine_found`, or else by marking any word."""
        return bool(self.machine_spans(n_words)) if self.machine_found is None else self.machine_found


def pack(answers: Sequence[Answer]) -> NDArray[np.uint8]:
    """Encode answers as the bytes of their JSON, because the cache holds only arrays."""
    return np.frombuffer(json.dumps([asdict(answer) for answer in answers]).encode(), np.uint8)


def unpack(packed: NDArray[np.uint8]) -> list[Answer]:
    return [Answer(**values) for values in json.loads(packed.tobytes())]
