"""The TueSents features of each sentence, from spaCy and TextDescriptives."""

import math
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np

from semeval_c.backbones.cache import Array, Cache
from semeval_c.errors import SetupError
from semeval_c.text.document import Document, Variant
from semeval_c.version import code_version

_MARKS = {
    "period": ".",
    "comma": ",",
    "colon": ":;",
    "question": "?!",
    "quote": "\"'‘’“”",
    "bracket": "()[]{}",
    "dash": "-–—",
}
_SPACES = {"space": " ", "line_feed": "\n", "carriage_return": "\r", "tab": "\t"}
_READABILITY = (
    "flesch_reading_ease",
    "flesch_kincaid_grade",
    "smog",
    "gunning_fog",
    "automated_readability_index",
    "coleman_liau_index",
    "lix",
    "rix",
)
_POS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
# A word of class c is about 2**c times rarer than "the". The last class holds all rarer and unknown words.
_CLASS_WIDTH, _CLASSES = 2, 10

FAMILIES = {
    "length": ("token_count", "token_length_mean", "token_length_std"),
    "punctuation": ("punctuation_count", *(f"{name}_count" for name in (*_MARKS, *_SPACES))),
    "readability": _READABILITY,
    "frequency": (
        "frequency_class_mean",
        *(f"frequency_class_{c * _CLASS_WIDTH}_count" for c in range(_CLASSES)),
    ),
    "pos": tuple(f"pos_{tag}_count" for tag in _POS),
}
COLUMNS = tuple(column for columns in FAMILIES.values() for column in columns)

_TEXTS_A_JOB = 32
# A worker takes seconds to load spaCy, which only this many texts repay.
_TEXTS_FOR_WORKERS = 200
_LONGEST_TAGGED = 100_000


@cache
def load_pipeline(name: str) -> Any:
    """A spaCy pipeline by name or path, with TextDescriptives' readability."""
    try:
        import spacy
        import textdescriptives  # noqa: F401  (It registers its components on import.)
    except ImportError:
        raise SetupError(
            "this model needs spaCy and TextDescriptives, on Python 3.12 or older. In a clone of semeval-c, "
            'run `make stylometry`, or `pip install ".[stylometry]"` and `python -m spacy download en_core_web_sm`.'
        ) from None
    try:
        nlp = spacy.load(name, exclude=["parser", "senter", "ner", "lemmatizer"])
    except OSError:
        raise SetupError(
            f"the spaCy pipeline {name!r} is not installed. Run `make stylometry` or `python -m spacy download {name}`."
        ) from None
    if not {"tagger", "morphologizer"} & set(nlp.pipe_names):
        raise SetupError(f"the spaCy pipeline {name!r} has no part-of-speech tagger; use en_core_web_sm")
    nlp.add_pipe("textdescriptives/readability")
    return nlp


def _frequency_class(word: str) -> float:
    from wordfreq import word_frequency

    rarest = _CLASS_WIDTH * (_CLASSES - 1)
    frequency = word_frequency(word, "en")
    return min(round(math.log2(word_frequency("the", "en") / frequency)), rarest) if frequency else rarest


def _readability(doc: Any, n_words: int) -> list[float]:
    scores = doc._.readability
    # TextDescriptives gives no SMOG under three sentences. Gunning's index holds the count that it needs.
    long_words = max(scores["gunning_fog"] / 0.4 - n_words, 0) * n_words / 100
    scores["smog"] = 1.043 * math.sqrt(30 * long_words) + 3.1291
    return [scores[name] for name in _READABILITY]


def _describe(sentence: str, doc: Any) -> list[float]:
    from textdescriptives.components.utils import filter_tokens

    words = filter_tokens(doc)
    lengths = [len(word) for word in words] or [0]
    classes = [_frequency_class(word.text) for word in words if word.is_alpha]
    bands = Counter(c // _CLASS_WIDTH for c in classes)
    tags = Counter(token.pos_ for token in doc)
    return [
        sentence.count(" ") + 1,
        float(np.mean(lengths)),
        float(np.std(lengths)),
        sum(token.is_punct for token in doc),
        *(sum(map(sentence.count, chars)) for chars in (*_MARKS.values(), *_SPACES.values())),
        *(_readability(doc, len(words)) if words else [0.0] * len(_READABILITY)),
        float(np.mean(classes or [0])),
        *(bands[band] for band in range(_CLASSES)),
        *(tags[tag] for tag in _POS),
    ]


def _extract(pipeline: str, texts: Sequence[Sequence[str]]) -> list[Array]:
    nlp = load_pipeline(pipeline)
    results = []
    for sentences in texts:
        docs = [nlp.make_doc(sentence[:_LONGEST_TAGGED]) for sentence in sentences]
        for doc in docs:
            for token in doc:  # Each is one sentence, ours, whatever spaCy would make of it.
                token.is_sent_start = token.i == 0
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            rows = [_describe(*pair) for pair in zip(sentences, nlp.pipe(docs, batch_size=64), strict=True)]
        results.append(np.nan_to_num(np.array(rows, np.float32)))
    return results


def stylometry(documents: Sequence[Document], variant: Variant, pipeline: str) -> list[Array]:
    """For each document, a row of `COLUMNS` a sentence. None is NaN."""
    from joblib import Parallel, delayed

    meta = load_pipeline(pipeline).meta
    store = Cache(
        "stylometry",
        code_version("models/tuesents/stylometry.py"),
        meta["name"],
        meta["version"],
        version("textdescriptives"),
    )

    def compute(texts: list[list[str]]) -> Iterator[Array]:
        jobs = (delayed(_extract)(pipeline, texts[i : i + _TEXTS_A_JOB]) for i in range(0, len(texts), _TEXTS_A_JOB))
        for arrays in Parallel(-1 if len(texts) >= _TEXTS_FOR_WORKERS else 1, return_as="generator")(jobs):
            yield from arrays

    return store.get([document.sentences(variant) for document in documents], compute)
