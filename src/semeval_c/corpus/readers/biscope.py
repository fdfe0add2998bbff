"""BiScope: abstracts, stories and reviews, each a list of human texts and a list for each model."""

import json
from pathlib import PurePosixPath

from semeval_c.corpus.cleaning import clean
from semeval_c.corpus.originals import Files, Original, Version
from semeval_c.corpus.readers.matching import matches


def _original(folder: str, row: dict[str, str] | str) -> Original:
    if isinstance(row, str):
        return Original(clean(row), "reviews", draws=2)
    if folder == "Arxiv":
        # Its line breaks are hard ones, so what follows them is no list item.
        return Original(clean(row["abs"].replace("\n", " ")), "abstracts", test_share=0.15, draws=5)
    return Original(clean(row["essay"]), "stories", test_share=0.1, draws=4)


def _version(folder: str, text: str, model: str) -> Version:
    return Version(text, model, "continuation" if folder == "Arxiv" else "rewrite" if folder == "Yelp" else "prompted")


def read(files: Files) -> list[Original]:
    folders: dict[str, dict[str, list]] = {}
    for name, path in files.items():
        folder, model = PurePosixPath(name).stem.split("_", 1)
        folders.setdefault(folder, {})[model] = json.loads(path.read_bytes())
    found = []
    for folder, lists in folders.items():
        originals = [_original(folder, row) for row in lists.pop("human")]
        for model, texts in lists.items():
            if len(texts) == len(originals):
                paired = list(enumerate(texts))
            else:
                # Gemini's lists lack rows, and a story has too little in common with its original to be matched.
                paired = list(matches([each.text for each in originals], texts)) if folder == "Yelp" else []
            for index, text in paired:
                originals[index].versions.append(_version(folder, text, model))
        found += originals
    return found
