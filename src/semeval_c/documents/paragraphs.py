"""The paragraphs that a reader finds in a file, and the one text that they make."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from semeval_c.errors import DataError
from semeval_c.files.jsonl import MAX_LINE_CHARS
from semeval_c.text.blocks import HEADING_WORDS, reads_as_prose
from semeval_c.text.document import Document
from semeval_c.text.prose import Block


@dataclass(frozen=True)
class Paragraph:
    """`kind` is that of a `Block`, where the file says that this is not prose."""

    text: str
    kind: str | None = None


def styled(text: str, kind: str | None) -> Paragraph:
    """People also set whole paragraphs in a heading's style, or in a typewriter's."""
    mistaken = len(text.split()) > HEADING_WORDS if kind == "heading" else kind == "code" and reads_as_prose(text)
    return Paragraph(text, None if mistaken else kind)


def assemble(paragraphs: Iterable[Paragraph], source: str, warnings: Sequence[str] = ()) -> Document:
    """A blank line parts the paragraphs, but for the rows of a table and the lines of code."""
    pieces: list[str] = []
    blocks: list[Block] = []
    length, before = 0, None
    for paragraph in paragraphs:
        text = paragraph.text.rstrip().lstrip("\n")
        if not text:
            continue
        same_block = paragraph.kind == before and before not in (None, "heading")
        gap = "" if not pieces else "\n" if same_block and before != "references" else "\n\n"
        start, length = length + len(gap), length + len(gap) + len(text)
        if length > MAX_LINE_CHARS:
            raise DataError(f"{source} holds more text than the limit of {MAX_LINE_CHARS:,} characters")
        if paragraph.kind:
            blocks.append(Block(blocks.pop().start if same_block else start, length, paragraph.kind))
        pieces.append(gap + text)
        before = paragraph.kind
    if not pieces:
        raise DataError(f"{source} holds no text")
    return Document("".join(pieces), fields={"blocks": tuple(blocks), "warnings": tuple(warnings)})
