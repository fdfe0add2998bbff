"""Makes the training rows in which a small open model continues a human text, by many ways of decoding.

The public sources' models all sampled, so without these rows a detector would never meet beam search or a repetition
penalty. `tools/write_generated.py` writes the table, which holds the model's words alone. A row of it has the `key` of
an all-human training row, the number of that row's words that are kept (`cut`), the model's words (`machine`), its name
(`generator`) and its `decoding`. The all-human row stays in training, as the control.
"""

from collections.abc import Iterable

from semeval_c.corpus.readers.loading import json_lines
from semeval_c.corpus.records import TABLES, text_key
from semeval_c.corpus.rows.labelling import CorpusRow, FiledRows

TABLE = TABLES / "generated.jsonl"


def generated_rows(filed_rows: Iterable[tuple[str, CorpusRow]]) -> FiledRows:
    """Yield each row of the table whose human text is among the training rows of `filed_rows`."""
    humans = {text_key(row["text"]): row for file, row in filed_rows if file.startswith("train/") and not row["spans"]}
    for entry in json_lines(TABLE):
        human = humans.get(entry["key"])
        if human is None:
            continue
        opening = " ".join(human["text"].split()[: entry["cut"]])
        # No space is put between, because the model may add to the last word, as with a comma.
        words = (opening + entry["machine"]).split()
        labels = {"text": " ".join(words), "label": entry["cut"], "spans": [[entry["cut"], len(words)]]}
        origin = {"generator": entry["generator"], "decoding": entry["decoding"], "made": "continuation"}
        yield "train/generated", human | labels | origin | {"real_joint": True, "generated": True}
