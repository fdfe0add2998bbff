"""Confidence intervals and paired tests by the cluster bootstrap, with a fixed seed.

Whole groups are resampled, because the texts of one human source fail together. Intervals are percentile intervals
(Efron and Tibshirani, 1993). Every measure is a `Ratio`, so a sample only reweights its texts.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

# The usual number for 95% intervals. It makes the least p-value 1/1,001.
RESAMPLES = 1000
SEED = 0
SIGNATURE = f"95% intervals from {RESAMPLES:,} bootstrap samples of whole groups, seed {SEED}"
# A block of (samples, texts) floats then takes 2 MB, whatever the number of texts.
_CELLS_PER_BLOCK = 250_000

Array = NDArray[Any]


@dataclass(frozen=True)
class Difference:
    """A system's mean less a reference's on the same texts, with a 95% confidence interval and a two-sided p-value.

    Without a reference, it is the system's mean itself.
    """

    mean: float
    interval: tuple[float, float]
    p_value: float


def _sample_blocks(width: int, first_sample: int = 0) -> list[slice]:
    """Split the samples into blocks that take little memory, where each sample has `width` cells."""
    step = max(_CELLS_PER_BLOCK // width, 1)
    return [slice(start, start + step) for start in range(first_sample, RESAMPLES + 1, step)]


@lru_cache(maxsize=64)
def group_counts(n_groups: int, seed: int = SEED) -> Array:
    """Draw how often each sample holds each group, of shape (RESAMPLES + 1, n_groups). Sample 0 is the data itself."""
    rng = np.random.default_rng(seed)
    counts = np.ones((RESAMPLES + 1, n_groups), np.uint8)
    for samples in _sample_blocks(n_groups, first_sample=1):
        block = counts[samples]
        # Each sample's draws are offset into a range of their own, so that one `bincount` serves the whole block.
        drawn = rng.integers(n_groups, size=block.shape) + n_groups * np.arange(len(block))[:, None]
        block[:] = np.bincount(drawn.ravel(), minlength=block.size).reshape(block.shape)
    return counts


@dataclass(frozen=True)
class Ratio:
    """A measure: the sum of the texts' `values` over the sum of their `weights`, which are all 1 in a plain mean.

    `values`, `groups` and `weights` have shape (texts,). A text of weight 0 does not count, and a value of NaN is not
    known. In AUROC a text's contribution depends on other texts that are resampled too: `transform` then turns the
    values into their contributions in a block of samples, of shape (samples, texts).
    """

    values: ArrayLike
    groups: Sequence[str]
    weights: ArrayLike = 1
    transform: Callable[[Array, slice], Array] = lambda values, _: values

    def _arrays(self) -> tuple[Array, Array]:
        return np.asarray(self.values, float), np.broadcast_to(np.asarray(self.weights, float), len(self.groups))

    def take(self, text_indexes: Sequence[int] | Array) -> "Ratio":
        """Return the same measure on a subset of the texts."""
        values, weights = (array[text_indexes] for array in self._arrays())
        return replace(self, values=values, groups=[self.groups[index] for index in text_indexes], weights=weights)

    @property
    def is_defined(self) -> bool:
        """Whether some text counts, and every text's value is known."""
        values, weights = self._arrays()
        return bool(weights.any() and not np.isnan(values).any())

    @property
    def counted(self) -> "Ratio":
        """The same measure, without the texts of weight 0."""
        return self.take(np.flatnonzero(self._arrays()[1]))

    @property
    def value(self) -> float:
        values, weights = self._arrays()
        return float(np.sum(self.transform(values, slice(1)) * (weights > 0)) / weights.sum())

    def resampled(self, group_numbers: dict[str, int]) -> Array:
        """Return the measure in each sample, of shape (RESAMPLES + 1,). It is NaN where none of its texts is."""
        values, weights = self._arrays()
        group_index = np.array([group_numbers[group] for group in self.groups])
        blocks = []
        for samples in _sample_blocks(len(group_index)):
            counts = group_counts(len(group_numbers))[samples, group_index].astype(float)
            with np.errstate(invalid="ignore"):
                blocks.append((counts * self.transform(values, samples)).sum(axis=1) / (counts @ weights))
        return np.concatenate(blocks)


def macro_average(parts: Sequence[Ratio], reference: Sequence[Ratio] = ()) -> Difference:
    """Bootstrap the unweighted mean of `parts`, less that of the `reference` parts if there are any.

    One draw of groups serves them all, so the test is paired, and two parts may share a human source.
    """
    parts = [part.counted for part in parts]
    reference = [part.counted for part in reference]
    groups = sorted({group for part in (*parts, *reference) for group in part.groups})
    group_numbers = {group: number for number, group in enumerate(groups)}
    samples = np.mean([part.resampled(group_numbers) for part in parts], axis=0)
    if reference:
        samples -= np.mean([part.resampled(group_numbers) for part in reference], axis=0)
    observed = float(samples[0])
    resampled = samples[~np.isnan(samples)][1:]
    low, high = np.quantile(resampled if len(resampled) else observed, [0.025, 0.975])
    # Ties count as extreme, so that identical systems get p = 1. A single group is no evidence at all.
    several_groups = any(len(set(part.groups)) > 1 for part in parts)
    extreme = int((np.abs(resampled - observed) >= abs(observed)).sum()) if several_groups else len(resampled)
    return Difference(observed, (float(low), float(high)), (extreme + 1) / (len(resampled) + 1))


def wilson_interval(count: int, total: int) -> tuple[float, float]:
    """Return the 95% Wilson score interval of a share. The bootstrap would call a share of 0 or 1 certain.

    SciPy has it too, but importing `scipy.stats` takes about as long as all the rest of `score`.
    """
    z = NormalDist().inv_cdf(0.975)
    centre = (count + z**2 / 2) / (total + z**2)
    margin = z * (count * (total - count) / total + z**2 / 4) ** 0.5 / (total + z**2)
    return (centre - margin if count > 0 else 0.0), (centre + margin if count < total else 1.0)
