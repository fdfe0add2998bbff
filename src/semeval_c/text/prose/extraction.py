"""Extracts the prose of a document: the words that a reader sees, without headings, references, code, tables or markup.

This is the step between a `Document` and a model that reads prose. `read_prose` runs these in turn:

1. `visible.py` removes invisible characters and homoglyphs.
2. `blocks.py` finds what is not prose, which joins the blocks that the file's reader marked.
3. `hidden.py` takes back the prose that those blocks hold.
4. `markup.py` blanks out Markdown and bullets.

Every word keeps its character range in the original text, so that an answer can be marked there.
"""

import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import TypeVar

import numpy as np

from semeval_c.text.document import Document
from semeval_c.text.prose.blocks import CONTINUATION, Block, find_blocks
from semeval_c.text.prose.hidden import reclaim_prose
from semeval_c.text.prose.markup import DROPPED, Lines, without_markup
from semeval_c.text.visible import Offsets, Visible, visible

_WORD = re.compile(rf"[^\s{DROPPED}](?:[^\s]*[^\s{DROPPED}])?")
_CELL_WORD = re.compile(r"\w[^\s|]*")
# A long text is split into words a chunk at a time, as all its words at once would take many times its memory.
CHUNK = re.compile(r".{1,65536}\S*", re.DOTALL)


@dataclass(frozen=True)
class Unread:
    """A part of a file that is missing from its text at `char`, and about how many words it has room for."""

    char: int
    words: int
    # "picture" or "unreadable".
    kind: str


Part = TypeVar("Part", Block, Unread)


@dataclass(frozen=True)
class Prose:
    """The words of a document that are judged, and an account of what is not."""

    # The prose words, joined by single spaces. Its text is empty if there are none.
    document: Document
    # (words,) where each of those words starts and ends, in characters of the original text.
    starts: Offsets
    ends: Offsets
    # What is set aside, in order, in characters of the original text.
    blocks: tuple[Block, ...]
    # The number of Latin words in which homoglyphs were replaced.
    look_alikes: int
    # The number of the writer's words that were not judged, by the `kind` of the `Block` or `Unread` that holds them.
    unjudged_words: Mapping[str, int] = field(default_factory=dict)


