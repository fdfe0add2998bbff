"""The RoFT paper's model selection, repeated on the validation split.

Its Table 5 is a grid search over logistic regression's regularization. Its Tables 6 to 8 try other scikit-learn
classifiers on the same features. `study.py` calls both.
"""

import warnings
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import KFold, RandomizedSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from semeval_c.backbones.cache import Array
from semeval_c.roft.methods import SEED, Labelled, Method

# The grid of each method: the values of the inverse regularization strength C, and the penalties.
SEARCH = {
    "roberta-lr": ((1.0, 0.1, 0.01, 0.001, 0.005, 0.0001), ("l2",)),
    "sroberta-lr": ((0.0001, 0.0005, 0.001, 0.005), ("l2", "l1")),
    "sts-lr": ((0.01, 0.05, 0.1, 0.5), ("l2", "l1")),
}
CLASSIFIERS = ("ridge", "logistic regression", "KNN", "MLP", "random forest", "SVM", "automated search")
# An SVM's time grows with the square of the rows, so every classifier in the comparison gets at most these.
MOST_COMPARED_ROWS = 2000


def search(method: Method, train: Labelled, validation: Labelled) -> list[dict[str, Any]]:
    """Run the grid search, and return each candidate's `c`, `penalty` and validation `accuracy`, the best first."""
    rows = []
    for c, penalty in product(*SEARCH[method.name]):
        predicted = method.predict(train, validation.numbers, c=c, penalty=penalty)
        rows.append({"c": c, "penalty": penalty, "accuracy": float((predicted == validation.indexes).mean())})
    return sorted(rows, key=lambda row: -row["accuracy"])


def _classifier(name: str, n_rows: int, n_features: int) -> Any:
    """Return an unfitted classifier. Regularization grows with the features, which far outnumber the passages."""
    neighbours = max(min(15, n_rows // 2), 1)
    if name == "automated search":
        space = [
            {"classify": [RidgeClassifier()], "classify__alpha": np.geomspace(0.1, 100, 4) * n_features},
            {"classify": [LogisticRegression()], "classify__C": np.geomspace(0.1, 100, 4) / n_features},
            {"classify": [KNeighborsClassifier()], "classify__n_neighbors": [1, neighbours]},
            {"classify": [SVC()], "classify__C": [1, 10]},
        ]
        candidate = Pipeline([("classify", RidgeClassifier())])
        return RandomizedSearchCV(candidate, space, n_iter=8, cv=KFold(3), random_state=SEED)
    return {
        "ridge": RidgeClassifier(alpha=n_features),
        "KNN": KNeighborsClassifier(neighbours),
        "MLP": MLPClassifier((64,), alpha=1.0, max_iter=60, random_state=SEED),
        "random forest": RandomForestClassifier(random_state=SEED),
        "SVM": SVC(),
    }[name]


def compare_classifiers(method: Method, train: Labelled, validation: Labelled) -> dict[str, float]:
    """Return each classifier's validation accuracy on this method's features."""
    chosen = np.random.default_rng(SEED).permutation(len(train.numbers))[:MOST_COMPARED_ROWS]
    train = Labelled(train.numbers[chosen], train.indexes[chosen])

    def predict_with(name: str) -> Array:
        # Logistic regression is the method itself, which also copes where scikit-learn refuses a single class.
        if name == "logistic regression" or len(set(train.indexes)) == 1:
            return method.predict(train, validation.numbers)
        features = method.features[train.numbers]
        pipeline = Pipeline([("scale", StandardScaler()), ("classify", _classifier(name, *features.shape))])
        with warnings.catch_warnings(action="ignore"):  # Rare classes and iteration limits, both expected.
            return pipeline.fit(features, train.indexes).predict(method.features[validation.numbers])

    data_key = [train.numbers.tolist(), train.indexes.tolist(), validation.numbers.tolist()]
    predicted = {name: method.cached([name, data_key], partial(predict_with, name)) for name in CLASSIFIERS}
    return {name: float((indexes == validation.indexes).mean()) for name, indexes in predicted.items()}
