"""What can be checked of a claim to the `official` track, before any training."""

from collections.abc import Iterable
from typing import Any

from semeval_c.models.base import Model
from semeval_c.models.card import ORIGIN
from semeval_c.models.folder import locate, read_card
from semeval_c.models.registry import known_name
from semeval_c.text.document import Document

# Every row of the corpus has both, whatever its file is called.
_CORPUS_FIELDS = {"source", "made"}


def why_open(model: Model[Any], documents: Iterable[Document]) -> str | None:
    """What keeps this untrained model off the official track, if it is given these texts."""
    if (count := len(model.card.train_files)) > 1:
        return f"It has {count} training files"
    if found := next((document for document in documents if document.fields.keys() >= _CORPUS_FIELDS), None):
        origin = found.fields.get(ORIGIN)
        return f"It is given texts of the corpus{f', in {origin.name}' if origin else ''}"
    for role in ("start", "teacher"):
        name = str(model.card.settings.get(role, ""))
        if name and not (role == "teacher" and known_name(name)) and read_card(locate(name)).track == "open":
            return f"Its {role}, {name}, is an open model"
    return None
