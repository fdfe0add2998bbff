"""The validation error by which the training loop picks its best epoch and stops early.

A model that only places a boundary is validated by the ranked probability score, in words. A detector is validated by
its false negative rate, at thresholds that hold its worst subgroup of writers to a few low false positive rates. Lower
is better in both. A model that keeps its last epoch is validated too, on a few texts and only for its run log.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean

import numpy as np

from semeval_c.decoding.boundary import Estimate, ranked_probability_score
from semeval_c.decoding.calibration import MIN_TEXTS, Calibration
from semeval_c.files.splits import evenly_spaced
from semeval_c.models.config import ORIGIN
from semeval_c.text.document import Document

ErrorFunction = Callable[[Sequence[Document], Iterable[Estimate]], float]

# They span the rates at which a detector is used. A mean over several is steadier than any one.
_FALSE_POSITIVE_RATES = (0.005, 0.01, 0.02, 0.05)
# The length, in words, from which a text's score says as much about its length as about its writer.
_UNPENALIZED_WORDS = 1000
# Where validation is only for the log, it takes one text for so many training texts, within these bounds. A whole text
# with no gradient costs about as much as a training crop, so this adds a few percent to an epoch.
_TRAINING_TEXTS_PER_LOGGED = 30
_MIN_LOGGED_TEXTS = 10
_MAX_LOGGED_TEXTS = 100


@dataclass(frozen=True)
class Validation:
    """Tells the training loop how to validate."""

    # It returns the network's present error.
    error: Callable[[], float]
    # Whether the error picks the epoch and stops training early. If not, it is only logged.
    picks_epoch: bool
    # For the run log: what the error measures, and on how many texts.
    measure: str
    texts: int


def logged_text_count(training_texts: int) -> int:
    """Return how many texts to validate on where the error is only logged."""
    return min(max(training_texts // _TRAINING_TEXTS_PER_LOGGED, _MIN_LOGGED_TEXTS), _MAX_LOGGED_TEXTS)


def measure_name(error: ErrorFunction, *, gives_labels: bool) -> str:
    """Return what an error function measures, for a model that gives labels of its own or for one that does not."""
    if error is not boundary_error:
        return "false negative rate"
    return "MAE in words" if gives_labels else "ranked probability score in words"


def boundary_error(documents: Sequence[Document], estimates: Iterable[Estimate]) -> float:
    """Return the mean ranked probability score in words, or the absolute error where a model gives its own label.

    The score of a whole distribution varies less from epoch to epoch than the error of its median does.
    """
    errors = []
    for document, estimate in zip(documents, estimates, strict=True):
        if estimate.label is None:
            errors.append(ranked_probability_score(estimate.probabilities, document.gold))
        else:
            errors.append(abs(estimate.label - document.gold))
    return fmean(errors)


def _subgroup(document: Document) -> str:
    """Return the name of the text's file, or its domain if it came from none."""
    origin = document.fields.get(ORIGIN)
    return origin.name if origin else str(document.fields.get("domain"))


def false_negative_rate(
    documents: Sequence[Document], estimates: Iterable[Estimate], calibration: Calibration | None = None
) -> float:
    """Return the share of texts with machine words that are missed at the worst subgroup's threshold.

    It is a mean over `_FALSE_POSITIVE_RATES`. A `calibration` lends its CRF decoder, so that texts are ranked as they
    will be when the model is served.
    """
    calibration = calibration or Calibration()
    machine_scores, human_scores = [], []
    by_subgroup = defaultdict(list)
    for document, estimate in zip(documents, estimates, strict=True):
        human_log_odds = calibration.raw_human_log_odds(estimate)
        if not document.all_human:
            machine_scores.append(human_log_odds)
            continue
        human_scores.append(human_log_odds)
        # Without a decoder's length penalty, the longest texts would always be the worst subgroup.
        if calibration.chain or document.n_words < _UNPENALIZED_WORDS:
            by_subgroup[_subgroup(document)].append(human_log_odds)
    subgroups = [human_scores, *(scores for scores in by_subgroup.values() if len(scores) >= MIN_TEXTS)]
    thresholds = np.min([np.quantile(scores, _FALSE_POSITIVE_RATES) for scores in subgroups], axis=0)
    return float((np.array(machine_scores)[:, None] >= thresholds).mean())


def _has_both_classes(documents: Sequence[Document]) -> bool:
    return len({document.all_human for document in documents}) == 2


def _stratified_sample(documents: Sequence[Document], max_texts: int) -> list[Document]:
    """Take equally many texts from each subgroup's all-human texts and from its others.

    Polished human prose is likely to be the worst subgroup, whose few highest scores decide the error. So it is taken
    first, for up to a third of the sample.
    """
    polished = []
    strata = defaultdict(list)
    for document in documents:
        if document.all_human and document.fields.get("polished") is True:
            polished.append(document)
        else:
            strata[document.all_human, _subgroup(document)].append(document)
    sample = evenly_spaced(polished, math.ceil(max_texts / 3)) if polished else []
    texts_per_stratum = (max_texts - len(sample)) // len(strata)
    for stratum in strata.values():
        sample += evenly_spaced(stratum, texts_per_stratum)
    return sample


def validation_set(
    held_out: Sequence[Document], max_texts: int, *, detects: bool, calibration: Calibration | None = None
) -> tuple[list[Document], ErrorFunction]:
    """Choose at most `max_texts` held-out texts to validate on, and the error function that suits them.

    Detection can be validated only where there are both all-human texts and texts with machine words.
    `calibration` is that of the model that training warm-starts from.
    """
    if detects and _has_both_classes(held_out):
        documents = _stratified_sample(held_out, max_texts)
        if _has_both_classes(documents):
            return documents, partial(false_negative_rate, calibration=calibration)
        return documents, boundary_error
    return evenly_spaced([document for document in held_out if document.has_one_boundary], max_texts), boundary_error
