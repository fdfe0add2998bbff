"""The continuations that a model wrote for this project. The package holds them without their human openings."""

from functools import cache

from semeval_c.corpus.originals import TABLES, Version, text_key
from semeval_c.files.jsonl import read_objects


@cache
def _by_original() -> dict[str, list[tuple[int, str]]]:
    found: dict[str, list[tuple[int, str]]] = {}
    for row in read_objects(TABLES / "continuations.jsonl"):
        found.setdefault(row.values["original"], []).append((row.values["after"], row.values["continuation"]))
    return found


def continuations_of(published: str) -> list[Version]:
    """`published` is a human text as its source has it, so a change to the cleaning loses none of them."""
    return [
        Version(" ".join([*published.split()[:after], continuation]), "claude", "continuation")
        for after, continuation in _by_original().get(text_key(published), [])
    ]
