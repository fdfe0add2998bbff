"""Choosing the human text that a machine's passage is set into: of its genre and person, and on the nearest subject."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from semeval_c.corpus.pieces import Piece, first_person

# Models wrote few personal essays and no encyclopedia, so their essays serve those genres too.
_HOST_GENRES = {"essay": ("essay", "personal", "reference")}
# Added to every likeness, so that a text with no subject in common is used before another is worn out.
_LEAST_LIKENESS = 0.03
_BATCH = 512


def pairings(
    passages: Sequence[Piece], hosts: Sequence[Piece], other_person: float = 0.001
) -> Iterator[tuple[Piece, Piece, Piece]]:
    """Each passage with two hosts from different pieces: its own, and one for the all-human twin of that text.

    `other_person` weighs a host that says "I" where the passage does not, or the other way round.
    A passage for which there are no two is left out.
    """
    if not passages or not hosts:
        return
    vectorizer = TfidfVectorizer(stop_words="english", sublinear_tf=True, dtype=np.float32)
    subjects = vectorizer.fit_transform(host.text for host in hosts).T.tocsr()
    genres, groups = np.array([host.kind.genre for host in hosts]), np.array([hash(host.group) for host in hosts])
    persons, uses = np.array([first_person(host.text) for host in hosts]), np.zeros(len(hosts))
    suits = {genre: np.isin(genres, _HOST_GENRES.get(genre, genre)) for genre in {each.kind.genre for each in passages}}
    for start in range(0, len(passages), _BATCH):
        batch = passages[start : start + _BATCH]
        likenesses = (vectorizer.transform(each.text for each in batch) @ subjects).toarray()
        for passage, likeness in zip(batch, likenesses, strict=True):
            person = np.where(persons == first_person(passage.text), 1, other_person)
            # Rounded, so that the choice does not hang on a machine's last digits.
            fit = (likeness.round(3) + _LEAST_LIKENESS) * suits[passage.kind.genre] * person / (1 + uses)
            first = int(fit.argmax())
            fit[groups == groups[first]] = 0
            if fit[second := int(fit.argmax())]:
                uses[[first, second]] += 1
                yield passage, hosts[first], hosts[second]
