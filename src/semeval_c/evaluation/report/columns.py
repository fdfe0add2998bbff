"""From the tidy results table to a table for reading. This is the one place where a result becomes text.

A `Column` says how one measure is formatted. `tabulate` pivots the results into a `Table` of such columns, and marks
the best number of each in bold. The columns that several reports share are defined here.

Beside a measure `NAME`, the results may have `NAME_sd` (over runs), `NAME_interval_low` and `NAME_interval_high`.
A paired test `TEST` has `TEST_mean`, `TEST_interval_low`, `TEST_interval_high` and `TEST_p_value`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from semeval_c.evaluation.ranking import FPR_PERCENTS
from semeval_c.evaluation.report.tables import MISSING, BestCell, Table
from semeval_c.evaluation.results import Record, rows_of

if TYPE_CHECKING:
    from pandas import DataFrame

# What a table calls the subset that holds every text.
ALL = "(all)"
# Results that differ only in these DataFrame columns are set side by side, and compete for the bold number.
_SYSTEM_LABELS = ("system", "method", "family")


@dataclass(frozen=True)
class Column:
    """How the results' column `key` is shown, with `spec` as its number format.

    `best` is `min` or `max`, and picks the number to set in bold. `mark` gives what to add after a row's number, and
    `if_missing` stands where a row has none.
    """

    heading: str
    key: str
    spec: str
    best: Callable[[list[float]], float] | None = None
    shows: Literal["number", "number and interval", "interval", "p-value"] = "number"
    mark: Callable[[Record], str] = lambda row: ""
    if_missing: str = ""

    @property
    def with_interval(self) -> Column:
        return replace(self, shows="number and interval")

    def cell(self, row: Record, competitors: Sequence[Record]) -> str:
        """Format one row's number, in bold if it rounds to the best of the `competitors`' numbers."""
        if row.get(self.key) is None:
            return self.if_missing
        if self.shows == "p-value" and row[self.key] < 0.0005:
            return "<0.001"
        number = format(row[self.key], self.spec)
        sd = row.get(f"{self.key}_sd")
        # The spread of a percentage is in points, so it has no percent sign: 80.8% ± 5.9.
        rest = "" if sd is None else f" ± {sd:{self.spec}}".removesuffix("%")
        low, high = (row.get(f"{self.key.removesuffix('_mean')}_interval_{end}") for end in ("low", "high"))
        if self.shows == "interval":
            return f"{low:{self.spec}} to {high:{self.spec}}"
        if self.shows == "number and interval" and low is not None:
            rest = f" ({low:{self.spec}} to {high:{self.spec}})"
        numbers = [other[self.key] for other in competitors if other[self.key] is not None]
        if self.best and len(numbers) > 1 and number == format(self.best(numbers), self.spec):
            return BestCell(number, rest + self.mark(row))
        return number + rest + self.mark(row)


def difference(heading: str, test: str, spec: str) -> Column:
    """Return the column of a paired test's signed difference, with its confidence interval."""
    return Column(heading, f"{test}_mean", f"+{spec}").with_interval


def p_value(heading: str, test: str) -> Column:
    return Column(heading, f"{test}_p_value", ".3f", shows="p-value")


COUNT = Column("n", "n", ",.0f")
MAE = Column("MAE", "mae", ".2f", min)
SENTENCE_ACCURACY = Column("right sentence", "sentence_accuracy", ".1%", max)
SENTENCE_MAE = Column("sentence MAE", "sentence_mae", ".2f", min)
WORD_F1 = Column("word F1", "word_f1", ".3f", max)
# The true and false positive rates over texts, at a system's own threshold.
TPR = Column("found", "detection_rate", ".1%", max)
FPR = Column("false alarms", "false_alarm_rate", ".1%", min)
AUROC = Column("AUROC", "auroc", ".3f", max)
# The measures of machine spans, which reports call passages, and of flagging the texts that hold one.
PASSAGES = [
    Column("word precision", "word_precision", ".3f", max),
    Column("word recall", "word_recall", ".3f", max),
    WORD_F1,
    Column("right author", "sentence_author_accuracy", ".1%", max),
    TPR,
    *(Column(f"at {percent}%", measure, ".1%", max) for measure, percent in FPR_PERCENTS.items()),
]
PASSAGES_NOTE = (
    "Right author is sentence-level accuracy: a sentence belongs to whoever wrote most of its words. Found, shown if "
    "some text is all human, is the true positive rate: at the system's own threshold, then at fixed false-alarm rates."
)
DETECTION = [AUROC.with_interval, Column("found at 1%", "detection_rate_at_1", ".1%", max).with_interval]
DETECTION_TESTS = [
    difference("AUROC difference", "auroc_difference", ".3f"),
    p_value("p of AUROC", "auroc_difference"),
    difference("difference at 1%", "detection_rate_at_1_difference", ".1%"),
    p_value("p at 1%", "detection_rate_at_1_difference"),
]
DETECTION_NOTE = (
    "AUROC and found at 1% (TPR at 1% FPR) set texts with machine text against the all-human ones, "
    "pooled over every domain and subset."
)


def without_lone_tpr(results: DataFrame) -> DataFrame:
    """Blank the true positive rate if no all-human text was scored, since flagging every text would then get 100%."""
    return results if results[[FPR.key, AUROC.key]].notna().any(axis=None) else results.assign(detection_rate=None)


def tabulate(
    title: str,
    results: DataFrame,
    names: Sequence[str] | Mapping[str, str],
    columns: Sequence[Column],
    note: str = "",
    across: str | None = None,
) -> Table:
    """Format results as a table, without the lines and columns that would hold nothing.

    `names` are the DataFrame columns whose values name a line, or a mapping from those to their headings. With
    `across`, the results are pivoted: the one `Column` is repeated for each value of that DataFrame column, which
    becomes its heading. Where two `columns` have one heading, the later one's number is shown if there is one.
    """
    subset_labels = [label for label in (*names, across) if label and label not in _SYSTEM_LABELS]
    subsets = results.groupby(subset_labels, sort=False, dropna=False) if subset_labels else [(None, results)]
    # Each line's cells by heading. A line's key is its name cells, and a position that tells equal names apart.
    lines: dict[tuple[tuple[str, ...], int], dict[str, str]] = {}
    for _, subset in subsets:
        competitors = rows_of(subset)
        for position, row in enumerate(competitors):
            name_cells = tuple(ALL if row[label] is None else str(row[label]) for label in names)
            # A pivot gathers the rows of one name on a line. Otherwise two systems of one name keep a line each.
            line = (name_cells, 0 if across else position)
            for column in columns:
                if cell := column.cell(row, competitors):
                    lines.setdefault(line, {})[row[across] if across else column.heading] = cell
    candidates = results[across] if across else [column.heading for column in columns]
    headings = [heading for heading in dict.fromkeys(candidates) if any(heading in cells for cells in lines.values())]
    body = []
    for (name_cells, _), cells in lines.items():
        body.append([*name_cells, *(cells.get(heading, MISSING) for heading in headings)])
    name_headings = names.values() if isinstance(names, Mapping) else names
    return Table(title, [*name_headings, *headings], body, note, len(names))
