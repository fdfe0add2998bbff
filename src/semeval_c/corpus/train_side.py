"""The rows that an original gives to training, or to calibration."""

from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any

from semeval_c.corpus import mixing
from semeval_c.corpus.aligning import Written
from semeval_c.corpus.mixing import MIN_WORDS, Part, Shape
from semeval_c.corpus.rows import Maker, Row
from semeval_c.text.document import Document

_SHAPE = Shape(shortest=20, longest=120, human=25)
_POSITIONS = {"start": 3, "middle": 4, "several": 3, "end": 2}
_AT_SENTENCES = 0.8
# The ways to use a version, with their weights.
_CONTINUATION_USES = {"cropped": 30, "led": 30, "closed": 12, "passages": 22, "whole": 6}
_REWRITE_USES = {"pivoted": 25, "passages": 53, "whole": 22}
_PROMPTED_USES = {"passages": 78, "whole": 22}
_MOST_HUMAN_ROWS = 8
_SECTION_WORDS = (150, 300)
_TRIES = 3


def _draw(maker: Maker, weights: dict[str, int]) -> str:
    return maker.rng.choices(list(weights), list(weights.values()))[0]


def _row(maker: Maker, parts: list[Part], made: str, *authorship: Any, **fields: Any) -> Row:
    return maker.row(mixing.ragged(parts, maker.rng), made, *authorship, **fields)


def _passages(maker: Maker, written: Written | None) -> Row | None:
    position, at_sentences = _draw(maker, _POSITIONS), maker.rng.random() < _AT_SENTENCES
    machine = written.sentences if written else None
    if not (
        parts := mixing.with_passages(maker.human, machine, position, _SHAPE, maker.rng, at_sentences=at_sentences)
    ):
        return None
    if not written:
        return _row(maker, parts, "human", joined=True)
    row = _row(maker, parts, "splice", written.version)
    return row if position == "end" else row | {"position": position}


def _machine_row(maker: Maker, written: Written) -> Row | None:
    human, rng, machine, version, joint = maker.human, maker.rng, written.document, written.version, written.joint
    if joint is not None:
        use = _draw(maker, _CONTINUATION_USES)
    else:
        use = _draw(maker, _REWRITE_USES if version.kind == "rewrite" else _PROMPTED_USES)
    if use == "passages":
        return _passages(maker, written)
    if use == "whole":
        words = mixing.excerpt(written.sentences, human.n_words, rng)
        return _row(maker, [Part(words, True)], "whole", version)
    if joint is None:
        return _row(maker, mixing.pivoted(human, machine, rng), "rewrite", version)
    parts = [] if use == "cropped" else mixing.surrounded(human, joint, machine, rng, closed=use == "closed")
    if parts and use == "closed":
        return _row(maker, parts, "splice", version, version.real_joint, position="middle")
    parts = parts or mixing.cropped(human.words[:joint], machine, rng)
    return _row(maker, parts, "continuation", version, version.real_joint)


def _plain_row(maker: Maker, joints: list[int]) -> Row:
    human, rng = maker.human, maker.rng
    if joints and rng.random() < 0.6:
        joint = rng.choice(joints)
        parts = mixing.cropped(human.words[:joint], Document(" ".join(mixing.whole_sentences(human)[joint:])), rng)
        return _row(maker, [Part(part.words) for part in parts], "human")
    return _row(maker, [Part(mixing.excerpt(human, human.n_words, rng))], "human")


def _joined_row(maker: Maker, joints: list[int]) -> Row | None:
    if joints and maker.rng.random() < 0.55:
        parts = mixing.surrounded(
            maker.human, maker.rng.choice(joints), None, maker.rng, closed=maker.rng.random() < 0.3
        )
        return _row(maker, parts, "human", joined=True)
    return _passages(maker, None)


def _first_usable(attempts: Iterator[Row | None]) -> list[Row]:
    usable = (row for row in islice(attempts, _TRIES) if row and row["text"].count(" ") + 1 >= MIN_WORDS)
    return list(islice(usable, 1))


def train_rows(maker: Maker) -> Iterator[Row]:
    human, rng, draws = maker.human, maker.rng, maker.original.draws
    if human.n_words < MIN_WORDS:
        return
    if not maker.original.versions:
        for words in mixing.sections(human, rng, *_SECTION_WORDS):
            yield _row(maker, [Part(words)], "human")
        yield from _first_usable(_passages(maker, None) for _ in range(_TRIES))
        return
    drawn = list(islice(maker.written(), draws))
    # A long text with few versions has room for each of them twice.
    drawn = list(islice(cycle(drawn), min(draws, len(drawn) * (2 if human.n_words > 250 else 1))))
    for written in drawn:
        yield from _first_usable(_machine_row(maker, written) for _ in range(_TRIES))
    joints = [written.joint for written in drawn if written.joint is not None]
    for index in range(min(max(2, len(drawn) * 4 // 5), _MOST_HUMAN_ROWS)):
        make = _joined_row if index % 2 else _plain_row
        yield from _first_usable(make(maker, joints) for _ in range(_TRIES))
