"""What a model trains on, and what is held out of that."""

from collections.abc import Sequence

from semeval_c.errors import UsageError
from semeval_c.files.splits import hold_out
from semeval_c.models.card import ORIGIN
from semeval_c.models.settings import Settings, items
from semeval_c.text.document import Document


def _names(document: Document) -> set[str]:
    names = [document.fields.get(name) for name in ("domain", "topic", "source")]
    return {str(name) for name in (*names, getattr(document.fields.get(ORIGIN), "name", None)) if name is not None}


def is_left_out(document: Document, settings: Settings) -> bool:
    return not _names(document).isdisjoint(items(settings.left_out))


def leave_out(documents: Sequence[Document], settings: Settings) -> tuple[list[Document], list[Document]]:
    """The texts that remain, and those in a group with any that `left_out` names."""
    if not settings.left_out:
        return list(documents), []
    known = set().union(*map(_names, documents))
    if unknown := [name for name in items(settings.left_out) if name not in known]:
        raise UsageError(f"left_out names {unknown[0]!r}, which is no training text's domain or topic, source or file")
    groups = {document.group for document in documents if is_left_out(document, settings)}
    if not (remaining := [document for document in documents if document.group not in groups]):
        raise UsageError("left_out leaves nothing to train on")
    return remaining, [document for document in documents if document.group in groups]


def split(documents: Sequence[Document], settings: Settings) -> tuple[list[Document], list[Document]]:
    """What to train on and what to hold out. It ignores the seed, so that models can be pooled."""
    remaining, left_out = leave_out(documents, settings)
    train, held_out = hold_out(remaining, settings.held_out)
    return train, held_out + left_out
