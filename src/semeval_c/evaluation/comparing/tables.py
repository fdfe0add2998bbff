"""The tables of `compare`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from semeval_c.evaluation.bootstrap import SIGNATURE
from semeval_c.evaluation.comparing.comparison import Comparison, Kind
from semeval_c.evaluation.comparing.systems import MIDDLE
from semeval_c.evaluation.report.scores import BEST, PASSAGE_COLUMNS, PASSAGE_NOTE, Result, difference, passage_cells
from semeval_c.evaluation.report.tables import MISSING, Table, number, percent, with_interval

_TRAINED = "*"
_TRAINED_NOTE = f"{_TRAINED} Trained on this domain, or on one that its texts are made from."
_PAIRED_NOTE = f"{SIGNATURE}. Differences are paired, and below 0 is better."
_UNKNOWN = "not known"


def _mark(result: Result) -> str:
    return _TRAINED if result["trained_on"] else ""


def _name(result: Result) -> str:
    return result["system"] + _mark(result)


def _estimate(result: Result, name: str, spec: str) -> str:
    return MISSING if result.get(name) is None else with_interval(result[name], result[f"{name}_interval"], spec)


def _boundary_cells(result: Result) -> list[str]:
    return [
        _estimate(result, "mae", ".1f"),
        difference(result, "+.1f"),
        _estimate(result, "sentence_accuracy", ".0%"),
        percent(result["within_5"], 0),
    ]


def _filled(title: str, columns: Sequence[str], rows: Sequence[Sequence[str]], note: str, names: int = 1) -> Table:
    """Without the columns that hold no figure. The last of the names is the system's."""
    kept = [n for n in range(len(columns)) if n < names or any(row[n] != MISSING for row in rows)]
    cut = [[row[n] for n in kept] for row in rows] if len(kept) > names else []
    return Table(title, [columns[n] for n in kept], cut, note, names, BEST, (names - 1,))


def _versus(comparison: Comparison) -> str:
    return f"difference from {comparison.reference}"


def _means(comparison: Comparison, means: Sequence[Result]) -> Table:
    rows = [
        [
            mean["system"],
            _estimate(mean, "mae", ".1f"),
            difference(mean, "+.1f"),
            _estimate(mean, "word_f1", ".2f"),
            _estimate(mean, "detection_rate", ".0%"),
            _estimate(mean, "false_alarm_rate", ".1%"),
        ]
        for mean in means
    ]
    covers: dict[str, tuple[Kind, ...]] = {
        "MAE covers the domains with one boundary": ("boundary",),
        "Word F1 and found cover those with machine text": ("boundary", "passages", "machine"),
        "False alarms cover those with none": ("human",),
    }
    listed = {
        what: [cases[0].domain for cases in comparison.averaged(*kinds).values()] for what, kinds in covers.items()
    }
    note = " ".join([
        "Each domain counts the same, and a system that did not answer them all has no mean.",
        *(f"{what}: {', '.join(domains)}." for what, domains in listed.items() if domains),
        _PAIRED_NOTE,
    ])  # fmt: skip
    return _filled(
        "Mean over domains", ["system", "MAE", _versus(comparison), "word F1", "found", "false alarms"], rows, note
    )


def _grid(title: str, results: Sequence[Result], cells: Sequence[str], down: str, across: str) -> Table:
    found = {(r[down], r[across]): cell + _mark(r) for r, cell in zip(results, cells, strict=True)}
    names, columns = (list(dict.fromkeys(result[key] for result in results)) for key in (down, across))
    rows = [[name, *(found.get((name, column), MISSING) for column in columns)] for name in names]
    return Table(title, [down, *columns], rows, _TRAINED_NOTE)


def _false_alarms(results: Sequence[Result]) -> Table:
    rows = [
        [
            r["domain"],
            _name(r),
            f"{r['n']:,}",
            _estimate(r, "machine_found", ".1%") if "machine_found" in r else percent(r["false_alarm_rate"]),
        ]
        for r in results
        if r["all_human"]
    ]
    note = "95% Wilson intervals. A model that trained on no all-human text finds machine text in nearly all."
    return _filled("False alarms", ["domain", "system", "n", "machine text found"], rows, f"{note} {_TRAINED_NOTE}", 2)


