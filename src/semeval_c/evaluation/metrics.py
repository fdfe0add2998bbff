"""The measures of one system's labels against the gold ones."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.evaluation.bootstrap import mean_interval, paired_difference
from semeval_c.text.document import Document, Id

NEAR_WORDS = 5
_SENTENCE_MEASURES = ("sentence_accuracy", "adjacent_accuracy", "sentence_mae")


@dataclass(frozen=True)
class Gold:
    """One row's right answer. A gold file need not hold the texts."""

    id: Id | None
    label: int
    group: str
    document: Document | None = None
    fields: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, document: Document) -> "Gold":
        return cls(document.id, document.gold, document.group, document, document.fields)


def word_errors(gold: Sequence[Gold], labels: Sequence[int]) -> NDArray[np.float64]:
    return np.array([abs(row.label - label) for row, label in zip(gold, labels, strict=True)], dtype=float)


def sentence_errors(gold: Sequence[Gold], labels: Sequence[int]) -> NDArray[np.float64] | None:
    """None unless every row has its text. A label outside the text counts as its nearer end."""
    errors = []
    for row, label in zip(gold, labels, strict=True):
        if row.document is None:
            return None
        sentence = row.document.word_to_sentence
        errors.append(abs(sentence(max(label, 0)) - sentence(max(row.label, 0))))
    return np.array(errors, dtype=float)


def measure(gold: Sequence[Gold], labels: Sequence[int], reference: Sequence[int] | None = None) -> dict[str, Any]:
    """Every measure, and the paired difference in MAE from `reference`'s labels where they are given.

    `adjacent_accuracy` is the share exactly one sentence off, as in the TueSents paper.
    """
    groups = [row.group for row in gold]
    words, sentences = word_errors(gold, labels), sentence_errors(gold, labels)
    result: dict[str, Any] = {
        "n": len(gold),
        "mae": float(words.mean()),
        "mae_interval": mean_interval(words, groups),
        "within_5": float((words <= NEAR_WORDS).mean()),
        **dict.fromkeys(_SENTENCE_MEASURES),
        "sentence_accuracy_interval": None if sentences is None else mean_interval(sentences == 0, groups),
    }
    if sentences is not None:
        for name, values in zip(_SENTENCE_MEASURES, (sentences == 0, sentences == 1, sentences), strict=True):
            result[name] = float(values.mean())
    if reference is not None:
        result["difference"] = asdict(paired_difference(words, word_errors(gold, reference), groups))
    return result
