"""This module collects the paragraphs that a format's parser finds in a file, and joins them into one `Document`.

Every format's reader writes into a `DocumentBuilder`. The builder drops text that cannot be seen, moves footnotes
to the end, and records which characters are headings, tables and the like (`blocks`) and where a picture or a
damaged part was passed over (`unread`).
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from semeval_c.documents.appearance import PLAIN, TINY_POINTS, Appearance
from semeval_c.errors import DataError
from semeval_c.files.jsonl import MAX_LINE_CHARS
from semeval_c.text.document import Document
from semeval_c.text.prose.blocks import MAX_HEADING_WORDS, reads_as_prose, reads_as_sentence
from semeval_c.text.prose.extraction import Block, Unread
from semeval_c.text.prose.quotations import is_set_off

# A page of single-spaced type holds about 500 words, at about 600 square points a word.
_PAGE_WORDS = 500
_WORD_AREA = 600
_WHITE_TEXT_WARNING = "White text was read, since it may lie on a picture or a shape."
_WHITESPACE = re.compile(r"[ \t\r\n]+")


@dataclass(frozen=True)
class Paragraph:
    """A paragraph of text, or a placeholder for something that could not be read.

    For text, `kind` is None (prose), the kind of a `Block`, or "indented", which may be a quotation. A placeholder
    has no text, the kind of an `Unread`, and the number of words that it has room for.
    """

    text: str
    kind: str | None = None
    unread_words: int = 0


UNREADABLE_PAGE = Paragraph("", "unreadable", _PAGE_WORDS)


def picture_placeholder(area: float | None) -> Paragraph:
    """Return the placeholder for a picture of this many square points. One of unknown size is a third of a page."""
    words = _PAGE_WORDS // 3 if area is None else round(min(max(area, 0) / _WORD_AREA, _PAGE_WORDS))
    return Paragraph("", "picture", words)


def styled_paragraph(text: str, kind: str | None) -> Paragraph:
    """Return a paragraph of the block kind that its style gives, or of prose if its words do not fit that kind.

    People also set whole paragraphs in the style of a heading or of code.
    """
    if kind == "heading" and len(text.split()) > MAX_HEADING_WORDS:
        return Paragraph(text)
    if kind == "code" and reads_as_prose(text):
        return Paragraph(text)
    return Paragraph(text, kind)


@dataclass
class _Container:
    """The body, a table's cell, a text box or a note, while it is being read."""

    paragraphs: list[Paragraph] = field(default_factory=list)
    # The runs of text of the open paragraph, and the boxes and pictures that are anchored in it.
    runs: list[str] = field(default_factory=list)
    anchored: list[Paragraph] = field(default_factory=list)
    # In a document with a backdrop, the open paragraph's white runs with the spaces between them.
    faint_runs: list[str] = field(default_factory=list)


