"""Cuts human and machine texts into segments and orders them, which is how every mixed row of the corpus is made.

The functions return lists of `Segment`, which `text.augment.concatenate` joins and labels. Most can make the same cuts
with human words alone, as a control, so that neither a splice point nor a length tells that a machine wrote anything.

A *cut* is the index of the word before which a text is cut, and all lengths are in words. The released test files
depend on the lengths and chances here, and on the order of the random draws.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from random import Random
from typing import Literal, NamedTuple

from semeval_c.corpus.aligning import MIN_MACHINE_WORDS, normalized_words, sentence_cuts
from semeval_c.corpus.records import Record
from semeval_c.text.augment import Segment
from semeval_c.text.document import Document

# Where the `splice` and `generate` commands may cut a text.
Cut = Literal["word", "sentence"]

# The length of a paired source's rows: long enough to classify, and short enough for one window of an encoder.
MIN_WORDS = 40
MAX_WORDS = 360
# For each position of the passages, the orders that a row's segments may have: `h` is human, and `p` a passage.
LAYOUTS = {"start": ("ph",), "middle": ("hph",), "several": ("hphph", "hphph", "phph", "hphp", "php"), "end": ("hp",)}
# A shorter segment says too little about its author.
_MIN_HUMAN_WORDS = 10
# About a sentence, left out between two human segments so that their text does not run on.
_SKIPPED_WORDS = 15
# The most that is dropped on each side of a splice point, to move it into mid-sentence.
_BROKEN_WORDS = 5
# The share of training rows that stop in mid-sentence, and the most words that they lose.
_TRUNCATED_SHARE = 0.12
_TRUNCATED_WORDS = 9
# The chance that a row starts at a random sentence of its text, and not at the first.
_LATE_START_SHARE = 0.6
# Random cuts may not fit a text. One that fails this often is taken to be too short.
_TRIES = 8


class PassageLimits(NamedTuple):
    """The fewest and most words of a passage, and the fewest human words round the passages."""

    shortest: int
    longest: int
    human: int


def count_human_words(document: Document) -> int:
    """Return how many words at a text's start are human-written: its label, or all of them if it has none."""
    return document.n_words if document.label is None else document.label


def _random_cut(document: Document, low: int, high: int, cut: Cut, rng: Random) -> int:
    """Draw a cut from `low` to `high`. For `sentence`, it is a word that starts one, where any does."""
    starts = [word for word in document.sentence_starts if low <= word <= high] if cut == "sentence" else []
    return rng.choice(starts) if starts else rng.randint(low, high)


