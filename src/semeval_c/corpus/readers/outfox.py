"""OUTFOX: pickled lists of student essays, and of models' essays on the same prompts."""

import pickle
import re
from collections import Counter
from pathlib import Path, PurePosixPath
from typing import NoReturn

from semeval_c.corpus.cleaning import clean
from semeval_c.corpus.originals import Files, Original, Version
from semeval_c.corpus.readers.continuations import continuations_of
from semeval_c.errors import DataError

# Each folder's model, and about how many words its essays keep their sense for: they end in word salad.
_MODELS = {"chatgpt": ("gpt-3.5-turbo", 170), "text_davinci_003": ("text-davinci-003", 120)}

# Some fall apart sooner: a stretch of this many words then holds several that hardly any other essay has.
_STRETCH_WORDS, _STRANGE_WORDS, _KNOWN_ESSAYS = 20, 3, 2
_LETTERS = re.compile(r"[a-z]+")


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise DataError(f"a pickle names {module}.{name}, and only lists of strings are read")


def _load(path: Path) -> list[str]:
    with path.open("rb") as stream:
        return _PlainUnpickler(stream).load()


def _before_salad(text: str, most_words: int, essays: Counter[str]) -> str:
    words = re.findall(r"\S+\s*", text)[:most_words]
    strange = [
        index
        for index, word in enumerate(words)
        if any(essays[each] < _KNOWN_ESSAYS for each in _LETTERS.findall(word.lower()))
    ]
    stretches = zip(strange, strange[_STRANGE_WORDS - 1 :], strict=False)
    return "".join(words[: next((first for first, last in stretches if last - first < _STRETCH_WORDS), None)])


def read(files: Files) -> list[Original]:
    lists = {PurePosixPath(name).parts[1]: _load(path) for name, path in files.items()}
    essays = Counter(word for texts in lists.values() for text in texts for word in set(_LETTERS.findall(text.lower())))
    originals = [
        Original(clean(text), "students", test_share=0.15, draws=5, versions=continuations_of(text), published=text)
        for text in lists.pop("common")
    ]
    for folder, texts in lists.items():
        model, words = _MODELS[folder]
        for original, text in zip(originals, texts, strict=True):
            original.versions.append(Version(_before_salad(text, words, essays), model, "prompted"))
    return originals
