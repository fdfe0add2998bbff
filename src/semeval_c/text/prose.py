"""The prose of a text: the words that a reader sees, without headings, references, code, tables or markup."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from semeval_c.text.blocks import Block, find_blocks
from semeval_c.text.document import Document
from semeval_c.text.markup import DROPPED, Lines, without_markup
from semeval_c.text.visible import Visible, visible

_WORD = re.compile(rf"[^\s{DROPPED}](?:[^\s]*[^\s{DROPPED}])?")
_CELL_WORD = re.compile(r"\w[^\s|]*")
# Splitting a long text at once would make an object of each of its words.
_PIECE = re.compile(r".{1,65536}\S*", re.DOTALL)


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
    # The prose words, joined by single spaces. Its text is empty if there are none.
    document: Document
    # Where each of those words starts and ends, in characters of the original text.
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    blocks: tuple[Block, ...]
    # The number of Latin words in which look-alike letters were mended.
    look_alikes: int
    # The words of the tables among the blocks, and what the file's reader could not read.
    table_words: int = 0
    unread: tuple[Unread, ...] = ()


def read_prose(document: Document) -> Prose:
    """Blocks are found in the text, and a reader that knows more gives the fields `blocks` and `unread`."""
    seen = visible(document.text)
    lines = Lines(seen.text)
    known = (_within(block, 0, len(document.text)) for block in given(document, "blocks", Block))
    blocks = _merged([*known, *_in_original(list(find_blocks(lines)), seen)])
    text = "".join(_outside(without_markup(lines), blocks, seen))
    edges = _word_edges(text)
    starts, ends = seen.to_original(edges[::2], edges[1::2])
    pieces = (" ".join(piece[0].replace(DROPPED, "").split()) for piece in _PIECE.finditer(text))
    words = " ".join(unicodedata.normalize("NFC", piece) for piece in pieces if piece)
    tables = (document.text[block.start : block.end] for block in blocks if block.kind == "table")
    table_words = sum(1 for table in tables for _ in _CELL_WORD.finditer(table))
    unread = tuple(given(document, "unread", Unread))
    return Prose(Document(words, document.id), starts, ends, blocks, seen.look_alikes, table_words, unread)


def _word_edges(text: str) -> NDArray[np.int64]:
    if DROPPED in text:
        return np.fromiter(chain.from_iterable(match.span() for match in _WORD.finditer(text)), np.int64)
    # Several times as fast. What is visible has no whitespace but ASCII's, and no control code.
    in_word = np.frombuffer(text.encode("ascii", "replace"), np.uint8) > ord(" ")
    return np.flatnonzero(np.diff(in_word, prepend=False, append=False))


def given(document: Document, name: str, kind: type[Part]) -> list[Part]:
    """A row of a file may have a field of the same name, which means something else."""
    parts = document.fields.get(name)
    return [part for part in parts if isinstance(part, kind)] if isinstance(parts, list | tuple) else []


def excerpt(document: Document, start: int, end: int) -> Document:
    """These characters of a document, with the `blocks` and `unread` that fall among them."""
    last = end + (end == len(document.text))
    blocks = [_within(block, start, end) for block in given(document, "blocks", Block)]
    unread = [part for part in given(document, "unread", Unread) if start <= part.char < last]
    fields = {
        "blocks": tuple(block for block in blocks if block.start < block.end),
        "unread": tuple(replace(part, char=part.char - start) for part in unread),
    }
    return Document(document.text[start:end], fields=fields)


def _within(block: Block, start: int, end: int) -> Block:
    return Block(max(block.start, start) - start, min(block.end, end) - start, block.kind)


def _in_original(blocks: list[Block], seen: Visible) -> list[Block]:
    edges = np.array([(block.start, block.end) for block in blocks], np.int64).reshape(-1, 2)
    starts, ends = seen.to_original(edges[:, 0], edges[:, 1])
    return list(map(Block, starts.tolist(), ends.tolist(), (block.kind for block in blocks)))


def _merged(blocks: list[Block]) -> tuple[Block, ...]:
    """In order and apart. A prompt stays one whatever shape it has, so the others are cut around it."""
    prompts = list(_apart(block for block in blocks if block.kind == "prompt"))
    ends, pieces = [prompt.end for prompt in prompts], []
    for block in (block for block in blocks if block.kind != "prompt"):
        inside = prompts[bisect_right(ends, block.start) : bisect_right(ends, block.end) + 1]
        edges = [block.start, *(edge for prompt in inside for edge in (prompt.start, prompt.end)), block.end]
        pieces += [Block(a, min(b, block.end), block.kind) for a, b in zip(edges[::2], edges[1::2], strict=True)]
    return tuple(_apart([*prompts, *pieces]))


def _apart(blocks: Iterable[Block]) -> Iterator[Block]:
    """In order, each without what an earlier or longer one covers."""
    done = 0
    for block in sorted(blocks, key=lambda block: (block.start, -block.end)):
        if block.end > max(done, block.start):
            yield Block(max(done, block.start), block.end, block.kind)
            done = block.end


def _outside(text: str, blocks: Iterable[Block], seen: Visible) -> Iterator[str]:
    done = 0
    for block in blocks:
        start, end = seen.from_original(block.start), seen.from_original(block.end)
        yield text[done:start] + " " * (end - start)
        done = end
    yield text[done:]
