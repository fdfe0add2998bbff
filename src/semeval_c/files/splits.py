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

# The key in `Document.fields` under which `training/subjects.py` names a subject that several groups share.
SUBJECT = "_subject"


def evenly_spaced(items: Sequence[T], most: int) -> list[T]:
    """Return all of the items, or exactly `most` of them at even steps if there are more. A cap of 0 counts as 1."""
    count = min(max(most, 1), len(items))
    return [items[number * len(items) // count] for number in range(count)]


def group_key(document: Document) -> str:
    """Return a short name for a document's group that gives none of its text away."""
    return digest(document.group)[:12]


def subject_of(document: Document) -> str:
    """Return the name of a document's subject, or else of its group."""
    return document.fields.get(SUBJECT) or document.group


def _shuffled(names: Iterable[str], seed: int) -> list[str]:
    return sorted(set(names), key=lambda name: digest(name, seed))


def shuffled_groups(documents: Iterable[Document], seed: int = 0) -> list[str]:
    """Return the documents' groups in the order of their seeded hashes."""
    return _shuffled((document.group for document in documents), seed)


def hold_out(documents: Sequence[Document], share: float) -> tuple[list[Document], list[Document]]:
    """Return the documents to train on, and the held-out ones: `share` of the subjects, but never all of them."""
    subjects = _shuffled(map(subject_of, documents), seed=0)
    held_out_subjects = set(subjects[: min(math.ceil(share * len(subjects)), len(subjects) - 1)])
    train = [document for document in documents if subject_of(document) not in held_out_subjects]
    held_out = [document for document in documents if subject_of(document) in held_out_subjects]
    return train, held_out


def _ranks(names: Sequence[str], seed: int) -> list[int]:
    rank = {name: rank for rank, name in enumerate(_shuffled(names, seed))}
    return [rank[name] for name in names]


def group_ranks(documents: Sequence[Document], seed: int = 0) -> list[int]:
    """Return the place of each document's group among the shuffled groups."""
    return _ranks([document.group for document in documents], seed)


def fold_numbers(documents: Sequence[Document], n_folds: int, seed: int = 0) -> list[int]:
    """Return the fold in which each document is tested. The texts of one subject share a fold."""
    return [rank % n_folds for rank in _ranks([subject_of(document) for document in documents], seed)]
