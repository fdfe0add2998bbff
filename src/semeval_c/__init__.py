"""Find where a text turns from human-written to machine-written."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from semeval_c.boundary import Prediction
from semeval_c.data.dataset import read_dataset
from semeval_c.data.jsonl import read_documents
from semeval_c.errors import SemevalError
from semeval_c.text.document import Document
from semeval_c.version import __version__

if TYPE_CHECKING:
    from semeval_c.models.base import Model

__all__ = ["Document", "Prediction", "SemevalError", "__version__", "load", "read_dataset", "read_documents"]


def load(path: str | Path | None = None, *, device: str | None = None) -> Model[Any]:
    """Open a model folder, or the bundled detector when none is named."""
    from semeval_c.models.folder import load_model

    return load_model(None if path is None else Path(path), device=device)
