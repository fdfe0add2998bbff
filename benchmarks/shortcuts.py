"""What can be had from a corpus without reading any word but "I". Prints the table in docs/corpus.md."""

import argparse
import re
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
HEADER = 'file | text: length | + punctuation | "I" | word: position | + punctuation | "I" | fixed guess'
# Which all-human files a test file's machine texts have to be told from, where they have no common source.
COUNTERPARTS = {"recent": ("personal", "fiction"), "humanized": ("personal", "fiction"), "older": ("joined",)}

# A text's or a word's length or position, its punctuation and its share of "I"; whether it is a machine's; its group.
Case = tuple[list[float], list[float], float, bool, str]


def _punctuation(words: Sequence[str]) -> list[float]:
    text = " ".join(words)
    return [text.count(mark) / len(words) for mark in MARKS]


def _share_of_i(words: Sequence[str]) -> float:
    return len(re.findall(r"\bI\b", " ".join(words))) / len(words)


def _auc(features: np.ndarray, machine: Sequence[bool], groups: Sequence[str]) -> str:
    classifier = HistGradientBoostingClassifier(max_iter=40, max_depth=4, random_state=0)
    scores = cross_val_predict(classifier, features, machine, groups=groups, cv=GroupKFold(3), method="predict_proba")
    return f"{roc_auc_score(machine, scores[:, 1]):.2f}"


def _aucs(cases: Sequence[Case]) -> list[str]:
    """From length or position, from that with punctuation, and from "I" alone."""
    if len({case[3] for case in cases}) < 2:
        return ["", "", ""]
    first, marks, i, machine, groups = zip(*cases, strict=True)
    return [_auc(features, machine, groups) for features in (np.array(first), np.hstack([first, marks]), np.c_[[*i]])]


def text_shortcuts(documents: Sequence[Document]) -> list[str]:
    """Does a text hold any machine words?"""
    return _aucs(
        [([d.n_words], _punctuation(d.words), _share_of_i(d.words), not d.all_human, d.group) for d in documents]
    )


def word_shortcuts(documents: Sequence[Document], rng: Random) -> list[str]:
    """In a text that holds some, is this word one? Punctuation and "I" are those of the 21 words round it."""
    cases: list[Case] = []
    for d in documents:
        for word in rng.choices(range(d.n_words), k=WORDS_A_TEXT):
            near, machine = d.words[max(word - 10, 0) : word + 11], any(start <= word < end for start, end in d.spans)
            cases.append(
                ([word, d.n_words - word, word / d.n_words], _punctuation(near), _share_of_i(near), machine, d.group)
            )
    return _aucs(cases)


def blind_guess(documents: Sequence[Document]) -> str:
    """The MAE of the best fixed position, distance from the end or share of the length, fitted on these very texts."""
    pairs = [(d.gold, d.n_words) for d in documents if d.one_boundary and 0 < d.gold < d.n_words]
    if len(pairs) < FEWEST_TEXTS:
        return ""
    labels, lengths = np.array(pairs).T
    guesses = [np.median(labels), lengths - np.median(lengths - labels), *np.outer(np.linspace(0, 1, 101), lengths)]
    return f"{min(np.abs(labels - guess).mean() for guess in guesses):.1f}"


def counterparts(name: str, files: dict[str, list[Document]]) -> list[Document]:
    """The all-human texts that a file's machine texts have to be told from."""
    if own := [d for d in files[name] if d.all_human]:
        return own
    if others := COUNTERPARTS.get(name.removeprefix("test/")):
        return [d for other in others for d in files.get(f"test/{other}", []) if d.all_human]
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
        files: dict[str, list[Document]] = {}
        for path in (path for path in paths if path.parent.name != "calibration"):
            for d in read_documents(path, "required"):
                name = f"train: {d.fields['genre']}" if path.parent.name == "train" else f"test/{path.stem}"
                files.setdefault(name, []).append(d)
        print(f"| {HEADER} |\n|---|{'--:|' * HEADER.count('|')}")
        for name, documents in sorted(files.items()):
            if mixed := [d for d in documents if not d.all_human]:
                rng, both = Random(0), mixed + counterparts(name, files)
                sample = rng.sample(both, min(len(both), MOST_TEXTS))
                words = word_shortcuts([d for d in sample if not d.all_human], rng)
                print(f"| `{name}` | {' | '.join([*text_shortcuts(sample), *words, blind_guess(mixed)])} |")


if __name__ == "__main__":
    main()
