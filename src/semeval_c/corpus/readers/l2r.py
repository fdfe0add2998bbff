"""Learning to Rewrite's data: a folder a topic, with a list of human texts and a list for each model."""

import json
from pathlib import PurePosixPath

from semeval_c.corpus.cleaning import clean
from semeval_c.corpus.originals import Files, Original, Version
from semeval_c.corpus.readers.continuations import continuations_of
from semeval_c.corpus.readers.matching import matches

_MODELS = {"gpt-3-turbo": "gpt-3.5-turbo"}


def read(files: Files) -> list[Original]:
    topics: dict[str, dict[str, list[str]]] = {}
    for name, path in files.items():
        place = PurePosixPath(name)
        topics.setdefault(place.parent.name, {})[place.stem.lower()] = json.loads(path.read_bytes())
    # By text, because one topic is a copy of another.
    found: dict[str, Original] = {}
    for topic, lists in topics.items():
        humans = list(dict.fromkeys(lists.pop("human")))
        for text in humans:
            original = Original(
                clean(text), "everyday", draws=3, versions=continuations_of(text), fields={"topic": topic}
            )
            found.setdefault(text, original)
        labelled = {text: model for model, texts in lists.items() for text in texts}
        for index, text in matches(humans, list(labelled)):
            found[humans[index]].versions.append(Version(text, _MODELS.get(labelled[text], labelled[text]), "rewrite"))
    return list(found.values())
