"""The words that a model reads of a document, and the way back from them to the document's own."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from semeval_c.text.document import Document
from semeval_c.text.prose import Prose, read_prose

Indexes = NDArray[np.int64]


@dataclass(frozen=True)
class View:
    """The document as it is, or else only its `prose`."""

    document: Document
    prose: Prose | None = None

    @classmethod
    def of(cls, document: Document, *, prose: bool) -> "View":
        """A model that did not learn on prose reads the text as it is, unless asked to leave some `blocks` out."""
        if not prose and "blocks" not in document.fields:
            return cls(document)
        found = read_prose(document)
        return cls(document, found if prose or found.blocks else None)

    @property
    def read(self) -> Document:
        return self.document if self.prose is None else self.prose.document

    @cached_property
    def _spaces(self) -> Indexes:
        code_points = np.frombuffer(self.document.text.encode("utf-32-le", "surrogatepass"), np.uint32)
        return np.flatnonzero(code_points == ord(" "))

    @cached_property
    def chars(self) -> tuple[Indexes, Indexes]:
        """Where each word that is read starts and ends in the document's text."""
        if self.prose is None:
            return np.append(0, self._spaces + 1), np.append(self._spaces, len(self.document.text))
        return (self.prose.starts, self.prose.ends) if self.read.text else (np.zeros(1, np.int64),) * 2

    @cached_property
    def words(self) -> Indexes:
        """For each boundary of what is read, the document's."""
        if self.prose is None:
            return np.arange(self.document.n_words + 1)
        return np.append(np.searchsorted(self._spaces, self.chars[0]), self.document.n_words)

    @cached_property
    def breaks(self) -> list[int]:
        """The words read that follow something which was left out."""
        blocks = self.prose.blocks if self.prose else ()
        return sorted(set(np.searchsorted(self.chars[0], [block.start for block in blocks]).tolist()))

    def labelled(self) -> Document:
        """What is read, with the document's passages, fields and group."""
        if self.prose is None:
            return self.document
        edges = np.searchsorted(self.words, np.array(self.document.spans, np.int64).reshape(-1, 2))
        return self.document.rewritten(self.read.text, edges.tolist())
