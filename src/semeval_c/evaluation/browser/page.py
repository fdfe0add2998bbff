"""Writes the error browser, for `score --html`, `make score` and `Scores.write_html`.

This file only lays the gold rows and the predictions out as JSON, inside one HTML page. The scripts in `templates/`
do the filtering, counting and drawing. The page opens quickly because it parses only an index of numbers at first, and
draws one text at a time; the texts are in chunks, each parsed when it is first needed.
"""

import base64
import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from semeval_c.errors import UsageError
from semeval_c.evaluation.answers import Answer, Gold, Spans
from semeval_c.evaluation.browser.logits import LOGIT_STEP, answers_with_logits
from semeval_c.evaluation.reading import origin_fields, read_aligned_rows
from semeval_c.evaluation.subsets import split_by
from semeval_c.evaluation.templating import templates
from semeval_c.files.jsonl import id_key, quote_briefly
from semeval_c.files.writing import Destination, write_text
from semeval_c.text.document import Document
from semeval_c.text.printable import printable

# They are joined into one script, in this order, and each may use those before it.
_SCRIPTS = ("data.js", "elements.js", "summary.js", "list.js", "text.js", "main.js")
# A smaller chunk is parsed sooner when one of its texts is shown, and a larger one makes fewer elements.
_CHUNK_TEXTS = 200


@dataclass(frozen=True)
class SystemPredictions:
    """One system's name, and its prediction for each gold row."""

    name: str
    answers: Sequence[Answer]


def read_system(name: str, path: Path, gold: Sequence[Gold], gold_name: str) -> SystemPredictions:
    """Read a prediction file's answers and logits. It is read once, since it may be a pipe."""
    rows = read_aligned_rows(path, gold, gold_name)
    return SystemPredictions(name, answers_with_logits(rows, gold))


def runs_as_systems(systems: Sequence[tuple[str, Sequence[Sequence[Answer]]]]) -> list[SystemPredictions]:
    """Turn each system's name and runs into one system for each run, since the page shows runs apart."""
    shown = []
    for name, runs in systems:
        for number, run in enumerate(runs, start=1):
            shown.append(SystemPredictions(f"{name}, run {number}" if len(runs) > 1 else name, run))
    return shown


def require_texts(gold: Sequence[Gold], gold_name: str) -> list[Document]:
    """Return the document of every gold row, or refuse a gold file in which any row has no text to show."""
    lacking = [row.id for row in gold if row.document is None]
    if lacking:
        count = f"{len(lacking):,} of the {len(gold):,} rows"
        example = "" if lacking[0] is None else f" (the first has the id {quote_briefly(lacking[0])})"
        raise UsageError(
            f'the error browser shows the texts, but {count} of {gold_name} have no "text"{example}; '
            "give gold data with texts"
        )
    return [row.document for row in gold if row.document]


def _short_name(name: str, all_names: Sequence[str]) -> str:
    """Return as few of a path's last parts as tell it from the other systems' names."""
    # A user's name for a system, such as "dropout 1/2", is no path.
    if not os.path.exists(name):  # noqa: PTH110  Path.exists raises on a long name.
        return name
    parts = Path(name).parts
    others = [Path(other).parts for other in all_names if other != name]
    for n_parts in range(1, len(parts)):
        if all(other[-n_parts:] != parts[-n_parts:] for other in others):
            return str(Path(*parts[-n_parts:]))
    return name


def _field_filter(gold: Sequence[Gold], field: str) -> dict[str, Any]:
    """Return a field's values, and for each text the number of its value in that list."""
    subsets = split_by(gold, field)
    value_numbers = [0] * len(gold)
    for number, text_indexes in enumerate(subsets.values()):
        for index in text_indexes:
            value_numbers[index] = number
    is_boundary_position = field == "position" and not any(field in row.fields for row in gold)
    name = "boundary position" if is_boundary_position else printable(field)
    return {"name": name, "values": list(map(printable, subsets)), "valueNumbers": value_numbers}


def _index(gold: Sequence[Gold], systems: Sequence[SystemPredictions], by: Sequence[str]) -> dict[str, Any]:
    """Return all that filtering, sorting and counting need. Each list has an item for each text."""
    fields = dict.fromkeys([*origin_fields(gold), *by, "position"])
    names = [system.name for system in systems]
    return {
        "chunkTexts": _CHUNK_TEXTS,
        "logitStep": LOGIT_STEP,
        # As strings, because JavaScript would round an id of more than 15 digits. A row with none has its index.
        "ids": [printable(id_key(index if row.id is None else row.id)) for index, row in enumerate(gold)],
        "lengths": [row.n_words for row in gold],
        "gold": [row.label for row in gold],
        "fields": [_field_filter(gold, field) for field in fields],
        "systems": [
            {
                "name": printable(_short_name(system.name, names)),
                "labels": [answer.label for answer in system.answers],
                "hasLogits": any(answer.packed_logits for answer in system.answers),
            }
            for system in systems
        ],
    }


def _spans_beyond_label(answer: Answer, n_words: int) -> Spans:
    """Return a prediction's machine spans, unless they only run from its label to the end, as its flag says."""
    spans = answer.machine_spans(n_words)
    return [] if spans == [(max(answer.label, 0), n_words)] else spans


def _text_details(index: int, document: Document, systems: Sequence[SystemPredictions]) -> dict[str, Any]:
    """Return what only the view of one text needs. `printable` adds and removes no space, so the words stay put."""
    return {
        "text": printable(document.text),
        "machineSpans": document.spans,
        "intervals": [system.answers[index].interval for system in systems],
        "predictedSpans": [_spans_beyond_label(system.answers[index], document.n_words) for system in systems],
        "logits": [system.answers[index].packed_logits for system in systems],
    }


def write_error_browser(
    destination: Destination,
    gold_name: str,
    gold: Sequence[Gold],
    systems: Sequence[SystemPredictions],
    by: Sequence[str] = (),
) -> None:
    """Write the page. It filters by domain and generator where the gold has them, and by the fields in `by`."""
    documents = require_texts(gold, gold_name)
    details = [_text_details(index, document, systems) for index, document in enumerate(documents)]
    script = "\n".join((files(__package__) / "templates" / name).read_text("utf-8") for name in _SCRIPTS)
    page = templates(__package__).get_template("page.html")
    html = page.render(
        gold_name=Path(gold_name).name,
        index=_index(gold, systems, by),
        chunks=[details[start : start + _CHUNK_TEXTS] for start in range(0, len(details), _CHUNK_TEXTS)],
        script=script,
        # The page's content security policy lets only this script run, whatever a text holds.
        script_sha256=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    write_text(destination, html)
