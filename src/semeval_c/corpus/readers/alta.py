"""ALTA 2024: news articles with each sentence labelled."""

import json

from semeval_c.corpus.cleaning import clean
from semeval_c.corpus.originals import Files, Original, Version


def read(files: Files) -> list[Original]:
    (path,) = files.values()
    found = []
    for row in json.loads(path.read_bytes()):
        sentences = tuple((sentence, author == "machine") for sentence, author in row["sent_and_label"])
        text = " ".join(sentence for sentence, _ in sentences)
        human = " ".join(sentence for sentence, machine in sentences if not machine)
        version = Version(text, "gpt-3.5-turbo", "prompted", sentences=sentences)
        found.append(Original(clean(human or text), "alta", test_share=1, versions=[version], fields={"topic": "news"}))
    return found
