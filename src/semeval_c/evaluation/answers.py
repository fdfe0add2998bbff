"""What is scored: a text's right answer, and a system's."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.decoding.boundary import given_machine, quantile
from semeval_c.files.jsonl import Row, brief, id_key, whole_number
from semeval_c.text.document import Document, Id
from semeval_c.version import code_version

if TYPE_CHECKING:
    from semeval_c.decoding.prediction import Prediction

# The central intervals that the calibration figure checks.
LEVELS = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95)
# Cached answers are keyed on the code that packs them.
CODE = code_version("evaluation/answers.py")
# What a prediction file may have beside an id and a label.
DETAILS = ("machine_found", "p_all_human", "spans", "interval", "interval_calibrated")
Spans = Sequence[tuple[int, int]]


@dataclass(frozen=True)
class Gold:
    """One row's right answer. A gold file need not hold the texts."""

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
    def from_row(cls, row: Row) -> "Gold":
        if "text" not in row.values:
            return cls(row.id, row.label, str(row.values.get("group") or id_key(row.id)), None, row.values)
        document = row.document(None)
        # A label outside its text is scored as it is, but its passages stay inside.
        label = row.label if row.values.get("spans") is not None else min(max(row.label, 0), document.n_words)
        return cls(row.id, row.label, document.group, row.document(label), row.values)


def _spans(row: Row, name: str, given: Any) -> Spans | None:
    if given is None:
        return None
    listed = isinstance(given, list | tuple)
    pairs = [[s.get("start"), s.get("end")] if isinstance(s, Mapping) else s for s in given] if listed else [None]
    edges = [whole_number(e) for p in pairs for e in (p if isinstance(p, list | tuple) and len(p) == 2 else [None])]
    whole = [edge for edge in edges if edge is not None]
    if len(whole) < len(edges) or any(a > b for a, b in pairwise([0, *whole])):
        raise row.error(f"{name} {brief(row.values[name])} is not made of [start, end] word indexes, in order")
    return list(zip(whole[::2], whole[1::2], strict=True))


@dataclass(frozen=True)
class Answer:
    """A trivial baseline and a plain prediction file give only the label."""

    label: int
    machine_found: bool | None = None
    p_all_human: float | None = None
    spans: Spans | None = None
    interval: tuple[int, int] | None = None
    interval_calibrated: bool | None = None
    central_intervals: Spans = ()
    seconds: float | None = None

    @classmethod
    def of(cls, prediction: "Prediction") -> "Answer":
        where = given_machine(prediction.probabilities)
        return cls(
            int(prediction.label),
            bool(prediction.machine_found),
            float(prediction.p_all_human),
            [(int(span.start), int(span.end)) for span in prediction.spans],
            (int(prediction.interval[0]), int(prediction.interval[1])),
            prediction.calibration.has_intervals,
            [(quantile(where, (1 - level) / 2), quantile(where, (1 + level) / 2)) for level in LEVELS],
        )

    @classmethod
    def from_row(cls, row: Row) -> "Answer":
        found, chance = row.values.get("machine_found"), row.values.get("p_all_human")
        if found not in (None, True, False):
            raise row.error(f"machine_found {brief(found)} is neither true nor false")
        with suppress(ValueError):
            chance = float(chance) if isinstance(chance, str) else chance
        if chance is not None and not (type(chance) in (int, float) and 0 <= chance <= 1):
            raise row.error(f"p_all_human {brief(row.values['p_all_human'])} is not a number from 0 to 1")
        ends = row.values.get("interval")
        interval = next(iter(_spans(row, "interval", [ends] if ends else None) or ()), None)
        spans = _spans(row, "spans", row.values.get("spans"))
        calibrated = fitted if isinstance(fitted := row.values.get("interval_calibrated"), bool) else None
        return cls(row.label, None if found is None else bool(found), chance, spans, interval, calibrated)

    def passages(self, n_words: int) -> Spans:
        """Where none are given, the one passage runs from the label to the end."""
        if self.spans is not None:
            return [(start, min(end, n_words)) for start, end in self.spans if start < min(end, n_words)]
        return [(max(self.label, 0), n_words)] if self.label < n_words and self.machine_found is not False else []

    def finds_machine(self, n_words: int) -> bool:
        return bool(self.passages(n_words)) if self.machine_found is None else self.machine_found


def pack(answers: Sequence[Answer]) -> NDArray[np.uint8]:
    """As an array, which is what the cache holds."""
    return np.frombuffer(json.dumps([asdict(answer) for answer in answers]).encode(), np.uint8)


def unpack(packed: NDArray[np.uint8]) -> list[Answer]:
    return [Answer(**values) for values in json.loads(packed.tobytes())]
