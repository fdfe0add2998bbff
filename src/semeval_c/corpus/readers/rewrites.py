"""Reads BiScope and Learning to Rewrite (l2r): for each topic, a list of human texts and a list from each model.

Some of the models' lists have lost rows, so their rewrites are matched to the originals by TF-IDF cosine similarity.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from semeval_c.corpus.cleaning import clean
from semeval_c.corpus.readers.continued import bundled_continuations
from semeval_c.corpus.records import Files, Record, Relation, Version

# A match must be this similar, and this many times as similar as the next best. A wrong pair would splice unrelated
# texts, whereas a missed one only loses a row.
_MIN_SIMILARITY = 0.1
_MIN_LEAD = 1.5
_BISCOPE_RELATIONS: dict[str, Relation] = {"Arxiv": "continuation", "Yelp": "rewrite", "Creative": "prompted"}
_L2R_MODELS = {"gpt-3-turbo": "gpt-3.5-turbo"}


def match_rewrites(originals: Sequence[str], rewrites: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield each rewrite whose words and word pairs point clearly to one original, after that original's index."""
    vectorizer = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    original_terms = vectorizer.fit_transform(originals)
    for rewrite, row in zip(rewrites, vectorizer.transform(rewrites) @ original_terms.T, strict=True):
        similarity = row.toarray()[0]  # (originals,)
        best = int(similarity.argmax())
        if similarity[best] >= max(_MIN_SIMILARITY, _MIN_LEAD * np.delete(similarity, best).max(initial=0)):
            yield best, rewrite


def _lists_by_topic(files: Files) -> dict[str, dict[str, list]]:
    """Return each folder's lists by their author. A file is named `AUTHOR.json` or `FOLDER_AUTHOR.json`."""
    topics: dict[str, dict[str, list]] = {}
    for name, path in files.items():
        topic, stem = PurePosixPath(name).parent.name, PurePosixPath(name).stem
        topics.setdefault(topic, {})[stem.removeprefix(f"{topic}_").lower()] = json.loads(path.read_bytes())
    return topics


def _biscope_record(topic: str, row: dict[str, str] | str) -> Record:
    """Return the record of one human text: a Yelp review is a string, and an abstract or a story is an object."""
    if isinstance(row, str):
        return Record(clean(row), "reviews", draws=2)
    if topic == "Arxiv":
        # Its line breaks are hard ones, so what follows them is no list item.
        return Record(clean(row["abs"].replace("\n", " ")), "abstracts", test_share=0.15, draws=5)
    return Record(clean(row["essay"]), "stories", test_share=0.1, draws=4)


def biscope(files: Files) -> list[Record]:
    """Read BiScope: continued arXiv abstracts, rewritten Yelp reviews, and stories on shared prompts."""
    records = []
    for topic, lists in _lists_by_topic(files).items():
        originals = [_biscope_record(topic, row) for row in lists.pop("human")]
        for model, texts in lists.items():
            if len(texts) == len(originals):
                pairs = list(enumerate(texts))
            else:
                # Gemini's lists lack rows, and a story has too little in common with its original to be matched.
                pairs = list(match_rewrites([record.text for record in originals], texts)) if topic == "Yelp" else []
            for index, text in pairs:
                originals[index].versions.append(Version(text, model, _BISCOPE_RELATIONS[topic]))
        records += originals
    return records


def l2r(files: Files) -> list[Record]:
    """Read Learning to Rewrite: everyday texts on twenty topics, with four models' rewrites."""
    # By text, because one topic is a copy of another.
    records: dict[str, Record] = {}
    for topic, lists in _lists_by_topic(files).items():
        humans = list(dict.fromkeys(lists.pop("human")))
        for text in humans:
            record = Record(clean(text), "everyday", draws=3, versions=bundled_continuations(text))
            records.setdefault(text, replace(record, fields={"topic": topic}))
        model_of = {text: _L2R_MODELS.get(model, model) for model, texts in lists.items() for text in texts}
        for index, text in match_rewrites(humans, list(model_of)):
            records[humans[index]].versions.append(Version(text, model_of[text], "rewrite"))
    return list(records.values())
