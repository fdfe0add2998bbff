"""The report of `compare`."""

import json
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from semeval_c.evaluation.answers import LEVELS
from semeval_c.evaluation.comparing.comparison import ALL_HUMAN_SUFFIX, Case, Comparison
from semeval_c.evaluation.comparing.systems import MIDDLE
from semeval_c.evaluation.comparing.tables import comparison_tables, title_by
from semeval_c.evaluation.metrics import Record
from semeval_c.evaluation.report.figures import GREY, label, panel
from semeval_c.evaluation.report.pages import Excerpt, Figure, Panel, Report, report_files
from semeval_c.files.jsonl import brief

_WORST = 3
_BINS = 6


def comparison_files(by: Sequence[str]) -> list[str]:
    """Return the names and patterns of all that the report may write, which are checked before any work."""
    tables = [
        *("means", "answers", "Mean over domains", "Paired against the first system", "Files compared"),
        *("MAE in words", "Machine text found", "Systems", "False alarms", "Detection", "By domain", "Passages"),
        *(title_by(field) for field in ("domain", *by, "generator")),
    ]
    figures = ["Predicted against true boundary", "Error by length and position", "Calibration"]
    return report_files(list(dict.fromkeys(tables)), figures)


def _error(case: Case, system: str) -> int:
    return abs(case.answers[system].label - case.document.gold)


def _error_by(panels: list[Panel], answered: dict[str, list[Case]], x: str, value: Callable[[Case], float]) -> None:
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
    scatter: list[Panel] = []
    errors: list[Panel] = []
    calibration: list[Panel] = []
    for system, cases in answered.items():
        with panel(scatter, system, "true boundary (word)", "predicted boundary (word)") as axes:
            points = np.array([(case.document.gold, case.answers[system].label) for case in cases])
            axes.axline((0, 0), slope=1, color=GREY, linewidth=1)
            axes.scatter(points[:, 0], points[:, 1], s=7, alpha=0.35, linewidths=0)
        if not cases[0].answers[system].central_intervals:
            continue
        title = system + " (never calibrated)" * (cases[0].answers[system].interval_calibrated is False)
        with panel(calibration, title, "probability of the interval", "share of boundaries inside") as axes:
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
    return [
        Figure("Predicted against true boundary", "One point a text with one boundary; on the line is right.", scatter),
        Figure("Error by length and position", "For the systems that answered every such text.", errors),
        Figure("Calibration", "Below the line a model is too sure. Whole words widen a narrow interval.", calibration),
    ]


def _excerpt(case: Case, system: str) -> Excerpt:
    document, predicted = case.document, case.answers[system].label
    true_char, char = (document.word_to_char(max(word, 0)) for word in (document.gold, predicted))
    marks = [(0, ""), *sorted([(true_char, "true"), (char, "predicted")]), (len(document.text), "")]
    pieces = [(mark, start >= char, document.text[start:end]) for (start, mark), (end, _) in pairwise(marks)]
    title = f"{case.domain}, id {brief(document.id)}: true boundary {document.gold}, predicted {predicted}"
    return Excerpt(title, pieces)


def _worst(system: str, cases: Sequence[Case]) -> list[Excerpt]:
    return [_excerpt(case, system) for case in sorted(cases, key=lambda case: -_error(case, system))[:_WORST]]


def _answers_row(case: Case) -> Record:
    """Return a text's row of answers.csv: its gold label and spans, and each system's prediction."""
    document = case.document
    row: Record = {"domain": case.domain.removesuffix(ALL_HUMAN_SUFFIX), "id": document.id}
    row |= {"generator": document.fields.get("generator"), "words": document.n_words, "gold": document.gold}
    row["gold spans"] = json.dumps(document.spans)
    for system, answer in case.answers.items():
        for key in ("label", "machine_found", "p_all_human", "spans"):
            if (value := getattr(answer, key)) is not None:
                row[f"{system}: {key}"] = json.dumps(value) if key == "spans" else value
    return row


def _json_results(comparison: Comparison) -> list[Record]:
    """Return the objects of results.json, in which the subsets by generator have a key to themselves."""
    records = comparison.results.as_json()
    for record in records:
        subsets = record.pop("by_field", {})
        record["by_generator"] = {} if record["all_human"] else subsets["generator"]
        record["by_field"] = {field: subsets[field] for field in comparison.by}
    return records


def comparison_report(comparison: Comparison, notice: str = "") -> Report:
    drawn = [system.name for system in comparison.systems if not system.trivial or system.name == MIDDLE]
    mixed = [case for case in comparison.cases if comparison.authorships[case.domain] == "boundary"]
    answered = {name: cases for name in drawn if (cases := [case for case in mixed if name in case.answers])}
    return Report(
        "Boundary detection across domains",
        [
            *filter(None, [notice]),
            "MAE is the mean distance, in words, from the predicted first machine word to the true one. "
            "A useful system beats guessing the middle word, on domains that it was not trained on. "
            "The best figure of each column is bold.",
            " ".join(comparison.notes),
        ],
        _json_results(comparison),
        comparison_tables(comparison),
        _figures(answered) if answered else [],
        {name: _worst(name, cases) for name, cases in answered.items() if name != MIDDLE},
        {"means": comparison.means.as_json(), "answers": list(map(_answers_row, comparison.cases))},
    )
