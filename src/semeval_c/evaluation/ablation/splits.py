"""The train/test splits of `cross-validate`: grouped folds of one data set, or all of it against separate test sets.

Folds keep the texts of a group or a subject together, and a test set loses those that overlap the training data, unless
it is the task's official split. `cross_validation.py` trains a model on each split.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from semeval_c.errors import DataError, UsageError
from semeval_c.files import official
from semeval_c.files.jsonl import quote_briefly, source_name
from semeval_c.files.splits import fold_numbers, subject_of
from semeval_c.files.writing import digest
from semeval_c.models.config import ORIGIN, ModelConfig, Source
from semeval_c.models.fingerprints import fingerprints
from semeval_c.progress import log
from semeval_c.text.document import Document
from semeval_c.training.subjects import with_subjects


def _digest_texts(documents: Iterable[Document]) -> str:
    return digest([[d.text, d.label, d.given_sentence_starts, repr(dict(d.fields))] for d in documents])


@dataclass(frozen=True)
class Split:
    """The texts that one model trains on, and the sets of texts that it then predicts. Digests key the cache."""

    train: Sequence[Document]
    tests: Sequence[Sequence[Document]]

    @cached_property
    def train_digest(self) -> str:
        return _digest_texts(self.train)

    @cached_property
    def test_digests(self) -> list[str]:
        return [_digest_texts(documents) for documents in self.tests]


def grouped_folds(documents: Sequence[Document], n_folds: int) -> tuple[list[Split], list[int]]:
    """Return a split for each fold, and the fold in which each text is tested."""
    if n_folds < 2:
        raise UsageError("cross-validation takes at least 2 folds")
    n_groups = len({document.group for document in documents})
    if n_groups < n_folds:
        raise DataError(
            f"{n_folds} folds need as many groups, and the texts have {n_groups}; "
            'texts with no "group" are grouped by their first 8 words'
        )
    by_subject = with_subjects(documents)
    has_enough_subjects = len(set(map(subject_of, by_subject))) >= n_folds
    fold_of_text = fold_numbers(by_subject if has_enough_subjects else documents, n_folds)
    splits = []
    for fold in range(n_folds):
        train = [document for document, tested_in in zip(documents, fold_of_text, strict=True) if tested_in != fold]
        test = [document for document, tested_in in zip(documents, fold_of_text, strict=True) if tested_in == fold]
        splits.append(Split(train, [test]))
    return splits, fold_of_text


def name_test_files(paths: Sequence[Path]) -> dict[str, Path]:
    """Name each distinct file as briefly as tells them apart: without folder and suffix, or else by its path."""
    distinct = list(dict.fromkeys(paths))
    stems = [Path(source_name(path)).stem for path in distinct]
    return {stem if stems.count(stem) == 1 else str(path): path for stem, path in zip(stems, distinct, strict=True)}


def _only_file(documents: Sequence[Document]) -> Source | None:
    """Return the file that the texts were read from, if there is just one."""
    source = documents[0].fields.get(ORIGIN)
    is_whole_file = source is not None and source.rows == len(documents)
    return source if is_whole_file else None


def _is_official_split(train: Sequence[Document], test: Sequence[Document]) -> bool:
    """Return whether these are the task's training file and its dev or test file, as published results use them."""
    train_file, test_file = _only_file(train), _only_file(test)
    if train_file is None or test_file is None or train_file.sha256 != official.TRAIN.sha256:
        return False
    is_gold = (test_file.name, test_file.rows) == (official.GOLD.name, official.GOLD.rows)
    return is_gold or test_file.sha256 == official.DEV.sha256


def without_overlap(
    train: Sequence[Document], tests: Mapping[str, Sequence[Document]], saved_models: Sequence[ModelConfig]
) -> dict[str, Sequence[Document]]:
    """Return each test set without the texts that overlap `train`, or what one of `saved_models` trained on.

    Overlap is as `compare` finds it, by `ModelConfig.unseen`. The task's own split is kept whole, whatever it shares,
    so that its results compare with the published ones. A set of which nothing is left is refused.
    """
    # This config stands for no model. It only holds the fingerprints that `unseen` compares with.
    training_data = ModelConfig(model="", fingerprints=fingerprints(train))
    kept = {}
    for name, documents in tests.items():
        unseen = documents if _is_official_split(train, documents) else training_data.unseen(documents)
        for config in saved_models:
            unseen = config.unseen(unseen)
        if not unseen:
            raise DataError(
                f"every text of {name} overlaps the training data, so it can test nothing; "
                "give other texts, or leave --test out to cross-validate over folds"
            )
        if len(unseen) < len(documents):
            # Documents are told apart by identity, since a set may hold equal ones.
            unseen_ids = set(map(id, unseen))
            example = next(document for document in documents if id(document) not in unseen_ids)
            log.warning(
                f"{len(documents) - len(unseen):,} of the {len(documents):,} texts of {name} overlap the training "
                f"data, such as {quote_briefly(example.text if example.id is None else example.id)}. They are left out."
            )
        kept[name] = unseen
    return kept
