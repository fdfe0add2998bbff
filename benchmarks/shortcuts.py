"""What can be had from a corpus's files without reading their words. Prints the table in docs/corpus.md."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from semeval_c import Document, read_documents
from semeval_c.cli.running import running

MARKS = ".,;:!?\"'(-–—"
MOST_TEXTS, WORDS_A_TEXT, FEWEST_TEXTS = 3000, 8, 50
HEADER = ("file", "text: length", "+ punctuation", "word: position", "+ punctuation", "position", "from end", "share")


def _punctuation(words: Sequence[str]) -> list[float]:
    text = " ".join(words)
    return [text.count(mark) / len(words) for mark in MARKS]


def _auc(features: np.ndarray, machine: Sequence[bool], groups: Sequence[str]) -> str:
    classifier = HistGradientBoostingClassifier(max_iter=40, max_depth=4, random_state=0)
    scores = cross_val_predict(classifier, features, machine, groups=groups, cv=GroupKFold(3), method="predict_proba")
    return f"{roc_auc_score(machine, scores[:, 1]):.2f}"


def _aucs(rows: Sequence[tuple[list[float], list[float], bool, str]]) -> list[str]:
    """From the first features of each row alone, and then with the second."""
    if len({machine for _, _, machine, _ in rows}) < 2:
        return ["", ""]
    first, second, machine, groups = zip(*rows, strict=True)
    return [_auc(features, machine, groups) for features in (np.array(first), np.hstack([first, second]))]


def text_shortcuts(documents: Sequence[Document]) -> list[str]:
    """Does a text hold any machine words?"""
    return _aucs([([d.n_words], _punctuation(d.words), not d.all_human, d.group) for d in documents])


def word_shortcuts(documents: Sequence[Document], rng: Random) -> list[str]:
    """In a text that holds some, is this word one? The punctuation is that of the 21 words round it."""
    return _aucs(
        [
            (
                [word, d.n_words - word, word / d.n_words],
                _punctuation(d.words[max(word - 10, 0) : word + 11]),
                any(start <= word < end for start, end in d.spans),
                d.group,
            )
            for d in documents
            for word in rng.choices(range(d.n_words), k=WORDS_A_TEXT)
        ]
    )


def blind_guesses(documents: Sequence[Document]) -> list[str]:
    """The MAE of the best fixed guess of each kind, fitted on these very texts."""
    pairs = [(d.gold, d.n_words) for d in documents if d.one_boundary and 0 < d.gold < d.n_words]
    if len(pairs) < FEWEST_TEXTS:
        return ["", "", ""]
    labels, lengths = np.array(pairs).T
    shares = np.outer(np.linspace(0, 1, 101), lengths)
    kinds = [np.array([np.median(labels)]), np.array([lengths - np.median(lengths - labels)]), shares]
    return [f"{min(np.abs(labels - guess).mean() for guess in guesses):.1f}" for guesses in kinds]


def counterparts(name: str, files: dict[str, list[Document]]) -> list[Document]:
    """The all-human texts that a file's machine texts have to be told from."""
    side = name.split("/")[0]
    if side != "test":
        return [d for d in files["calibration/human" if side == "calibration" else name] if d.all_human]
    kinds = {(d.fields["source"], d.fields.get("topic", d.fields["domain"])) for d in files[name]}
    humans = files.get("test/originals", []) + files.get("test/joined", [])
    return [
        d
        for d in humans
        if (d.fields["source"], d.fields["topic"]) in kinds
        and d.fields.get("joined", False) == (name == "test/passages")
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="the folder that `semeval-c corpus` wrote")
    corpus = parser.parse_args().corpus
    if not (paths := sorted(corpus.glob("*/*.jsonl"))):
        parser.error(f"{corpus} holds no corpus")
    with running():
        files = {f"{path.parent.name}/{path.stem}": list(read_documents(path, "required")) for path in paths}
        print(f"| {' | '.join(HEADER)} |\n|---|{'--:|' * (len(HEADER) - 1)}")
        for name, documents in files.items():
            if mixed := [d for d in documents if not d.all_human]:
                rng, both = Random(0), mixed + counterparts(name, files)
                sample = rng.sample(both, min(len(both), MOST_TEXTS))
                words = word_shortcuts([d for d in sample if not d.all_human], rng)
                print(f"| `{name}` | {' | '.join([*text_shortcuts(sample), *words, *blind_guesses(mixed)])} |")


if __name__ == "__main__":
    main()
