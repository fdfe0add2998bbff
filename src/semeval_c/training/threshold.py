"""Sets the detection threshold on human-written texts, so that the false positive rate (FPR) holds in each subgroup.

A text is flagged when its probability of being all human is below the threshold. For each subgroup of writers, the
threshold is raised as far as the one-sided Clopper-Pearson upper bound (Clopper and Pearson, 1934) on its FPR stays
within the rate asked for. The lowest of the subgroups' thresholds is used. Polished prose, which detectors most often
mistake for a machine's, always has a bound of its own.

Training calls this, and so do the commands that measure or recalibrate a model on a user's own texts.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from semeval_c.decoding.calibration import MIN_TEXTS, Calibration, OperatingPoint, Subgroup, check_rate
from semeval_c.decoding.prediction import Prediction
from semeval_c.errors import DataError
from semeval_c.text.document import Document
from semeval_c.text.prose import verdict

# Texts this long have many more places for a false positive, so they are also a subgroup of their own.
LONG_WORDS = 1000
# The rates of the stored operating points, which `--rate` picks from.
_CURVE_RATES = (0.001, 0.002, 0.005, 0.01, 0.02, 0.03, 0.04, 0.05, 0.075, 0.1, 0.15, 0.2, 0.3)
# The confidence level of the Clopper-Pearson bound. A higher one holds better on new writers, and misses more.
_CONFIDENCE = 0.8
# Among many subgroups, one always has a few outliers, which must not set the threshold for all. So this many texts may
# be flagged in each, where that is within the rate. Polished prose gets no such allowance: at a rate of 2%, its bound
# lets one of the corpus's 149 texts be flagged.
_ALLOWED_OUTLIERS = 3
# The quantiles that are stored for the miss rate: one for every two points of it.
_MISS_QUANTILES = 51


class HumanText(NamedTuple):
    """A human-written text, as the threshold sees it."""

    p_all_human: float
    subgroup: str
    # The work that it is an excerpt of. Excerpts of one work tend to be flagged together, so they form a cluster.
    cluster: Hashable
    n_words: int
    # Whether its row has `"polished": true`, as the corpus's admission essays and literary fiction do.
    polished: bool = False

    @classmethod
    def of(cls, document: Document, p_all_human: float) -> "HumanText":
        """Take the subgroup from the document's `domain`, and the cluster from its group."""
        subgroup = str(document.fields.get("domain") or "other")
        return cls(p_all_human, subgroup, document.group, document.n_words, document.fields.get("polished") is True)


def _by_subgroup(humans: Iterable[HumanText]) -> dict[str, list[HumanText]]:
    subgroups = defaultdict(list)
    for human in humans:
        subgroups[human.subgroup].append(human)
    return dict(sorted(subgroups.items()))


def _long_texts(humans: Iterable[HumanText]) -> list[HumanText]:
    return [human for human in humans if human.n_words >= LONG_WORDS]


def _count_clusters(humans: Iterable[HumanText]) -> int:
    return len({human.cluster for human in humans})


def _threshold_just_below(p_all_human: float) -> float:
    """Return the highest threshold that does not flag a text with this probability, with room for rounding.

    It is never above a half: a text that is more likely human than not is not reported.
    """
    return min(p_all_human, 0.5) * (1 - 1e-6)


def _clopper_pearson_threshold(humans: Sequence[HumanText], rate: float, allowed_outliers: float = 0) -> float:
    """Return the highest threshold whose upper bound on the FPR is within `rate`, or that flags `allowed_outliers`.

    Texts of one cluster are not independent, so both counts are divided by a design effect: the mean number of false
    positives in a flagged text's cluster.
    """
    from scipy.special import betaincinv

    flagged_by_cluster = Counter[Hashable]()
    sum_of_squares = 0
    # Flag one more text at a time, the most machine-like first, and stop at the one that breaks the bound.
    for n_flagged, human in enumerate(sorted(humans, key=lambda human: human.p_all_human), 1):
        sum_of_squares += 2 * flagged_by_cluster[human.cluster] + 1
        flagged_by_cluster[human.cluster] += 1
        design_effect = sum_of_squares / n_flagged
        n_spared = len(humans) - n_flagged
        upper_bound = betaincinv(n_flagged / design_effect + 1, n_spared / design_effect, _CONFIDENCE)
        if n_flagged > allowed_outliers and upper_bound > rate:
            break
    return _threshold_just_below(human.p_all_human)


def threshold_for(humans: Sequence[HumanText], rate: float, pooled_rate: float = 1.0) -> float:
    """Return the highest threshold that holds each subgroup's FPR to `rate`, and that of all texts to `pooled_rate`.

    Subgroups that are too small for `_ALLOWED_OUTLIERS` to be within the rate are merged into one.
    """

    def is_large_enough(subgroup: Sequence[HumanText]) -> bool:
        return rate * len(subgroup) >= _ALLOWED_OUTLIERS and rate * _count_clusters(subgroup) >= 1

    subgroups = _by_subgroup(humans).values()
    bounded = [subgroup for subgroup in (*subgroups, _long_texts(humans)) if is_large_enough(subgroup)]
    merged = [human for subgroup in subgroups if not is_large_enough(subgroup) for human in subgroup]
    if rate * _count_clusters(merged) >= 1:
        bounded.append(merged)

    thresholds = [_clopper_pearson_threshold(humans, min(rate, pooled_rate))]
    for subgroup in bounded:
        allowed_outliers = min(rate * len(subgroup), _ALLOWED_OUTLIERS)
        thresholds.append(_clopper_pearson_threshold(subgroup, rate, allowed_outliers))
    polished = [human for human in humans if human.polished]
    if polished:
        thresholds.append(_clopper_pearson_threshold(polished, rate))
    return min(thresholds)


