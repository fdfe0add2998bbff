"""Assigns the corpus's texts to the train, calibration and test splits, so that copies of a text stay together.

The paired sources hold copies of each other's texts, which are found by near-duplicate detection: texts that share
enough word 8-grams are linked, and each connected component is one group. A text's split can thus depend on a source
that is absent from a build, so `tables/ties.txt` records the group and split of each text that two sources share.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from semeval_c.corpus.aligning import normalized_words
from semeval_c.corpus.records import TABLES, Record

TIES = TABLES / "ties.txt"
# Where copies disagree, the earlier split wins.
SPLITS = ("test", "calibration", "train")
# Calibration's share of the groups outside the test split. It gives over a thousand human rows, and training the rest.
CALIBRATION_SHARE = 0.06
_NGRAM_WORDS = 8
# Two texts are copies if they share this many n-grams, or this fraction of the shorter one's. Less is a quotation:
# students on one prompt quote the same article.
_SHARED_NGRAMS = 60
_SHARED_FRACTION = 0.2
# Texts that open with this many equal words are copies too. Stories on one prompt open with it, and it is all the human
# text that their continuations have.
_OPENING_WORDS = 12


class Assignment(NamedTuple):
    """A text's group of copies, named by the least of their keys, and that group's split."""

    group: str
    split: str


def draw_split(name: str, test: float, calibration: float) -> str:
    """Return the split of an unpaired source's author or prompt, with these chances. It depends on the name alone."""
    draw = Random(name).random()
    if draw < test:
        return "test"
    return "calibration" if draw < test + calibration else "train"


def _ngram_hashes(text: str) -> np.ndarray:
    """Return a hash of each distinct n-gram, and last, one of the text's opening words."""
    # Python salts `hash` differently in each process. The hashes are only tested for equality, so no result changes.
    words = [word for word in normalized_words(text) if word]
    ngrams = set(map(hash, zip(*(words[skip:] for skip in range(_NGRAM_WORDS)), strict=False)))
    return np.array([*ngrams, hash(" ".join(words[:_OPENING_WORDS]))], dtype=np.int64)


def find_copies(texts: Sequence[str]) -> list[list[int]]:
    """Return the indexes of the texts in each group of copies, linked directly or through other texts."""
    hashes = [_ngram_hashes(text) for text in texts]
    sizes = np.array([len(text_hashes) for text_hashes in hashes])
    _, columns = np.unique(np.concatenate(hashes), return_inverse=True)
    ends = np.cumsum(sizes)
    weights = np.ones(len(columns), dtype=np.int32)
    weights[ends - 1] = _SHARED_NGRAMS  # A shared opening is enough alone.
    incidence = sparse.csr_matrix((weights, columns, np.append(0, ends)))  # (texts, distinct hashes)
    shared = (incidence @ incidence.T).tocoo()  # (texts, texts)
    needed = np.minimum(_SHARED_NGRAMS, _SHARED_FRACTION * np.minimum(sizes[shared.row], sizes[shared.col]))
    linked = shared.data >= needed
    links = sparse.coo_matrix((shared.data[linked], (shared.row[linked], shared.col[linked])), shape=shared.shape)
    components: dict[int, list[int]] = {}
    for index, component in enumerate(connected_components(links, directed=False)[1]):
        components.setdefault(component, []).append(index)
    return list(components.values())


def _draw_assignment(copies: Sequence[Record]) -> Assignment:
    """Draw a group's split, seeded by its name. The copy with the strongest claim to be held out decides."""
    group = min(record.key for record in copies)
    rng = Random(group)
    if rng.random() < max(record.test_share for record in copies):
        return Assignment(group, "test")
    calibrates = rng.random() < CALIBRATION_SHARE or any(record.calibrates for record in copies)
    return Assignment(group, "calibration" if calibrates else "train")


def assign_splits(records: Sequence[Record], ties: Mapping[str, Assignment]) -> list[Record]:
    """Return the paired sources' records, in order, with their `group` and `split` set."""
    if not records:
        return []
    chosen: dict[str, Assignment] = {}
    for indexes in find_copies([record.text for record in records]):
        copies = [records[index] for index in indexes]
        claims = [ties[record.key] for record in copies if record.key in ties]
        # A copy that the table lacks comes from a newer source, whose claim to the test split must hold too.
        if len(claims) < len(copies):
            claims.append(_draw_assignment(copies))
        strongest = min(claims, key=lambda claim: (SPLITS.index(claim.split), claim.group))
        chosen |= {record.key: strongest for record in copies}
    return [replace(record, **chosen[record.key]._asdict()) for record in records]


def read_ties() -> dict[str, Assignment]:
    """Return the recorded assignments, by text key. `tests/write_ties.py` writes the table.

    Each line is a group: its split, then its texts' keys, of which the first names it.
    """
    lines = map(str.split, TIES.read_text().splitlines())
    return {key: Assignment(keys[0], split) for split, *keys in lines for key in keys}
