"""The stylometric features of each sentence, which `sentence-lstm` reads.

They are those of team TueSents at SemEval-2024 Task 8: token lengths, punctuation counts, readability indexes, word
frequency classes and part-of-speech counts. spaCy and TextDescriptives compute them, in several processes for a large
file, and the results are cached on disk.
"""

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
# The Universal Dependencies parts of speech.
_POS = "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X".split()  # noqa: SIM905
# A word of frequency class c is about 2**c times rarer than "the". The classes are counted in bands of two, and the
# last band holds all rarer and unknown words.
_CLASSES_PER_BAND = 2
_BANDS = 10

# The names of the features, by the families that the setting `families` chooses among.
FAMILIES = {
    "length": ("token_count", "token_length_mean", "token_length_std"),
    "punctuation": ("punctuation_count", *(f"{name}_count" for name in (*_MARKS, *_SPACES))),
    "readability": _READABILITY,
    "frequency": (
        "frequency_class_mean",
        *(f"frequency_class_{band * _CLASSES_PER_BAND}_count" for band in range(_BANDS)),
    ),
    "pos": tuple(f"pos_{tag}_count" for tag in _POS),
}
COLUMNS = tuple(column for columns in FAMILIES.values() for column in columns)

# A job of so many texts is long enough to repay sending it to a worker, and short enough to share the work evenly.
_TEXTS_PER_JOB = 32
# A worker takes seconds to load spaCy, which only this many texts repay.
_TEXTS_FOR_WORKERS = 200
# Only so many characters of a sentence are tagged, which bounds spaCy's memory on a text with no sentence end.
_MAX_TAGGED_CHARS = 100_000


@cache
def load_pipeline(name: str) -> Any:
    """Load a spaCy pipeline by name or path, and add TextDescriptives' readability component to it."""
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
    """Return the base-2 logarithm, rounded, of how many times rarer than "the" the word is in English."""
    from wordfreq import word_frequency

    rarest = _CLASSES_PER_BAND * (_BANDS - 1)
    frequency = word_frequency(word, "en")
    return min(round(math.log2(word_frequency("the", "en") / frequency)), rarest) if frequency else rarest


def _readability(doc: Any, n_words: int) -> list[float]:
    """Return a spaCy sentence's readability indexes, in the order of `_READABILITY`."""
    scores = doc._.readability
    # TextDescriptives gives no SMOG under three sentences. Its count of long words is recovered from Gunning's fog
    # index, which is 0.4 * (words + 100 * long words / words), and put into SMOG's published formula.
    long_words = max(scores["gunning_fog"] / 0.4 - n_words, 0) * n_words / 100
    scores["smog"] = 1.043 * math.sqrt(30 * long_words) + 3.1291
    return [scores[name] for name in _READABILITY]


def _sentence_features(sentence: str, doc: Any) -> list[float]:
    """Return a sentence's features in the order of `COLUMNS`. `doc` is the sentence as spaCy has tagged it."""
    from textdescriptives.components.utils import filter_tokens

    words = filter_tokens(doc)
    word_lengths = [len(word) for word in words] or [0]
    length = [sentence.count(" ") + 1, float(np.mean(word_lengths)), float(np.std(word_lengths))]

    punctuation = [sum(token.is_punct for token in doc)]
    for characters in (*_MARKS.values(), *_SPACES.values()):
        punctuation.append(sum(sentence.count(character) for character in characters))

    readability = _readability(doc, len(words)) if words else [0.0] * len(_READABILITY)

    classes = [_frequency_class(word.text) for word in words if word.is_alpha]
    band_counts = Counter(frequency_class // _CLASSES_PER_BAND for frequency_class in classes)
    frequency = [float(np.mean(classes or [0])), *(band_counts[band] for band in range(_BANDS))]

    tag_counts = Counter(token.pos_ for token in doc)
    return [*length, *punctuation, *readability, *frequency, *(tag_counts[tag] for tag in _POS)]


def _extract(pipeline: str, texts: Sequence[Sequence[str]]) -> list[Array]:
    """Return the features, (sentences, columns), of each text, which is given as its sentences."""
    nlp = load_pipeline(pipeline)
    tables = []
    for sentences in texts:
        docs = [nlp.make_doc(sentence[:_MAX_TAGGED_CHARS]) for sentence in sentences]
        for doc in docs:
            for token in doc:  # Each is one sentence by our rules, whatever spaCy would make of it.
                token.is_sent_start = token.i == 0
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # They are of means over no words.
            tagged = nlp.pipe(docs, batch_size=64)
            rows = [_sentence_features(sentence, doc) for sentence, doc in zip(sentences, tagged, strict=True)]
        tables.append(np.nan_to_num(np.array(rows, np.float32)))
    return tables


def stylometry(documents: Sequence[Document], variant: Variant, pipeline: str) -> list[Array]:
    """Return each document's features, (sentences, len(COLUMNS)). No value is NaN."""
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
        starts = range(0, len(texts), _TEXTS_PER_JOB)
        jobs = (delayed(_extract)(pipeline, texts[start : start + _TEXTS_PER_JOB]) for start in starts)
        workers = -1 if len(texts) >= _TEXTS_FOR_WORKERS else 1  # To joblib, -1 is all cores.
        for tables in Parallel(workers, return_as="generator")(jobs):
            yield from tables

    return store.get([document.sentences(variant) for document in documents], compute)
