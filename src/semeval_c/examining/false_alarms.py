"""How often a model finds machine text in texts that have none."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from semeval_c.errors import DataError
from semeval_c.files.jsonl import read_documents
from semeval_c.models.base import Model
from semeval_c.models.folder import write_card
from semeval_c.progress import track

LENGTHS = (50, 100, 200, 400)


@dataclass(frozen=True)
class Alarms:
    """`words` is how much of each text's opening was read; None is all of it."""

    words: int | None
    texts: int
    flagged: int


def measure_false_alarms(model: Model[Any], path: Path) -> list[Alarms]:
    """On the openings of each length that some text reaches, and last on the whole texts."""
    documents = list(read_documents(path))
    if mixed := [document.id for document in documents if document.label not in (None, document.n_words)]:
        raise DataError(f"{path} must hold only all-human texts, and the label of id {mixed[0]!r} says otherwise")
    results = []
    for words in (*LENGTHS, None):
        if texts := [" ".join(document.words[:words]) for document in documents if document.n_words >= (words or 0)]:
            predictions = track(model.stream(texts), f"Reading {words or 'all'} words", len(texts))
            results.append(Alarms(words, len(texts), sum(prediction.machine_found for prediction in predictions)))
    return results


def record(model: Model[Any], folder: Path, alarms: Alarms, description: str) -> None:
    """Make this the rate that `detect` reports. The threshold, and so every answer, stays as it is."""
    rate = alarms.flagged / alarms.texts
    model.card.calibration = replace(
        model.card.calibration, false_alarm_rate=rate, human_texts=alarms.texts, measured_on=description
    )
    write_card(folder, model.card)
