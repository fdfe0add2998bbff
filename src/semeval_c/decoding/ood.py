"""Scores how far a text is out of distribution (OOD) for a trained network, from 0 to 1.

There are two signals, always in this order. The share of the text's n-grams that were seen in training is low in a new
domain. The rise of the mean word logit at the predicted boundary is low with a new generator. Each gives a score, by
how far it falls short of the held-out texts' values. Other evidence of a new generator can be added to the second.
"""

import numpy as np

from semeval_c.decoding.boundary import Estimate, given_machine
from semeval_c.decoding.change_point import Scores, shrunk_means

# The index of each signal.
DOMAIN, GENERATOR = 0, 1
# Each side's mean logit is shrunk with this many pseudo-words: at a clearly human logit before the boundary, and at 0
# after it. So a few words at either end cannot give an extreme mean.
_PSEUDO_WORDS = 4
_HUMAN_LOGIT = -3.0
# A signal's shortfall is measured down from the held-out texts' median, in units of the distance to this quantile.
_LOW_QUANTILE = 0.05
# For each signal (the columns), the shortfall at which its score leaves 0, and that at which it reaches 1. They were
# chosen on grouped folds of the training rows and on the development proxy. None is below 1, so each signal gives the
# score 0 to at least 95% of the held-out texts.
_SHORTFALLS = np.array([[1.5, 1.25], [1.8, 1.55]])


def logit_rise(estimate: Estimate) -> float:
    """Return the expected mean word logit after the boundary, less that before it."""
    assert estimate.evidence is not None
    logits = estimate.evidence
    before, after = shrunk_means(logits, np.arange(len(logits)), _PSEUDO_WORDS, _HUMAN_LOGIT)
    return float(given_machine(estimate.probabilities)[:-1] @ (after - before))


def familiar_ranges(held_out_signals: Scores) -> Scores:
    """Fit the OOD score to held-out texts' signals, (texts, 2).

    The result is (2, 2). Its rows are the value of each signal at which the score leaves 0, and at which it reaches 1.
    """
    low, median = np.quantile(held_out_signals, [_LOW_QUANTILE, 0.5], axis=0)
    return median - _SHORTFALLS * (median - low)


def ood_scores(signals: Scores, ranges: Scores, added: Scores | float = 0.0) -> Scores:
    """Return a score from 0 to 1 for each of the signals, in their shape. `ranges` are from `familiar_ranges`.

    A signal with an empty range, as where no text was held out, gives 0.
    added: raises the scores before they are clipped, so it does nothing to a text that is clearly familiar.
    """
    start, end = ranges
    scores = np.divide(start - signals, start - end, out=np.full(signals.shape, -np.inf), where=start > end)
    return (scores + added).clip(0, 1)
