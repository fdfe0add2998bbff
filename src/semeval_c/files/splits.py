"""Splits that keep each group on one side."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

from semeval_c.files.writing import digest
from semeval_c.text.document import Document

T = TypeVar("T")


def thinned(items: Sequence[T], most: int) -> list[T]:
    """At most `most` of them, at even steps."""
    return list(items[:: len(items) // max(most, 1) + 1])


def group_key(document: Document) -> str:
    """A short name for a document's group that gives none of its text away."""
    return digest(document.group)[:12]


def shuffled_groups(documents: Iterable[Document], seed: int = 0) -> list[str]:
    """The groups in a random order that depends on neither the rows' order nor the other groups."""
    return sorted({document.group for document in documents}, key=lambda group: digest(group, seed))


def hold_out(documents: Sequence[Document], share: float) -> tuple[list[Document], list[Document]]:
    """The documents to train on, and those of `share` of the groups. One group at least is trained on."""
    groups = shuffled_groups(documents)
    held = set(groups[: min(math.ceil(share * len(groups)), len(groups) - 1)])
    return [d for d in documents if d.group not in held], [d for d in documents if d.group in held]


def group_ranks(documents: Sequence[Document], seed: int = 0) -> list[int]:
    """The place of each document's group among the shuffled groups."""
    rank = {group: rank for rank, group in enumerate(shuffled_groups(documents, seed))}
    return [rank[document.group] for document in documents]


def fold_numbers(documents: Sequence[Document], n_folds: int, seed: int = 0) -> list[int]:
    """The fold in which each document is tested."""
    return [rank % n_folds for rank in group_ranks(documents, seed)]
