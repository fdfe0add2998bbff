"""What a writer hands in without claiming it: the assignment's prompt, and marked quotations."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from semeval_c.text.document import Document
from semeval_c.text.prompts import Prompt, find_prompts
from semeval_c.text.prose import Block, given, read_prose
from semeval_c.text.quotations import find_quotations


def set_aside(document: Document, prompts: Sequence[Prompt] = ()) -> Document:
    """The same text, with these among its `blocks`. Only the examining of documents asks for it.

    Quotations that are half of the prose or more are judged after all, or marks around an essay would hide it.
    """
    text = document.text
    blocks = [*given(document, "blocks", Block), *find_prompts(text, prompts), *find_quotations(text)]
    others = _with(document, [block for block in blocks if block.kind != "quotation"])
    if not (quotations := [block for block in blocks if block.kind == "quotation"]):
        return others
    words = read_prose(others).starts
    quoted = np.zeros(len(words), bool)
    for block in quotations:
        quoted[slice(*np.searchsorted(words, [block.start, block.end]))] = True
    return others if 2 * quoted.sum() >= len(words) else _with(document, blocks)


def _with(document: Document, blocks: list[Block]) -> Document:
    return replace(document, fields={**document.fields, "blocks": tuple(blocks)})
