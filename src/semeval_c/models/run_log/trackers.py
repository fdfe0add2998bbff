"""Sends each epoch's results to TensorBoard, Weights & Biases or MLflow, through accelerate's experiment trackers.

The setting `report_to` chooses one. The training pipeline turns it into a `Tracking`, which reaches every network that
is trained for the model, and each becomes one run in the tracker. Nothing is written into the model's folder.
"""

import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from semeval_c.errors import SetupError, first_line
from semeval_c.models.run_log.record import Epoch
from semeval_c.progress import log

# It takes an epoch's number, from 1, and its results.
Reporter = Callable[[int, Epoch], None]

# The project in Weights & Biases, and the experiment in MLflow.
_PROJECT = "semeval-c"
# For a model that is trained without a folder, as in Python and in cross-validation.
_DEFAULT_FOLDER = Path("runs", "logs")


@dataclass(frozen=True)
class Tracking:
    """Says which tracker to report to, and where it keeps its local files."""

    # It is also the name of the tracker's package.
    tracker: str
    folder: Path


def tracking_for(report_to: str, model_folder: Path | None) -> Tracking | None:
    """Return where to report, or None for nowhere. A tracker that is not installed is refused before any training."""
    if report_to == "none":
        return None
    if find_spec(report_to) is None:
        raise SetupError(f"report_to={report_to} needs a package that is not installed: run `pip install {report_to}`")
    if model_folder is None:
        return Tracking(report_to, _DEFAULT_FOLDER)
    return Tracking(report_to, Path(f"{model_folder.resolve()}-logs"))


def _start(tracking: Tracking, run_name: str, hyperparameters: Mapping[str, Any]) -> Any:
    """Start a run, and return accelerate's tracker for it. Only the main process of several writes to it."""
    from accelerate.tracking import MLflowTracker, TensorBoardTracker, WandBTracker

    if tracking.tracker == "tensorboard":
        tracker = TensorBoardTracker(run_name, tracking.folder)
    elif tracking.tracker == "wandb":
        tracking.folder.mkdir(parents=True, exist_ok=True)
        tracker = WandBTracker(_PROJECT, name=run_name, dir=str(tracking.folder))
    else:  # MLflow's own MLFLOW_TRACKING_URI says where its runs go.
        tracker = MLflowTracker(_PROJECT, run_name=run_name)
    tracker.start()
    tracker.store_init_configuration(dict(hyperparameters))
    return tracker


@contextmanager
def _failure_as_warning(tracking: Tracking) -> Iterator[None]:
    """Keep a service that fails half-way from ending the training."""
    try:
        yield
    except Exception as error:  # Each tracker and its HTTP library have their own errors.
        log.warning(f"Could not report to {tracking.tracker}: {first_line(error)}")


@contextmanager
def reporting(tracking: Tracking | None, model_name: str, hyperparameters: Mapping[str, Any]) -> Iterator[Reporter]:
    """Hold a tracker's run open, and yield the function that reports an epoch to it."""
    if tracking is None:
        yield lambda number, epoch: None
        return
    # The random part tells apart runs that start in one second, such as small folds.
    run_name = f"{model_name}-{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}"
    try:
        tracker = _start(tracking, run_name, hyperparameters)
    except Exception as error:
        raise SetupError(f"cannot report to {tracking.tracker}: {first_line(error)}") from None
    place = f", in {tracking.folder}" if tracking.tracker == "tensorboard" else ""
    log.info(f"Reporting to {tracking.tracker} as {run_name}{place}.")

    def report(number: int, epoch: Epoch) -> None:
        with _failure_as_warning(tracking):
            tracker.log(epoch.model_dump(exclude_none=True), step=number)

    try:
        yield report
    finally:
        with _failure_as_warning(tracking):
            tracker.finish()
