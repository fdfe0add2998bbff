"""Draws each epoch's training examples, with data augmentation and hard negative mining.

Texts are sampled, spliced into new texts, cropped, and given a change of topic, so that neither length, position nor
topic is a clue to the boundary. All of it works on encoded examples, so no features are computed again. Lengths here
count an example's candidate boundaries, which for most models are words. `example.last` is its length, and
`example.label` the position of its first machine word.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from semeval_c.models.nn.batching import Example
from semeval_c.text.augment import splice_points

# It makes that many new examples out of the given ones.
Splicer = Callable[[Sequence[Example], int, Random], list[Example]]

# The share of the scored human crops that count as hard negatives, and how often each is then trained on.
# More of either would lower the false positive rate on such texts, at the risk of learning them by heart.
_HARD_SHARE = 0.12
_HARD_REPEATS = 2
# The fewest and most words of another text that a crop is made to open with: from a clause to a few sentences.
_PREFIX_WORDS = (8, 50)


def crop_anywhere(example: Example, rng: Random, shortest: int, longest: int) -> Example:
    """Return a random crop with a length in that range. It may be all by one author."""
    size = min(rng.randint(shortest, longest), example.last)
    first = rng.randint(0, example.last - size)
    return example.crop(first, first + size)


def crop_round_switch(example: Example, rng: Random, shortest: int, longest: int) -> Example:
    """Return a random crop with a length in that range, which holds a switch of author if the text has one."""
    size = rng.randint(max(shortest, 1), longest)
    if size >= example.last:
        return example
    if example.all_human:
        return crop_anywhere(example, rng, size, size)
    switch = example.label
    if example.later_switches:
        switch = rng.choice([candidate for candidate in (example.label, *example.later_switches) if candidate > 0])
    first = rng.randint(max(switch - size + 1, 0), min(switch, example.last - size))
    return example.crop(first, first + size)


def splice(human: Example, machine: Example, rng: Random) -> Example:
    """Concatenate a human opening of one example with the ending of another, from inside its first machine span."""
    leave_at, enter_at = splice_points(human.label, machine.label, machine.first_span_end, rng)
    return human.spliced(leave_at, machine, enter_at)


def random_splices(examples: Sequence[Example], count: int, rng: Random) -> list[Example]:
    """Return `count` splices of random pairs of the examples."""
    return [splice(rng.choice(examples), rng.choice(examples), rng) for _ in range(count)]


def with_topic_change(example: Example, other: Example, rng: Random) -> Example:
    """Return the example with some human words of another text before it, so that its topic changes but not its author.

    Without these, a network would learn from the splices that any change of topic is the boundary.
    """
    if not (example.label and other.label):  # Both must open with human words.
        return example
    start = rng.choice([0, rng.randrange(example.label)])
    prefix_end = rng.choice([other.label, rng.randint(1, other.label)])
    prefix = other.crop(max(prefix_end - start - rng.randint(*_PREFIX_WORDS), 0), prefix_end)
    return example.crop(start, example.last).after(prefix) if prefix.all_human else example


@dataclass(frozen=True)
class Mining:
    """Says how to mine hard negatives: the human crops that the network most takes for a machine's."""

    # How many human crops to score before each epoch.
    crops: int
    # It scores how machine-like each crop is to the network as it now is.
    hardness: Callable[[Sequence[Example]], list[float]]
    # Each example's group and domain, by which a hard negative is paired with machine text like it.
    origins: Sequence[tuple[str, str]]
    # The first epoch to mine before, counted from 0. An untrained network's scores mean nothing.
    first_epoch: int = 1


@dataclass(frozen=True)
class Sampler:
    """Draws an epoch from the training examples. With the defaults, it gives each example once and whole."""

    examples: Sequence[Example]
    # With a weight for each example, an epoch samples `draws` times their number, with replacement.
    weights: Sequence[float] | None = None
    draws: float = 1.0
    # New splices for each text drawn, and the function that makes them.
    splices: float = 0.0
    splicer: Splicer = random_splices
    # The shortest and longest crop; None trains on whole texts.
    crop: tuple[int, int] | None = None
    # The share of the crops taken anywhere in a text, rather than round a switch of author.
    anywhere: float = 0.0
    # The share of the texts that are first cut down to their machine span.
    all_machine: float = 0.0
    # The share of the crops that are given a change of topic, by `with_topic_change`.
    joints: float = 0.0
    mining: Mining | None = None
    # For distillation: it gives crops the teacher's soft targets, once `teacher_delay` epochs have passed.
    distil: Callable[[list[Example], Random], list[Example]] | None = None
    teacher_delay: int = 0

    def _crop(self, example: Example, rng: Random) -> Example:
        """Return the part of the example to train on in this epoch."""
        if self.all_machine and rng.random() < self.all_machine:
            example = example.crop(example.label, example.first_span_end)
        if self.crop is None:
            return example
        if self.anywhere and rng.random() < self.anywhere:
            return crop_anywhere(example, rng, *self.crop)
        return crop_round_switch(example, rng, *self.crop)

    def _hard_negatives(self, mining: Mining, rng: Random) -> list[Example]:
        """Return the hardest of some human crops, repeated, each with a machine crop of its group or else its domain.

        The machine crop keeps the network from learning that everything on that subject is human.
        """
        human_indexes = []
        machine_examples = defaultdict(list)
        for index, (example, (group, domain)) in enumerate(zip(self.examples, mining.origins, strict=True)):
            if example.all_human:
                human_indexes.append(index)
            else:
                machine_examples[group].append(example)
                machine_examples[domain].append(example)
        if not human_indexes:
            return []

        weights = [self.weights[index] for index in human_indexes] if self.weights else None
        indexes = rng.choices(human_indexes, weights, k=mining.crops)
        crops = [self._crop(self.examples[index], rng) for index in indexes]
        hardness = mining.hardness(crops)
        hardest_first = sorted(range(len(crops)), key=lambda position: -hardness[position])
        mined = []
        for position in hardest_first[: math.ceil(_HARD_SHARE * len(crops))]:
            mined += [crops[position]] * _HARD_REPEATS
            group, domain = mining.origins[indexes[position]]
            partners = machine_examples[group] or machine_examples[domain]
            if partners:
                mined.append(self._crop(rng.choice(partners), rng))
        return mined

    def draw(self, rng: Random, epoch: int) -> list[Example]:
        """Return the examples of one epoch, counted from 0."""
        texts = list(self.examples)
        if self.weights is not None:
            texts = rng.choices(texts, self.weights, k=math.ceil(self.draws * len(texts)))
        texts += self.splicer(texts, round(self.splices * len(texts)), rng)
        crops = [self._crop(example, rng) for example in texts]
        for index, crop in enumerate(crops):
            if self.joints and rng.random() < self.joints:
                crops[index] = with_topic_change(crop, rng.choice(self.examples), rng)
        if self.mining and epoch >= self.mining.first_epoch:
            crops += self._hard_negatives(self.mining, rng)
        if self.distil and epoch >= self.teacher_delay:
            return self.distil(crops, rng)
        return crops
