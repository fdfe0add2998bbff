"""Subword tokens aligned to words by character offsets, and windows that cover any length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.text.document import Document, Variant

# Typed in a text, `<mask>` and its like are ordinary characters.
PLAIN_TEXT: dict[str, Any] = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}
SHAPES = 6


@dataclass(frozen=True)
class Tokens:
    """`cuts[k]` tokens come before word boundary `k`, and token `t` ends at character `ends[t]` of `text`."""

    ids: NDArray[np.int64]
    cuts: NDArray[np.int64]
    ends: NDArray[np.int64]
    text: str

    def shapes(self) -> NDArray[np.int64]:
        """What an uncased tokenizer hides of each token: its capitals, and whether a space comes before it."""
        chars = np.frombuffer(f"{self.text} ".encode("utf-32-le"), "<U1")
        starts = np.append(0, self.ends)[:-1]
        capitals = np.append(0, np.char.isupper(chars).cumsum())
        spaced = (chars[starts] == " ") & (starts < self.ends)
        return 2 * np.minimum(capitals[self.ends] - capitals[starts], 2) + spaced


def plain_tokenizer(description: str) -> Any:
    """A `tokenizers.Tokenizer`, from its JSON, that reads as `PLAIN_TEXT` says."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_str(description)
    tokenizer.no_padding()
    tokenizer.no_truncation()
    tokenizer.encode_special_tokens = True
    return tokenizer


def tokenize(tokenizer: Any, documents: Sequence[Document], variant: Variant) -> list[Tokens]:
    """`tokenizer` is a plain one."""
    joined, results = [document.joined(variant) for document in documents], []
    encoded = tokenizer.encode_batch([text for text, _ in joined], add_special_tokens=False)
    for (text, chars), encoding in zip(joined, encoded, strict=True):
        ends = np.maximum.accumulate(np.array([end for _, end in encoding.offsets], np.int64))
        cuts = np.searchsorted(ends, chars, side="right")
        cuts[0] = 0
        results.append(Tokens(np.array(encoding.ids, np.int64), cuts, ends, text))
    return results


def special_tokens(tokenizer: Any) -> tuple[list[int], list[int]]:
    """The ids that an encoder expects before and after a text."""
    encoded = tokenizer("a", return_special_tokens_mask=True)
    ids, special = encoded["input_ids"], encoded["special_tokens_mask"]
    return ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]


@dataclass(frozen=True)
class Window:
    """`tokens` are read together, and the `kept` part of them, counted within the window, is used."""

    tokens: slice
    kept: slice


def windows(length: int, size: int, before: int, after: int) -> Iterator[Window]:
    """Windows whose kept parts partition `length` tokens, with that much context round each part."""
    done = 0
    while done < length:
        start = max(done - before, 0)
        end = min(start + size, length)
        last = end if end == length else end - after
        yield Window(slice(start, end), slice(done - start, last - start))
        done = last


def token_windows(length: int, size: int) -> Iterator[Window]:
    """Those in which an encoder reads a text."""
    return windows(length, size, size // 8, size // 8)
