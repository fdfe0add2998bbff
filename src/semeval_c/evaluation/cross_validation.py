"""Grouped folds times seeds, each fold trained by the procedure of `train`."""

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
    """No epochs and no bars, for one of many trainings under a bar of their own. Warnings still show."""
    level = log.level
    log.setLevel(max(log.getEffectiveLevel(), logging.WARNING))
    try:
        yield
    finally:
        log.setLevel(level)


def predict_fold(
    model: Model[Any], train: Sequence[Document], test: Sequence[Document], checkpoint: Path | None = None
) -> list[Prediction]:
    """Train an untrained model, and answer the test texts. Every text is in many folds, so features are cached."""
    with quietly():
        train_on(model, train, checkpoint=checkpoint)
        model.cache_features = True
        return model.predict(test)


@dataclass(frozen=True)
class Contender:
    """A model with its settings, and what the tables call it."""

    name: str
    model: str
    overrides: Mapping[str, Any] = field(default_factory=dict)


def contenders(model: str, overrides: Mapping[str, Any], versus: Sequence[Mapping[str, Any]]) -> list[Contender]:
    """Each of `versus` changes the first's settings, unless it names another `model`, which starts from its own."""

    def spelt(settings: Mapping[str, Any]) -> str:
        return " ".join(f"{key}={value}" for key, value in settings.items())

    found = [Contender(f"{model} {spelt(overrides)}".strip(), model, overrides)]
    for given in versus:
        changes = {key: value for key, value in given.items() if key != "model"}
        other = str(given.get("model", model))
        if other == model and not changes:
            raise UsageError("a setting to compare must change something, as epochs=4 or model=ratio does")
        settings = {**overrides, **changes} if other == model else changes
        found.append(Contender(f"{other} {spelt(changes)}".strip(), other, settings))
    return found


def _fold_answers(model: Model[Any], documents: Sequence[Document], tested: Sequence[bool], data: str) -> list[Answer]:
    trained = recipe(model, []), answers.CODE, model.device, data
    store, key = Cache("fold-answers", trained), digest(trained, tested)
    if (packed := store.read(key)) is None:
        train, test = ([d for d, t in zip(documents, tested, strict=True) if t == side] for side in (False, True))
        checkpoint = cache_folder("checkpoints", key)
        store.write(key, packed := answers.pack([Answer.of(p) for p in predict_fold(model, train, test, checkpoint)]))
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
    """Each system's scores, as those of one run for each seed, from 0. All runs share the folds.

    Each fold's answers are cached, so a second call resumes, and one with more seeds or systems adds only those.
    """
    if folds < 2 or seeds < 1:
        raise UsageError("cross-validation takes at least 2 folds and 1 seed")
    if (groups := len({document.group for document in documents})) < folds:
        raise DataError(
            f"{folds} folds need as many groups, and the texts have {groups}; "
            'texts with no "group" are grouped by their first 8 words'
        )
    gold = [Gold.of(document) for document in documents]
    # A bad setting or field is found now, and not after hours.
    settings = [create(system.model, system.overrides, device=device).card.settings for system in systems]
    for name in by:
        check_field(gold, name)
    for system, values in zip(systems, settings, strict=True):
        named = [name for key in ("members", "start", "teacher") for name in items(str(values.get(key, "")))]
        if saved := [name for name in named if name in BUNDLED or Path(name).expanduser().is_dir()]:
            log.warning(f"{system.name} builds on {saved[0]}. If that trained on these texts, the folds flatter it.")
    fold_of = fold_numbers(documents, folds)
    data = digest([[d.text, d.label, d.given_sentence_starts, repr(dict(d.fields))] for d in documents])
    jobs = list(product(range(len(systems)), range(seeds), range(folds)))
    log.info(f"{len(jobs)} trainings on {len(documents):,} texts: {folds} folds, {seeds} seed(s) for each setting.")
    found: dict[tuple[int, int, int], Iterator[Answer]] = {}
    for number, seed, fold in track(jobs, "Cross-validating"):
        model = create(systems[number].model, systems[number].overrides, seed=seed, device=device)
        found[number, seed, fold] = iter(_fold_answers(model, documents, [f == fold for f in fold_of], data))
    runs = []
    for number, (system, values) in enumerate(zip(systems, settings, strict=True)):
        labels = {"system": system.name, "model": system.model, "settings": values, "folds": folds, "runs": seeds}
        runs.append((labels, [[next(found[number, seed, fold]) for fold in fold_of] for seed in range(seeds)]))
    title = f"Cross-validation{f' on {source}' if source else ''}: {folds} folds, {seeds} seed{'s' * (seeds > 1)}"
    return replace(score_systems(title, gold, runs, by), passages=gold_has_passages(gold))
