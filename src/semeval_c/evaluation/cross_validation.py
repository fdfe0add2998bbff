"""`cross-validate`: grouped k-fold cross-validation, repeated for several seeds.

Each fold is trained and calibrated as `train` does it. One seed's out-of-fold predictions make one run, and the runs
are scored as `score` would score them, with the t test over runs between settings.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from semeval_c.backbones.cache import Cache
from semeval_c.decoding.prediction import Prediction
from semeval_c.errors import DataError, UsageError
from semeval_c.evaluation import answers
from semeval_c.evaluation.answers import Answer, Gold
from semeval_c.evaluation.report.scores import Scores, gold_has_passages, score_systems
from semeval_c.evaluation.subsets import check_field
from semeval_c.files.splits import fold_numbers
from semeval_c.files.writing import cache_folder, digest
from semeval_c.models.base import Model
from semeval_c.models.folder import BUNDLED
from semeval_c.models.registry import create
from semeval_c.models.settings import items
from semeval_c.progress import log, track
from semeval_c.text.document import Document
from semeval_c.training.pipeline import delete_checkpoints, recipe, train_on


@contextmanager
def quietly() -> Iterator[None]:
    """Log only warnings, for one of many trainings that share a single progress bar."""
    level = log.level
    log.setLevel(max(log.getEffectiveLevel(), logging.WARNING))
    try:
        yield
    finally:
        log.setLevel(level)


def predict_fold(
    model: Model[Any], train: Sequence[Document], test: Sequence[Document], checkpoint: Path | None = None
) -> list[Prediction]:
    """Train a new model, and predict the test texts. Every text is in many folds, so features are cached."""
    with quietly():
        train_on(model, train, checkpoint=checkpoint)
        model.cache_features = True
        return model.predict(test)


@dataclass(frozen=True)
class Contender:
    """One system to cross-validate: its name in the tables, its model, and the settings that differ from default."""

    name: str
    model: str
    overrides: Mapping[str, Any] = field(default_factory=dict)


def _display_name(model: str, settings: Mapping[str, Any]) -> str:
    return " ".join([model, *(f"{key}={value}" for key, value in settings.items())])


def contenders(model: str, overrides: Mapping[str, Any], versus: Sequence[Mapping[str, Any]]) -> list[Contender]:
    """List the first system, and then one for each of `versus`.

    Each of those changes the first's settings, unless it names another `model`, whose defaults it then changes.
    """
    systems = [Contender(_display_name(model, overrides), model, overrides)]
    for given in versus:
        changes = {key: value for key, value in given.items() if key != "model"}
        other = str(given.get("model", model))
        if other == model and not changes:
            raise UsageError("a setting to compare must change something, as epochs=4 or model=ratio does")
        settings = {**overrides, **changes} if other == model else changes
        systems.append(Contender(_display_name(other, changes), other, settings))
    return systems


def _checked_settings(system: Contender, device: str | None) -> Mapping[str, Any]:
    """Return all of a system's settings. Refuse a bad one, and warn of a saved model that may have seen the texts."""
    settings = create(system.model, system.overrides, device=device).card.settings
    sources = [name for key in ("members", "start", "teacher") for name in items(str(settings.get(key, "")))]
    if saved := [name for name in sources if name in BUNDLED or Path(name).expanduser().is_dir()]:
        log.warning(f"{system.name} builds on {saved[0]}. If that trained on these texts, the folds flatter it.")
    return settings


def _fold_answers(
    model: Model[Any], documents: Sequence[Document], is_test: Sequence[bool], data_digest: str
) -> list[Answer]:
    """Train on the other documents and predict the test ones, unless the cache has the predictions already."""
    identity = recipe(model, []), answers.CODE_VERSION, model.device, data_digest
    cache = Cache("fold-answers", identity)
    key = digest(identity, is_test)
    packed = cache.read(key)
    if packed is None:
        train = [document for document, tested in zip(documents, is_test, strict=True) if not tested]
        test = [document for document, tested in zip(documents, is_test, strict=True) if tested]
        checkpoint = cache_folder("checkpoints", key)
        packed = answers.pack([Answer.of(prediction) for prediction in predict_fold(model, train, test, checkpoint)])
        cache.write(key, packed)
        delete_checkpoints(checkpoint)
    return answers.unpack(packed)


def cross_validate(
    systems: Sequence[Contender],
    documents: Sequence[Document],
    *,
    folds: int,
    seeds: int,
    by: Sequence[str] = (),
    device: str | None = None,
    source: str = "",
) -> Scores:
    """Score each system with one run for each seed, from 0. All runs share the folds. `source` is for the title.

    Each fold's predictions are cached, so a second call resumes, and one with more seeds or systems adds only those.
    """
    if folds < 2 or seeds < 1:
        raise UsageError("cross-validation takes at least 2 folds and 1 seed")
    n_groups = len({document.group for document in documents})
    if n_groups < folds:
        raise DataError(
            f"{folds} folds need as many groups, and the texts have {n_groups}; "
            'texts with no "group" are grouped by their first 8 words'
        )
    gold = [Gold.of(document) for document in documents]
    # A bad setting or field is refused now, and not after hours.
    settings = [_checked_settings(system, device) for system in systems]
    for name in by:
        check_field(gold, name)

    fold_of_text = fold_numbers(documents, folds)
    data_digest = digest([[d.text, d.label, d.given_sentence_starts, repr(dict(d.fields))] for d in documents])
    jobs = list(product(range(len(systems)), range(seeds), range(folds)))
    log.info(f"{len(jobs)} trainings on {len(documents):,} texts: {folds} folds, {seeds} seed(s) for each setting.")
    predicted: dict[tuple[int, int, int], Iterator[Answer]] = {}
    for number, seed, fold in track(jobs, "Cross-validating"):
        model = create(systems[number].model, systems[number].overrides, seed=seed, device=device)
        is_test = [text_fold == fold for text_fold in fold_of_text]
        predicted[number, seed, fold] = iter(_fold_answers(model, documents, is_test, data_digest))

    scored = []
    for number, system in enumerate(systems):
        # A fold's predictions are in the texts' order, so each text takes the next one of its fold.
        runs = [[next(predicted[number, seed, fold]) for fold in fold_of_text] for seed in range(seeds)]
        labels = {"system": system.name, "model": system.model, "settings": settings[number], "folds": folds}
        scored.append((labels | {"runs": seeds}, runs))
    title = f"Cross-validation on {source}" if source else "Cross-validation"
    title += f": {folds} folds, {seeds} {'seed' if seeds == 1 else 'seeds'}"
    return replace(score_systems(title, gold, scored, by), passages=gold_has_passages(gold))
