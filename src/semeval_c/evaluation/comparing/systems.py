"""The systems that `compare` compares, each behind one call that predicts some documents.

A system is a saved model, prediction files, the organisers' baseline as its stored predictions, or a trivial baseline
that reads only a text's length. `comparison.py` runs them.
"""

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
from semeval_c.evaluation.answers import CODE_VERSION, Answer, Gold, pack, unpack
from semeval_c.evaluation.check import align, read_predictions
from semeval_c.evaluation.reading import answers_from_rows, warn_of_uneven_files
from semeval_c.files import official
from semeval_c.files.jsonl import id_key, source_name
from semeval_c.models.base import Model, TrainingData
from semeval_c.models.baseline_detectors.names import CHECKPOINT_MODELS
from semeval_c.models.config import Backbone, ModelConfig
from semeval_c.models.identity import predictions_cache_key
from semeval_c.models.loading import BUNDLED, CONFIG, config_of, load_model, locate
from semeval_c.models.registry import BASELINE_DETECTORS, create
from semeval_c.text.document import Document

MIDDLE = "middle word"
BASELINE = "baseline"
BASELINE_ANSWERS = Path(__file__).with_name("baseline-answers.json")
_TRIVIAL_MODELS = ("constant", "ratio", "random")
# Texts are predicted, timed and cached this many at a time. More would batch better, and lose more to an interruption.
_BATCH_TEXTS = 64
_UNKNOWN = "not known"

# The documents of each labelled file.
Texts = Mapping[Path, Sequence[Document]]
# Predictions by the labelled file that they answer, and the text's id in it.
_AnswersById = dict[tuple[Path, str], Answer]


@dataclass(frozen=True)
class System:
    """One system. `answer` takes a file and some of its documents, and gives None if it does not cover that file.

    `config` is a model's config, `domains` are those that it trained on (None if that is not known), and `recipe`
    describes it where its model's name would not. A `stored` system only looks its predictions up, so it can answer no
    new text.
    """

    name: str
    answer: Callable[[Path, Sequence[Document]], list[Answer] | None]
    config: ModelConfig | None = None
    trivial: bool = False
    domains: Collection[str] | None = None
    recipe: str = ""
    stored: bool = False

    @property
    def description(self) -> list[str]:
        """Its name, its track, the domains that it trained on, its model, and the pretrained backbones in that."""
        domains = _UNKNOWN if self.domains is None else ", ".join(self.domains) or "nothing"
        if self.config is None:
            return [self.name, _UNKNOWN, domains, "prediction file", _UNKNOWN]
        backbones = ", ".join(backbone.id for backbone in self.config.backbones) or "none"
        return [self.name, self.config.track, domains, self.recipe or self.config.model, backbones]


def saved_model(name: str | Path, device: str | None, **settings: Any) -> System:
    """Wrap a model folder, a Hub id or a baseline detector. It is loaded only if some prediction is not cached.

    Each answer's label is the prediction's `boundary`, so that MAE measures localization apart from detection.
    """
    folder = locate(name)
    config = config_of(name, **settings)
    cached_answers = Cache("predictions", predictions_cache_key(config), CODE_VERSION, settings, device)

    @cache
    def loaded_model() -> Model[Any]:
        model = load_model(name, device, **settings)
        model.predict("Loading is not timed.")
        return model

    def predict(texts: list[str]) -> Iterator[Array]:
        """Yield each text's packed answer. A batch's time is shared out among its texts by their lengths."""
        model = loaded_model()
        for start in range(0, len(texts), _BATCH_TEXTS):
            batch = texts[start : start + _BATCH_TEXTS]
            started = time.perf_counter()
            answers = [Answer.of(prediction.assuming_machine()) for prediction in model.predict(batch)]
            seconds_per_char = (time.perf_counter() - started) / sum(len(text) + 1 for text in batch)
            for answer, text in zip(answers, batch, strict=True):
                yield pack([replace(answer, seconds=seconds_per_char * (len(text) + 1))])

    def answer(path: Path, documents: Sequence[Document]) -> list[Answer]:
        return [unpack(packed)[0] for packed in cached_answers.get([document.text for document in documents], predict)]

    bundled_names = [bundled for bundled, path in BUNDLED.items() if path.resolve() == folder.resolve()]
    model_name = str(name) if config.model in CHECKPOINT_MODELS else config.model
    zero_shot = config.model in BASELINE_DETECTORS and config.model != "classifier"
    domains = () if zero_shot else config.domains or None
    return System(bundled_names[0] if bundled_names else model_name, answer, config, domains=domains)


def text_key(text: str) -> str:
    """Return the short hash under which the baseline's stored prediction for a text is filed."""
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:12]


def shipped_baseline() -> System:
    """Return the organisers' baseline, as its stored predictions for the texts that `make compare` scores."""
    stored = json.loads(BASELINE_ANSWERS.read_bytes())
    config = ModelConfig(
        model=BASELINE, track=stored["track"], backbones=[Backbone(id=name) for name in stored["backbones"]]
    )

    def answer(path: Path, documents: Sequence[Document]) -> list[Answer] | None:
        labels = [stored["labels"].get(text_key(document.text)) for document in documents]
        return None if None in labels else [Answer(label) for label in labels]

    return System(BASELINE, answer, config, domains=stored["domains"], recipe=stored["recipe"], stored=True)


