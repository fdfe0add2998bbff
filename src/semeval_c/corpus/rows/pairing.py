"""Chooses the human *host* text that a machine passage is spliced into, where the source does not pair the two.

The host is of the passage's genre and grammatical person, and on the nearest subject by TF-IDF cosine similarity,
so that a change of topic or voice gives the passage away as little as possible.
"""

import re
from collections.abc import Iterator, Sequence
from typing import get_args

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from semeval_c.corpus.records import Genre, Record

_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me|myself)\b")
_QUOTED = re.compile(r'"[^"]{0,600}"')
# The share of words that are first-person pronouns: about one in a paragraph, so that one stray "I" does not count.
_FIRST_PERSON_SHARE = 0.008
# Models wrote few personal essays and no encyclopedia, so their essays serve those genres too.
_HOST_GENRES = {"essay": ("essay", "personal", "reference")}
# Added to every similarity, so that a host with no subject in common is chosen before another is used too often.
_MIN_SIMILARITY = 0.03
# Bounds the memory of the (passages, hosts) matrix of similarities.
_BATCH = 512


def is_first_person(record: Record) -> bool:
    """Return whether the writer says "I", and not only someone who is quoted."""
    return len(_FIRST_PERSON.findall(_QUOTED.sub("", record.text))) >= _FIRST_PERSON_SHARE * record.n_words


def pair_with_hosts(
    passages: Sequence[Record], hosts: Sequence[Record], other_person_weight: float = 0.001
) -> Iterator[tuple[Record, Record, Record]]:
    """Yield each passage with two hosts of different groups: the best, and a second for an all-human control text.

    A passage that shares a group with some hosts, as a model's imitation of a text does with that text, goes into the
    nearest of those. `other_person_weight` scales the score of a host that says "I" where the passage does not, or the
    other way round. A passage without two suitable hosts is left out.
    """
    if not passages or not hosts:
        return
    vectorizer = TfidfVectorizer(stop_words="english", sublinear_tf=True, dtype=np.float32)
    host_terms = vectorizer.fit_transform(host.text for host in hosts).T.tocsr()  # (terms, hosts)
    # Each of these arrays has shape (hosts,).
    genres = np.array([host.genre for host in hosts])
    groups = np.array([hash(host.group) for host in hosts])
    first_person = np.array([is_first_person(host) for host in hosts])
    uses = np.zeros(len(hosts))
    suitable = {genre: np.isin(genres, _HOST_GENRES.get(genre, genre)) for genre in get_args(Genre)}
    for start in range(0, len(passages), _BATCH):
        batch = passages[start : start + _BATCH]
        similarities = (vectorizer.transform(passage.text for passage in batch) @ host_terms).toarray()
        for passage, similarity in zip(batch, similarities, strict=True):
            person_weight = np.where(first_person == is_first_person(passage), 1, other_person_weight)
            # Rounded, so that the choice does not hang on a processor's last digits.
            similarity = similarity.round(3) + _MIN_SIMILARITY
            score = similarity * suitable[passage.genre] * person_weight / (1 + uses)
            same_group = groups == hash(passage.group)
            best = int((similarity * same_group if same_group.any() else score).argmax())
            score[groups == groups[best]] = 0
            second = int(score.argmax())
            if score[second] > 0:
                uses[[best, second]] += 1
                yield passage, hosts[best], hosts[second]