def _systems(comparison: Comparison) -> Table:
    rows = [
        [
            system.name,
            system.card.track if system.card else _UNKNOWN,
            ", ".join(system.domains or [_UNKNOWN]),
            number(comparison.speed(system.name), 1),
        ]
        for system in comparison.systems
        if not system.trivial
    ]
    note = "Speed is from the run that first made each prediction, without loading."
    return Table("Systems", ["system", "track", "trained on", "texts a second"], rows, note, names=3)


def _by(comparison: Comparison, field: str, results: Sequence[tuple[Result, Mapping[str, Result]]]) -> Table:
    """`results` pairs each domain's result with those of its subsets."""
    rows: dict[tuple[str, str], list[list[str]]] = {}
    for result, parts in results:
        for value, part in parts.items():
            cells = _boundary_cells(part) if result["kind"] == "boundary" else [MISSING] * 4
            rates = [part[name] if "machine_found" in part else None for name in ("detection_rate", "false_alarm_rate")]
            cells += [number(part["word_f1"]), *map(percent, rates)]
            row = [result["domain"], value, _name(result), f"{part['n']:,}", *cells]
            rows.setdefault((result["domain"], value), []).append(row)
    columns = ["n", "MAE", _versus(comparison), "right sentence", "within 5", "word F1", "found", "false alarms"]
    body = [row for some in rows.values() for row in some]
    return _filled(f"By {field}", ["domain", field, "system", *columns], body, f"{_PAIRED_NOTE} {_TRAINED_NOTE}", 3)


def comparison_tables(comparison: Comparison, results: Sequence[Result], means: Sequence[Result]) -> list[Table]:
    real = {system.name for system in comparison.systems if not system.trivial}
    boundary = [r for r in results if r["kind"] == "boundary"]
    shown = [r for r in results if r["system"] in real or (r["system"] == MIDDLE and not r["all_human"])]
    deciding = [r for r in results if "machine_found" in r and not r["all_human"]]
    by_domain = [
        [
            r["domain"],
            _name(r),
            f"{r['n']:,}",
            *_boundary_cells(r),
            percent(r["detection_rate"] if "machine_found" in r else None, 0),
            percent(r.get("coverage"), 0),
        ]
        for r in boundary
    ]
    columns = ["n", "MAE", _versus(comparison), "right sentence", "within 5", "found", "in 90% interval"]
    passages = [[r["domain"], _name(r), f"{r['n']:,}", *passage_cells(r)] for r in shown if not r["all_human"]]
    thresholds = "Each system has one threshold for each rate, set on all of the human texts here."
    errors = _grid("MAE in words", boundary, [number(r["mae"], 1) for r in boundary], "system", "domain")
    tables = [
        _means(comparison, means),
        replace(errors, best=dict.fromkeys(errors.columns, min)),
        # No share is the best: each system has its own threshold, and one that flags every text finds all.
        _grid("Machine text found", deciding, [percent(r["detection_rate"], 0) for r in deciding], "domain", "system"),
        _false_alarms(shown),
        _systems(comparison),
        _filled("By domain", ["domain", "system", *columns], by_domain, f"{_PAIRED_NOTE} {_TRAINED_NOTE}", 2),
        _filled(
            "Passages",
            ["domain", "system", "n", *PASSAGE_COLUMNS],
            passages,
            f"{PASSAGE_NOTE} {thresholds} {_TRAINED_NOTE}",
            2,
        ),
        *(_by(comparison, field, [(r, r["by_field"][field]) for r in shown]) for field in comparison.by),
    ]
    if "generator" not in comparison.by:
        tables.append(_by(comparison, "generator", [(r, r["by_generator"]) for r in shown]))
    return [table for table in tables if table.rows]
