"""Examples, and padded batches of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from random import Random
from statistics import fmean

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from semeval_c.backbones.devices import padded_length
from semeval_c.text.document import Document

_BATCHES_SORTED_TOGETHER = 8


@dataclass(frozen=True)
class Example:
    """A text as a network reads it: a sequence of units, be they words, tokens, characters or sentences.

    `cuts[k]` is the number of units before candidate boundary `k`, and `label` is the right `k`.
    """

    inputs: dict[str, Tensor]
    cuts: Tensor
    label: int = 0
    _: KW_ONLY
    # The candidates after `label` at which the author changes again.
    later: tuple[int, ...] = ()
    # False where two texts were glued, so that what shows at the joint teaches nothing.
    real_joint: bool = True
    # The words between the candidates, where a teacher is to read them too.
    words: Sequence[str] = ()
    # What is to be learned, if not the label alone: each word's chance of being a machine's, and each boundary's.
    taught: tuple[Tensor, Tensor] | None = None

    @classmethod
    def of(cls, document: Document, inputs: dict[str, Tensor], cuts: Tensor) -> "Example":
        """The example whose candidates are the document's word boundaries."""
        edges = [] if document.label is None else [edge for span in document.spans for edge in span]
        later = tuple(edge for edge in edges[1:] if edge < document.n_words)
        return cls(inputs, cuts, document.label or 0, later=later)

    @property
    def length(self) -> int:
        return len(next(iter(self.inputs.values())))

    @property
    def last(self) -> int:
        """The candidate that stands for an all-human text."""
        return len(self.cuts) - 1

    @property
    def machine_words(self) -> Tensor:
        """Whether a machine wrote what lies between each candidate and the next."""
        return torch.bucketize(torch.arange(self.last), torch.tensor([self.label, *self.later]), right=True) % 2 == 1

    def over_units(self, values: Tensor) -> Tensor:
        """Each unit's, from a value for what lies between each candidate and the next."""
        return values[torch.bucketize(torch.arange(self.length), self.cuts[1:-1], right=True)] if self.last else values

    def crop(self, first: int, last: int) -> "Example":
        """The part between two candidates. A label outside it moves to the nearer end."""
        start, end = int(self.cuts[first]), int(self.cuts[last])
        if start == end:
            return self
        switches = (self.label, *self.later)
        inside = [0] * (sum(k <= first for k in switches) % 2) + [k - first for k in switches if first < k < last]
        return replace(
            self,
            inputs={name: tensor[start:end] for name, tensor in self.inputs.items()},
            cuts=self.cuts[first : last + 1] - start,
            label=inside[0] if inside else last - first,
            later=tuple(inside[1:]),
            words=self.words[first:last],
        )

    def spliced(self, end: int, other: "Example", start: int) -> "Example":
        """This one up to the candidate `end`, which becomes the label, then the other from `start`."""
        before, skipped = int(self.cuts[end]), int(other.cuts[start])
        return Example(
            {name: torch.cat([units[:before], other.inputs[name][skipped:]]) for name, units in self.inputs.items()},
            torch.cat([self.cuts[:end], other.cuts[start:] - skipped + before]),
            end,
            later=tuple(k - start + end for k in other.later),
            real_joint=False,
            words=[*self.words[:end], *other.words[start:]],
        )

    def after(self, human: "Example") -> "Example":
        """This one, with an all-human one before it."""
        both = human.spliced(human.last, self, 0)
        return replace(both, label=human.last + self.label, real_joint=self.real_joint)


def _padded(rows: Sequence[Tensor], width: int, device: torch.device) -> Tensor:
    padded = rows[0].new_zeros((len(rows), width, *rows[0].shape[1:]))
    for row, values in zip(padded, rows, strict=True):
        row[: len(values)] = values
    return padded.to(device)


@dataclass(frozen=True)
class Batch:
    """Padded tensors. Those that only a loss needs are made when it asks."""

    examples: Sequence[Example]
    inputs: dict[str, Tensor]
    lengths: Tensor
    mask: Tensor
    cuts: Tensor
    cut_mask: Tensor
    # Of the whole batch, where these examples are a part of it.
    mean_length: float

    def _each(self, values: Iterable[object]) -> Tensor:
        return torch.tensor(list(values), device=self.mask.device)

    @cached_property
    def labels(self) -> Tensor:
        return self._each(example.label for example in self.examples)

    @cached_property
    def last_cuts(self) -> Tensor:
        return self._each(example.last for example in self.examples)

    @property
    def all_human(self) -> Tensor:
        return self.labels == self.last_cuts

    @property
    def one_boundary(self) -> Tensor:
        return self._each(not example.later for example in self.examples)

    @property
    def real_joints(self) -> Tensor:
        return self._each(example.real_joint for example in self.examples)

    @property
    def machine_words(self) -> Tensor:
        return _padded([example.machine_words for example in self.examples], self.cuts.shape[1] - 1, self.mask.device)

    @property
    def authors(self) -> Tensor:
        """For each unit, the chance to learn of its being a machine's."""
        rows = [e.over_units(e.taught[0] if e.taught else e.machine_words.float()) for e in self.examples]
        return _padded(rows, self.mask.shape[1], self.mask.device)

    @property
    def boundaries(self) -> Tensor:
        """For each text, the distribution to learn over its candidates."""
        rows = [e.taught[1] if e.taught else (torch.arange(e.last + 1) == e.label).float() for e in self.examples]
        return _padded(rows, self.cuts.shape[1], self.mask.device)


def collate(examples: Sequence[Example], device: torch.device, whole: Sequence[Example] = ()) -> Batch:
    lengths = torch.tensor([example.length for example in examples], device=device)
    width = padded_length(max(example.length for example in examples))
    inputs = {name: _padded([e.inputs[name] for e in examples], width, device) for name in examples[0].inputs}
    cuts = pad_sequence([example.cuts for example in examples], batch_first=True, padding_value=-1).to(device)
    mask, mean_length = (
        torch.arange(width, device=device) < lengths[:, None],
        fmean(e.length for e in whole or examples),
    )
    return Batch(examples, inputs, lengths, mask, cuts.clamp(min=0), cuts >= 0, mean_length)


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
