"""Dev MAE against the number of training rows, and a power law's guess for the full set, drawn into the manual."""

import argparse
from pathlib import Path

import numpy as np
from measuring import RESULTS, find, publish

from semeval_c import read_documents, score, train
from semeval_c.cli.running import running
from semeval_c.evaluation.report.figures import panel
from semeval_c.evaluation.report.pages import Panel
from semeval_c.evaluation.report.tables import Table, number, with_interval
from semeval_c.files import official
from semeval_c.files.splits import group_ranks
from semeval_c.files.writing import replacing

SIZES = (90, 180, 365, 730)


def draw(name: str, errors: list[float], intervals: list[tuple[float, float]], guess: float) -> None:
    panels: list[Panel] = []
    full = official.TRAIN.rows
    with panel(panels, f"Learning curve of {name}", "training rows", "dev MAE, in words") as axes:
        axes.errorbar(SIZES, errors, np.abs(np.array(intervals).T - errors), marker="o", capsize=3, label="measured")
        axes.plot([SIZES[-1], full], [errors[-1], guess], "--o", fillstyle="none", label="extrapolated")
        axes.set(xscale="log", ylim=(0, None))
        axes.set_xticks([*SIZES, full], [f"{size:,}" for size in (*SIZES, full)])
        axes.minorticks_off()
    with replacing(RESULTS.with_name("learning-curve.png")) as draft:
        draft.write_bytes(panels[0].png)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder that holds the training and dev files")
    arguments = parser.parse_args()
    rows, dev = (list(read_documents(find(arguments.data, f.name), "required")) for f in (official.TRAIN, official.DEV))
    order = np.argsort(group_ranks(rows, seed=1), kind="stable")
    errors, intervals = [], []
    for size in SIZES:
        model = train("surprisal", [rows[n] for n in sorted(order[:size])], networks=1, pooling=False)
        model.cache_features = True
        scores = score(dev, model.predict(dev))
        errors.append(scores.mae)
        intervals.append(scores["mae_interval"])
    guess = float(np.exp(np.polyval(np.polyfit(np.log(SIZES), np.log(errors), 1), np.log(official.TRAIN.rows))))
    draw("surprisal", errors, intervals, guess)
    header = ["rows", *map(str, SIZES), f"{official.TRAIN.rows:,}, extrapolated"]
    cells = [with_interval(error, interval, ".1f") for error, interval in zip(errors, intervals, strict=True)]
    publish("curve", [Table("Learning curve", header, [["dev MAE", *cells, number(guess, 1)]])])


if __name__ == "__main__":
    with running():
        main()
