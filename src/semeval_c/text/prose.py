"""The prose of a text: the words that a reader sees, without headings, references, code, tables or markup."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from semeval_c.text.blocks import Block, find_blocks
from semeval_c.text.document import Document
from semeval_c.text.markup import DROPPED, Lines, without_markup
from semeval_c.text.visible import Visible, visible

__all__ = ["Block", "Prose", "read_prose"]

_WORD = re.compile(rf"[^\s{DROPPED}](?:[^\s]*[^\s{DROPPED}])?")
# Splitting a long text at once would make an object of each of its words.
_PIECE = re.compile(r".{1,65536}\S*", re.DOTALL)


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


def read_prose(document: Document) -> Prose:
    """Blocks are found in the text, and a reader that knows more of them gives them as the field `blocks`."""
    seen = visible(document.text)
    lines = Lines(seen.text)
    blocks = tuple(_merged([*_given(document), *_in_original(list(find_blocks(lines)), seen)]))
    text = "".join(_outside(without_markup(lines), blocks, seen))
    edges = np.fromiter(chain.from_iterable(match.span() for match in _WORD.finditer(text)), np.int64)
    starts, ends = seen.to_original(edges[::2], edges[1::2])
    pieces = (" ".join(piece[0].replace(DROPPED, "").split()) for piece in _PIECE.finditer(text))
    words = " ".join(unicodedata.normalize("NFC", piece) for piece in pieces if piece)
    return Prose(Document(words, document.id), starts, ends, blocks, seen.look_alikes)


def _given(document: Document) -> list[Block]:
    """A row of a file may have a field of the same name, which means something else."""
    given = document.fields.get("blocks")
    blocks = [block for block in given if isinstance(block, Block)] if isinstance(given, list | tuple) else []
    return [Block(max(block.start, 0), min(block.end, len(document.text)), block.kind) for block in blocks]


def _in_original(blocks: list[Block], seen: Visible) -> list[Block]:
    edges = np.array([(block.start, block.end) for block in blocks], np.int64).reshape(-1, 2)
    starts, ends = seen.to_original(edges[:, 0], edges[:, 1])
    return list(map(Block, starts.tolist(), ends.tolist(), (block.kind for block in blocks)))


def _merged(blocks: Iterable[Block]) -> Iterator[Block]:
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