def read_prose(document: Document) -> Prose:
    """Return the prose of a document. A file's reader that knows more gives it the fields `blocks` and `unread`."""
    seen = visible(document.text)
    lines = Lines(seen.text)
    bare_text = without_markup(lines)
    marked = [_clipped(block, 0, len(document.text)) for block in parts_from_reader(document, "blocks", Block)]
    blocks = _merged([*marked, *_to_original(list(find_blocks(lines)), seen)])
    unjudged_words: Counter[str] = Counter()
    text = _blanked(bare_text, _to_visible(blocks, seen))
    edges = word_edges(text)

    if blocks:
        hidden, unjudged_words = reclaim_prose(seen.text, _to_visible(blocks, seen), judged_words=len(edges) // 2)
        if hidden:
            reclaimed = _to_original([Block(part.start, part.end, part.kind) for part in hidden], seen)
            blocks = _trimmed(_cut_around(blocks, reclaimed), document.text)
            text = _blanked(bare_text, _to_visible(blocks, seen))
            edges = word_edges(text)

    blocks = [replace(block, kind="quotation") if block.kind == CONTINUATION else block for block in blocks]
    for block in blocks:
        if block.kind == "table":
            unjudged_words["table"] += sum(1 for _ in _CELL_WORD.finditer(document.text, block.start, block.end))
    for part in parts_from_reader(document, "unread", Unread):
        unjudged_words[part.kind] += part.words
    starts, ends = seen.to_original(edges[::2], edges[1::2])
    words = Document(single_spaced(text), document.id)
    return Prose(words, starts, ends, tuple(blocks), seen.look_alikes, unjudged_words)


def parts_from_reader(document: Document, name: str, part_type: type[Part]) -> list[Part]:
    """Return the `blocks` or `unread` parts that a file's reader put in a document's fields.

    A row of a JSONL file may have a field of the same name that means something else, so the type is checked.
    """
    parts = document.fields.get(name)
    if not isinstance(parts, list | tuple):
        return []
    return [part for part in parts if isinstance(part, part_type)]


def excerpt(document: Document, start: int, end: int) -> Document:
    """Return these characters of a document, with the `blocks` and `unread` parts that fall among them."""
    # What is missing after the last character belongs to an excerpt that reaches the end.
    unread_end = end + 1 if end == len(document.text) else end
    blocks = [_clipped(block, start, end) for block in parts_from_reader(document, "blocks", Block)]
    unread = [part for part in parts_from_reader(document, "unread", Unread) if start <= part.char < unread_end]
    fields = {
        "blocks": tuple(block for block in blocks if block.start < block.end),
        "unread": tuple(replace(part, char=part.char - start) for part in unread),
    }
    return Document(document.text[start:end], fields=fields)


def word_edges(text: str) -> Offsets:
    """Return (2 * words,) character offsets: the start and the end of each word in turn."""
    if DROPPED in text:
        return np.fromiter(chain.from_iterable(match.span() for match in _WORD.finditer(text)), np.int64)
    # This is several times as fast. It holds because a visible text has no whitespace but ASCII's, and no control code.
    is_in_word = np.frombuffer(text.encode("ascii", "replace"), np.uint8) > ord(" ")
    return np.flatnonzero(np.diff(is_in_word, prepend=False, append=False))


def single_spaced(text: str) -> str:
    """Return the words in NFC, joined by single spaces, without the marks that were dropped."""
    chunks = (" ".join(chunk[0].replace(DROPPED, "").split()) for chunk in CHUNK.finditer(text))
    return " ".join(unicodedata.normalize("NFC", chunk) for chunk in chunks if chunk)


def _blanked(text: str, blocks: Iterable[Block]) -> str:
    """Return a text of the same length, with spaces in place of the blocks."""
    parts = []
    done = 0
    for block in blocks:
        parts += [text[done : block.start], " " * (block.end - block.start)]
        done = block.end
    return "".join([*parts, text[done:]])


def _clipped(block: Block, start: int, end: int) -> Block:
    """Return the part of a block between two characters, counted from `start`."""
    return Block(max(block.start, start) - start, min(block.end, end) - start, block.kind)


def _to_original(blocks: Sequence[Block], seen: Visible) -> list[Block]:
    edges = np.array([(block.start, block.end) for block in blocks], np.int64).reshape(-1, 2)
    starts, ends = seen.to_original(edges[:, 0], edges[:, 1])
    return list(map(Block, starts.tolist(), ends.tolist(), (block.kind for block in blocks)))


def _to_visible(blocks: Sequence[Block], seen: Visible) -> Sequence[Block]:
    if not len(seen.removed):
        return blocks
    return [Block(seen.from_original(block.start), seen.from_original(block.end), block.kind) for block in blocks]


def _merged(blocks: Sequence[Block]) -> list[Block]:
    """Return the blocks in order and without overlaps. A prompt stays whole, whatever shape it has."""
    prompts = _without_overlaps(block for block in blocks if block.kind == "prompt")
    # A quotation that lost its first line to a heading would be parted from the words that name its source.
    quotations = _without_overlaps(block for block in blocks if block.kind == "quotation")
    headings = _cut_around([block for block in blocks if block.kind == "heading"], quotations)
    others = [block for block in blocks if block.kind not in ("prompt", "heading")]
    return _without_overlaps([*prompts, *_cut_around([*others, *headings], prompts)])


def _without_overlaps(blocks: Iterable[Block]) -> list[Block]:
    """Return the blocks in order, each without what an earlier or longer one covers."""
    kept = []
    done = 0
    for block in sorted(blocks, key=lambda block: (block.start, -block.end)):
        start = max(done, block.start)
        if start < block.end:
            kept.append(Block(start, block.end, block.kind))
            done = block.end
    return kept


def _cut_around(blocks: Iterable[Block], holes: Sequence[Block]) -> Iterator[Block]:
    """Yield what is left of each block outside the holes, which are in order and do not overlap."""
    hole_ends = [hole.end for hole in holes]
    for block in blocks:
        start = block.start
        index = bisect_right(hole_ends, start)
        while index < len(holes) and holes[index].start < block.end:
            if start < holes[index].start:
                yield Block(start, holes[index].start, block.kind)
            start = holes[index].end
            index += 1
        if start < block.end:
            yield Block(start, block.end, block.kind)


def _trimmed(blocks: Iterable[Block], text: str) -> list[Block]:
    """Return the blocks without the whitespace at their edges, and drop those that hold nothing else."""
    trimmed = []
    for block in blocks:
        content = text[block.start : block.end]
        if content.strip():
            start = block.end - len(content.lstrip())
            trimmed.append(Block(start, block.start + len(content.rstrip()), block.kind))
    return trimmed
