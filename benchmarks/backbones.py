"""Which frozen features tell the two authors apart on a source that they were not fitted on.

A ridge regression on each word's features stands in for a whole training. Only training files are read.
"""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from random import Random

import numpy as np
import torch
from measuring import find
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

from semeval_c import Document, read_documents
from semeval_c.backbones.cache import Array
from semeval_c.backbones.language_model import SCORES, LanguageModel
from semeval_c.cli.running import running
from semeval_c.evaluation.report.tables import Table
from semeval_c.files import official
from semeval_c.text.subwords import tokenize

# Each one's layer, and whether it gives token scores.
BACKBONES = {
    "FacebookAI/roberta-base": (8, False),
    "answerdotai/ModernBERT-base": (12, False),
    "FacebookAI/roberta-large": (10, False),
    "distilbert/distilgpt2": (4, True),
    "HuggingFaceTB/SmolLM2-135M": (16, True),
}
# Pairs of backbones: the first one's states, and the second one's token scores.
PAIRS = [("roberta-base", "distilgpt2"), ("roberta-base", "SmolLM2-135M")]
WORDS, STRETCH = 80, 8


def crops(documents: Sequence[Document], count: int) -> list[Document]:
    """Parts with a change of author in their middle half, each from another human source."""
    rng, found = Random(0), dict[str, Document]()
    for document in rng.sample(documents, len(documents)):
        first = document.gold - rng.randint(WORDS // 4, 3 * WORDS // 4)
        if first >= 0 and document.spans and first + WORDS <= document.spans[0][1]:
            part = document.rewritten(" ".join(document.words[first : first + WORDS]), [(document.gold - first, WORDS)])
            found.setdefault(document.group, part)
    return list(found.values())[:count]


def word_features(name: str, texts: Sequence[Document]) -> dict[str, Array]:
    """Less their mean at each position: the machine's words come last, and position must not pass for an author."""
    layer, scores = BACKBONES[name]
    reader = LanguageModel(name, torch.device("cpu"), layer=layer, scores=scores, runtime="auto")
    tokens, words = tokenize(reader.backbone.plain, texts, "normalized"), []
    for text, rows in zip(tokens, reader.features(tokens, cached=True), strict=True):
        sums = np.concatenate([np.zeros((1, reader.width)), rows.astype(float).cumsum(0)])[text.cuts]
        words.append((np.diff(sums, axis=0) / np.diff(text.cuts).clip(1)[:, None]).astype(np.float32))
    values, short = np.stack(words) - np.mean(words, 0), name.split("/")[1]
    found = {short: values[..., : reader.hidden_width]}
    return found | {f"{short}'s token scores": values[..., -len(SCORES) :]} if scores else found


def evidence(features: Array, authors: Array, train: Array, test: Array) -> Array:
    rows, authors = features[train].reshape(-1, features.shape[2]), authors - authors.mean(0)
    scaler = StandardScaler().fit(rows)
    fitted = Ridge(len(rows) / 2 if rows.shape[1] > 10 else 1).fit(scaler.transform(rows), authors[train].ravel())
    return fitted.predict(scaler.transform(features[test].reshape(-1, features.shape[2]))).reshape(-1, WORDS)


def area(values: Array, authors: Array) -> str:
    """The AUC of a stretch's mean evidence, among stretches of one author at one position, near the middle."""
    areas = []
    for first in range(WORDS // 2 - 2 * STRETCH, WORDS // 2 + STRETCH + 1):
        means, shares = (array[:, first : first + STRETCH].mean(1) for array in (values, authors))
        areas.append(roc_auc_score(shares[shares % 1 == 0], means[shares % 1 == 0]))
    return f"{np.mean(areas):.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the data folder, with the corpus and the official training file")
    parser.add_argument("--texts", type=int, default=30, help="of each source and kind of generator")
    arguments = parser.parse_args()
    kinds = defaultdict(list)
    for path in sorted((arguments.data / "corpus" / "train").glob("*.jsonl")):
        for document in read_documents(path, "required"):
            kinds[path.stem, bool(document.fields.get("base_model"))].append(document)
    reviews = list(read_documents(find(arguments.data, official.TRAIN.name), "required"))
    chosen = [(*kind, crop) for kind, some in kinds.items() for crop in crops(some, arguments.texts)]
    chosen += [("official", False, crop) for crop in crops(reviews, 4 * arguments.texts)]
    sources, base = (np.array([row[column] for row in chosen]) for column in (0, 1))
    texts = [crop for *_, crop in chosen]
    authors, corpus = np.array([text.machine_words for text in texts], float), sources != "official"
    found = {}
    for name in BACKBONES:
        for label, features in word_features(name, texts).items():
            across, from_reviews = np.zeros_like(authors), np.zeros_like(authors)
            for source in np.unique(sources[corpus]):
                across[sources == source] = evidence(features, authors, sources != source, sources == source)
            from_reviews[corpus] = evidence(features, authors, ~corpus, corpus)
            found[label] = np.stack([across, from_reviews])
    found |= {f"{a}, with {b}'s token scores": found[a] + found[f"{b}'s token scores"] for a, b in PAIRS}
    parts = corpus & ~base, corpus & base
    rows = [[name, *(area(own[p], authors[p]) for own in both for p in parts)] for name, both in found.items()]
    header = ["features", "other sources: chat models", "base models", "reviews alone: chat models", "base models"]
    print(*(f"{part.sum()} texts" for part in parts), sep=" and ")
    Table("Backbones", header, rows).show()


if __name__ == "__main__":
    with running():
        main()
