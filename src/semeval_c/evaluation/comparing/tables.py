"""The tables that `compare` shows, each a view of a `Comparison`'s tidy table of results.

Each function selects rows and columns, and `report/columns.py` formats them. TPR and FPR are the true and false
positive rates, which the tables head "found" and "false alarms". A domain's `kind` says who wrote its texts.
"""

from collections.abc import Iterator
from dataclasses import replace

from pandas import DataFrame, concat

from semeval_c.evaluation.bootstrap import SIGNATURE
from semeval_c.evaluation.comparing.comparison import WITH_MACHINE, Comparison
from semeval_c.evaluation.comparing.systems import MIDDLE
from semeval_c.evaluation.report import columns
from semeval_c.evaluation.report.columns import COUNT, FPR, MAE, TPR, WORD_F1, Column, difference, p_value, tabulate
from semeval_c.evaluation.report.tables import Table, number
from semeval_c.evaluation.results import Record, select

_TRAINED_NOTE = "* Trained on this domain, or on one that its texts are made from."
_PAIRED_NOTE = f"{SIGNATURE}. Differences are paired, and below 0 is better. {_TRAINED_NOTE}"
_SPEED = Column("texts a second", "texts_per_second", ",.1f", max)
_WITHIN_5 = Column("within 5", "within_5", ".1%", max)
_COVERAGE = Column(
    "in 90% interval", "coverage", ".0%", mark=lambda row: "†" if row["interval_calibrated"] is False else ""
)
_FLAGGED = Column("machine text found", "machine_found", ".1%", min).with_interval
PERTURBED_TITLE = "Under perturbation"
_PERTURBED_NOTE = (
    "Typos, homoglyphs and zero-width spaces are put into the machine's words, or into every word of an all-human "
    "text; lowercase and whitespace change the whole text. Errors are counted in the clean text's words, and a change "
    "is paired with the clean texts. No other table counts these copies."
)
# What the table of perturbations calls the macro average over domains.
_MEAN = "(mean)"


def _star(row: Record) -> str:
    """Return the mark of a system that trained on the row's domain."""
    return "*" if row["trained_on"] else ""


def title_by(field: str) -> str:
    return "By domain within a file" if field == "domain" else f"By {field}"


def _mean_tables(comparison: Comparison, mae_columns: list[Column]) -> Iterator[Table]:
    """Yield the macro averages over domains, and their paired tests."""
    means = columns.without_lone_tpr(comparison.means.table)
    covered_domains = {
        "MAE covers the domains with one boundary": comparison.averaged_domains("boundary"),
        "AUROC, word F1 and found cover those with machine text": comparison.averaged_domains(*WITH_MACHINE),
        "False alarms cover those with none": comparison.averaged_domains("human"),
    }
    note = "Each domain counts the same, and a system that did not predict them all has no mean. "
    note += "".join(f"{what}: {', '.join(domains)}. " for what, domains in covered_domains.items() if domains)
    shown = [*mae_columns, *columns.DETECTION, WORD_F1.with_interval, TPR.with_interval, FPR.with_interval, _SPEED]
    if means["auroc"].notna().any():
        note += f"{columns.DETECTION_NOTE} "
    yield tabulate("Mean over domains", means, ["system"], shown, f"{note}{SIGNATURE}.")
    tests = [
        difference("MAE difference", "mae_difference", ".2f"),
        p_value("p", "mae_difference"),
        *columns.DETECTION_TESTS,
    ]
    note = f"Each system's mean over domains less that of {comparison.systems[0].name}, on the same samples of texts."
    yield tabulate("Paired against the first system", means, ["system"], tests, f"{note} {SIGNATURE}.")


def _input_tables(comparison: Comparison) -> Iterator[Table]:
    """Yield the tables that say which systems were run, and on which files."""
    means = zip(comparison.systems, comparison.means.as_json(), strict=True)
    rows = [[*system.description, number(mean[_SPEED.key], 1)] for system, mean in means if not system.trivial]
    headings = ["system", "track", "trained on", "model", "backbone or scoring model", _SPEED.heading]
    note = "Speed is from the run that first made each prediction, without loading."
    yield Table("Systems", headings, rows, note, n_name_columns=5)
    rows = [[f["name"], f["sha256"][:12], *(f"{f[key]:,}" for key in ("rows", "seen", "n"))] for f in comparison.files]
    note = "Where fewer are scored than no model trained on, they are a seeded sample of whole groups."
    yield Table("Files compared", ["file", "SHA-256", "texts", "trained on", "scored"], rows, note, n_name_columns=2)


def _shown_results(comparison: Comparison, localization: list[Column]) -> DataFrame:
    """Return the results by domain without the numbers that would mislead, and with two columns to select by.

    `is_main` is true for real systems, and for the middle word where there is machine text. `has_threshold` is true
    where a system gives `machine_found`; any other's rates would only restate its labels.
    """
    results = columns.without_lone_tpr(comparison.results.table)
    optional = ["machine_found", "interval_calibrated", "difference_mean"]  # Absent if no system has them.
    results = results.reindex(columns=results.columns.union(optional, sort=False))
    # The error of a boundary means nothing in a domain whose texts have none, or several.
    results.loc[results["kind"] != "boundary", [column.key for column in localization]] = None
    is_trivial = results["system"].isin([system.name for system in comparison.systems if system.trivial])
    results["is_main"] = ~is_trivial | ((results["system"] == MIDDLE) & (results["kind"] != "human"))
    results["has_threshold"] = results["machine_found"].notna()
    return results


