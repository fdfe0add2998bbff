"""A model's error over grouped folds of a training file: the way to choose a setting without looking at dev."""

import argparse
from pathlib import Path

from semeval_c import read_documents
from semeval_c.cli.options import parse_overrides
from semeval_c.cli.running import running
from semeval_c.data.splits import grouped_folds
from semeval_c.evaluation.metrics import Gold
from semeval_c.evaluation.scoring import score_systems
from semeval_c.models.base import TrainingData
from semeval_c.models.registry import create
from semeval_c.report.scores import score_tables


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("model")
    parser.add_argument("settings", nargs="*", default=[""], help='each as "key=value ...", tested against the first')
    parser.add_argument("--folds", type=int, default=4)
    arguments = parser.parse_args()
    with running():
        folds = grouped_folds(list(read_documents(arguments.file, "required")), arguments.folds)
        systems = []
        for settings in arguments.settings:
            labels = []
            for train, test in folds:
                model = create(arguments.model, parse_overrides(settings.split()))
                model.fit(TrainingData(train))
                labels += [prediction.label for prediction in model.stream(test)]
            systems.append((settings or "defaults", labels))
        gold = [Gold.of(document) for _, test in folds for document in test]
        for table in score_tables(f"{arguments.model} over {len(folds)} folds", score_systems(gold, systems)):
            table.show()


if __name__ == "__main__":
    main()
