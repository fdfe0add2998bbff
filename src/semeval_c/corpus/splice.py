"""Pairing the user's human and machine texts for `splice`, with their sources on record."""

from collections.abc import Iterator, Sequence
from random import Random

from semeval_c.corpus.mixing import Cut, ending, human_part, joined, opening
from semeval_c.errors import DataError
from semeval_c.files.jsonl import id_key
from semeval_c.text.document import Document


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
            words, ((label, _),) = joined([opening(human, cut, rng), ending(machine, cut, rng)])
            fields = {
                **{name: human.fields[name] for name in ("domain", "topic") if name in human.fields},
                **{name: machine.fields[name] for name in ("generator",) if name in machine.fields},
                "group": human.group,
                "sources": {"human": human.id, "machine": machine.id, "machine_group": machine.group},
            }
            yield Document(" ".join(words), f"splice-{id_key(human.id)}-{copy}", label, fields)
