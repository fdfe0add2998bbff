"""The tables of `score` and `stats`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from semeval_c.evaluation import runs
from semeval_c.evaluation.answers import Gold
from semeval_c.evaluation.bootstrap import SIGNATURE
from semeval_c.evaluation.report import columns, papers
from semeval_c.evaluation.report.columns import COUNT, Cell, Result, figure, tabulate
from semeval_c.evaluation.report.tables import Table, csv_text, number, percent, sheet
from semeval_c.evaluation.scoring import asks_for_passages
from semeval_c.text.document import Document

Format = Literal["table", "markdown", "latex", "csv"]

ALL = "(all)"


def difference(result: Result, spec: str = "+.2f") -> str:
    return columns.difference("difference", spec)(result)


@dataclass(frozen=True, repr=False)
class Scores:
    """Some systems' results, in every form. `by` names the fields of their subsets, and `passages` adds that table.

    `scores[1]` is the second system's result, with the keys of `score --json`, and `scores["mae"]` a measure of the
    first.
    """

    title: str
    results: Sequence[Result]
    by: Sequence[str] = ()
    passages: bool = False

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
        """The first system's."""
        return self["mae"]

    def _subsets(self, field: str | None) -> Iterator[tuple[str, str, Result]]:
        """Value by value, so that the figures to compare are side by side."""
        if field:
            parts = [(r["system"], r["by_field"][field] if "by_field" in r else r["by"]) for r in self.results]
            yield from ((system, value, some[value]) for value in parts[0][1] for system, some in parts)

    def _records(self) -> list[dict[str, Any]]:
        """One for each system and each of its subsets."""
        whole = {"field": None, "value": None} if self.by else {}
        return [{"system": result["system"], **whole, **result} for result in self.results] + [
            {"system": system, "field": field, "value": value, **part}
            for field in dict.fromkeys(self.by)
            for system, value, part in self._subsets(field)
        ]

    def _tables(self, field: str | None, paper: bool) -> Iterator[Table]:
        names = ["system", *([field] if field else [])]
        rows: list[tuple[list[str], Result]] = [([r["system"], *[ALL] * bool(field)], r) for r in self.results]
        rows += [([system, value], part) for system, value, part in self._subsets(field)]
        several_runs = any(result.get("runs", 1) > 1 for result in self.results)
        note = f"{runs.SIGNATURE if several_runs else SIGNATURE}."
        of = f", by {field}" if len(set(self.by)) > 1 else ""
        first, spec = self.results[0]["system"], ".2f" if paper or several_runs else ".5f"

        def table(title: str, cells: Mapping[str, Cell], note: str, some: Sequence[Any] = rows) -> Table:
            return tabulate(title + of, names, cells, some, note, full=not paper)

        measures: dict[str, Cell] = (COUNT if field or not paper else {}) | {
            "MAE": figure("mae", spec),
            "interval": lambda r: "{:.2f} to {:.2f}".format(*r["mae_interval"]),
            "right sentence": figure("sentence_accuracy", ".1%"),
            "adjacent": figure("adjacent_accuracy", ".1%"),
            "sentence MAE": figure("sentence_mae", ".2f"),
        }
        tests = (
            {"MAE difference (interval)": difference, "p": columns.p_value("difference")} if self.results[1:] else {}
        )
        paired = f" Differences are paired against {first}." * bool(tests)
        if paper:
            # One table that fits a page's width, so the tests take the place of the lesser measures.
            kept = {c: cell for c, cell in measures.items() if c in ("n", "MAE", "right sentence") or not tests}
            yield table(self.title, kept | tests, f"{self.results[0]['n']:,} texts. {note}{paired}")
        else:
            yield table(self.title, measures, note)
            if tests:
                yield table(f"Paired against {first}", tests, "", [row for row in rows if "difference" in row[1]])
        if self.passages:
            alarms = {"false alarms": figure("false_alarm_rate", ".1%")}
            yield table("Passages", columns.PASSAGES | alarms, columns.PASSAGES_NOTE)
        ranking = columns.RANKING | columns.RANKING_TESTS
        if (ranked := tabulate(f"Detection{of}", names, ranking, rows, f"{columns.RANKING_NOTE} {note}{paired}")).rows:
            yield ranked

    def tables(self, *, paper: bool = False) -> list[Table]:
        """For each field: the measures, the paired tests if there are several systems, the passages, and AUROC."""
        fields: list[str | None] = [*dict.fromkeys(self.by)] or [None]
        return [table for field in fields for table in self._tables(field, paper)]

    def latex(self) -> str:
        return "\n".join(map(papers.latex, self.tables(paper=True)))

    def markdown(self) -> str:
        return "\n".join(map(papers.markdown, self.tables(paper=True)))

    def to_pandas(self) -> Any:
        """A DataFrame with a row for each system and each of its subsets."""
        import pandas

        header, *rows = sheet(self._records())
        return pandas.DataFrame(rows, columns=header)

    def csv(self) -> str:
        return csv_text(sheet(self._records()), "\n")

    def show(self, form: Format = "table") -> None:
        if form == "table":
            for table in self.tables():
                table.show()
        else:
            print({"latex": self.latex, "markdown": self.markdown, "csv": self.csv}[form](), end="")


def cross_validation_scores(
    results: Sequence[Result], documents: Sequence[Document], by: Sequence[str], source: str = ""
) -> Scores:
    folds, seeds = results[0]["folds"], results[0]["runs"]
    title = f"Cross-validation{f' on {source}' if source else ''}: {folds} folds, {seeds} seed{'s' * (seeds > 1)}"
    return Scores(title, results, by, asks_for_passages([Gold.of(document) for document in documents]))


def published_table(split: str, figures: Mapping[str, float]) -> Table:
    rows = [[system, number(mae)] for system, mae in figures.items()]
    return Table(f"Published {split} figures", ["system", "MAE"], rows, "All trained on the full 3,649 rows.")


def stats_table(results: Sequence[Result]) -> Table:
    lines = {
        **{name: [f"{r[name]:,}" for r in results] for name in ("texts", "sentences", "tokens", "types", "chars")},
        "mean sentences": [number(r["mean_sentences"], 1) for r in results],
        "mean boundary sentence": [number(r["mean_boundary_sentence"], 1) for r in results],
        "mean offset from mid-sentence": [number(r["mean_offset_from_middle"], 1) for r in results],
        "boundaries in the first sentence": [percent(r["share_in_first_sentence"]) for r in results],
    }
    rows = [[name, *cells] for name, cells in lines.items()]
    return Table("Data statistics", ["", *(r["file"] for r in results)], rows)
