"""Grouped splits: hold-out and k-fold, in which texts that share a human source are never parted.

This is what scikit-learn calls `GroupShuffleSplit` and `GroupKFold`. Here the groups are shuffled by a seeded hash of
their names, so their order depends neither on the order of the rows nor on which other groups are present.
"""

import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

from semeval_c.files.writing import digest
from semeval_c.text.document import Document

T = TypeVar("T")


def evenly_spaced(items: Sequence[T], most: int) -> list[T]:
    """Return all of the items, or exactly `most` of them at even steps if there are more. A cap of 0 counts as 1."""
    count = min(max(most, 1), len(items))
    return [items[number * len(items) // count] for number in range(count)]


def group_key(document: Document) -> str:
    """Return a short name for a document's group that gives none of its text away."""
    return digest(document.group)[:12]


def shuffled_groups(documents: Iterable[Document], seed: int = 0) -> list[str]:
    """Return the documents' groups in the order of their seeded hashes."""
    return sorted({document.group for document in documents}, key=lambda group: digest(group, seed))


def hold_out(documents: Sequence[Document], share: float) -> tuple[list[Document], list[Document]]:
    """Return the documents to train on, and the held-out ones: `share` of the groups, but never all of them."""
    groups = shuffled_groups(documents)
    held_out_groups = set(groups[: min(math.ceil(share * len(groups)), len(groups) - 1)])
    train = [document for document in documents if document.group not in held_out_groups]
    held_out = [document for document in documents if document.group in held_out_groups]
    return train, held_out


def group_ranks(documents: Sequence[Document], seed: int = 0) -> list[int]:
    """Return the place of each document's group among the shuffled groups."""
    rank = {group: rank for rank, group in enumerate(shuffled_groups(documents, seed))}
    return [rank[document.group] for document in documents]


def fold_numbers(documents: Sequence[Document], n_folds: int, seed: int = 0) -> list[int]:
    """Return the fold in which each document is tested."""
    return [rank % n_folds for rank in group_ranks(documents, seed)]
