"""The things that `compare` compares: saved models, prediction files and trivial baselines."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from semeval_c.decoding.prediction import Prediction
from semeval_c.errors import DataError
from semeval_c.evaluation.answers import LEVELS, VERSION, Answer, Gold, pack, unpack
from semeval_c.evaluation.check import align, read_predictions
from semeval_c.evaluation.cross_validation import code_checksum
from semeval_c.evaluation.scoring import answers_of
from semeval_c.files.jsonl import id_key, source_name
from semeval_c.files.writing import digest, sha256
from semeval_c.models.base import TrainingData
from semeval_c.models.card import Card
from semeval_c.models.folder import BUNDLED, CONFIG, load_model, locate, read_card
from semeval_c.models.registry import MODELS, create, known_name, model_type
from semeval_c.runtime.cache import Array, Cache
from semeval_c.text.document import Document
from semeval_c.version import __version__

MIDDLE = "middle word"


@dataclass(frozen=True)
class System:
    """`answer` takes some of a file's documents, and gives None if the system does not cover that file.

    `domains` are those that it was trained on; None if that is not known.
    """

    name: str
    answer: Callable[[Path, Sequence[Document]], list[Answer] | None]
    card: Card | None = None
    trivial: bool = False
    domains: Collection[str] | None = None


def folder_identity(folder: Path) -> str:
    """A name for all that decides a saved model's answers."""
    name = read_card(folder).model
    # One of ours is not imported for this, which would take seconds.
    code = code_checksum(model_type(name)) if name not in MODELS and known_name(name) else None
    return digest(__version__, sha256(folder / CONFIG), code)


def saved_model(name: str | Path, device: str | None) -> System:
    """The model is loaded only if some prediction is not in the cache."""
    folder = locate(name)
    card = read_card(folder)
    store = Cache("predictions", VERSION, folder_identity(folder), LEVELS, device)

    @cache
    def predictor() -> Callable[[list[str]], Iterator[Prediction]]:
        model = load_model(folder, device)
        model.predict("Loading is not timed.")
        return model.stream

    def compute(texts: list[str]) -> Iterator[Array]:
        predictions, started = predictor()(texts), time.perf_counter()
        for prediction in predictions:
            yield pack([Answer.of(prediction, time.perf_counter() - started)])
            started = time.perf_counter()

    def answer(path: Path, documents: Sequence[Document]) -> list[Answer]:
        return [unpack(values)[0] for values in store.get([document.text for document in documents], compute)]

    bundled = (known for known, path in BUNDLED.items() if path.resolve() == folder.resolve())
    return System(next(bundled, card.model), answer, card, domains=card.domains or None)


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
    aligned = align(rows, [document.id for document in documents], source_name(path), source_name(covered[0]))
    answers = dict(
        zip((id_key(row.id) for row in aligned), answers_of(aligned, [*map(Gold.of, documents)]), strict=True)
    )

    def answer(file: Path, some: Sequence[Document]) -> list[Answer] | None:
        return [answers[id_key(document.id)] for document in some] if file in covered else None

    return System(path.stem, answer)


def trivial_baselines(training: Sequence[Document]) -> list[System]:
    def fitted(name: str, domains: Collection[str]) -> System:
        model = create(name)
        model.fit(TrainingData(training))
        return System(name, lambda _, some: [Answer(p.label) for p in model.stream(some)], None, True, domains)

    middle = System(MIDDLE, lambda _, some: [Answer(document.n_words // 2) for document in some], None, True, ())
    seen = {document.fields["domain"] for document in training}
    return [middle, fitted("constant", seen), fitted("ratio", seen), fitted("random", ())]


def named_apart(systems: Sequence[System], paths: Sequence[str | Path]) -> list[System]:
    """Systems that would share a name with another, or with a trivial baseline, take their path for one."""
    names = [system.name for system in systems] + [MIDDLE, "constant", "ratio", "random"]
    return [replace(s, name=f"{p}") if names.count(s.name) > 1 else s for s, p in zip(systems, paths, strict=True)]
