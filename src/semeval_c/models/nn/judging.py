"""The held-out error by which training chooses its epoch."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np

from semeval_c.decoding.boundary import Estimate, human_log_odds, ranked_probability_score
from semeval_c.files.splits import thinned
from semeval_c.models.card import ORIGIN
from semeval_c.text.document import Document

_FALSE_ALARM_RATES = (0.005, 0.01, 0.02, 0.05)


def _kind(document: Document) -> tuple[bool, str]:
    return document.all_human, str(getattr(document.fields.get(ORIGIN), "name", document.fields.get("domain")))


def asks_whether(documents: Sequence[Document]) -> bool:
    return len({document.all_human for document in documents}) == 2


def to_judge(held_out: Sequence[Document], most: int, *, whether: bool) -> list[Document]:
    """At most `most` texts: with one boundary, or else, to judge `whether`, as many from each file."""
    if not whether:
        return thinned([document for document in held_out if most and document.one_boundary], most)
    kinds = defaultdict(list)
    for document in held_out if most else ():
        kinds[_kind(document)].append(document)
    return [document for some in kinds.values() for document in thinned(some, most // len(kinds))]


def boundary_error(documents: Sequence[Document], estimates: Iterable[Estimate]) -> float:
    """In words. For a whole distribution it varies less from epoch to epoch than its median's error does."""
    return fmean(
        ranked_probability_score(e.probabilities, d.gold) if e.label is None else abs(e.label - d.gold)
        for d, e in zip(documents, estimates, strict=True)
    )


def share_missed(documents: Sequence[Document], estimates: Iterable[Estimate]) -> float:
    """Of the texts with machine words, as a mean over thresholds that flag few of the all-human ones."""
    odds = np.array([human_log_odds(estimate.probabilities) for estimate in estimates])
    human = np.array([document.all_human for document in documents])
    return float((odds[~human, None] >= np.quantile(odds[human], _FALSE_ALARM_RATES)).mean())
