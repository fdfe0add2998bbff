"""Subtask C's JSONL files: texts with or without labels, and predictions."""

import io
import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import IO, Any, Literal, TextIO

import jsonlines

from semeval_c.errors import DataError
from semeval_c.files.labels import word_labelled
from semeval_c.files.writing import STREAM, Destination, path_of, replacing, require_file
from semeval_c.text.document import Document, Id

Labels = Literal["required", "optional", "ignored"]

# The field of a text that comes with its own sentences.
SENTENCES = "sentence_start_words"
MAX_LINE_CHARS = 20_000_000
MAX_NESTING = 100
_MAX_LABEL = 10**15
_WHOLE_NUMBER = re.compile(r"\s*([+-]?[0-9]{1,18})(\.0*)?\s*")
_TOO_DEEP = f"nested more than {MAX_NESTING} levels deep"


def brief(value: object) -> str:
    """A value as the file spells it, cut to fit in a message."""
    text = json.dumps(value, default=str)
    return text if len(text) <= 60 else text[:57] + "..."


def id_key(value: Id | None) -> str:
    """What ids are matched by: `1` matches `"1"`, and neither matches `"01"`."""
    return str(int(value) if isinstance(value, float) else value)


def whole_number(value: object) -> int | None:
    """`10`, `10.0` and `"10"` as 10; None for anything that is not a whole number."""
    if isinstance(value, str) and (match := _WHOLE_NUMBER.fullmatch(value)):
        value = int(match[1])
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return int(value) if abs(value) < _MAX_LABEL and value == int(value) else None


@dataclass(frozen=True)
class Row:
    """One line's object, and where it came from. A table with no lines has the `unit` "row"."""

    source: str
    line: int
    values: dict[str, Any]
    unit: str = "line"

    def error(self, cause: str) -> DataError:
        return DataError(f"{self.source}, {self.unit} {self.line}: {cause}")

    def required(self, name: str) -> Any:
        if name not in self.values:
            raise self.error(f'no "{name}" field; the row has {brief(list(self.values))}')
        return self.values[name]

    @property
    def id(self) -> Id:
        value = self.required("id")
        if type(value) not in (str, int) and not (isinstance(value, float) and value.is_integer()):
            raise self.error(f"id {brief(value)} is neither a string nor a whole number")
        return value

    @property
    def label(self) -> int:
        label = whole_number(self.required("label"))
        if label is None:
            raise self.error(f"label {brief(self.values['label'])} is not a word index (a whole number)")
        return label

    def document(self, label: int | None, *, needs_id: bool = True) -> Document:
        fields = {name: value for name, value in self.values.items() if name not in ("id", "text", "label", SENTENCES)}
        text, row_id = self.required("text"), self.id if needs_id else self.values.get("id")
        try:
            document = Document(text, row_id, label, fields)
        except DataError as error:
            raise self.error(str(error)) from None
        if (starts := self.values.get(SENTENCES)) is None:
            return document
        whole = isinstance(starts, list) and starts[:1] == [0] and all(type(start) is int for start in starts)
        if not whole or any(a >= b for a, b in pairwise([*starts, document.n_words])):
            raise self.error(f"{SENTENCES} {brief(starts)} is not a rising list of this text's word indexes, from 0")
        return replace(document, given_sentence_starts=tuple(starts))


def _why_not_json(line: str) -> str:
    opening = line.lstrip("\ufeff \t")
    if "\0" in line:
        return "holds zero bytes, as UTF-16 and binary files do; save it as UTF-8"
    if opening.startswith("<"):
        return "this is an HTML page, not JSONL; the download probably failed, so fetch it again"
    if opening.startswith("["):
        return "this is a JSON array; JSONL has one object on each line, with no brackets round them"
    if opening.startswith("{") and not opening.rstrip().endswith(("}", ",")):
        return "the JSON object is cut off; each must be whole and on one line"
    return f"not a JSON object: {brief(opening.strip())}"


def _too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_NESTING):
        inner = (item for box in level for item in (box.values() if isinstance(box, dict) else box))  # type: ignore[attr-defined]
        level = [item for item in inner if isinstance(item, dict | list)]
        if not level:
            return False
    return True


