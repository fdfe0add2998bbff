"""Turns a user's table into labelled rows in subtask C's format, for the `convert` command.

A table may say who wrote what in several ways: a word index, a character offset, one label for the text, separate
human and machine parts, or a label for each sentence. Each becomes the index of the first machine word, with `spans`
added where the author changes more than once.
"""

import ast
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import groupby, zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from semeval_c.errors import UsageError
from semeval_c.files.jsonl import SENTENCE_STARTS_FIELD, InputRow, quote_briefly, to_row, with_unique_ids
from semeval_c.files.labels import check_word_labels
from semeval_c.files.sheets import cell_to_int, read_table
from semeval_c.progress import log
from semeval_c.text.document import Document

# The sets of options that may be given together.
_LAYOUTS = (
    {"text"},
    {"text", "label"},
    {"text", "char"},
    {"text", "is_machine"},
    {"human", "machine"},
    {"sentences"},
    {"sentences", "sentence_labels"},
)
_LAYOUT_HELP = (
    "name the columns in one of these ways: --text with --label, --char or --is-machine, or alone for unlabelled "
    "texts; --human with --machine; --sentences, alone or with --sentence-labels"
)
# The column with the sentences in the files of the ALTA 2024 shared task, with labels and without.
_ALTA_COLUMNS = ("sent_and_label", "sent")
# A CSV column with one of these names, in upper or lower case, takes this spelling.
_OUR_FIELDS = ("id", "text", "label", "spans", "group", "domain", "generator", "topic")
_IS_MACHINE = {"0": False, "false": False, "human": False, "1": True, "true": True, "machine": True, "ai": True}


class _Sentence(NamedTuple):
    text: str
    # None if the table has no labels.
    is_machine: bool | None


@dataclass(frozen=True)
class Columns:
    """The column that each option names. Those given must make one of the layouts; ALTA's files need none."""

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
        """The column of each option that was given."""
        return {option: column for option, column in asdict(self).items() if column is not None}

    @property
    def layout(self) -> set[str]:
        """The options given that say where the text and its labels are."""
        return self.given.keys() - {"id", "group"}

    def __post_init__(self) -> None:
        if self.layout and self.layout not in _LAYOUTS:
            raise UsageError(_LAYOUT_HELP)


