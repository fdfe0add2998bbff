"""Runs `semeval-c splice`: makes labelled texts from the opening of a human text and the end of a machine text.

The user gives both sets of texts. The cuts are random, and each new text records which two it was made from.
"""

from collections.abc import Iterator, Sequence
from random import Random

from semeval_c.corpus.mixing import Cut, count_human_words, ending, opening
from semeval_c.errors import DataError
from semeval_c.files.jsonl import id_key
from semeval_c.text.augment import concatenate
from semeval_c.text.document import Document


def _partners(humans: Sequence[Document], machines: Sequence[Document], rng: Random) -> dict[str, list[Document]]:
    """Return the machine texts that each human group may be joined with.

    A machine group goes to one human group only: that of the same name, or else one that has none. So a
    split by the new texts' groups keeps every source in one split.
    """
    by_group: dict[str, list[Document]] = {}
    for machine in machines:
        by_group.setdefault(machine.group, []).append(machine)
    groups = list(dict.fromkeys(human.group for human in humans))
    partners = {group: by_group.pop(group) for group in groups if group in by_group}
    spare = rng.sample(list(by_group.values()), len(by_group))
    unmatched = [group for group in groups if group not in partners]
    return partners | dict(zip(unmatched, spare, strict=False))


def splice(
    humans: Sequence[Document], machines: Sequence[Document], *, copies: int, cut: Cut, seed: int
) -> Iterator[Document]:
    """Yield `copies` texts for each human text that gets a partner. A labelled source gives one author's words."""
    rng = Random(seed)
    humans = [human for human in humans if count_human_words(human) > 0 and human.text.strip()]
    machines = [machine for machine in machines if machine.label != machine.n_words and machine.text.strip()]
    if not humans or not machines:
        raise DataError(f"no {'machine' if humans else 'human'} text to splice: each is empty, or labelled otherwise")
    partners = _partners(humans, machines, rng)
    for human in (human for human in humans if human.group in partners):
        for copy in range(copies):
            machine = rng.choice(partners[human.group])
            words, spans = concatenate([opening(human, cut, rng), ending(machine, cut, rng)])
            fields = {name: human.fields[name] for name in ("domain", "topic") if name in human.fields}
            if "generator" in machine.fields:
                fields["generator"] = machine.fields["generator"]
            fields["group"] = human.group
            fields["sources"] = {"human": human.id, "machine": machine.id, "machine_group": machine.group}
            yield Document(" ".join(words), f"splice-{id_key(human.id)}-{copy}", spans[0][0], fields)