def _parse(line: str) -> dict[str, Any]:
    if len(line) > MAX_LINE_CHARS:
        raise DataError(f"longer than the limit of {MAX_LINE_CHARS:,} characters")
    try:
        line.encode()
        # Named because jsonlines prefers orjson, which refuses lone surrogates and rounds long integers.
        values = jsonlines.Reader([line], loads=json.loads).read(type=dict)
    except UnicodeEncodeError:
        raise DataError("not UTF-8 (UTF-16, a Windows code page or a binary file?); save it as UTF-8") from None
    except jsonlines.InvalidLineError:
        raise DataError(_why_not_json(line)) from None
    except RecursionError:
        raise DataError(_TOO_DEEP) from None
    if _too_deep(values):
        raise DataError(_TOO_DEEP)
    return values


# Undecodable bytes are kept until their line is parsed, so that the message can give its number.
DECODING: dict[str, Any] = {"encoding": "utf-8-sig", "errors": "surrogateescape"}


def parse_rows(stream: TextIO, source: str) -> Iterator[Row]:
    """The objects of a stream opened with `DECODING`, one at a time. There must be at least one."""
    empty = True
    for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_CHARS + 1), ""), start=1):
        if line.isspace() and len(line) <= MAX_LINE_CHARS:
            continue
        try:
            values = _parse(line)
        except DataError as error:
            raise Row(source, number, {}).error(str(error)) from None
        empty = False
        yield Row(source, number, values)
    if empty:
        raise DataError(f"{source} has no rows")


def with_unique_ids(rows: Iterable[Row]) -> Iterator[Row]:
    first_lines: dict[str, int] = {}
    for row in rows:
        first = first_lines.setdefault(id_key(row.id), row.line)
        if first != row.line:
            raise DataError(f"{row.source}: id {brief(row.id)} is on both {row.unit} {first} and {row.unit} {row.line}")
        yield row


def source_name(path: Path) -> str:
    return "standard input" if path == STREAM else str(path)


@contextmanager
def open_input(path: Path) -> Iterator[IO[bytes]]:
    """A file, or standard input for `-`. Either may be a pipe, so open it once and never seek."""
    if path == STREAM:
        yield sys.stdin.buffer
        return
    require_file(path)
    with path.open("rb") as stream:
        yield stream


def read_bytes(path: Path) -> bytes:
    with open_input(path) as stream:
        return stream.read()


def parse_bytes(data: bytes, source: str) -> Iterator[Row]:
    return parse_rows(io.TextIOWrapper(io.BytesIO(data), **DECODING), source)


def read_objects(path: Path) -> Iterator[Row]:
    with open_input(path) as stream, io.TextIOWrapper(stream, **DECODING) as text:  # type: ignore[type-var]
        yield from parse_rows(text, source_name(path))


def read_rows(path: Path) -> Iterator[Row]:
    return with_unique_ids(read_objects(path))


def has_labels(path: Path) -> bool:
    return any(row.values.get("label") is not None for row in read_objects(path))


def read_documents(path: str | Path, labels: Labels = "optional") -> Iterator[Document]:
    """The texts of a subtask C file, one at a time."""

    def document(row: Row) -> Document:
        wanted = labels == "required" or (labels == "optional" and row.values.get("label") is not None)
        return row.document(row.label if wanted else None)

    documents = map(document, read_rows(Path(path)))
    yield from word_labelled(documents, source_name(Path(path))) if labels == "required" else documents


def to_row(document: Document) -> dict[str, Any]:
    label = {} if document.label is None else {"label": document.label}
    sentences = {SENTENCES: list(starts)} if (starts := document.given_sentence_starts) else {}
    return {"id": document.id, "text": document.text, **label, **document.fields, **sentences}


def _write(stream: TextIO, rows: Iterable[Mapping[str, Any]]) -> int:
    count = 0
    writer = jsonlines.Writer(stream, dumps=json.dumps)  # Escaped, so that lone surrogates survive.
    for row in rows:
        writer.write(row)
        count += 1
    return count


def write_rows(destination: Destination, rows: Iterable[Mapping[str, Any]]) -> int:
    """Write all of the rows or none; to standard output, for `-`, each as it comes. Returns their number."""
    if path_of(destination) == STREAM:
        return _write(sys.stdout, rows)
    with replacing(destination) as draft, draft.open("w", encoding="ascii", newline="\n") as stream:
        return _write(stream, rows)
