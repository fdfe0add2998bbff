"""Trains the organisers' baseline, and stores its predictions in the package, where `compare` reads them.

    python tools/store_baseline_answers.py data/subtaskC_train.jsonl data/subtaskC_dev.jsonl data/corpus/test/*.jsonl

Each prediction is filed under a hash of its text, so the package holds none of the texts.
"""

import argparse
import json
from pathlib import Path

from semeval_c import read_documents
from semeval_c.cli.running import running
from semeval_c.evaluation.comparing.systems import BASELINE_ANSWERS, saved_model, text_key
from semeval_c.files.writing import write_text
from semeval_c.models.registry import create
from semeval_c.training.pipeline import train_if_outdated

FOLDER = Path("runs/baseline-roberta")
# No prediction interval is stored, so no row is held out to calibrate one.
SETTINGS = {"preset": "roberta", "held_out": 0}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train", type=Path, help="the subtask C training file")
    parser.add_argument("files", type=Path, nargs="+", help="every labelled file to store predictions for")
    arguments = parser.parse_args()
    config = train_if_outdated(create("baseline", SETTINGS, track="official"), [arguments.train], FOLDER)
    baseline = saved_model(FOLDER, None)
    labels = {}
    for path in arguments.files:
        documents = list(read_documents(path)) if path.stat().st_size else []
        if all(document.all_human for document in documents):  # It never saw one, and finds a boundary in any.
            continue
        for document, answer in zip(documents, baseline.answer(path, documents) or [], strict=True):
            labels[text_key(document.text)] = answer.label
    stored = {
        "track": config.track,
        "recipe": f"the organisers' recipe on {config.train_files[0].rows:,} rows, as stored answers",
        "backbones": [backbone.id for backbone in config.backbones],
        "domains": config.domains,
        "labels": labels,
    }
    write_text(BASELINE_ANSWERS, json.dumps(stored, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    with running():
        main()
