"""A seeded bootstrap that resamples whole groups, because texts of one source fail together."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 1000
SEED = 0
SIGNATURE = f"95% intervals from {RESAMPLES:,} bootstrap samples of whole groups, seed {SEED}"
_CELLS_AT_ONCE = 250_000

Array = NDArray[Any]


@dataclass(frozen=True)
class Difference:
    """A system's mean less a reference's on the same rows, with a two-sided test of no difference."""

    mean: float
    interval: tuple[float, float]
    p_value: float


class Groups:
    """Numbers groups in their sorted order."""

    def __init__(self, groups: Iterable[str]) -> None:
        self.numbers = {group: number for number, group in enumerate(sorted(set(groups)))}

    def of(self, groups: Sequence[str]) -> Array:
        return np.array([self.numbers[group] for group in groups], int)


def _blocks(width: int, first: int = 0) -> list[slice]:
    """The samples, in parts that take little memory."""
    step = max(_CELLS_AT_ONCE // width, 1)
    return [slice(start, start + step) for start in range(first, RESAMPLES + 1, step)]


@lru_cache(maxsize=64)
def draws(groups: int, seed: int = SEED) -> Array:
    """How often each sample holds each group. Sample 0 is the data itself."""
    rng, counts = np.random.default_rng(seed), np.ones((RESAMPLES + 1, groups), np.uint8)
    for samples in _blocks(groups, 1):
        block = counts[samples]
        drawn = rng.integers(groups, size=block.shape) + groups * np.arange(len(block))[:, None]
        block[:] = np.bincount(drawn.ravel(), minlength=block.size).reshape(block.shape)
    return counts


@dataclass(frozen=True)
class Ratio:
    """The sum of the texts' `values` over the sum of their `weights`, which are 1 each in a plain mean.

    Where a text's worth depends on other texts, which are resampled too, `scored` gives it in some of the samples.
    """

    values: ArrayLike
    groups: Sequence[str]
    weights: ArrayLike = 1
    scored: Callable[[Array, slice], Array] = lambda values, _: values

    def _columns(self) -> tuple[Array, Array]:
        return np.asarray(self.values, float), np.broadcast_to(np.asarray(self.weights, float), len(self.groups))

    def take(self, numbers: Sequence[int] | Array) -> "Ratio":
        values, weights = (column[numbers] for column in self._columns())
        return replace(self, values=values, groups=[self.groups[number] for number in numbers], weights=weights)

    @property
    def counts(self) -> bool:
        """Whether there is anything to count."""
        return bool(self._columns()[1].any())

    @property
    def counted(self) -> "Ratio":
        return self.take(np.flatnonzero(self._columns()[1]))

    @property
    def value(self) -> float:
        values, weights = self._columns()
        return float(np.sum(self.scored(values, slice(1)) * (weights > 0)) / weights.sum())

    def in_samples(self, groups: Groups) -> Array:
        """NaN in a sample that holds none of its texts."""
        (values, weights), index, found = self._columns(), groups.of(self.groups), []
        for samples in _blocks(len(index)):
            drawn = draws(len(groups.numbers))[samples, index].astype(float)
            with np.errstate(invalid="ignore"):
                found.append((drawn * self.scored(values, samples)).sum(axis=1) / (drawn @ weights))
        return np.concatenate(found)


def macro_average(parts: Sequence[Ratio], less: Sequence[Ratio] = ()) -> Difference:
    """The mean of the parts, each counting the same, less that of a reference's, with a test of its being 0.

    One draw of groups serves them all, so the test is paired, and parts may share a source.
    """
    sides = [[part.counted for part in side] for side in (parts, less) if side]
    groups = Groups(group for side in sides for part in side for group in part.groups)
    ours, *theirs = (np.mean([part.in_samples(groups) for part in side], axis=0) for side in sides)
    samples = ours - sum(theirs)
    mean, means = float(samples[0]), samples[~np.isnan(samples)][1:]
    low, high = np.quantile(means if len(means) else mean, [0.025, 0.975])
    # Ties count as extreme, so that identical systems get p = 1. One group is no evidence at all.
    varied = any(len(set(part.groups)) > 1 for part in sides[0])
    extreme = int((np.abs(means - mean) >= abs(mean)).sum()) if varied else len(means)
    return Difference(mean, (float(low), float(high)), (extreme + 1) / (len(means) + 1))


def mean_interval(values: ArrayLike, groups: Sequence[str]) -> tuple[float, float]:
    return macro_average([Ratio(values, groups)]).interval


def share_interval(count: int, total: int) -> tuple[float, float]:
    """Wilson's. The bootstrap would call a share of 0 certain."""
    from scipy.stats import binomtest

    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return float(low), float(high)


def paired_difference(values: ArrayLike, reference: ArrayLike, groups: Sequence[str]) -> Difference:
    return macro_average([Ratio(values, groups)], [Ratio(reference, groups)])
