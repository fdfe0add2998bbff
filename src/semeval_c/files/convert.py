"""Other people's tables, as rows in our format."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any

from semeval_c.errors import UsageError
from semeval_c.files.jsonl import Row, brief, to_row, with_unique_ids
from semeval_c.files.sheets import read_table, whole_cell
from semeval_c.progress import log
from semeval_c.text.document import Document

_LAYOUTS = ({"text"}, {"text", "label"}, {"text", "char"}, {"human", "machine"}, {"sentences", "sentence_labels"})
_OUR_FIELDS = ("id", "text", "label", "spans", "group", "domain", "generator", "topic")
_IS_MACHINE = {
    **dict.fromkeys(("0", "0.0", "false", "human"), False),
    **dict.fromkeys(("1", "1.0", "true", "machine", "ai"), True),
}


@dataclass(frozen=True)
class Columns:
    """The table's own name for each thing. Those given must make one of the layouts."""

    text: str | None = None
    label: str | None = None
    char: str | None = None
    human: str | None = None
    machine: str | None = None
    sentences: str | None = None
    sentence_labels: str | None = None
    id: str | None = None
    group: str | None = None

    @property
    def given(self) -> dict[str, str]:
        return {field.name: name for field in fields(self) if (name := getattr(self, field.name)) is not None}

    def __post_init__(self) -> None:
        if self.given.keys() - {"id", "group"} not in _LAYOUTS:
            raise UsageError(
                "name the columns in one of these ways: --text with --label or --char, or alone for unlabelled "
                "texts; --human with --machine; --sentences with --sentence-labels"
            )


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


def _authors(row: Row, column: str) -> list[bool]:
    """Whether each sentence is a machine's."""
    value = row.values.get(column)
    labels = value if isinstance(value, list) else re.findall(r"[^\s,;\[\]'\"]+", "" if value is None else str(value))
    if not labels or any(str(label).lower() not in _IS_MACHINE for label in labels):
        raise row.error(f"{column} is {brief(value)}; a sentence's label is 0 or human, or 1 or machine")
    return [_IS_MACHINE[str(label).lower()] for label in labels]


def _sentences(row: Row, column: str, labels: str) -> list[tuple[str, bool]]:
    authors, value = _authors(row, labels), row.values.get(column)
    sentences = _listed(value)
    if sentences is None or (isinstance(value, str) and not all(isinstance(item, str) for item in sentences)):
        sentences = [value]  # One sentence, which may be "[1]".
    if len(sentences) != len(authors):
        raise row.error(f"{len(sentences)} sentence(s) in {column}, and {len(authors)} label(s) in {labels}")
    if not all(isinstance(sentence, str) for sentence in sentences):
        raise row.error(f"{column} is {brief(value)}, not a list of texts")
    return [(text.strip(" "), machine) for text, machine in zip(sentences, authors, strict=True) if text.strip()]


def _from_sentences(sentences: Sequence[tuple[str, bool]]) -> tuple[str, int, list[list[int]] | None]:
    """The text, its label, and its spans where the label does not tell all."""
    runs = [(machine, " ".join(text for text, _ in run)) for machine, run in groupby(sentences, lambda pair: pair[1])]
    edges = list(accumulate((text.count(" ") + 1 for _, text in runs), initial=0))
    spans = [edges[number : number + 2] for number, (machine, _) in enumerate(runs) if machine]
    label = spans[0][0] if spans else edges[-1]
    return " ".join(text for _, text in runs), label, None if spans in ([], [[label, edges[-1]]]) else spans


def _texts(rows: Sequence[Row], columns: Columns) -> Iterator[tuple[Row, str, int | None, Any]]:
    """Each text's first row, its text, its label and its spans."""
    if columns.sentences and columns.sentence_labels:
        # A table may give each sentence a row, under its text's id.
        for _, same in groupby(rows, lambda row: row.values.get(columns.id or "id", row)):
            some = list(same)
            sentences = [pair for row in some for pair in _sentences(row, columns.sentences, columns.sentence_labels)]
            yield some[0], *_from_sentences(sentences)
        return
    inside = []
    for row in rows:
        text, label, spans = _text(row, columns.text or ""), None, None
        if columns.human and columns.machine:
            text, label = _joined(_text(row, columns.human), _text(row, columns.machine))
        elif columns.label and text:
            label, spans = _index(row, columns.label, "word index", text.count(" ") + 1), row.values.get("spans")
        elif columns.char and text:
            label, straddles = word_at(text, _index(row, columns.char, "character offset", len(text)))
            inside += [row] * straddles
        yield row, text, label, None if _empty(spans) else spans if _listed(spans) is None else _listed(spans)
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
    id_column = columns.id or "id"
    has_ids = any(not _empty(row.values.get(id_column)) for row in rows)
    if not has_ids:
        rows = [replace(row, values={n: v for n, v in row.values.items() if n != id_column}) for row in rows]
    made = []
    for number, (row, text, label, spans) in enumerate(_texts(rows, columns), start=1):
        if not text.strip():
            raise row.error("the text is empty")
        if has_ids and _empty(row.values.get(id_column)):
            raise row.error(f"{id_column} is empty, though other rows have one")
        values = {"id": row.values[id_column] if has_ids else number, "text": text, "label": label}
        values |= ({} if spans is None else {"spans": spans}) | _other_fields(row, columns)
        made.append(replace(row, values=values))
    documents: list[Document] = [row.document(row.values["label"]) for row in with_unique_ids(made)]
    return [to_row(document) for document in documents]
