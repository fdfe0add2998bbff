"""Builds the proxy test sets, which imitate the task's test set: peer reviews and essays that a model continued.

The package's tables hold the model's words alone. This joins them to their human openings, from the public sources.
A table's row has the `key` of the human text, the number of its words that are kept (`cut`), the model's words
(`machine`), one decoding setting, and a `split` if that is not `test`.
"""

from collections.abc import Iterable
from typing import NamedTuple

from semeval_c.corpus.readers.loading import json_lines
from semeval_c.corpus.records import DOMAINS, TABLES, Record, text_key
from semeval_c.corpus.rows.labelling import FiledRows


class Proxy(NamedTuple):
    """A proxy test set: the name of its table and its files, its model, and the decoding setting that it varies."""

    name: str
    generator: str
    setting: str


SAMPLED = Proxy("rehearsal", "SmolLM2-360M-Instruct", "temperature")
BEAM_SEARCH = Proxy("beam-proxy", "SmolLM2-1.7B-Instruct", "repetition_penalty")


def proxy_rows(proxy: Proxy, records: Iterable[Record]) -> FiledRows:
    """Yield each row of a proxy whose human text is among `records`. Nothing is cleaned, as in the task's files."""
    originals = {text_key(record.published): record for record in records if record.published}
    for entry in json_lines(TABLES / f"{proxy.name}.jsonl"):
        original = originals.get(entry["key"])
        if original is None:
            continue
        opening = " ".join(original.published.split()[: entry["cut"]])
        # No space is put between, because the model may add to the last word, as with a comma.
        words = (opening + entry["machine"]).split()
        row = {
            "text": " ".join(words),
            "label": entry["cut"],
            "spans": [[entry["cut"], len(words)]],
            "domain": DOMAINS[original.domain].name,
            "generator": proxy.generator,
            "group": original.group,
            "source": original.source,
            "made": "continuation",
            "real_joint": True,
            proxy.setting: entry[proxy.setting],
            "opening_trained": original.split == "train",
        }
        yield f"{entry.get('split', 'test')}/{proxy.name}", row
