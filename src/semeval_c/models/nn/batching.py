"""Encoded texts (`Example`), and the padded batches (`Batch`) that a network reads.

A network reads a text as a sequence of *units*: tokens, words, characters or sentences, by the model. It chooses among
*candidates*, the places where the boundary may lie, which are usually the `n + 1` gaps round `n` words. Candidate 0
means that the text is all machine-written, and the last one that it is all human-written.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from random import Random
from statistics import fmean

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from semeval_c.backbones.runner import padded_length
from semeval_c.text.document import Document

# Length bucketing sorts so many batches' examples together. More would save padding, but make batches less random.
_BATCHES_SORTED_TOGETHER = 8


@dataclass(frozen=True)
class Example:
    """Holds one text as a network reads it, with its labels."""

    # By name, tensors whose first dimension is the units.
    inputs: dict[str, Tensor]
    # (candidates,): the offset of each candidate, which is the number of units before it.
    word_offsets: Tensor
    # The candidate at which the first machine span starts.
    label: int = 0
    _: KW_ONLY
    # The candidates after `label` at which the author switches again.
    later_switches: tuple[int, ...] = ()
    # Whether the boundary is a real continuation; the name is that of the data's key. It is False where two texts were
    # spliced, so that the wording at the splice point is no sign of a real boundary.
    real_joint: bool = True
    # The words between the candidates, where a teacher is to read them too.
    words: Sequence[str] = ()
    # Soft targets from distillation: each word's probability of being a machine's, and each candidate's probability.
    soft_targets: tuple[Tensor, Tensor] | None = None
    # Where the input `hidden` is kept on disk, it holds only row numbers, and this function reads those rows.
    read_hidden: Callable[[Tensor], Tensor] | None = None

    @classmethod
    def of(cls, document: Document, inputs: dict[str, Tensor], word_offsets: Tensor) -> "Example":
        """Return the example whose candidates are the document's word boundaries, at those offsets in its units."""
        if document.label is None:
            return cls(inputs, word_offsets)
        switches = [word for span in document.spans for word in span if word < document.n_words]
        return cls(inputs, word_offsets, document.label, later_switches=tuple(switches[1:]))

    @property
    def length(self) -> int:
        """The number of units."""
        return len(next(iter(self.inputs.values())))

    @property
    def last(self) -> int:
        """The last candidate, which is also the number of words where candidates are word boundaries."""
        return len(self.word_offsets) - 1

    @property
    def all_human(self) -> bool:
        return self.label == self.last

    @property
    def first_span_end(self) -> int:
        """The candidate at which the first machine span ends."""
        return self.later_switches[0] if self.later_switches else self.last

    @property
    def one_hot_label(self) -> Tensor:
        """The label as a distribution, (candidates,)."""
        return (torch.arange(self.last + 1) == self.label).float()

    @property
    def machine_words(self) -> Tensor:
        """Whether a machine wrote what lies between each candidate and the next, (candidates - 1,)."""
        switches = torch.tensor([self.label, *self.later_switches])
        switches_so_far = torch.bucketize(torch.arange(self.last), switches, right=True)
        return switches_so_far % 2 == 1

    def loaded_inputs(self) -> dict[str, Tensor]:
        """Return the inputs as a network takes them, with any that are on disk read into memory."""
        if self.read_hidden is None:
            return self.inputs
        return self.inputs | {"hidden": self.read_hidden(self.inputs["hidden"])}

    def over_units(self, values: Tensor) -> Tensor:
        """Repeat each word's value for each of its units: (candidates - 1,) becomes (units,)."""
        if not self.last:
            return values
        return values[torch.bucketize(torch.arange(self.length), self.word_offsets[1:-1], right=True)]

    def crop(self, first: int, last: int) -> "Example":
        """Return the part between two candidates, with its labels. If that part has no units, return the whole."""
        start_unit, end_unit = int(self.word_offsets[first]), int(self.word_offsets[last])
        if start_unit == end_unit:
            return self
        switches = (self.label, *self.later_switches)
        kept_switches = [switch - first for switch in switches if first < switch < last]
        opens_in_machine_span = sum(switch <= first for switch in switches) % 2 == 1
        if opens_in_machine_span:
            kept_switches.insert(0, 0)
        return replace(
            self,
            inputs={name: tensor[start_unit:end_unit] for name, tensor in self.inputs.items()},
            word_offsets=self.word_offsets[first : last + 1] - start_unit,
            label=kept_switches[0] if kept_switches else last - first,
            later_switches=tuple(kept_switches[1:]),
            words=self.words[first:last],
        )

    def spliced(self, end: int, other: "Example", start: int) -> "Example":
        """Return this example up to the candidate `end`, which becomes the label, and then `other` from `start`."""
        kept_units, skipped_units = int(self.word_offsets[end]), int(other.word_offsets[start])
        inputs = {
            name: torch.cat([tensor[:kept_units], other.inputs[name][skipped_units:]])
            for name, tensor in self.inputs.items()
        }
        return Example(
            inputs,
            torch.cat([self.word_offsets[:end], other.word_offsets[start:] - skipped_units + kept_units]),
            label=end,
            later_switches=tuple(switch - start + end for switch in other.later_switches),
            real_joint=False,
            words=[*self.words[:end], *other.words[start:]],
            read_hidden=self.read_hidden,
        )

    def after(self, human: "Example") -> "Example":
        """Return this example with an all-human one before it. Its boundary stays the same one."""
        both = human.spliced(human.last, self, 0)
        return replace(both, label=human.last + self.label, real_joint=self.real_joint)


