"""How far to trust a file of answers, told without its labels."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from semeval_c.decoding.boundary import given_machine
from semeval_c.decoding.prediction import Prediction
from semeval_c.evaluation.report.tables import MISSING, Table, number, percent, with_interval

# From this unfamiliarity on, a text counts as unlike the training texts.
_UNLIKE = 0.5
# The factor by which a large file's error may differ from the one expected: of familiar texts, and of others.
_DOUBT = (1.25, 1.5)
# One text's error scatters by about this many times its expected value.
_SCATTER = 1.2


def doubts(prediction: Prediction) -> dict[str, Any]:
    """A text's answer, and what the model knows of its error. Only one with token scores can tell what is familiar."""
    where, estimate = given_machine(prediction.probabilities), prediction.estimate
    return {
        "label": prediction.label,
        "interval": list(prediction.interval),
        "expected_error": round(float(where @ np.abs(np.arange(len(where)) - prediction.label)), 2),
        "unfamiliarity": None if estimate.token_scores is None else round(estimate.unfamiliarity, 2),
        "adapted": estimate.adapted,
    }


def trust(rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """From each text's `doubts`. A model that takes every text for a familiar one has no estimate worth giving."""
    report = dict.fromkeys(("unfamiliar", "expected_mae", "expected_mae_range")) | {
        "texts": len(rows),
        "adapted_texts": sum(row["adapted"] for row in rows),
        "median_width": float(np.median([high - low for low, high in (row["interval"] for row in rows)])),
    }
    if any(row["unfamiliarity"] is None for row in rows):
        return report
    errors, unfamiliarity = (np.array([row[key] for row in rows]) for key in ("expected_error", "unfamiliarity"))
    mae, total = float(errors.mean()), max(float(errors.sum()), 1e-9)
    bias = errors @ np.interp(unfamiliarity, (0, 1), np.log(_DOUBT)) / total
    factor = float(np.exp(np.hypot(bias, 2 * _SCATTER * np.linalg.norm(errors) / total)))
    return report | {
        "unfamiliar": round(float((unfamiliarity >= _UNLIKE).mean()), 3),
        "expected_mae": round(mae, 1),
        "expected_mae_range": [round(mae / factor, 1), round(mae * factor, 1)],
    }


def trust_table(reports: Mapping[str, Mapping[str, Any]]) -> Table:
    """A row for each file's `trust`."""
    rows = [
        [
            name,
            f"{report['texts']:,}",
            percent(report["unfamiliar"], 0),
            number(report["median_width"], 0),
            with_interval(mae, report["expected_mae_range"], ".1f") if (mae := report["expected_mae"]) else MISSING,
        ]
        for name, report in reports.items()
    ]
    columns = ["answers", "texts", "unlike the training texts", "median interval width", "expected MAE"]
    if any(report["unfamiliar"] is None for report in reports.values()):
        note = "This model cannot tell an unfamiliar text. Its intervals hold only for texts like those it trained on."
    else:
        note = "Told from the model's own doubt, in words; no label was read."
    return Table("How far to trust these answers", columns, rows, note)
