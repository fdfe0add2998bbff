"""Estimates the MAE of an entry without its labels, for the table that `submit` prints and for the manifest.

A text's expected error is the posterior expected absolute error: the mean distance from the predicted boundary, under
the model's calibrated distribution. Their mean estimates the MAE. Its range is a factor either way, which grows with
the share of the error that comes from out-of-distribution (OOD) texts, and shrinks with the number of texts.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.decoding.boundary import given_machine
from semeval_c.decoding.prediction import Prediction
from semeval_c.evaluation.report.tables import MISSING, Table, number, percent, with_interval

# The OOD score runs from 0 to 1. From its middle on, a text counts as unlike the training texts.
_OOD_THRESHOLD = 0.5
# The factor by which a large file's MAE may differ from the expected one, at OOD scores of 0 and of 1. Larger factors
# give a range that holds the MAE more often and says less.
_BIAS_FACTORS = (1.25, 1.5)
# The standard deviation of one text's error, as a multiple of its expected error. It widens a small file's range.
_RELATIVE_SD = 1.2
# The keys that `uncertainty_row` returns.
UNCERTAINTY_KEYS = ("label", "interval", "expected_error", "unfamiliarity", "adapted")


def uncertainty_row(prediction: Prediction) -> dict[str, Any]:
    """Return one text's row of `doubts/`: its boundary as the label, and the model's uncertainty about it.

    `unfamiliarity` is the OOD score, which is given only for a model with token scores.
    """
    estimate = prediction.estimate
    posterior = given_machine(prediction.probabilities)
    distances = np.abs(np.arange(len(posterior)) - prediction.boundary)
    return {
        "label": prediction.boundary,
        "interval": list(prediction.interval),
        "expected_error": round(float(posterior @ distances), 2),
        "unfamiliarity": None if estimate.token_scores is None else round(estimate.ood_score, 2),
        "adapted": estimate.adapted,
    }


def _range_factor(errors: NDArray[np.float64], ood_scores: NDArray[np.float64]) -> float:
    """Return the factor by which the MAE may differ from the expected one. Both arrays have the shape (texts,).

    On a log scale, the model's bias and two standard errors of the mean are added in quadrature.
    """
    total = max(float(errors.sum()), 1e-9)
    bias = errors @ np.interp(ood_scores, (0, 1), np.log(_BIAS_FACTORS)) / total
    standard_error = _RELATIVE_SD * np.linalg.norm(errors) / total
    return float(np.exp(np.hypot(bias, 2 * standard_error)))


def summarize_uncertainty(rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Summarize the `uncertainty_row`s of one file, as the manifest's `trust` has it.

    A model with no token scores gets no expected MAE, since on OOD texts that estimate would be far too low.
    """
    widths = [row["interval"][1] - row["interval"][0] for row in rows]
    summary = {
        "unfamiliar": None,
        "expected_mae": None,
        "expected_mae_range": None,
        "texts": len(rows),
        "adapted_texts": sum(row["adapted"] for row in rows),
        "median_width": float(np.median(widths)),
    }
    if any(row["unfamiliarity"] is None for row in rows):
        return summary
    errors = np.array([row["expected_error"] for row in rows])
    ood_scores = np.array([row["unfamiliarity"] for row in rows])
    mae = float(errors.mean())
    factor = _range_factor(errors, ood_scores)
    return summary | {
        "unfamiliar": round(float((ood_scores >= _OOD_THRESHOLD).mean()), 3),
        "expected_mae": round(mae, 1),
        "expected_mae_range": [round(mae / factor, 1), round(mae * factor, 1)],
    }


def trust_table(summaries: Mapping[str, Mapping[str, Any]]) -> Table:
    """Return a table with a row for each prediction file. `summaries` has its `summarize_uncertainty`, by name."""
    rows = []
    for name, summary in summaries.items():
        mae = summary["expected_mae"]
        expected = MISSING if mae is None else with_interval(mae, summary["expected_mae_range"], ".1f")
        ood_share = percent(summary["unfamiliar"], 0)
        rows.append([name, f"{summary['texts']:,}", ood_share, number(summary["median_width"], 0), expected])
    columns = ["predictions", "texts", "unlike the training texts", "median interval width", "expected MAE"]
    if any(summary["unfamiliar"] is None for summary in summaries.values()):
        note = "This model gives no expected MAE. Its intervals were fitted on texts like those that it trained on."
    else:
        note = "Estimated from the model's uncertainty, in words; no label was read."
    return Table("How far to trust these predictions", columns, rows, note)
