"""A seeded bootstrap that resamples whole groups, because texts of one source fail together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 1000
SEED = 0
SIGNATURE = f"95% intervals from {RESAMPLES:,} bootstrap samples of whole groups, seed {SEED}"
_DRAWS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Difference:
    """A system's mean less a reference's on the same rows, with a two-sided test of no difference."""

    mean: float
    interval: tuple[float, float]
    p_value: float


@dataclass(frozen=True)
class Ratio:
    """The sum of the rows' `values` over the sum of their `weights`, which are 1 each in a plain mean."""

    values: ArrayLike
    groups: Sequence[str]
    weights: ArrayLike | None = None

    def _by_group(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        index = group_numbers(self.groups)
        weights = np.ones(len(index)) if self.weights is None else self.weights
        sums, sizes = (np.bincount(index, np.asarray(column, dtype=float)) for column in (self.values, weights))
        return sums[sizes > 0].astype(np.float64), sizes[sizes > 0].astype(np.float64)

    @property
    def value(self) -> float:
        sums, sizes = self._by_group()
        return float(sums.sum() / sizes.sum())

    def resampled(self, rng: np.random.Generator) -> NDArray[np.float64]:
        sums, sizes = self._by_group()
        step = max(_DRAWS_AT_ONCE // len(sizes), 1)
        counts = (min(step, RESAMPLES - done) for done in range(0, RESAMPLES, step))
        blocks = (rng.integers(len(sizes), size=(count, len(sizes))) for count in counts)
        return np.concatenate([sums[draws].sum(axis=1) / sizes[draws].sum(axis=1) for draws in blocks])


def group_numbers(groups: Sequence[str]) -> NDArray[np.intp]:
    numbers = {group: number for number, group in enumerate(sorted(set(groups)))}
    return np.array([numbers[group] for group in groups])


def macro_average(parts: Sequence[Ratio]) -> Difference:
    """The mean of the parts, each counting the same and resampled apart, with a test of its being 0."""
    rng = np.random.default_rng(SEED)
    mean = float(np.mean([part.value for part in parts]))
    means = np.mean([part.resampled(rng) for part in parts], axis=0)
    low, high = np.quantile(means, [0.025, 0.975])
    # Ties count as extreme, so that identical systems get p = 1. One group is no evidence at all.
    varied = any(len(set(part.groups)) > 1 for part in parts)
    extreme = int((np.abs(means - mean) >= abs(mean)).sum()) if varied else RESAMPLES
    return Difference(mean, (float(low), float(high)), (extreme + 1) / (RESAMPLES + 1))


def mean_interval(values: ArrayLike, groups: Sequence[str]) -> tuple[float, float]:
    return macro_average([Ratio(values, groups)]).interval


def share_interval(count: int, total: int) -> tuple[float, float]:
    """Wilson's. The bootstrap would call a share of 0 certain."""
    from scipy.stats import binomtest

    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return float(low), float(high)


def paired_difference(values: ArrayLike, reference: ArrayLike, groups: Sequence[str]) -> Difference:
    return macro_average([Ratio(np.asarray(values, dtype=float) - np.asarray(reference, dtype=float), groups)])
