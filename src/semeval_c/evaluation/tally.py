"""The evaluation measures, each written as a ratio of sums over texts.

`score_text` gives one text's numerator and denominator for every measure, and a `Tally` holds them for all the texts
of one run. Any subset, mean over domains or bootstrap sample is then only a sum, so no text is scored twice.
`evaluate` turns tallies into the results table.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

import numpy as np

from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.bootstrap import Ratio
from semeval_c.evaluation.ranking import HumanScores
from semeval_c.text.document import Document

# The tolerance of the measure `within_5`, in words.
NEAR_WORDS = 5
# For each measure, what one text adds to its numerator and to its denominator.
Terms = dict[str, tuple[float, float]]


@dataclass(frozen=True)
class Tally:
    """One run's measures on `n` texts.

    A measure is the mean of its `parts`. It has one part, unless it is a macro average, which has one for each domain.
    """

    n: int
    parts: Mapping[str, Sequence[Ratio]]
    human_scores: HumanScores | None = None
    interval_calibrated: bool | None = None

    def take(self, text_indexes: Sequence[int]) -> "Tally":
        """Return the tally of a subset. Its detection measures still rank against every all-human text."""
        parts = {measure: [ratio.take(text_indexes)] for measure, (ratio,) in self.parts.items()}
        return replace(self, n=len(text_indexes), parts=parts)

    def value(self, measure: str) -> float | None:
        """Return a measure's value, or None if it has nothing to count or some text lacks what it needs."""
        parts = self.parts.get(measure, ())
        # With no machine word to find, F1 would be 0 or undefined.
        needed = self.parts.get("word_recall", parts) if measure == "word_f1" else parts
        if parts and all(part.is_defined for part in needed):
            return fmean(part.value for part in parts)
        return None


def _score_against_document(document: Document, gold_label: int, answer: Answer) -> Terms:
    """Score the measures of sentences, machine spans and detection, which need the text itself."""
    is_machine = np.zeros((2, document.n_words), int)  # Row 0 is the gold, and row 1 the prediction.
    for word_flags, spans in zip(is_machine, (document.spans, answer.machine_spans(document.n_words)), strict=True):
        for start, end in spans:
            word_flags[start:end] = 1
    gold_words, predicted_words = is_machine.sum(axis=1)
    true_positives = is_machine[0] @ is_machine[1]
    # A sentence is machine-written if most of its words are.
    starts = document.sentence_starts
    sentence_is_machine = 2 * np.add.reduceat(is_machine, starts, axis=1) > np.diff([*starts, document.n_words])
    # A label outside the text counts as its nearer end.
    error = abs(document.word_to_sentence(max(answer.label, 0)) - document.word_to_sentence(max(gold_label, 0)))
    flagged = answer.finds_machine(document.n_words)
    return {
        "sentence_accuracy": (error == 0, 1),
        "adjacent_accuracy": (error == 1, 1),  # Exactly one sentence off, as in the TueSents paper.
        "sentence_mae": (error, 1),
        "word_precision": (true_positives, predicted_words),
        "word_recall": (true_positives, gold_words),
        "word_f1": (2 * true_positives, predicted_words + gold_words),
        "sentence_author_accuracy": (np.equal(*sentence_is_machine).sum(), len(starts)),
        "detection_rate": (flagged, gold_words > 0),
        "false_alarm_rate": (flagged, gold_words == 0),
    }


def score_text(gold: Gold, answer: Answer) -> Terms:
    """Score one prediction on every measure for which it and its gold row hold enough."""
    error = abs(gold.label - answer.label)
    terms: Terms = {"mae": (error, 1), "within_5": (error <= NEAR_WORDS, 1)}
    if gold.document:
        terms |= _score_against_document(gold.document, gold.label, answer)
    if answer.machine_found is not None:
        terms["machine_found"] = (answer.machine_found, 1)
    if answer.interval:
        terms["coverage"] = (answer.interval[0] <= gold.label <= answer.interval[1], 1)
    if answer.seconds:
        terms["texts_per_second"] = (1, answer.seconds)
    return terms


def tally(gold: Sequence[Gold], answers: Sequence[Answer | None]) -> Tally:
    """Score one run. An answer is None where the system made no prediction for that text."""
    scored = [score_text(row, answer) if answer else {} for row, answer in zip(gold, answers, strict=True)]
    groups = [row.group for row in gold]
    ratios = {}
    for measure in set().union(*scored):
        values, weights = np.array([terms.get(measure, (np.nan, 0)) for terms in scored], float).T
        ratios[measure] = Ratio(values, groups, weights)
    human_scores = HumanScores(gold, answers)
    if all(row.document for row in gold) and "detection_rate" in ratios:
        p_all_human = [answer.p_all_human if answer else None for answer in answers]
        ratios |= human_scores.measures(replace(ratios["detection_rate"], values=np.array(p_all_human, float)))
    calibrated = next((answer.interval_calibrated for answer in answers if answer), None)
    return Tally(len(gold), {measure: [ratio] for measure, ratio in ratios.items()}, human_scores, calibrated)
