"""What a writer hands in without claiming it: the assignment's prompt, and marked quotations."""

from collections.abc import Sequence
from dataclasses import replace

from semeval_c.text.document import Document
from semeval_c.text.prompts import Prompt, find_prompts
from semeval_c.text.prose import Block, given


def set_aside(document: Document, prompts: Sequence[Prompt] = ()) -> Document:
    """The same text, with these among its `blocks`. Only the examining of documents asks for it."""
    blocks = (*given(document, "blocks", Block), *find_prompts(document.text, prompts))
    return replace(document, fields={**document.fields, "blocks": blocks})
