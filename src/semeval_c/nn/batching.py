"""Examples, and padded batches of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from random import Random

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from semeval_c.features.devices import padded_length

_BATCHES_SORTED_TOGETHER = 8


@dataclass(frozen=True)
class Example:
    """A text as a network reads it: a sequence of units, be they words, tokens, characters or sentences.

    `cuts[k]` is the number of units before candidate boundary `k`, and `label` is the right `k`.
    `real_joint` is False where two texts were glued, so that the marks at the joint teach nothing.
    """

    inputs: dict[str, Tensor]
    cuts: Tensor
    label: int = 0
    real_joint: bool = field(default=True, kw_only=True)

    @property
    def length(self) -> int:
        return len(next(iter(self.inputs.values())))

    def crop(self, first: int, last: int) -> "Example":
        """The part between two candidates. A label outside it moves to the nearer end."""
        start, end = int(self.cuts[first]), int(self.cuts[last])
        if start == end:
            return self
        inputs = {name: tensor[start:end] for name, tensor in self.inputs.items()}
        label = min(max(self.label, first), last) - first
        return replace(self, inputs=inputs, cuts=self.cuts[first : last + 1] - start, label=label)

    def crop_anywhere(self, rng: Random, shortest: int, longest: int) -> "Example":
        """A random part of that many candidates, which may be all of one author."""
        size = min(rng.randint(shortest, longest), len(self.cuts) - 1)
        first = rng.randint(0, len(self.cuts) - 1 - size)
        return self.crop(first, first + size)

    def crop_round_label(self, rng: Random, shortest: int, longest: int) -> "Example":
        """A random part of that many candidates, with the boundary anywhere in it."""
        end = len(self.cuts) - 1
        size = rng.randint(max(shortest, 1), longest)
        if size >= end:
            return self
        if self.label == end:
            return self.crop_anywhere(rng, size, size)
        first = rng.randint(max(self.label - size + 1, 0), min(self.label, end - size))
        return self.crop(first, first + size)


def glue(human: Example, machine: Example, rng: Random) -> Example:
    """The opening of one example's human part, then the ending of another's machine part."""
    end = rng.choice([human.label, rng.randint(0, human.label)])
    start = rng.choice([machine.label, rng.randint(machine.label, (machine.label + len(machine.cuts) - 1) // 2)])
    before, skipped = int(human.cuts[end]), int(machine.cuts[start])
    inputs = {name: torch.cat([units[:before], machine.inputs[name][skipped:]]) for name, units in human.inputs.items()}
    cuts = torch.cat([human.cuts[:end], machine.cuts[start:] - skipped + before])
    return Example(inputs, cuts, end, real_joint=False)


def with_glued(examples: Sequence[Example], share: float, rng: Random) -> list[Example]:
    """The examples, and `share` times as many glued from them. Their features need no computing again."""
    count = round(share * len(examples))
    return [*examples, *(glue(rng.choice(examples), rng.choice(examples), rng) for _ in range(count))]


@dataclass(frozen=True)
class Batch:
    inputs: dict[str, Tensor]
    lengths: Tensor
    mask: Tensor
    cuts: Tensor
    cut_mask: Tensor
    labels: Tensor
    real_joints: Tensor

    @property
    def is_machine(self) -> Tensor:
        """For each unit, whether it comes after the boundary."""
        units = torch.arange(self.mask.shape[1], device=self.mask.device)
        return units >= self.cuts.gather(1, self.labels[:, None])


def collate(examples: Sequence[Example], device: torch.device) -> Batch:
    lengths = torch.tensor([example.length for example in examples], device=device)
    width = padded_length(max(example.length for example in examples))
    inputs = {}
    for name, first in examples[0].inputs.items():
        padded = first.new_zeros((len(examples), width, *first.shape[1:]))
        for row, example in zip(padded, examples, strict=True):
            row[: example.length] = example.inputs[name]
        inputs[name] = padded.to(device)
    cuts = pad_sequence([example.cuts for example in examples], batch_first=True, padding_value=-1).to(device)
    return Batch(
        inputs,
        lengths,
        mask=torch.arange(width, device=device) < lengths[:, None],
        cuts=cuts.clamp(min=0),
        cut_mask=cuts >= 0,
        labels=torch.tensor([example.label for example in examples], device=device),
        real_joints=torch.tensor([example.real_joint for example in examples], device=device),
    )


def training_batches(examples: Sequence[Example], size: int, rng: Random) -> list[list[Example]]:
    """Random batches whose members are of much the same length."""
    shuffled = rng.sample(examples, len(examples))
    span = size * _BATCHES_SORTED_TOGETHER
    batches = []
    for start in range(0, len(shuffled), span):
        pool = sorted(shuffled[start : start + span], key=lambda example: example.length)
        batches += [pool[first : first + size] for first in range(0, len(pool), size)]
    return rng.sample(batches, len(batches))


def by_length(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Batches of indexes, shortest first, each holding at most `budget` units once padded, or one text."""
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * padded_length(lengths[index]) > budget:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
