"""From the sources to a folder of labelled files."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from semeval_c.corpus.assembly import make_files
from semeval_c.corpus.fetch import GITHUB, check_mirror, fetch
from semeval_c.corpus.rows import Row
from semeval_c.corpus.sources import SOURCES, Source
from semeval_c.corpus.split import read_ties
from semeval_c.errors import SetupError, UsageError
from semeval_c.files.jsonl import write_rows
from semeval_c.files.outputs import Form, check_file, check_folder, json_object
from semeval_c.files.writing import replacing, sha256, write_json
from semeval_c.progress import log

CARD = "corpus.json"


def _chosen(only: Sequence[str]) -> list[Source]:
    names = [source.name for source in SOURCES]
    if unknown := [name for name in only if name not in names]:
        raise UsageError(f"no source is named {unknown[0]}; choose from {', '.join(names)}")
    return [source for source in SOURCES if not only or source.name in only]


def _check_folder(out: Path) -> None:
    """The folder is replaced whole, so it must hold nothing but an earlier corpus, as that was written."""
    check_folder(out, {CARD: json_object("a corpus's card", "sources", "missing", "train", "files")})
    try:
        written = {name: file["sha256"] for name, file in json.loads((out / CARD).read_bytes())["files"].items()}
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        written = {}
    form = Form("a file of the corpus as it was written", lambda path: sha256(path) in written.values())
    for path in out.resolve().rglob("*"):
        if not path.is_dir() and path.name != ".DS_Store" and path != out.resolve() / CARD:
            check_file(path, form)


def _summary(rows: Sequence[Row]) -> dict[str, Any]:
    return {
        "texts": len(rows),
        "all_human": sum(not row["spans"] for row in rows),
        "groups": len({row["group"] for row in rows}),
        "generators": len({row["generator"] for row in rows} - {"human"}),
        "sources": sorted({row["source"] for row in rows}),
    }


def _credit(source: Source) -> dict[str, Any]:
    return {name: getattr(source, name) for name in ("repository", "commit", "licence", "citation", "trainable")}


def build(out: Path, only: Sequence[str] = (), mirror: str | None = None) -> dict[str, Any]:
    """Write the corpus from the sources that can be had. Returns its card, whose `missing` names the others."""
    sources, mirror = _chosen(only), mirror or GITHUB
    check_mirror(mirror)
    _check_folder(out)
    originals, missing = {}, {}
    for source in sources:
        log.info(f"Reading {source.name}.")
        try:
            originals[source] = source.read(fetch(source, mirror))
        except SetupError as error:
            missing[source.name] = str(error)
    if not originals:
        raise SetupError("\n".join(["no source could be had", *(f"{name}: {why}" for name, why in missing.items())]))
    files = make_files(originals, read_ties())
    card: dict[str, Any] = {
        "sources": {source.name: _credit(source) for source in originals},
        "missing": missing,
        "train": _summary([row for name, rows in files.items() if name.startswith("train/") for row in rows]),
        "files": {},
    }
    with replacing(out) as draft:
        for name, rows in files.items():
            write_rows(draft / name, rows)
            card["files"][name] = _summary(rows) | {"sha256": sha256(draft / name)}
        write_json(draft / CARD, card)
    return card
