"""What all neural models share: fitting through the one loop, batched inference, and safetensors."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TypeVar

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from semeval_c.backbones.devices import resolve_device
from semeval_c.decoding.boundary import Estimate
from semeval_c.decoding.outputs import Array, Outputs, in_pieces, mean_opinion, word_estimate
from semeval_c.errors import DataError, UsageError
from semeval_c.models.base import Model, TrainingData
from semeval_c.models.card import Card
from semeval_c.models.migration import migrate_tensors
from semeval_c.models.nn.backbones import BackboneStore
from semeval_c.models.nn.batching import Example, by_length, collate
from semeval_c.models.nn.judging import asks_whether, boundary_error, share_missed, to_judge
from semeval_c.models.nn.network import Committee, Network
from semeval_c.models.nn.phrase_counts import count_phrases
from semeval_c.models.nn.sampler import Sampler
from semeval_c.models.settings import TrainingSettings
from semeval_c.text.document import Document

T = TypeVar("T", bound=TrainingSettings)

_WEIGHTS = "model.safetensors"
_COUNTS = "tallies.counts"
_ENCODED_AT_ONCE = 2048


def _shapes(tensors: Mapping[str, Tensor]) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in tensors.items()}


class NeuralModel(Model[T]):
    """A subclass says how to `build` its network, how to `encode` documents for it, and how to sample them."""

    network: Committee
    # Whether the candidates are the word boundaries, so that a very long text can be read in pieces.
    by_words = True

    def __init__(self, settings: T, card: Card, device: str | None = None) -> None:
        super().__init__(settings, card, device)
        self.torch_device = resolve_device(device)
        self.store = self.backbone_store()

    def backbone_store(self) -> BackboneStore | None:
        """That of the encoder inside the network, if it has one."""
        return None

    @property
    def batch_units(self) -> int:
        """How many units to predict at once, padding included. On a CPU a backbone reads each text alone."""
        return (1 if self.store else 4096) if self.torch_device.type == "cpu" else 65536

    @abstractmethod
    def build(self) -> Network:
        """An untrained network."""

    @abstractmethod
    def encode(self, documents: Sequence[Document]) -> list[Example]:
        """One example a document."""

    def prepare(self, data: TrainingData) -> Sampler:
        """Learn what needs no gradient, such as scaling, and say how to draw an epoch's examples."""
        return Sampler(self.examples(data))

    def read(self, document: Document, scores: Array, evidence: Array, switches: Array | None) -> Estimate:
        """The estimate that `mean_opinion`'s results stand for."""
        return word_estimate(scores, evidence, switches)

    def set_buffers(self, values: Mapping[str, Tensor]) -> None:
        """Give every network what `prepare` has learned."""
        for member in self.network.members:
            for name, value in values.items():
                member.get_buffer(name).copy_(value)

    def examples(self, data: TrainingData) -> list[Example]:
        """The training texts' examples. A network that counts n-grams has theirs added."""
        examples = []
        for first in range(0, len(data.train), _ENCODED_AT_ONCE):
            some = data.train[first : first + _ENCODED_AT_ONCE]
            joints = (document.fields.get("real_joint") is not False for document in some)
            examples += [replace(e, real_joint=real) for e, real in zip(self.encode(some), joints, strict=True)]
        if "phrases" in examples[0].inputs:
            earlier, groups = self.network.members[0].get_buffer(_COUNTS), [d.group for d in data.train]
            counts, examples = count_phrases(examples, groups, earlier, data.known_groups)
            self.set_buffers({_COUNTS: counts})
        return examples

    def _build(self) -> None:
        self.network = Committee([self.build() for _ in range(self.settings.networks)]).to(self.torch_device)

    def _tensors(self) -> dict[str, Tensor]:
        """Those that the folder holds."""
        from_hub = self.store is not None and not self.store.embedded
        fetched = {name for name, values in self.network.named_parameters() if from_hub and not values.requires_grad}
        return {name: tensor for name, tensor in self.network.state_dict().items() if name not in fetched}

    def _take(self, tensors: Mapping[str, Tensor]) -> bool:
        if fits := _shapes(tensors) == _shapes(self._tensors()):
            self.network.load_state_dict(tensors, False)
        return fits

    def _finish(self, stored: dict[str, Tensor]) -> None:
        self.stored = stored  # As they were trained: a network may now change its own for speed.
        for member in self.network.eval().members:
            member.finish()

    def _go_on_from(self, earlier: Model[T]) -> None:
        if not isinstance(earlier, NeuralModel):
            raise UsageError(
                f"start: {self.settings.start} is packed, and can learn no more; train it with packed=false"
            )
        if [b.revision for b in earlier.card.backbones] != [b.revision for b in self.card.backbones]:
            raise UsageError(f"start: {self.settings.start} must hold a `{self.card.model}` model on this backbone")
        if not self._take(earlier.stored):
            raise UsageError(
                f"start: {self.settings.start} was trained with other sizes; give the settings in its config.json"
            )

    def fit(self, data: TrainingData) -> None:
        from semeval_c.models.nn.loop import Trainer

        torch.manual_seed(self.card.seed)
        self.cache_features = True
        self._build()
        if data.earlier:
            self._go_on_from(data.earlier)
        sampler, whether = self.prepare(data), self.settings.learns_passages and asks_whether(data.held_out)
        judged = to_judge(data.held_out, self.settings.judged, whether=whether)
        held_out, error = self.encode(judged), share_missed if asks_whether(judged) and whether else boundary_error

        def judge() -> float:
            return error(judged, self._read_all(judged, self.outputs(held_out)))

        trainer = Trainer(self.network, self.settings, self.card.seed, data.checkpoint)
        self.card.training |= asdict(trainer.run(sampler, judge if held_out else None))
        self._finish(self._tensors())

    @torch.no_grad()
    def outputs(self, examples: Sequence[Example]) -> list[Outputs]:
        self.network.eval()
        found = {}
        for indexes in by_length([example.length for example in examples], self.batch_units):
            rows = self.network.outputs(collate([examples[index] for index in indexes], self.torch_device))
            for index, own in zip(indexes, rows.cpu().numpy(), strict=True):
                found[index] = Outputs(own[:, : examples[index].length], examples[index].cuts.numpy())
        return [found[index] for index in range(len(examples))]

    def _read_all(self, documents: Sequence[Document], outputs: Sequence[Outputs]) -> Iterator[Estimate]:
        decoders = [member.decoder for member in self.network.members]
        return (
            self.read(document, *mean_opinion(decoders, own)) for document, own in zip(documents, outputs, strict=True)
        )

    def estimate(self, documents: Sequence[Document]) -> list[Estimate]:
        def run(some: Sequence[Document]) -> list[Outputs]:
            return self.outputs(self.encode(some))

        return list(self._read_all(documents, in_pieces(documents, run) if self.by_words else run(documents)))

    def save_state(self, folder: Path) -> None:
        if self.store:
            self.store.save(folder)
        save_file({name: tensor.cpu().contiguous() for name, tensor in self.stored.items()}, folder / _WEIGHTS)

    def load_state(self, folder: Path) -> None:
        if self.store:
            self.store.load(folder)
        self._build()
        if not self._take(stored := migrate_tensors(load_file(folder / _WEIGHTS), self._tensors())):
            raise DataError(f"{folder / _WEIGHTS} does not fit the settings in config.json")
        self._finish(stored)
