"""Subword tokens aligned to words by character offsets, and windows that cover any length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from semeval_c.text.document import Document, Variant

# Typed in a text, `<mask>` and its like are ordinary characters.
PLAIN_TEXT: dict[str, Any] = {"add_special_tokens": False, "split_special_tokens": True, "verbose": False}


@dataclass(frozen=True)
class Tokens:
    """`cuts[k]` tokens come before word boundary `k`, and token `t` ends at character `ends[t]`."""

    ids: NDArray[np.int64]
    cuts: NDArray[np.int64]
    ends: NDArray[np.int64]


def tokenize(tokenizer: Any, documents: Sequence[Document], variant: Variant) -> list[Tokens]:
    if not documents:
        return []
    joined = [document.joined(variant) for document in documents]
    encoded = tokenizer([text for text, _ in joined], return_offsets_mapping=True, **PLAIN_TEXT)
    results = []
    for (_, chars), ids, offsets in zip(joined, encoded["input_ids"], encoded["offset_mapping"], strict=True):
        ends = np.maximum.accumulate(np.array([end for _, end in offsets], np.int64))
        cuts = np.searchsorted(ends, chars, side="right")
        cuts[0] = 0
        results.append(Tokens(np.array(ids, np.int64), cuts, ends))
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
