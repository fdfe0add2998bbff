"""The record of one training run: each epoch's training loss and validation error.

The training loop fills it in, and a model's `config.json` stores one for each run that went into the model. It holds no
times, so the same seed gives the same bytes. `files.py` makes the folder's CSV and plot from it.
"""

from pydantic import BaseModel


class Epoch(BaseModel):
    """Holds one epoch's results."""

    # The mean over the epoch's batches, and over the networks of a seed ensemble.
    training_loss: float
    # The validation error, of the averaged weights if training keeps an average.
    # It is None where no texts are held out.
    validation_error: float | None = None


class RunLog(BaseModel):
    """Holds the epochs of one run of the training loop, in order."""

    # The model's name. An ensemble's member has its position before that, as in `0-light`.
    model: str
    epochs: list[Epoch]
    # The epoch whose weights the model has, counted from 1.
    kept_epoch: int
    # What the validation error is, and on how many texts it was measured.
    validation_measure: str = ""
    validation_texts: int = 0
