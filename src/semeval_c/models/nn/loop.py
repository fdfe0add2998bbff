"""The training loop of every network, built on Hugging Face accelerate.

It runs AdamW with a linear warm-up and decay, gradient accumulation and clipping, and an exponential moving average
(EMA) of the weights. After each epoch it validates the averaged weights, logs the results, keeps the best, stops early
if they no longer gain, and writes a checkpoint from which an interrupted run resumes.

In a warm start at a constant learning rate, the starting weights stay in the average, so the result lies between the
old model and the new. This is weight-space ensembling, as in WiSE-FT (Wortsman et al., 2022).
"""

import io
import time
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from pathlib import Path
from pickle import UnpicklingError
from random import Random
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import DistributedDataParallelKwargs, broadcast_object_list
from torch import Tensor
from torch.optim.swa_utils import get_ema_multi_avg_fn

from semeval_c.backbones.devices import processes
from semeval_c.errors import DataError
from semeval_c.files.writing import replacing
from semeval_c.models.nn.batching import Example, collate, training_batches
from semeval_c.models.nn.network import Network
from semeval_c.models.nn.sampler import Sampler
from semeval_c.models.nn.validation import Validation
from semeval_c.models.run_log.record import Epoch
from semeval_c.models.run_log.trackers import Reporter
from semeval_c.models.settings import TrainingSettings
from semeval_c.progress import log, track

# Where epochs are shorter than this, a checkpoint after each would cost more than it could save.
_SECONDS_BETWEEN_CHECKPOINTS = 5
# The EMA spans at most this share of the steps so far, so that the random initial weights are soon forgotten.
_MAX_EMA_SHARE = 0.25
# Enough to follow a small loss, and few enough to read.
_LOGGED_DECIMALS = 6


@dataclass
class History:
    """Records a run's progress. `config.json` stores it under `training`."""

    epochs: int = 0
    best_epoch: int = 0
    # The validation error of the best epoch.
    held_out_error: float | None = None
    # The words trained on (characters or sentences, for a model that tags those), repeats included.
    words_seen: int = 0
    # That number and the validation error, after each epoch that was validated.
    curve: list[tuple[int, float]] = field(default_factory=list)


def _lr_schedule(settings: TrainingSettings, progress: float) -> float:
    """Return the learning rate's multiplier once that share of all the steps is done."""
    warmup = settings.optimization.warmup_ratio
    if progress < warmup:
        return progress / warmup
    return (1 - progress) / (1 - warmup) if settings.lr_decay else 1.0


def _ema_decay(settings: TrainingSettings, steps_done: int, steps_per_epoch: int) -> float:
    """Return the share of the EMA that one step keeps."""
    span_steps = settings.ema_epochs * steps_per_epoch
    keeps_starting_weights = bool(settings.start) and not settings.lr_decay
    if not keeps_starting_weights:
        span_steps = min(span_steps, steps_done * _MAX_EMA_SHARE)
    return 1 - 1 / max(span_steps, 1)


def _checksum(tensors: Sequence[Tensor]) -> int:
    checksum = 0
    for tensor in tensors:
        checksum = zlib.crc32(tensor.detach().float().cpu().numpy().tobytes(), checksum)
    return checksum


def _read_checkpoint(path: Path | None) -> dict[str, Any] | None:
    """Return the checkpoint's state, or None if there is none or it is damaged."""
    if path is None or not path.exists():
        return None
    try:
        with zipfile.ZipFile(path) as archive:  # torch writes checksums and never reads them.
            if archive.testzip() is None:
                return torch.load(path, map_location="cpu")
    except (zipfile.BadZipFile, OSError, RuntimeError, ValueError, EOFError, UnpicklingError):
        pass
    log.warning(f"The checkpoint {path} is damaged; training starts again.")
    return None


