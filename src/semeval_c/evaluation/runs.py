"""Intervals and tests over both a system's runs and the groups of texts.

A test of single runs treats the seed as fixed, and so finds differences between two runs of one recipe. A bootstrap
over three seeds understates their spread. So this is a t test with runs and groups as crossed random effects, as
studies with several readers and many cases make it, with Satterthwaite's degrees of freedom.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from semeval_c.evaluation.bootstrap import Difference, Groups

SIGNATURE = "± is the standard deviation over runs. 95% intervals and t tests count both runs and groups as random"


def _variance_over_groups(rows: NDArray[np.float64], index: NDArray[np.intp]) -> float:
    """The variance of the rows' mean when whole groups are drawn."""
    sums = np.bincount(index, rows - rows.mean())
    return float(np.square(sums).sum() / len(rows) ** 2 * len(sums) / max(len(sums) - 1, 1))


def over_runs(values: ArrayLike, groups: Sequence[str], reference: ArrayLike | None = None) -> Difference:
    """The mean of `values`, a row for each run and a column for each text, less that of `reference`.

    A side with one run is taken as fixed.
    """
    from scipy.special import stdtr, stdtrit

    index = Groups(groups).of(groups)
    sides = [np.asarray(values, dtype=float), *([] if reference is None else [-np.asarray(reference, dtype=float)])]
    by_text = np.sum([side.mean(axis=0) for side in sides], axis=0)
    from_groups = _variance_over_groups(by_text, index)
    parts = []  # Each variance with its degrees of freedom.
    for side in (side for side in sides if len(side) > 1):
        parts.append((float(side.mean(axis=1).var(ddof=1)) / len(side), len(side) - 1))
        # One run's luck on one group is in both variances, and must count once.
        luck = sum(_variance_over_groups(run, index) for run in side - side.mean(axis=0))
        from_groups -= luck / (len(side) - 1) / len(side)
    parts.append((max(from_groups, 0.0), max(int(index.max()), 1)))
    mean, variance = float(by_text.mean()), sum(part for part, _ in parts)
    if variance < 1e-18:
        return Difference(mean, (mean, mean), float(abs(mean) < 1e-9 or index.max() == 0))
    freedom = variance**2 / sum(part**2 / count for part, count in parts)
    margin = float(stdtrit(freedom, 0.975)) * variance**0.5
    p_value = float(2 * stdtr(freedom, -abs(mean) / variance**0.5)) if index.max() else 1.0
    return Difference(mean, (mean - margin, mean + margin), p_value)
