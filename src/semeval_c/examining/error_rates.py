"""Words a model's false positive and false negative rates for a lecturer, as "false alarms" and "misses".

Every figure comes from the `Calibration` stored with the model. Three things keep the wording from promising too much:

- The subgroup of writers with the highest false positive rate is quoted beside the overall rate.
- A rate of 0 is given as its 95% upper bound, by the rule of three (Hanley and Lippman-Hand, 1983).
- Texts that set the threshold are no independent test of it, and the report says so. A subgroup of such texts is
  quoted at the rate that the threshold was chosen for, and not at the lower share of them that it flags.
"""

import math

from semeval_c.decoding.calibration import Calibration, Subgroup
from semeval_c.examining.wording import percent

_NOT_MEASURED = "Not measured for this model."
# If none of n trials fails, the failure rate is below 3/n with 95% confidence.
_RULE_OF_THREE = 3
# Above this rate, "1 in 3" and "1 in 2" are too coarse, and tenths are used.
_TENTHS_ABOVE = 0.28
# No threshold is set above a half. All the points from the first that reaches it are the same, whatever their rates.
_CAPPED_THRESHOLD = 0.4999


def describe_error_rates(calibration: Calibration) -> dict[str, str]:
    """Return the two questions that a reader should ask of a result, each with its answer."""
    return {
        "How often honest texts are flagged": _false_alarms(calibration),
        "How often machine text is missed": _misses(calibration),
    }


def _misses(calibration: Calibration) -> str:
    rate, texts = calibration.miss_rate, calibration.mixed_texts
    if rate is None or not texts:
        return _NOT_MEASURED
    return _test_result("missed", rate, texts, calibration.missed_on, texts)


def _false_alarms(calibration: Calibration) -> str:
    """Give the overall rate, how many of its texts set the threshold, and the worst subgroup's rate."""
    rate, texts = calibration.false_alarm_rate, calibration.human_texts
    if rate is None or not texts:
        return _NOT_MEASURED
    sentences = [_test_result("flagged", rate, texts, calibration.measured_on, _texts_for_bound(calibration))]
    threshold_texts = _threshold_texts(calibration)
    if threshold_texts >= texts:
        sentences.append("Other writing may be flagged more often, since those texts set the threshold.")
    elif threshold_texts:
        sentences.append(f"That is not a wholly independent test: {threshold_texts:,} of them set the threshold.")

    worst = worst_subgroup(calibration)
    worst_rate = quoted_rate(calibration, worst) if worst else 0
    if worst and worst_rate and _set_threshold_for_others(calibration, worst):
        sentences.append(
            f'The hardest kind of writing is "{worst.name}": about {_one_in(worst_rate)} '
            f"({_exact_percent(worst_rate)}). The threshold was set on {worst.texts:,} such texts to keep to that "
            "rate, so other writing of the kind may be flagged more often."
        )
    elif worst and worst.flagged:
        sentences.append(
            f'The kind of writing flagged most often was "{worst.name}": about {_one_in(worst.rate)} '
            f"({_exact_percent(worst.rate)} of {worst.texts:,})."
        )
    return " ".join(sentences)


def _test_result(verb: str, rate: float, texts: int, description: str | None, texts_for_bound: int) -> str:
    """Say how often the model erred on `texts` texts. If it never did, the bound rests on `texts_for_bound`."""
    tested = f"{texts:,} {description or 'texts'}"
    if rate == 0:
        bound = _one_in(_RULE_OF_THREE / texts_for_bound)
        return f"In a test it {verb} none of {tested}; the true rate may be up to {bound}."
    return f"About {_one_in(rate)}. In a test it {verb} {_exact_percent(rate)} of {tested}."


def expected_false_alarms(calibration: Calibration, judged_texts: int) -> str:
    """Say how many of a class's texts would be flagged if people wrote them all, overall and in the worst subgroup.

    It gives a count where one or more are expected, and otherwise the chance of any.
    """
    rate, texts = calibration.false_alarm_rate, calibration.human_texts
    if rate is None or not texts:
        return _NOT_MEASURED
    qualifier = "about"
    if rate == 0:
        qualifier = "up to"
        rate = min(_RULE_OF_THREE / _texts_for_bound(calibration), 1)
    elif _threshold_texts(calibration) >= texts:
        rate = max(rate, _target_rate(calibration))

    if rate * judged_texts >= 1:
        count = round(rate * judged_texts)
        overall = (
            f"If people wrote all {judged_texts:,} texts, {qualifier} {count:,} would still be flagged by mistake."
        )
    else:
        subject = {1: "this text", 2: "both texts"}.get(judged_texts, f"all {judged_texts:,} texts")
        chance = _chance_of_any(rate, judged_texts, qualifier)
        overall = f"If people wrote {subject}, the chance of at least one false alarm would be {chance}."

    worst = worst_subgroup(calibration)
    if worst is None or quoted_rate(calibration, worst) == 0:
        return overall
    return f"{overall} {_expected_in_subgroup(calibration, worst, judged_texts)}"


