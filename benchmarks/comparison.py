"""The headline of the rivals' comparison, written into the manual, and whether a rival's score would help ours.

After `semeval-c compare` with the same files and limit, every answer comes from the cache.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from measuring import publish
from rivals import RIVALS
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from semeval_c.cli.running import running
from semeval_c.evaluation.comparing.comparison import Comparison, compare
from semeval_c.evaluation.metrics import Result
from semeval_c.evaluation.report.columns import difference, estimate, figure, tabulate
from semeval_c.evaluation.report.tables import Table

OURS = ("detector", "detector-small")
# Each measure's heading and format, and the sign of a difference that is a gain.
MEASURES = {
    "auroc": ("AUROC", ".3f", 1),
    "detection_rate_at_1": ("found at 1% false alarms", ".1%", 1),
    "mae": ("MAE", ".1f", -1),
}


def with_rivals_scores(comparison: Comparison) -> Comparison:
    """The first system, and for each rival a logistic regression on both log odds, fitted on other groups' texts."""
    cases, first = comparison.cases, comparison.systems[0]
    human, groups = [case.document.all_human for case in cases], [case.document.group for case in cases]
    answers = [{first.name: case.answers[first.name]} for case in cases]
    for rival in RIVALS:
        chances = np.array([[case.answers[name].p_all_human for name in (first.name, rival)] for case in cases])
        odds = logit(chances.clip(1e-12, 1 - 1e-6))
        both = cross_val_predict(
            LogisticRegression(), odds, human, groups=groups, cv=GroupKFold(), method="predict_proba"
        )
        for own, chance in zip(answers, both[:, 1], strict=True):
            own[rival] = replace(own[first.name], p_all_human=float(chance))
    systems = [system for system in comparison.systems if system.name in answers[0]]
    cases = [replace(case, answers=own) for case, own in zip(cases, answers, strict=True)]
    return replace(comparison, systems=systems, cases=cases)


def _wins(comparison: Comparison, system: str) -> str:
    """The files on which a paired interval puts it ahead of the first system."""

    def ahead(row: Result, name: str, sign: int) -> bool:
        if name == "mae" and row["kind"] != "boundary":
            return False
        paired = row.get(f"{name}_difference")
        return paired is not None and min(sign * end for end in paired["interval"]) > 0

    rows = [row for row in comparison.results if row["system"] == system]
    files = {
        heading: [f"`{row['domain']}`" for row in rows if ahead(row, name, sign)]
        for name, (heading, _, sign) in MEASURES.items()
    }
    return "; ".join(f"{', '.join(names)} ({heading})" for heading, names in files.items() if names) or "none"


def _against_first(title: str, comparison: Comparison, measures: list[str]) -> Table:
    cells = {MEASURES[name][0]: difference(f"{name}_difference", f"+{MEASURES[name][1]}") for name in measures}
    rows = [([f"`{mean['system']}`"], mean) for mean in comparison.means if mean["system"] in RIVALS]
    return tabulate(title, [title], cells | {"ahead on": lambda mean: _wins(comparison, mean["system"])}, rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", type=Path, help="the corpus's test folder")
    parser.add_argument("--limit", type=int, help="as for `semeval-c compare`")
    arguments = parser.parse_args()
    models = [*OURS, *RIVALS]
    comparison = compare(sorted(arguments.side.glob("*.jsonl")), models, [], limit=arguments.limit)
    cells = {heading: estimate(name, spec) for name, (heading, spec, _) in MEASURES.items()}
    cells["texts a second"] = figure("texts_per_second", ".1f")
    rows = [([f"`{mean['system']}`"], mean) for mean in comparison.means if mean["system"] in models]
    means = tabulate("Mean over files", ["system"], cells, rows)
    publish("comparison", [means, _against_first("less `detector`", comparison, [*MEASURES])])
    joined = with_rivals_scores(comparison)
    _against_first("gain from adding", joined, ["auroc", "detection_rate_at_1"]).show()


if __name__ == "__main__":
    with running():
        main()
