"""The report of `compare`."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from semeval_c.data.jsonl import brief
from semeval_c.evaluation.bootstrap import SIGNATURE
from semeval_c.experiments.comparison import Case, Comparison
from semeval_c.experiments.systems import LEVELS, MIDDLE
from semeval_c.report.figures import GREY, label, panel
from semeval_c.report.highlight import runs
from semeval_c.report.pages import Excerpt, Figure, Report
from semeval_c.report.scores import Result, difference
from semeval_c.report.tables import MISSING, Table, number, percent, with_interval

_TRAINED = "*"
_TRAINED_NOTE = f"{_TRAINED} The model was trained on this domain."
_WORST = 3
_BINS = 6


def _found(result: Result) -> str:
    if "machine_found" not in result:
        return MISSING
    return with_interval(result["machine_found"], result["machine_found_interval"], ".1%")


def _measures(result: Result) -> list[str]:
    return [
        f"{result['n']:,}",
        with_interval(result["mae"], result["mae_interval"], ".1f"),
        difference(result, "+.1f"),
        with_interval(result["sentence_accuracy"], result["sentence_accuracy_interval"], ".0%"),
        percent(result["within_5"], 0),
    ]


def _tables(comparison: Comparison, results: Sequence[Result]) -> list[Table]:
    def name(result: Result) -> str:
        return result["system"] + _TRAINED * result["trained_on"]

    mixed = [result for result in results if not result["all_human"]]
    cells = {(r["system"], r["domain"]): number(r["mae"], 1) + _TRAINED * r["trained_on"] for r in mixed}
    domains = list(dict.fromkeys(result["domain"] for result in mixed))
    overview = [[s.name, *(cells.get((s.name, domain), MISSING) for domain in domains)] for s in comparison.systems]
    columns = ["n", "MAE", f"less {comparison.reference}", "right sentence", "within 5"]
    by_domain = [
        [
            r["domain"],
            name(r),
            *_measures(r),
            percent(r.get("machine_found"), 0),
            percent(r.get("coverage"), 0),
        ]
        for r in mixed
    ]
    shown = {system.name for system in comparison.systems if not system.trivial} | {MIDDLE}
    by_generator = sorted(
        (
            [r["domain"], generator, name(r), *_measures(part)]
            for r in mixed
            for generator, part in r["by_generator"].items()
            if r["system"] in shown
        ),
        key=lambda row: (domains.index(row[0]), row[1]),
    )
    alarms = [[r["domain"], name(r), f"{r['n']:,}", _found(r)] for r in results if r["all_human"]]
    systems = [
        [
            system.name,
            system.card.track if system.card else "not known",
            ", ".join(system.card.domains) if system.card else "not known",
            number(comparison.speed(system.name), 1),
        ]
        for system in comparison.systems
        if not system.trivial
    ]
    intervals = f"{SIGNATURE}. Differences are paired, and below 0 is better. {_TRAINED_NOTE}"
    tables = [
        Table("MAE in words", ["system", *domains], overview if domains else [], _TRAINED_NOTE),
        Table(
            "False alarms",
            ["domain", "system", "n", "machine text found"],
            alarms,
            "95% Wilson intervals. A model that trained on no all-human text finds machine text in nearly all. "
            + _TRAINED_NOTE,
            names=2,
        ),
        Table(
            "Systems",
            ["system", "track", "trained on", "texts a second"],
            systems,
            "Speed is from the run that first made each prediction, without loading.",
            names=3,
        ),
        Table("By domain", ["domain", "system", *columns, "found", "in 90% interval"], by_domain, intervals, 2),
        Table("By generator", ["domain", "generator", "system", *columns], by_generator, intervals, 3),
    ]
    return [table for table in tables if table.rows]


def _error(case: Case, system: str) -> int:
    return abs(case.answers[system].label - case.document.gold)


def _error_by(panels: list[str], answered: dict[str, list[Case]], x: str, value: Callable[[Case], float]) -> None:
    """Only systems that answered the same texts share a panel fairly."""
    most = max(map(len, answered.values()))
    with panel(panels, f"Error by {x}", x, "MAE in words") as axes:
        for system, cases in answered.items():
            if len(cases) < most:
                continue
            values, errors = np.array([(value(case), _error(case, system)) for case in cases]).T
            edges = np.quantile(values, np.linspace(0, 1, _BINS + 1))
            bins = [chosen for a, b in pairwise(edges) if (chosen := (a <= values) & (values <= b)).any()]
            style = {"color": GREY, "linestyle": "--"} if system == MIDDLE else {}
            points = [np.median(values[b]) for b in bins], [errors[b].mean() for b in bins]
            axes.plot(*points, marker="o", label=label(system), **style)  # type: ignore[arg-type]
        axes.set_ylim(bottom=0)


def _figures(answered: dict[str, list[Case]]) -> list[Figure]:
    scatter: list[str] = []
    errors: list[str] = []
    calibration: list[str] = []
    for system, cases in answered.items():
        with panel(scatter, system, "true boundary (word)", "predicted boundary (word)") as axes:
            points = np.array([(case.document.gold, case.answers[system].label) for case in cases])
            axes.axline((0, 0), slope=1, color=GREY, linewidth=1)
            axes.scatter(points[:, 0], points[:, 1], s=7, alpha=0.35, linewidths=0)
        if not cases[0].answers[system].central_intervals:
            continue
        with panel(calibration, system, "probability of the interval", "share of boundaries inside") as axes:
            axes.plot([0, 1], [0, 1], color=GREY, linewidth=1)
            for domain in dict.fromkeys(case.domain for case in cases):
                inside = [
                    [low <= case.document.gold <= high for low, high in case.answers[system].central_intervals]
                    for case in cases
                    if case.domain == domain
                ]
                axes.plot(LEVELS, np.mean(inside, axis=0), marker=".", label=label(domain))
    _error_by(errors, answered, "length in words", lambda case: case.document.n_words)
    _error_by(errors, answered, "boundary's share of the text", lambda c: c.document.gold / c.document.n_words)
    figures = [
        Figure("Predicted against true boundary", scatter, "One point a mixed text; on the line is right."),
        Figure("Error by length and position", errors, "For the systems that answered every mixed text."),
        Figure(
            "Calibration",
            calibration,
            "Below the line a model is too sure. Whole words widen a narrow interval.",
        ),
    ]
    return [figure for figure in figures if figure.panels]


def _worst(system: str, cases: Sequence[Case]) -> list[Excerpt]:
    excerpts = []
    for case in sorted(cases, key=lambda case: -_error(case, system))[:_WORST]:
        document, predicted = case.document, case.answers[system].label
        title = f"{case.domain}, id {brief(document.id)}: true boundary {document.gold}, predicted {predicted}"
        word = min(max(predicted, 0), document.n_words)
        excerpts.append(Excerpt(title, runs(document, 0.5 * (np.arange(document.n_words) >= word), word)))
    return excerpts


def comparison_report(comparison: Comparison, notice: str = "") -> Report:
    results = comparison.results()
    drawn = [system.name for system in comparison.systems if not system.trivial or system.name == MIDDLE]
    mixed = [case for case in comparison.cases if not case.in_human_file]
    answered = {name: cases for name in drawn if (cases := [case for case in mixed if name in case.answers])}
    return Report(
        "Boundary detection across domains",
        [
            *filter(None, [notice]),
            "MAE is the mean distance, in words, from the predicted first machine word to the true one. "
            "A useful system beats guessing the middle word, on domains that it was not trained on.",
            " ".join(comparison.notes),
        ],
        results,
        _tables(comparison, results),
        _figures(answered) if answered else [],
        {name: _worst(name, cases) for name, cases in answered.items() if name != MIDDLE},
    )
