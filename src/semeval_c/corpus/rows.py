"""A labelled row from its parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from random import Random
from typing import Any

from semeval_c.corpus.aligning import Written, align
from semeval_c.corpus.mixing import Part
from semeval_c.corpus.originals import Original, Version
from semeval_c.text.document import Document

Row = dict[str, Any]


def _with_dashes(parts: Sequence[Part], dash: str) -> list[tuple[str, bool]]:
    """Each word and whether it is a machine's. An em dash is set close, unless that would join two authors' words."""
    words: list[tuple[str, bool]] = []
    for part in parts:
        text = " ".join(part.words).replace(" - ", dash)
        words += [(word, part.machine) for word in text.split()]
    return words


@dataclass
class Maker:
    """Makes the rows of one original. Its draws depend on nothing else, so other sources do not change them."""

    original: Original
    source: str
    group: str

    @cached_property
    def human(self) -> Document:
        return Document(self.original.text)

    @cached_property
    def rng(self) -> Random:
        return Random(f"{self.source} {self.original.key}")

    def written(self) -> Iterator[Written]:
        """The usable versions, in a random order."""
        for version in self.rng.sample(self.original.versions, len(self.original.versions)):
            if found := align(self.human, version):
                yield found

    def row(
        self, parts: Sequence[Part], made: str, version: Version | None = None, real_joint: bool = False, **fields: Any
    ) -> Row:
        # Cleaning left one kind of dash. A model has to meet them all, from either author.
        words = _with_dashes(parts, self.rng.choice((" - ", " – ", "—")))
        spans, start = [], 0
        for machine, run in groupby(words, key=lambda word: word[1]):
            end = start + len(list(run))
            if machine:
                spans.append([start, end])
            start = end
        return {
            "text": " ".join(word for word, _ in words),
            "label": spans[0][0] if spans else len(words),
            "spans": spans,
            "domain": self.original.domain,
            "generator": version.generator if version else "human",
            "group": self.group,
            "source": self.source,
            "made": made,
            "real_joint": real_joint,
            **({"base_model": True} if version and version.base_model else {}),
            **self.original.fields,
            **fields,
        }
