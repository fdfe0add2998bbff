"""Confidence intervals and t tests for systems that have several runs, such as one for each seed.

A test of single runs treats the seed as fixed, and so finds differences between two runs of one recipe. A bootstrap
over three seeds understates their spread. So this is a t test with runs and groups of texts as crossed random effects,
as in multi-reader multi-case (MRMC) studies, with the Welch-Satterthwaite degrees of freedom.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from semeval_c.evaluation.bootstrap import Array, Difference

SIGNATURE = "± is the standard deviation over runs. 95% intervals and t tests count both runs and groups as random"
# A mean or a standard error below this is rounding error.
_NEGLIGIBLE = 1e-9


def _cluster_variance(values: Array, group_index: Array) -> float:
    """Return the variance of the mean of `values`, of shape (texts,), when whole groups are drawn."""
    group_sums = np.bincount(group_index, values - values.mean())
    return float(np.square(group_sums).sum() / len(values) ** 2 * len(group_sums) / max(len(group_sums) - 1, 1))


def t_test_over_runs(values: ArrayLike, groups: Sequence[str], reference: ArrayLike | None = None) -> Difference:
    """Test the mean of `values` less that of `reference`, each of shape (runs, texts). A single run counts as fixed."""
    from scipy.special import stdtr, stdtrit

    distinct_groups, group_index = np.unique(np.array(groups, object), return_inverse=True)
    group_freedom = len(distinct_groups) - 1
    systems = [np.asarray(values, dtype=float)]
    if reference is not None:
        systems.append(-np.asarray(reference, dtype=float))
    text_means = np.sum([runs.mean(axis=0) for runs in systems], axis=0)
    group_variance = _cluster_variance(text_means, group_index)
    components = []  # Each is a variance and its degrees of freedom.
    for runs in systems:
        if len(runs) == 1:
            continue
        components.append((float(runs.mean(axis=1).var(ddof=1)) / len(runs), len(runs) - 1))
        # The interaction of run and group is in both variances, and must count once.
        interaction = sum(_cluster_variance(run, group_index) for run in runs - runs.mean(axis=0))
        group_variance -= interaction / (len(runs) - 1) / len(runs)
    components.append((max(group_variance, 0.0), max(group_freedom, 1)))
    mean = float(text_means.mean())
    standard_error = sum(variance for variance, _ in components) ** 0.5
    if standard_error < _NEGLIGIBLE:
        return Difference(mean, (mean, mean), float(abs(mean) < _NEGLIGIBLE or group_freedom == 0))
    freedom = standard_error**4 / sum(variance**2 / degrees for variance, degrees in components)
    margin = float(stdtrit(freedom, 0.975)) * standard_error
    p_value = float(2 * stdtr(freedom, -abs(mean) / standard_error)) if group_freedom else 1.0
    return Difference(mean, (mean - margin, mean + margin), p_value)
