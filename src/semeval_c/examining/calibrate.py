"""A copy of a model, with its threshold set on texts by the user's own writers."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from semeval_c.examining.false_alarms import on_whole_texts
from semeval_c.examining.terminal import show_calibration
from semeval_c.files.outputs import WholeFolder
from semeval_c.models.base import Model
from semeval_c.models.card import CALIBRATED_ON
from semeval_c.models.folder import copy_model
from semeval_c.progress import log
from semeval_c.text.document import Document
from semeval_c.training.threshold import on_own_texts


def calibrate(model: Model[Any], source: Path, documents: Sequence[Document], rate: float, out: WholeFolder) -> None:
    """`source` is the model's folder."""
    alarms, card = on_whole_texts(model, documents), model.card
    card.calibration = on_own_texts(card.calibration, alarms.humans, CALIBRATED_ON, rate)
    card.open_track("Its threshold is now set on other texts than the task's")
    copy_model(source, card, out)
    show_calibration(card.calibration, len(alarms.flagged))
    log.info(f"Examine with it by --model {out.path}")
