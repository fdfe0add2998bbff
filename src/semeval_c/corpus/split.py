"""One split for all the sets, by human source.

The sets hold copies of each other's texts, so a text's side can depend on a set that is absent from a build.
`tables/ties.txt` therefore records the group and side of each text that has a copy in another set.
"""

from collections.abc import Mapping, Sequence
from random import Random
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from semeval_c.corpus.aligning import spellings
from semeval_c.corpus.originals import TABLES, Original

TIES = TABLES / "ties.txt"
# Where copies disagree, the earlier side wins.
SIDES = ("test", "calibration", "train")
CALIBRATION_SHARE = 0.06
_RUN_WORDS = 8
# Fewer shared runs than both of these are a quotation: students on one prompt quote the same article.
_SHARED_RUNS, _SHARED_SHARE = 60, 0.2
# Stories on one prompt open with it, and it is all the human text that their continuations have.
_OPENING_WORDS = 12


class Place(NamedTuple):
    group: str
    side: str


def _runs(text: str) -> np.ndarray:
    """A hash of each run of words, then one of the opening. Only their equality is used, so any process agrees."""
    words = [word for word in spellings(text) if word]
    runs = set(map(hash, zip(*(words[skip:] for skip in range(_RUN_WORDS)), strict=False)))
    return np.array([*runs, hash(" ".join(words[:_OPENING_WORDS]))], dtype=np.int64)


def clusters(texts: Sequence[str]) -> list[list[int]]:
    """The indexes of the texts that are copies of one source, directly or through others."""
    hashes = [_runs(text) for text in texts]
    sizes = np.array([len(each) for each in hashes])
    _, columns = np.unique(np.concatenate(hashes), return_inverse=True)
    ends = np.cumsum(sizes)
    weights = np.ones(len(columns), dtype=np.int32)
    weights[ends - 1] = _SHARED_RUNS  # A shared opening is enough alone.
    holds = sparse.csr_matrix((weights, columns, np.append(0, ends)))
    shared = (holds @ holds.T).tocoo()
    linked = shared.data >= np.minimum(_SHARED_RUNS, _SHARED_SHARE * np.minimum(sizes[shared.row], sizes[shared.col]))
    links = sparse.coo_matrix((shared.data[linked], (shared.row[linked], shared.col[linked])), shape=shared.shape)
    found: dict[int, list[int]] = {}
    for index, cluster in enumerate(connected_components(links, directed=False)[1]):
        found.setdefault(cluster, []).append(index)
    return list(found.values())


def _draw_place(copies: Sequence[Original]) -> Place:
    group = min(original.key for original in copies)
    rng = Random(group)
    if rng.random() < max(original.test_share for original in copies):
        return Place(group, "test")
    calibrates = rng.random() < CALIBRATION_SHARE or any(original.calibrates for original in copies)
    return Place(group, "calibration" if calibrates else "train")


def split(originals: Sequence[Original], ties: Mapping[str, Place]) -> dict[str, Place]:
    """The place of each original, by its key."""
    places: dict[str, Place] = {}
    for cluster in clusters([original.text for original in originals]):
        copies = [originals[index] for index in cluster]
        tied = [ties[original.key] for original in copies if original.key in ties]
        # A copy that the table lacks comes from a newer set, whose own claim to the test side must hold too.
        if len(tied) < len(copies):
            tied.append(_draw_place(copies))
        place = min(tied, key=lambda place: (SIDES.index(place.side), place.group))
        places |= {original.key: place for original in copies}
    return places


def read_ties() -> dict[str, Place]:
    """A line a group: its side, then its keys, of which the first names it. `tests/write_ties.py` writes them."""
    lines = map(str.split, TIES.read_text().splitlines())
    return {key: Place(keys[0], side) for side, *keys in lines for key in keys}
