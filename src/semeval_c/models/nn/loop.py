"""The one training loop, on accelerate: early stopping, averaged weights, and resumption."""

import io
import time
import zipfile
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
from semeval_c.models.settings import TrainingSettings
from semeval_c.progress import log, track

_SECONDS_BETWEEN_CHECKPOINTS = 5


@dataclass
class History:
    epochs: int = 0
    best_epoch: int = 0
    held_out_error: float | None = None
    # The words trained on (characters or sentences, where those are the candidates), repeats included.
    words_seen: int = 0
    # That number and the held-out error, after each epoch that was judged.
    curve: list[tuple[int, float]] = field(default_factory=list)


def _schedule(settings: TrainingSettings, done: float) -> float:
    if done < settings.warmup:
        return done / settings.warmup
    return (1 - done) / (1 - settings.warmup) if settings.decay else 1.0


def _read_checkpoint(path: Path | None) -> dict[str, Any] | None:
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
        self.network, self.settings, self.seed, self.checkpoint = network, settings, seed, checkpoint
        self.parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self.device = self.parameters[0].device
        self.accelerator = Accelerator(
            cpu=processes(self.device.type).device.type == "cpu",
            device_placement=False,
            mixed_precision="no",  # Each network chooses its own, whatever `accelerate launch` was told.
            # Every process computes the same buffers, and gloo cannot send those of 16-bit integers.
            kwargs_handlers=[DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)],
        )
        by_factor = defaultdict(list)
        for name, parameter in network.named_parameters():
            by_factor[network.rate_factor(name)].append(parameter)
        groups = [{"params": parameters, "factor": factor} for factor, parameters in by_factor.items()]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=settings.weight_decay, fused=True)
        self.parallel = self.accelerator.prepare_model(network)
        self.average = self._snapshot() if settings.average_epochs else []
        self.best: list[Tensor] = []
        self.history = History()

    def run(self, sampler: Sampler, judge: Callable[[], float] | None) -> History:
        """`judge` gives the network's error on held-out texts."""
        self._resume()
        started = saved = time.monotonic()
        first = self.history.epochs
        while not self._finished():
            loss = self._train_epoch(sampler)
            error = self._keep_if_best(judge)
            done, epochs = self.history.epochs, self.settings.epochs
            left = timedelta(seconds=round((time.monotonic() - started) / (done - first) * (epochs - done)))
            if self._finished() or time.monotonic() - saved >= _SECONDS_BETWEEN_CHECKPOINTS or done == 1:
                self._save()
                saved = time.monotonic()
                judged = "" if error is None else f", held-out error {error:.3g}"
                ending = "done" if self._finished() else f"up to {left} left"
                log.info(f"Epoch {done}/{epochs}: loss {loss:.3f}{judged}; {ending}.")
        self._assign(self.best)
        self.network.eval()
        return self.history

    def _finished(self) -> bool:
        stale = self.history.epochs - self.history.best_epoch
        return self.history.epochs >= self.settings.epochs or 0 < self.settings.patience <= stale

    def _train_epoch(self, sampler: Sampler) -> float:
        settings, epoch = self.settings, self.history.epochs
        rng = Random(f"{self.seed}/{epoch}")
        torch.manual_seed(rng.getrandbits(32) + self.accelerator.process_index)
        batches = training_batches(sampler.draw(rng, epoch), settings.batch_size, rng)
        self.network.train()
        total = torch.zeros((), device=self.device)
        for step, batch in enumerate(track(batches, f"Epoch {epoch + 1}/{settings.epochs}")):
            done = (epoch + (step + 0.5) / len(batches)) / settings.epochs
            for group in self.optimizer.param_groups:
                group["lr"] = settings.learning_rate * group["factor"] * _schedule(settings, done)
            total += self._backward(batch)
            if settings.clip:
                self.accelerator.clip_grad_norm_(self.parameters, settings.clip)
            self.optimizer.step()
            self.optimizer.zero_grad()
            # The window grows with the run, so that the random start is soon forgotten.
            window = min(settings.average_epochs * len(batches), (epoch * len(batches) + step) / 4)
            if self.average:
                get_ema_multi_avg_fn(1 - 1 / max(window, 1))(self.average, self.parameters, None)
        if not total.isfinite():
            raise DataError(f"training diverged in epoch {epoch + 1}; try a lower learning_rate")
        self.history.epochs += 1
        self.history.words_seen += sum(example.last for batch in batches for example in batch)
        return float(total) / len(batches)

    def _backward(self, batch: Sequence[Example]) -> Tensor:
        """Add up the batch's gradient, `texts_at_once` texts to a process at a time. Returns its loss."""
        rank, world = self.accelerator.process_index, self.accelerator.num_processes
        size, total = (self.settings.texts_at_once or len(batch)) * world, torch.zeros((), device=self.device)
        for first in range(0, len(batch), size):
            share = batch[first + rank : first + size : world]
            # A process with no share must still take part in the step, with a loss that counts for nothing.
            losses = self.parallel(collate(share or batch[:1], self.device, batch))
            loss = losses.sum() * (world / len(batch) if share else 0.0)
            self.accelerator.backward(loss)
            total += loss.detach()
        return total

    def _keep_if_best(self, judge: Callable[[], float] | None) -> float | None:
        current = self._snapshot()
        error = None
        if judge is not None:
            self._assign(self.average or current)
            self.network.eval()
            error = broadcast_object_list([judge()])[0]  # All processes must stop at the same epoch.
            self._assign(current)
            self.history.curve.append((self.history.words_seen, round(error, 4)))
        if error is None or self.history.held_out_error is None or error < self.history.held_out_error:
            self.best = [tensor.clone() for tensor in self.average] or current
            self.history.best_epoch, self.history.held_out_error = self.history.epochs, error
        return error

    def _snapshot(self) -> list[Tensor]:
        return [parameter.detach().clone() for parameter in self.parameters]

    @torch.no_grad()
    def _assign(self, values: Sequence[Tensor]) -> None:
        for parameter, value in zip(self.parameters, values, strict=True):
            parameter.copy_(value)

    def _save(self) -> None:
        if self.checkpoint is None or not self.accelerator.is_main_process:
            return
        state = {
            "weights": [parameter.detach() for parameter in self.parameters],
            "optimizer": self.optimizer.state_dict(),
            "average": self.average,
            "best": self.best,
            "history": asdict(self.history),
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
        # Only the main process has the file when the hosts share no disk.
        found = _read_checkpoint(self.checkpoint) if self.accelerator.is_main_process else None
        state = broadcast_object_list([found])[0]
        if state is None:
            return
        self._assign(state["weights"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.average = [tensor.to(self.device) for tensor in state["average"]]
        self.best = state["best"]
        self.history = History(**state["history"])
        log.info(f"Resuming after epoch {self.history.epochs}.")
