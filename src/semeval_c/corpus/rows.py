"""A labelled row from its parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any

from semeval_c.corpus.aligning import Written, align
from semeval_c.corpus.mixing import Part, joined
from semeval_c.corpus.originals import Original, Version
from semeval_c.corpus.pieces import Piece
from semeval_c.text.document import Document

Row = dict[str, Any]
# Rows, each with the name of its file.
Filed = Iterator[tuple[str, Row]]


def labelled(parts: Sequence[Part], rng: Random) -> Row:
    """The text, label and spans of parts that are joined."""
    # Cleaning left one kind of dash. A model has to meet them all, from either author.
    dash = rng.choice((" - ", " – ", "—"))
    words, spans = joined(Part(" ".join(words).replace(" - ", dash).split(), machine) for words, machine in parts)
    return {"text": " ".join(words), "label": spans[0][0] if spans else len(words), "spans": spans}


def piece_row(parts: Sequence[Part], host: Piece, donor: Piece | None, rng: Random, **fields: Any) -> Row:
    """The row of a piece, alone or with passages of another."""
    machine = host if host.machine else donor if donor and donor.machine else None
    return {
        **labelled(parts, rng),
        "domain": host.kind.domain,
        "genre": host.kind.genre,
        "generator": machine.author if machine else "human",
        "group": host.group,
        "source": host.source,
        "made": "whole" if host.machine else "splice" if machine else "human",
        "real_joint": False,
        **({} if host.machine else {"author": host.author}),
        **({"passage_source": donor.source, "passage_group": donor.group} if donor else {}),
        **({"joined": True} if donor and not machine else {}),
        **(machine.fields if machine else {}),
        **fields,
    }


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
        return {
            **labelled(parts, self.rng),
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
