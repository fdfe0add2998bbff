"""Whether another model's distribution over the boundaries improves `detector`'s, where the two are multiplied.

Its weight is the best on the corpus's calibration side, and the errors are those of the test side.
"""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from detectors import TestSide
from domains import FILES

from semeval_c import Document, Prediction, load, read_documents
from semeval_c.cli.running import running
from semeval_c.decoding.boundary import median, pool
from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.bootstrap import Ratio, macro_average
from semeval_c.evaluation.report.tables import Table, number, with_interval
from semeval_c.evaluation.tally import tally
from semeval_c.files.splits import thinned

WEIGHTS = (0, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.5)


def errors(ours: Sequence[Prediction], labels: Iterable[int]) -> Ratio:
    return tally([Gold.of(own.document) for own in ours], list(map(Answer, labels))).parts["mae"][0]


def pooled_errors(ours: Sequence[Prediction], theirs: Sequence[Prediction], weight: float) -> Ratio:
    pairs = zip(ours, theirs, strict=True)
    return errors(ours, (median(pool([one.probabilities, other.probabilities], [1, weight])) for one, other in pairs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder, with the corpus")
    parser.add_argument("models", nargs="+")
    parser.add_argument("--texts", type=int, default=100, help="of each test file")
    arguments = parser.parse_args()
    mixed = read_documents(arguments.data / "corpus" / "calibration" / "mixed.jsonl", "required")
    continued = [text for text in mixed if text.one_boundary and 0 < text.gold < text.n_words]
    names, side = (*FILES, "rehearsal"), TestSide(arguments.data, arguments.texts)
    samples: list[list[Document]] = [thinned(continued, 4 * arguments.texts), *map(side, names)]
    held_out, *ours = map(load("detector").predict, samples)
    alone, rows = [errors(file, (own.label for own in file)) for file in ours], []
    for model in arguments.models:
        their_held_out, *theirs = map(load(model).predict, samples)
        weight = WEIGHTS[np.argmin([pooled_errors(held_out, their_held_out, weight).value for weight in WEIGHTS])]
        both = [pooled_errors(*pair, weight) for pair in zip(ours, theirs, strict=True)]
        change = macro_average(both, alone)
        cells = [f"{number(one.value, 1)} to {number(other.value, 1)}" for one, other in zip(alone, both, strict=True)]
        rows.append([model, f"{weight:g}", with_interval(change.mean, change.interval, "+.1f"), *cells])
    Table("MAE, alone and with another model", ["with", "weight", "mean change", *names], rows).show()


if __name__ == "__main__":
    with running():
        main()
