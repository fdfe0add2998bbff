"""Defines `Document`, the labelled text that every reader produces and every model takes.

As in SemEval-2024 Task 8 C, the words are `text.split(" ")`, and a label is a word index. A document converts
positions between characters, words and sentences, and gives its words in three variants that share their indexes:

- `raw`: as they were written.
- `normalized`: in NFKC, with ASCII quote marks, and without homoglyphs or zero-width characters.
- `folded`: normalized, and with all dashes spelled alike.
"""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Literal

from semeval_c.errors import DataError
from semeval_c.text.homoglyphs import undisguise
from semeval_c.text.normalize import encodable, fold, normalize
from semeval_c.text.sentences import sentence_starts

Variant = Literal["raw", "normalized", "folded"]
Id = str | int | float
# Texts with no `group` field are taken to share a source if they open with this many of the same words. Fewer would
# join unrelated texts, and more would part two texts whose shared human opening is short.
_GROUP_WORDS = 8


@dataclass(frozen=True)
class Document:
    """A text whose words are `text.split(" ")`, with its label if that is known.

    `label` is the index of the first machine word: 0 when all are, `n_words` when none is. Every conversion of
    positions also accepts that one-past-the-end position, in its own unit.

    `fields` holds the other keys of the text's row, such as `spans` and `group`. `given_sentence_starts` holds the
    word index at which each sentence starts, where a data set comes split into sentences.
    """

    text: str
    id: Id | None = None
    label: int | None = None
    fields: Mapping[str, Any] = field(default_factory=dict, hash=False)
    given_sentence_starts: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.text, str):
            raise DataError(f"a text must be a string, not {type(self.text).__name__}")
        if self.label is not None and not 0 <= self.label <= self.n_words:
            raise DataError(f"label {self.label} is outside the text, which allows 0 to {self.n_words}")
        if self.label is not None and self.fields.get("spans") is not None:
            self._check_spans()

    def _check_spans(self) -> None:
        """Raise a `DataError` unless the `spans` field holds valid word ranges that agree with the label."""
        try:
            edges = [edge for span in self.spans for edge in span]
            # `spans` casts each edge to int, so an edge such as 2.5 no longer equals what was given.
            are_integers = edges == [edge for span in self.fields["spans"] for edge in span]
        except (TypeError, ValueError, OverflowError):
            are_integers = False
        if not are_integers:
            raise DataError("spans must be a list of [start, end] word indexes")
        are_in_order = all(earlier <= later for earlier, later in pairwise([0, *edges, self.n_words]))
        if not are_in_order or any(start == end for start, end in self.spans):
            raise DataError(f"spans must be in order, not empty, not overlapping, and within 0 to {self.n_words}")
        first_machine_word = edges[0] if edges else self.n_words
        if self.label != first_machine_word:
            raise DataError(f"label {self.label} disagrees with spans, by which it is {first_machine_word}")

    @classmethod
    def from_sentences(cls, sentences: Sequence[str], **others: Any) -> "Document":
        """Join sentences into a document that keeps this split, instead of running the sentence splitter."""
        starts = accumulate((sentence.count(" ") + 1 for sentence in sentences[:-1]), initial=0)
        return cls(" ".join(sentences), given_sentence_starts=tuple(starts), **others)

    @cached_property
    def n_words(self) -> int:
        return self.text.count(" ") + 1

    @cached_property
    def words(self) -> list[str]:
        return self.text.split(" ")

    @property
    def undisguised(self) -> "Document":
        """This document without homoglyphs or zero-width characters, for a model that reads the `raw` variant.

        Nothing else changes, and the words keep their indexes.
        """
        text = undisguise(self.text)
        return self if text == self.text else replace(self, text=text)

    @cached_property
    def normalized(self) -> list[str]:
        return [normalize(word) for word in self.undisguised.words]

    @cached_property
    def folded(self) -> list[str]:
        return list(map(fold, self.normalized))

    def variant(self, name: Variant) -> list[str]:
        """Return the words as a model reads them. They have the same indexes in every variant."""
        if name == "raw":
            words = self.words
        elif name == "folded":
            words = self.folded
        else:
            words = self.normalized
        return words if self.text.isascii() else [encodable(word) for word in words]

    def joined(self, name: Variant) -> tuple[str, list[int]]:
        """Return a variant as one string, and the character offset in it of each word's start and of the end.

        In all but the raw variant, blank words take no room, so that layout leaves no trace.
        """
        spaced_words = [f"{word} " if word or name == "raw" else "" for word in self.variant(name)]
        text = "".join(spaced_words)[:-1]
        return text, [min(char, len(text)) for char in accumulate(map(len, spaced_words), initial=0)]

    @property
    def gold(self) -> int:
        """The gold label. It raises a `DataError` if the text has none."""
        if self.label is None:
            raise DataError(f"text {self.id!r} has no label")
        return self.label

    @property
    def spans(self) -> list[tuple[int, int]]:
        """The machine passages, each as its first word and the word after its last."""
        if self.fields.get("spans") is None:
            return [] if self.all_human else [(self.gold, self.n_words)]
        return [(int(start), int(end)) for start, end in self.fields["spans"]]

    @property
    def machine_words(self) -> list[bool]:
        """For each word, whether a machine wrote it."""
        is_machine = [False] * self.n_words
        for start, end in self.spans:
            is_machine[start:end] = [True] * (end - start)
        return is_machine

    @property
    def has_one_boundary(self) -> bool:
        """Whether `label` alone describes the text, because no human word follows a machine's."""
        return self.spans in ([], [(self.gold, self.n_words)])

    @property
    def all_human(self) -> bool:
        return self.gold == self.n_words

    @cached_property
    def group(self) -> str:
        """A key shared by texts with the same human source, which must all go into the same split."""
        given = self.fields.get("group")
        if given is not None and given != "":
            return str(given)
        return " ".join(self.text.split(" ", _GROUP_WORDS)[:_GROUP_WORDS])

    @cached_property
    def sentence_starts(self) -> tuple[int, ...]:
        """The index of each sentence's first word."""
        return self.given_sentence_starts or sentence_starts(self.text)

    @property
    def n_sentences(self) -> int:
        return len(self.sentence_starts)

    @property
    def sentence_spans(self) -> list[tuple[int, int]]:
        """Each sentence's first word and the word after its last."""
        return list(pairwise((*self.sentence_starts, self.n_words)))

    def sentences(self, name: Variant) -> list[str]:
        """Return the text of each sentence, in this variant."""
        text, chars = self.joined(name)
        return [text[chars[start] : chars[end]].removesuffix(" ") for start, end in self.sentence_spans]

    @cached_property
    def _word_start_chars(self) -> list[int]:
        return list(accumulate((len(word) + 1 for word in self.words[:-1]), initial=0))

    def word_to_char(self, word: int) -> int:
        """Return the offset of a word's first character."""
        return self._word_start_chars[word] if word < self.n_words else len(self.text)

    def char_to_word(self, char: int) -> int:
        """Return the index of the word that holds a character. A space belongs to the word before it.

        An empty last word starts at the text's end, so it shares that character position with `n_words`.
        """
        return bisect_right(self._word_start_chars, char) - 1 if char < len(self.text) else self.n_words

    def word_to_sentence(self, word: int) -> int:
        """Return the index of the sentence that holds a word."""
        return bisect_right(self.sentence_starts, word) - 1 if word < self.n_words else self.n_sentences

    def sentence_to_word(self, sentence: int) -> int:
        """Return the index of a sentence's first word."""
        return self.sentence_starts[sentence] if sentence < self.n_sentences else self.n_words

    def middle_word(self, sentence: int) -> int:
        """Return the index of a sentence's middle word, or of the earlier one where there are two."""
        start, end = self.sentence_to_word(sentence), self.sentence_to_word(sentence + 1)
        return max(start, (start + end - 1) // 2)

    def rewritten(self, text: str, spans: Iterable[Sequence[int]]) -> "Document":
        """Return a document with another text and machine spans, but this one's id, fields and group.

        The spans are word ranges of the new text. They are clipped to it, and merged where they touch.
        """
        n_words = text.count(" ") + 1
        merged: list[list[int]] = []
        for given_start, given_end in spans:
            start, end = max(given_start, 0), min(given_end, n_words)
            if start >= end:
                continue
            if merged and merged[-1][1] == start:
                merged[-1][1] = end
            else:
                merged.append([start, end])
        label = merged[0][0] if merged else n_words
        return Document(text, self.id, label, {**self.fields, "group": self.group, "spans": merged})

    def up_to_second_switch(self) -> "Document":
        """Return the document cut at the end of its first machine span, so that one boundary describes it."""
        if self.has_one_boundary:
            return self
        first_span_end = self.spans[0][1]
        return self.rewritten(" ".join(self.words[:first_span_end]), self.spans)

    def with_label(self, label: int | None) -> "Document":
        """Return a copy with another label, and without the `spans` that went with the old one."""
        fields = {name: value for name, value in self.fields.items() if name != "spans"}
        return replace(self, label=label, fields=fields)
