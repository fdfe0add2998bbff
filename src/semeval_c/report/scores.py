"""The tables of `score` and `stats`."""

from collections.abc import Mapping, Sequence
from typing import Any

from semeval_c.evaluation.bootstrap import SIGNATURE, share_interval
from semeval_c.report.tables import MISSING, Table, number, percent, with_interval

Result = Mapping[str, Any]


def difference(result: Result, spec: str = "+.2f") -> str:
    paired = result.get("difference")
    return with_interval(paired["mean"], paired["interval"], spec) if paired else MISSING


def score_tables(title: str, results: Sequence[Result], by: str | None = None) -> list[Table]:
    """The measures, then the paired tests if there are several systems."""
    names = ["system", *([by] if by else [])]
    rows = [([r["system"], *(["(all)"] if by else [])], r) for r in results]
    rows += [([r["system"], value], part) for r in results for value, part in r.get("by", {}).items()]
    measures = [
        [
            *name,
            f"{r['n']:,}",
            f"{r['mae']:.5f}",
            f"{r['mae_interval'][0]:.2f} to {r['mae_interval'][1]:.2f}",
            percent(r["sentence_accuracy"]),
            percent(r["adjacent_accuracy"]),
            number(r["sentence_mae"]),
        ]
        for name, r in rows
    ]
    columns = [*names, "n", "MAE", "interval", "right sentence", "adjacent", "sentence MAE"]
    tables = [Table(title, columns, measures, f"{SIGNATURE}.", len(names))]
    if tests := [
        [*name, difference(r), number(r["difference"]["p_value"], 3)] for name, r in rows if "difference" in r
    ]:
        columns = [*names, "MAE difference (interval)", "p"]
        tables.append(Table(f"Paired against {results[0]['system']}", columns, tests, names=len(names)))
    return tables


def published_table(split: str, figures: Mapping[str, float]) -> Table:
    rows = [[system, number(mae)] for system, mae in figures.items()]
    return Table(f"Published {split} figures", ["system", "MAE"], rows, "All trained on the full 3,649 rows.")


def stats_table(results: Sequence[Result]) -> Table:
    lines = {
        **{name: [f"{r[name]:,}" for r in results] for name in ("texts", "sentences", "tokens", "types", "chars")},
        "mean sentences": [number(r["mean_sentences"], 1) for r in results],
        "mean boundary sentence": [number(r["mean_boundary_sentence"], 1) for r in results],
        "mean offset from mid-sentence": [number(r["mean_offset_from_middle"], 1) for r in results],
        "boundaries in the first sentence": [percent(r["share_in_first_sentence"]) for r in results],
    }
    rows = [[name, *cells] for name, cells in lines.items()]
    return Table("Data statistics", ["", *(r["file"] for r in results)], rows)


def false_alarm_table(source: str, counts: Sequence[tuple[int | None, int, int]]) -> Table:
    """`counts` holds the words read of each text, the number of texts and the number flagged."""
    rows = [
        [f"first {words}" if words else "all", f"{n:,}", with_interval(flagged / n, share_interval(flagged, n), ".1%")]
        for words, n, flagged in counts
    ]
    return Table(f"False alarms on {source}", ["words read", "texts", "flagged"], rows, "95% Wilson intervals.")
