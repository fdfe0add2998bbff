"""Defines `View`: the words that a model reads of a document, and the way back from them to the document's own.

A model that was trained on prose reads only the prose, as `form.py` normalizes it. Any other reads every word.
`decode` works on the words that were read, and uses the view to place its answer in the whole document.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from semeval_c.text.document import Document
from semeval_c.text.prose.extraction import Prose, read_prose
from semeval_c.text.prose.form import fold_form

Indexes = NDArray[np.int64]


@dataclass(frozen=True)
class View:
    """A document, and the `prose` that a model reads in its place. With no `prose`, the model reads it all."""

    document: Document
    prose: Prose | None = None

    @classmethod
    def of(cls, document: Document, *, prose: bool) -> "View":
        """Return a model's view of a document. `prose` says whether the model was trained on prose.

        One that was not still gets only the prose of a document that is being examined and has blocks to leave out.
        """
        if prose:
            return cls(document, fold_form(read_prose(document)))
        if "blocks" not in document.fields:
            return cls(document)
        extracted = read_prose(document)
        return cls(document, extracted if extracted.blocks else None)

    @property
    def read(self) -> Document:
        """The text that the model reads."""
        return self.document if self.prose is None else self.prose.document

    @cached_property
    def _space_chars(self) -> Indexes:
        """The offset of each space in the document's text."""
        code_points = np.frombuffer(self.document.text.encode("utf-32-le", "surrogatepass"), np.uint32)
        return np.flatnonzero(code_points == ord(" "))

    @cached_property
    def char_ranges(self) -> tuple[Indexes, Indexes]:
        """Two arrays of shape (words read,): the characters of the document at which each word starts and ends."""
        if self.prose is None:
            return np.append(0, self._space_chars + 1), np.append(self._space_chars, len(self.document.text))
        if not self.read.text:
            # An empty text still has one word, which is empty.
            return np.zeros(1, np.int64), np.zeros(1, np.int64)
        return self.prose.starts, self.prose.ends

    @cached_property
    def words(self) -> Indexes:
        """The document's word boundary for each boundary of what is read, with shape (words read + 1,)."""
        if self.prose is None:
            return np.arange(self.document.n_words + 1)
        return np.append(np.searchsorted(self._space_chars, self.char_ranges[0]), self.document.n_words)

    @cached_property
    def word_ends(self) -> Indexes:
        """The document's word boundary after each word that is read, with shape (words read,).

        It is more than one past the word's start where two words were read as one, such as "end ." as "end.".
        """
        if self.prose is None:
            return self.words[1:]
        return np.searchsorted(self._space_chars, self.char_ranges[1]) + 1

    @cached_property
    def words_after_blocks(self) -> list[int]:
        """The indexes of the words read that come right after a block, in order."""
        blocks = self.prose.blocks if self.prose else ()
        return sorted(set(np.searchsorted(self.char_ranges[0], [block.start for block in blocks]).tolist()))

    def labelled(self) -> Document:
        """Return what is read as a text to train on, with the document's machine spans, fields and group."""
        if self.prose is None:
            return self.document
        spans = np.searchsorted(self.words, np.array(self.document.spans, np.int64).reshape(-1, 2))
        return self.document.rewritten(self.read.text, spans.tolist())
