"""Splits the given texts into a training set and a held-out set, and refuses a dev file that overlaps the first.

The split is grouped: texts that share a human source stay together. The setting `held_out` keeps back a random share
of the groups. `left_out` keeps back whole domains, so that the threshold is set on writers unlike those trained on.
"""

from collections.abc import Sequence

from semeval_c.errors import UsageError
from semeval_c.files.splits import hold_out
from semeval_c.models.config import ORIGIN
from semeval_c.models.fingerprints import seen_documents, wording_hash
from semeval_c.models.settings import Settings, split_commas
from semeval_c.text.document import Document

# Independent texts sometimes open alike or quote one source, so this share of a dev file may resemble training texts.
# None of the official dev file's 505 texts resembles one of 730 official training rows.
_MAX_NEAR_DUPLICATE_SHARE = 0.1


def _names(document: Document) -> set[str]:
    """Return the names by which `left_out` can select a text: its domain, topic, source and file."""
    names = [document.fields.get(field) for field in ("domain", "topic", "source")]
    if ORIGIN in document.fields:
        names.append(document.fields[ORIGIN].name)
    return {str(name) for name in names if name is not None}


def is_left_out(document: Document, settings: Settings) -> bool:
    return not _names(document).isdisjoint(split_commas(settings.left_out))


def leave_out(documents: Sequence[Document], settings: Settings) -> tuple[list[Document], list[Document]]:
    """Return the texts that remain, and those that share a group with any that `left_out` names."""
    if not settings.left_out:
        return list(documents), []
    known_names = {name for document in documents for name in _names(document)}
    for name in split_commas(settings.left_out):
        if name not in known_names:
            message = f"left_out names {name!r}, which is no training text's domain or topic, source or file"
            if name.endswith(".jsonl"):
                message += "; give it with --train, and if your corpus lacks it, run `make corpus` again"
            raise UsageError(message)
    groups = {document.group for document in documents if is_left_out(document, settings)}
    remaining = [document for document in documents if document.group not in groups]
    if not remaining:
        raise UsageError("left_out leaves nothing to train on")
    return remaining, [document for document in documents if document.group in groups]


def split(documents: Sequence[Document], settings: Settings) -> tuple[list[Document], list[Document]]:
    """Return the texts to train on and those to hold out.

    It ignores the seed, so that models trained on one file hold out the same texts, and can form an ensemble.
    """
    remaining, left_out = leave_out(documents, settings)
    train, held_out = hold_out(remaining, settings.held_out)
    return train, held_out + left_out


def check_dev_is_unseen(dev: Sequence[Document], train: Sequence[Document], trained_on: bytes) -> None:
    """Refuse dev texts that are copies of training texts, or many that share a human source with them.

    Calibrated on such texts, a model would give intervals that are too narrow and a threshold that is too lax.

    trained_on: the fingerprints of `train`, and of what a warm start has trained on.
    """
    training_wordings = set(map(wording_hash, train))
    overlapping = [document for document in dev if wording_hash(document) in training_wordings]
    relation = "are training texts too"
    if not overlapping:
        near_duplicates = seen_documents(dev, trained_on)
        if len(near_duplicates) > _MAX_NEAR_DUPLICATE_SHARE * len(dev):
            overlapping = near_duplicates
            relation = "share their opening or much of their wording with texts that the model trains on"
    if overlapping:
        raise UsageError(
            f"{len(overlapping):,} of the {len(dev):,} texts of --dev {relation}, such as id {overlapping[0].id!r}; "
            "remove them, or leave --dev out, and a part of the training data is held out in its place"
        )