def opening(human: Document, cut: Cut, rng: Random) -> Segment:
    """Return from a tenth to seven tenths of a text's human words."""
    length = count_human_words(human)
    return Segment(human.words[: _random_cut(human, max(length // 10, 1), max(length * 7 // 10, 1), cut, rng)])


def ending(machine: Document, cut: Cut, rng: Random) -> Segment:
    """Return at least the later half of a text's machine words."""
    first = machine.label or 0
    start = _random_cut(machine, first, (first + machine.n_words - 1) // 2, cut, rng)
    return Segment(machine.words[start:], machine=True)


def _nearest_cut(cuts: Sequence[int], word: float, low: int = 0) -> int | None:
    """Return the cut nearest to `word` among those from `low` on, or None if there is none."""
    return min((cut for cut in cuts if cut >= low), key=lambda cut: abs(cut - word), default=None)


def _usable_cuts(document: Document) -> list[int]:
    """Return the sentence cuts. The text's end is one too if a broken last sentence is over 40% of the text."""
    cuts = sentence_cuts(document)
    return cuts if cuts[-1] >= document.n_words * 0.6 else [*cuts, document.n_words]


def whole_sentences(document: Document) -> list[str]:
    """Return the words, less a last sentence that the publishers cut short."""
    return document.words[: _usable_cuts(document)[-1]]


def trimmed(record: Record) -> Record:
    """Return the record with only its `whole_sentences`."""
    return replace(record, text=" ".join(whole_sentences(record.document)))


def sections(record: Record, lengths: Iterable[float], shortest: int) -> list[Record]:
    """Cut all of a record into runs of whole sentences, each about as long as the next of `lengths`.

    No section has fewer than `shortest` words, unless the record has.
    """
    words = record.document.words
    cuts = [*record.document.sentence_starts, len(words)]
    starts = [0]
    for length in lengths:
        end = _nearest_cut(cuts, starts[-1] + length, starts[-1] + shortest)
        if end is None or len(words) - end < shortest:
            break
        starts.append(end)
    return [replace(record, text=" ".join(words[start:end])) for start, end in pairwise([*starts, len(words)])]


def window(document: Document, length: float, rng: Random) -> Document:
    """Return whole sentences from anywhere in the text, of about `length` words."""
    cuts = [*document.sentence_starts, document.n_words]
    start = rng.choice([cut for cut in cuts if cut + length <= document.n_words] or [0])
    return Document(" ".join(document.words[start : _nearest_cut(cuts, start + length, start + 1)]))


def excerpt(document: Document, original_words: int, rng: Random) -> list[str]:
    """Return a run of whole sentences whose length follows the original's, whoever wrote `document`."""
    cuts = _usable_cuts(document)
    longest = min(max(2 * original_words, 100), MAX_WORDS)
    length = min(rng.randint(MIN_WORDS + 10, longest), original_words)
    starts = [cut for cut in cuts if cut + length <= cuts[-1] + 10]
    start = rng.choice(starts) if starts and rng.random() < _LATE_START_SHARE else 0
    end = _nearest_cut(cuts, start + length, start) or start
    return document.words[start : min(end, start + MAX_WORDS + 40)]


def maybe_truncated(segments: Sequence[Segment], rng: Random) -> list[Segment]:
    """Return the segments that have words. By chance the last stops in mid-sentence, as the task's texts do."""
    kept = [segment for segment in segments if segment.words]
    if kept and rng.random() < _TRUNCATED_SHARE and len(kept[-1].words) >= MIN_MACHINE_WORDS + _TRUNCATED_WORDS:
        kept[-1] = Segment(kept[-1].words[: -rng.randint(1, _TRUNCATED_WORDS)], kept[-1].machine)
    return kept


def cut_mid_sentence(segments: Sequence[Segment], rng: Random) -> list[Segment]:
    """Return the segments less a few words on both sides of each splice point."""
    broken = []
    for index, (words, machine) in enumerate(segments):
        lost_at_start = rng.randint(1, _BROKEN_WORDS) if index > 0 else 0
        lost_at_end = rng.randint(1, _BROKEN_WORDS) if index < len(segments) - 1 else 0
        broken.append(Segment(words[lost_at_start : len(words) - lost_at_end], machine))
    return broken


def cropped_continuation(prompt: Sequence[str], machine: Document, rng: Random) -> list[Segment]:
    """Return a prompt and its continuation, cut at sentences so that the boundary falls at any share of the length."""
    human_share = rng.uniform(0.08, 0.88)
    human_per_machine_word = human_share / (1 - human_share)
    human_words = min(len(prompt), machine.n_words * human_per_machine_word, MAX_WORDS * human_share)
    starts = [cut for cut in Document(" ".join(prompt)).sentence_starts if cut <= len(prompt) - _MIN_HUMAN_WORDS]
    start = _nearest_cut(starts, len(prompt) - human_words) or 0
    fewest_machine_words = max(MIN_MACHINE_WORDS, MIN_WORDS - len(prompt) + start)
    end = _nearest_cut(sentence_cuts(machine), human_words / human_per_machine_word, fewest_machine_words)
    return [Segment(prompt[start:]), Segment(machine.words[:end], machine=True)]


def cropped_control(human: Document, boundary: int, rng: Random) -> list[Segment]:
    """Return the control of `cropped_continuation`, in which the original's own words follow the prompt."""
    rest = Document(" ".join(whole_sentences(human)[boundary:]))
    return [Segment(segment.words) for segment in cropped_continuation(human.words[:boundary], rest, rng)]


def surrounded_continuation(
    human: Document, boundary: int, machine: Document | None, rng: Random, *, closed: bool
) -> list[Segment]:
    """Return a prompt and its continuation with later sentences of the original before them, and if `closed`, after.

    Prompts are about equally long, so without those sentences the position would give the boundary away.
    With no `machine`, the original's own words follow the prompt. The list is empty if the original is too short.
    """
    cuts = _usable_cuts(human)
    room = min(cuts[-1], MAX_WORDS) - boundary
    if room < 2 * MIN_MACHINE_WORDS + 10:
        return []
    end = _nearest_cut(cuts, boundary + rng.randint(MIN_MACHINE_WORDS, room - 20), boundary + MIN_MACHINE_WORDS)
    later_cuts = [cut for cut in cuts if end is not None and end <= cut <= boundary + room]
    if len(later_cuts) < 2:
        return []
    passage = Segment(human.words[boundary:end])
    if machine:
        machine_end = _nearest_cut(sentence_cuts(machine), len(passage.words), MIN_MACHINE_WORDS)
        passage = Segment(machine.words[:machine_end], machine=True)
    # The sentence that follows the passage is skipped where it can be: a human passage would run on into it.
    middle = rng.choice(later_cuts[1:-1] or later_cuts[:1]) if closed else later_cuts[-1]
    before = human.words[later_cuts[0] : middle]
    after = human.words[middle : later_cuts[-1]]
    return [Segment(before + human.words[:boundary]), passage, Segment(after)]


def continuation(human: Document, boundary: int, machine: Document, form: str, rng: Random) -> list[Segment]:
    """Return a prompt and its continuation, in one of three forms.

    - `cropped`: the two alone, cut to random lengths. This is used too where the original is too short for the others.
    - `led`: with other sentences of the original before them.
    - `closed`: with such sentences both before and after them.
    """
    if form != "cropped" and (
        segments := surrounded_continuation(human, boundary, machine, rng, closed=form == "closed")
    ):
        return [segment for segment in segments if segment.words]
    return cropped_continuation(human.words[:boundary], machine, rng)


def pivoted_rewrite(human: Document, rewrite: Document, rng: Random) -> list[Segment]:
    """Return the original up to two words that its rewrite has at about the same place, and then the rewrite.

    The splice point is thus fluent, and mostly in mid-sentence. The list is empty if there is no such pair of words.
    """
    cuts_after_bigram: dict[tuple[str, str], list[int]] = {}
    for rewrite_cut, bigram in enumerate(pairwise(normalized_words(rewrite.text)), start=2):
        cuts_after_bigram.setdefault(bigram, []).append(rewrite_cut)
    pivots = []
    for human_cut, bigram in enumerate(pairwise(normalized_words(human.text)), start=2):
        for rewrite_cut in cuts_after_bigram.get(bigram, []):
            long_enough = human_cut >= _MIN_HUMAN_WORDS and rewrite_cut <= rewrite.n_words - MIN_MACHINE_WORDS
            same_place = abs(human_cut / human.n_words - rewrite_cut / rewrite.n_words) < 0.15
            same_punctuation = human.words[human_cut - 1] == rewrite.words[rewrite_cut - 1]
            diverges = human.words[human_cut : human_cut + 1] != rewrite.words[rewrite_cut : rewrite_cut + 1]
            if long_enough and same_place and same_punctuation and diverges:
                pivots.append((human_cut, rewrite_cut))
    if not pivots:
        return []
    human_cut, rewrite_cut = rng.choice(pivots)
    human_words, machine_words = human.words[:human_cut], rewrite.words[rewrite_cut:]
    if len(human_words) + len(machine_words) > MAX_WORDS:
        return cropped_continuation(human_words, Document(" ".join(machine_words)), rng)
    return [Segment(human_words), Segment(machine_words, machine=True)]


def _shuffled_order(layout: str) -> list[int | None]:
    """Return an order in which to cut a layout's segments from one text, so that none follows what it followed there.

    Each number is an index into `layout`, and None is a run of words that is skipped.
    """
    order: list[int | None] = [0, None] if layout[0] == "p" else []
    order += [index for index, role in enumerate(layout) if role == "h"]
    later_passages = [index for index, role in enumerate(layout) if role == "p" and index > 0]
    if later_passages == [len(layout) - 1]:
        order.append(None)
    return [*order, *later_passages]


def _draw_human_spans(
    human: Document, layout: str, order: Sequence[int | None], limits: PassageLimits, at_sentences: bool, rng: Random
) -> list[tuple[int, int]] | None:
    """Draw a `(start, end)` in the human text for each segment of `layout`. They lie in the text in `order`."""
    sentences = _usable_cuts(human)
    length = min(sentences[-1], rng.randint(MAX_WORDS // 2, MAX_WORDS))
    start = 0
    if rng.random() < _LATE_START_SHARE:
        start = rng.choice([cut for cut in sentences if cut + length <= sentences[-1]])
    if not at_sentences:
        length -= rng.randint(1, _TRUNCATED_WORDS)
    longest = min(limits.longest, (length - limits.human) // layout.count("p"))
    if longest < limits.shortest:
        return None
    # The passages' sizes are drawn first, and the human segments share what is left.
    sizes = {index: float(rng.randint(limits.shortest, longest)) for index, role in enumerate(layout) if role == "p"}
    weights = {index: rng.uniform(0.2, 1) for index, role in enumerate(layout) if role == "h"}
    left = length - sum(sizes.values()) - _SKIPPED_WORDS * _shuffled_order(layout).count(None)
    sizes |= {index: left * weight / sum(weights.values()) for index, weight in weights.items()}
    cuts = sentences if at_sentences else range(sentences[-1] + 1)
    edges = [start]
    for offset in accumulate(_SKIPPED_WORDS if index is None else sizes[index] for index in order):
        edge = _nearest_cut(cuts, start + offset, edges[-1] + 1)
        if edge is None:
            return None
        edges.append(edge)
    spans = dict(zip(order, pairwise(edges), strict=True))
    return [spans[index] for index in range(len(layout))]


def _matching_passages(
    machine: Document, human_spans: Sequence[tuple[int, int]], human_words: int, at_sentences: bool, opens_row: bool
) -> list[list[str]] | None:
    """Return machine passages as long as the human ones at `human_spans`, and from as far into their text."""
    sentences = sentence_cuts(machine)
    cuts = sentences if at_sentences else range(1, machine.n_words)
    passages: list[list[str]] = []
    earliest = 0
    for index, (human_start, human_end) in enumerate(human_spans):
        still_needed = sum(end - start for start, end in human_spans[index:]) + (0 if at_sentences else 2)
        wanted = min(human_start * machine.n_words / human_words, machine.n_words - still_needed)
        # A row never opens in mid-sentence.
        start = _nearest_cut(sentences if opens_row and index == 0 else cuts, wanted, earliest)
        if start is None:
            return None
        end = _nearest_cut(cuts, start + human_end - human_start, start + 1)
        if end is None:
            return None
        passages.append(machine.words[start:end])
        earliest = end
    return passages


def with_passages(
    human: Document, machine: Document | None, position: str, limits: PassageLimits, rng: Random, *, at_sentences: bool
) -> list[Segment]:
    """Return an original in which passages of a machine's version replace some of its words, at `position`.

    With no `machine`, the passages are other words of the original. The list is empty if the texts are too short.
    """
    for _ in range(_TRIES):
        layout = rng.choice(LAYOUTS[position])
        # Half of a machine's passages stand where the words that they replace stood, as when someone pastes them in.
        order = list(range(len(layout))) if machine and rng.random() < 0.5 else _shuffled_order(layout)
        spans = _draw_human_spans(human, layout, order, limits, at_sentences, rng)
        if not spans:
            continue
        segments = [Segment(human.words[start:end]) for start, end in spans]
        passage_indexes = [index for index, role in enumerate(layout) if role == "p"]
        if machine:
            replaced = [spans[index] for index in passage_indexes]
            passages = _matching_passages(machine, replaced, human.n_words, at_sentences, opens_row=layout[0] == "p")
            if not passages:
                continue
            for index, words in zip(passage_indexes, passages, strict=True):
                segments[index] = Segment(words, machine=True)
        human_lengths = [len(segment.words) for segment, role in zip(segments, layout, strict=True) if role == "h"]
        passages_fit = all(limits.shortest <= len(segments[index].words) <= limits.longest for index in passage_indexes)
        if passages_fit and min(human_lengths) >= _MIN_HUMAN_WORDS and sum(human_lengths) >= limits.human:
            return segments
    return []


def _divide_at_sentences(document: Document, count: int, shortest: int, rng: Random) -> list[list[str]]:
    """Cut a text at random sentences into `count` runs of at least `shortest` words. Return none if that fails."""
    inner_cuts = document.sentence_starts[1:]
    if len(inner_cuts) < count - 1:
        return []
    for _ in range(_TRIES):
        spans = list(pairwise([0, *sorted(rng.sample(inner_cuts, count - 1)), document.n_words]))
        if all(end - start >= shortest for start, end in spans):
            return [document.words[start:end] for start, end in spans]
    return []


def insert(host: Document, donor: Document, position: str, rng: Random, *, machine: bool) -> list[Segment]:
    """Return all of `host` with all of `donor` between its sentences, at `position`, or nothing if either is too short.

    `machine` says whether the donor is machine-written.
    """
    layout = rng.choice(LAYOUTS[position])
    human_runs = _divide_at_sentences(host, layout.count("h"), _MIN_HUMAN_WORDS + _BROKEN_WORDS, rng)
    passages = _divide_at_sentences(donor, layout.count("p"), MIN_MACHINE_WORDS + _BROKEN_WORDS, rng)
    if not human_runs or not passages:
        return []
    return [Segment(passages.pop(0), machine) if role == "p" else Segment(human_runs.pop(0)) for role in layout]
