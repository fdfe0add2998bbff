"""Sets aside the words that a writer hands in without claiming them: the assignment's prompt, and marked quotations.

They are added to the document's `blocks`. `read_prose` then leaves them out of what the model reads, unless the
quotations are so much of the text that they could hide it (see `hidden.py`). Only `examining/` does this: `predict` and
training read prompts and quotations like any other prose.
"""

from collections.abc import Sequence
from dataclasses import replace

from semeval_c.text.document import Document
from semeval_c.text.prose.blocks import Block
from semeval_c.text.prose.extraction import parts_from_reader
from semeval_c.text.prose.prompts import Prompt, find_prompts
from semeval_c.text.prose.quotations import find_quotations


def set_aside(document: Document, prompts: Sequence[Prompt] = ()) -> Document:
    """Return the same text, with its prompts and quotations added to the `blocks` that its reader gave."""
    text = document.text
    marked = parts_from_reader(document, "blocks", Block)
    blocks = (*marked, *find_prompts(text, prompts), *find_quotations(text, marked))
    return replace(document, fields={**document.fields, "blocks": blocks})
