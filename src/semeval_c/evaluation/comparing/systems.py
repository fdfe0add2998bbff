"""The things that `compare` compares: models, prediction files, the shipped baseline and trivial ones."""

import hashlib
import json
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from semeval_c.backbones.cache import Array, Cache
from semeval_c.errors import DataError, UsageError
from semeval_c.evaluation.answers import CODE, Answer, Gold, pack, unpack
from semeval_c.evaluation.check import align, read_predictions
from semeval_c.evaluation.scoring import answers_of
from semeval_c.files.jsonl import id_key, source_name
from semeval_c.models.base import Model, TrainingData
from semeval_c.models.card import Backbone, Card
from semeval_c.models.folder import BUNDLED, CONFIG, card_of, load_model, locate
from semeval_c.models.identity import answers_identity
from semeval_c.models.registry import RIVALS, create
from semeval_c.text.document import Document

MIDDLE, BASELINE = "middle word", "baseline"
BASELINE_ANSWERS = Path(__file__).with_name("baseline-answers.json")
# Texts that are timed together, and that an interrupted run may lose.
_BATCH = 64
_UNKNOWN = "not known"

Texts = Mapping[Path, Sequence[Document]]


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
    recipe: str = ""

    @property
    def description(self) -> list[str]:
        """Its name, its track, the domains that it trained on, its model, and the pretrained backbones in that."""
        domains = _UNKNOWN if self.domains is None else ", ".join(self.domains) or "nothing"
        if self.card is None:
            return [self.name, _UNKNOWN, domains, "prediction file", _UNKNOWN]
        backbones = ", ".join(backbone.id for backbone in self.card.backbones) or "none"
        return [self.name, self.card.track, domains, self.recipe or self.card.model, backbones]


def saved_model(name: str | Path, device: str | None, **settings: Any) -> System:
    """The model is loaded only if some prediction is not in the cache."""

    @cache
    def model() -> Model[Any]:
        loaded = load_model(name, device, **settings)
        loaded.predict("Loading is not timed.")
        return loaded

    folder, card = locate(name), card_of(name, **settings)
    store = Cache("predictions", answers_identity(card), CODE, settings, device)

    def compute(texts: list[str]) -> Iterator[Array]:
        """A model answers many texts at once, so each has a share of the time by its length."""
        for batch in (texts[start : start + _BATCH] for start in range(0, len(texts), _BATCH)):
            predict, started = model().predict, time.perf_counter()
            answers = [Answer.of(prediction.assuming_machine()) for prediction in predict(batch)]
            pace = (time.perf_counter() - started) / sum(len(text) + 1 for text in batch)
            yield from (pack([replace(a, seconds=pace * (len(t) + 1))]) for a, t in zip(answers, batch, strict=True))

    def answer(path: Path, documents: Sequence[Document]) -> list[Answer]:
        return [unpack(values)[0] for values in store.get([document.text for document in documents], compute)]

    bundled = (known for known, path in BUNDLED.items() if path.resolve() == folder.resolve())
    kind = str(name) if card.model == "classifier" else card.model
    zero_shot = card.model in RIVALS and card.model != "classifier"
    return System(next(bundled, kind), answer, card, domains=() if zero_shot else card.domains or None)


def text_key(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:12]


def shipped_baseline() -> System:
    """The organisers' recipe, as its answers to the texts that `make compare` scores."""
    stored = json.loads(BASELINE_ANSWERS.read_bytes())
    card = Card(model=BASELINE, track=stored["track"], backbones=[Backbone(id=name) for name in stored["backbones"]])

    def answer(path: Path, documents: Sequence[Document]) -> list[Answer] | None:
        labels = [stored["labels"].get(text_key(document.text)) for document in documents]
        return None if None in labels else [Answer(label) for label in labels]

    return System(BASELINE, answer, card, domains=stored["domains"], recipe=stored["recipe"])


def _read_answers(path: Path, files: Texts) -> dict[tuple[Path, str], Answer]:
    """By file and id. It must answer one or more of the files in full, and nothing else."""
    rows = read_predictions(path)
    ids = {file: {id_key(document.id) for document in documents} for file, documents in files.items()}
    covered = [file for file in files if ids[file] == rows.keys()] or [f for f in files if ids[f] <= rows.keys()]
    covered = [file for file in covered if file.name == path.name] or covered
    if sum(len(ids[file]) for file in covered) > len(rows):
        raise DataError(
            f"{path} could answer {' or '.join(map(str, covered))}, which share ids; give them distinct ids"
        )
    covered = covered or [max(files, key=lambda file: len(ids[file] & rows.keys()))]
    gold = {(file, id_key(document.id)): Gold.of(document) for file in covered for document in files[file]}
    aligned = align(rows, [row.id for row in gold.values()], source_name(path), source_name(covered[0]))
    return dict(zip(gold, answers_of(aligned, [*gold.values()]), strict=True))


def prediction_files(path: Path, files: Texts) -> System:
    """A folder's JSONL files are one system's."""
    parts = (path.is_dir() and sorted(path.glob("[!.]*.jsonl"))) or [path]
    answers = {key: answer for part in parts for key, answer in _read_answers(part, files).items()}

    def answer(file: Path, some: Sequence[Document]) -> list[Answer] | None:
        return [answers[file, id_key(d.id)] for d in some] if (file, id_key(some[0].id)) in answers else None

    return System(path.resolve().name if path.is_dir() else path.stem, answer)


def trivial_baselines(training: Sequence[Document]) -> list[System]:
    def fitted(name: str, domains: Collection[str]) -> System:
        model = create(name)
        model.fit(TrainingData(training))
        return System(name, lambda _, some: [Answer(p.boundary) for p in model.stream(some)], None, True, domains)

    middle = System(MIDDLE, lambda _, some: [Answer(document.n_words // 2) for document in some], None, True, ())
    seen = {document.fields["domain"] for document in training}
    return [middle, fitted("constant", seen), fitted("ratio", seen), fitted("random", ())]


def _model(name: str | Path, settings: Mapping[str, Any], device: str | None) -> System:
    """A setting is for every model, unless its key starts with one's name and a colon."""
    if name == BASELINE and not Path(name, CONFIG).is_file():
        return shipped_baseline()
    parted = [(*key.rpartition(":"), value) for key, value in settings.items()]
    own = {key: value for whose in ("", str(name)) for model, _, key, value in parted if model == whose}
    return saved_model(name, device, **own)


def named_systems(
    models: Sequence[str | Path],
    predictions: Sequence[Path],
    texts: Texts,
    settings: Mapping[str, Any],
    device: str | None,
) -> list[System]:
    """Those that would share a name with another, or with a trivial baseline, take their path for one."""
    if unknown := {key.rpartition(":")[0] for key in settings} - {"", *map(str, models)}:
        raise UsageError(f"--set names the model {min(unknown)}, which no --model gives")
    given = [(name, _model(name, settings, device)) for name in dict.fromkeys(models)]
    given += [(path, prediction_files(path, texts)) for path in dict.fromkeys(predictions)]
    names = [system.name for _, system in given] + [MIDDLE, "constant", "ratio", "random"]
    return [replace(system, name=f"{path}") if names.count(system.name) > 1 else system for path, system in given]