class Trainer:
    """Trains a network in place, and leaves the best epoch's weights in it.

    Every epoch is seeded by its number, so a resumed run ends with the same bytes as an unbroken one.
    Several processes share each batch, so their number changes neither the batches nor the steps.
    """

    def __init__(self, network: Network, settings: TrainingSettings, seed: int, checkpoint: Path | None) -> None:
        self.network = network
        self.settings = settings
        self.checkpoint = checkpoint
        self.parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self.device = self.parameters[0].device
        # Each stage of a training must draw new examples, though all have one seed.
        self.seed = f"{seed}/{_checksum(self.parameters)}" if settings.start else str(seed)
        self.accelerator = Accelerator(
            cpu=processes(self.device.type).device.type == "cpu",
            device_placement=False,
            mixed_precision="no",  # Each network chooses its own, whatever `accelerate launch` was told.
            # Every process computes the same buffers, and gloo cannot send those of 16-bit integers.
            kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)],
        )
        by_lr_factor = defaultdict(list)
        for name, parameter in network.named_parameters():
            by_lr_factor[network.lr_factor(name)].append(parameter)
        groups = [{"params": parameters, "factor": factor} for factor, parameters in by_lr_factor.items()]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=settings.optimization.weight_decay, fused=True)
        self.distributed_network = self.accelerator.prepare_model(network)
        # Both are lists like `parameters`. The first stays empty where there is no EMA.
        self.ema_weights = self._copy_weights() if settings.ema_epochs else []
        self.best_weights: list[Tensor] = []
        self.history = History()
        self.epoch_log: list[Epoch] = []

    def run(self, sampler: Sampler, validation: Validation | None, report: Reporter) -> History:
        """Train to the end, and `report` each epoch's results. Unless validation picks an epoch, the last is kept."""
        self._resume()
        for number, epoch in enumerate(self.epoch_log, 1):  # A tracker gets the whole curve of a resumed run.
            report(number, epoch)
        started_at = saved_at = time.monotonic()
        resumed_epochs = self.history.epochs
        while not self._is_finished():
            loss = self._train_epoch(sampler)
            error = self._validate(validation.error) if validation else None
            self._keep_if_best(error if validation and validation.picks_epoch else None)
            logged_error = None if error is None else round(error, _LOGGED_DECIMALS)
            self.epoch_log.append(Epoch(training_loss=round(loss, _LOGGED_DECIMALS), validation_error=logged_error))
            report(self.history.epochs, self.epoch_log[-1])
            is_due = time.monotonic() - saved_at >= _SECONDS_BETWEEN_CHECKPOINTS
            if is_due or self.history.epochs == 1 or self._is_finished():
                self._save()
                saved_at = time.monotonic()
                self._log_epoch(loss, error, (saved_at - started_at) / (self.history.epochs - resumed_epochs))
        self._set_weights(self.best_weights)
        self.network.eval()
        return self.history

    def _log_epoch(self, loss: float, error: float | None, seconds_per_epoch: float) -> None:
        done, epochs = self.history.epochs, self.settings.epochs
        validation = "" if error is None else f", held-out error {error:.3g}"
        time_left = timedelta(seconds=round(seconds_per_epoch * (epochs - done)))
        ending = "done" if self._is_finished() else f"up to {time_left} left"
        log.info(f"Epoch {done}/{epochs}: loss {loss:.3f}{validation}; {ending}.")

    def _is_finished(self) -> bool:
        epochs_without_gain = self.history.epochs - self.history.best_epoch
        stops_early = 0 < self.settings.optimization.patience <= epochs_without_gain
        return stops_early or self.history.epochs >= self.settings.epochs

    def _train_epoch(self, sampler: Sampler) -> float:
        """Train on one epoch's batches, and return their mean loss."""
        settings = self.settings
        epoch = self.history.epochs
        max_grad_norm = settings.optimization.max_grad_norm
        rng = Random(f"{self.seed}/{epoch}")
        torch.manual_seed(rng.getrandbits(32) + self.accelerator.process_index)
        batches = training_batches(sampler.draw(rng, epoch), settings.batch_size, rng)
        self.network.train()
        total_loss = torch.zeros((), device=self.device)
        for step, batch in enumerate(track(batches, f"Epoch {epoch + 1}/{settings.epochs}")):
            progress = (epoch + (step + 0.5) / len(batches)) / settings.epochs
            for group in self.optimizer.param_groups:
                group["lr"] = settings.learning_rate * group["factor"] * _lr_schedule(settings, progress)
            total_loss += self._accumulate_gradient(batch)
            if max_grad_norm:
                self.accelerator.clip_grad_norm_(self.parameters, max_grad_norm)
            self.optimizer.step()
            self.optimizer.zero_grad()
            if self.ema_weights:
                update_ema = get_ema_multi_avg_fn(_ema_decay(settings, epoch * len(batches) + step, len(batches)))
                update_ema(self.ema_weights, self.parameters, None)
        total_loss = self.accelerator.reduce(total_loss, "mean")  # Each process has had its own texts' only.
        if not total_loss.isfinite():
            raise DataError(f"training diverged in epoch {epoch + 1}; try a lower learning_rate")
        self.history.epochs += 1
        # An example's `last` boundary is also its number of words.
        self.history.words_seen += sum(example.last for batch in batches for example in batch)
        return float(total_loss) / len(batches)

    def _accumulate_gradient(self, batch: Sequence[Example]) -> Tensor:
        """Add up the batch's gradient over micro-batches, which the processes share, and return this one's loss."""
        rank, world_size = self.accelerator.process_index, self.accelerator.num_processes
        stride = (self.settings.texts_at_once or len(batch)) * world_size
        total_loss = torch.zeros((), device=self.device)
        for first in range(0, len(batch), stride):
            micro_batch = batch[first + rank : first + stride : world_size]
            # A process with no texts left must still take part in the step, with a loss that counts for nothing.
            scale = world_size / len(batch) if micro_batch else 0.0
            # `collate` gets the whole batch too, so that the loss does not depend on how the batch is divided.
            loss = self.distributed_network(collate(micro_batch or batch[:1], self.device, batch)).sum() * scale
            self.accelerator.backward(loss)
            total_loss += loss.detach()
        return total_loss

    def _validate(self, validate: Callable[[], float]) -> float:
        """Return and record the validation error of the weights that would be kept: the EMA, if there is one."""
        training_weights = self._copy_weights()
        self._set_weights(self.ema_weights or training_weights)
        self.network.eval()
        [error] = broadcast_object_list([validate()])  # All processes must stop at the same epoch.
        self._set_weights(training_weights)
        self.history.curve.append((self.history.words_seen, round(error, 4)))
        return error

    def _keep_if_best(self, error: float | None) -> None:
        if error is None or self.history.held_out_error is None or error < self.history.held_out_error:
            self.best_weights = [tensor.detach().clone() for tensor in self.ema_weights or self.parameters]
            self.history.best_epoch = self.history.epochs
            self.history.held_out_error = error

    def _copy_weights(self) -> list[Tensor]:
        return [parameter.detach().clone() for parameter in self.parameters]

    @torch.no_grad()
    def _set_weights(self, weights: Sequence[Tensor]) -> None:
        for parameter, values in zip(self.parameters, weights, strict=True):
            parameter.copy_(values)

    def _save(self) -> None:
        """Write the checkpoint. Where that fails, training goes on without one."""
        if self.checkpoint is None or not self.accelerator.is_main_process:
            return
        state = {
            "weights": [parameter.detach() for parameter in self.parameters],
            "optimizer": self.optimizer.state_dict(),
            "average": self.ema_weights,
            "best": self.best_weights,
            "history": asdict(self.history),
            "log": [epoch.model_dump() for epoch in self.epoch_log],
        }
        buffer = io.BytesIO()  # Writing to a file itself, torch would hide a full disk behind its own error.
        torch.save(state, buffer)
        try:
            with replacing(self.checkpoint) as draft:
                draft.write_bytes(buffer.getbuffer())
        except OSError as error:
            log.warning(f"Training goes on without checkpoints: {error.filename}: {error.strerror}.")
            self.checkpoint = None

    def _resume(self) -> None:
        """Restore the state in the checkpoint, if there is one."""
        # Only the main process has the file when the hosts share no disk.
        state = _read_checkpoint(self.checkpoint) if self.accelerator.is_main_process else None
        [state] = broadcast_object_list([state])
        if state is None:
            return
        self._set_weights(state["weights"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.ema_weights = [tensor.to(self.device) for tensor in state["average"]]
        self.best_weights = state["best"]
        self.history = History(**state["history"])
        self.epoch_log = [Epoch(**values) for values in state["log"]]
        log.info(f"Resuming after epoch {self.history.epochs}.")
