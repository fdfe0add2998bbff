"""Cutting and joining texts.

Each way to join can also make the same cuts and fill them with human words, so that neither a joint nor a length
tells that a machine wrote anything.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from random import Random
from typing import Literal, NamedTuple

from semeval_c.corpus.aligning import MIN_MACHINE_WORDS, sentence_cuts, spellings
from semeval_c.text.document import Document

Cut = Literal["word", "sentence"]

MIN_WORDS, MAX_WORDS = 40, 360
# The order of a text's parts: `h` is the human's, and `p` a passage.
LAYOUTS = {"start": ("ph",), "middle": ("hph",), "several": ("hphph", "hphph", "phph", "hphp", "php"), "end": ("hp",)}
_MIN_HUMAN_WORDS = 10
_SKIPPED_WORDS = 15
_BROKEN_WORDS = 5
_RAGGED = 0.12
_TRIES = 8


class Part(NamedTuple):
    words: Sequence[str]
    machine: bool = False


class Shape(NamedTuple):
    """The fewest and most words of a passage, and the fewest human words round the passages."""

    shortest: int
    longest: int
    human: int


def joined(parts: Iterable[Part]) -> tuple[list[str], list[list[int]]]:
    """The words, and the spans of the machine's."""
    words, spans = list[str](), list[list[int]]()
    for part in parts:
        start = len(words)
        words += part.words
        if part.machine and part.words:
            spans.append([spans.pop()[0] if spans and spans[-1][1] == start else start, len(words)])
    return words, spans


def human_part(document: Document) -> int:
    """How many words of a text given as human are: all of them, unless its label says fewer."""
    return document.n_words if document.label is None else document.label


def _cut_between(document: Document, low: int, high: int, cut: Cut, rng: Random) -> int:
    """For `sentence`, a word that starts one, where any does."""
    starts = [word for word in document.sentence_starts if low <= word <= high] if cut == "sentence" else []
    return rng.choice(starts) if starts else rng.randint(low, high)


