"""The one evaluation driver, and the tidy table of results that it gives.

`score`, `cross-validate`, `compare` and the RoFT study each describe their work as `Trial`s. `evaluate` measures them,
and adds confidence intervals and paired significance tests. `Results.table` has a row for each trial and subset, and
a column for each number. Every table that is shown is a view of it, made by `report/columns.py`.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from statistics import fmean, stdev
from typing import TYPE_CHECKING, Any

from semeval_c.evaluation.bootstrap import Difference, Ratio, macro_average, wilson_interval
from semeval_c.evaluation.ranking import FPR_PERCENTS
from semeval_c.evaluation.runs import t_test_over_runs
from semeval_c.evaluation.tally import Tally
from semeval_c.text.normalize import encodable

if TYPE_CHECKING:
    from pandas import DataFrame

# One result, as a JSON object or as a flat row of the table. docs/formats.md gives the keys.
Record = dict[str, Any]

# These are left out, and not null, unless a system's predictions hold what they need.
_OPTIONAL = ("machine_found", "coverage")
MEASURES = (
    *("mae", "within_5", "sentence_accuracy", "adjacent_accuracy", "sentence_mae", "word_precision", "word_recall"),
    *("word_f1", "sentence_author_accuracy", "detection_rate", "false_alarm_rate", *FPR_PERCENTS, "auroc", *_OPTIONAL),
)
_RATES = ("detection_rate", "false_alarm_rate", "detection_rate_at_1")
_WITH_INTERVAL = ("mae", "sentence_accuracy", "word_f1", "auroc", "machine_found", *_RATES)


@dataclass(frozen=True)
class Trial:
    """One system's runs on one set of texts. `labels` name it in the table, as by `system` and `domain`.

    `references` maps the name of each paired test to another system's runs on the same texts. `NAME_difference` tests
    the measure NAME, as does `perturbed_NAME_difference`, and `difference` tests MAE. `subsets` maps a field, then each
    of its values, to text indexes.
    """

    labels: Mapping[str, Any]
    runs: Sequence[Tally]
    references: Mapping[str, Sequence[Tally]] = field(default_factory=dict)
    subsets: Mapping[str, Mapping[str, Sequence[int]]] = field(default_factory=dict)

    def take(self, text_indexes: Sequence[int]) -> Trial:
        """Return the same trial on a subset of its texts."""
        references = {test: [run.take(text_indexes) for run in runs] for test, runs in self.references.items()}
        return Trial(self.labels, [run.take(text_indexes) for run in self.runs], references)


def _as_plain_mean(run: Tally, measure: str) -> Ratio:
    """Return a measure as one number for each text, as the t test needs. AUROC becomes its pseudo-values."""
    [ratio] = run.parts[measure]
    return run.human_scores.pseudo_values(ratio) if measure == "auroc" and run.human_scores else ratio


def _estimate(measure: str, runs: Sequence[Tally], reference: Sequence[Tally] = ()) -> Difference | None:
    """Estimate a measure, less the reference's: by the bootstrap for single runs, and else by the t test over runs."""
    if any(run.value(measure) is None for run in (*runs, *reference)):
        return None
    if len(runs) == 1 and len(reference) <= 1:
        return macro_average(runs[0].parts[measure], reference[0].parts[measure] if reference else ())
    if measure not in ("mae", "auroc"):  # The t test needs a plain mean over texts.
        return None
    values: Any = [_as_plain_mean(run, measure).values for run in (*runs, *reference)]
    return t_test_over_runs(values[: len(runs)], _as_plain_mean(runs[0], measure).groups, values[len(runs) :] or None)


def _confidence_interval(measure: str, runs: Sequence[Tally], value: float | None) -> tuple[float, float] | None:
    """Return Wilson's interval for a share that may be 0 or 1, and otherwise that of `_estimate`."""
    needs_wilson = measure == "machine_found" or (measure in _RATES and value in (0, 1))
    if needs_wilson and value is not None and len(runs) == 1:
        n_texts = sum(len(part.counted.groups) for part in runs[0].parts[measure])
        return wilson_interval(round(value * n_texts), n_texts)
    tested = _estimate(measure, runs)
    return tested.interval if tested else None


