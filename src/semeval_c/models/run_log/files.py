"""Renders a model's run logs as the two files that its folder holds: a CSV, and a plot of the learning curves.

Like the README, they are made from `config.json` whenever the model is saved, and are not needed to open it.
"""

import csv
import io
from collections.abc import Sequence
from typing import Any

from semeval_c.models.run_log.record import RunLog

LOG_CSV = "training-log.csv"
LOG_PLOT = "training-log.png"
LOG_FILES = (LOG_CSV, LOG_PLOT)
_COLUMNS = ("model", "epoch", "training_loss", "validation_error", "validation_measure", "validation_texts", "kept")
# In inches: the figure's width, the height of one run's two panels, and the room above and below them for text.
_WIDTH = 9.0
_PANEL_HEIGHT = 2.2
_ABOVE = 0.45
_BELOW = 0.55


def _csv(logs: Sequence[RunLog]) -> bytes:
    """Return the table, with a row for each epoch of each run."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(_COLUMNS)
    for log in logs:
        for number, epoch in enumerate(log.epochs, 1):
            validation = [epoch.validation_error, log.validation_measure, log.validation_texts]
            writer.writerow([log.model, number, epoch.training_loss, *validation, int(number == log.kept_epoch)])
    return text.getvalue().encode()


def _draw_curve(axes: Any, values: Sequence[float | None], kept_epoch: int, colour: str) -> None:
    """Draw one value for each epoch, with a ring round the kept epoch's."""
    axes.plot(range(1, len(values) + 1), values, color=colour, marker=".")
    kept_value = values[kept_epoch - 1 : kept_epoch]
    axes.plot([kept_epoch], kept_value, "o", color="black", fillstyle="none", markersize=10)
    axes.set_xlim(0.5, len(values) + 0.5)
    axes.locator_params(axis="x", integer=True, min_n_ticks=1)
    axes.margins(y=0.1)
    axes.set_xlabel("epoch (the kept one is ringed)")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)


def _draw_run(loss_axes: Any, error_axes: Any, log: RunLog) -> None:
    _draw_curve(loss_axes, [epoch.training_loss for epoch in log.epochs], log.kept_epoch, "tab:blue")
    loss_axes.set_title(f"{log.model}: training loss", loc="left")
    if not log.validation_texts:
        error_axes.set_axis_off()
        error_axes.text(0.5, 0.5, "No texts were held out for validation.", ha="center", color="dimgrey")
        return
    _draw_curve(error_axes, [epoch.validation_error for epoch in log.epochs], log.kept_epoch, "tab:orange")
    error_axes.set_title(f"validation error, on {log.validation_texts:,} held-out texts", loc="left")
    error_axes.set_ylabel(log.validation_measure)


def _plot(logs: Sequence[RunLog]) -> bytes:
    """Return a PNG with two panels for each run, since neither losses nor errors share a scale between models."""
    from matplotlib import style
    from matplotlib.figure import Figure

    height = (_ABOVE + _PANEL_HEIGHT + _BELOW) * len(logs)
    # Fixed margins take half the time of matplotlib's automatic layout.
    margins = {"left": 0.07, "right": 0.98, "top": 1 - _ABOVE / height, "bottom": _BELOW / height}
    gaps = {"wspace": 0.25, "hspace": (_ABOVE + _BELOW) / _PANEL_HEIGHT}
    image = io.BytesIO()
    # The user's own style would change the folder's bytes.
    with style.context(["default", {"font.size": 9, "text.parse_math": False}]):
        figure = Figure(figsize=(_WIDTH, height))
        rows = figure.subplots(len(logs), 2, squeeze=False, gridspec_kw=margins | gaps)
        for (loss_axes, error_axes), log in zip(rows, logs, strict=True):
            _draw_run(loss_axes, error_axes, log)
        figure.savefig(image, format="png", metadata={"Software": None})
    return image.getvalue()


def log_files(logs: Sequence[RunLog]) -> dict[str, bytes]:
    """Return the contents of each file by its name. A model that has no epochs gets none."""
    if not logs:
        return {}
    return {LOG_CSV: _csv(logs), LOG_PLOT: _plot(logs)}
