"""Reads and writes subtask C's JSONL files, which hold texts with or without labels, or predictions.

This is the first step of the pipeline: a line becomes an `InputRow`, which knows its place in the file, and then a
`Document`. Files are streamed a line at a time, and every error names the file, the line and the cause.
"""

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
from semeval_c.files.labels import check_word_labels
from semeval_c.files.writing import STREAM, Destination, path_of, replacing, require_file
from semeval_c.text.document import Document, Id

# Whether each row must have a label, may have one, or is read without it.
Labels = Literal["required", "optional", "ignored"]

# The field in which a text gives the first word of each of its sentences, in place of our splitting.
SENTENCE_STARTS_FIELD = "sentence_start_words"
# These two limits stop a wrong file, such as one with no line breaks, before it exhausts the memory or the stack.
MAX_LINE_CHARS = 20_000_000
MAX_NESTING = 100
# Below this, a float holds every whole number exactly. NaN and infinity fail the comparison with it.
_MAX_WHOLE_NUMBER = 10**15
_WHOLE_NUMBER = re.compile(r"\s*([+-]?[0-9]{1,18})(\.0*)?\s*")
# The longest value that a message quotes.
_MAX_QUOTED_CHARS = 60
_TOO_DEEP = f"nested more than {MAX_NESTING} levels deep"


def quote_briefly(value: object) -> str:
    """Return a value as JSON, cut to fit in a message. Only characters that would not show are escaped."""
    text = json.dumps(value, default=str, ensure_ascii=False)[: _MAX_QUOTED_CHARS + 1]
    text = "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)
    return text if len(text) <= _MAX_QUOTED_CHARS else text[: _MAX_QUOTED_CHARS - 3] + "..."


def id_key(value: Id | None) -> str:
    """Return the string by which ids are matched: `1` matches `"1"`, and neither matches `"01"`."""
    return str(int(value) if isinstance(value, float) else value)


def whole_number(value: object) -> int | None:
    """Return 10 for `10`, `10.0` and `"10"`, and None for anything that is not a whole number."""
    if isinstance(value, str):
        match = _WHOLE_NUMBER.fullmatch(value)
        value = int(match[1]) if match else None
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return int(value) if abs(value) < _MAX_WHOLE_NUMBER and value == int(value) else None


@dataclass(frozen=True)
class InputRow:
    """One record of an input file, with the name of the file and the record's number, for error messages.

    `line` counts lines from 1, unless `unit` is "row", as it is for a table that has no lines.
    """

    source: str
    line: int
    values: dict[str, Any]
    unit: str = "line"

    def error(self, cause: str) -> DataError:
        return DataError(f"{self.source}, {self.unit} {self.line}: {cause}")

    def required(self, name: str) -> Any:
        """Return a field's value, or raise an error that lists the fields that the row has."""
        if name not in self.values:
            raise self.error(f'no "{name}" field; the row has {quote_briefly(list(self.values))}')
        return self.values[name]

    @property
    def id(self) -> Id:
        value = self.required("id")
        is_whole_float = isinstance(value, float) and value.is_integer()
        if type(value) not in (str, int) and not is_whole_float:  # `isinstance` would let a bool pass as an int.
            raise self.error(f"id {quote_briefly(value)} is neither a string nor a whole number")
        return value

    @property
    def label(self) -> int:
        label = whole_number(self.required("label"))
        if label is None:
            raise self.error(f"label {quote_briefly(self.values['label'])} is not a word index (a whole number)")
        return label

    def document(self, label: int | None, *, needs_id: bool = True) -> Document:
        """Return the row as a document with this label. Its other values become the document's fields."""
        fields = {
            name: value
            for name, value in self.values.items()
            if name not in ("id", "text", "label", SENTENCE_STARTS_FIELD)
        }
        text = self.required("text")
        row_id = self.id if needs_id else self.values.get("id")
        try:
            document = Document(text, row_id, label, fields)
        except DataError as error:
            raise self.error(str(error)) from None
        starts = self.values.get(SENTENCE_STARTS_FIELD)
        if starts is None:
            return document
        if not _are_sentence_starts(starts, document.n_words):
            raise self.error(
                f"{SENTENCE_STARTS_FIELD} {quote_briefly(starts)} is not a rising list of this text's words, from 0"
            )
        return replace(document, given_sentence_starts=tuple(starts))


