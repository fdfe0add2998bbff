"""The speed of saved models in one run, and how often each gives the verdict of the first in fp32."""

import argparse
import time
from pathlib import Path

import numpy as np

from semeval_c import load, read_documents
from semeval_c.cli.running import running
from semeval_c.evaluation.report.tables import Table, number, percent
from semeval_c.files.writing import digest

_BATCH = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", type=Path, help="the corpus's test folder")
    parser.add_argument("models", nargs="+")
    parser.add_argument("--texts", type=int, default=500, help="how many to draw from all of its files")
    arguments = parser.parse_args()
    documents = (document for path in arguments.side.glob("*.jsonl") for document in read_documents(path))
    texts = sorted(documents, key=lambda document: digest(document.id))[: arguments.texts]
    first = arguments.models[0]
    models = {f"{first}, fp32": load(first, precision="fp32")} | {name: load(name) for name in arguments.models}
    seconds = dict.fromkeys(models, 0.0)
    verdicts: dict[str, list[str]] = {name: [] for name in models}
    for model in models.values():
        model.predict("Loading is not timed.")
    # The models take turns, so that a busy machine slows them alike.
    for start in range(0, len(texts), _BATCH):
        for name, model in models.items():
            started = time.process_time()
            verdicts[name] += [prediction.verdict for prediction in model.predict(texts[start : start + _BATCH])]
            seconds[name] += time.process_time() - started
    exact = np.array(next(iter(verdicts.values())))
    rows = [[name, number(len(texts) / seconds[name]), percent(np.mean(exact == verdicts[name]))] for name in models]
    Table(f"On {len(texts)} texts", ["model", "texts a second of CPU time", "same verdict"], rows).show()


if __name__ == "__main__":
    with running():
        main()
