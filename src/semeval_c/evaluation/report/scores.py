"""Scoring systems on one gold file, for `score`, `cross-validate`, `score-submission` and the Python interface.

`score_systems` hands the systems' predictions to `evaluate`. The `Scores` that it returns hold the tidy table of
results, and show it in the terminal or a notebook, or as JSON, CSV, Markdown or LaTeX. They also keep the
predictions, from which they write the error browser.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from semeval_c.errors import UsageError
from semeval_c.evaluation import bootstrap, runs
from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.reading import warn_of_uneven_files
from semeval_c.evaluation.report import columns, papers
from semeval_c.evaluation.report.columns import COUNT, MAE, SENTENCE_ACCURACY, Column, tabulate
from semeval_c.evaluation.report.tables import Table, csv_text
from semeval_c.evaluation.results import Record, Results, Trial, evaluate, rows_of, select
from semeval_c.evaluation.subsets import check_field, split_by
from semeval_c.evaluation.tally import tally
from semeval_c.files.outputs import OutputFile
from semeval_c.files.writing import STREAM

if TYPE_CHECKING:
    from pandas import DataFrame

Format = Literal["table", "markdown", "latex", "csv"]
# A system's name, or all its labels, and its runs. A run has an answer for each gold row.
SystemRuns = tuple[str | Mapping[str, Any], Sequence[Sequence[Answer]]]

_PAIRED_TESTS = ("difference", "auroc_difference", "detection_rate_at_1_difference")
_MAE_TEST = [columns.difference("MAE difference (interval)", "difference", ".2f"), columns.p_value("p", "difference")]
_LOCALIZATION = [
    MAE,
    Column("interval", "mae", ".2f", shows="interval"),
    SENTENCE_ACCURACY,
    Column("adjacent", "adjacent_accuracy", ".1%"),
    columns.SENTENCE_MAE,
]


@dataclass(frozen=True)
class ScoredTexts:
    """The gold rows, and each system's name and runs on them. `filters` are more fields for the error browser."""

    gold: Sequence[Gold]
    systems: Sequence[tuple[str, Sequence[Sequence[Answer]]]]
    filters: Sequence[str] = ()


