"""Rearrangements of labelled texts. They add no words, so a model trained on them stays `official`."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random
from string import ascii_lowercase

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


def with_typos(document: Document, rng: Random) -> Document:
    """The text with a letter dropped, doubled, swapped or mistyped in some of its words. Its labels hold."""
    words, share = list(document.words), rng.uniform(0.03, 0.2)
    for number, word in enumerate(words):
        if len(word) > 3 and word.isalpha() and rng.random() < share:
            at = rng.randrange(len(word) - 1)
            first, second = word[at], word[at + 1]
            slip = rng.choice([second, first * 2 + second, second + first, rng.choice(ascii_lowercase) + second])
            words[number] = word[:at] + slip + word[at + 2 :]
    return replace(document, text=" ".join(words), fields={**document.fields, "group": document.group})
