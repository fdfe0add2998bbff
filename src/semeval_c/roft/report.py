"""The report of the RoFT study: views of its results table, and three figures.

Tables and figures are numbered as in the paper of Cutler, Dugan, Havaldar and Stein.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
from pandas import DataFrame
from sklearn.decomposition import PCA

from semeval_c.evaluation.bootstrap import SIGNATURE
from semeval_c.evaluation.report.columns import SENTENCE_MAE, Column, difference, p_value, tabulate
from semeval_c.evaluation.report.figures import panel
from semeval_c.evaluation.report.pages import Figure, Report, report_files
from semeval_c.evaluation.report.tables import Table, percent
from semeval_c.evaluation.results import Record, evaluate, select
from semeval_c.files.roft import PASSAGE_SENTENCES
from semeval_c.roft.methods import PAPER_CLASSIFIERS, SEED
from semeval_c.roft.study import LEAST_TRAINING, PLAYERS, PROTOCOLS, TARGETS, Study
from semeval_c.roft.tuning import CLASSIFIERS, MOST_COMPARED_ROWS, SEARCH

_TOO_SMALL = "too small"
_TARGET_NAMES = {"true": "true boundary", "human": "mean human guess"}
# The published file has about 27,500 rows.
_PUBLISHED_ROWS = range(27_000, 28_000)
# A scatter plot of fewer passages would show no pattern over ten classes.
_LEAST_PLOTTED = 50

_OVERALL_TITLES = {(t, p): f"The {_TARGET_NAMES[t]}, on the {p}" for t, p in product(TARGETS, PROTOCOLS)}
_SUBSET_TITLES = {(t, p): f"Table {3 + TARGETS.index(t)}: subsets, {_TARGET_NAMES[t]}, {p}" for t, p in _OVERALL_TITLES}
_TITLES = {
    "paired": "Our best against each other method",
    "data": "Table 2: the data",
    "left out": "Tables 3 and 4: one domain left out",
    "search": "Table 5: the search",
    "classifiers": "Tables 6 to 8: classifiers",
}
_FIGURE_TITLES = (
    "Figure 1: the humans' guesses",
    "Figure 2: guesses against the truth",
    "Figure 3: PCA of the sentences' log perplexities",
)
# All that the report may write, which is checked before any work.
FILES = report_files([*_OVERALL_TITLES.values(), *_SUBSET_TITLES.values(), *_TITLES.values()], _FIGURE_TITLES)

_OVERALL_COLUMNS = [
    Column("passages", "n", ",.0f"),
    Column("exact", "accuracy", ".1%", max, if_missing=_TOO_SMALL).with_interval,
    Column("within one", "within_one", ".0%", max).with_interval,
    SENTENCE_MAE.with_interval,
    Column("training accuracy", "training_accuracy", ".0%"),
]
_ACCURACY = Column("exact", "accuracy", ".0%", if_missing=_TOO_SMALL)


def _overall_table(results: DataFrame, target: str, protocol: str) -> Table:
    results = select(results, target=target, protocol=protocol, subset="all")
    title = _OVERALL_TITLES[target, protocol]
    return tabulate(title, results, {"method": "method", "family": "from"}, _OVERALL_COLUMNS, f"{SIGNATURE}.")


def _paired_tables(study: Study, results: DataFrame) -> Iterator[Table]:
    """Yield the tests of our most accurate method against every other, if the study has any of ours."""
    ours = select(results, family="ours", target="true", protocol="folds", subset="all")
    if len(ours):
        best = ours["method"][ours["accuracy"].astype(float).fillna(0).idxmax()]
        others = [PLAYERS, *(method.name for method in study.methods if method.family != "ours")]
        tests = evaluate([study.paired(best, other) for other in others], measures=[]).table
        shown = [difference(f"{best} minus it", "accuracy_difference", ".1%"), p_value("p", "accuracy_difference")]
        note = "Exact accuracy on the true boundary, over the folds. Against the humans, on the passages they guessed."
        yield tabulate(_TITLES["paired"], tests, ["method"], shown, note)


def _data_table(study: Study) -> Table:
    masks = {name.removeprefix("domain="): mask for name, mask in study.subsets.items() if name.startswith("domain=")}
    rows = []
    for domain, mask in [*masks.items(), ("all", np.ones(len(study.passages), bool))]:
        passages = [study.passages[number] for number in np.flatnonzero(mask)]
        generators = ", ".join(sorted({passage.document.fields["generator"] for passage in passages}))
        guesses = [len(passage.guesses) for passage in passages]
        rows.append([domain, generators, f"{len(guesses):,}", f"{np.count_nonzero(guesses):,}", f"{sum(guesses):,}"])
    return Table(_TITLES["data"], ["domain", "generators", "passages", "guessed", "guesses"], rows, n_name_columns=2)


def _training_accuracy(row: Record) -> str:
    """Return what follows a cell's accuracy, where the method was trained on just the passages of that line."""
    applies = row["subset"] == "all" or row["trained_on"] == "subset"
    return f" ({row['training_accuracy']:.0%})" if applies and row["training_accuracy"] is not None else ""


