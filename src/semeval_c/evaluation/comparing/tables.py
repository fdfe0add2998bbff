"""The tables of `compare`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from semeval_c.evaluation.bootstrap import SIGNATURE
from semeval_c.evaluation.comparing.comparison import WITH_MACHINE, Comparison
from semeval_c.evaluation.comparing.systems import MIDDLE
from semeval_c.evaluation.report import columns
from semeval_c.evaluation.report.columns import COUNT, Cell, Result, difference, estimate, figure, p_value, tabulate
from semeval_c.evaluation.report.tables import MISSING, Table

_TRAINED_NOTE = "* Trained on this domain, or on one that its texts are made from."
_UNCALIBRATED_NOTE = "† This model was never calibrated, so its intervals promise nothing."
_UNKNOWN = "not known"
_SPEED = {"texts a second": figure("texts_per_second", ",.1f")}


def by_title(field: str) -> str:
    return "By domain within a file" if field == "domain" else f"By {field}"


def _mark(result: Result) -> str:
    return "*" if result["trained_on"] else ""


def _only(test: Callable[[Result], bool], cells: Mapping[str, Cell]) -> dict[str, Cell]:
    def wrapped(cell: Cell) -> Cell:
        return lambda result: cell(result) if test(result) else MISSING

    return {heading: wrapped(cell) for heading, cell in cells.items()}


def _decides(result: Result) -> bool:
    return "machine_found" in result


def _coverage(result: Result) -> str:
    return figure("coverage", ".0%")(result) + "†" * (result.get("interval_calibrated") is False)


def _grid(title: str, results: Sequence[Result], cell: Cell, down: str, across: str) -> Table:
    found = {(r[down], r[across]): cell(r) + _mark(r) for r in results if cell(r) != MISSING}
    names, headings = (list(dict.fromkeys(place[side] for place in found)) for side in (0, 1))
    rows = [[name, *(found.get((name, heading), MISSING) for heading in headings)] for name in names]
    return Table(title, [down, *headings], rows, _TRAINED_NOTE)


def _what_was_run(comparison: Comparison) -> list[Table]:
    speeds = {mean["system"]: mean for mean in comparison.means}
    rows = [
        [
            system.name,
            system.card.track if system.card else _UNKNOWN,
            _UNKNOWN if system.domains is None else ", ".join(system.domains) or "nothing",
            *system.described,
            _SPEED["texts a second"](speeds[system.name]),
        ]
        for system in comparison.systems
        if not system.trivial
    ]
    headings = ["system", "track", "trained on", "model", "backbone or scoring model", *_SPEED]
    note = "Speed is from the run that first made each prediction, without loading."
    counts = {"texts": figure("rows", ","), "trained on": figure("seen", ","), "scored": figure("n", ",")}
    files = [([file["name"], file["sha256"][:12]], file) for file in comparison.files]
    sampled = "Where fewer are scored than no model trained on, they are a seeded sample of whole groups."
    return [
        Table("Systems", headings, rows, note, len(headings) - 1),
        tabulate("Files compared", ["file", "SHA-256"], counts, files, sampled),
    ]


def _means(comparison: Comparison, versus: Mapping[str, Cell]) -> list[Table]:
    covers = {
        "MAE covers the domains with one boundary": comparison.averaged("boundary"),
        "AUROC, word F1 and found cover those with machine text": comparison.averaged(*WITH_MACHINE),
        "False alarms cover those with none": comparison.averaged("human"),
    }
    note = " ".join([
        "Each domain counts the same, and a system that did not answer them all has no mean.",
        *(f"{what}: {', '.join(domains)}." for what, domains in covers.items() if domains),
        f"{columns.RANKING_NOTE} {SIGNATURE}.",
    ])  # fmt: skip
    cells = {
        **versus,
        **columns.RANKING,
        "word F1": estimate("word_f1", ".2f"),
        "found": estimate("detection_rate", ".0%"),
        "false alarms": estimate("false_alarm_rate", ".1%"),
        **_SPEED,
    }
    tests = {"MAE difference": difference("mae_difference", "+.1f"), "p": p_value("mae_difference")}
    rows, first = [([mean["system"]], mean) for mean in comparison.means], comparison.systems[0].name
    paired = [row for row, system in zip(rows[1:], comparison.systems[1:], strict=True) if not system.trivial]
    less = f"Each system's mean over domains less that of {first}, on the same samples of texts. {SIGNATURE}."
    return [
        tabulate("Mean over domains", ["system"], cells, rows, note),
        tabulate("Paired against the first system", ["system"], tests | columns.RANKING_TESTS, paired, less),
    ]


def comparison_tables(comparison: Comparison) -> list[Table]:
    results, real = comparison.results, {system.name for system in comparison.systems if not system.trivial}
    boundary = [r for r in results if r["kind"] == "boundary"]
    shown = [r for r in results if r["system"] in real or (r["system"] == MIDDLE and not r["all_human"])]
    mixed = [r for r in shown if not r["all_human"]]
    versus = {
        "MAE": estimate("mae", ".1f"),
        f"difference from {comparison.reference}": difference("difference", "+.1f"),
    }
    where = versus | {"right sentence": estimate("sentence_accuracy", ".0%"), "within 5": figure("within_5", ".0%")}
    paired = f"{SIGNATURE}. Differences are paired, and below 0 is better."

    def by_domain(title: str, some: Sequence[Result], cells: dict[str, Cell], note: str) -> Table:
        rows = [([r["domain"], r["system"] + _mark(r)], r) for r in some]
        return tabulate(title, ["domain", "system"], COUNT | cells, rows, f"{note} {_TRAINED_NOTE}")

    def by(field: str) -> Table:
        rows = [
            ([r["domain"], value, r["system"] + _mark(r)], {"kind": r["kind"], **part})
            for r in shown
            for value, part in r["by_field"].get(field, r["by_generator"]).items()
        ]
        order = {place: number for number, place in enumerate(dict.fromkeys((*names[:2],) for names, _ in rows))}
        rows.sort(key=lambda row: order[*row[0][:2]])
        cells = COUNT | _only(lambda r: r["kind"] == "boundary", where)
        cells |= {"word F1": figure("word_f1", ".2f"), "AUROC": figure("auroc", ".3f")}
        rates = {"found": figure("detection_rate", ".1%"), "false alarms": figure("false_alarm_rate", ".1%")}
        note = f"{paired} {_TRAINED_NOTE}"
        return tabulate(
            by_title(field),
            ["file" if field == "domain" else "domain", field, "system"],
            cells | _only(_decides, rates),
            rows,
            note,
        )

    def alarms(result: Result) -> str:
        return (estimate("machine_found", ".1%") if _decides(result) else figure("false_alarm_rate", ".1%"))(result)

    errors = _grid("MAE in words", boundary, figure("mae", ",.1f"), "system", "domain")
    found = _only(_decides, {"found": figure("detection_rate", ".0%")})
    uncalibrated = f" {_UNCALIBRATED_NOTE}" * any(r.get("interval_calibrated") is False for r in boundary)
    return [
        *_means(comparison, versus),
        *_what_was_run(comparison),
        replace(errors, best=dict.fromkeys(errors.columns, min)),
        # No share is the best: each system has its own threshold, and one that flags every text finds all.
        _grid("Machine text found", mixed, found["found"], "domain", "system"),
        by_domain(
            "False alarms",
            [r for r in shown if r["all_human"]],
            {"machine text found": alarms},
            "95% Wilson intervals. A model that trained on no all-human text finds machine text in nearly all.",
        ),
        by_domain(
            "Detection",
            [r for r in mixed if r["auroc"] is not None],
            columns.RANKING | _SPEED | {name: cell for name, cell in columns.RANKING_TESTS.items() if "diff" in name},
            f"{columns.RANKING_NOTE} {SIGNATURE}. Differences are from {comparison.systems[0].name}.",
        ),
        by_domain("By domain", boundary, where | found | {"in 90% interval": _coverage}, paired + uncalibrated),
        by_domain("Passages", mixed, columns.PASSAGES, columns.PASSAGES_NOTE),
        *map(by, dict.fromkeys([*comparison.by, "generator"])),
    ]
