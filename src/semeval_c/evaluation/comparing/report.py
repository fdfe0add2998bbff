"""The report of `compare`: its tables from `tables.py`, its plots, each system's worst errors, and its data files."""

import json
from collections.abc import Callable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from semeval_c.evaluation.answers import INTERVAL_LEVELS
from semeval_c.evaluation.comparing.comparison import ALL_HUMAN_SUFFIX, Case, Comparison
from semeval_c.evaluation.comparing.systems import MIDDLE
from semeval_c.evaluation.comparing.tables import PERTURBED_TITLE, comparison_tables, title_by
from semeval_c.evaluation.report.figures import GREY, panel, plot_label
from semeval_c.evaluation.report.pages import Excerpt, Figure, Report, report_files
from semeval_c.evaluation.results import Record
from semeval_c.files.jsonl import quote_briefly

# Each of a system's worst errors prints a whole text, so more would swamp the page.
_WORST_SHOWN = 3
# Each point of an error curve is a quantile bin. More bins would be noisy on a few hundred texts.
_ERROR_BINS = 6
_SCATTER_TITLE = "Predicted against true boundary"
_ERROR_TITLE = "Error by length and position"
_CALIBRATION_TITLE = "Calibration"
_PERTURBED_MEANS = "perturbed-means"

# For each system, the texts with one boundary that it answered.
CasesBySystem = Mapping[str, Sequence[Case]]


def comparison_files(by: Sequence[str]) -> list[str]:
    """Return the names and patterns of all that the report may write, which are checked before any work."""
    tables = [
        *("means", "answers", "Mean over domains", "Paired against the first system", "Files compared"),
        *("MAE in words", "Machine text found", "Systems", "False alarms", "Detection", "By domain", "Passages"),
        *(PERTURBED_TITLE, _PERTURBED_MEANS),
        *(title_by(field) for field in ("domain", *by, "generator")),
    ]
    return report_files(list(dict.fromkeys(tables)), [_SCATTER_TITLE, _ERROR_TITLE, _CALIBRATION_TITLE])


def _absolute_error(case: Case, system: str) -> int:
    return abs(case.answers[system].label - case.document.gold)


def _scatter_figure(answered: CasesBySystem) -> Figure:
    figure = Figure(_SCATTER_TITLE, "One point a text with one boundary; on the line is right.")
    for system, cases in answered.items():
        with panel(figure.panels, system, "true boundary (word)", "predicted boundary (word)") as axes:
            gold = [case.document.gold for case in cases]
            predicted = [case.answers[system].label for case in cases]
            axes.axline((0, 0), slope=1, color=GREY, linewidth=1)
            axes.scatter(gold, predicted, s=7, alpha=0.35, linewidths=0)
    return figure


def _error_figure(answered: CasesBySystem) -> Figure:
    """Plot MAE against the text's length, and against the boundary's position, in bins of equal size."""
    figure = Figure(_ERROR_TITLE, "For the systems that answered every such text.")
    x_axes: dict[str, Callable[[Case], float]] = {
        "length in words": lambda case: case.document.n_words,
        "boundary's share of the text": lambda case: case.document.gold / case.document.n_words,
    }
    # Only systems that answered the same texts can share a plot fairly.
    most_cases = max(map(len, answered.values()))
    complete = {system: cases for system, cases in answered.items() if len(cases) == most_cases}
    for x_label, x_of in x_axes.items():
        with panel(figure.panels, f"Error by {x_label}", x_label, "MAE in words") as axes:
            for system, cases in complete.items():
                x = np.array([x_of(case) for case in cases])
                errors = np.array([_absolute_error(case, system) for case in cases])
                edges = np.quantile(x, np.linspace(0, 1, _ERROR_BINS + 1))
                bins = [(low <= x) & (x <= high) for low, high in pairwise(edges)]
                points = np.array([(np.median(x[mask]), errors[mask].mean()) for mask in bins if mask.any()])
                color, linestyle = (GREY, "--") if system == MIDDLE else (None, "-")
                axes.plot(*points.T, marker="o", label=plot_label(system), color=color, linestyle=linestyle)
            axes.set_ylim(bottom=0)
    return figure


def _calibration_figure(answered: CasesBySystem) -> Figure:
    """Draw each model's reliability diagram: its prediction intervals' real coverage against their nominal one."""
    figure = Figure(_CALIBRATION_TITLE, "Below the line a model is too sure. Whole words widen a narrow interval.")
    for system, cases in answered.items():
        first_answer = cases[0].answers[system]
        if not first_answer.central_intervals:
            continue
        title = f"{system} (never calibrated)" if first_answer.interval_calibrated is False else system
        with panel(figure.panels, title, "probability of the interval", "share of boundaries inside") as axes:
            axes.plot([0, 1], [0, 1], color=GREY, linewidth=1)
            for domain in dict.fromkeys(case.domain for case in cases):
                is_inside = [  # Of shape (texts, levels).
                    [low <= case.document.gold <= high for low, high in case.answers[system].central_intervals]
                    for case in cases
                    if case.domain == domain
                ]
                axes.plot(INTERVAL_LEVELS, np.mean(is_inside, axis=0), marker=".", label=plot_label(domain))
    return figure


