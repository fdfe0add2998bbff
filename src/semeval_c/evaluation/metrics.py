"""A system's result: its measures, their intervals, and its paired differences from other systems."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from statistics import fmean, stdev
from typing import Any

from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.bootstrap import Difference, Ratio, macro_average, share_interval
from semeval_c.evaluation.ranking import AT_FALSE_ALARMS
from semeval_c.evaluation.runs import over_runs
from semeval_c.evaluation.tally import Tally, tally

Result = dict[str, Any]
# A system's answer, or only its label, for each gold row.
Run = Sequence[Answer | int]
# For some keys of `PAIRED`, the runs of the system to test against.
Against = Mapping[str, Sequence[Tally]]

# Null where there is nothing to count.
_MEASURES = (
    *("mae", "within_5", "sentence_accuracy", "adjacent_accuracy", "sentence_mae", "word_precision", "word_recall"),
    *("word_f1", "sentence_author_accuracy", "detection_rate", "false_alarm_rate", *AT_FALSE_ALARMS, "auroc"),
)
# Absent unless a system gives what they need.
_OF_DETAILS = ("machine_found", "coverage")
_RATES = ("detection_rate", "false_alarm_rate", "detection_rate_at_1")
_WITH_INTERVAL = ("mae", "sentence_accuracy", "word_f1", "auroc", "machine_found", *_RATES)
# The key of each paired test, and the measure that it is of.
PAIRED = {"difference": "mae", **{f"{name}_difference": name for name in ("mae", "auroc", "detection_rate_at_1")}}


def as_answers(run: Run) -> list[Answer]:
    return [answer if isinstance(answer, Answer) else Answer(answer) for answer in run]


def _by_text(run: Tally, name: str) -> tuple[Any, Sequence[str]]:
    [ratio] = run.parts[name]
    return run.humans.pseudo_values(ratio) if name == "auroc" else (ratio.values, ratio.groups)


def _estimate(name: str, runs: Sequence[Tally], reference: Sequence[Tally] = ()) -> Difference | None:
    """The test over several runs needs a measure that is a mean over texts."""
    if any(name not in run.parts for run in (*runs, *reference)):
        return None
    if len(runs) == 1 and len(reference) <= 1:
        return macro_average(runs[0].parts[name], reference[0].parts[name] if reference else ())
    if name not in ("mae", "auroc"):
        return None
    ours, theirs = ([_by_text(run, name)[0] for run in side] for side in (runs, reference))
    return over_runs(ours, _by_text(runs[0], name)[1], theirs or None)


def _value(parts: Sequence[Ratio] | None) -> float | None:
    return fmean(part.value for part in parts) if parts else None


def _interval(name: str, runs: Sequence[Tally], value: float | None) -> tuple[float, float] | None:
    if value is not None and len(runs) == 1 and (name == "machine_found" or (name in _RATES and value in (0, 1))):
        texts = sum(len(part.counted.groups) for part in runs[0].parts[name])
        return share_interval(round(value * texts), texts)
    return estimate.interval if (estimate := _estimate(name, runs)) else None


def summary(runs: Sequence[Tally], against: Against, names: Sequence[str] = ()) -> Result:
    """Every measure, or those named. With several runs each is their mean, and `NAME_sd` their standard deviation."""
    result: Result = {} if names else {"n": runs[0].n}
    if len(runs) > 1:
        result |= {"runs": len(runs), "mae_by_run": [_value(run.parts["mae"]) for run in runs]}
    for name in names or (*_MEASURES, *(name for name in _OF_DETAILS if name in runs[0].parts)):
        values = [value for run in runs if (value := _value(run.parts.get(name))) is not None]
        result[name] = fmean(values) if len(values) == len(runs) else None
        if len(runs) > 1:
            result[f"{name}_sd"] = stdev(values) if len(values) == len(runs) else None
        if name in _WITH_INTERVAL:
            result[f"{name}_interval"] = _interval(name, runs, result[name])
    if "coverage" in result:
        result["interval_calibrated"] = runs[0].interval_calibrated
    tests = {key: _estimate(PAIRED[key], runs, reference) for key, reference in against.items()}
    return result | {key: asdict(test) for key, test in tests.items() if test}


def by_subset(runs: Sequence[Tally], against: Against, subsets: Mapping[str, Sequence[int]]) -> dict[str, Result]:
    def on(numbers: Sequence[int]) -> Result:
        theirs = {key: [run.take(numbers) for run in reference] for key, reference in against.items()}
        return summary([run.take(numbers) for run in runs], theirs)

    return {value: on(numbers) for value, numbers in subsets.items()}


def measure(gold: Sequence[Gold], run: Run, reference: Run | None = None) -> Result:
    """One run's result, with the paired difference in MAE from `reference` if it is given."""
    against = {} if reference is None else {"difference": [tally(gold, as_answers(reference))]}
    return summary([tally(gold, as_answers(run))], against)