def _strict_threshold(humans: Sequence[HumanText], rate: float) -> float:
    """Return the threshold for a user's `--rate`: no subgroup whose rate is reported may be measured above it.

    `threshold_for` alone would let a small subgroup take all the false positives of those that it is merged with.
    """
    threshold = threshold_for(humans, rate)
    for subgroup in (*_by_subgroup(humans).values(), _long_texts(humans)):
        if len(subgroup) >= MIN_TEXTS:
            n_allowed = sum(n_flagged / len(subgroup) <= rate for n_flagged in range(1, len(subgroup)))
            first_spared = sorted(human.p_all_human for human in subgroup)[n_allowed]
            threshold = min(threshold, _threshold_just_below(first_spared))
    return threshold


def with_false_positives(
    calibration: Calibration, humans: Sequence[HumanText], measured_on: str, threshold: float | None = None
) -> Calibration:
    """Return the calibration with these texts' false positive rates and operating points.

    measured_on: says what the texts are, for reports.
    threshold: one that was set on these texts. Without it, the calibration keeps its own.
    """
    subgroups = _by_subgroup(humans)

    def operating_point(rate: float, threshold: float) -> OperatingPoint:
        flagged = [sum(human.p_all_human < threshold for human in subgroup) for subgroup in subgroups.values()]
        return OperatingPoint(rate, threshold, tuple(flagged))

    rates = [rate for rate in _CURVE_RATES if rate * _count_clusters(humans) >= 1]
    thresholds = [_strict_threshold(humans, rate) for rate in rates]
    # Which subgroups are merged depends on the rate, and a lower rate must never get a higher threshold.
    curve = tuple(operating_point(rate, min(thresholds[index:])) for index, rate in enumerate(rates))
    writers = tuple(
        Subgroup(name, len(subgroup), _count_clusters(subgroup), flagged=0, set_threshold=threshold is not None)
        for name, subgroup in subgroups.items()
    )
    calibration = replace(calibration, writers=writers, curve=curve, measured_on=measured_on)
    return calibration.at(operating_point(0, calibration.threshold if threshold is None else threshold))


def held_to_rate(calibration: Calibration, subgroup_names: Collection[str], rate: float) -> Calibration:
    """Record that the threshold was set to hold those subgroups to the FPR `rate`, which reports then quote for them.

    A report reads the rate off the curve, at the last operating point that is not above the threshold. So the point
    of `rate` becomes the threshold itself, and the other points keep to their sides of it.
    """
    writers = tuple(replace(group, set_threshold=group.name in subgroup_names) for group in calibration.writers)
    held = OperatingPoint(rate, calibration.threshold, tuple(group.flagged for group in writers))
    stricter = [
        point if point.threshold <= held.threshold else replace(held, rate=point.rate)
        for point in calibration.curve
        if point.rate < rate
    ]
    laxer = [point for point in calibration.curve if point.rate > rate and point.threshold > held.threshold]
    return replace(calibration, writers=writers, curve=(*stricter, held, *laxer))


def with_false_negatives(calibration: Calibration, p_all_human: Sequence[float], missed_on: str) -> Calibration:
    """Return the calibration with its false negative rate, from the probabilities of texts that have machine words.

    Their quantiles are stored too, which give the rate at any other threshold. `missed_on` says what the texts are.
    """
    quantiles = np.quantile(p_all_human, np.linspace(0, 1, _MISS_QUANTILES))
    return replace(
        calibration,
        miss_rate=float(np.mean(np.array(p_all_human) >= calibration.threshold)),
        mixed_texts=len(p_all_human),
        missed_on=missed_on,
        mixed_chances=tuple(float(f"{value:.4g}") for value in quantiles),
    )


def judgeable_texts(predictions: Iterable[Prediction]) -> list[HumanText]:
    """Return those of a user's human-written texts on which the model can give a verdict.

    Without a `group` field, each different text is a cluster. A document's usual group goes by its opening, and
    essays on one prompt may open alike.
    """
    humans = []
    for prediction in predictions:
        if not verdict.reason_cannot_judge(prediction.prose):
            document = prediction.document
            cluster = str(document.fields.get("group") or hash(document.text))
            humans.append(HumanText.of(document, prediction.p_all_human)._replace(cluster=cluster))
    return humans


def check_enough(n_texts: int, rate: float) -> None:
    """Refuse a rate that so few texts cannot show: one false positive in `n` takes `n` texts."""
    check_rate(rate)
    needed = math.ceil(1 / rate - 1e-9)
    if n_texts >= needed:
        return
    given = "there is 1" if n_texts == 1 else f"there are {n_texts:,}"
    alternative = f", or a --rate of {math.ceil(1000 / n_texts) / 1000:g} or more" if n_texts > 1 else ""
    raise DataError(
        f"too few texts for a false-alarm rate of {100 * rate:g}%: that takes {needed:,} different ones that can "
        f"be judged, and {given}; give more{alternative}"
    )


def recalibrate_threshold(
    calibration: Calibration, humans: Sequence[HumanText], measured_on: str, rate: float
) -> Calibration:
    """Return the calibration with its threshold set on a user's own writers, for the FPR `rate`."""
    check_enough(_count_clusters(humans), rate)
    # A model that never saw an all-human text now has. The identity as its Platt scaling lets it give verdicts.
    calibration = replace(calibration, human_odds=calibration.human_odds or (1.0, 0.0))
    return with_false_positives(calibration, humans, measured_on, _strict_threshold(humans, rate))
