"""Other people's tables, as rows in our format."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from itertools import groupby, zip_longest
from pathlib import Path
from typing import Any

from semeval_c.errors import UsageError
from semeval_c.files.jsonl import SENTENCES, Row, brief, to_row, with_unique_ids
from semeval_c.files.labels import word_labelled
from semeval_c.files.sheets import read_table, whole_cell
from semeval_c.progress import log
from semeval_c.text.document import Document

_LAYOUTS = (
    *({"text", labels} for labels in ("text", "label", "char", "is_machine")),
    *({"human", "machine"}, {"sentences"}, {"sentences", "sentence_labels"}),
)
_HOW_TO_NAME = (
    "name the columns in one of these ways: --text with --label, --char or --is-machine, or alone for unlabelled "
    "texts; --human with --machine; --sentences, alone or with --sentence-labels"
)
# The sentences of ALTA 2024's files, with labels and without.
_ALTA = ("sent_and_label", "sent")
_OUR_FIELDS = ("id", "text", "label", "spans", "group", "domain", "generator", "topic")
_IS_MACHINE = {"0": False, "false": False, "human": False, "1": True, "true": True, "machine": True, "ai": True}


@dataclass(frozen=True)
class Columns:
    """The table's own name for each thing. Those given must make one of the layouts; ALTA's files need none."""

    text: str | None = None
    label: str | None = None
    char: str | None = None
    is_machine: str | None = None
    human: str | None = None
    machine: str | None = None
    sentences: str | None = None
    sentence_labels: str | None = None
    id: str | None = None
    group: str | None = None

    @property
    def given(self) -> dict[str, str]:
        return {field.name: name for field in fields(self) if (name := getattr(self, field.name)) is not None}

    @property
    def layout(self) -> set[str]:
        return self.given.keys() - {"id", "group"}

    def __post_init__(self) -> None:
        if self.layout and self.layout not in _LAYOUTS:
            raise UsageError(_HOW_TO_NAME)


def _empty(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _text(row: Row, column: str) -> str:
    value = row.values.get(column)
    if not isinstance(value, str | None):
        raise row.error(f"{column} is {brief(value)}, not a text")
    return value or ""


def _index(row: Row, column: str, unit: str, most: int) -> int:
    index = whole_cell(row.values.get(column))
    if index is None or not 0 <= index <= most:
        raise row.error(f"{column} is {brief(row.values.get(column))}, not a {unit} from 0 to {most}")
    return index


def word_at(text: str, char: int) -> tuple[int, bool]:
    """The first machine word if the machine's text starts at `char`, and whether that is inside a word.

    As in the task's own labels, a word that holds anything human is human.
    """
    if not text[char:].strip():
        return text.count(" ") + 1, False
    word = text.count(" ", 0, char)
    if text[char] == " ":
        return word + 1, False
    inside = bool(text[text.rfind(" ", 0, char) + 1 : char].strip())
    return word + inside, inside


def _joined(human: str, machine: str) -> tuple[str, int]:
    """With a space between them unless they have one, so that no word has two authors."""
    gap = " " * bool(human and machine and not human.endswith(" ") and not machine.startswith(" "))
    text = human + gap + machine
    return text, word_at(text, len(human))[0] if human.strip() else 0


def _listed(value: object) -> list[Any] | None:
    """A list, also from a cell that spells one as JSON or, as pandas saves it, as Python does."""
    for parse in (json.loads, ast.literal_eval) if isinstance(value, str) and value.lstrip().startswith("[") else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = parse(value.strip())  # type: ignore[attr-defined]
            break
    return value if isinstance(value, list) else None


def _is_machine(row: Row, column: str, label: object) -> bool:
    spelt = str(label if (number := whole_cell(label)) is None else number).strip().lower()
    if spelt not in _IS_MACHINE:
        raise row.error(f"{column} has {brief(label)}; a label is 0 or human, or 1 or machine")
    return _IS_MACHINE[spelt]


def _authors(row: Row, column: str, value: object) -> list[bool]:
    """Whether each of the labels in a cell means a machine."""
    labels = value if isinstance(value, list) else re.findall(r"[^\s,;\[\]'\"]+", str(value))
    return [_is_machine(row, column, label) for label in labels or [None]]


def _sentences(row: Row, column: str, labels: str | None) -> list[tuple[str, bool | None]]:
    """Each with whether it is a machine's, if the table says."""
    value = row.values.get(column)
    sentences, authors = _listed(value), None
    if labels in (None, column) and sentences and all(isinstance(s, list | tuple) and len(s) == 2 for s in sentences):
        sentences, authors = [text for text, _ in sentences], _authors(row, column, [by for _, by in sentences])
    elif labels:
        authors = _authors(row, labels, row.values.get(labels))
    if sentences is None or (isinstance(value, str) and not all(isinstance(item, str) for item in sentences)):
        sentences = [value]  # One sentence, which may be "[1]".
    if authors and len(sentences) != len(authors):
        raise row.error(f"{len(sentences)} sentence(s) in {column}, and {len(authors)} label(s) in {labels}")
    if not all(isinstance(sentence, str) for sentence in sentences):
        raise row.error(f"{column} is {brief(value)}, not a list of texts")
    return [(text.strip(" "), by) for text, by in zip_longest(sentences, authors or ()) if text.strip()]