def _pad(sequences: Sequence[Tensor], length: int, device: torch.device) -> Tensor:
    """Stack the sequences as (sequences, length, ...), with zeros after each one's end."""
    padded = sequences[0].new_zeros((len(sequences), length, *sequences[0].shape[1:]))
    for row, sequence in zip(padded, sequences, strict=True):
        row[: len(sequence)] = sequence
    return padded.to(device)


@dataclass(frozen=True)
class Batch:
    """Holds several examples as padded tensors. Those that only a loss needs are made when it asks for them."""

    examples: Sequence[Example]
    # Each is (texts, units, ...).
    inputs: dict[str, Tensor]
    # (texts,): each text's number of units.
    lengths: Tensor
    # (texts, units): False at padding.
    mask: Tensor
    # (texts, candidates): each candidate's offset in units.
    word_offsets: Tensor
    # (texts, candidates): False at padding.
    candidate_mask: Tensor
    # The mean number of units over the whole batch, of which these examples may be a micro-batch.
    mean_length: float

    def _per_text(self, values: Iterable[object]) -> Tensor:
        return torch.tensor(list(values), device=self.mask.device)

    @cached_property
    def labels(self) -> Tensor:
        """Each text's gold candidate, (texts,)."""
        return self._per_text(example.label for example in self.examples)

    @cached_property
    def last_candidates(self) -> Tensor:
        """Each text's last candidate, (texts,)."""
        return self._per_text(example.last for example in self.examples)

    @property
    def all_human(self) -> Tensor:
        """Whether the text has no machine span, (texts,)."""
        return self.labels == self.last_candidates

    @property
    def has_one_boundary(self) -> Tensor:
        """Whether no human word follows a machine's, (texts,)."""
        return self._per_text(not example.later_switches for example in self.examples)

    @property
    def real_boundaries(self) -> Tensor:
        """Whether the boundary is a real one and not a splice point, (texts,)."""
        return self._per_text(example.real_joint for example in self.examples)

    @property
    def machine_words(self) -> Tensor:
        """Whether a machine wrote each word, (texts, candidates - 1)."""
        n_words = self.word_offsets.shape[1] - 1
        return _pad([example.machine_words for example in self.examples], n_words, self.mask.device)

    @property
    def tagging_targets(self) -> Tensor:
        """Each unit's probability of being a machine's, (texts, units)."""
        targets = []
        for example in self.examples:
            word_targets = example.soft_targets[0] if example.soft_targets else example.machine_words.float()
            targets.append(example.over_units(word_targets))
        return _pad(targets, self.mask.shape[1], self.mask.device)

    @property
    def boundary_targets(self) -> Tensor:
        """A distribution over each text's candidates, (texts, candidates)."""
        targets = [
            example.soft_targets[1] if example.soft_targets else example.one_hot_label for example in self.examples
        ]
        return _pad(targets, self.word_offsets.shape[1], self.mask.device)


def collate(examples: Sequence[Example], device: torch.device, whole_batch: Sequence[Example] = ()) -> Batch:
    """Pad the examples into a batch on the device. If they are a micro-batch, `whole_batch` is what they are from."""
    lengths = torch.tensor([example.length for example in examples], device=device)
    units = padded_length(max(example.length for example in examples))
    unpadded_offsets = [example.word_offsets for example in examples]
    offsets = pad_sequence(unpadded_offsets, batch_first=True, padding_value=-1).to(device)
    loaded = [example.loaded_inputs() for example in examples]
    return Batch(
        examples,
        inputs={name: _pad([inputs[name] for inputs in loaded], units, device) for name in loaded[0]},
        lengths=lengths,
        mask=torch.arange(units, device=device) < lengths[:, None],
        word_offsets=offsets.clamp(min=0),
        candidate_mask=offsets >= 0,
        mean_length=fmean(example.length for example in whole_batch or examples),
    )


def training_batches(examples: Sequence[Example], size: int, rng: Random) -> list[list[Example]]:
    """Shuffle the examples into batches, with length bucketing so that each batch needs little padding."""
    shuffled = rng.sample(examples, len(examples))
    bucket_size = size * _BATCHES_SORTED_TOGETHER
    batches = []
    for start in range(0, len(shuffled), bucket_size):
        bucket = sorted(shuffled[start : start + bucket_size], key=lambda example: example.length)
        batches += [bucket[first : first + size] for first in range(0, len(bucket), size)]
    return rng.sample(batches, len(batches))