class DocumentBuilder:
    """Takes a file's text run by run, in the order that a reader meets it. `build` gives the result."""

    def __init__(self, source: str) -> None:
        # The file's name, for messages.
        self.source = source
        self.warnings: list[str] = []
        # The number of words that were dropped for being white or tiny.
        self.unseen_words = 0
        # Whether a picture or a shape may lie behind the text, at a place that the reader cannot work out. A paragraph
        # that is all white is then read. White words among dark ones are still dropped.
        self.may_have_backdrop = False
        self._notes: list[Paragraph] = []
        # The body, and then the containers that are open in it. Text goes into the last.
        self._containers = [_Container()]
        self._chars_written = 0
        # Whether dropped text left a gap on the page since the last visible run.
        self._after_gap = False

    def check_length(self, n_chars: int) -> None:
        """Raise a DataError if a text of this length is over the limit."""
        if n_chars > MAX_LINE_CHARS:
            raise DataError(f"{self.source} holds more text than the limit of {MAX_LINE_CHARS:,} characters")

    def write(self, text: str, appearance: Appearance = PLAIN) -> None:
        """Add a run of text to the open paragraph, if it can be seen."""
        self._chars_written += len(text)
        self.check_length(self._chars_written)
        if not text or appearance.hidden:
            return
        container = self._containers[-1]
        is_tiny = appearance.points <= TINY_POINTS
        is_after_faint_only = container.faint_runs and not container.runs
        if is_after_faint_only and text.isspace():
            container.faint_runs.append(text)
            return
        if appearance.is_faint and self.may_have_backdrop and not is_tiny:
            container.faint_runs.append(text)
        if is_tiny or appearance.is_faint:
            words = text.split()
            self.unseen_words += len(words)
            # White letters leave a gap, and tiny ones hardly any, unless a space is among them.
            has_space = words != [text]
            if not is_tiny or has_space:
                self._after_gap = True
            return
        if is_after_faint_only:
            text = text.lstrip()
        runs = container.runs
        if self._after_gap and runs and not runs[-1][-1].isspace() and not text[0].isspace():
            text = f" {text}"
        runs.append(text)
        self._after_gap = False

    def write_collapsed(self, text: str, appearance: Appearance = PLAIN) -> None:
        """Add a run from a format in which any stretch of whitespace, line breaks included, is one space."""
        text = _WHITESPACE.sub(" ", text)
        container = self._containers[-1]
        runs = container.runs or container.faint_runs
        if not runs or runs[-1][-1] in " \n":
            text = text.lstrip(" ")
        self.write(text, appearance)

    def anchor(self, *paragraphs: Paragraph) -> None:
        """Hold a text box or a picture back until the open paragraph ends, so that it splits no sentence."""
        self._containers[-1].anchored += paragraphs

    def end_paragraph(self, kind: str | None = None, *, is_list_item: bool = False) -> None:
        """Finish the open paragraph, if it has any text, and add what is anchored in it."""
        container = self._containers[-1]
        text = "".join(container.runs)
        if container.faint_runs and not text.strip():
            text = "".join(container.faint_runs)
            if text.strip() and _WHITE_TEXT_WARNING not in self.warnings:
                self.warnings.append(_WHITE_TEXT_WARNING)
            # `write` counted these as unseen for the time being.
            self.unseen_words -= sum(len(run.split()) for run in container.faint_runs)
        if text.strip():
            if is_list_item and kind in (None, "indented"):
                container.paragraphs.append(Paragraph(f"• {text}"))
            else:
                container.paragraphs.append(styled_paragraph(text, kind))
        container.paragraphs += container.anchored
        container.runs = []
        container.faint_runs = []
        container.anchored = []

    def add_paragraphs(self, *paragraphs: Paragraph) -> None:
        """Finish the open paragraph, and add these after it."""
        self.anchor(*paragraphs)
        self.end_paragraph()

    def add_embedded(self, embedded: "DocumentBuilder") -> None:
        """Add all that was read from a document inside this one."""
        embedded.end_paragraph()
        self.add_paragraphs(*embedded._containers[0].paragraphs)
        self._notes += embedded._notes
        self.warnings += embedded.warnings
        self.unseen_words += embedded.unseen_words

    def add_note(self, paragraphs: Iterable[Paragraph]) -> None:
        """Keep a footnote or an endnote for the document's end. `read_prose` decides later whether it is prose."""
        for paragraph in paragraphs:
            self._notes.append(paragraph if paragraph.unread_words else Paragraph(paragraph.text.strip(), "references"))

    def add_row(self, cells: Sequence[Sequence[Paragraph]]) -> None:
        """Add a table's row. Cells that hold sentences stay prose: a worksheet or a form may hold a whole essay."""
        texts = [" ".join(" ".join(paragraph.text for paragraph in cell).split()) for cell in cells]
        is_prose = [reads_as_prose(text) or reads_as_sentence(text) for text in texts]
        if not any(is_prose):
            self.add_paragraphs(Paragraph("\t".join(texts), "table"))
        for cell, text, cell_is_prose in zip(cells, texts, is_prose, strict=True):
            if cell_is_prose:
                self.add_paragraphs(*cell)
                continue
            if any(is_prose):
                self.add_paragraphs(Paragraph(text, "table"))
            self.add_paragraphs(*(paragraph for paragraph in cell if paragraph.unread_words))

    def open_container(self) -> None:
        """Start on a cell, a text box or a note. The paragraph around it stays open."""
        self._containers.append(_Container())

    def close_container(self) -> list[Paragraph]:
        """Return the innermost container's paragraphs, for the caller to place."""
        self.end_paragraph()
        return self._containers.pop().paragraphs

    def capture(self, read: Callable[..., object], *arguments: object) -> list[Paragraph]:
        """Return the paragraphs that `read(*arguments)` writes, instead of adding them to the text."""
        self.open_container()
        read(*arguments)
        return self.close_container()

    def build(self) -> Document:
        """Join the paragraphs into a document with the fields `blocks`, `unread` and `warnings`."""
        self.end_paragraph()
        texts: list[str] = []
        blocks: list[Block] = []
        unread: list[Unread] = []
        n_chars = 0
        previous = Paragraph("")
        for paragraph in [*self._containers[0].paragraphs, *self._notes]:
            if paragraph.unread_words:
                unread.append(Unread(n_chars, paragraph.unread_words, str(paragraph.kind)))
            text = paragraph.text.rstrip().lstrip("\n")
            if not text:
                continue
            kind = paragraph.kind
            if kind == "indented":
                kind = "quotation" if is_set_off(previous.text, text) else None
            continues_block = kind == previous.kind and kind not in (None, "heading")
            if texts:
                # A blank line separates paragraphs, but not the rows of a table or the lines of code.
                texts.append("\n" if continues_block and kind in ("table", "code") else "\n\n")
                n_chars += len(texts[-1])
            start_char = blocks.pop().start if continues_block else n_chars
            texts.append(text)
            n_chars += len(text)
            self.check_length(n_chars)
            if kind:
                blocks.append(Block(start_char, n_chars, kind))
            previous = Paragraph(paragraph.text, kind)
        if not texts:
            raise DataError(f"{self.source} {self._why_empty(unread)}")
        if self.unseen_words:
            count = "1 word" if self.unseen_words == 1 else f"{self.unseen_words:,} words"
            self.warnings.append(f"Text that is white or too small to see was left out: {count}.")
        fields = {"blocks": tuple(blocks), "unread": tuple(unread), "warnings": tuple(self.warnings)}
        return Document("".join(texts), fields=fields)

    def _why_empty(self, unread: Sequence[Unread]) -> str:
        """Return the end of the message for a file without text, to follow its name."""
        if any(part.kind == "picture" for part in unread):
            return "holds no text, and may be a scan; ask for the original, or run OCR on it"
        if unread:
            return "holds no text that can be read; ask for a new copy"
        return "holds no text that can be seen" if self.unseen_words else "holds no text"
