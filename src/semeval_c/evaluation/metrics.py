"""The measures of one system's answers against the gold ones."""

from collections.abc import Sequence
from dataclasses import asdict
from statistics import fmean, stdev
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.bootstrap import mean_interval, paired_difference
from semeval_c.evaluation.passages import passage_measures
from semeval_c.evaluation.runs import over_runs

NEAR_WORDS = 5
_SENTENCE_MEASURES = ("sentence_accuracy", "adjacent_accuracy", "sentence_mae")

# A system's answer, or only its label, for each gold row.
Run = Sequence[Answer | int]


def as_answers(run: Run) -> list[Answer]:
    return [answer if isinstance(answer, Answer) else Answer(answer) for answer in run]


def word_errors(gold: Sequence[Gold], run: Run) -> NDArray[np.float64]:
    return np.array([abs(row.label - a.label) for row, a in zip(gold, as_answers(run), strict=True)], dtype=float)


def sentence_errors(gold: Sequence[Gold], run: Run) -> NDArray[np.float64] | None:
    """None unless every row has its text. A label outside the text counts as its nearer end."""
    errors = []
    for row, answer in zip(gold, as_answers(run), strict=True):
        if row.document is None:
            return None
        sentence = row.document.word_to_sentence
        errors.append(abs(sentence(max(answer.label, 0)) - sentence(max(row.label, 0))))
    return np.array(errors, dtype=float)


def measure(
    gold: Sequence[Gold], run: Run, reference: Run | None = None, humans: Sequence[float | None] | None = None
) -> dict[str, Any]:
    """Every measure, and the paired difference in MAE from `reference`'s labels where they are given.

    `adjacent_accuracy` is the share exactly one sentence off, as in the TueSents paper. `humans` is as in
    `passage_measures`.
    """
    groups = [row.group for row in gold]
    words, sentences = word_errors(gold, run), sentence_errors(gold, run)
    result: dict[str, Any] = {
        "n": len(gold),
        "mae": float(words.mean()),
        "mae_interval": mean_interval(words, groups),
        "within_5": float((words <= NEAR_WORDS).mean()),
        **dict.fromkeys(_SENTENCE_MEASURES),
        "sentence_accuracy_interval": None if sentences is None else mean_interval(sentences == 0, groups),
        **passage_measures(gold, as_answers(run), humans),
    }
    if sentences is not None:
        for name, values in zip(_SENTENCE_MEASURES, (sentences == 0, sentences == 1, sentences), strict=True):
            result[name] = float(values.mean())
    if reference is not None:
        result["difference"] = asdict(paired_difference(words, word_errors(gold, reference), groups))
    return result


def measure_runs(
    gold: Sequence[Gold], runs: Sequence[Run], reference: Sequence[Run], humans: Sequence[Sequence[float | None]]
) -> dict[str, Any]:
    """As `measure`. With several runs, each measure is their mean, and `NAME_sd` their standard deviation."""
    if len(runs) == 1 and len(reference) <= 1:
        return measure(gold, runs[0], reference[0] if reference else None, humans[0])
    groups, errors = [row.group for row in gold], [word_errors(gold, run) for run in runs]
    each = [measure(gold, run, None, chances) for run, chances in zip(runs, humans, strict=True)]
    result = each[0]
    if len(runs) > 1:
        result = {"n": len(gold), "runs": len(runs), "mae_by_run": [one["mae"] for one in each]}
        for name in (name for name in each[0] if name != "n"):
            values = [one[name] for one in each]
            if name.endswith("_interval"):
                result[name] = None
            else:
                result[name], result[f"{name}_sd"] = (None, None) if None in values else (fmean(values), stdev(values))
        result["mae_interval"] = over_runs(errors, groups).interval
    if reference:
        result["difference"] = asdict(over_runs(errors, groups, [word_errors(gold, run) for run in reference]))
    return result