def _grid_tables(results: DataFrame) -> Iterator[Table]:
    """Yield MAE and the true positive rate, each as a grid of systems and domains."""
    domains = select(results, field=None)
    yield tabulate("MAE in words", domains, ["system"], [replace(MAE, mark=_star)], _TRAINED_NOTE, across="domain")
    # Nothing is bold here: each system has its own threshold, and one that flags every text finds all.
    shown = [replace(TPR, best=None, mark=_star)]
    thresholded = select(domains, has_threshold=True)
    yield tabulate("Machine text found", thresholded, ["domain"], shown, _TRAINED_NOTE, across="system")


def _domain_tables(comparison: Comparison, results: DataFrame, localization: list[Column]) -> Iterator[Table]:
    """Yield the tables with a line for each domain and system, and then those for the subsets within a domain."""
    results = results.assign(system=results["system"] + results.apply(_star, axis="columns"))
    names = {"domain": "domain", "system": "system"}
    human = select(results, field=None, kind="human", is_main=True)
    # The two columns have one heading, so that the second is shown where a system has it, and else the first.
    shown = [COUNT, replace(FPR, heading=_FLAGGED.heading), _FLAGGED]
    note = "95% Wilson intervals. A model that trained on no all-human text finds machine text in nearly all."
    yield tabulate("False alarms", human, names, shown, f"{note} {_TRAINED_NOTE}")

    mixed = select(results, field=None, kind=[*WITH_MACHINE], is_main=True)
    differences = [column for column in columns.DETECTION_TESTS if column.shows != "p-value"]
    note = f"{columns.DETECTION_NOTE} {SIGNATURE}. Differences are from {comparison.systems[0].name}. {_TRAINED_NOTE}"
    shown = [COUNT, *columns.DETECTION, _SPEED, *differences]
    yield tabulate("Detection", mixed.dropna(subset="auroc"), names, shown, note)

    results.loc[~results["has_threshold"], [TPR.key, FPR.key]] = None
    boundary = select(results, field=None, kind="boundary")
    note = _PAIRED_NOTE
    if boundary["interval_calibrated"].isin([False]).any():
        note += " † This model was never calibrated, so its intervals promise nothing."
    yield tabulate("By domain", boundary, names, [COUNT, *localization, TPR, _COVERAGE], note)
    yield tabulate("Passages", mixed, names, [COUNT, *columns.PASSAGES], f"{columns.PASSAGES_NOTE} {_TRAINED_NOTE}")

    shown = [COUNT, *localization, WORD_F1, columns.AUROC, TPR, FPR]
    for field in dict.fromkeys([*comparison.by, "generator"]):
        names = {"domain": "file" if field == "domain" else "domain", "value": field, "system": "system"}
        yield tabulate(title_by(field), select(results, field=field, is_main=True), names, shown, _PAIRED_NOTE)


def _perturbed_rows(comparison: Comparison, localization: list[Column]) -> DataFrame:
    """Return the results of one version of the texts: the means, if there are several domains, and each domain's."""
    results = select(_shown_results(comparison, localization), field=None)
    if len(comparison.authorships) == 1:
        return results
    return concat([columns.without_lone_tpr(comparison.means.table).assign(domain=_MEAN), results])


def _perturbation_table(comparison: Comparison) -> Table:
    """Return each model's results on a domain's clean texts, and below them those on each perturbed copy."""
    change = "perturbed_mae_difference"
    localization = [MAE.with_interval, difference("change in MAE", change, ".2f"), p_value("p", change)]
    versions = {"clean": comparison, **comparison.perturbed}
    results = concat(_perturbed_rows(version, localization).assign(texts=name) for name, version in versions.items())
    models = [system.name for system in comparison.systems if not (system.trivial or system.stored)]
    # Under another label than `system`, a model's rows stay together, and none is set in bold.
    results = select(results, system=models).rename(columns={"system": "model"})
    order = results.groupby(["domain", "model"], sort=False).ngroup()
    results = results.iloc[order.argsort(kind="stable")]
    shown = [*localization, WORD_F1, columns.AUROC, TPR, FPR]
    return tabulate(PERTURBED_TITLE, results, ["domain", "model", "texts"], shown, f"{_PERTURBED_NOTE} {SIGNATURE}.")


def comparison_tables(comparison: Comparison) -> list[Table]:
    """Return every table of the report, in order. Some may have no rows."""
    mae = [MAE.with_interval, difference(f"difference from {comparison.reference}", "difference", ".2f")]
    localization = [*mae, columns.SENTENCE_ACCURACY.with_interval, _WITHIN_5]
    results = _shown_results(comparison, localization)
    perturbed = [_perturbation_table(comparison)] if comparison.perturbed else []
    return [
        *_mean_tables(comparison, mae),
        *perturbed,
        *_input_tables(comparison),
        *_grid_tables(results),
        *_domain_tables(comparison, results, localization),
    ]
