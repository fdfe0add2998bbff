"""Choosing the texts that `compare` scores: those that no model trained on, or a seeded sample of them.

Leaving out the texts that any one model trained on keeps every system on the same test set, free of contamination.
"""

from collections.abc import Sequence
from pathlib import Path

from semeval_c.evaluation.comparing.systems import Texts
from semeval_c.files.splits import group_ranks
from semeval_c.models.config import ModelConfig
from semeval_c.text.document import Document

_CORPUS_SPLITS = ("train", "calibration", "development", "test")
# Not 0, whose first groups are the ones that training holds out for validation.
_SAMPLE_SEED = 1


def corpus_split(path: Path) -> str | None:
    """Return the split, such as `test`, of a file in a built corpus. Return None for any other file."""
    folder = path.absolute().parent
    in_corpus = folder.parent.name == "corpus" or (folder.parent / "corpus.json").is_file()
    return folder.name if in_corpus and folder.name in _CORPUS_SPLITS else None


def unseen_texts(texts: Texts, configs: Sequence[ModelConfig]) -> dict[Path, list[Document]]:
    """Return each file's documents that none of the models, given by their configs, trained on."""
    everything = [document for documents in texts.values() for document in documents]
    # Documents are told apart by identity, since two files may hold equal ones.
    unseen = set(map(id, everything))
    for config in configs:
        unseen &= set(map(id, config.unseen(everything)))
    training_files = {source.name for config in configs for source in (*config.train_files, *config.other_files)}
    for path, documents in texts.items():
        # A corpus marks the test texts that open as one of its training texts does.
        if corpus_split(path) and any((path.absolute().parents[1] / "train" / n).exists() for n in training_files):
            unseen -= {id(document) for document in documents if document.fields.get("opening_trained")}
    return {path: [document for document in documents if id(document) in unseen] for path, documents in texts.items()}


def sample_groups(documents: list[Document], limit: int | None) -> list[Document]:
    """Return up to `limit` documents, a group at a time in a seeded order, so a smaller sample is part of a larger.

    A limit of None or 0 keeps them all.
    """
    if not limit or len(documents) <= limit:
        return documents
    ranks = group_ranks(documents, seed=_SAMPLE_SEED)
    return [documents[index] for index in sorted(range(len(documents)), key=ranks.__getitem__)[:limit]]
