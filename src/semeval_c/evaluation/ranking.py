"""Where texts with machine text rank among all-human ones, by `p_all_human`: AUROC, and the share found."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.bootstrap import SEED, Array, Groups, Ratio, draws

# Each measure of detection at a fixed false-alarm rate, with that rate in percent.
AT_FALSE_ALARMS = {f"detection_rate_at_{percent}": percent for percent in (1, 2, 5)}


class Humans:
    """One system's chances for the all-human texts. They are resampled too, so intervals cover a threshold's luck."""

    def __init__(self, gold: Sequence[Gold], answers: Sequence[Answer]) -> None:
        rows = zip(gold, answers, strict=True)
        pairs = [(answer.p_all_human, row.group) for row, answer in rows if row.document and row.document.all_human]
        pairs = [] if any(chance is None for chance, _ in pairs) else sorted(pairs)
        self.chances, self.groups = np.array([chance for chance, _ in pairs], float), [group for _, group in pairs]

    @cached_property
    def _lowest(self) -> Array:
        """For each sample, how many of the k lowest texts it holds."""
        groups = Groups(self.groups)
        drawn = draws(len(groups.numbers), SEED + 1)[:, groups.of(self.groups)]
        return np.pad(drawn, ((0, 0), (1, 0))).cumsum(axis=1, dtype=np.int32)

    def _below(self, chances: Array, samples: slice, *, ties: bool) -> Array:
        return self._lowest[samples, np.searchsorted(self.chances, chances, "right" if ties else "left")]

    def _share_above(self, chances: Array, samples: slice) -> Array:
        below = self._below(chances, samples, ties=False) + self._below(chances, samples, ties=True)
        return 1 - below / (2 * self._lowest[samples, -1:])

    def _found_at(self, percent: int, chances: Array, samples: slice) -> Array:
        """Whether each is below the highest threshold that flags at most `percent` of the human texts."""
        return self._below(chances, samples, ties=True) <= self._lowest[samples, -1:] * percent // 100

    def measures(self, chances: Sequence[float | None], groups: Sequence[str], machine: Array) -> dict[str, Ratio]:
        """A false-alarm rate takes enough human texts for one false alarm to be allowed."""
        if not self.groups or None in chances:
            return {}
        ratio = partial(Ratio, np.array(chances, float), groups, machine)
        rates = {name: percent for name, percent in AT_FALSE_ALARMS.items() if len(self.groups) * percent >= 100}
        return {"auroc": ratio(self._share_above)} | {n: ratio(partial(self._found_at, p)) for n, p in rates.items()}

    def pseudo_values(self, auroc: Ratio) -> tuple[Array, list[str]]:
        """A number for each text of either kind, and its group. Their mean is the AUROC, with DeLong's variance."""
        machines = auroc.counted
        chances = np.asarray(machines.values)
        ranked = np.sort(chances)
        below = ranked.searchsorted(self.chances, "left") + ranked.searchsorted(self.chances, "right")
        order = sorted(range(len(self.groups)), key=self.groups.__getitem__)  # The same for every system.
        sides = self._share_above(chances, slice(1))[0], (below / (2 * len(chances)))[order]
        pulls = np.concatenate([(side - auroc.value) / len(side) for side in sides])
        return auroc.value + len(pulls) * pulls, [*machines.groups, *sorted(self.groups)]
