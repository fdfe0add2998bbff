"""The measures of *which* words are a machine's, and of *whether* any are."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.evaluation.answers import Answer, Gold, Spans
from semeval_c.evaluation.bootstrap import Ratio, macro_average
from semeval_c.text.document import Document

# Each measure of detection at a fixed false-alarm rate, with that rate in percent.
AT_FALSE_ALARMS = {f"detection_rate_at_{percent}": percent for percent in (1, 2, 5)}
_MEASURES = ("word_precision", "word_recall", "word_f1", "word_f1_interval", "sentence_author_accuracy")
_RATES = ("detection_rate", "false_alarm_rate", *AT_FALSE_ALARMS)


def _machine_words(spans: Spans, n_words: int) -> NDArray[np.bool_]:
    words = np.zeros(n_words, bool)
    for start, end in spans:
        words[start:end] = True
    return words


def _machine_sentences(document: Document, words: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """A sentence is a machine's if most of its words are."""
    starts = document.sentence_starts
    return 2 * np.add.reduceat(words.astype(int), starts) > np.diff([*starts, document.n_words])


def _counts(documents: Sequence[Document], answers: Sequence[Answer]) -> NDArray[np.int64]:
    """Four rows, with a column a text: words rightly marked, marked and truly a machine's, and sentences right."""
    counts = []
    for document, answer in zip(documents, answers, strict=True):
        true, marked = (
            _machine_words(s, document.n_words) for s in (document.spans, answer.passages(document.n_words))
        )
        right = _machine_sentences(document, true) == _machine_sentences(document, marked)
        counts.append([(true & marked).sum(), marked.sum(), true.sum(), right.sum()])
    return np.array(counts).T


def word_f1(documents: Sequence[Document], answers: Sequence[Answer]) -> Ratio:
    hits, marked, true, _ = _counts(documents, answers)
    return Ratio(2 * hits, [document.group for document in documents], marked + true)


def human_chances(gold: Sequence[Gold], answers: Sequence[Answer]) -> list[float | None]:
    """The system's `p_all_human` for each all-human text, from which its thresholds come."""
    return [a.p_all_human for row, a in zip(gold, answers, strict=True) if row.document and row.document.all_human]


def _detected_at(percent: int, chances: Sequence[float | None], humans: Sequence[float | None]) -> float | None:
    """The share below the highest threshold that flags at most `percent` of the human texts.

    None unless there are enough of those for one false alarm to be allowed.
    """
    allowed = math.floor(len(humans) * percent / 100)
    if not chances or not allowed or None in (*chances, *humans):
        return None
    return float((np.array(chances) < np.sort(np.array(humans))[allowed]).mean())


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def passage_measures(
    gold: Sequence[Gold], answers: Sequence[Answer], humans: Sequence[float | None] | None = None
) -> dict[str, Any]:
    """Words and sentences are pooled over the texts. `humans` is `human_chances`, by default of these rows.

    A measure is None where nothing is there to count, and all are unless every row has its text.
    """
    documents = [row.document for row in gold if row.document]
    if len(documents) < len(gold):
        return dict.fromkeys((*_MEASURES, *_RATES))
    hits, marked, true, right = _counts(documents, answers)
    f1 = macro_average([Ratio(2 * hits, [row.group for row in gold], marked + true)]) if true.any() else None
    found = np.array([answer.finds_machine(d.n_words) for d, answer in zip(documents, answers, strict=True)])
    chances = [answer.p_all_human for answer, words in zip(answers, true, strict=True) if words]
    humans = human_chances(gold, answers) if humans is None else humans
    return {
        "word_precision": _share(hits.sum(), marked.sum()),
        "word_recall": _share(hits.sum(), true.sum()),
        "word_f1": f1 and f1.mean,
        "word_f1_interval": f1 and f1.interval,
        "sentence_author_accuracy": _share(right.sum(), sum(document.n_sentences for document in documents)),
        "detection_rate": _share(found[true > 0].sum(), len(chances)),
        "false_alarm_rate": _share(found[true == 0].sum(), len(gold) - len(chances)),
        **{name: _detected_at(percent, chances, humans) for name, percent in AT_FALSE_ALARMS.items()},
    }
