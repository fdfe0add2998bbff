"""Holds the sentences and number formats that the terminal and the pages share.

They are for a lecturer, so they use everyday words. The sentences on error rates are in `error_rates`.
"""

from collections import Counter
from collections.abc import Sequence

from semeval_c.text.counts import counted
from semeval_c.text.prose.extraction import Block

CAVEAT = "This is statistical evidence about a text. It is not proof of misconduct, and no verdict on a person."
# What to do next, for each verdict.
NEXT_STEPS = {
    "machine": "Read the marked passages yourself. Then ask the writer for drafts, notes or the file's version "
    "history, and let them talk you through those passages. Decide nothing on this result alone.",
    "none": "There is nothing to follow up. This does not show that a person wrote the text, so assess it as you "
    "usually would.",
    "undecided": "Count this result neither for nor against the writer. If you have doubts, ask for drafts or notes.",
}
SHARED_PASSAGE_NEXT_STEP = (
    "Read the shared passage, which is in grey. If you gave it to the writers, it says nothing about them. Either way, "
    "examine the texts again with the assignment's prompt, which gives each of them a verdict."
)
# The blocks that are prose, but that the writer does not claim.
_UNCLAIMED_BLOCKS = ("prompt", "quotation")
_BLOCK_NOUNS = {"references": "reference list", "code": "code block", "repeat": "repeated passage"}
# A whole class may share a passage, and a sentence with more names than this is not read.
_MAX_NAMED_TEXTS = 8


def percent(share: float) -> str:
    """Return a whole percentage, which is 0% or 100% only if the share is exactly that."""
    if 0 < share < 0.01:
        return "under 1%"
    if 0.99 < share < 1:
        return "over 99%"
    return f"{share:.0%}"


def describe_blocks(text: str, blocks: Sequence[Block]) -> str:
    """List what was set aside, such as "1 heading, 2 quotations (61 words)".

    What the writer did not claim may be much of a text, so its words are counted too.
    """
    descriptions = []
    for block_kind, count in Counter(block.kind for block in blocks).items():
        noun = _BLOCK_NOUNS.get(block_kind, block_kind)
        description = "the prompt" if block_kind == "prompt" else counted(count, noun)
        if block_kind in _UNCLAIMED_BLOCKS:
            description += f" ({counted(words_in(text, blocks, block_kind), 'word')})"
        descriptions.append(description)
    return ", ".join(descriptions)


def words_in(text: str, blocks: Sequence[Block], block_kind: str) -> int:
    """Count the words in the blocks of one kind."""
    return sum(len(text[block.start : block.end].split()) for block in blocks if block.kind == block_kind)


def shared_machine_passage(other_texts: Sequence[str]) -> str:
    """Say that a passage which these other texts hold too reads as a machine's, and how to settle what it is."""
    names = list(other_texts[:_MAX_NAMED_TEXTS]) or ["other texts"]
    if len(other_texts) > _MAX_NAMED_TEXTS:
        names.append(counted(len(other_texts) - _MAX_NAMED_TEXTS, "other text"))
    listed = names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
    return (
        f"A passage that is also in {listed} reads like a machine's writing. It may be the assignment's wording: "
        "to settle that, examine the texts again with the prompt given (--prompt)."
    )
