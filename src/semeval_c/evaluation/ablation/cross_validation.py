"""`cross-validate`: grouped k-fold cross-validation, or training on all the data and scoring test sets, over seeds.

Each model is trained and calibrated as `train` does it. One seed's predictions make one run, and the runs are scored as
`score` would score them, with the t test over runs between settings. Predictions are cached, so a second call resumes,
and one with more seeds or systems trains only those.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, product
from pathlib import Path
from typing import Any

from semeval_c.backbones.cache import Cache
from semeval_c.decoding.prediction import Prediction
from semeval_c.errors import UsageError
from semeval_c.evaluation import answers
from semeval_c.evaluation.ablation.contenders import MODEL, Contender, list_contenders, spell_settings
from semeval_c.evaluation.ablation.splits import Split, grouped_folds, without_overlap
from semeval_c.evaluation.ablation.table import AblationScores, setting_label
from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.report.scores import ScoredTexts, Scores, gold_has_passages, score_systems
from semeval_c.evaluation.results import Record, Results
from semeval_c.evaluation.subsets import check_field
from semeval_c.files.writing import cache_folder, digest
from semeval_c.models.base import Model
from semeval_c.models.loading import BUNDLED, CONFIG, config_of
from semeval_c.models.registry import create
from semeval_c.models.settings import split_commas
from semeval_c.progress import log, track
from semeval_c.text.counts import counted
from semeval_c.text.document import Document
from semeval_c.training.pipeline import delete_checkpoints, train_on, training_key

DEFAULT_FOLDS = 5
# The settings that may name a saved model, which has trained on texts of its own.
_SAVED_MODEL_SETTINGS = ("members", "start", "teacher")
_TEST_SET_FIELD = "test set"

# One run's predictions, with one for each text of a test set.
Run = list[Answer]


@contextmanager
def quietly() -> Iterator[None]:
    """Log only warnings, for one of many trainings that share a single progress bar."""
    level = log.level
    log.setLevel(max(log.getEffectiveLevel(), logging.WARNING))
    try:
        yield
    finally:
        log.setLevel(level)


def _train_for_reuse(model: Model[Any], train: Sequence[Document], checkpoint: Path | None = None) -> None:
    """Train a new model, and have it cache its features, since every test text is predicted many times."""
    model.cache_features = True
    train_on(model, train, checkpoint=checkpoint)


def predict_fold(model: Model[Any], train: Sequence[Document], test: Sequence[Document]) -> list[Prediction]:
    """Train a new model, and predict the test texts."""
    with quietly():
        _train_for_reuse(model, train)
        return model.predict(test)


def _predict_split(model: Model[Any], split: Split) -> list[Run]:
    """Return the predictions for each test set of a split. The model is trained only if the cache lacks some."""
    identity = training_key(model, []), answers.CODE_VERSION, model.device, split.train_digest
    cache = Cache("fold-answers", identity)
    checkpoint = cache_folder("checkpoints", digest(identity))
    is_trained = False
    runs = []
    for documents, key in zip(split.tests, split.test_digests, strict=True):
        packed = cache.read(key)
        if packed is None:
            with quietly():
                if not is_trained:
                    _train_for_reuse(model, split.train, checkpoint)
                    is_trained = True
                packed = answers.pack([Answer.of(prediction) for prediction in model.stream(documents)])
            cache.write(key, packed)
        runs.append(answers.unpack(packed))
    if is_trained:
        delete_checkpoints(checkpoint)
    return runs


@dataclass(frozen=True)
class _Experiment:
    """The systems, and what they all share. `grid_keys` are the crossed settings, and `by` the fields of subsets."""

    systems: Sequence[Contender]
    grid_keys: Sequence[str]
    seeds: int
    by: Sequence[str]
    device: str | None

    @cached_property
    def settings(self) -> list[Mapping[str, Any]]:
        """All of each system's settings. Asking for them refuses a bad one."""
        return [create(system.model, system.overrides, device=self.device).config.settings for system in self.systems]

    def saved_models(self) -> list[str]:
        """List the saved models that any system builds on."""
        names = []
        for settings, key in product(self.settings, _SAVED_MODEL_SETTINGS):
            names += split_commas(str(settings.get(key, "")))
        return [name for name in dict.fromkeys(names) if name in BUNDLED or Path(name, CONFIG).expanduser().is_file()]

    def predict(self, splits: Sequence[Split]) -> dict[tuple[int, int, int], list[Run]]:
        """Return the predictions for each test set, by the numbers of the system, the seed and the split."""
        jobs = list(product(range(len(self.systems)), range(self.seeds), range(len(splits))))
        predicted = {}
        for number, seed, split_number in track(jobs, "Cross-validating"):
            system = self.systems[number]
            model = create(system.model, system.overrides, seed=seed, device=self.device)
            predicted[number, seed, split_number] = _predict_split(model, splits[split_number])
        return predicted

    def score(self, title: str, gold: Sequence[Gold], runs: Sequence[Sequence[Run]], shared_labels: Record) -> Scores:
        """Score one test set. `runs` has each system's, and `shared_labels` go into every result."""
        scored = []
        for system, settings, system_runs in zip(self.systems, self.settings, runs, strict=True):
            labels: Record = {"system": system.name, "model": system.model}
            for key in self.grid_keys:
                labels[setting_label(key)] = settings.get(key, system.overrides.get(key))  # A preset is not stored.
            scored.append((labels | {"settings": settings, **shared_labels, "runs": self.seeds}, system_runs))
        return replace(score_systems(title, gold, scored, self.by), passages=gold_has_passages(gold))