def _figures(answered: CasesBySystem) -> list[Figure]:
    return [_scatter_figure(answered), _error_figure(answered), _calibration_figure(answered)] if answered else []


def _excerpt(case: Case, system: str) -> Excerpt:
    """Cut a text at its true and its predicted boundary, and shade it from the predicted one on."""
    document = case.document
    predicted = case.answers[system].label
    predicted_char = document.word_to_char(max(predicted, 0))
    boundaries = sorted([(document.word_to_char(document.gold), "true"), (predicted_char, "predicted")])
    segments = [
        (name, start >= predicted_char, document.text[start:end])
        for (start, name), (end, _) in pairwise([(0, ""), *boundaries, (len(document.text), "")])
    ]
    title = f"{case.domain}, id {quote_briefly(document.id)}: true boundary {document.gold}, predicted {predicted}"
    return Excerpt(title, segments)


def _worst_errors(system: str, cases: Sequence[Case]) -> list[Excerpt]:
    worst_first = sorted(cases, key=lambda case: -_absolute_error(case, system))
    return [_excerpt(case, system) for case in worst_first[:_WORST_SHOWN]]


def _answers_row(case: Case) -> Record:
    """Return a text's row of answers.csv: its gold label and spans, and each system's prediction."""
    row: Record = {
        "domain": case.domain.removesuffix(ALL_HUMAN_SUFFIX),
        "id": case.document.id,
        "generator": case.document.fields.get("generator"),
        "words": case.document.n_words,
        "gold": case.document.gold,
        "gold spans": json.dumps(case.document.spans),
    }
    for system, answer in case.answers.items():
        for key in ("label", "machine_found", "p_all_human", "spans"):
            value = getattr(answer, key)
            if value is not None:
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


def _with_perturbed(comparison: Comparison, records_of: Callable[[Comparison], list[Record]]) -> list[Record]:
    """Return the records of the clean texts, and then those of each perturbation, whose name joins their domain's."""
    records = records_of(comparison)
    if not comparison.perturbed:
        return records
    records = [record | {"perturbation": None} for record in records]
    for perturbation, perturbed in comparison.perturbed.items():
        for record in records_of(perturbed):
            records.append(record | {"domain": f"{record['domain']} ({perturbation})", "perturbation": perturbation})
    return records


def _sheets(comparison: Comparison) -> dict[str, list[Record]]:
    """Return the rows of the CSV files that hold the means and each text's predictions, by the file's name."""
    answers = _with_perturbed(comparison, lambda version: [_answers_row(case) for case in version.cases])
    sheets = {"means": comparison.means.as_json(), "answers": answers}
    for perturbation, perturbed in comparison.perturbed.items():
        means = [{"perturbation": perturbation, **mean} for mean in perturbed.means.as_json() if mean["n"]]
        sheets.setdefault(_PERTURBED_MEANS, []).extend(means)
    return sheets


def _paragraphs(comparison: Comparison, notice: str) -> list[str]:
    """Return the text above the tables, which says how to read them."""
    guide = (
        "MAE is the mean distance, in words, from the predicted first machine word to the true one. "
        "A useful system beats guessing the middle word, on domains that it was not trained on. "
        "The best figure of each column is bold."
    )
    if any(system.config for system in comparison.systems):
        guide += (
            " A model's MAE is measured on its `boundary`, the first machine word on the condition that there is one, "
            "even where it finds none. A prediction file's is measured on its `label`, as by `score`."
        )
    return [paragraph for paragraph in (notice, guide, " ".join(comparison.notes)) if paragraph]


def comparison_report(comparison: Comparison, notice: str = "") -> Report:
    """Lay out a comparison. `notice` is a first paragraph, such as a warning that the data are only the sample."""
    has_one_boundary = [case for case in comparison.cases if comparison.authorships[case.domain] == "boundary"]
    answered = {}
    for system in comparison.systems:
        cases = [case for case in has_one_boundary if system.name in case.answers]
        if cases and (not system.trivial or system.name == MIDDLE):
            answered[system.name] = cases
    return Report(
        title="Boundary detection across domains",
        paragraphs=_paragraphs(comparison, notice),
        results=_with_perturbed(comparison, _json_results),
        tables=comparison_tables(comparison),
        figures=_figures(answered),
        excerpts={system: _worst_errors(system, cases) for system, cases in answered.items() if system != MIDDLE},
        sheets=_sheets(comparison),
    )
