"""The rehearsal, a look-alike of the task's test set. The package holds the model's words without their openings."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from semeval_c.corpus.originals import TABLES
from semeval_c.corpus.pieces import PEER_REVIEWS, STUDENTS
from semeval_c.corpus.rows import Row
from semeval_c.corpus.split import Place
from semeval_c.files.jsonl import read_objects

TABLE = TABLES / "rehearsal.jsonl"
_KINDS = {"reviews": PEER_REVIEWS, "essays": STUDENTS}


class Opening(NamedTuple):
    """A human text as it was published."""

    text: str
    source: str
    place: Place


def rehearsal_rows(openings: Mapping[str, Opening]) -> Iterator[Row]:
    """`openings` are by their `text_key`."""
    for row in (row.values for row in read_objects(TABLE)):
        if opening := openings.get(row["key"]):
            words = (" ".join(opening.text.split()[: row["cut"]]) + row["machine"]).split()
            yield {
                "text": " ".join(words),
                "label": row["cut"],
                "spans": [[row["cut"], len(words)]],
                "domain": _KINDS[row["domain"]].domain,
                "generator": "SmolLM2-360M-Instruct",
                "group": opening.place.group,
                "source": opening.source,
                "made": "continuation",
                "real_joint": True,
                "temperature": row["temperature"],
                "opening_trained": opening.place.side == "train",
            }
