"""Splitting the gold rows by the values of a field, for `--by`.

Two fields need not be in the file, because the text itself gives them: its `length`, and the boundary's `position`.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence

from semeval_c.errors import UsageError
from semeval_c.evaluation.answers import Gold
from semeval_c.text.document import Document

# The value of a row that lacks the field.
NONE = "(none)"
# Where the bins of `length` start, in words. They double, so that a few bins reach from a review to a long essay.
_LENGTH_BIN_STARTS = (0, 100, 200, 400, 800, 1600)
_NUMBER = re.compile(r"((?:^-)?[0-9]+(?:\.[0-9]+)?(?:e[-+][0-9]+$)?)")


def _length_bin(document: Document) -> str:
    start, *later_starts = _LENGTH_BIN_STARTS[bisect_right(_LENGTH_BIN_STARTS, document.n_words) - 1 :]
    return f"{start} to {later_starts[0] - 1} words" if later_starts else f"{start} words or more"


def _position_bin(document: Document) -> str:
    fifth = 5 * document.gold // document.n_words
    return "all human" if document.all_human else f"{20 * fifth}% to {20 * fifth + 20}%"


_DERIVED_FIELDS = {"length": _length_bin, "position": _position_bin}


def _natural_order(value: str) -> tuple[bool, list[str | float], str]:
    """Return a sort key by which numbers sort as numbers, also inside a name, and `NONE` comes last."""
    return value == NONE, [float(part) if n % 2 else part for n, part in enumerate(_NUMBER.split(value))], value


def indexes_by_value(values: Iterable[str]) -> dict[str, list[int]]:
    """Return the indexes at which each value occurs, in order of first appearance."""
    indexes = defaultdict(list)
    for index, value in enumerate(values):
        indexes[value].append(index)
    return dict(indexes)


def check_field(gold: Sequence[Gold], field: str) -> None:
    """Refuse a field of `--by` that no row has, and that the texts do not give."""
    if any(field in row.fields for row in gold):
        return
    if field not in _DERIVED_FIELDS:
        choices = ", ".join(name for name in dict.fromkeys([*gold[0].fields, *_DERIVED_FIELDS]) if name[:1] != "_")
        raise UsageError(f"--by {field}: no gold row has that field; choose from {choices}")
    if not any(row.document for row in gold):
        raise UsageError(f"--by {field} needs the texts, and the gold rows have none")


def split_by(gold: Sequence[Gold], field: str, all_gold: Sequence[Gold] = ()) -> dict[str, list[int]]:
    """Return each value of a field, in natural order, with the indexes of its rows.

    A field is derived from the texts only if no row has it, in `gold` or in the `all_gold` that it is a part of.
    """
    if field in _DERIVED_FIELDS and not any(field in row.fields for row in all_gold or gold):
        values = [_DERIVED_FIELDS[field](row.document) if row.document else NONE for row in gold]
    else:
        values = [NONE if row.fields.get(field) is None else str(row.fields[field]) for row in gold]
    indexes = indexes_by_value(values)
    return {value: indexes[value] for value in sorted(indexes, key=_natural_order)}