def _subset_table(results: DataFrame, target: str, protocol: str) -> Table:
    """Give each subset a line, and each method a column. The paper's classifiers have two: OOD and ID."""
    results = select(results, target=target, protocol=protocol, family=["paper", "ours"], trained_on=["all", "subset"])
    is_classifier = results["method"].isin(PAPER_CLASSIFIERS)
    results["method"] += (", " + results["trained_on"]).where(is_classifier, "")
    results["passages"] = results.groupby("subset")["n"].transform("max")
    results = results[(results["passages"] > 0) & (is_classifier | (results["trained_on"] == "all"))]
    results = results.sort_values("subset", key=lambda subsets: subsets == "all", kind="stable")  # The total is last.
    results["passages"] = results["passages"].map("{:,}".format)
    note = (
        'Exact accuracy (training accuracy). "all" is the paper\'s "OOD": trained on everything, the subset included. '
        f'"subset" is its "ID". "{_TOO_SMALL}" is under {LEAST_TRAINING} passages to train on, or none to test.'
    )
    shown = [replace(_ACCURACY, mark=_training_accuracy)]
    return tabulate(_SUBSET_TITLES[target, protocol], results, ["subset", "passages"], shown, note, across="method")


def _left_out_table(results: DataFrame) -> Table:
    """Set each domain's accuracy beside that of the same method trained without the domain."""
    left_out = select(results, trained_on="other domains")
    results = select(results, protocol="folds", method=[*left_out["method"]], subset=[*left_out["subset"]])
    headings = {"all": "trained on all", "other domains": "trained on the other domains"}
    results = select(results, trained_on=[*headings]).replace({"target": _TARGET_NAMES, "trained_on": headings})
    results["domain"] = results["subset"].str.removeprefix("domain=")
    results = results.sort_values(["target", "domain"], kind="stable")
    names = ["target", "domain", "method"]
    note = "Exact accuracy on every passage of the domain."
    return tabulate(_TITLES["left out"], results, names, [_ACCURACY.with_interval], note, across="trained_on")


def _tuning_tables(study: Study) -> Iterator[Table]:
    """Yield the hyperparameter search, and the comparison of classifiers."""
    rows = []
    for (target, name), (best, *_) in study.searches.items():
        grid = "; ".join(", ".join(map(str, values)) for values in SEARCH[name])
        rows.append([_TARGET_NAMES[target], name, grid, f"{best['c']}; {best['penalty']}", percent(best["accuracy"])])
    note = "The split's test results use these. The folds test every passage, so they keep the paper's values."
    yield Table(_TITLES["search"], ["target", "method", "C; penalty", "best", "validation accuracy"], rows, note, 3)
    accuracies = study.compare_classifiers()
    rows = [[name, *(percent(scores[name]) for scores in accuracies.values())] for name in CLASSIFIERS if accuracies]
    note = f"Validation accuracy on the true boundary, trained on at most {MOST_COMPARED_ROWS:,} passages. "
    note += "A randomised search over four families stands in for AutoML."
    yield Table(_TITLES["classifiers"], ["classifier", *(f"features of {m}" for m in accuracies)], rows, note)


