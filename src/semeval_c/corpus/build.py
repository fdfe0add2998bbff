"""Runs `semeval-c corpus`: fetches and reads the public sources, and writes the labelled files and `corpus.json`.

`pipeline.py` makes the rows. A source that cannot be fetched is left out and named, and the others are still written.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from semeval_c.corpus.fetch import GITHUB, check_mirror, fetch
from semeval_c.corpus.pipeline import make_files
from semeval_c.corpus.rows.labelling import CorpusRow
from semeval_c.corpus.sources import SOURCES, Source
from semeval_c.corpus.split import read_ties
from semeval_c.errors import SetupError, UsageError
from semeval_c.files.jsonl import write_rows
from semeval_c.files.outputs import WholeFolder
from semeval_c.files.writing import sha256, write_json
from semeval_c.progress import log

# The corpus's dataset card: its sources' credits, and each file's counts and checksum.
CARD = "corpus.json"


def _chosen_sources(only: Sequence[str]) -> list[Source]:
    """Return the sources that `--only` names, or all of them."""
    names = [source.name for source in SOURCES]
    if unknown := [name for name in only if name not in names]:
        raise UsageError(f"no source is named {unknown[0]}; choose from {', '.join(names)}")
    return [source for source in SOURCES if not only or source.name in only]


def _earlier_files(out: Path) -> dict[str, str]:
    """Return the SHA-256 of each file that the card of an earlier corpus lists."""
    try:
        return {name: str(file["sha256"]) for name, file in json.loads((out / CARD).read_bytes())["files"].items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def _summary(rows: Sequence[CorpusRow]) -> dict[str, Any]:
    """Return the counts that the card gives for these rows."""
    return {
        "texts": len(rows),
        "all_human": sum(not row["spans"] for row in rows),
        "groups": len({row["group"] for row in rows}),
        "generators": len({row["generator"] for row in rows} - {"human"}),
        "sources": sorted({row["source"] for row in rows}),
    }


def _credit(source: Source) -> dict[str, Any]:
    return {name: getattr(source, name) for name in ("repository", "commit", "licence", "citation", "trainable")}


def build(out: Path, only: Sequence[str] = (), mirror: str | None = None, *, force: bool = False) -> dict[str, Any]:
    """Write the corpus from the sources that can be had. Return its card, whose `missing` names the others."""
    sources = _chosen_sources(only)
    mirror = mirror or GITHUB
    check_mirror(mirror)
    # A forced build leaves no file of an earlier corpus behind, even where only its card lists them.
    output = WholeFolder(out, "corpus", force=force, vouched=_earlier_files(out) if force else None)
    records_by_source = {}
    missing = {}
    for source in sources:
        log.info(f"Reading {source.name}.")
        try:
            records_by_source[source] = source.read(fetch(source, mirror))
        except SetupError as error:
            missing[source.name] = str(error)
    if not records_by_source:
        raise SetupError("\n".join(["no source could be had", *(f"{name}: {why}" for name, why in missing.items())]))
    files = make_files([record for records in records_by_source.values() for record in records], read_ties())
    card: dict[str, Any] = {
        "sources": {source.name: _credit(source) for source in records_by_source},
        "missing": missing,
        "train": _summary([row for name, rows in files.items() if name.startswith("train/") for row in rows]),
        "files": {},
    }
    with output.replacing() as draft:
        for name, rows in files.items():
            write_rows(draft / name, rows)
            card["files"][name] = _summary(rows) | {"sha256": sha256(draft / name)}
        write_json(draft / CARD, card)
    return card