def _expected_in_subgroup(calibration: Calibration, subgroup: Subgroup, judged_texts: int) -> str:
    """Say what to expect if the whole class wrote like this subgroup. A count is rounded up, not to understate it."""
    rate = quoted_rate(calibration, subgroup)
    # Rounding first keeps 12.000000001 from becoming 13.
    expected = round(rate * judged_texts, 6)
    if expected >= 1:
        outcome = f"about {math.ceil(expected):,} would be flagged"
    else:
        outcome = f"the chance of one would be {_chance_of_any(rate, judged_texts, 'about')}"
    hedge = ", or more" if subgroup.set_threshold else ""
    return f'For writing like "{subgroup.name}", {outcome}{hedge}.'


def worst_subgroup(calibration: Calibration) -> Subgroup | None:
    """Return the subgroup with the highest quoted rate, if several were measured on enough texts."""
    candidates = [subgroup for subgroup in calibration.writers if _set_threshold_for_others(calibration, subgroup)]
    if calibration.worst:
        candidates.append(calibration.worst)
    return max(candidates, key=lambda subgroup: quoted_rate(calibration, subgroup), default=None)


def quoted_rate(calibration: Calibration, subgroup: Subgroup) -> float:
    """Return the false positive rate that a report gives for a subgroup.

    Where its texts set the threshold, the share of them that is flagged is low by construction. The rate that the
    threshold was chosen to keep to is then the better guess for new texts.
    """
    if _set_threshold_for_others(calibration, subgroup):
        return max(subgroup.rate, _target_rate(calibration))
    return subgroup.rate


def _set_threshold_for_others(calibration: Calibration, subgroup: Subgroup) -> bool:
    """Return whether this subgroup's texts set a threshold that other subgroups then tested."""
    return subgroup.set_threshold and not all(other.set_threshold for other in calibration.writers)


def _target_rate(calibration: Calibration) -> float:
    """Return the rate that the threshold was chosen for: that of the stored operating point at or just below it."""
    rate = calibration.curve[0].rate if calibration.curve else 0.0
    for point in calibration.curve:
        if point.threshold > calibration.threshold:
            break
        rate = point.rate
        if point.threshold >= _CAPPED_THRESHOLD:
            break
    return rate


def _threshold_texts(calibration: Calibration) -> int:
    """Count the human-written texts that set the threshold."""
    return sum(subgroup.texts for subgroup in calibration.writers if subgroup.set_threshold)


def _texts_for_bound(calibration: Calibration) -> int:
    """Count the texts that the rule of three may rest on: those that did not set the threshold, if there are any.

    If all of them set it, the rule still holds, as a tolerance bound on the most suspect of them.
    """
    texts = calibration.human_texts or 0
    independent = texts - _threshold_texts(calibration)
    return independent if independent > 0 else texts


def _chance_of_any(rate: float, texts: int, qualifier: str) -> str:
    """Word the chance that at least one of the texts is flagged, such as "about 9%" or "under 1%"."""
    chance = percent(1 - (1 - rate) ** texts)
    return chance if chance.startswith(("under", "over")) else f"{qualifier} {chance}"


def _one_in(rate: float) -> str:
    """Word a rate as "1 in 250", to two significant digits, or a high one as "4 in 10"."""
    if rate > _TENTHS_ABOVE:
        return f"{round(10 * min(rate, 1))} in 10"
    rounded = float(f"{1 / rate:.2g}")
    return f"1 in {rounded:,.0f}"


def _exact_percent(rate: float) -> str:
    """Word a rate with one decimal, or with as many as it takes not to read as 0.0%."""
    return f"{rate:.1%}" if rate >= 0.001 else f"{100 * rate:.1g}%"
