"""Splits a text into sentences, by rules: final punctuation or a blank line, unless an abbreviation comes before.

Splits fall only between the words of `text.split(" ")`, so that sentences always agree with word labels. That is why
no library's splitter is used. `Document.sentence_starts` calls this file.
"""

import re

_ABBREVIATIONS = r"Mr Mrs Ms Dr Prof St al cf vs pp resp approx [Ff]igs [Ff]ig [Ee]qn [Ee]q [Ss]ec Tab"
# A full stop after any of these does not end a sentence.
_BEFORE_INNER_STOP = [
    *(rf"\b{word}" for word in _ABBREVIATIONS.split()),
    r"\b[A-Za-z]\.[A-Za-z]",  # e.g., i.e., U.S.
    r"(?<![^\s.(])[A-HJ-Z]",  # an initial
    r"(?<![^\n])\d",  # a list's number, opening a line
    r"[.:] \d",  # a list's number, opening a sentence
]
_NOT_ABBREVIATION = "".join(rf"(?<!{before}\.)" for before in _BEFORE_INNER_STOP)

# A match runs to the start of the next word that holds anything, so blank words stay with the sentence
# before them. Its tail always matches, which keeps the search linear on any input.
_FINAL_WORD = re.compile(
    rf"""[.!?…。！？\n]
    (?: (?<!\n) (?=["'”’»)\]*]*(?:\s|\Z)) {_NOT_ABBREVIATION}   # end punctuation, closers, whitespace
      | (?<=[a-z).][.!?]) (?=[A-Z][a-z]) {_NOT_ABBREVIATION}    # the next sentence follows with no space
      | (?:(?<=\S\n)|(?<=\S\r\n)) (?=\r?\n)                     # a blank line, as after a heading
    ) [^ ]* (?:\s*[ ])?""",
    re.VERBOSE,
)


def sentence_starts(text: str) -> tuple[int, ...]:
    """Return the index in `text.split(" ")` of each sentence's first word."""
    starts = [0]
    sentence_char = 0
    last_char = len(text.rstrip())
    for match in _FINAL_WORD.finditer(text):
        if match.end() < last_char:
            starts.append(starts[-1] + text.count(" ", sentence_char, match.end()))
            sentence_char = match.end()
    return tuple(starts)
