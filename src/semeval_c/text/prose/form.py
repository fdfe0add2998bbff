"""Undoes the changes of form that would otherwise decide a verdict, before a model reads the prose.

This is input normalization. Citation marks are dropped, spaces before punctuation are closed up, Title Case becomes
sentence case, and repeated sentences are set aside. Each step acts only where its form is a habit of the text, so an
ordinary text with a citation, a stray space or a title is read as it is. `view.py` calls `fold_form` on the result of
`read_prose`, and every word that remains keeps its range of characters in the original document.
"""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from semeval_c.text.document import Document
from semeval_c.text.prose.blocks import Block
from semeval_c.text.prose.extraction import Prose, single_spaced, word_edges
from semeval_c.text.prose.repeats import repeated_sentences
from semeval_c.text.truecase import truecase
from semeval_c.text.visible import Offsets

# A form that occurs this often is a habit of the text. Once or twice is a slip, and a trace of its writer.
_MIN_OCCURRENCES = 3

# What chat programs leave where they cited a source. No writer types these, so they are always dropped.
_CHAT_MARK = r"""(?:
    :?contentReference\[oaicite:\d+\](?:\{index=\d+\})?
  | \[oaicite:\d+\] | \[oai_citation:[^\[\]]{0,200}\]
  | \ue200[^\ue200\ue201]{0,200}\ue201 | (?:file)?cite(?:turn\d+[a-z]+\d+)+
  | 【[^【】]{0,80}[†\d][^【】]{0,80}】
  | \[(?:cite_start|cite_end|(?:cite|citation|web|source|attached_file):[ ]?[\d,\ ]{1,40})\]
)"""
# Every such mark holds one of these, which are far quicker to search for.
_HINTS_OF_CHAT_MARK = ("oaicite", "[oai_", "citeturn", "[cit", "\ue200", "【", "[web:", "[source:", "[attached_file:")
# [3], [3, 4], [3-5] and a footnote's raised number after punctuation.
_NUMBERED_MARK = r"(?:\[\d{1,3}(?:[ ]?[,;–-][ ]?\d{1,3}){0,20}\]|(?<=[.,;!?\"”])[¹²³⁰⁴-⁹]++)"
_NUMBERED_MARK_AT_SENTENCE_END = re.compile(rf"[.!?][\"'”’)]?[ ]?{_NUMBERED_MARK}|{_NUMBERED_MARK}(?:[ ]?[.!?]|\Z)")

# A mark that stands alone, and is not a dot of a spaced ellipsis.
_DETACHED_PUNCTUATION = re.compile(r" [.,;:!?](?<!\. .)[\"'”’)]*(?: (?!\.)|\Z)")
# A text that has those is often tokenized throughout, as in "it 's ( not ) 5 %".
_TOKENIZER_SPACE = re.compile(r" (?=[.,;:!?%)\]]|(?:n['’]t|['’](?:s|re|ve|ll|d|m))\b)|(?<=[(\[]) ")


def fold_form(prose: Prose) -> Prose:
    """Return the prose as a model should read it. An ordinary text comes back unchanged."""
    prose = _without_citation_marks(prose)
    text = prose.document.text
    if len(_DETACHED_PUNCTUATION.findall(text)) >= _MIN_OCCURRENCES:
        prose = _without_matches(prose, _TOKENIZER_SPACE)
    truecased = truecase(prose.document.text)
    if truecased != prose.document.text:
        prose = _with_words(prose, truecased, prose.starts, prose.ends)
    return _without_repeats(prose)


def _without_citation_marks(prose: Prose) -> Prose:
    if any(hint in prose.document.text for hint in _HINTS_OF_CHAT_MARK):
        prose = _without_matches(prose, _marks_with_space(_CHAT_MARK))
    text = prose.document.text
    may_have_marks = "[" in text or not text.isascii()
    if may_have_marks and len(_NUMBERED_MARK_AT_SENTENCE_END.findall(text)) >= _MIN_OCCURRENCES:
        prose = _without_matches(prose, _marks_with_space(_NUMBERED_MARK))
    return prose


def _marks_with_space(mark: str) -> re.Pattern[str]:
    """Return a pattern for a row of marks, with the space before it unless that is all that parts two words."""
    marks = rf"{mark}(?:,?[ ]?{mark}){{0,50}}+"
    return re.compile(rf"[ ]{marks}(?!\w)|{marks}", re.VERBOSE)


def _without_matches(prose: Prose, pattern: re.Pattern[str]) -> Prose:
    """Delete a pattern's matches from the prose. Two words become one where the space between them is deleted."""
    text = prose.document.text
    deleted = np.array([match.span() for match in pattern.finditer(text)], np.int64).reshape(-1, 2)
    if not len(deleted):
        return prose
    remaining = pattern.sub("", text)
    # The number of characters deleted by the first 0, 1, 2... matches, and where in `remaining` each match stood.
    n_deleted = np.append(0, np.cumsum(deleted[:, 1] - deleted[:, 0]))
    gaps = deleted[:, 1] - n_deleted[1:]
    old_word_starts = word_edges(text)[::2]

    def old_word(chars: Offsets) -> Offsets:
        old_chars = chars + n_deleted[np.searchsorted(gaps, chars, "right")]
        return np.searchsorted(old_word_starts, old_chars, "right") - 1

    edges = word_edges(remaining)
    first_words, last_words = old_word(edges[::2]), old_word(edges[1::2] - 1)
    starts, ends = prose.starts[first_words], prose.ends[last_words]
    # A word that was joined across a block ends before it, so that words and blocks never overlap.
    block_starts = np.array([*(block.start for block in prose.blocks), np.iinfo(np.int64).max])
    ends = np.where(block_starts[np.searchsorted(block_starts, starts)] < ends, prose.ends[first_words], ends)
    return _with_words(prose, single_spaced(remaining), starts, ends)


def _without_repeats(prose: Prose) -> Prose:
    """Set aside the sentences that already occurred, as blocks of the kind "repeat"."""
    ranges = repeated_sentences(prose.document.text)
    if not ranges:
        return prose
    blocks = list(prose.blocks)
    words_after_blocks = np.unique(np.searchsorted(prose.starts, [block.start for block in blocks]))
    is_kept = np.ones(len(prose.starts), bool)
    for start, end in ranges:
        is_kept[start:end] = False
        # A repeat that runs on past a heading or the like is two blocks, as blocks never overlap.
        low, high = np.searchsorted(words_after_blocks, [start + 1, end])
        for first, stop in pairwise([start, *words_after_blocks[low:high], end]):
            blocks.append(Block(int(prose.starts[first]), int(prose.ends[stop - 1]), "repeat"))

    text = prose.document.text
    word_chars = np.append(word_edges(text)[::2], len(text))
    kept_ranges = np.flatnonzero(np.diff(is_kept, prepend=False, append=False)).reshape(-1, 2)
    kept_text = "".join(text[start:end] for start, end in word_chars[kept_ranges].tolist()).rstrip(" ")
    prose = replace(prose, blocks=tuple(sorted(blocks, key=lambda block: block.start)))
    return _with_words(prose, kept_text, prose.starts[is_kept], prose.ends[is_kept])


def _with_words(prose: Prose, text: str, starts: Offsets, ends: Offsets) -> Prose:
    return replace(prose, document=Document(text, prose.document.id), starts=starts, ends=ends)