def _are_sentence_starts(starts: object, n_words: int) -> bool:
    """Return whether a field's value is a rising list of word indexes that starts at 0."""
    if not isinstance(starts, list) or starts[:1] != [0] or any(type(start) is not int for start in starts):
        return False
    return all(start < end for start, end in pairwise([*starts, n_words]))


def _why_not_json(line: str, parser_error: BaseException | None) -> str:
    """Return the likeliest reason why a line is not a JSON object, in words that say what to do about it."""
    content = line.lstrip("\ufeff \t").rstrip()
    if "\0" in line:
        return "holds zero bytes, as UTF-16 and binary files do; save it as UTF-8"
    if content.startswith("<"):
        return "this is an HTML page, not JSONL; the download probably failed, so fetch it again"
    if content.startswith("["):
        return "this is a JSON array; JSONL has one object on each line, with no brackets round them"
    if content.startswith("{") and not content.endswith(("}", ",")):
        return "the JSON object is cut off; each must be whole and on one line"
    if content.startswith("{") and isinstance(parser_error, json.JSONDecodeError):
        near = quote_briefly(line[max(parser_error.pos - 20, 0) : parser_error.pos + 20].rstrip())
        cause = parser_error.msg.removesuffix(" at")
        return f"not a JSON object: {cause} at column {parser_error.pos + 1}, near {near}"
    return f"not a JSON object: {quote_briefly(content)}"


def _is_too_deep(values: dict[str, Any]) -> bool:
    """Return whether lists and objects nest more than `MAX_NESTING` deep. It walks level by level, not recursively."""
    containers: list[Any] = [values]
    for _ in range(MAX_NESTING):
        children: list[Any] = []
        for container in containers:
            children.extend(container.values() if isinstance(container, dict) else container)
        containers = [child for child in children if isinstance(child, dict | list)]
        if not containers:
            return False
    return True


def _parse_line(line: str) -> dict[str, Any]:
    """Return the JSON object on a line. An error gives the cause, and the caller adds the place."""
    if len(line) > MAX_LINE_CHARS:
        raise DataError(f"longer than the limit of {MAX_LINE_CHARS:,} characters")
    try:
        line.encode()  # Fails if the line holds bytes that were not UTF-8.
        # The parser is named because jsonlines prefers orjson, which refuses lone surrogates and rounds long integers.
        values = jsonlines.Reader([line], loads=json.loads).read(type=dict)
    except UnicodeEncodeError:
        raise DataError("not UTF-8 (UTF-16, a Windows code page or a binary file?); save it as UTF-8") from None
    except jsonlines.InvalidLineError as error:
        raise DataError(_why_not_json(line, error.__cause__)) from None
    except RecursionError:
        raise DataError(_TOO_DEEP) from None
    # Counting brackets is far quicker than walking a long list of numbers, and clears nearly every line.
    if line.count("[") + line.count("{") > MAX_NESTING and _is_too_deep(values):
        raise DataError(_TOO_DEEP)
    return values


# Undecodable bytes are kept until their line is parsed, so that the message can give its number.
DECODING: dict[str, Any] = {"encoding": "utf-8-sig", "errors": "surrogateescape"}