def _figures(study: Study) -> list[Figure]:
    """Draw the players' guesses, alone and against the truth, and the principal components of the perplexities."""
    true, human = (study.indexes[target] for target in TARGETS)
    guessed = human >= 0
    histogram = Figure(_FIGURE_TITLES[0])
    box_plot = Figure(_FIGURE_TITLES[1])
    scatter = Figure(_FIGURE_TITLES[2], f"Under {study.settings.language_model}.")
    if guessed.any():
        x_label = "last human sentence, as guessed"
        with panel(histogram.panels, "Mean guess of each passage", x_label, "passages") as axes:
            axes.bar(range(PASSAGE_SENTENCES), np.bincount(human[guessed], minlength=PASSAGE_SENTENCES))
            axes.set_xticks(range(PASSAGE_SENTENCES))
        with panel(box_plot.panels, "Mean guess by true boundary", "true last human sentence", "mean guess") as axes:
            guesses_by_truth = [human[guessed & (true == index)] for index in range(PASSAGE_SENTENCES)]
            axes.boxplot(guesses_by_truth, positions=range(PASSAGE_SENTENCES))
    # The paper plots greedy GPT-2 XL on news. The lowest top-p with enough passages is the nearest here.
    sizes = Counter(document.fields["top_p"] for document in study.documents)
    top_ps = [p for p in sorted(sizes) if sizes[p] >= _LEAST_PLOTTED and f"top_p={p}" in study.subsets]
    masks = {"all passages": np.ones(len(true), bool)}
    if top_ps:
        masks[f"top-p {top_ps[0]}"] = study.subsets[f"top_p={top_ps[0]}"]
    for title, mask in masks.items():
        with panel(scatter.panels, title, "first component", "second component") as axes:
            x, y = PCA(2, random_state=SEED).fit_transform(study.log_perplexities()[mask]).T
            points = axes.scatter(x, y, c=true[mask], s=12, vmin=0, vmax=PASSAGE_SENTENCES - 1, linewidths=0)
            axes.figure.colorbar(points, label="true last human sentence")
    return [histogram, box_plot, scatter]


def _paragraphs(study: Study, file_name: str) -> list[str]:
    """Say which data, protocols and models the results come from."""
    file, settings = study.file, study.settings
    size = "This is not the published file of about 27,500 rows, so the results are not comparable with the paper's."
    if file.rows in _PUBLISHED_ROWS:
        size = "That is the size of the published file."
    times = "once" if study.repeats == 1 else f"in each of {study.repeats} draws"
    shuffled = " The labels are SHUFFLED, so no method should beat the majority." if settings.shuffle else ""
    return [
        f"Every result comes from {file_name}: {file.rows:,} rows, {len(file.passages):,} distinct passages of ten "
        f"sentences, and {file.short_rows:,} rows dropped as shorter. {size}",
        f"The task is to name the last human sentence, 0 to 9. The split is 80/10/10 by prompt with seed {SEED}, and "
        f"tests {study.split[2].sum():,} passages. The {settings.folds} folds, also by prompt, test every passage "
        f"{times}. Table and figure numbers are those of Cutler, Dugan, Havaldar and Stein.",
        f"Language models: {settings.language_model} and {settings.second_language_model}. "
        f"RoBERTa: {settings.roberta}. SRoBERTa: {settings.sroberta}. Generated passages: {len(study.generated)}."
        f"{shuffled}",
    ]


def roft_report(study: Study, file_name: str) -> Report:
    """Run the study, and lay out its results."""
    families = {PLAYERS: "paper"} | {method.name: method.family for method in study.methods}
    results = study.results.table.assign(family=lambda table: table["method"].map(families))
    headline, *other_overall = [_overall_table(results, *cell) for cell in _OVERALL_TITLES]
    tables = [headline, *_paired_tables(study, results), *other_overall, _data_table(study)]
    tables += [_subset_table(results, *cell) for cell in _OVERALL_TITLES]
    tables += [_left_out_table(results), *_tuning_tables(study)]
    # A cell with too few passages is in the tables as such; it has no accuracy to list.
    measured = [record for record in study.results.as_json() if record["n"]]
    return Report("The RoFT boundary study", _paragraphs(study, file_name), measured, tables, _figures(study))
