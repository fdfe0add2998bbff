"""Short hashes by which a model knows the texts that it trained on, and other texts of their human sources."""

import hashlib
import re
import unicodedata
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from semeval_c.errors import DataError
from semeval_c.text.document import Document

Hashes = NDArray[np.uint64]

FINGERPRINTS = "trained-on.safetensors"
_WORD = re.compile(r"\w+")
_FEW_WORDS, _PHRASE_WORDS, _OPENING_WORDS = 4, 12, 16
# One phrase in this many is kept. Its hash decides that, so it is kept in every text that has it.
_SAMPLING = 32
# Texts that only quote one source, or use one formula, share fewer of their phrases.
_LEAST_PHRASES, _LEAST_SHARE = 3, 1 / 3
_DROPPED_BITS = np.uint64(24)
_WEIGHTS = np.full(_PHRASE_WORDS, 0x9E3779B97F4A7C15, np.uint64).cumprod()


class _Print(NamedTuple):
    whole: int
    opening: int
    group: int
    # The group that the row names, with its first few words. None if it names none.
    named: int | None
    phrases: list[int]


def _hash(kind: bytes, content: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(content, digest_size=5, person=kind).digest())


def _print(document: Document) -> _Print:
    """Case, punctuation and layout leave no trace in it."""
    found = _WORD.findall(unicodedata.normalize("NFKC", document.text).lower()) or [""]
    words = np.fromiter(map(zlib.crc32, map(str.encode, found)), "<u8", len(found))
    phrases = np.convolve(words, _WEIGHTS, "valid")[: max(len(words) - _PHRASE_WORDS + 1, 0)] >> _DROPPED_BITS
    group = document.group.encode(errors="replace")
    return _Print(
        _hash(b"whole", words.tobytes()),
        _hash(b"opening", words[:_OPENING_WORDS].tobytes()),
        _hash(b"group", group),
        None if document.fields.get("group") in (None, "") else _hash(b"named", words[:_FEW_WORDS].tobytes() + group),
        phrases[phrases % np.uint64(_SAMPLING) == 0].tolist(),
    )


def _pack(hashes: Hashes) -> bytes:
    """The gaps between sorted hashes are small, and their high bytes, set side by side, take no room."""
    gaps = np.diff(np.unique(hashes), prepend=np.uint64(0)).astype("<u8")
    deflated = zlib.compress(gaps.view(np.uint8).reshape(-1, 8).T.tobytes())
    return save({"gaps": np.frombuffer(deflated, np.uint8)})


def _unpack(packed: bytes) -> Hashes:
    try:
        planes = zlib.decompress(load(packed)["gaps"].tobytes())
        return np.frombuffer(planes, np.uint8).reshape(8, -1).T.copy().view("<u8").cumsum()
    except (SafetensorError, KeyError, zlib.error, ValueError):
        raise DataError(f"the model's {FINGERPRINTS} is missing or damaged; copy its folder again") from None


def fingerprints(documents: Iterable[Document]) -> bytes:
    hashes = []
    for document in documents:
        own = _print(document)
        # Machines open alike on unrelated texts, so only a human opening names a source.
        hashes += [own.opening if document.gold >= _OPENING_WORDS else own.whole, own.group, *own.phrases]
        hashes += filter(None, [own.named])
    return _pack(np.array(hashes, np.uint64))


def united(packed: Iterable[bytes]) -> bytes:
    tables = [_unpack(one) for one in packed if one]
    return _pack(np.concatenate(tables)) if tables else b""


def recognised(documents: Sequence[Document], packed: bytes) -> list[Document]:
    """Those that are among the texts, open as one of them does, or share much of their wording with them."""
    known, found = set(_unpack(packed).tolist()), []
    for document in documents:
        own = _print(document)
        shared = sum(phrase in known for phrase in own.phrases)
        # A group's name alone proves nothing, since two files may both number their groups.
        enough = 1 if own.group in known else max(_LEAST_PHRASES, _LEAST_SHARE * len(own.phrases))
        if not known.isdisjoint((own.whole, own.opening, own.named)) or shared >= enough:
            found.append(document)
    return found
