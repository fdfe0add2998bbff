"""Checks, before any training, a claim that a model is on the competition's `official` track.

The task's rules allow only the subtask C training file. Any part or rearrangement of that file counts, so a checksum
cannot decide. This module looks instead for signs of other data: the dev set's texts, texts that are not peer reviews
continued by ChatGPT, and models that were trained on more. Other peer reviews of that form cannot be told apart.
"""

import re
from collections.abc import Sequence
from typing import Any

from semeval_c.files import official
from semeval_c.models.base import Model
from semeval_c.models.config import ORIGIN
from semeval_c.models.fingerprints import wording_hash
from semeval_c.models.loading import config_of
from semeval_c.models.registry import known_name
from semeval_c.text.document import Document
from semeval_c.training.labelled import read_labelled

# The `wording_hash` of each text of the official dev file, in hexadecimal.
DEV_HASHES = official.SAMPLE.with_name("official-dev-hashes.txt")
# Every row of the corpus has both, whatever its file is called.
_CORPUS_FIELDS = {"source", "made"}
# 99% of 730 official training rows have one of these words, and at most 76% of any test file of the corpus.
_REVIEW_WORDS = re.compile(
    r"\b(papers?|authors?|manuscript|submission|reviewers?|propos\w+|experiment\w*|baselines?|datasets?)\b", re.I
)
_CHATGPT = re.compile(r"chat-?gpt|gpt-?3\.?5", re.I)
# So this share of a file's texts may fail that test, and two more for the sake of a very small file.
_MAX_UNLIKE_SHARE = 0.04
_MAX_UNLIKE_EXTRA = 2


def _sample_hashes(file: official.OfficialFile) -> set[int]:
    """Return the hashes of the bundled sample's stand-in for an official file."""
    documents, _ = read_labelled(official.SAMPLE / file.name)
    return set(map(wording_hash, documents))


def _is_like_the_task(document: Document) -> bool:
    """Return whether the text could be a training row: a peer review that ChatGPT continued to its end."""
    generator = str(document.fields.get("generator") or "chatgpt")
    has_one_switch = document.has_one_boundary and not document.all_human
    return has_one_switch and bool(_REVIEW_WORDS.search(document.text)) and bool(_CHATGPT.search(generator))


def _why_other_data(documents: Sequence[Document]) -> str | None:
    """Return the sign that these texts are not the task's, or None if there is none."""
    for document in documents:
        if document.fields.keys() >= _CORPUS_FIELDS:
            origin = document.fields.get(ORIGIN)
            return f"It is given texts of the corpus, in {origin.name}" if origin else "It is given texts of the corpus"
    sample = _sample_hashes(official.TRAIN) | _sample_hashes(official.DEV)
    unlike = [text for text in documents if not _is_like_the_task(text) and wording_hash(text) not in sample]
    if len(unlike) > _MAX_UNLIKE_SHARE * len(documents) + _MAX_UNLIKE_EXTRA:
        return f"{len(unlike):,} of its {len(documents):,} texts are not peer reviews continued by ChatGPT"
    return None


def _why_not_the_training_file(model: Model[Any], documents: Sequence[Document]) -> str | None:
    """Return the sign that these training texts are not all from the official training file, or None."""
    files = model.config.train_files
    if len(files) > 1:
        return f"It has {len(files)} training files"
    if files and files[0].sha256 == official.TRAIN.sha256:
        return None
    reason = _why_other_data(documents)
    if reason:
        return reason
    dev_hashes = {int(line, 16) for line in DEV_HASHES.read_text("ascii").split()} | _sample_hashes(official.DEV)
    dev_texts = sum(wording_hash(document) in dev_hashes for document in documents)
    if dev_texts:
        return f"It would train on {dev_texts:,} texts of the dev set"
    if files and files[0].name in (official.TEST.name, official.GOLD.name):
        return f"It would train on {files[0].name}, which is the test set"
    # A text that `splice` made names its sources, and may be a rearrangement of official rows.
    originals = {document.text for document in documents if "sources" not in document.fields}
    if len(originals) > official.TRAIN.rows:
        return f"It has {len(originals):,} training texts, where the task has {official.TRAIN.rows:,}"
    return None


def why_open(model: Model[Any], train: Sequence[Document], dev: Sequence[Document] = ()) -> str | None:
    """Return what keeps this untrained model off the official track if it is given these texts, or None.

    The official dev set may be `dev`, which only picks the epoch and calibrates.
    """
    reason = _why_not_the_training_file(model, train) or _why_other_data(dev)
    if reason:
        return reason
    for role in ("start", "teacher"):
        name = str(model.config.settings.get(role, ""))
        is_trained_now = role == "teacher" and known_name(name) is not None
        if name and not is_trained_now and config_of(name).track == "open":
            return f"Its {role}, {name}, is an open model"
    return None