@dataclass(frozen=True, repr=False, eq=False)
class Scores:
    """The results of some systems on one gold file. Each system after the first is tested against the first.

    `scores[1]` is the second system's result, with the keys of `score --json`, and `scores["mae"]` a measure of the
    first. `by` names the fields of the subsets, and `passages` says whether to show the measures of machine spans.
    """

    title: str
    evaluated: Results
    texts: ScoredTexts
    by: Sequence[str] = ()
    passages: bool = False

    @cached_property
    def results(self) -> list[Record]:
        """Each system's JSON object. `by` has the last field's subsets; with several fields, `by_field` has all."""
        results = self.evaluated.as_json()
        if not self.by:
            return results
        for result in results:
            by_field = result.pop("by_field")
            result["by"] = by_field[self.by[-1]]
            if len(by_field) > 1:
                result["by_field"] = by_field
        return results

    def __getitem__(self, key: int | str) -> Any:
        return self.results[0][key] if isinstance(key, str) else self.results[key]

    def __len__(self) -> int:
        return len(self.results)

    def __repr__(self) -> str:
        return "".join(table.text() for table in self.tables()).rstrip()

    def _repr_html_(self) -> str:
        from semeval_c.evaluation.report.pages import render

        return render("notebook.html", tables=self.tables())

    @property
    def mae(self) -> float:
        """The first system's mean absolute error, in words."""
        return self["mae"]

    @property
    def _table_fields(self) -> list[str | None]:
        """The fields that each get a set of tables. Without `by` there is one set, for None."""
        return list(dict.fromkeys(self.by)) if self.by else [None]

    def _tables_by(self, field: str | None, paper: bool) -> Iterator[Table]:
        """Yield the tables of all the texts and, below them, of each value of one field."""
        results = columns.without_lone_tpr(select(self.evaluated.table, field=[None, field]))
        names = {"system": "system", "value": field} if field else {"system": "system"}
        by = f", by {field}" if len(set(self.by)) > 1 else ""
        several_runs = any(result.get("runs", 1) > 1 for result in self.results)
        note = f"{runs.SIGNATURE if several_runs else bootstrap.SIGNATURE}."
        paired = f" Differences are paired against {self['system']}." if len(self) > 1 else ""
        if paper:
            # A page's width holds one table, so the test takes the place of the lesser measures.
            shown = [MAE, SENTENCE_ACCURACY, *_MAE_TEST] if paired else _LOCALIZATION
            caption = f"{self['n']:,} texts. {note}{paired}"
            yield tabulate(self.title + by, results, names, [COUNT, *shown] if field else shown, caption)
        else:
            yield tabulate(self.title + by, results, names, [COUNT, *_LOCALIZATION], note)
            yield tabulate(f"Paired against {self['system']}{by}", results, names, _MAE_TEST)
        if self.passages:
            yield tabulate(f"Passages{by}", results, names, [*columns.PASSAGES, columns.FPR], columns.PASSAGES_NOTE)
        detection = [*columns.DETECTION, *columns.DETECTION_TESTS]
        yield tabulate(f"Detection{by}", results, names, detection, f"{columns.DETECTION_NOTE} {note}{paired}")

    def tables(self, *, paper: bool = False) -> list[Table]:
        """Return, for each field, the tables of MAE, paired tests, machine spans and detection that hold a number."""
        return [table for field in self._table_fields for table in self._tables_by(field, paper) if table.rows]

    def latex(self) -> str:
        return "\n".join(map(papers.latex, self.tables(paper=True)))

    def markdown(self) -> str:
        return "\n".join(map(papers.markdown, self.tables(paper=True)))

    def to_pandas(self) -> DataFrame:
        """Return the tidy table, with a row for each system, and then one for each subset and system."""
        table = self.evaluated.table
        subset_numbers = table.groupby(["field", "value"], sort=False, dropna=False).ngroup()
        table = table.iloc[subset_numbers.argsort(kind="stable")].reset_index(drop=True)
        return table if self.by else table.drop(columns=["field", "value"])

    def csv(self) -> str:
        table = self.to_pandas()
        return csv_text([table.columns, *(row.values() for row in rows_of(table))], "\n")

    def write_html(self, path: str | Path, *, force: bool = False) -> None:
        """Write the error browser, as `score --html` does. Only an earlier such page is replaced, unless `force`."""
        from semeval_c.evaluation.browser.page import runs_as_systems, write_error_browser

        if Path(path) == STREAM:
            raise UsageError("the error browser needs a file's name")
        output = OutputFile(Path(path).expanduser(), "score", force=force)
        shown = runs_as_systems(self.texts.systems)
        write_error_browser(output, "the gold data", self.texts.gold, shown, [*self.texts.filters, *self.by])

    def show(self, form: Format = "table") -> None:
        """Print the scores in one of the formats of `--format`."""
        if form == "table":
            for table in self.tables():
                table.show()
        else:
            print({"latex": self.latex, "markdown": self.markdown, "csv": self.csv}[form](), end="")


def gold_has_passages(gold: Sequence[Gold]) -> bool:
    """Say whether MAE leaves something out, because a text is all human or turns back to a human."""
    return any(row.document.all_human or not row.document.has_one_boundary for row in gold if row.document)


def score_systems(title: str, gold: Sequence[Gold], systems: Sequence[SystemRuns], by: Sequence[str] = ()) -> Scores:
    """Score each system's runs, on all the texts and on each value of the fields in `by`."""
    for field in by:
        check_field(gold, field)
    subsets = {field: split_by(gold, field) for field in by}
    trials: list[Trial] = []
    named_runs = []
    for name, system_runs in systems:
        labels = {"system": name} if isinstance(name, str) else name
        warn_of_uneven_files(labels["system"], system_runs)
        named_runs.append((labels["system"], system_runs))
        references = dict.fromkeys(_PAIRED_TESTS, trials[0].runs) if trials else {}
        trials.append(Trial(labels, [tally(gold, run) for run in system_runs], references, subsets))
    first_answers = [run[0] for _, system_runs in systems for run in system_runs]
    detailed = any(answer.spans is not None or answer.p_all_human is not None for answer in first_answers)
    return Scores(title, evaluate(trials), ScoredTexts(gold, named_runs), by, detailed or gold_has_passages(gold))
