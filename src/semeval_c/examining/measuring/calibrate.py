"""Runs the command `calibrate`: it copies a model, with its threshold set on texts by the user's own writers.

The weights do not change. `training/threshold.py` chooses the threshold, as the highest whose Clopper-Pearson bound on
the false positive rate is within the rate asked for.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from semeval_c.examining.measuring.false_alarms import measure_whole_texts
from semeval_c.examining.terminal import show_calibration
from semeval_c.files.outputs import WholeFolder
from semeval_c.models.base import Model
from semeval_c.models.config import CALIBRATED_ON
from semeval_c.models.loading import copy_model
from semeval_c.progress import log
from semeval_c.text.document import Document
from semeval_c.training.threshold import recalibrate_threshold


def write_calibrated_copy(
    model: Model[Any], model_folder: Path, documents: Sequence[Document], rate: float, out: WholeFolder
) -> None:
    """Write a copy of the model that flags at most `rate` of texts like these, and print its error rates."""
    measurement = measure_whole_texts(model, documents)
    config = model.config
    config.calibration = recalibrate_threshold(config.calibration, measurement.scores, CALIBRATED_ON, rate)
    config.open_track("Its threshold is now set on other texts than the task's")
    copy_model(model_folder, config, out)
    show_calibration(config.calibration, len(measurement.flagged_ids))
    log.info(f"Examine with it by --model {out.path}")
