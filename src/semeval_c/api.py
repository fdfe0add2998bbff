"""The Python interface, which `semeval_c` exports: `load`, `detect`, `train`, `score` and `cross_validate`.

Each function imports what it needs when it is called, so that importing the package loads neither torch nor pandas.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from semeval_c.errors import DataError
from semeval_c.files.dataset import as_documents
from semeval_c.models.base import Model
from semeval_c.models.config import Source, Track
from semeval_c.models.registry import create
from semeval_c.progress import log
from semeval_c.text.document import Document

if TYPE_CHECKING:
    from semeval_c.evaluation.report.scores import Scores


def load(path: str | Path | None = None, *, device: str | None = None, **settings: Any) -> Model[Any]:
    """Open a model: a folder, a Hub id, `detector` (the default) or `detector-small`.

    `settings` say how it is run: `precision` and `runtime`.
    """
    from semeval_c.models.loading import load_model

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
    from semeval_c.examining.report_files import is_report_file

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
    name: str,
    data: Any,
    *,
    dev: Any = None,
    seed: int = 0,
    track: Track = "open",
    device: str | None = None,
    **settings: Any,
) -> Model[Any]:
    """Train and calibrate a model on a labelled file, or on labelled texts. Its `save` writes its folder.

    `dev`, which takes the same forms, picks the epoch and calibrates in place of a held-out part of `data`.
    """
    from semeval_c.training.pipeline import train_on

    model = create(name, settings, seed=seed, track=track, device=device)
    documents, model.config.train_files = _labelled_documents(data)
    dev_documents = None
    if dev is not None:
        dev_documents, dev_files = _labelled_documents(dev, "dev")
        model.config.dev_file = dev_files[0] if dev_files else None
    train_on(model, documents, dev_documents)
    return model


def score(gold: Any, predictions: Any, *, by: str | Sequence[str] = ()) -> Scores:
    """Score one system, or a dict of them by name. A list of lists or of files is one system's several runs."""
    from semeval_c.evaluation.python_inputs import as_gold, as_systems
    from semeval_c.evaluation.report.scores import score_systems

    rows = as_gold(gold)
    return score_systems("Scores", rows, as_systems(predictions, rows), _as_list(by))


def cross_validate(
    name: str,
    data: Any,
    *,
    test: Any = None,
    folds: int | None = None,
    seeds: int = 3,
    grid: Mapping[str, Any] | None = None,
    versus: Mapping[str, Any] | Sequence[Mapping[str, Any]] = (),
    by: str | Sequence[str] = (),
    device: str | None = None,
    **settings: Any,
) -> Scores:
    """Score `settings` over several seeds, on grouped folds (5 by default), or trained on all of `data` and on `test`.

    `test` is labelled data, a list of such, or a dict of them by name. `grid` maps settings to the values to cross, and
    each of `versus` changes the first system. Every system is tested against the first.
    """
    from semeval_c.evaluation.ablation import cross_validation

    return cross_validation.cross_validate(
        name,
        _labelled_documents(data)[0],
        overrides=settings,
        grid=grid or {},
        versus=_as_list(versus),
        tests={} if test is None else _test_sets(test),
        folds=folds,
        seeds=seeds,
        by=_as_list(by),
        device=device,
    )


def _test_sets(test: Any) -> dict[str, list[Document]]:
    """Return the documents of each test set by its name: the one given, or its file's, or else its number."""
    from semeval_c.evaluation.ablation.splits import name_test_files
    from semeval_c.evaluation.python_inputs import holds_several

    sets = list(test) if holds_several(test) else [test]
    by_name: Mapping[Any, Any]
    if isinstance(test, Mapping) and test and "text" not in test:
        by_name = test
    elif all(isinstance(data, str | os.PathLike) for data in sets):
        by_name = name_test_files([Path(path) for path in sets])
    elif len(sets) == 1:
        by_name = {"test": sets[0]}
    else:
        by_name = {f"test {number}": data for number, data in enumerate(sets, start=1)}
    return {str(name): _labelled_documents(data, f"the test set {name!r}")[0] for name, data in by_name.items()}


def _as_list(given: Any) -> list[Any]:
    """Return an argument that may be one string or dict, or several, as a list."""
    return [given] if isinstance(given, str | Mapping) else list(given)


def _labelled_documents(data: Any, role: str = "the training data") -> tuple[list[Document], list[Source]]:
    """Return labelled documents, and the file that they are from if `data` is a path. An error calls them `role`."""
    from semeval_c.training.labelled import read_labelled

    if not isinstance(data, str | os.PathLike):
        documents = list(as_documents(data, "required"))
        if not documents:
            raise DataError(f"there are no texts in {role}")
        return documents, []
    documents, source = read_labelled(Path(data).expanduser())
    return documents, [source]
