"""Threshold-free detection measures: AUROC, and the true positive rate (TPR) at a fixed false positive rate (FPR).

Both ask where the texts that hold machine text rank among the all-human ones, by the system's `p_all_human`. AUROC is
computed as the Mann-Whitney statistic. `tally.py` adds these measures to the others.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.bootstrap import SEED, Array, Ratio, group_counts

# The key of each TPR measure, and its FPR in percent.
FPR_PERCENTS = {f"detection_rate_at_{percent}": percent for percent in (1, 2, 5)}


class HumanScores:
    """One run's `p_all_human` for the all-human texts, in rising order, with the group of each.

    The bootstrap resamples these texts too, so a confidence interval covers the luck of the threshold. In the methods,
    `scores` are the `p_all_human` of other texts, of shape (texts,), and `samples` picks bootstrap samples.
    """

    def __init__(self, gold: Sequence[Gold], answers: Sequence[Answer | None]) -> None:
        pairs = []
        for row, answer in zip(gold, answers, strict=True):
            if answer and row.document and row.document.all_human:
                pairs.append((answer.p_all_human, row.group))
        # If any score is missing, nothing is ranked.
        pairs = [] if any(score is None for score, _ in pairs) else sorted(pairs)
        self.scores = np.array([score for score, _ in pairs], float)
        self.groups = [group for _, group in pairs]

    @cached_property
    def _cumulative_counts(self) -> Array:
        """How many of the k lowest-scoring texts each sample holds, of shape (samples, all-human texts + 1)."""
        distinct, group_index = np.unique(np.array(self.groups, object), return_inverse=True)
        counts = group_counts(len(distinct), SEED + 1)[:, group_index]
        return np.pad(counts, ((0, 0), (1, 0))).cumsum(axis=1, dtype=np.int32)

    def _count_below(self, scores: Array, samples: slice, *, ties: bool) -> Array:
        """Count the all-human texts that score below each of `scores`. The result has shape (samples, texts)."""
        return self._cumulative_counts[samples, np.searchsorted(self.scores, scores, "right" if ties else "left")]

    def _share_above(self, scores: Array, samples: slice) -> Array:
        """Return the share of all-human texts that score above each text. A tie counts half."""
        twice_below = self._count_below(scores, samples, ties=False) + self._count_below(scores, samples, ties=True)
        return 1 - twice_below / (2 * self._cumulative_counts[samples, -1:])

    def _detected_at(self, fpr_percent: int, scores: Array, samples: slice) -> Array:
        """Say whether each text is under the highest threshold that flags at most `fpr_percent` of the human texts."""
        allowed = self._cumulative_counts[samples, -1:] * fpr_percent // 100
        return self._count_below(scores, samples, ties=True) <= allowed

    def measures(self, texts: Ratio) -> dict[str, Ratio]:
        """Return AUROC and the TPRs. `texts` has each `p_all_human`, with weight 1 where there is machine text."""
        measures = {"auroc": replace(texts, transform=self._share_above)} if self.groups else {}
        for measure, percent in FPR_PERCENTS.items():
            if len(self.groups) * percent >= 100:  # With fewer texts, not even one false positive would be allowed.
                measures[measure] = replace(texts, transform=partial(self._detected_at, percent))
        return measures

    def pseudo_values(self, auroc: Ratio) -> Ratio:
        """Restate an AUROC as a plain mean over all its texts, with the variance of DeLong et al. (1988).

        The t test over runs needs one number for each text.
        """
        machine_texts = auroc.counted
        machine_scores = np.asarray(machine_texts.values)
        ranked = np.sort(machine_scores)
        twice_below = ranked.searchsorted(self.scores, "left") + ranked.searchsorted(self.scores, "right")
        by_group = sorted(range(len(self.groups)), key=self.groups.__getitem__)  # The same order for every system.
        placements = self._share_above(machine_scores, slice(1))[0], (twice_below / (2 * len(ranked)))[by_group]
        influences = np.concatenate([(values - auroc.value) / len(values) for values in placements])
        return Ratio(auroc.value + len(influences) * influences, [*machine_texts.groups, *sorted(self.groups)])