def _read_answers(path: Path, texts: Texts) -> _AnswersById:
    """Read a prediction file, which must answer one or more of the labelled files in full, and nothing else."""
    rows = read_predictions(path)
    ids = {file: {id_key(document.id) for document in documents} for file, documents in texts.items()}
    # Labelled files may share ids. An exact match is preferred, and then a file with the prediction file's name.
    contained = [file for file in texts if ids[file] <= rows.keys()]
    covered = [file for file in contained if ids[file] == rows.keys()] or contained
    covered = [file for file in covered if file.name == path.name] or covered
    if sum(len(ids[file]) for file in covered) > len(rows):
        files = " or ".join(map(str, covered))
        raise DataError(f"{path} could answer {files}, which share ids; give them distinct ids")
    if not covered:  # `align` then says what is missing from the nearest file.
        covered = [max(texts, key=lambda file: len(ids[file] & rows.keys()))]
    gold = {(file, id_key(document.id)): Gold.of(document) for file in covered for document in texts[file]}
    aligned = align(rows, [row.id for row in gold.values()], source_name(path), source_name(covered[0]))
    return dict(zip(gold, answers_from_rows(aligned, list(gold.values())), strict=True))


def _stored_system(name: str, answers: _AnswersById) -> System:
    """Return the system that looks its predictions up in `answers`."""

    def answer(file: Path, documents: Sequence[Document]) -> list[Answer] | None:
        keys = [(file, id_key(document.id)) for document in documents]
        return [answers[key] for key in keys] if keys[0] in answers else None

    return System(name, answer, stored=True)


def _prediction_systems(path: Path, texts: Texts) -> dict[Path, System]:
    """Read a prediction file or a folder of them, and return the systems, each by the path that names it.

    A folder whose files answer different texts is one system. If any two answer the same text, each file is a system.
    """
    files = sorted(path.glob("[!.]*.jsonl")) if path.is_dir() else []
    if not files:
        return {path: _stored_system(path.stem, _read_answers(path, texts))}
    by_file = {file: _read_answers(file, texts) for file in files}
    merged = {key: answer for answers in by_file.values() for key, answer in answers.items()}
    if len(merged) < sum(map(len, by_file.values())):
        return {file: _stored_system(file.stem, answers) for file, answers in by_file.items()}
    warn_of_uneven_files(str(path), [list(answers.values()) for answers in by_file.values()])
    return {path: _stored_system(path.resolve().name, merged)}


def official_training_file(scored_files: Collection[Path]) -> Path | None:
    """Find the file that `constant` and `ratio` are fitted on: the task's training file, among or beside these files.

    The outermost one wins, since that is the one in the data folder, which `score-submission` reads.
    """
    given = [path for path in scored_files if path.name == official.TRAIN.name]
    beside = [path.parent / official.TRAIN.name for path in scored_files]
    candidates = given or [path for path in beside if path.is_file()]
    return min(candidates, key=lambda path: len(path.absolute().parts), default=None)


def _trivial_model(name: str, training: Sequence[Document]) -> System:
    model = create(name)
    model.fit(TrainingData(training))

    def answer(path: Path, documents: Sequence[Document]) -> list[Answer]:
        return [Answer(prediction.boundary) for prediction in model.stream(documents)]

    domains = set() if name == "random" else {str(document.fields.get("domain")) for document in training}
    return System(name, answer, trivial=True, domains=domains)


def middle_word_baseline() -> System:
    """Return the system that always answers a text's middle word. It needs no training."""

    def middle_word(path: Path, documents: Sequence[Document]) -> list[Answer]:
        return [Answer(document.n_words // 2) for document in documents]

    return System(MIDDLE, middle_word, trivial=True, domains=())


def trivial_baselines(training: Sequence[Document]) -> list[System]:
    """Return the middle word, and `constant`, `ratio` and `random` fitted on all of `training`."""
    return [middle_word_baseline(), *(_trivial_model(name, training) for name in _TRIVIAL_MODELS)]


def _model_system(name: str | Path, settings: Mapping[str, Any], device: str | None) -> System:
    """Open one `--model`. A setting is for every model, unless its key starts with one's name and a colon."""
    if name == BASELINE and not Path(name, CONFIG).is_file():
        return shipped_baseline()
    general = {}
    specific = {}
    for scoped_key, value in settings.items():
        model, _, key = scoped_key.rpartition(":")
        if not model:
            general[key] = value
        elif model == str(name):
            specific[key] = value
    return saved_model(name, device, **(general | specific))


def named_systems(
    models: Sequence[str | Path],
    predictions: Sequence[Path],
    texts: Texts,
    settings: Mapping[str, Any],
    device: str | None,
) -> list[System]:
    """Open the models and prediction files. One whose name another system has too is named by its path."""
    if unknown := {key.rpartition(":")[0] for key in settings} - {"", *map(str, models)}:
        raise UsageError(f"--set names the model {min(unknown)}, which no --model gives")
    by_path: dict[Path, System] = {}
    for path in dict.fromkeys(predictions):
        by_path |= _prediction_systems(path, texts)
    given = [*((name, _model_system(name, settings, device)) for name in dict.fromkeys(models)), *by_path.items()]
    names = [*(system.name for _, system in given), MIDDLE, *_TRIVIAL_MODELS]
    return [replace(system, name=str(path)) if names.count(system.name) > 1 else system for path, system in given]
