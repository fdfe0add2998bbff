"""Tables of results. A column is a heading and a way to word one result."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from semeval_c.evaluation.ranking import AT_FALSE_ALARMS
from semeval_c.evaluation.report.tables import MISSING, Table, with_interval

Result = Mapping[str, Any]
Cell = Callable[[Result], str]
# The cells that name a row, and its result.
Rows = Iterable[tuple[Sequence[str], Result]]


def figure(key: str, spec: str) -> Cell:
    """With its standard deviation, if it is a mean over runs."""

    def cell(result: Result) -> str:
        value, spread = result.get(key), result.get(f"{key}_sd")
        around = "" if spread is None else f" ± {spread:{spec}}".removesuffix("%")
        return MISSING if value is None else f"{value:{spec}}{around}"

    return cell


def estimate(key: str, spec: str) -> Cell:
    return lambda r: with_interval(r[key], ends, spec) if (ends := r.get(f"{key}_interval")) else figure(key, spec)(r)


def difference(key: str, spec: str) -> Cell:
    return lambda r: with_interval(r[key]["mean"], r[key]["interval"], spec) if key in r else MISSING


def p_value(key: str) -> Cell:
    return lambda r: MISSING if key not in r else "<0.001" if (p := r[key]["p_value"]) < 0.0005 else f"{p:.3f}"


COUNT = {"n": figure("n", ",")}
PASSAGES = {
    **{f"word {name}": figure(f"word_{name.lower()}", ".3f") for name in ("precision", "recall", "F1")},
    "right author": figure("sentence_author_accuracy", ".1%"),
    "found": figure("detection_rate", ".1%"),
    **{f"at {percent}%": figure(key, ".1%") for key, percent in AT_FALSE_ALARMS.items()},
}
PASSAGES_NOTE = (
    "Right author is sentence accuracy: a sentence belongs to whoever wrote most of its words. Found is the share of "
    "texts with machine text in which some is found: at the system's own threshold, then at fixed false-alarm rates."
)
RANKING = {"AUROC": estimate("auroc", ".3f"), "found at 1%": estimate("detection_rate_at_1", ".1%")}
RANKING_TESTS = {
    "AUROC difference": difference("auroc_difference", "+.3f"),
    "p of AUROC": p_value("auroc_difference"),
    "difference at 1%": difference("detection_rate_at_1_difference", "+.1%"),
    "p at 1%": p_value("detection_rate_at_1_difference"),
}
RANKING_NOTE = "AUROC and found at 1% false alarms set the texts with machine text against the all-human ones, pooled."
_BEST = {
    **dict.fromkeys(("MAE", "sentence MAE", "false alarms", "machine text found"), min),
    **dict.fromkeys(("right sentence", "within 5", "exact", "within one", "texts a second", *PASSAGES, *RANKING), max),
}


def tabulate(
    title: str, names: Sequence[str], columns: Mapping[str, Cell], rows: Rows, note: str = "", *, full: bool = False
) -> Table:
    """Unless it is `full`, without the columns that hold no figure, and with no rows if none does."""
    lines = [(named, {heading: cell(result) for heading, cell in columns.items()}) for named, result in rows]
    kept = [heading for heading in columns if full or any(cells[heading] != MISSING for _, cells in lines)]
    body = [[*named, *(cells[heading] for heading in kept)] for named, cells in lines if kept]
    systems = [number for number, name in enumerate(names) if name in ("system", "method", "from")]
    return Table(title, [*names, *kept], body, note, len(names), _BEST, systems)
