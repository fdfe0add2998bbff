"""The rows that the unpaired sets give to the test side, or alike to the calibration side."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, cycle, islice, repeat
from random import Random

from semeval_c.corpus import mixing
from semeval_c.corpus.mixing import Part
from semeval_c.corpus.pairing import pairings
from semeval_c.corpus.pieces import ESSAYS, FICTION, PERSONAL, Piece
from semeval_c.corpus.readers.answers import LEFT_OUT_FAMILIES
from semeval_c.corpus.rows import Filed, Row, piece_row
from semeval_c.text.document import Document

_TEXT_WORDS, _PASSAGE_WORDS, _HOST_WORDS = (200, 800), (80, 300), (200, 500)
_LEAST_WORDS = 150
# So that a few long stories are not most of the file.
_MOST_FROM_A_STORY = 6
_MACHINE_STORIES = 200
# Few held-out essays are impersonal, as the models' are, and those few must not host them all.
_OTHER_PERSON = 0.5
_LONG_WORDS, _LONG_PASSAGE_WORDS, _LONG_STRIDE = 1900, 100, 1200
_LONG_HUMAN_WORDS = (1000, 4000)


def _length(bounds: tuple[int, int], rng: Random) -> float:
    """Short texts are commoner than long ones."""
    return math.exp(rng.uniform(*map(math.log, bounds)))


def _alone(piece: Piece, rng: Random) -> Row:
    return piece_row([Part(piece.text.split(" "), piece.machine)], piece, None, rng)


def _cut(piece: Piece, bounds: tuple[int, int], rng: Random) -> list[Piece]:
    texts = mixing.stretches(Document(piece.text), (_length(bounds, rng) for _ in count()), bounds[0])
    return [replace(piece, text=text) for text in texts]


def _texts(pieces: Sequence[Piece], most: int | None, rng: Random) -> list[Piece]:
    """Texts of an essay's length, which share no word."""
    cut = ([each for each in _cut(piece, _TEXT_WORDS, rng) if each.n_words >= _LEAST_WORDS] for piece in pieces)
    return [text for texts in cut for text in islice(rng.sample(texts, len(texts)), most)]


def _passages(machines: Sequence[Piece], bounds: tuple[int, int], rng: Random) -> list[Piece]:
    """One from each text. An essay's is called personal, which is the only kind of essay that is held out."""
    return [
        replace(
            piece,
            text=mixing.window(Document(piece.text), rng.randint(*bounds), rng).text,
            kind=PERSONAL if piece.kind == ESSAYS else piece.kind,
        )
        for piece in machines
    ]


def _machine_rows(machines: Sequence[Piece], hosts: Sequence[Piece], rng: Random) -> Iterator[Row]:
    """For each text, a stretch of it alone, and a passage of it in a person's text."""
    yield from (_alone(text, rng) for text in _texts(machines, 1, rng))
    paired = pairings(_passages(machines, _PASSAGE_WORDS, rng), hosts, _OTHER_PERSON)
    for (passage, host, _), position in zip(paired, cycle(mixing.LAYOUTS)):
        frame = mixing.window(Document(host.text), rng.randint(*_HOST_WORDS), rng)
        if parts := mixing.set_into(frame, Document(passage.text), position, rng, machine=True):
            yield piece_row(parts, host, passage, rng, **({} if position == "end" else {"position": position}))


def _by_author(humans: Sequence[Piece]) -> Iterator[tuple[Document, list[Piece]]]:
    """All that each author wrote as one text, and the piece that each of its words is from."""
    authors: dict[str, list[Piece]] = {}
    for piece in humans:
        authors.setdefault(piece.author, []).append(piece)
    for pieces in authors.values():
        whose = [each for piece in pieces for each in repeat(piece, piece.n_words)]
        yield Document(" ".join(piece.text for piece in pieces)), whose


def _long_texts(humans: Sequence[Piece], lengths: Iterator[float], stride: int | None) -> Iterator[Piece]:
    """Each is by one author, runs on from piece to piece, and counts as the piece at its middle."""
    for works, whose in _by_author(humans):
        cuts, start = [*works.sentence_starts, works.n_words], 0
        while (length := next(lengths)) <= works.n_words - start:
            end = next(cut for cut in cuts if cut >= start + length)
            yield replace(whose[(start + end) // 2], text=" ".join(works.words[start:end]))
            start = next(cut for cut in cuts if cut >= start + stride) if stride else end


def _long_rows(humans: Sequence[Piece], machines: Sequence[Piece], rng: Random) -> Iterator[Row]:
    """A short passage by a machine in a long text, and in the same place one by another person."""
    for host in _long_texts(humans, repeat(_LONG_WORDS), _LONG_STRIDE):
        ours = [each for each in machines if (each.kind == FICTION) == (host.kind == FICTION)]
        others = [each for each in humans if each.kind == host.kind and each.author != host.author]
        place = rng.random()
        for donor in (rng.choice(ours), rng.choice(others)) if ours and others else ():
            passage = mixing.window(Document(donor.text), _LONG_PASSAGE_WORDS, rng)
            if parts := mixing.set_into(Document(host.text), passage, "middle", Random(place), machine=donor.machine):
                yield piece_row(parts, host, donor, rng, **({"position": "middle"} if donor.machine else {}))


def scored_rows(pieces: Sequence[Piece], side: str) -> Filed:
    rng = Random(side)
    usable = [piece for piece in pieces if piece.n_words >= _LEAST_WORDS]
    humans = [piece for piece in usable if not piece.machine and piece.kind in (PERSONAL, FICTION)]
    answers = [piece for piece in usable if piece.machine and "humanizer" not in piece.fields]
    recent = [piece for piece in answers if piece.author.startswith(LEFT_OUT_FAMILIES)]
    stories = [piece for piece in answers if piece.kind == FICTION]
    personal = _texts([piece for piece in humans if piece.kind == PERSONAL], None, rng)
    fiction = _texts([piece for piece in humans if piece.kind == FICTION], _MOST_FROM_A_STORY, rng)
    files = {
        "personal": (_alone(text, rng) for text in personal),
        "fiction": [
            *(_alone(text, rng) for text in fiction),
            *_machine_rows(rng.sample(stories, min(len(stories), _MACHINE_STORIES)), fiction, rng),
        ],
        # Each answer is long enough to serve twice.
        "recent": _machine_rows(recent * 2, personal + fiction, rng),
        "humanized": (_alone(piece, rng) for piece in usable if "humanizer" in piece.fields),
        "long": _long_rows(humans, recent, rng),
    }
    yield from ((name, row) for name, rows in files.items() for row in rows)
    if side == "calibration":
        lengths = (_length(_LONG_HUMAN_WORDS, rng) for _ in count())
        yield from (("long", _alone(text, rng)) for text in _long_texts(humans, lengths, None))
