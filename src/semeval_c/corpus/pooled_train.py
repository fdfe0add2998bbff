"""The training rows of the unpaired sets. Each machine word is used once, and each human word several times."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from random import Random

from semeval_c.corpus import mixing
from semeval_c.corpus.mixing import Part
from semeval_c.corpus.originals import Original
from semeval_c.corpus.pairing import pairings
from semeval_c.corpus.pieces import FICTION, PERSONAL, Piece, first_person
from semeval_c.corpus.rows import Maker, Row, piece_row
from semeval_c.text.document import Document

_ROW_WORDS, _PASSAGE_WORDS, _HOST_WORDS = (250, 700), (25, 300), (100, 400)
_LEAST_ROW_WORDS = 60
# The chance that the next stretch of a machine's text is a row by itself.
_WHOLE = 0.35
_POSITIONS = {"start": 2, "middle": 4, "several": 3, "end": 3}
_AT_SENTENCES = 0.85
_TWIN_SPLICES = 4
_CONTINUATIONS, _LEAST_PROMPT_WORDS = 16, 6


def _sections(piece: Piece, rng: Random) -> Iterator[Piece]:
    lengths = (rng.randint(*_ROW_WORDS) for _ in count())
    return (replace(piece, text=text) for text in mixing.stretches(Document(piece.text), lengths, _ROW_WORDS[0] // 2))


def _alone(piece: Piece, rng: Random) -> Row:
    return piece_row(mixing.ragged([Part(piece.text.split(" "), piece.machine)], rng), piece, None, rng)


def _set_into(host: Piece, donor: Piece, words: int, position: str, at_sentences: bool, rng: Random) -> Row | None:
    frame = mixing.window(Document(host.text), rng.randint(*_HOST_WORDS), rng)
    passage = mixing.window(Document(donor.text), words, rng)
    for place in (position, "middle", "end"):
        if parts := mixing.set_into(frame, passage, place, rng, machine=donor.machine):
            row = piece_row(
                mixing.ragged(parts if at_sentences else mixing.mid_sentence(parts, rng), rng), host, donor, rng
            )
            return row | {"position": place} if donor.machine and place != "end" else row
    return None


def _splice_and_twin(passage: Piece, words: int, host: Piece, other: Piece, rng: Random) -> Iterator[Row]:
    """A machine's passage in a human text, and as long a passage of that text in another, with joints alike."""
    (position,) = rng.choices(list(_POSITIONS), list(_POSITIONS.values()))
    at_sentences = rng.random() < _AT_SENTENCES
    for into, donor in ((host, passage), (other, host)):
        if row := _set_into(into, donor, words, position, at_sentences, rng):
            yield row


def _stretches(piece: Piece, rng: Random) -> Iterator[tuple[Piece, bool]]:
    """The stretches of a machine's text, each with whether it is to be a row by itself."""
    wholes = [rng.random() < _WHOLE for _ in range(piece.n_words // _PASSAGE_WORDS[0] + 1)]
    lengths = (rng.randint(*_ROW_WORDS if whole else _PASSAGE_WORDS) for whole in wholes)
    for text, whole in zip(mixing.stretches(Document(piece.text), lengths, _PASSAGE_WORDS[0]), wholes, strict=False):
        # A story that is told by "I", with no dialogue, is the nearest that most models have to a personal essay.
        memoir = piece.kind == FICTION and '"' not in text and first_person(text) and rng.random() < 0.6
        stretch = replace(piece, text=text, kind=PERSONAL if memoir else piece.kind)
        yield stretch, whole and stretch.n_words >= _LEAST_ROW_WORDS


def _twin_rows(twins: Sequence[Piece], hosts: Sequence[Piece], rng: Random) -> Iterator[Row]:
    """A twin is a model's version of one piece, and is set into that piece alone."""
    by_group: dict[str, list[Piece]] = {}
    for host in hosts:
        by_group.setdefault(host.group, []).append(host)
    for twin, _, other in pairings(twins, hosts):
        yield _alone(twin, rng)
        words = set(twin.text.split(" "))
        own = max(
            by_group[twin.group], key=lambda host: len(words.intersection(host.text.split(" "))) / host.n_words**0.5
        )
        for _ in range(_TWIN_SPLICES):
            yield from _splice_and_twin(twin, rng.randint(40, max(twin.n_words, 40)), own, other, rng)


def _continued(piece: Piece, rng: Random) -> Iterator[Row]:
    """Texts so short that they are kept to their last word, which is in mid-sentence whoever wrote it."""
    maker = Maker(
        Original(piece.text, piece.kind.domain, versions=list(piece.continuations)), piece.source, piece.group
    )
    words, genre = maker.human.words, piece.kind.genre
    continuations = (each for each in maker.written() if each.joint is not None)
    for index, each in zip(range(_CONTINUATIONS), continuations, strict=False):
        # The prompts are about equally long, so some of each is left off.
        start = rng.choice((0, rng.randint(0, max((each.joint or 0) - _LEAST_PROMPT_WORDS, 0))))
        parts = [Part(words[start : each.joint]), Part(each.document.words, True)]
        yield maker.row(parts, "continuation", each.version, piece.kind.domain == "peer reviews", genre=genre)
        if index % 3 == 0:
            yield maker.row([Part(words[start:])], "human", genre=genre)


def train_rows(pieces: Sequence[Piece], paired: Sequence[Piece], twins: Sequence[Piece]) -> Iterator[Row]:
    """`paired` are the human texts of the paired sets, which have short rows already and here serve as hosts."""
    rng, passages = Random("train"), []
    humans = [piece for piece in pieces if not piece.machine and not piece.continuations]
    hosts = [each for piece in (*humans, *paired) for each in _sections(piece, rng) if each.n_words >= _HOST_WORDS[0]]
    for piece in (*humans, *(each for each in paired if each.n_words >= _ROW_WORDS[0])):
        yield from (_alone(each, rng) for each in _sections(piece, rng) if each.n_words >= _LEAST_ROW_WORDS)
    for piece in pieces:
        if piece.continuations:
            yield from _continued(piece, rng)
        for stretch, whole in _stretches(piece, rng) if piece.machine else ():
            if whole:
                yield _alone(stretch, rng)
            else:
                passages.append(stretch)
    rng.shuffle(passages)
    for passage, host, other in pairings(passages, hosts):
        yield from _splice_and_twin(passage, passage.n_words, host, other, rng)
    groups = {host.group for host in hosts}
    yield from _twin_rows([twin for twin in twins if twin.group in groups], hosts, rng)
