"""Pairing rewrites with their originals, where a list has lost some of its rows."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

_MIN_LIKENESS, _MIN_LEAD = 0.1, 1.5


def matches(humans: Sequence[str], rewrites: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Each rewrite whose words and word pairs point clearly to one human text, with that text's index."""
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    originals = vectorizer.fit_transform(humans)
    for rewrite, row in zip(rewrites, vectorizer.transform(rewrites) @ originals.T, strict=True):
        likeness = row.toarray()[0]
        best = int(likeness.argmax())
        if likeness[best] >= max(_MIN_LIKENESS, _MIN_LEAD * np.delete(likeness, best).max(initial=0)):
            yield best, rewrite
