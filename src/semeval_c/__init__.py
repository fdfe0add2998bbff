"""Find where a text turns from human-written to machine-written."""

from semeval_c.api import cross_validate, detect, load, score, train
from semeval_c.decoding.boundary import Estimate
from semeval_c.decoding.prediction import Prediction, Span
from semeval_c.errors import SemevalError
from semeval_c.files.dataset import read_dataset
from semeval_c.files.jsonl import read_documents
from semeval_c.models.base import Model, TrainingData
from semeval_c.models.registry import register
from semeval_c.models.settings import Settings
from semeval_c.text.document import Document
from semeval_c.version import __version__

__all__ = [
    "Document",
    "Estimate",
    "Model",
    "Prediction",
    "SemevalError",
    "Settings",
    "Span",
    "TrainingData",
    "__version__",
    "cross_validate",
    "detect",
    "load",
    "read_dataset",
    "read_documents",
    "register",
    "score",
    "train",
]
