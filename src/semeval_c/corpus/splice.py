"""Labelled mixed texts from human and machine ones, with their sources on record."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Literal

from semeval_c.errors import DataError
from semeval_c.files.jsonl import id_key
from semeval_c.text.document import Document

Cut = Literal["word", "sentence"]


def human_part(document: Document) -> int:
    """How many words of a text given as human are: all of them, unless its label says fewer."""
    return document.n_words if document.label is None else document.label


def choose_cut(document: Document, low: int, high: int, cut: Cut, rng: Random) -> int:
    """A word from `low` to `high`; for `sentence`, one that starts a sentence, where any does."""
    starts = [word for word in document.sentence_starts if low <= word <= high] if cut == "sentence" else []
    return rng.choice(starts) if starts else rng.randint(low, high)


def _partners(humans: Sequence[Document], machines: Sequence[Document], rng: Random) -> dict[str, list[Document]]:
    """The machine texts that each human group may be joined with.

    A machine group goes to one human group only: that of the same name, or else one that has none. So a
    split by the new texts' groups keeps every source on one side.
    """
    by_group: dict[str, list[Document]] = {}
    for machine in machines:
        by_group.setdefault(machine.group, []).append(machine)
    groups = list(dict.fromkeys(human.group for human in humans))
    partners = {group: by_group.pop(group) for group in groups if group in by_group}
    spare = rng.sample(list(by_group.values()), len(by_group))
    return partners | dict(zip([group for group in groups if group not in partners], spare, strict=False))


def splice(
    humans: Sequence[Document], machines: Sequence[Document], *, copies: int, cut: Cut, seed: int
) -> Iterator[Document]:
    """`copies` texts for each human text that gets a partner. A labelled source gives only its author's part."""
    rng = Random(seed)
    humans = [d for d in humans if human_part(d) > 0 and d.text.strip()]
    machines = [d for d in machines if d.label != d.n_words and d.text.strip()]
    if not humans or not machines:
        raise DataError(f"no {'machine' if humans else 'human'} text to splice: each is empty, or labelled otherwise")
    partners = _partners(humans, machines, rng)
    for human in (human for human in humans if human.group in partners):
        for copy in range(copies):
            machine = rng.choice(partners[human.group])
            first, length = machine.label or 0, human_part(human)
            end = choose_cut(human, max(length // 10, 1), max(length * 7 // 10, 1), cut, rng)
            start = choose_cut(machine, first, (first + machine.n_words - 1) // 2, cut, rng)
            fields = {
                **{name: human.fields[name] for name in ("domain", "topic") if name in human.fields},
                **{name: machine.fields[name] for name in ("generator",) if name in machine.fields},
                "group": human.group,
                "sources": {"human": human.id, "machine": machine.id, "machine_group": machine.group},
            }
            text = " ".join(human.words[:end] + machine.words[start:])
            yield Document(text, f"splice-{id_key(human.id)}-{copy}", end, fields)