def _score_folds(experiment: _Experiment, documents: Sequence[Document], n_folds: int, source: str) -> Scores:
    """Cross-validate. All runs share the folds, and a run is one seed's out-of-fold predictions."""
    splits, fold_of_text = grouped_folds(documents, n_folds)
    gold = [Gold.of(document) for document in documents]
    for field in experiment.by:
        check_field(gold, field)
    for name in experiment.saved_models():
        log.warning(f"A system builds on {name}. If that trained on these texts, the folds flatter it.")
    plan = f"{n_folds} folds, {counted(experiment.seeds, 'seed')}"
    n_trainings = len(experiment.systems) * experiment.seeds * n_folds
    log.info(f"{n_trainings} trainings on {len(documents):,} texts: {plan} for each setting.")
    predicted = experiment.predict(splits)

    def out_of_fold(system_number: int, seed: int) -> Run:
        # A fold's predictions are in the texts' order, so each text takes the next one of its fold.
        by_fold = [iter(predicted[system_number, seed, fold][0]) for fold in range(n_folds)]
        return [next(by_fold[fold]) for fold in fold_of_text]

    seeds = range(experiment.seeds)
    runs = [[out_of_fold(number, seed) for seed in seeds] for number in range(len(experiment.systems))]
    title = f"Cross-validation on {source}: {plan}" if source else f"Cross-validation: {plan}"
    return experiment.score(title, gold, runs, {"folds": n_folds})


def _gold_of_tests(tests: Mapping[str, Sequence[Document]], by: Sequence[str]) -> list[list[Gold]]:
    """Return each test set's gold rows. A field of `by` need only be in some sets, and is null in the others."""
    golds = [[Gold.of(document) for document in documents] for documents in tests.values()]
    every_row = [row for gold in golds for row in gold]
    for field in by:
        check_field(every_row, field)
    nulls = {field: None for field in by if any(field in row.fields for row in every_row)}
    return [[replace(row, fields={**nulls, **row.fields}) for row in gold] for gold in golds]


def _concatenated(by_test: Mapping[str, ScoredTexts]) -> ScoredTexts:
    """Return the texts and predictions of all the test sets as one, which the error browser can filter by set."""
    gold = []
    for test, part in by_test.items():
        gold += [replace(row, fields={**row.fields, _TEST_SET_FIELD: test}) for row in part.gold]
    systems = []
    for system_by_test in zip(*(part.systems for part in by_test.values()), strict=True):
        names, runs_by_test = zip(*system_by_test, strict=True)
        systems.append((names[0], [list(chain(*seed_runs)) for seed_runs in zip(*runs_by_test, strict=True)]))
    return ScoredTexts(gold, systems, [_TEST_SET_FIELD])


def _score_tests(
    experiment: _Experiment, documents: Sequence[Document], tests: Mapping[str, Sequence[Document]], source: str
) -> Scores:
    """Train on all the documents, and score each test set. Its systems are tested against its first."""
    unseen = without_overlap(documents, tests, [config_of(name) for name in experiment.saved_models()])
    golds = _gold_of_tests(unseen, experiment.by)
    plan = counted(experiment.seeds, "seed")
    n_trainings = len(experiment.systems) * experiment.seeds
    log.info(f"{counted(n_trainings, 'training')} on {len(documents):,} texts: {plan} for each setting.")
    predicted = experiment.predict([Split(documents, list(unseen.values()))])

    title = f"Trained on {source or counted(len(documents), 'text')}: {plan}"
    seeds = range(experiment.seeds)
    parts = []
    for test_number, (name, gold) in enumerate(zip(tests, golds, strict=True)):
        runs = [[predicted[n, seed, 0][test_number] for seed in seeds] for n in range(len(experiment.systems))]
        labels = {"folds": None, "test": name, "overlapping": len(tests[name]) - len(gold)}
        parts.append(experiment.score(title, gold, runs, labels))
    trials = [trial for part in parts for trial in part.evaluated.trials]
    texts = _concatenated({name: part.texts for name, part in zip(tests, parts, strict=True)})
    return Scores(title, Results(trials), texts, experiment.by, any(part.passages for part in parts))


def cross_validate(
    model: str,
    documents: Sequence[Document],
    *,
    overrides: Mapping[str, Any],
    grid: Mapping[str, Any],
    versus: Sequence[Mapping[str, Any]],
    tests: Mapping[str, Sequence[Document]],
    folds: int | None,
    seeds: int,
    by: Sequence[str] = (),
    device: str | None = None,
    source: str = "",
) -> Scores:
    """Score the systems of `list_contenders`, each with one run for each seed from 0: on `tests`, or else over folds.

    `source` names the documents in the title. Whatever is wrong is refused before any training.
    """
    if seeds < 1:
        raise UsageError("cross-validation takes at least 1 seed")
    if tests and folds is not None:
        raise UsageError("choose one of --folds and --test: with test files, each model trains on all the texts")
    systems = list_contenders(model, overrides, grid, versus)
    grid_keys = [key for key in grid if key != MODEL]
    experiment = _Experiment(systems, grid_keys, seeds, by, device)
    if tests:
        scores = _score_tests(experiment, documents, tests, source)
    else:
        scores = _score_folds(experiment, documents, DEFAULT_FOLDS if folds is None else folds, source)
    if not (tests or grid):
        return scores
    shared = spell_settings({key: value for key, value in overrides.items() if key not in grid})
    return AblationScores(
        scores.title,
        scores.evaluated,
        scores.texts,
        scores.by,
        scores.passages,
        short_names=[system.short_name for system in systems],
        grid_keys=grid_keys,
        settings_note=f"Unless a row says otherwise, {model} has {', '.join(shared)}." if shared else "",
    )
