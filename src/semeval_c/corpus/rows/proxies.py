"""Builds the proxy test sets, which imitate the task's test set: peer reviews and essays that a model continued.

The package's tables hold the model's words alone. This joins them to their human openings, from the public sources.
"""

from collections.abc import Iterable

from semeval_c.corpus.readers.loading import json_lines
from semeval_c.corpus.records import DOMAINS, TABLES, Record, text_key
from semeval_c.corpus.rows.labelling import FiledRows


def proxy_rows(records: Iterable[Record]) -> FiledRows:
    """Yield each row of the proxy whose human text is among `records`. Nothing is cleaned, as in the task's files."""
    originals = {text_key(record.published): record for record in records if record.published}
    for entry in json_lines(TABLES / "rehearsal.jsonl"):
        if original := originals.get(entry["key"]):
            words = (" ".join(original.published.split()[: entry["cut"]]) + entry["machine"]).split()
            row = {
                "text": " ".join(words),
                "label": entry["cut"],
                "spans": [[entry["cut"], len(words)]],
                "domain": DOMAINS[original.domain].name,
                "generator": "SmolLM2-360M-Instruct",
                "group": original.group,
                "source": original.source,
                "made": "continuation",
                "real_joint": True,
                "temperature": entry["temperature"],
                "opening_trained": original.split == "train",
            }
            yield "test/rehearsal", row