def opening(human: Document, cut: Cut, rng: Random) -> Part:
    """From a tenth to seven tenths of a text's human words."""
    length = human_part(human)
    return Part(human.words[: _cut_between(human, max(length // 10, 1), max(length * 7 // 10, 1), cut, rng)])


def ending(machine: Document, cut: Cut, rng: Random) -> Part:
    """At least the later half of a text's machine words."""
    first = machine.label or 0
    return Part(machine.words[_cut_between(machine, first, (first + machine.n_words - 1) // 2, cut, rng) :], True)


def _nearest(cuts: Sequence[int], word: float, low: int = 0) -> int | None:
    return min((cut for cut in cuts if cut >= low), key=lambda cut: abs(cut - word), default=None)


def _whole_cuts(document: Document) -> list[int]:
    """Sentence cuts that reach the end also where a writer uses few full stops."""
    cuts = sentence_cuts(document)
    return cuts if cuts[-1] >= document.n_words * 0.6 else [*cuts, document.n_words]


def whole_sentences(document: Document) -> list[str]:
    """The words, less a last sentence that the publishers cut short."""
    return document.words[: _whole_cuts(document)[-1]]


def excerpt(document: Document, human_words: int, rng: Random) -> list[str]:
    """A run of whole sentences. Its length follows the original's, whoever wrote the document."""
    cuts = _whole_cuts(document)
    length = min(rng.randint(MIN_WORDS + 10, min(max(2 * human_words, 100), MAX_WORDS)), human_words)
    fitting = [cut for cut in cuts if cut + length <= cuts[-1] + 10]
    start = rng.choice(fitting) if fitting and rng.random() < 0.6 else 0
    end = _nearest(cuts, start + length, start) or start
    return document.words[start : min(end, start + MAX_WORDS + 40)]


def ragged(parts: Sequence[Part], rng: Random) -> list[Part]:
    """The text, at times stopping in mid-sentence, as the competition's texts do."""
    kept = [part for part in parts if part.words]
    if kept and rng.random() < _RAGGED and len(kept[-1].words) >= MIN_MACHINE_WORDS + 9:
        kept[-1] = Part(kept[-1].words[: -rng.randint(1, 9)], kept[-1].machine)
    return kept


def sections(document: Document, rng: Random, shortest: int, longest: int) -> list[list[str]]:
    """A long text as runs of whole sentences that do not overlap."""
    cuts, start, found = _whole_cuts(document), 0, []
    while ends := [cut for cut in cuts if shortest <= cut - start <= longest]:
        end = rng.choice(ends)
        found.append(document.words[start:end])
        start = end
    return found


def cropped(human: Sequence[str], machine: Document, rng: Random) -> list[Part]:
    """A continuation, cut at sentences so that its boundary falls at any share of its length."""
    odds = (share := rng.uniform(0.08, 0.88)) / (1 - share)
    kept = min(len(human), machine.n_words * odds, MAX_WORDS * share)
    starts = [cut for cut in Document(" ".join(human)).sentence_starts if cut <= len(human) - _MIN_HUMAN_WORDS]
    start = _nearest(starts, len(human) - kept) or 0
    end = _nearest(sentence_cuts(machine), kept / odds, max(MIN_MACHINE_WORDS, MIN_WORDS - len(human) + start))
    return [Part(human[start:]), Part(machine.words[:end], True)]


def surrounded(human: Document, joint: int, machine: Document | None, rng: Random, *, closed: bool) -> list[Part]:
    """A continuation with later sentences of the original before it, and if `closed`, after it.

    Prompts are about equally long, so without those sentences the position would give the boundary away.
    """
    cuts = _whole_cuts(human)
    room = min(cuts[-1], MAX_WORDS) - joint
    if room < 2 * MIN_MACHINE_WORDS + 10:
        return []
    end = _nearest(cuts, joint + rng.randint(MIN_MACHINE_WORDS, room - 20), joint + MIN_MACHINE_WORDS)
    spare = [cut for cut in cuts if end is not None and end <= cut <= joint + room]
    if len(spare) < 2:
        return []
    passage = Part(human.words[joint:end])
    if machine:
        passage = Part(machine.words[: _nearest(sentence_cuts(machine), len(passage.words), MIN_MACHINE_WORDS)], True)
    # The sentence that follows the passage is skipped where it can be: a human passage would run on into it.
    middle = rng.choice(spare[1:-1] or spare[:1]) if closed else spare[-1]
    before, after = human.words[spare[0] : middle], human.words[middle : spare[-1]]
    return [Part(before + human.words[:joint]), passage, Part(after)]


def pivoted(human: Document, machine: Document, rng: Random) -> list[Part]:
    """The original up to two words that its rewrite has at about the same place, and then the rewrite."""
    theirs: dict[tuple[str, str], list[int]] = {}
    for word, pair in enumerate(pairwise(spellings(machine.text)), start=2):
        theirs.setdefault(pair, []).append(word)
    joints = [
        (ours, word)
        for ours, pair in enumerate(pairwise(spellings(human.text)), start=2)
        for word in theirs.get(pair, [])
        if ours >= _MIN_HUMAN_WORDS
        and word <= machine.n_words - MIN_MACHINE_WORDS
        and abs(ours / human.n_words - word / machine.n_words) < 0.15
        and human.words[ours - 1] == machine.words[word - 1]
        and human.words[ours : ours + 1] != machine.words[word : word + 1]
    ]
    if not joints:
        return []
    ours, word = rng.choice(joints)
    if ours + machine.n_words - word > MAX_WORDS:
        return cropped(human.words[:ours], Document(" ".join(machine.words[word:])), rng)
    return [Part(human.words[:ours]), Part(machine.words[word:], True)]


def _source_order(layout: str) -> list[int | None]:
    """The order in which the parts are cut from the human text, so that no joint joins what was adjacent.

    None is a stretch that is skipped.
    """
    opening: list[int | None] = [0, None] if layout[0] == "p" else []
    later = [index for index, role in enumerate(layout) if role == "p" and index]
    skip: list[int | None] = [None] if later == [len(layout) - 1] else []
    return [*opening, *(index for index, role in enumerate(layout) if role == "h"), *skip, *later]


def _cut_human(
    human: Document, layout: str, order: Sequence[int | None], shape: Shape, at_sentences: bool, rng: Random
) -> list[tuple[int, int]] | None:
    sentences = _whole_cuts(human)
    length = min(sentences[-1], rng.randint(MAX_WORDS // 2, MAX_WORDS))
    start = rng.choice([cut for cut in sentences if cut + length <= sentences[-1]]) if rng.random() < 0.6 else 0
    length -= 0 if at_sentences else rng.randint(1, 9)
    longest = min(shape.longest, (length - shape.human) // layout.count("p"))
    if longest < shape.shortest:
        return None
    sizes = {index: float(rng.randint(shape.shortest, longest)) for index, role in enumerate(layout) if role == "p"}
    weights = {index: rng.uniform(0.2, 1) for index, role in enumerate(layout) if role == "h"}
    rest = length - sum(sizes.values()) - _SKIPPED_WORDS * _source_order(layout).count(None)
    sizes |= {index: rest * weight / sum(weights.values()) for index, weight in weights.items()}
    cuts = sentences if at_sentences else range(sentences[-1] + 1)
    edges = [start]
    for target in accumulate(_SKIPPED_WORDS if index is None else sizes[index] for index in order):
        if (edge := _nearest(cuts, start + target, edges[-1] + 1)) is None:
            return None
        edges.append(edge)
    found = dict(zip(order, pairwise(edges), strict=True))
    return [found[index] for index in range(len(layout))]


def _cut_machine(
    machine: Document, places: Sequence[tuple[int, int]], human_words: int, at_sentences: bool, opens: bool
) -> list[list[str]] | None:
    """Pieces as long as the human ones at `places`, and from as far into the text."""
    sentences = sentence_cuts(machine)
    cuts = sentences if at_sentences else range(1, machine.n_words)
    pieces: list[list[str]] = []
    low = 0
    for index, (first, last) in enumerate(places):
        latest = machine.n_words - sum(end - start for start, end in places[index:]) - (0 if at_sentences else 2)
        wanted = min(first * machine.n_words / human_words, latest)
        start = _nearest(sentences if opens and not index else cuts, wanted, low)
        if start is None or (end := _nearest(cuts, start + last - first, start + 1)) is None:
            return None
        pieces.append(machine.words[start:end])
        low = end
    return pieces


def with_passages(
    human: Document, machine: Document | None, position: str, shape: Shape, rng: Random, *, at_sentences: bool
) -> list[Part]:
    """The human text with passages at `position`; empty if the texts are too short for that."""
    for _ in range(_TRIES):
        layout = rng.choice(LAYOUTS[position])
        # Half of a machine's passages stand where the words that they replace stood, as when someone pastes them in.
        order = list(range(len(layout))) if machine and rng.random() < 0.5 else _source_order(layout)
        if not (places := _cut_human(human, layout, order, shape, at_sentences, rng)):
            continue
        parts = [Part(human.words[start:end]) for start, end in places]
        passages = [index for index, role in enumerate(layout) if role == "p"]
        if machine:
            replaced = [places[index] for index in passages]
            if not (pieces := _cut_machine(machine, replaced, human.n_words, at_sentences, layout[0] == "p")):
                continue
            for index, piece in zip(passages, pieces, strict=True):
                parts[index] = Part(piece, True)
        framing = [len(part.words) for index, part in enumerate(parts) if index not in passages]
        fit = all(shape.shortest <= len(parts[index].words) <= shape.longest for index in passages)
        if fit and min(framing) >= _MIN_HUMAN_WORDS and sum(framing) >= shape.human:
            return parts
    return []


def stretches(document: Document, lengths: Iterable[float], shortest: int) -> Iterator[str]:
    """The whole text as runs of whole sentences, each about as long as the next of `lengths`."""
    cuts, start = [*document.sentence_starts, document.n_words], 0
    for length in lengths:
        end = _nearest(cuts, start + length, start + shortest)
        if end is None or document.n_words - end < shortest:
            break
        yield " ".join(document.words[start:end])
        start = end
    yield " ".join(document.words[start:])


def window(document: Document, length: float, rng: Random) -> Document:
    """Whole sentences from anywhere in the text, of about that many words."""
    cuts = [*document.sentence_starts, document.n_words]
    start = rng.choice([cut for cut in cuts if cut + length <= document.n_words] or [0])
    return Document(" ".join(document.words[start : _nearest(cuts, start + length, start + 1)]))


def _divided(document: Document, count: int, shortest: int, rng: Random) -> list[list[str]]:
    inner = document.sentence_starts[1:]
    for _ in range(_TRIES if count - 1 <= len(inner) else 0):
        edges = list(pairwise([0, *sorted(rng.sample(inner, count - 1)), document.n_words]))
        if all(end - start >= shortest for start, end in edges):
            return [document.words[start:end] for start, end in edges]
    return []


def set_into(host: Document, donor: Document, position: str, rng: Random, *, machine: bool) -> list[Part]:
    """All of the donor, set at `position` between the host's sentences; empty if either is too short for that."""
    layout = rng.choice(LAYOUTS[position])
    human = _divided(host, layout.count("h"), _MIN_HUMAN_WORDS + _BROKEN_WORDS, rng)
    passages = _divided(donor, layout.count("p"), MIN_MACHINE_WORDS + _BROKEN_WORDS, rng)
    if not human or not passages:
        return []
    return [Part(passages.pop(0), machine) if role == "p" else Part(human.pop(0)) for role in layout]


def mid_sentence(parts: Sequence[Part], rng: Random) -> list[Part]:
    """The parts less a few words on both sides of each joint."""
    broken = []
    for index, (words, machine) in enumerate(parts):
        start, end = (rng.randint(1, _BROKEN_WORDS) * inner for inner in (index > 0, index < len(parts) - 1))
        broken.append(Part(words[start : len(words) - end], machine))
    return broken
