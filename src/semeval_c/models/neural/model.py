"""What all neural models share: fitting through the one loop, batched inference, and safetensors."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any, TypeVar

import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file

from semeval_c.boundary import Estimate, ranked_probability_score, softmax
from semeval_c.errors import DataError
from semeval_c.features.devices import resolve_device
from semeval_c.models.base import Card, Model, TrainingData
from semeval_c.models.settings import TrainingSettings
from semeval_c.nn.batching import Example, by_length, collate
from semeval_c.nn.layers import Committee, Network
from semeval_c.nn.phrase_counts import tally
from semeval_c.text.document import Document

T = TypeVar("T", bound=TrainingSettings)
Epochs = Callable[[Random], Sequence[Example]]

_WEIGHTS = "model.safetensors"
# Judging each epoch on more held-out texts would take longer than the epoch.
_MOST_JUDGED = 300


def _error(document: Document, estimate: Estimate) -> float:
    """In words. For a whole distribution it varies less from epoch to epoch than its median's error does."""
    if estimate.label is not None:
        return abs(estimate.label - document.gold)
    return ranked_probability_score(estimate.probabilities, document.gold)


def shapes(tensors: Mapping[str, torch.Tensor]) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in tensors.items()}


class NeuralModel(Model[T]):
    """A subclass says how to `build` its network and how to `encode` documents for it."""

    network: Committee

    def __init__(self, settings: T, card: Card, device: str | None = None) -> None:
        super().__init__(settings, card, device)
        self.torch_device = resolve_device(device)

    @property
    def batch_units(self) -> int:
        """How many units to predict at once, padding included. 1 reads each text alone."""
        return 4096 if self.torch_device.type == "cpu" else 65536

    @abstractmethod
    def build(self) -> Network:
        """An untrained network."""

    @abstractmethod
    def encode(self, documents: Sequence[Document]) -> list[Example]:
        """One example a document."""

    def prepare(self, documents: Sequence[Document]) -> Epochs:
        """Learn what needs no gradient, such as scaling, and say how to draw an epoch's examples."""
        examples = self.encode(documents)
        return lambda rng: examples

    def read(self, document: Document, scores: NDArray[Any]) -> Estimate:
        """The estimate that the candidates' scores stand for. By default they are the word boundaries."""
        return Estimate(softmax(scores))

    def ready(self) -> None:
        """Called once the weights are final, after training or loading."""

    def _committee(self) -> Committee:
        return Committee([self.build() for _ in range(self.settings.networks)])

    def set_buffers(self, values: Mapping[str, torch.Tensor]) -> None:
        """Give every network what `prepare` has learned."""
        for member in self.network.members:
            for name, value in values.items():
                member.get_buffer(name).copy_(value)

    def tallied(self, documents: Sequence[Document]) -> list[Example]:
        """Fill the networks' `tallies` from training documents, and return their examples."""
        buckets = len(self.network.members[0].tallies.counts)
        counts, examples = tally(self.encode(documents), [document.group for document in documents], buckets)
        self.set_buffers({"tallies.counts": counts})
        return examples

    def fit(self, data: TrainingData) -> None:
        from semeval_c.nn.loop import Trainer

        torch.manual_seed(self.card.seed)
        self.network = self._committee().to(self.torch_device)
        epochs = self.prepare(data.train)
        judged = data.held_out[:: len(data.held_out) // _MOST_JUDGED + 1]
        held_out = self.encode(judged)

        def judge() -> float:
            return fmean(map(_error, judged, self._estimate(judged, held_out)))

        trainer = Trainer(self.network, self.settings, self.card.seed, data.checkpoint)
        self.card.training |= asdict(trainer.run(epochs, judge if held_out else None))
        self.ready()

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        return self._estimate(documents, self.encode(documents))

    @torch.no_grad()
    def _estimate(self, documents: Sequence[Document], examples: Sequence[Example]) -> list[Estimate]:
        estimates = {}
        for indexes in by_length([example.length for example in examples], self.batch_units):
            scores = self.network.scores(collate([examples[i] for i in indexes], self.torch_device))
            for index, row in zip(indexes, scores.cpu().numpy(), strict=True):
                estimates[index] = self.read(documents[index], row[: len(examples[index].cuts)])
        return [estimates[index] for index in range(len(documents))]

    def stored(self) -> dict[str, torch.Tensor]:
        """The network's tensors that its folder holds."""
        return self.network.state_dict()

    def save_state(self, folder: Path) -> None:
        save_file({name: tensor.cpu().contiguous() for name, tensor in self.stored().items()}, folder / _WEIGHTS)

    def load_state(self, folder: Path) -> None:
        self.network, found = self._committee(), load_file(folder / _WEIGHTS)
        if shapes(found) != shapes(self.stored()):
            raise DataError(f"{folder / _WEIGHTS} does not fit the settings in config.json")
        self.network.load_state_dict(found, strict=False)
        self.network.to(self.torch_device).eval()
        self.ready()
