"""The things that `compare` compares: saved models, prediction files and trivial baselines."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from semeval_c.boundary import given_machine, quantile
from semeval_c.data.jsonl import id_key
from semeval_c.errors import DataError
from semeval_c.evaluation.check import align, out_of_range, read_predictions
from semeval_c.features.cache import Array, Cache
from semeval_c.files import sha256
from semeval_c.models.base import TrainingData
from semeval_c.models.card import Card
from semeval_c.models.folder import BUNDLED, CONFIG, load_model, read_card
from semeval_c.models.registry import create
from semeval_c.prediction import Prediction
from semeval_c.progress import log
from semeval_c.text.document import Document
from semeval_c.version import __version__

# The central intervals that the calibration figure checks.
LEVELS = (0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.95)
MIDDLE = "middle word"


@dataclass(frozen=True)
class Answer:
    """A prediction file and a trivial baseline give only the label."""

    label: int
    machine_found: bool | None = None
    interval: tuple[int, int] | None = None
    central_intervals: Sequence[Sequence[int]] = ()
    seconds: float | None = None


@dataclass(frozen=True)
class System:
    """`answer` takes some of a file's documents, and gives None if the system does not cover that file."""

    name: str
    answer: Callable[[Path, Sequence[Document]], list[Answer] | None]
    card: Card | None = None
    trivial: bool = False


def _pack(prediction: Prediction, seconds: float) -> Array:
    where = given_machine(prediction.probabilities)
    ends = [quantile(where, (1 + side * level) / 2) for level in LEVELS for side in (-1, 1)]
    return np.array([seconds, prediction.label, prediction.machine_found, *prediction.interval, *ends])


def _unpack(values: Array) -> Answer:
    label, found, low, high, *ends = values[1:].astype(int).tolist()
    return Answer(label, bool(found), (low, high), list(zip(ends[::2], ends[1::2], strict=True)), float(values[0]))


def saved_model(folder: Path, device: str | None) -> System:
    """The model is loaded only if some prediction is not in the cache."""
    card = read_card(folder)
    store = Cache("predictions", __version__, sha256(folder / CONFIG), LEVELS, device)

    @cache
    def predictor() -> Callable[[list[str]], Iterator[Prediction]]:
        model = load_model(folder, device)
        model.predict("Loading is not timed.")
        return model.stream

    def compute(texts: list[str]) -> Iterator[Array]:
        predictions, started = predictor()(texts), time.perf_counter()
        for prediction in predictions:
            yield _pack(prediction, time.perf_counter() - started)
            started = time.perf_counter()

    def answer(path: Path, documents: Sequence[Document]) -> list[Answer]:
        return [_unpack(values) for values in store.get([document.text for document in documents], compute)]

    return System("detector" if folder.resolve() == BUNDLED["detector"].resolve() else card.model, answer, card)


def prediction_file(path: Path, files: Mapping[Path, Sequence[Document]]) -> System:
    """It must answer one or more of the files in full, and nothing else."""
    rows = read_predictions(path)
    ids = {file: {id_key(document.id) for document in documents} for file, documents in files.items()}
    covered = [file for file in files if ids[file] == rows.keys()] or [f for f in files if ids[f] <= rows.keys()]
    if sum(len(ids[file]) for file in covered) > len(rows):
        raise DataError(
            f"{path} could answer {' or '.join(map(str, covered))}, which share ids; give them distinct ids"
        )
    covered = covered or [max(files, key=lambda file: len(ids[file] & rows.keys()))]
    documents = [document for file in covered for document in files[file]]
    aligned = align(rows, [document.id for document in documents], path, covered[0])
    if error := out_of_range(aligned, [document.n_words for document in documents]):
        log.warning(f"{error}; scored as it is.")

    def answer(file: Path, some: Sequence[Document]) -> list[Answer] | None:
        return [Answer(rows[id_key(document.id)].label) for document in some] if file in covered else None

    return System(path.stem, answer)


def trivial_baselines(training: Sequence[Document]) -> list[System]:
    def fitted(name: str) -> System:
        model = create(name)
        model.fit(TrainingData(training))
        return System(name, lambda _, some: [Answer(p.label) for p in model.stream(some)], trivial=True)

    middle = System(MIDDLE, lambda _, some: [Answer(document.n_words // 2) for document in some], trivial=True)
    return [middle, *map(fitted, ("constant", "ratio", "random"))]


def named_apart(systems: Sequence[System], paths: Sequence[Path]) -> list[System]:
    """Systems that would share a name with another, or with a trivial baseline, take their path for one."""
    names = [system.name for system in systems] + [MIDDLE, "constant", "ratio", "random"]
    return [replace(s, name=f"{p}") if names.count(s.name) > 1 else s for s, p in zip(systems, paths, strict=True)]
