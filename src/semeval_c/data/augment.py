"""Rearrangements of labelled texts. They add no words, so a model trained on them stays `official`."""

from collections.abc import Sequence
from random import Random

from semeval_c.text.document import Document


def join(human: Sequence[str], machine: Sequence[str], like: Document) -> Document:
    """A labelled text of these words, in the group of `like`."""
    return Document(
        " ".join([*human, *machine]), like.id, len(human), {**like.fields, "group": like.group, "spans": None}
    )


def flatten(document: Document) -> Document:
    """The text with each run of whitespace made one space, and its label moved to match."""
    human, machine = document.words[: document.gold], document.words[document.gold :]
    return join(" ".join(human).split(), " ".join(machine).split(), document)


def resplice(documents: Sequence[Document], count: int, rng: Random) -> list[Document]:
    """New texts, each a human opening of one text and a machine part of another."""
    humans = [d for d in documents if d.gold > 0]
    machines = [d for d in documents if not d.all_human]
    if not humans or not machines:
        return []
    spliced = []
    for human, machine in zip(rng.choices(humans, k=count), rng.choices(machines, k=count), strict=True):
        # Half of the cuts stay where the source has them, because a real joint has marks of its own.
        end = rng.choice([human.gold, rng.randint(1, human.gold)])
        start = rng.choice([machine.gold, rng.randint(machine.gold, (machine.gold + machine.n_words - 1) // 2)])
        spliced.append(join(human.words[:end], machine.words[start:], human))
    return spliced
