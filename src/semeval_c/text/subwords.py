"""Tokenizes documents into subwords that are aligned to their words.

A text is tokenized once, whole, and the tokenizer's character offsets tell which tokens belong to which word.
`backbones/runner.py` then has a backbone read the tokens in overlapping windows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.text.document import Document, Variant

# Arguments for a transformers tokenizer, under which `<mask>` and its like, typed in a text, are ordinary characters.
PLAIN_TEXT: dict[str, Any] = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
# The number of values that `Tokens.shapes` gives: no, one or more capitals, each with or without a space before.
N_TOKEN_SHAPES = 6


@dataclass(frozen=True)
class Tokens:
    """The subword tokens of one text, with their alignment to its words and characters.

    ids: (tokens,) vocabulary ids, without special tokens.
    word_offsets: (words + 1,) the number of tokens before each word boundary.
    ends: (tokens,) the character offset in `text` at which each token ends.
    text: the variant of the document that was tokenized.
    """

    ids: NDArray[np.int64]
    word_offsets: NDArray[np.int64]
    ends: NDArray[np.int64]
    text: str

    def shapes(self) -> NDArray[np.int64]:
        """Return what an uncased tokenizer hides of each token: its capitals, and whether a space comes before it.

        The result has shape (tokens,), and values from 0 to `N_TOKEN_SHAPES` - 1.
        """
        chars = np.frombuffer(f"{self.text} ".encode("utf-32-le"), "<U1")
        starts = np.append(0, self.ends)[:-1]
        capitals_before = np.append(0, np.char.isupper(chars).cumsum())
        capitals = capitals_before[self.ends] - capitals_before[starts]
        follows_space = (chars[starts] == " ") & (starts < self.ends)
        return 2 * np.minimum(capitals, 2) + follows_space


def plain_tokenizer(description: str) -> Any:
    """Build a `tokenizers.Tokenizer` from its JSON, with no padding, truncation or matching of special tokens."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(description)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return tokenizer


def tokenize(tokenizer: Any, documents: Sequence[Document], variant: Variant) -> list[Tokens]:
    """Tokenize a variant of each document, with a tokenizer from `plain_tokenizer`.

    Homoglyphs and zero-width characters are undone in every variant, the raw one too.
    """
    joined = [(document.undisguised if variant == "raw" else document).joined(variant) for document in documents]
    encoded = tokenizer.encode_batch([text for text, _ in joined], add_special_tokens=False)
    results = []
    for (text, boundary_chars), encoding in zip(joined, encoded, strict=True):
        # The search below needs ends that never go back, which not every tokenizer's offsets promise.
        ends = np.maximum.accumulate(np.array([end for _, end in encoding.offsets], np.int64))
        word_offsets = np.searchsorted(ends, boundary_chars, side="right")
        word_offsets[0] = 0
        results.append(Tokens(np.array(encoding.ids, np.int64), word_offsets, ends, text))
    return results


def tokenize_words(tokenizer: Any, document: Document, variant: Variant) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Tokenize each word alone, with a tokenizer from `plain_tokenizer`.

    Returns the token ids, (tokens,), and the word offsets, (words + 1,): the number of tokens before each boundary.
    """
    encodings = tokenizer.encode_batch(document.variant(variant), add_special_tokens=False)
    word_ids = [encoding.ids for encoding in encodings]
    return np.fromiter(chain.from_iterable(word_ids), np.int64), np.cumsum([0, *map(len, word_ids)])


def special_tokens(tokenizer: Any) -> tuple[list[int], list[int]]:
    """Return the ids that a transformers tokenizer puts before a text, and those that it puts after."""
    encoded = tokenizer("a", return_special_tokens_mask=True)
    ids = encoded["input_ids"]
    ordinary = [index for index, is_special in enumerate(encoded["special_tokens_mask"]) if not is_special]
    return ids[: ordinary[0]], ids[ordinary[-1] + 1 :]
