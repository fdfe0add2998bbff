"""The report of the RoFT study. Table and figure numbers are the paper's."""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from sklearn.decomposition import PCA

from semeval_c.evaluation.bootstrap import SIGNATURE
from semeval_c.evaluation.report.columns import Cell, Result, difference, estimate, figure, p_value, tabulate
from semeval_c.evaluation.report.figures import panel
from semeval_c.evaluation.report.pages import Figure, Panel, Report, report_files
from semeval_c.evaluation.report.tables import MISSING, Table, percent
from semeval_c.files.roft import SENTENCES
from semeval_c.roft.methods import PAPER_CLASSIFIERS, SEED
from semeval_c.roft.study import LEAST_TRAINING, PLAYERS, PROTOCOLS, TARGETS, Study
from semeval_c.roft.tuning import CLASSIFIERS, MOST_COMPARED_ROWS, SEARCH

_TOO_SMALL = "too small"
_TARGETS = {"true": "true boundary", "human": "mean human guess"}
_PUBLISHED_ROWS = range(27_000, 28_000)
_LEAST_PLOTTED = 50

_OVERALL, _SUBSETS = "The {target}, on the {protocol}", "Table {number}: subsets, {target}, {protocol}"
_FIGURES = (
    "Figure 1: the humans' guesses",
    "Figure 2: guesses against the truth",
    "Figure 3: PCA of the sentences' log perplexities",
)
_TABLES = [
    "results",
    "Our best against each other method",
    "Table 2: the data",
    "Tables 3 and 4: one domain left out",
    "Table 5: the search",
    "Tables 6 to 8: classifiers",
    *(
        title.format(number=number, target=target, protocol=protocol)
        for title in (_OVERALL, _SUBSETS)
        for number, target in enumerate(_TARGETS.values(), start=3)
        for protocol in PROTOCOLS
    ),
]
FILES = report_files(_TABLES, _FIGURES)

Results = Mapping[tuple[str, ...], Result]


def _accuracy(spec: str) -> Cell:
    return lambda result: estimate("accuracy", spec)(result) if result["n"] else _TOO_SMALL


def _overall(study: Study, results: Results, target: str, protocol: str) -> Table:
    rows = [
        ([name, study.named[name].family if name in study.named else "paper"], result)
        for name in (PLAYERS, *study.named)
        if (result := results.get((name, target, "all", protocol, "all")))
    ]
    cells = {
        "passages": figure("n", ","),
        "exact": _accuracy(".1%"),
        "within one": estimate("within_one", ".0%"),
        "sentence MAE": estimate("sentence_mae", ".2f"),
        "training accuracy": figure("training_accuracy", ".0%"),
    }
    title = _OVERALL.format(target=_TARGETS[target], protocol=protocol)
    return tabulate(title, ["method", "from"], cells, rows, f"{SIGNATURE}.", full=True)


def _paired(study: Study, results: Results) -> Table:
    ours = [method.name for method in study.methods if method.family == "ours"]
    best = max(ours, key=lambda name: results[name, "true", "all", "folds", "all"]["accuracy"] or 0, default="")
    others = [PLAYERS, *(method.name for method in study.methods if method.family != "ours")] if best else []
    rows = [([other], {"test": test}) for other in others if (test := study.paired(best, other))]
    cells = {f"{best} minus it": difference("test", "+.1%"), "p": p_value("test")}
    note = "Exact accuracy on the true boundary, over the folds. Against the humans, on the passages that they guessed."
    return tabulate("Our best against each other method", ["method"], cells, rows, note)


def _data(study: Study) -> Table:
    rows = []
    for subset, mask in {**study.subsets, "all": np.ones(len(study.passages), bool)}.items():
        if subset == "all" or subset.startswith("domain="):
            passages = [study.passages[number] for number in np.flatnonzero(mask)]
            generators = ", ".join(sorted({passage.document.fields["generator"] for passage in passages}))
            guesses = [len(passage.guesses) for passage in passages]
            counts = len(guesses), np.count_nonzero(guesses), sum(guesses)
            rows.append([subset.removeprefix("domain="), generators, *(f"{count:,}" for count in counts)])
    return Table("Table 2: the data", ["domain", "generators", "passages", "guessed", "guesses"], rows, names=2)


def _subsets(study: Study, results: Results, target: str, protocol: str) -> Table:
    def cell(name: str, subset: str, trained_on: str = "all") -> str:
        result = results.get((name, target, subset, protocol, trained_on))
        if result is None or not result["n"]:
            return _TOO_SMALL if result else MISSING
        fitted = result["training_accuracy"] if subset == "all" or trained_on == "subset" else None
        return percent(result["accuracy"], 0) + ("" if fitted is None else f" ({fitted:.0%})")

    ours = [method.name for method in study.methods if method.family == "ours"]
    columns = [(name, name, "all") for name in [PLAYERS] * (target == "true") + ["random", "majority", "perplexity"]]
    for name in PAPER_CLASSIFIERS:
        columns += [(f"{name}, all", name, "all"), (f"{name}, subset", name, "subset")]
    columns += [(name, name, "all") for name in ours]
    rows = [
        [subset, f"{size:,}", *(cell(name, subset, trained_on) for _, name, trained_on in columns)]
        for subset in (*study.subsets, "all")
        if (size := results["random", target, subset, protocol, "all"]["n"])
    ]
    note = (
        'Exact accuracy (training accuracy). "all" is the paper\'s "OOD": trained on everything, the subset included. '
        f'"subset" is its "ID". "{_TOO_SMALL}" is under {LEAST_TRAINING} passages to train on, or none to test.'
    )
    title = _SUBSETS.format(number=3 + TARGETS.index(target), target=_TARGETS[target], protocol=protocol)
    return Table(title, ["subset", "passages", *(heading for heading, _, _ in columns)], rows, note)