def parse_rows(stream: TextIO, source: str) -> Iterator[InputRow]:
    """Yield the rows of a stream that was opened with `DECODING`. There must be at least one."""
    is_empty = True
    lines = iter(lambda: stream.readline(MAX_LINE_CHARS + 1), "")  # No more of an endless line is read than this.
    for number, line in enumerate(lines, start=1):
        if line.isspace() and len(line) <= MAX_LINE_CHARS:
            continue
        try:
            values = _parse_line(line)
        except DataError as error:
            raise InputRow(source, number, {}).error(str(error)) from None
        is_empty = False
        yield InputRow(source, number, values)
    if is_empty:
        raise DataError(f"{source} has no rows")


def with_unique_ids(rows: Iterable[InputRow]) -> Iterator[InputRow]:
    """Yield the rows, and refuse an id that comes a second time."""
    first_lines: dict[str, int] = {}
    for row in rows:
        first = first_lines.setdefault(id_key(row.id), row.line)
        if first != row.line:
            raise DataError(
                f"{row.source}: id {quote_briefly(row.id)} is on both {row.unit} {first} and {row.unit} {row.line}"
            )
        yield row


def source_name(path: Path) -> str:
    """Return what a message calls an input."""
    return "standard input" if path == STREAM else str(path)


@contextmanager
def open_input(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, or standard input for `-`. Either may be a pipe, so open it once and never seek."""
    if path == STREAM:
        yield sys.stdin.buffer
        return
    require_file(path)
    with path.open("rb") as stream:
        yield stream


def read_bytes(path: Path) -> bytes:
    with open_input(path) as stream:
        return stream.read()


def parse_bytes(data: bytes, source: str) -> Iterator[InputRow]:
    """Yield the rows of a JSONL file that has been read into memory."""
    return parse_rows(io.TextIOWrapper(io.BytesIO(data), **DECODING), source)


def read_objects(path: Path) -> Iterator[InputRow]:
    """Yield the rows of a JSONL file, which need no ids."""
    with open_input(path) as stream, io.TextIOWrapper(stream, **DECODING) as text:  # type: ignore[type-var]
        yield from parse_rows(text, source_name(path))


def read_rows(path: Path) -> Iterator[InputRow]:
    """Yield the rows of a JSONL file, each of which must have a unique id."""
    return with_unique_ids(read_objects(path))


def has_labels(path: Path) -> bool:
    """Return whether any row of a JSONL file has a label."""
    return any(row.values.get("label") is not None for row in read_objects(path))


def read_documents(path: str | Path, labels: Labels = "optional") -> Iterator[Document]:
    """Yield the texts of a subtask C file, one at a time."""

    def to_document(row: InputRow) -> Document:
        reads_label = labels == "required" or (labels == "optional" and row.values.get("label") is not None)
        return row.document(row.label if reads_label else None)

    documents: Iterable[Document] = map(to_document, read_rows(Path(path)))
    if labels == "required":
        documents = check_word_labels(documents, source_name(Path(path)))
    yield from documents


def to_row(document: Document) -> dict[str, Any]:
    """Return a document as the JSON object that `read_documents` would read it from."""
    row: dict[str, Any] = {"id": document.id, "text": document.text}
    if document.label is not None:
        row["label"] = document.label
    row.update(document.fields)
    if document.given_sentence_starts:
        row[SENTENCE_STARTS_FIELD] = list(document.given_sentence_starts)
    return row


def _write_lines(stream: TextIO, rows: Iterable[Mapping[str, Any]]) -> int:
    count = 0
    writer = jsonlines.Writer(stream, dumps=json.dumps)  # It escapes all but ASCII, so lone surrogates survive.
    for row in rows:
        writer.write(row)
        count += 1
    return count


def write_rows(destination: Destination, rows: Iterable[Mapping[str, Any]]) -> int:
    """Write all of the rows or none, and return their number. To `-`, standard output, each goes as it comes."""
    if path_of(destination) == STREAM:
        return _write_lines(sys.stdout, rows)
    with replacing(destination) as draft, draft.open("w", encoding="ascii", newline="\n") as stream:
        return _write_lines(stream, rows)
