"""What the readers of unpaired sets give: texts by one author, which are paired with others only as rows are made."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from random import Random
from typing import Any, Literal, NamedTuple

from semeval_c.corpus.originals import Version

Genre = Literal["essay", "personal", "fiction", "news", "academic", "review", "reference", "other"]

_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me|myself)\b")
_QUOTED = re.compile(r'"[^"]{0,600}"')
_FIRST_PERSON_SHARE = 0.008


class Kind(NamedTuple):
    """A kind of writing: its name in plain words, which a page may quote, and the genre that training balances by."""

    domain: str
    genre: Genre


PERSONAL = Kind("personal essays", "personal")
ESSAYS = Kind("essays", "essay")
STUDENTS = Kind("student essays", "essay")
FICTION = Kind("fiction", "fiction")
NEWS = Kind("news articles", "news")
ABSTRACTS = Kind("scientific abstracts", "academic")
PEER_REVIEWS = Kind("peer reviews", "academic")
WIKIPEDIA = Kind("encyclopedia articles", "reference")

# By the names that the paired sets' test files have.
KINDS = {
    "abstracts": ABSTRACTS,
    "edited": Kind("published prose", "other"),
    "edited-news": Kind("edited news features", "news"),
    "everyday": Kind("everyday writing", "other"),
    "mixed": Kind("mixed prose", "other"),
    "news": NEWS,
    "reviews": Kind("customer reviews", "review"),
    "stories": Kind("online stories", "fiction"),
    "students": STUDENTS,
    "wiki": WIKIPEDIA,
}


@dataclass(frozen=True, eq=False)
class Piece:
    """A cleaned text, all by a person or all by a machine."""

    text: str
    kind: Kind
    # What a split keeps together: a person's piece, or the prompt that models answered.
    group: str
    # A person, or if `machine`, a model.
    author: str
    machine: bool = False
    side: str = "train"
    # Set by the build.
    source: str = ""
    # The file that it is in, where it has that file to itself.
    path: str | None = None
    continuations: tuple[Version, ...] = ()
    fields: Mapping[str, Any] = field(default_factory=dict)

    @property
    def n_words(self) -> int:
        return self.text.count(" ") + 1


def draw_side(name: str, test: float, calibration: float) -> str:
    """The side of an author or a prompt. It depends on the name alone."""
    draw = Random(name).random()
    return "test" if draw < test else "calibration" if draw < test + calibration else "train"


def first_person(text: str) -> bool:
    """Whether the writer says "I", and not only someone who is quoted."""
    return len(_FIRST_PERSON.findall(_QUOTED.sub("", text))) >= _FIRST_PERSON_SHARE * (text.count(" ") + 1)
