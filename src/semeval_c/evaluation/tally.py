"""Every measure of one run, as a ratio of sums over its texts. Any subset or mean over files is read from these."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.bootstrap import Array, Ratio
from semeval_c.evaluation.ranking import Humans
from semeval_c.text.document import Document

NEAR_WORDS = 5


@dataclass(frozen=True)
class Tally:
    """Each measure that has something to count. It is the mean of its parts, of which a file has one."""

    n: int
    parts: Mapping[str, Sequence[Ratio]]
    humans: Humans
    interval_calibrated: bool | None = None

    def take(self, numbers: Sequence[int]) -> "Tally":
        """A subset keeps the whole file's human texts: it may hold none itself."""
        ratios = {name: ratio.take(numbers) for name, (ratio,) in self.parts.items()}
        return replace(self, n=len(numbers), parts=_countable(ratios))


def _countable(ratios: Mapping[str, Ratio]) -> dict[str, list[Ratio]]:
    # With no machine word to find, F1 would be 0 or undefined.
    return {name: [r] for name, r in ratios.items() if (ratios["word_recall"] if name == "word_f1" else r).counts}


def _text_counts(document: Document, label: int, answer: Answer) -> list[int]:
    """A label outside the text counts as its nearer end. A sentence is a machine's if most of its words are."""
    words = np.zeros((2, document.n_words), int)
    for side, spans in zip(words, (document.spans, answer.passages(document.n_words)), strict=True):
        for start, end in spans:
            side[start:end] = 1
    starts = document.sentence_starts
    true, marked = 2 * np.add.reduceat(words, starts, axis=1) > np.diff([*starts, document.n_words])
    error = document.word_to_sentence(max(answer.label, 0)) - document.word_to_sentence(max(label, 0))
    found = answer.finds_machine(document.n_words)
    return [abs(error), words[0] @ words[1], *words.sum(axis=1), (true == marked).sum(), len(starts), found]


def _of_texts(counts: Array) -> dict[str, tuple[Any, Any]]:
    """`adjacent_accuracy` is the share exactly one sentence off, as in the TueSents paper."""
    errors, hits, true, marked, right, sentences, found = counts.T
    return {
        "sentence_accuracy": (errors == 0, 1),
        "adjacent_accuracy": (errors == 1, 1),
        "sentence_mae": (errors, 1),
        "word_precision": (hits, marked),
        "word_recall": (hits, true),
        "word_f1": (2 * hits, marked + true),
        "sentence_author_accuracy": (right, sentences),
        "detection_rate": (found * (true > 0), true > 0),
        "false_alarm_rate": (found * (true == 0), true == 0),
    }


def tally(gold: Sequence[Gold], answers: Sequence[Answer], humans: Humans | None = None) -> Tally:
    """`humans` are by default the all-human texts among these. Most measures need every row's text."""
    pairs, groups = list(zip(gold, answers, strict=True)), [row.group for row in gold]
    errors = np.array([abs(row.label - answer.label) for row, answer in pairs])
    sums: dict[str, tuple[Any, Any]] = {"mae": (errors, 1), "within_5": (errors <= NEAR_WORDS, 1)}
    humans, ranked = humans or Humans(gold, answers), {}
    if all(row.document for row in gold):
        sums |= _of_texts(np.array([_text_counts(row.document, row.label, a) for row, a in pairs if row.document]))
        ranked = humans.measures([answer.p_all_human for answer in answers], groups, sums["detection_rate"][1])
    if all(answer.machine_found is not None for answer in answers):
        sums["machine_found"] = [answer.machine_found for answer in answers], 1
    if all(answer.interval for answer in answers):
        sums["coverage"] = [a.interval[0] <= row.label <= a.interval[1] for row, a in pairs if a.interval], 1
    ratios = {name: Ratio(values, groups, weights) for name, (values, weights) in sums.items()}
    return Tally(len(gold), _countable(ratios | ranked), humans, answers[0].interval_calibrated)
