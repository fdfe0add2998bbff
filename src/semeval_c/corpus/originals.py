"""What a reader gives: human originals, each with the machine texts that were made from it."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

TABLES = Path(__file__).with_name("tables")
# A source's files on this machine, by their paths in its repository.
Files = Mapping[str, Path]


def text_key(text: str) -> str:
    return hashlib.sha256(" ".join(text.split()).encode(errors="replace")).hexdigest()[:12]


@dataclass(frozen=True)
class Version:
    """A machine's text. It is cleaned only when it is drawn, as most of EvoBench never is."""

    text: str
    generator: str
    # A continuation opens with the original's words, a rewrite follows its course, and `prompted` shares its subject.
    kind: Literal["continuation", "rewrite", "prompted"]
    base_model: bool = False
    # False where a set's prompts all stop at a sentence end, which would teach that boundaries do.
    real_joint: bool = True
    # True where the publishers cut it so short that its last, broken sentence cannot be spared.
    cut_short: bool = False
    # The test file and the attack, if any, for a text that is scored whole.
    file: str | None = None
    variant: str | None = None
    # Where the publishers label sentences: each one, and whether it is a machine's.
    sentences: tuple[tuple[str, bool], ...] = ()


@dataclass(eq=False)
class Original:
    """A cleaned human text."""

    text: str
    domain: str
    # The chance that it goes to the test side, and the most versions of it that training takes.
    test_share: float = 0.0
    draws: int = 0
    # It may set a threshold, but never be trained on.
    calibrates: bool = False
    versions: list[Version] = field(default_factory=list)
    fields: dict[str, Any] = field(default_factory=dict)
    # The text as its source has it, where the rehearsal may open with it.
    published: str = ""

    @cached_property
    def key(self) -> str:
        return text_key(self.text)
