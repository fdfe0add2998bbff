"""Join each model-written continuation to the human opening that it continues, as one labelled file."""

import argparse
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from semeval_c import Document, read_documents
from semeval_c.cli.running import running
from semeval_c.data.jsonl import read_objects, write_rows
from semeval_c.data.roft import clean, read_roft
from semeval_c.errors import DataError

CONTINUATIONS = Path(__file__).with_name("continuations")
ROFT = "roft/roft_pilot.csv"
# These sources have no all-human file, so their human parts are written too.
WITHOUT_HUMAN_FILE = (ROFT, "domains/open-models.jsonl")


@cache
def _texts(path: Path) -> dict[str, Document]:
    if path.suffix == ".csv":
        return {str(passage.document.id): passage.document for passage in read_roft(path).passages}
    return {str(document.id): document for document in read_documents(path, "required")}


def _rows(data: Path) -> Iterator[dict[str, Any]]:
    for path in sorted(CONTINUATIONS.glob("*.jsonl")):
        for row in (line.values for line in read_objects(path)):
            source, label = row["source"], row["label"]
            if (original := _texts(data / source).get(row["id"])) is None:
                raise DataError(f"{data / source} has no text with the id {row['id']}, which {path.name} continues")
            fields = {"domain": "roft" if source == ROFT else "continued", "group": original.fields["group"]}
            # RoFT's human text has its dashes folded, so one in a continuation would give it away.
            ending = clean(row["continuation"]) if source == ROFT else row["continuation"]
            text = " ".join([*original.words[:label], ending])
            yield {"id": f"{row['id']}-continued", "text": text, "label": label, **fields}
            if source in WITHOUT_HUMAN_FILE:
                human = " ".join(original.words[: original.gold])
                yield {"id": f"{row['id']}-human", "text": human, "label": original.gold, **fields}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the detector's data folder")
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    with running():
        write_rows(arguments.out, _rows(arguments.data))


if __name__ == "__main__":
    main()