def _left_out(results: Results) -> Table:
    rows = []
    for (name, target, subset, protocol, trained_on), result in results.items():
        if (trained_on, protocol) == ("other domains", "folds"):
            shown = map(_accuracy(".0%"), [results[name, target, subset, protocol, "all"], result])
            rows.append([_TARGETS[target], subset.removeprefix("domain="), name, *shown])
    columns = ["target", "domain", "method", "trained on all", "trained on the other domains"]
    note = "Exact accuracy on every passage of the domain."
    return Table("Tables 3 and 4: one domain left out", columns, sorted(rows, key=lambda row: row[:2]), note, names=3)


def _tuning(study: Study) -> list[Table]:
    searched = [
        [
            _TARGETS[target],
            name,
            "; ".join(", ".join(map(str, values)) for values in SEARCH[name]),
            f"{best['c']}; {best['penalty']}",
            percent(best["accuracy"]),
        ]
        for (target, name), (best, *_) in study.searches.items()
    ]
    compared = study.classifier_comparison
    return [
        Table(
            "Table 5: the search",
            ["target", "method", "C; penalty", "best", "validation accuracy"],
            searched,
            "The split's test figures use these. The folds test every passage, so they keep the paper's values.",
            names=3,
        ),
        Table(
            "Tables 6 to 8: classifiers",
            ["classifier", *(f"features of {name}" for name in compared)],
            [[name, *(percent(scores[name]) for scores in compared.values())] for name in CLASSIFIERS if compared],
            f"Validation accuracy on the true boundary, trained on at most {MOST_COMPARED_ROWS:,} passages. "
            "A randomised search over four families stands in for AutoML.",
        ),
    ]


def _figures(study: Study) -> list[Figure]:
    true, human = (study.indexes[target] for target in TARGETS)
    guessed, indexes = human >= 0, range(SENTENCES)
    first: list[Panel] = []
    second: list[Panel] = []
    third: list[Panel] = []
    if guessed.any():
        with panel(first, "Mean guess of each passage", "last human sentence, as guessed", "passages") as axes:
            axes.bar(indexes, np.bincount(human[guessed], minlength=SENTENCES))
            axes.set_xticks(indexes)
        with panel(second, "Mean guess by true boundary", "true last human sentence", "mean guess") as axes:
            axes.boxplot([human[guessed & (true == index)] for index in indexes], positions=indexes)
    # The paper plots greedy GPT-2 XL on news. The lowest top-p with enough passages is the nearest here.
    sizes = Counter(document.fields["top_p"] for document in study.documents)
    enough = [p for p in sorted(sizes) if sizes[p] >= _LEAST_PLOTTED and f"top_p={p}" in study.subsets]
    chosen = {"all passages": true >= 0} | {f"top-p {p}": study.subsets[f"top_p={p}"] for p in enough[:1]}
    for title, mask in chosen.items():
        with panel(third, title, "first component", "second component") as axes:
            x, y = PCA(2, random_state=SEED).fit_transform(study.log_perplexities()[mask]).T
            points = axes.scatter(x, y, c=true[mask], s=12, vmin=0, vmax=SENTENCES - 1, linewidths=0)
            axes.figure.colorbar(points, label="true last human sentence")
    figures = map(Figure, _FIGURES, (first, second, third), ("", "", f"Under {study.settings.language_model}."))
    return list(figures)


def roft_report(study: Study, file_name: str) -> Report:
    keys = ("method", "target", "subset", "protocol", "trained_on")
    results = {tuple(row[key] for key in keys): row for row in study.results}
    file, settings = study.file, study.settings
    size = (
        "That is the size of the published file."
        if file.rows in _PUBLISHED_ROWS
        else "This is not the published file of about 27,500 rows, so the figures are not comparable with the paper's."
    )
    times = "once" if study.repeats == 1 else f"in each of {study.repeats} draws"
    paragraphs = [
        f"Every figure comes from {file_name}: {file.rows:,} rows, {len(file.passages):,} distinct passages of ten "
        f"sentences, and {file.short_rows:,} rows dropped as shorter. {size}",
        f"The task is to name the last human sentence, 0 to 9. The split is 80/10/10 by prompt with seed {SEED}, and "
        f"tests {study.split[2].sum():,} passages. The {settings.folds} folds, also by prompt, test every passage "
        f"{times}. Table and figure numbers are those of Cutler, Dugan, Havaldar and Stein.",
        f"Language models: {settings.language_model} and {settings.second_language_model}. "
        f"RoBERTa: {settings.roberta}. SRoBERTa: {settings.sroberta}. Generated passages: {len(study.generated)}."
        + " The labels are SHUFFLED, so no method should beat the majority."
        * settings.shuffle,
    ]
    settings_and_targets = [(target, protocol) for target in TARGETS for protocol in PROTOCOLS]
    overall = [_overall(study, results, *pair) for pair in settings_and_targets]
    tables = [overall[0], _paired(study, results), *overall[1:], _data(study)]
    tables += [*(_subsets(study, results, *pair) for pair in settings_and_targets), _left_out(results)]
    tables += _tuning(study)
    # A cell with too few passages is in the tables as such; it has no accuracy to list.
    measured = [row for row in study.results if row["n"]]
    return Report("The RoFT boundary study", paragraphs, measured, tables, _figures(study))