def _measure(trial: Trial, measures: Sequence[str], with_interval: Collection[str]) -> Record:
    """Measure one trial and its subsets. With several runs a measure is their mean, and `NAME_sd` their spread."""
    runs = trial.runs
    record: Record = {"n": runs[0].n}
    if len(runs) > 1 or "runs" in trial.labels:  # Cross-validation gives these keys for a single seed too.
        record |= {"runs": len(runs), "mae_by_run": [run.value("mae") for run in runs], "mae_sd": None}
    for measure in measures:
        by_run: list[Any] = [run.value(measure) for run in runs]
        if measure in _OPTIONAL and by_run[0] is None:
            continue
        record[measure] = None if None in by_run else fmean(by_run)
        if len(runs) > 1:
            record[f"{measure}_sd"] = None if None in by_run else stdev(by_run)
        if measure in with_interval:
            record[f"{measure}_interval"] = _confidence_interval(measure, runs, record[measure])
    if "coverage" in record:
        record["interval_calibrated"] = runs[0].interval_calibrated
    for test, reference in trial.references.items():
        measure = "mae" if test == "difference" else test.removeprefix("perturbed_").removesuffix("_difference")
        if tested := _estimate(measure, runs, reference):
            record[test] = asdict(tested)
    for name, subsets in trial.subsets.items():
        measured = {value: _measure(trial.take(indexes), measures, with_interval) for value, indexes in subsets.items()}
        record.setdefault("by_field", {})[name] = measured
    return record


def flatten(record: Mapping[str, Any]) -> Record:
    """Turn a JSON object into a row: intervals and paired tests become columns, and other collections are dropped."""
    row: Record = {}
    for key, value in record.items():
        if key.endswith("interval"):
            row[f"{key}_low"], row[f"{key}_high"] = value or (None, None)
        elif key.endswith("difference"):
            row |= {f"{key}_{statistic}": number for statistic, number in flatten(value).items()}
        elif not isinstance(value, dict | list | tuple):
            row[key] = encodable(value) if isinstance(value, str) else value  # pandas refuses a lone surrogate.
    return row


@dataclass(frozen=True)
class Results:
    """What `evaluate` gives: each trial's labels, and its numbers, with subsets under `by_field[field][value]`."""

    trials: Sequence[tuple[Mapping[str, Any], Record]]

    def as_json(self) -> list[Record]:
        return [{**labels, **numbers} for labels, numbers in self.trials]

    @cached_property
    def table(self) -> DataFrame:
        """The tidy table: a row for each trial, and one for each of its subsets.

        The columns are the trial's labels; `field` and `value`, which name the subset and are null for a whole trial;
        and the numbers, such as `mae`, `mae_interval_low` and `difference_p_value`.
        """
        import pandas  # Only here, since it is slow to import, and `score --json` and `--help` need no table.

        rows = []
        for labels, numbers in self.trials:
            rows.append(flatten({**labels, "field": None, "value": None, **numbers}))
            for name, subsets in numbers.get("by_field", {}).items():
                rows += [flatten({**labels, "field": name, "value": value, **part}) for value, part in subsets.items()]
        table = pandas.DataFrame(rows)
        # A count stays a whole number, although a system with a single run has none.
        return table.astype({"runs": "Int64"}) if "runs" in table else table


def evaluate(
    trials: Iterable[Trial], measures: Sequence[str] = MEASURES, with_interval: Collection[str] = _WITH_INTERVAL
) -> Results:
    """Measure each trial, on all its texts and on each of its subsets."""
    return Results([(trial.labels, _measure(trial, measures, with_interval)) for trial in trials])


def select(table: DataFrame, **wanted: Any) -> DataFrame:
    """Return the rows in which each named column has the given value, or one from the given list. None is null."""
    for column, values in wanted.items():
        listed = values if isinstance(values, list) else [values]
        table = table[table[column].isin(listed) | (table[column].isna() & (None in listed))]
    return table.copy()


def rows_of(table: DataFrame) -> list[Record]:
    """Return a table's rows as dicts of Python values, with None for null."""
    return table.astype(object).where(table.notna(), None).to_dict("records")
