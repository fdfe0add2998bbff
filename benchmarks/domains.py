"""Saved models and the middle word on the corpus's test files that have one boundary."""

import argparse
from pathlib import Path

from detectors import DOMAINS, TestSide

from semeval_c.cli.running import running
from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.bootstrap import macro_average
from semeval_c.evaluation.comparing.systems import MIDDLE, System, saved_model
from semeval_c.evaluation.report.tables import Table, number, with_interval
from semeval_c.evaluation.tally import tally

FILES = (*DOMAINS, "students", "abstracts", "base-models")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder, with the corpus")
    parser.add_argument("models", nargs="+")
    parser.add_argument("--texts", type=int, default=24, help="of each file")
    arguments = parser.parse_args()
    samples = [TestSide(arguments.data, arguments.texts)(name) for name in FILES]
    systems = {f"`{Path(name).name}`": saved_model(name, None) for name in arguments.models}
    systems[MIDDLE] = System(MIDDLE, lambda _, texts: [Answer(text.n_words // 2) for text in texts])
    rows = []
    for name, system in systems.items():
        answered = [(list(map(Gold.of, texts)), system.answer(arguments.data, texts) or []) for texts in samples]
        errors = [tally(gold, answers).parts["mae"][0] for gold, answers in answered]
        mean = macro_average(errors)
        rows.append([name, with_interval(mean.mean, mean.interval, ".1f"), *(number(own.value, 1) for own in errors)])
    Table("Domains", ["system", "mean", *(f"`{name}`" for name in FILES)], rows).show()


if __name__ == "__main__":
    with running():
        main()
