"""The rows of each value of a field, for `--by`."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence

from semeval_c.errors import UsageError
from semeval_c.evaluation.answers import Gold
from semeval_c.text.document import Document

NONE = "(none)"
_LENGTHS = (0, 100, 200, 400, 800, 1600)
_NUMBER = re.compile(r"((?:^-)?[0-9]+(?:\.[0-9]+)?(?:e[-+][0-9]+$)?)")


def _length(document: Document) -> str:
    low, *higher = _LENGTHS[bisect_right(_LENGTHS, document.n_words) - 1 :]
    return f"{low} to {higher[0] - 1} words" if higher else f"{low} words or more"


def _position(document: Document) -> str:
    fifth = 5 * document.gold // document.n_words
    return "all human" if document.all_human else f"{20 * fifth}% to {20 * fifth + 20}%"


# What a text itself says, where no row has a field of that name.
DERIVED = {"length": _length, "position": _position}


def _order(value: str) -> tuple[bool, list[str | float]]:
    """Numbers sort as numbers, also inside a name."""
    return value == NONE, [float(part) if n % 2 else part for n, part in enumerate(_NUMBER.split(value))]


def by_field(gold: Sequence[Gold], name: str) -> dict[str, list[int]]:
    return _grouped([NONE if row.fields.get(name) is None else str(row.fields[name]) for row in gold])


def _grouped(values: Sequence[str]) -> dict[str, list[int]]:
    numbers = defaultdict(list)
    for number, value in enumerate(values):
        numbers[value].append(number)
    return {value: numbers[value] for value in sorted(sorted(numbers), key=_order)}


def subsets(gold: Sequence[Gold], by: str) -> dict[str, list[int]]:
    """Each value, in order, with the numbers of its rows."""
    if any(by in row.fields for row in gold):
        return by_field(gold, by)
    if by not in DERIVED:
        choices = ", ".join(name for name in dict.fromkeys([*gold[0].fields, *DERIVED]) if name[:1] != "_")
        raise UsageError(f"--by {by}: no gold row has that field; choose from {choices}")
    if not any(row.document for row in gold):
        raise UsageError(f"--by {by} needs the texts, and the gold rows have none")
    return _grouped([DERIVED[by](row.document) if row.document else NONE for row in gold])
