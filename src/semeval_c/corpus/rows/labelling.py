"""Turns runs of human and machine words into one labelled row, with the fields that say where it came from.

`training.py` and `held_out.py` choose the words. `docs/corpus.md` describes the fields.
"""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

from semeval_c.corpus.records import DOMAINS, Record, Version
from semeval_c.text.augment import Segment, concatenate

# One line of a corpus file.
CorpusRow = dict[str, Any]
# Rows, each after the name of the file that it belongs in.
FiledRows = Iterator[tuple[str, CorpusRow]]


def make_row(
    segments: Sequence[Segment], host: Record, rng: Random, donor: Record | Version | None = None, **fields: Any
) -> CorpusRow:
    """Return the row whose text is `segments`, which are cut from `host` and, if there is one, from `donor`.

    The row is in the group of `host`. `fields` add to its fields or replace them.
    The order of the fields is part of the released files' bytes.
    """
    # Cleaning left one form of dash. A model has to meet them all, from either author.
    dash = rng.choice((" - ", " – ", "—"))
    words, spans = concatenate(
        Segment(" ".join(segment.words).replace(" - ", dash).split(), segment.machine) for segment in segments
    )
    generator: Record | Version | None = None
    made = "human"
    if host.machine:
        generator, made = host, "whole"
    elif spans:
        generator, made = donor, "splice"
    row: CorpusRow = {
        "text": " ".join(words),
        "label": spans[0][0] if spans else len(words),
        "spans": spans,
        "domain": DOMAINS[host.domain].name,
        "genre": host.genre,
        "generator": generator.author if generator else "human",
        "group": host.group,
        "source": host.source,
        "made": made,
        # Whether a model really wrote on from the words before the boundary.
        "real_joint": False,
    }
    if host.author and not host.machine:
        row["author"] = host.author
    if host.polished:
        row["polished"] = True
    if isinstance(donor, Record):
        row |= {"passage_source": donor.source, "passage_group": donor.group}
    if generator:
        row |= generator.fields
    row |= host.fields
    row |= fields
    # One passage that ends the text is the task's usual case, which has no `position`.
    if "position" in row and (row["position"] == "end" or not spans):
        del row["position"]
    # A control: one person's passage in another human text.
    if "passage_source" in row and not spans:
        row["joined"] = True
    return row


def whole_row(record: Record, rng: Random) -> CorpusRow:
    """Return the row that holds all of a record's text and nothing else."""
    return make_row([Segment(record.text.split(" "), record.machine)], record, rng)
