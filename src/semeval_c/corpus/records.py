"""Defines `Record`, the one type that every source's reader returns and that all rows are made from.

A *paired* source publishes human originals with models' versions of each. An *unpaired* source publishes texts that
are each all by one author, human or model, and the build pairs those itself.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from semeval_c.text.document import Document

TABLES = Path(__file__).with_name("tables")
# A source's files on this machine, by their paths in its repository.
Files = Mapping[str, Path]
Genre = Literal["essay", "personal", "fiction", "news", "academic", "review", "reference", "other"]
# A continuation opens with the original's words, a rewrite follows its course, and `prompted` shares its subject.
Relation = Literal["continuation", "rewrite", "prompted"]


class Domain(NamedTuple):
    """A type of writing: its name in plain words, which a report may quote, and the genre that training balances by."""

    name: str
    genre: Genre
    # Polished contemporary prose, which detectors most often mistake for a machine's. It has its own held-out files.
    polished: bool = False


# The paired sources' test files are named after these keys.
DOMAINS = {
    "abstracts": Domain("scientific abstracts", "academic"),
    "admission": Domain("admission essays", "personal", polished=True),
    "alta": Domain("news articles", "news"),
    "edited": Domain("published prose", "other"),
    "edited-essays": Domain("edited essays", "essay"),
    "edited-news": Domain("edited news features", "news"),
    "essays": Domain("essays", "essay"),
    "everyday": Domain("everyday writing", "other"),
    "exams": Domain("exam essays", "essay"),
    "fiction": Domain("fiction", "fiction"),
    "learners": Domain("learners' essays", "essay"),
    "literary": Domain("literary fiction", "fiction", polished=True),
    "mixed": Domain("mixed prose", "other"),
    "news": Domain("news articles", "news"),
    "papers": Domain("scientific papers", "academic"),
    "peer-reviews": Domain("peer reviews", "academic"),
    "personal": Domain("personal essays", "personal"),
    "polished": Domain("polished prose", "other", polished=True),
    "reflective": Domain("reflective essays", "personal", polished=True),
    "reviews": Domain("customer reviews", "review"),
    "speeches": Domain("speeches", "essay"),
    "stories": Domain("online stories", "fiction"),
    "students": Domain("student essays", "essay"),
    "summaries": Domain("plot summaries", "essay"),
    "textbooks": Domain("textbooks", "essay"),
    "wiki": Domain("encyclopedia articles", "reference"),
}


def text_key(text: str) -> str:
    """Return 12 hex digits of a text's SHA-256, which do not depend on its whitespace."""
    return hashlib.sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:12]


# The rows of one record are made one after another, so a few texts' sentence splits are all that is worth keeping.
_parse = lru_cache(maxsize=8)(Document)


@dataclass(frozen=True)
class Version:
    """A model's version of a record, as published. It is cleaned only when drawn, as most of EvoBench never is."""

    text: str
    # The model's name.
    author: str
    relation: Relation
    # Copied to its rows: `base_model` if the model has no chat tuning, and the `variant` of an attack.
    fields: Mapping[str, Any] = field(default_factory=dict)
    # Whether training may learn from the words at its boundary. It is a field of the rows. False where a source's
    # prompts all stop at a sentence end, which would teach that boundaries do.
    real_joint: bool = True
    # True where the publishers cut it so short that its last, broken sentence cannot be spared.
    cut_short: bool = False
    # The test file, for a version that is scored whole.
    file: str | None = None
    # Where the publishers label sentences: each one, and whether it is machine-written.
    sentences: tuple[tuple[str, bool], ...] = ()


@dataclass(eq=False)
class Record:
    """A cleaned text by one author, with any versions that models made of it."""

    text: str
    # A key of `DOMAINS`.
    domain: str = ""
    # A person, or if `machine`, a model. If it is empty, a row has no `author`.
    author: str = ""
    machine: bool = False
    # What a split keeps together: a person's work, or the prompt that models answered. By default, this text alone.
    group: str = ""
    split: str = "train"
    # In a paired source, `split.py` draws the group and the split. These are the chance of the test split, and
    # whether a text that misses it goes to calibration, so that it is never trained on.
    test_share: float = 0.0
    calibrates: bool = False
    versions: list[Version] = field(default_factory=list)
    # The most rows that training makes from its versions.
    draws: int = 0
    # Copied to its rows.
    fields: Mapping[str, Any] = field(default_factory=dict)
    # The source's name, which `Source.read` sets.
    source: str = ""
    # Its name within the source, such as its file's path, by which `tables/twins.jsonl` refers to it.
    name: str = ""
    # The text before cleaning, where a proxy test set may open with it.
    published: str = ""

    @cached_property
    def key(self) -> str:
        """The hash that identifies its text, and seeds the random draws of its rows."""
        return text_key(self.text)

    @property
    def document(self) -> Document:
        return _parse(self.text)

    @property
    def genre(self) -> Genre:
        return DOMAINS[self.domain].genre

    @property
    def polished(self) -> bool:
        return DOMAINS[self.domain].polished

    @property
    def n_words(self) -> int:
        return self.text.count(" ") + 1