def _is_empty(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _text_cell(row: InputRow, column: str) -> str:
    value = row.values.get(column)
    if not isinstance(value, str | None):
        raise row.error(f"{column} is {quote_briefly(value)}, not a text")
    return value or ""


def _index_cell(row: InputRow, column: str, unit: str, maximum: int) -> int:
    index = cell_to_int(row.values.get(column))
    if index is None or not 0 <= index <= maximum:
        raise row.error(f"{column} is {quote_briefly(row.values.get(column))}, not a {unit} from 0 to {maximum}")
    return index


def word_at(text: str, char: int) -> tuple[int, bool]:
    """Return the first machine word if the machine's text starts at `char`, and whether that is inside a word.

    As in the task's labels, a word that holds anything human is human.
    """
    if not text[char:].strip():
        return text.count(" ") + 1, False
    word = text.count(" ", 0, char)
    if text[char] == " ":
        return word + 1, False
    word_start = text.rfind(" ", 0, char) + 1
    if text[word_start:char].strip():
        return word + 1, True
    return word, False


def _concatenate(human: str, machine: str) -> tuple[str, int]:
    """Return the text of two parts, and its label. A space separates them, so that no word has two authors."""
    needs_space = human and machine and not human.endswith(" ") and not machine.startswith(" ")
    text = f"{human} {machine}" if needs_space else human + machine
    if not human.strip():
        return text, 0
    label, _ = word_at(text, len(human))
    return text, label


def _as_list(value: object) -> list[Any] | None:
    """Return a cell's list, or None. A CSV may spell one as JSON or, as pandas saves it, as a Python literal."""
    if isinstance(value, list):
        return value
    if isinstance(value, str) and value.lstrip().startswith("["):
        for parse in (json.loads, ast.literal_eval):
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                parsed = parse(value.strip())
                return parsed if isinstance(parsed, list) else None
    return None


def _means_machine(row: InputRow, column: str, label: object) -> bool:
    """Return whether a binary label, such as `1`, `true` or `AI`, stands for machine-written."""
    number = cell_to_int(label)
    spelling = str(label if number is None else number).strip().lower()
    if spelling not in _IS_MACHINE:
        raise row.error(f"{column} has {quote_briefly(label)}; a label is 0 or human, or 1 or machine")
    return _IS_MACHINE[spelling]


def _sentence_labels(row: InputRow, column: str, cell: object) -> list[bool]:
    """Return whether each label in a cell means a machine. The cell is a list, or labels with anything between."""
    labels = cell if isinstance(cell, list) else re.findall(r"[^\s,;\[\]'\"]+", str(cell))
    if not labels:
        labels = [None]  # So that an empty cell is refused like any other bad label.
    return [_means_machine(row, column, label) for label in labels]


def _is_pair(item: object) -> bool:
    return isinstance(item, list | tuple) and len(item) == 2


def _row_sentences(row: InputRow, column: str, label_column: str | None) -> list[_Sentence]:
    """Return a row's sentences. Its cell holds one sentence, a list of them, or a list of (sentence, label) pairs."""
    cell = row.values.get(column)
    texts = _as_list(cell)
    labels: list[bool] = []
    if label_column in (None, column) and texts and all(map(_is_pair, texts)):
        labels = _sentence_labels(row, column, [label for _, label in texts])
        texts = [text for text, _ in texts]
    elif label_column:
        labels = _sentence_labels(row, label_column, row.values.get(label_column))
    if texts is None or (isinstance(cell, str) and not all(isinstance(text, str) for text in texts)):
        texts = [cell]  # One sentence, which may look like a list: "[1]".
    if labels and len(texts) != len(labels):
        raise row.error(f"{len(texts)} sentence(s) in {column}, and {len(labels)} label(s) in {label_column}")
    if not all(isinstance(text, str) for text in texts):
        raise row.error(f"{column} is {quote_briefly(cell)}, not a list of texts")
    return [_Sentence(text.strip(" "), label) for text, label in zip_longest(texts, labels) if text.strip()]


def _join_sentences(sentences: Sequence[_Sentence]) -> dict[str, Any]:
    """Return the text and label of these sentences.

    Spans are added if the author changes more than once, and sentence starts if our splitter would find others.
    """
    given = Document.from_sentences([sentence.text for sentence in sentences])
    spans = [span for span, sentence in zip(given.sentence_spans, sentences, strict=False) if sentence.is_machine]
    document = given.rewritten(given.text, spans)
    is_labelled = all(sentence.is_machine is not None for sentence in sentences)
    values: dict[str, Any] = {"text": document.text, "label": document.label if is_labelled else None}
    if not document.has_one_boundary:
        values["spans"] = document.fields["spans"]
    if document.sentence_starts != given.sentence_starts:
        values[SENTENCE_STARTS_FIELD] = list(given.sentence_starts)
    return values


def _texts_from_sentences(rows: Sequence[InputRow], columns: Columns) -> Iterator[tuple[InputRow, dict[str, Any]]]:
    """Yield each text's first row, and its text and labels. Adjacent rows with one id are one text."""
    # A row with no id is its own key, so it is a text by itself.
    for _, group in groupby(rows, lambda row: row.values.get(columns.id or "id", row)):
        text_rows = list(group)
        sentences = []
        for row in text_rows:
            sentences += _row_sentences(row, columns.sentences or "", columns.sentence_labels)
        yield text_rows[0], _join_sentences(sentences)


def _texts_from_rows(rows: Sequence[InputRow], columns: Columns) -> Iterator[tuple[InputRow, dict[str, Any]]]:
    """Yield each row with its text and labels, for the layouts that have one text in each row."""
    rows_cut_inside_a_word = []
    for row in rows:
        text = _text_cell(row, columns.text or "")
        n_words = text.count(" ") + 1
        label = None
        spans = None
        if columns.human and columns.machine:
            text, label = _concatenate(_text_cell(row, columns.human), _text_cell(row, columns.machine))
        elif columns.label and text:
            label = _index_cell(row, columns.label, "word index", n_words)
            spans = row.values.get("spans")
        elif columns.is_machine:
            label = 0 if _means_machine(row, columns.is_machine, row.values.get(columns.is_machine)) else n_words
        elif columns.char and text:
            label, is_inside_word = word_at(text, _index_cell(row, columns.char, "character offset", len(text)))
            if is_inside_word:
                rows_cut_inside_a_word.append(row)
        values: dict[str, Any] = {"text": text, "label": label}
        if not _is_empty(spans):
            parsed = _as_list(spans)
            values["spans"] = spans if parsed is None else parsed  # `Document` refuses what is not a list.
        yield row, values
    if rows_cut_inside_a_word:
        first = rows_cut_inside_a_word[0]
        log.warning(
            f"{len(rows_cut_inside_a_word):,} of {len(rows):,} offsets fall inside a word, the first on {first.unit} "
            f"{first.line}. Such a word counts as human, and the label is the next one."
        )


def _other_fields(row: InputRow, columns: Columns) -> dict[str, Any]:
    """Return the cells of the columns that no option named. A name that our format reserves gets `original_`."""
    used = set(columns.given.values())
    reserved = {"id", "text", "label", "spans"}
    if not columns.id:
        used.add("id")
    if columns.label:
        used.add("spans")
    if columns.group:
        reserved.add("group")
    fields = {}
    for name, value in row.values.items():
        if name not in used:
            fields[f"original_{name}" if name in reserved else name] = value
    if columns.group:
        fields["group"] = row.values.get(columns.group)
    filled = {name: value for name, value in fields.items() if not _is_empty(value)}
    return json.loads(json.dumps(filled, default=str))  # Parquet has dates and decimals, which JSON lacks.


def _alta_column(row: InputRow) -> str:
    """Return the column of sentences in an ALTA file. Any other table needs its columns named."""
    for name in _ALTA_COLUMNS:
        if name in row.values:
            return name
    raise UsageError(_LAYOUT_HELP)


def convert(path: Path, columns: Columns) -> list[dict[str, Any]]:
    """Read a table, and return its texts as JSONL rows. They are numbered from 1 if the table has no ids."""
    rows = read_table(path, list(columns.given.values()), _OUR_FIELDS)
    if not columns.layout:
        columns = replace(columns, sentences=_alta_column(rows[0]))
    id_column = columns.id or "id"
    has_ids = any(not _is_empty(row.values.get(id_column)) for row in rows)
    if not has_ids:
        for row in rows:
            row.values.pop(id_column, None)  # Or the empty ids would all be equal, and join all rows into one text.

    texts = _texts_from_sentences(rows, columns) if columns.sentences else _texts_from_rows(rows, columns)
    converted = []
    for number, (row, text_and_labels) in enumerate(texts, start=1):
        if not text_and_labels["text"].strip():
            raise row.error("the text is empty")
        if has_ids and _is_empty(row.values.get(id_column)):
            raise row.error(f"{id_column} is empty, though other rows have one")
        text_id = row.values[id_column] if has_ids else number
        converted.append(replace(row, values={"id": text_id, **text_and_labels, **_other_fields(row, columns)}))

    documents: Iterable[Document] = (row.document(row.values["label"]) for row in with_unique_ids(converted))
    if columns.label:
        documents = check_word_labels(documents, rows[0].source)
    return [to_row(document) for document in documents]
