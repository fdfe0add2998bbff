"""What an epoch trains on: texts drawn by domain, new splices, and crops. None needs its features computed again."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from random import Random

from semeval_c.models.nn.batching import Example
from semeval_c.text.augment import splice_points

Splicer = Callable[[Sequence[Example], int, Random], list[Example]]
# The share of the human crops scored that count as hard, and how often each is then trained on.
_HARD_SHARE = 0.12
_HARD_REPEATS = 2
_JOINED_WORDS = (8, 50)


def crop_anywhere(example: Example, rng: Random, shortest: int, longest: int) -> Example:
    """A random part of that many candidates, which may be all of one author."""
    size = min(rng.randint(shortest, longest), example.last)
    first = rng.randint(0, example.last - size)
    return example.crop(first, first + size)


def crop_round_switch(example: Example, rng: Random, shortest: int, longest: int) -> Example:
    """A random part of that many candidates, with a change of author anywhere in it."""
    size = rng.randint(max(shortest, 1), longest)
    if size >= example.last:
        return example
    if example.label == example.last:
        return crop_anywhere(example, rng, size, size)
    switch = rng.choice([k for k in (example.label, *example.later) if k]) if example.later else example.label
    first = rng.randint(max(switch - size + 1, 0), min(switch, example.last - size))
    return example.crop(first, first + size)


def glue(human: Example, machine: Example, rng: Random) -> Example:
    """The opening of one example's human part, then the ending of another's, from within its machine part."""
    stop = machine.later[0] if machine.later else machine.last
    end, start = splice_points(human.label, machine.label, stop, rng)
    return human.spliced(end, machine, start)


def glued(examples: Sequence[Example], count: int, rng: Random) -> list[Example]:
    return [glue(rng.choice(examples), rng.choice(examples), rng) for _ in range(count)]


def with_joint(example: Example, other: Example, rng: Random) -> Example:
    """The example with a change of topic in its human part, which then opens with some of another's human words."""
    if not (example.label and other.label):
        return example
    start = rng.choice([0, rng.randrange(example.label)])
    end = rng.choice([other.label, rng.randint(1, other.label)])
    before = other.crop(max(end - start - rng.randint(*_JOINED_WORDS), 0), end)
    return example.crop(start, example.last).after(before) if before.label == before.last else example


def domain_weights(domains: Sequence[str], balance: float, known: Collection[str], new_share: float) -> list[float]:
    """How often to draw each text: a domain's share is its size to the power `balance`.

    Where some domains are `known` from earlier training, the others get `new_share` between them.
    """
    sizes = Counter(domains)
    shares = {domain: size**balance for domain, size in sizes.items()}
    old, new = (sum(shares[d] for d in shares if (d in known) == side) for side in (True, False))
    if old and new:
        shares = {d: share * ((1 - new_share) / old if d in known else new_share / new) for d, share in shares.items()}
    return [shares[domain] / sizes[domain] for domain in domains]


@dataclass(frozen=True)
class Mining:
    """Hard negatives: the human crops that look most like a machine's, each with machine text of its own kind."""

    crops: int
    # How much each example looks like a machine's to the network as it now is.
    suspicion: Callable[[Sequence[Example]], list[float]]
    # For each example, its group and then its domain.
    kinds: Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Sampler:
    examples: Sequence[Example]
    # With these weights, `draws` texts are drawn for each example; without, each is taken once.
    weights: Sequence[float] | None = None
    draws: float = 1.0
    # New splices for each text drawn.
    splices: float = 0.0
    splicer: Splicer = glued
    # The fewest and most candidates in a crop; None trains on whole texts.
    crop: tuple[int, int] | None = None
    # The share of the crops taken anywhere in a text, and of those cut down to its machine part.
    anywhere: float = 0.0
    all_machine: float = 0.0
    # The share of the crops given a joint between two human texts.
    joints: float = 0.0
    mining: Mining | None = None
    # Gives crops their teacher's answers, once `untaught_epochs` have passed.
    teach: Callable[[list[Example], Random], list[Example]] | None = None
    untaught_epochs: int = 0

    def _crop(self, example: Example, rng: Random) -> Example:
        if self.all_machine and rng.random() < self.all_machine:
            example = example.crop(example.label, (*example.later, example.last)[0])
        if self.crop is None:
            return example
        method = crop_anywhere if self.anywhere and rng.random() < self.anywhere else crop_round_switch
        return method(example, rng, *self.crop)

    def _mine(self, mining: Mining, rng: Random) -> list[Example]:
        humans, machines = [], defaultdict(list)
        for number, (example, kinds) in enumerate(zip(self.examples, mining.kinds, strict=True)):
            if example.label == example.last:
                humans.append(number)
            for kind in kinds if example.label < example.last else ():
                machines[kind].append(example)
        if not humans:
            return []
        numbers = rng.choices(humans, self.weights and [self.weights[number] for number in humans], k=mining.crops)
        crops = [self._crop(self.examples[number], rng) for number in numbers]
        suspicion, hard = mining.suspicion(crops), []
        for rank in sorted(range(len(crops)), key=lambda n: -suspicion[n])[: math.ceil(_HARD_SHARE * len(crops))]:
            group, domain = mining.kinds[numbers[rank]]
            hard += [crops[rank]] * _HARD_REPEATS
            if partners := machines[group] or machines[domain]:
                hard.append(self._crop(rng.choice(partners), rng))
        return hard

    def draw(self, rng: Random, epoch: int) -> list[Example]:
        drawn = list(self.examples)
        if self.weights is not None:
            drawn = rng.choices(drawn, self.weights, k=math.ceil(self.draws * len(drawn)))
        drawn += self.splicer(drawn, round(self.splices * len(drawn)), rng)
        crops = [self._crop(example, rng) for example in drawn]
        for number in range(len(crops)) if self.joints else ():
            if rng.random() < self.joints:
                crops[number] = with_joint(crops[number], rng.choice(self.examples), rng)
        if self.mining and epoch:
            crops += self._mine(self.mining, rng)
        return self.teach(crops, rng) if self.teach and epoch >= self.untaught_epochs else crops
