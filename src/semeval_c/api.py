"""The Python interface, which `semeval_c` exports: `load`, `detect`, `train`, `score` and `cross_validate`.

Each function imports what it needs when it is called, so that importing the package loads neither torch nor pandas.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semeval_c.files.dataset import as_documents
from semeval_c.models.base import Model
from semeval_c.models.card import Source, Track
from semeval_c.models.registry import create
from semeval_c.progress import log
from semeval_c.text.document import Document

if TYPE_CHECKING:
    from semeval_c.evaluation.report.scores import Scores


def load(path: str | Path | None = None, *, device: str | None = None, **settings: Any) -> Model[Any]:
    """Open a model: a folder, a Hub id, `detector` (the default) or `detector-small`.

    `settings` say how it is run: `precision` and `runtime`.
    """
    from semeval_c.models.folder import load_model

    return load_model(path, device, **settings)


def detect(
    source: str | os.PathLike[str],
    model: Model[Any] | str | Path | None = None,
    *,
    prompt: str | os.PathLike[str] | None = None,
    rate: float | None = None,
) -> Any:
    """Examine a text (a `str`) or a file (a `Path`) as the `detect` command does.

    The result is a `Prediction` with more attributes; a folder or a zip gives a list of them. `prompt` is also a text
    or a file. `model` is what `load` takes, or what it gives.
    """
    from semeval_c.documents.listing import list_files
    from semeval_c.documents.reading import read_pasted
    from semeval_c.examining import examiner
    from semeval_c.examining.forms import is_report_file

    def load_at_rate() -> Model[Any]:
        return examiner.at_rate(model if isinstance(model, Model) else load(model), rate)

    for text in (source, prompt):
        if isinstance(text, str) and os.path.isfile(text):  # noqa: PTH113  Path.is_file raises on a long text.
            log.warning(f"A str is taken as the text itself. For the file of that name, give Path({text!r}).")
    prompts = examiner.read_prompts(prompt)
    if isinstance(source, str):
        document = read_pasted(source, "the text")
        return examiner.examine(load_at_rate(), document, "The text", prompts)
    entries = list_files([Path(source).expanduser()], is_report_file)
    if not examiner.is_one_file(entries):
        return list(examiner.examine_all(load_at_rate(), entries, prompts))
    document = entries[0].read()  # Before the model is loaded, so that a bad file is refused at once.
    return examiner.examine(load_at_rate(), document, Path(source).name, prompts)


def train(
    name: str, data: Any, *, seed: int = 0, track: Track = "open", device: str | None = None, **settings: Any
) -> Model[Any]:
    """Train and calibrate a model on a labelled file, or on labelled texts. Its `save` writes its folder."""
    from semeval_c.training.pipeline import train_on

    model = create(name, settings, seed=seed, track=track, device=device)
    documents, model.card.train_files = _labelled(data)
    train_on(model, documents)
    return model


def score(gold: Any, predictions: Any, *, by: str | Sequence[str] = ()) -> Scores:
    """Score one system, or a dict of them by name. A list of lists or of files is one system's several runs."""
    from semeval_c.evaluation.objects import as_gold, as_systems
    from semeval_c.evaluation.report.scores import score_systems

    rows = as_gold(gold)
    return score_systems("Scores", rows, as_systems(predictions, rows), _listed(by))


def cross_validate(
    name: str,
    data: Any,
    *,
    folds: int = 5,
    seeds: int = 3,
    versus: Mapping[str, Any] | Sequence[Mapping[str, Any]] = (),
    by: str | Sequence[str] = (),
    device: str | None = None,
    **settings: Any,
) -> Scores:
    """Score `settings` over grouped folds times seeds, and test each of the changes in `versus` against them."""
    from semeval_c.evaluation import cross_validation

    systems, fields = cross_validation.contenders(name, settings, _listed(versus)), _listed(by)
    documents, _ = _labelled(data)
    return cross_validation.cross_validate(systems, documents, folds=folds, seeds=seeds, by=fields, device=device)


def _listed(given: Any) -> list[Any]:
    """Return an argument that may be one string or dict, or several, as a list."""
    return [given] if isinstance(given, str | Mapping) else list(given)


def _labelled(data: Any) -> tuple[list[Document], list[Source]]:
    """Return labelled documents, and the file that they are from if `data` is a path."""
    from semeval_c.training.labelled import read_labelled

    if not isinstance(data, str | os.PathLike):
        return list(as_documents(data, "required")), []
    documents, source = read_labelled(Path(data).expanduser())
    return documents, [source]
