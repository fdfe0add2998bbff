"""A text with its words and sentences, and the conversions between their positions."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Literal

from semeval_c.errors import DataError
from semeval_c.text.normalize import encodable, fold, normalize
from semeval_c.text.sentences import sentence_starts

Variant = Literal["raw", "normalized", "folded"]
Id = str | int | float
_GROUP_WORDS = 8


@dataclass(frozen=True)
class Document:
    """A text whose words are `text.split(" ")`.

    `label` is the index of the first machine word: 0 when all are, `n_words` when none is. Every
    conversion also takes that one-past-the-end position, in each unit.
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
        try:
            edges = [edge for span in self.spans for edge in span]
            whole = edges == [edge for span in self.fields["spans"] for edge in span]
        except (TypeError, ValueError, OverflowError):
            whole = False
        if not whole:
            raise DataError("spans must be a list of [start, end] word indexes")
        if any(a > b for a, b in pairwise([0, *edges, self.n_words])) or any(a == b for a, b in self.spans):
            raise DataError(f"spans must be in order, not empty, not overlapping, and within 0 to {self.n_words}")
        if self.label != (first := [*edges, self.n_words][0]):
            raise DataError(f"label {self.label} disagrees with spans, by which it is {first}")

    @classmethod
    def from_sentences(cls, sentences: Sequence[str], **others: Any) -> "Document":
        """A document that keeps these sentences instead of finding its own."""
        starts = accumulate((sentence.count(" ") + 1 for sentence in sentences[:-1]), initial=0)
        return cls(" ".join(sentences), given_sentence_starts=tuple(starts), **others)

    @cached_property
    def n_words(self) -> int:
        return self.text.count(" ") + 1

    @cached_property
    def words(self) -> list[str]:
        return self.text.split(" ")

    @cached_property
    def normalized(self) -> list[str]:
        return [normalize(word) for word in self.words]

    @cached_property
    def folded(self) -> list[str]:
        return list(map(fold, self.normalized))

    def variant(self, name: Variant) -> list[str]:
        """The words as a model reads them, at the same indexes in every variant."""
        words = self.words if name == "raw" else self.folded if name == "folded" else self.normalized
        return words if self.text.isascii() else [encodable(word) for word in words]

    def joined(self, name: Variant) -> tuple[str, list[int]]:
        """A variant as one string, with the character at which each boundary `0..n_words` falls.

        In all but the raw variant blank words take no room, so layout leaves no trace.
        """
        pieces = [f"{word} " if word or name == "raw" else "" for word in self.variant(name)]
        text = "".join(pieces)[:-1]
        return text, [min(char, len(text)) for char in accumulate(map(len, pieces), initial=0)]

    @property
    def gold(self) -> int:
        """The label, where one is required."""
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
        words = [False] * self.n_words
        for start, end in self.spans:
            words[start:end] = [True] * (end - start)
        return words

    @property
    def one_boundary(self) -> bool:
        """Whether `label` tells all: no human word follows a machine's."""
        return self.spans in ([], [(self.gold, self.n_words)])

    @property
    def all_human(self) -> bool:
        return self.gold == self.n_words

    @cached_property
    def group(self) -> str:
        """What texts that share a human source have in common."""
        given = self.fields.get("group")
        if given is not None and given != "":
            return str(given)
        return " ".join(self.text.split(" ", _GROUP_WORDS)[:_GROUP_WORDS])

    @cached_property
    def sentence_starts(self) -> tuple[int, ...]:
        return self.given_sentence_starts or sentence_starts(self.text)

    @property
    def n_sentences(self) -> int:
        return len(self.sentence_starts)

    @property
    def sentence_spans(self) -> list[tuple[int, int]]:
        """Each sentence's first word and the word after its last."""
        return list(pairwise((*self.sentence_starts, self.n_words)))

    def sentences(self, name: Variant) -> list[str]:
        text, chars = self.joined(name)
        return [text[chars[start] : chars[end]].removesuffix(" ") for start, end in self.sentence_spans]

    @cached_property
    def _word_chars(self) -> list[int]:
        return list(accumulate((len(word) + 1 for word in self.words[:-1]), initial=0))

    def word_to_char(self, word: int) -> int:
        return self._word_chars[word] if word < self.n_words else len(self.text)

    def char_to_word(self, char: int) -> int:
        """The word holding a character; a space belongs to the word before it.

        An empty last word starts at the text's end, so it shares that character position with `n_words`.
        """
        return bisect_right(self._word_chars, char) - 1 if char < len(self.text) else self.n_words

    def word_to_sentence(self, word: int) -> int:
        return bisect_right(self.sentence_starts, word) - 1 if word < self.n_words else self.n_sentences

    def sentence_to_word(self, sentence: int) -> int:
        return self.sentence_starts[sentence] if sentence < self.n_sentences else self.n_words

    def middle_word(self, sentence: int) -> int:
        """A sentence's middle word; the earlier one where there are two."""
        start, end = self.sentence_to_word(sentence), self.sentence_to_word(sentence + 1)
        return max(start, (start + end - 1) // 2)

    def rewritten(self, text: str, spans: Iterable[Sequence[int]]) -> "Document":
        """Another text with this one's id, fields and group. Its passages are cut to it, and joined where they meet."""
        n_words, kept = text.count(" ") + 1, list[list[int]]()
        for start, end in ((max(start, 0), min(end, n_words)) for start, end in spans):
            if start < end:
                kept.append([kept.pop()[0] if kept and kept[-1][1] == start else start, end])
        fields = {**self.fields, "group": self.group, "spans": kept}
        return Document(text, self.id, kept[0][0] if kept else n_words, fields)

    def up_to_second_switch(self) -> "Document":
        """The part that one boundary describes."""
        return self if self.one_boundary else self.rewritten(" ".join(self.words[: self.spans[0][1]]), self.spans)

    def with_label(self, label: int | None) -> "Document":
        fields = {name: value for name, value in self.fields.items() if name != "spans"}
        return replace(self, label=label, fields=fields)
