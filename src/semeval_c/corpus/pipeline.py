"""Runs the corpus's pipeline: records from the readers -> train, calibration and test splits -> each file's rows.

The rows of the paired sources (human originals with models' versions) come first, and depend on nothing else. The
records of the unpaired sources (texts by one author) then lose every sentence that a text of another split holds
(n-gram decontamination), and are made into rows.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from random import Random

from semeval_c.corpus.mixing import trimmed
from semeval_c.corpus.overlap import NgramIndex
from semeval_c.corpus.readers.answers import answer_prose
from semeval_c.corpus.readers.loading import json_lines
from semeval_c.corpus.records import TABLES, Record, text_key
from semeval_c.corpus.rows import generated, held_out, proxies, training
from semeval_c.corpus.rows.labelling import CorpusRow, FiledRows
from semeval_c.corpus.sources import SOURCES
from semeval_c.corpus.split import SPLITS, Assignment, assign_splits
from semeval_c.progress import track

TWINS = TABLES / "twins.jsonl"
_SOURCES_BY_NAME = {source.name: source for source in SOURCES}
# A record that loses more of its characters is a copy of another split's text, and is dropped whole.
_MAX_LOST_SHARE = 0.25


def _paired_rows(record: Record) -> FiledRows:
    """Yield one original's rows. Its random draws depend on nothing else, so other sources do not change them."""
    source = _SOURCES_BY_NAME[record.source]
    rng = Random(f"{record.source} {record.key}")
    if record.split == "test":
        for file, row in getattr(held_out, source.test_rows)(record, rng):
            # In these test files, `domain` is the file's name, `topic` is the text's domain, and there is no genre.
            del row["genre"]
            topic = {"topic": record.domain} if record.domain != file else {}
            yield f"test/{file}", topic | row | {"domain": file}
    elif source.trainable:
        for row in training.paired_rows(record, rng):
            if record.split == "train":
                yield f"train/{source.name}", row
            else:
                yield "calibration/mixed" if row["spans"] else "calibration/human", row
    elif record.calibrates:
        yield from ((f"calibration/{file}", row) for file, row in held_out.human_rows(record, rng))
    if record.split != "train" and source.trainable:
        older = held_out.older_model_row(record, rng)
        if older:
            yield f"{record.split}/older", older


def _decontaminate(records: Iterable[Record], other_splits: NgramIndex) -> list[Record]:
    """Return the records without the sentences and versions that the other splits hold too."""
    kept = []
    for record in records:
        text = other_splits.remove_shared(record.text)
        versions = [version for version in record.versions if not other_splits.shared_fraction(version.text)]
        if record.versions:
            usable = text == record.text and len(versions) > 0  # A continuation needs all of its opening.
        else:
            usable = len(text) >= len(record.text) * (1 - _MAX_LOST_SHARE)
        if text and usable:
            kept.append(replace(record, text=text, versions=versions))
    return kept


def _twins(records: Sequence[Record]) -> Iterator[Record]:
    """Yield the *twins* of these records: imitations of particular human texts, which a model wrote for this project.

    A row of the table has the `machine` text, its `generator`, and a `key` of the form `SOURCE:NAME` or
    `SOURCE:NAME#PART`, where `NAME` is the original's `Record.name`. Twins of other records are skipped.
    """
    originals = {f"{record.source}:{record.name}": record for record in records if record.name}
    for entry in json_lines(TWINS):
        if original := originals.get(entry["key"].partition("#")[0]):
            # Whatever a twin copied from its original is not machine text.
            text = NgramIndex([original.text]).remove_shared(answer_prose(entry["machine"]))
            yield replace(original, text=text, author=entry["generator"], machine=True, fields={"twin": True})


def _hosts(originals: Sequence[Record]) -> Iterator[Record]:
    """Yield the paired sources' training texts into which the unpaired sources' machine passages may be spliced."""
    for record in originals:
        trained_on = record.split == "train" and _SOURCES_BY_NAME[record.source].trainable
        if trained_on and record.genre not in ("other", "review"):
            yield replace(trimmed(record), author="unnamed", versions=[])


def _unpaired_rows(records: Sequence[Record], originals: Sequence[Record], texts: dict[str, list[str]]) -> FiledRows:
    """Yield the unpaired sources' rows. `texts` holds what each split has so far, and grows."""
    for split in SPLITS:
        other_splits = NgramIndex(text for other in SPLITS if other != split for text in texts[other])
        kept = _decontaminate((record for record in records if record.split == split), other_splits)
        if split == "train":
            hosts = _decontaminate(_hosts(originals), other_splits)
            twins = _decontaminate(_twins(kept), other_splits)
            for row in track(training.unpaired_rows(kept, hosts, twins), "Pairing texts"):
                yield f"train/{row['source']}", row
        else:
            texts[split] += [record.text for record in kept]
            yield from ((f"{split}/{file}", row) for file, row in held_out.unpaired_rows(kept, split))


def make_files(records: Sequence[Record], ties: Mapping[str, Assignment]) -> dict[str, list[CorpusRow]]:
    """Return the rows of each file, by its path in the corpus. A file holds no text twice."""
    paired = assign_splits([record for record in records if _SOURCES_BY_NAME[record.source].test_rows], ties)
    unpaired = [record for record in records if not _SOURCES_BY_NAME[record.source].test_rows]
    rows: list[tuple[str, CorpusRow]] = []
    for record in track(paired, "Making texts"):
        rows += _paired_rows(record)
    rows += proxies.proxy_rows(proxies.SAMPLED, [*paired, *unpaired])
    texts = {split: [row["text"] for file, row in rows if file.startswith(split)] for split in SPLITS}
    # Any of these may open a proxy's row, so training must have none of them.
    texts["test"] += [record.published for record in unpaired if record.published]
    rows += _unpaired_rows(unpaired, paired, texts)
    # These come last, so that adding to their tables changes no other file.
    rows += list(generated.generated_rows(rows))
    rows += proxies.proxy_rows(proxies.BEAM_SEARCH, [*paired, *unpaired])
    files: dict[str, dict[str, CorpusRow]] = {}
    for file, row in rows:
        row_id = text_key(f"{file} {row['text']}")
        files.setdefault(file, {}).setdefault(row_id, {"id": row_id, "text": row["text"], **row})
    return {f"{file}.jsonl": list(by_id.values()) for file, by_id in sorted(files.items())}
