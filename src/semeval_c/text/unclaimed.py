"""Sets aside the words that a writer hands in without claiming them: the assignment's prompt, and marked quotations.

They are added to the document's `blocks`, which `prose.read_prose` leaves out of what the model reads. Only
`examining/` does this. `predict` and training read prompts and quotations like any other prose.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from semeval_c.text.document import Document
from semeval_c.text.prompts import Prompt, find_prompts
from semeval_c.text.prose import Block, given, read_prose
from semeval_c.text.quotations import find_quotations


def set_aside(document: Document, prompts: Sequence[Prompt] = ()) -> Document:
    """Returns the same text, with its prompts and quotations among its `blocks`.

    If quotations are half of the prose or more, they are judged after all. Otherwise quotation marks round a whole
    essay would hide it.
    """
    text = document.text
    blocks = [*given(document, "blocks", Block), *find_prompts(text, prompts), *find_quotations(text)]
    quotations = [block for block in blocks if block.kind == "quotation"]
    quotations_judged = _with_blocks(document, [block for block in blocks if block.kind != "quotation"])
    if not quotations:
        return quotations_judged
    is_quoted = words_in_blocks(read_prose(quotations_judged).starts, quotations)
    if 2 * is_quoted.sum() >= len(is_quoted):
        return quotations_judged
    return _with_blocks(document, blocks)


def words_in_blocks(start_chars: np.ndarray, blocks: Sequence[Block]) -> np.ndarray:
    """Returns whether each word starts inside one of the blocks. `start_chars` is sorted, with shape (words,)."""
    inside = np.zeros(len(start_chars), bool)
    for block in blocks:
        start_word, end_word = np.searchsorted(start_chars, [block.start, block.end])
        inside[start_word:end_word] = True
    return inside


def _with_blocks(document: Document, blocks: list[Block]) -> Document:
    return replace(document, fields={**document.fields, "blocks": tuple(blocks)})