def _from_sentences(sentences: Sequence[tuple[str, bool | None]]) -> dict[str, Any]:
    """It has spans where the label does not tell all, and its sentences where we would find others."""
    document = Document.from_sentences([text for text, _ in sentences])
    spans = [span for span, (_, machine) in zip(document.sentence_spans, sentences, strict=False) if machine]
    whole = document.rewritten(document.text, spans)
    values = {"text": whole.text, "label": None if any(by is None for _, by in sentences) else whole.label}
    values |= {} if whole.one_boundary else {"spans": whole.fields["spans"]}
    return values | (
        {} if whole.sentence_starts == document.sentence_starts else {SENTENCES: [*document.sentence_starts]}
    )


def _texts(rows: Sequence[Row], columns: Columns) -> Iterator[tuple[Row, dict[str, Any]]]:
    """Each text's first row, and its text and labels in our format."""
    if columns.sentences:
        # A table may give each sentence a row, under its text's id.
        for _, same in groupby(rows, lambda row: row.values.get(columns.id or "id", row)):
            some = list(same)
            sentences = [pair for row in some for pair in _sentences(row, columns.sentences, columns.sentence_labels)]
            yield some[0], _from_sentences(sentences)
        return
    inside = []
    for row in rows:
        text, label, spans = _text(row, columns.text or ""), None, None
        if columns.human and columns.machine:
            text, label = _joined(_text(row, columns.human), _text(row, columns.machine))
        elif columns.label and text:
            label, spans = _index(row, columns.label, "word index", text.count(" ") + 1), row.values.get("spans")
        elif columns.is_machine:
            machine = _is_machine(row, columns.is_machine, row.values.get(columns.is_machine))
            label = 0 if machine else text.count(" ") + 1
        elif columns.char and text:
            label, straddles = word_at(text, _index(row, columns.char, "character offset", len(text)))
            inside += [row] * straddles
        spans = spans if _listed(spans) is None else _listed(spans)
        yield row, {"text": text, "label": label} | ({} if _empty(spans) else {"spans": spans})
    if inside:
        log.warning(
            f"{len(inside):,} of {len(rows):,} offsets fall inside a word, the first on {inside[0].unit} "
            f"{inside[0].line}. Such a word counts as human, and the label is the next one."
        )


def _other_fields(row: Row, columns: Columns) -> dict[str, Any]:
    """The columns that were not named. One whose name means something else in our format gets another."""
    used = {*columns.given.values(), *["id"] * (not columns.id), *["spans"] * bool(columns.label)}
    taken = {"id", "text", "label", "spans", *["group"] * bool(columns.group)}
    others = {f"original_{n}" if n in taken else n: v for n, v in row.values.items() if n not in used}
    others |= {"group": row.values.get(columns.group)} if columns.group else {}
    # Parquet has dates and decimals, which JSON lacks.
    return json.loads(json.dumps({name: value for name, value in others.items() if not _empty(value)}, default=str))


def convert(path: Path, columns: Columns) -> list[dict[str, Any]]:
    """Texts are numbered from 1 where the table has no ids."""
    rows = read_table(path, list(columns.given.values()), _OUR_FIELDS)
    if not columns.layout:
        if not (name := next((name for name in _ALTA if name in rows[0].values), None)):
            raise UsageError(_HOW_TO_NAME)
        columns = replace(columns, sentences=name)
    id_column = columns.id or "id"
    has_ids = any(not _empty(row.values.get(id_column)) for row in rows)
    if not has_ids:
        rows = [replace(row, values={n: v for n, v in row.values.items() if n != id_column}) for row in rows]
    made = []
    for number, (row, ours) in enumerate(_texts(rows, columns), start=1):
        if not ours["text"].strip():
            raise row.error("the text is empty")
        if has_ids and _empty(row.values.get(id_column)):
            raise row.error(f"{id_column} is empty, though other rows have one")
        values = {"id": row.values[id_column] if has_ids else number} | ours | _other_fields(row, columns)
        made.append(replace(row, values=values))
    documents = (row.document(row.values["label"]) for row in with_unique_ids(made))
    return [*map(to_row, word_labelled(documents, rows[0].source) if columns.label else documents)]
