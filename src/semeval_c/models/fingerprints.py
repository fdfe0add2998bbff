"""Detects train/test contamination: whether a model has trained on a text, or on another text of its human source.

A model's folder stores 40-bit hashes of its training texts, and none of their words: of each text's opening, of its
group's name, and of a sample of its 12-word shingles (the "0 mod p" sampling of Broder, 1997). Reports and calibration
use them to leave out the texts that a model has seen. Stored folders depend on every constant here.
"""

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
# So many words in a row seldom recur by chance: in a shingle, and at a text's opening.
_SHINGLE_WORDS = 12
_OPENING_WORDS = 16
# Beside the name of a text's group, fewer words of its opening are enough.
_NAMED_OPENING_WORDS = 4
# One shingle in this many is kept. Its hash decides that, so it is kept in every text that has it.
_SHINGLE_SAMPLING = 32
# Texts that only quote one source, or use one formula, share fewer of their shingles than these.
_MIN_SHARED_SHINGLES = 3
_MIN_SHARED_SHARE = 1 / 3
# Hashes keep 40 of their 64 bits, which trades the file's size against chance matches.
_HASH_BYTES = 5
_DROPPED_BITS = np.uint64(64 - 8 * _HASH_BYTES)
# A shingle's hash is a polynomial in its words' hashes, with these powers of an odd constant as coefficients.
_POWERS = np.full(_SHINGLE_WORDS, 0x9E3779B97F4A7C15, np.uint64).cumprod()


class _Fingerprint(NamedTuple):
    """Holds the hashes of one text."""

    # Of all its words, of its first words, and of its group's name.
    whole: int
    opening: int
    group: int
    # Of the group that the row names, together with its first few words. None if it names no group.
    named_opening: int | None
    # Of the sampled shingles.
    shingles: list[int]


def _hash(purpose: bytes, content: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(content, digest_size=_HASH_BYTES, person=purpose).digest())


def _word_hashes(text: str) -> Hashes:
    """Return a hash of each word, (words,). Case, punctuation and layout leave no trace in them."""
    words = _WORD.findall(unicodedata.normalize("NFKC", text).lower()) or [""]
    return np.fromiter(map(zlib.crc32, map(str.encode, words)), "<u8", len(words))


def wording_hash(document: Document) -> int:
    """Return a hash of all the text's words, which is the same however the text was saved."""
    return _hash(b"whole", _word_hashes(document.text).tobytes())


def _fingerprint(document: Document) -> _Fingerprint:
    words = _word_hashes(document.text)
    n_shingles = max(len(words) - _SHINGLE_WORDS + 1, 0)
    shingles = np.convolve(words, _POWERS, "valid")[:n_shingles] >> _DROPPED_BITS
    group = document.group.encode(errors="replace")
    names_its_group = document.fields.get("group") not in (None, "")
    return _Fingerprint(
        whole=_hash(b"whole", words.tobytes()),
        opening=_hash(b"opening", words[:_OPENING_WORDS].tobytes()),
        group=_hash(b"group", group),
        named_opening=_hash(b"named", words[:_NAMED_OPENING_WORDS].tobytes() + group) if names_its_group else None,
        shingles=shingles[shingles % np.uint64(_SHINGLE_SAMPLING) == 0].tolist(),
    )


def _compress(hashes: Hashes) -> bytes:
    """Return a set of hashes as the bytes of a safetensors file, delta-encoded and deflated.

    The gaps between sorted hashes are small, so their high bytes, once set side by side, take almost no room.
    """
    gaps = np.diff(np.unique(hashes), prepend=np.uint64(0)).astype("<u8")
    byte_planes = gaps.view(np.uint8).reshape(-1, 8).T
    return save({"gaps": np.frombuffer(zlib.compress(byte_planes.tobytes()), np.uint8)})


def _decompress(stored: bytes) -> Hashes:
    """Return the sorted hashes that `_compress` stored."""
    try:
        byte_planes = np.frombuffer(zlib.decompress(load(stored)["gaps"].tobytes()), np.uint8).reshape(8, -1)
        return byte_planes.T.copy().view("<u8").cumsum()
    except (SafetensorError, KeyError, zlib.error, ValueError):
        raise DataError(f"the model's {FINGERPRINTS} is missing or damaged; copy its folder again") from None


def fingerprints(documents: Iterable[Document]) -> bytes:
    """Return the stored form of the labelled texts' hashes."""
    hashes = []
    for document in documents:
        fingerprint = _fingerprint(document)
        # Machines open alike on unrelated texts, so only a human opening identifies a source.
        hashes.append(fingerprint.opening if document.gold >= _OPENING_WORDS else fingerprint.whole)
        hashes += [fingerprint.group, *fingerprint.shingles]
        if fingerprint.named_opening is not None:
            hashes.append(fingerprint.named_opening)
    return _compress(np.array(hashes, np.uint64))


def merge_fingerprints(stored_sets: Iterable[bytes]) -> bytes:
    """Return the union of several stored sets of hashes. Empty bytes stand for a model that has none."""
    tables = [_decompress(stored) for stored in stored_sets if stored]
    return _compress(np.concatenate(tables)) if tables else b""


def seen_documents(documents: Sequence[Document], stored: bytes) -> list[Document]:
    """Return the documents that are among the stored texts, open as one of them does, or share much of its wording."""
    known = set(_decompress(stored).tolist())
    seen = []
    for document in documents:
        fingerprint = _fingerprint(document)
        shared_shingles = sum(shingle in known for shingle in fingerprint.shingles)
        if fingerprint.group in known:
            needed: float = 1  # A group's name alone proves nothing, since two files may both number their groups.
        else:
            needed = max(_MIN_SHARED_SHINGLES, _MIN_SHARED_SHARE * len(fingerprint.shingles))
        matches_exactly = not known.isdisjoint((fingerprint.whole, fingerprint.opening, fingerprint.named_opening))
        if matches_exactly or shared_shingles >= needed:
            seen.append(document)
    return seen
