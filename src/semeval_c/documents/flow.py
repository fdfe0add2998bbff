"""The paragraphs that a reader finds in a file, and the one text that they make."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from semeval_c.errors import DataError
from semeval_c.files.jsonl import MAX_LINE_CHARS
from semeval_c.text.blocks import HEADING_WORDS, reads_as_prose, reads_as_sentence
from semeval_c.text.document import Document
from semeval_c.text.prose import Block, Unread
from semeval_c.text.quotations import is_set_off

Colour = tuple[float, ...]
WHITE = (255, 255, 255)
# In points: type this small is not read, and a paragraph moved in this far stands out.
TINY, INDENT = 4, 18
# A page of single-spaced type holds about 500 words.
PAGE_WORDS, _WORD_AREA = 500, 600

_FAINT = 24
_STYLE_KINDS = {
    "heading": re.compile(r"heading( \d+)?|title|subtitle|caption|toc (\d|heading)|contents (\d|heading)"),
    "references": re.compile(r"bibliography( \d)?|endnote ?bibliography"),
    "code": re.compile(r"(source |html )?code|html preformatted|preformatted text"),
    "quotation": re.compile(r"(intense |block ?)?quot(e|ations?)|block text"),
}


@dataclass(frozen=True)
class Look:
    """How text is set. None is a colour that we cannot tell, or an ink that the program fits to its paper."""

    ink: Colour | None = None
    paper: Colour | None = WHITE
    points: float = 12

    @property
    def is_faint(self) -> bool:
        if self.ink is None or self.paper is None:
            return False
        return all(abs(ink - paper) <= _FAINT for ink, paper in zip(self.ink, self.paper, strict=True))


PLAIN = Look()


@dataclass(frozen=True)
class Paragraph:
    """`kind` is that of a `Block`, or "indented"; with `unread` words in place of text, it is that of an `Unread`."""

    text: str
    kind: str | None = None
    unread: int = 0


def hex_colour(value: str) -> Colour | None:
    return tuple(bytes.fromhex(value[-6:])) if re.fullmatch("#?[0-9a-fA-F]{6}", value) else None


def style_kind(names: Iterable[str]) -> str | None:
    """From a style's name and its ancestors'. Programs store their own in English, whatever language they show."""
    return next((kind for name in names for kind, known in _STYLE_KINDS.items() if known.fullmatch(name.lower())), None)


def picture(area: float | None) -> Paragraph:
    """Of this many square points. One whose size is not given counts as a third of a page."""
    words = PAGE_WORDS // 3 if area is None else round(min(max(area, 0) / _WORD_AREA, PAGE_WORDS))
    return Paragraph("", "picture", words)


def styled(text: str, kind: str | None) -> Paragraph:
    """People also set whole paragraphs in a heading's style, or in a typewriter's."""
    mistaken = len(text.split()) > HEADING_WORDS if kind == "heading" else kind == "code" and reads_as_prose(text)
    return Paragraph(text, None if mistaken else kind)


class Flow:
    """Takes a file's text piece by piece, as a reader meets it."""

    def __init__(self, source: str) -> None:
        self.source = source
        # Footnotes come last, so that they do not cut a sentence in two.
        self.notes: list[Paragraph] = []
        self.warnings: list[str] = []
        self.unseen_words = self._chars = 0
        # The finished paragraphs, the pieces of the open one, and the boxes and pictures that are anchored in it.
        self._done, self._pieces, self._anchored = list[Paragraph](), list[str](), list[Paragraph]()
        self._outer: list[tuple[list[Paragraph], list[str], list[Paragraph]]] = []
        self._gap = False

    def check_length(self, chars: int) -> None:
        if chars > MAX_LINE_CHARS:
            raise DataError(f"{self.source} holds more text than the limit of {MAX_LINE_CHARS:,} characters")

    def write(self, text: str, look: Look = PLAIN) -> None:
        self._chars += len(text)
        self.check_length(self._chars)
        if look.points <= TINY or look.is_faint:
            self.unseen_words += len(text.split())
            # White letters leave a gap, and tiny ones hardly any.
            self._gap |= bool(text) and (look.points > TINY or text.split() != [text])
        elif text:
            apart = self._gap and self._pieces and not self._pieces[-1][-1].isspace() and not text[0].isspace()
            self._pieces.append(f" {text}" if apart else text)
            self._gap = False

    def flowing(self, text: str, look: Look = PLAIN) -> None:
        """For the formats in which a run of whitespace, line breaks too, is one space."""
        text = re.sub(r"[ \t\r\n]+", " ", text)
        self.write(text if self._pieces and self._pieces[-1][-1] not in " \n" else text.lstrip(" "), look)

    def anchor(self, *paragraphs: Paragraph) -> None:
        """These come after the open paragraph."""
        self._anchored += paragraphs

    def end(self, kind: str | None = None, *, listed: bool = False) -> None:
        if (text := "".join(self._pieces)).strip():
            self._done.append(Paragraph(f"• {text}") if listed and kind in (None, "indented") else styled(text, kind))
        self._done += self._anchored
        self._pieces, self._anchored = [], []

    def add(self, *paragraphs: Paragraph) -> None:
        self.anchor(*paragraphs)
        self.end()

    def extend(self, inner: "Flow") -> None:
        inner.end()
        self.add(*inner._done)
        self.notes += inner.notes
        self.warnings += inner.warnings
        self.unseen_words += inner.unseen_words

    def push(self) -> None:
        """Start on a cell, a box or a note, whose paragraphs `pop` gives."""
        self._outer.append((self._done, self._pieces, self._anchored))
        self._done, self._pieces, self._anchored = [], [], []

    def pop(self) -> list[Paragraph]:
        self.end()
        inner = self._done
        self._done, self._pieces, self._anchored = self._outer.pop()
        return inner

    def apart(self, read: Callable[..., None], *arguments: object) -> list[Paragraph]:
        self.push()
        read(*arguments)
        return self.pop()

    def note(self, paragraphs: Iterable[Paragraph]) -> None:
        self.notes += [Paragraph(each.text.strip(), "references") for each in paragraphs]

    def row(self, cells: Sequence[Sequence[Paragraph]]) -> None:
        """Sentences are prose in a table too: it may be a worksheet, or a form with an essay in one of its boxes."""
        texts = [" ".join(word for paragraph in cell for word in paragraph.text.split()) for cell in cells]
        prose = [reads_as_prose(text) or reads_as_sentence(text) for text in texts]
        if any(prose):
            for cell, text, is_prose in zip(cells, texts, prose, strict=True):
                self.add(*(cell if is_prose else [Paragraph(text, "table"), *(each for each in cell if each.unread)]))
        else:
            self.add(Paragraph("\t".join(texts), "table"), *(each for cell in cells for each in cell if each.unread))

    def document(self) -> Document:
        """A blank line parts the paragraphs, but for the rows of a table and the lines of code."""
        self.end()
        pieces, blocks, unread = list[str](), list[Block](), list[Unread]()
        length, before = 0, Paragraph("")
        for paragraph in [*self._done, *self.notes]:
            if paragraph.unread:
                unread.append(Unread(length, paragraph.unread, str(paragraph.kind)))
            if not (text := paragraph.text.rstrip().lstrip("\n")):
                continue
            if (kind := paragraph.kind) == "indented":
                kind = "quotation" if is_set_off(before.text, text) else None
            same_block = kind == before.kind and kind not in (None, "heading")
            gap = "" if not pieces else "\n" if same_block and kind in ("table", "code") else "\n\n"
            start, length = length + len(gap), length + len(gap) + len(text)
            self.check_length(length)
            if kind:
                blocks.append(Block(blocks.pop().start if same_block else start, length, kind))
            pieces.append(gap + text)
            before = replace(paragraph, kind=kind)
        if not pieces:
            raise DataError(f"{self.source} {self._why_empty({part.kind for part in unread})}")
        if self.unseen_words:
            count = "1 word" if self.unseen_words == 1 else f"{self.unseen_words:,} words"
            self.warnings.append(f"Text that is white or too small to see was left out: {count}.")
        fields = {"blocks": tuple(blocks), "unread": tuple(unread), "warnings": tuple(self.warnings)}
        return Document("".join(pieces), fields=fields)

    def _why_empty(self, unread: set[str]) -> str:
        if "picture" in unread:
            return "holds no text, and may be a scan; ask for the original, or run OCR on it"
        if unread:
            return "holds no text that can be read; ask for a new copy"
        return "holds no text that can be seen" if self.unseen_words else "holds no text"
