"""The ablation table of `cross-validate --grid` and `--test`: a row for each system, and columns for each test set.

It is another view of the tidy results table that `Scores` holds, and is the same in the terminal, Markdown and LaTeX.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from semeval_c.evaluation import bootstrap, runs
from semeval_c.evaluation.report import columns
from semeval_c.evaluation.report.columns import ALL, COUNT, MAE, Column
from semeval_c.evaluation.report.scores import Scores
from semeval_c.evaluation.report.tables import MISSING, Table
from semeval_c.evaluation.results import Record, rows_of, select

_DIFFERENCE = columns.difference("difference", "difference", ".2f")
_P_VALUE = columns.p_value("p", "difference")


def setting_label(key: str) -> str:
    """Return the key under which a result has its value of a crossed setting. No measure's name ends like it."""
    return f"{key}_setting"


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class AblationScores(Scores):
    """Scores with a result for each test set and system, in that order. Folds count as one test set, with no name.

    `short_names` name the systems, beside a column for each of `grid_keys`. `settings_note` gives what they share.
    """

    short_names: Sequence[str]
    grid_keys: Sequence[str]
    settings_note: str

    @cached_property
    def _first_results(self) -> list[Record]:
        """The first system's result on each test set."""
        return self.results[:: len(self.short_names)]

    def _name_cells(self) -> list[list[str]]:
        """Return each system's name, and its value of each crossed setting."""
        rows = []
        for name, result in zip(self.short_names, self.results, strict=False):
            rows.append([name, *(_setting_cell(result[setting_label(key)]) for key in self.grid_keys)])
        return rows

    def _columns(self, test: str | None, field: str | None) -> list[Column]:
        """Return one test set's columns. Beside other sets it has fewer, and each is headed by the set's name."""
        if len(self._first_results) == 1:
            shown = [MAE, _DIFFERENCE, _P_VALUE, columns.SENTENCE_ACCURACY]
        else:
            shown = [MAE, replace(_DIFFERENCE, shows="number"), _P_VALUE]
        if field:
            shown.insert(0, COUNT)
        if self.passages:
            shown += [columns.WORD_F1, columns.TPR, columns.FPR, columns.AUROC]
        if len(self._first_results) == 1:
            return shown
        return [replace(column, heading=f"{test} {column.heading}") for column in shown]

    def _note(self) -> str:
        """Return the caption: the size of each test set, the shared settings, and the statistics."""
        sentences = []
        for result in self._first_results:
            size = f"{result['test']} has {result['n']:,} texts" if "test" in result else f"{result['n']:,} texts"
            if result.get("overlapping"):
                size += f", without {result['overlapping']:,} that overlap the training data"
            sentences.append(f"{size}.")
        if self.settings_note:
            sentences.append(self.settings_note)
        sentences.append(f"{runs.SIGNATURE if self['runs'] > 1 else bootstrap.SIGNATURE}.")
        if len(self.short_names) > 1:
            sentences.append("Differences in MAE are paired against the first row, and below 0 is better.")
        return " ".join(sentences)

    def _table_by(self, field: str | None) -> Table:
        """Return the table of all the texts and, below them, of each value of one field."""
        results = columns.without_lone_tpr(select(self.evaluated.table, field=[None, field]))
        # For each subset's value and each test set, the systems' results in order.
        grouped: dict[str | None, dict[str | None, list[Record]]] = defaultdict(lambda: defaultdict(list))
        for result in rows_of(results):
            grouped[result["value"]][result.get("test")].append(result)
        tests = [result.get("test") for result in self._first_results]
        shown = [(test, column) for test in tests for column in self._columns(test, field)]

        name_rows = []
        number_rows = []
        name_cells = self._name_cells()
        for value, by_test in grouped.items():
            subset_cells = [ALL if value is None else value] if field else []
            for number, names in enumerate(name_cells):
                name_rows.append([*subset_cells, *names])
                number_rows.append([_cell(column, by_test[test], number) for test, column in shown])

        filled = [index for index in range(len(shown)) if any(cells[index] for cells in number_rows)]
        name_headings = ["system", *self.grid_keys]
        if field:
            name_headings.insert(0, field)
        return Table(
            f"{self.title}, by {field}" if field else self.title,
            [*name_headings, *(shown[index][1].heading for index in filled)],
            [
                [*names, *(cells[index] or MISSING for index in filled)]
                for names, cells in zip(name_rows, number_rows, strict=True)
            ],
            self._note(),
            len(name_headings),
        )

    def tables(self, *, paper: bool = False) -> list[Table]:
        """Return the ablation table, once for each field of `by`."""
        return [self._table_by(field) for field in self._table_fields]


def _setting_cell(value: object) -> str:
    """Return a setting's value as text. It is None for a model that lacks the setting."""
    if value is None:
        return MISSING
    return '""' if value == "" else str(value)


def _cell(column: Column, competitors: Sequence[Record], system_number: int) -> str:
    """Format one system's number. It is empty where a test set has no text in the subset, and so no results."""
    return column.cell(competitors[system_number], competitors) if competitors else ""
