"""The rows that an original gives to the test files."""

import re
from collections.abc import Iterator
from itertools import islice
from random import Random

from semeval_c.corpus import mixing
from semeval_c.corpus.aligning import MIN_MACHINE_WORDS, Written
from semeval_c.corpus.cleaning import clean
from semeval_c.corpus.mixing import MIN_WORDS, Part, Shape
from semeval_c.corpus.rows import Filed, Maker, Row
from semeval_c.text.document import Document

_PASSAGE = Shape(shortest=40, longest=80, human=90)
_ENDING = Shape(shortest=30, longest=150, human=25)
_BASE_MODEL_DRAWS = 3
_CLOSED_CHAT_MODEL = re.compile(r"gpt-?(?:3\.5|4)|claude|gemini")
_OLDER_WORDS = 100


def _passages(maker: Maker, written: list[Written]) -> Filed:
    """A text for each position, and its all-human twin."""
    chat = [each for each in written if not each.version.base_model]
    for position in ("start", "middle", "several") if chat else ():
        chosen = maker.rng.choice(chat)
        mixed, joined = (
            mixing.with_passages(maker.human, machine, position, _PASSAGE, maker.rng, at_sentences=True)
            for machine in (chosen.sentences, None)
        )
        if mixed and joined:
            yield "passages", maker.row(mixed, "splice", chosen.version, position=position)
            yield "joined", maker.row(joined, "human", joined=True)


def _continued(maker: Maker, written: Written, joint: int) -> Row:
    human, machine, rng = maker.human, written.document, maker.rng
    parts = mixing.surrounded(human, joint, machine, rng, closed=False) if rng.random() < 0.75 else []
    parts = parts or mixing.cropped(human.words[:joint], machine, rng)
    return maker.row(parts, "continuation", written.version, written.version.real_joint)


def held_out(maker: Maker) -> Filed:
    """An original of a set that is trained on."""
    domain, written = maker.original.domain, list(maker.written())
    continuations = [(each, each.joint) for each in written if each.joint is not None]
    if domain in ("students", "abstracts"):
        rows = [(domain, _continued(maker, *each)) for each in continuations]
    else:
        base = islice((each for each in continuations if each[0].version.base_model), _BASE_MODEL_DRAWS)
        rows = [("base-models", _continued(maker, *each)) for each in base]
    for each in written if domain == "students" else ():
        if each.joint is None and (
            parts := mixing.with_passages(maker.human, each.document, "end", _ENDING, maker.rng, at_sentences=True)
        ):
            rows.append((domain, maker.row(parts, "splice", each.version)))
    yield from rows
    if rows and len(words := mixing.excerpt(maker.human, maker.human.n_words, maker.rng)) >= MIN_WORDS:
        yield "joined", maker.row([Part(words)], "human")
    yield from _passages(maker, written)


def by_older_model(maker: Maker) -> Iterator[Row]:
    """The words alone of one continuation by an open model, or by one from before ChatGPT."""
    for each in maker.written():
        older = each.joint is not None and not _CLOSED_CHAT_MODEL.search(each.version.generator)
        if older and each.sentences.n_words >= _OLDER_WORDS:
            yield maker.row([Part(each.sentences.words, True)], "whole", each.version)
            return


def _cropped_original(maker: Maker, written: list[Written]) -> list[str]:
    """The original, cropped as its continuations are. Whole, its length alone would tell it from them."""
    words, rng = mixing.whole_sentences(maker.human), Random(maker.original.key)
    joints = [each.joint for each in written if each.joint and each.joint + MIN_MACHINE_WORDS <= len(words)]
    if not joints:
        return words
    joint = rng.choice(joints)
    parts = mixing.cropped(words[:joint], Document(" ".join(words[joint:])), rng)
    return [word for part in parts for word in part.words]


def continued(maker: Maker) -> Filed:
    """An original with continuations that are only scored."""
    written = [each for each in maker.written() if each.joint is not None]
    for each in written:
        parts = mixing.cropped(maker.human.words[: each.joint], each.document, maker.rng)
        if sum(len(part.words) for part in parts) >= MIN_WORDS:
            yield maker.original.domain, maker.row(parts, "continuation", each.version, True)
    yield "originals", maker.row([Part(_cropped_original(maker, written))], "human")
    yield from _passages(maker, written)


def human_only(maker: Maker) -> Filed:
    yield maker.original.domain, maker.row([Part(maker.human.words)], "human")


def by_sentence(maker: Maker) -> Filed:
    """Texts whose publishers labelled each sentence."""
    for version in maker.original.versions:
        parts = [Part(clean(sentence).split(), machine) for sentence, machine in version.sentences]
        if any(part.machine and part.words for part in parts):
            yield maker.original.domain, maker.row(parts, "splice", version)


def whole_texts(maker: Maker) -> Filed:
    """A human text, or the forms of a machine's."""
    if not maker.original.versions:
        yield "originals", maker.row([Part(mixing.whole_sentences(maker.human))], "human")
    for version in maker.original.versions:
        words = mixing.whole_sentences(Document(version.text))
        if version.file and len(words) >= MIN_WORDS:
            yield version.file, maker.row([Part(words, True)], "whole", version, variant=version.variant)
