"""Train the baseline of `make compare`, and store its answers to dev and the corpus's test side in the package."""

import argparse
import json
from pathlib import Path

from measuring import RUNS, find, trained

from semeval_c import read_documents
from semeval_c.cli.running import running
from semeval_c.evaluation.comparing.systems import BASELINE_ANSWERS, saved_model, text_key
from semeval_c.files import official
from semeval_c.files.writing import write_text
from semeval_c.models.folder import read_card

# No interval is stored, so no row is held out to calibrate one.
SETTINGS = {"preset": "roberta", "held_out": 0}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder, with the official files and the corpus")
    arguments = parser.parse_args()
    folder = RUNS / "baseline-roberta"
    trained(folder, "baseline", find(arguments.data, official.TRAIN.name), SETTINGS, cold=False)
    card, answer, labels = read_card(folder), saved_model(folder, None).answer, dict[str, int]()
    for path in [find(arguments.data, official.DEV.name), *sorted(arguments.data.glob("corpus/test/*.jsonl"))]:
        documents = list(read_documents(path))
        if all(document.all_human for document in documents):  # It never saw one, and finds a boundary in any.
            continue
        labels |= {text_key(d.text): a.label for d, a in zip(documents, answer(path, documents) or [], strict=True)}
    stored = {
        "track": card.track,
        "recipe": f"the organisers' recipe on {card.train_files[0].rows:,} rows, as stored answers",
        "backbones": [backbone.id for backbone in card.backbones],
        "domains": card.domains,
        "labels": labels,
    }
    write_text(BASELINE_ANSWERS, json.dumps(stored, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    with running():
        main()
