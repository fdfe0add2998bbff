"""A seeded bootstrap that resamples whole groups, because texts of one source fail together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 1000
SEED = 0
SIGNATURE = f"95% intervals from {RESAMPLES:,} bootstrap samples of whole groups, seed {SEED}"


@dataclass(frozen=True)
class Difference:
    """A system's mean less a reference's on the same rows, with a two-sided test of no difference."""

    mean: float
    interval: tuple[float, float]
    p_value: float


def _resampled_means(values: ArrayLike, groups: Sequence[str]) -> NDArray[np.float64]:
    numbers = {group: number for number, group in enumerate(sorted(set(groups)))}
    index = np.array([numbers[group] for group in groups])
    sums, sizes = np.bincount(index, np.asarray(values, dtype=float)), np.bincount(index)
    rng = np.random.default_rng(SEED)
    draws = (rng.integers(len(sizes), size=len(sizes)) for _ in range(RESAMPLES))
    return np.array([sums[draw].sum() / sizes[draw].sum() for draw in draws])


def _middle(means: NDArray[np.float64]) -> tuple[float, float]:
    low, high = np.quantile(means, [0.025, 0.975])
    return float(low), float(high)


def mean_interval(values: ArrayLike, groups: Sequence[str]) -> tuple[float, float]:
    return _middle(_resampled_means(values, groups))


def share_interval(count: int, total: int) -> tuple[float, float]:
    """Wilson's. The bootstrap would call a share of 0 certain."""
    from scipy.stats import binomtest

    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return float(low), float(high)


def paired_difference(values: ArrayLike, reference: ArrayLike, groups: Sequence[str]) -> Difference:
    differences = np.asarray(values, dtype=float) - np.asarray(reference, dtype=float)
    mean, means = float(differences.mean()), _resampled_means(differences, groups)
    # Ties count as extreme, so that identical systems get p = 1. One group is no evidence at all.
    extreme = int((np.abs(means - mean) >= abs(mean)).sum()) if len(set(groups)) > 1 else RESAMPLES
    return Difference(mean, _middle(means), (extreme + 1) / (RESAMPLES + 1))
