"""Makes the training rows: machine text spliced into human text, machine text alone, and human text alone.

`paired_rows` mixes an original with models' versions of it. `unpaired_rows` finds a human *host* for each machine text.
Each way to splice also makes all-human *control* rows with the same cuts, so that neither a splice point nor a length
tells that a machine wrote anything. Calibration's `mixed` and `human` files are made by `paired_rows` too.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count, cycle, islice
from random import Random
from typing import Any

from semeval_c.corpus import mixing
from semeval_c.corpus.aligning import Alignment, aligned_versions
from semeval_c.corpus.mixing import MIN_WORDS, PassageLimits
from semeval_c.corpus.records import Record, Version
from semeval_c.corpus.rows.labelling import CorpusRow, make_row
from semeval_c.corpus.rows.pairing import is_first_person, pair_with_hosts
from semeval_c.text.augment import Segment

# The weights and lengths here spread the rows over many shapes, so that no shape is a cue. Lengths are in words.
_POSITION_WEIGHTS = {"start": 3, "middle": 4, "several": 3, "end": 2}
# Pasted passages are whole sentences, but the task's boundaries fall in mid-sentence, so both are shown.
_SENTENCE_CUT_SHARE = 0.8

# Paired sources. The ways to use a version, with their weights, depend on how it relates to its original.
# `mixing.continuation` describes the first three, and `mixing.pivoted_rewrite` and `mixing.with_passages` two more.
_USE_WEIGHTS = {
    "continuation": {"cropped": 30, "led": 30, "closed": 12, "passages": 22, "whole": 6},
    "rewrite": {"pivoted": 25, "passages": 53, "whole": 22},
    "prompted": {"passages": 78, "whole": 22},
}
_PASSAGE_LIMITS = PassageLimits(shortest=20, longest=120, human=25)
# A text without versions is cut to about the length of the rows that have machine words.
_SHORT_ROW_WORDS = (150, 300)
# More rows of one human text would be learned by heart.
_MAX_HUMAN_ROWS = 8
# Random cuts may not fit a text. One that fails this often is taken to be too short.
_TRIES = 3

# Unpaired sources. The ranges of a text alone, of a machine passage, and of the human words round a passage.
_ROW_WORDS = (250, 700)
_PASSAGE_WORDS = (25, 300)
_HOST_WORDS = (100, 400)
_MIN_ROW_WORDS = 60
# The chance that the next section of a machine's text is a row by itself, and not a passage in a human text.
_WHOLE_SHARE = 0.35
# The machine texts of `_matched_rows` are few and the hardest to tell from human prose, so each is used often.
_MATCHED_SPLICES = 4
# What is left of a short continuation's prompt, at least.
_MIN_PROMPT_WORDS = 6


def _draw(weights: dict[str, int], rng: Random) -> str:
    return rng.choices(list(weights), list(weights.values()))[0]


def _row(
    segments: Sequence[Segment], host: Record, rng: Random, donor: Record | Version | None = None, **fields: Any
) -> CorpusRow:
    """Return `make_row`'s row, which now and then stops in mid-sentence."""
    return make_row(mixing.maybe_truncated(segments, rng), host, rng, donor, **fields)


def _passages_row(record: Record, aligned: Alignment | None, rng: Random) -> CorpusRow | None:
    """Return the original with passages of a version in it, or without a version, the control of such a row."""
    position = _draw(_POSITION_WEIGHTS, rng)
    at_sentences = rng.random() < _SENTENCE_CUT_SHARE
    machine = aligned.whole_sentences if aligned else None
    segments = mixing.with_passages(record.document, machine, position, _PASSAGE_LIMITS, rng, at_sentences=at_sentences)
    if not segments:
        return None
    if aligned:
        return _row(segments, record, rng, aligned.version, position=position)
    return _row(segments, record, rng, joined=True)


def _version_row(record: Record, aligned: Alignment, rng: Random) -> CorpusRow | None:
    """Return a row that uses the version in one of the ways in `_USE_WEIGHTS`."""
    human = record.document
    version = aligned.version
    # A model that was asked to continue, but began afresh, shares no more than a subject with the original.
    began_afresh = version.relation == "continuation" and not aligned.boundary
    use = _draw(_USE_WEIGHTS["prompted" if began_afresh else version.relation], rng)
    if use == "passages":
        return _passages_row(record, aligned, rng)
    if use == "whole":
        words = mixing.excerpt(aligned.whole_sentences, human.n_words, rng)
        return _row([Segment(words, machine=True)], record, rng, version, made="whole")
    if not aligned.boundary:
        return _row(mixing.pivoted_rewrite(human, aligned.machine, rng), record, rng, version, made="rewrite")
    segments = mixing.continuation(human, aligned.boundary, aligned.machine, use, rng)
    if segments[-1].machine:
        return _row(segments, record, rng, version, made="continuation", real_joint=version.real_joint)
    return _row(segments, record, rng, version, real_joint=version.real_joint, position="middle")


def _plain_row(record: Record, boundaries: Sequence[int], rng: Random) -> CorpusRow:
    """Return a run of the original, cropped as its continuations are or as an excerpt of a version is."""
    if boundaries and rng.random() < 0.6:
        return _row(mixing.cropped_control(record.document, rng.choice(boundaries), rng), record, rng)
    return _row([Segment(mixing.excerpt(record.document, record.n_words, rng))], record, rng)


def _control_row(record: Record, boundaries: Sequence[int], rng: Random) -> CorpusRow | None:
    """Return the original, cut and reordered as its rows with machine words are."""
    if boundaries and rng.random() < 0.55:
        segments = mixing.surrounded_continuation(
            record.document, rng.choice(boundaries), None, rng, closed=rng.random() < 0.3
        )
        return _row(segments, record, rng, joined=True)
    return _passages_row(record, None, rng)


def _first_usable(make: Callable[..., CorpusRow | None], *arguments: Any) -> list[CorpusRow]:
    """Call `make` until its random cuts give a long enough row. Return that row, or none after `_TRIES`."""
    for _ in range(_TRIES):
        row = make(*arguments)
        if row and row["text"].count(" ") + 1 >= MIN_WORDS:
            return [row]
    return []


def _sections(record: Record, bounds: tuple[int, int], rng: Random) -> list[Record]:
    """Cut a record into sections, with lengths drawn evenly from `bounds`."""
    return mixing.sections(record, (rng.randint(*bounds) for _ in count()), bounds[0] // 2)


def _whole_rows(records: Sequence[Record], rng: Random) -> Iterator[CorpusRow]:
    """Yield a row of each record alone, if it has at least `_MIN_ROW_WORDS`."""
    for record in records:
        if record.n_words >= _MIN_ROW_WORDS:
            yield _row([Segment(record.text.split(" "), record.machine)], record, rng)


def paired_rows(record: Record, rng: Random) -> Iterator[CorpusRow]:
    """Yield the rows of one original and its versions, about half of them all human."""
    if record.n_words < MIN_WORDS:
        return
    if not record.versions:
        yield from _whole_rows(_sections(mixing.trimmed(record), _SHORT_ROW_WORDS, rng), rng)
        yield from _first_usable(_passages_row, record, None, rng)
        return
    drawn = list(islice(aligned_versions(record, rng), record.draws))
    if record.n_words > _ROW_WORDS[0]:  # A long text with few versions has room for each of them twice.
        drawn = (drawn * 2)[: record.draws]
    for aligned in drawn:
        yield from _first_usable(_version_row, record, aligned, rng)
    boundaries = [aligned.boundary for aligned in drawn if aligned.boundary]
    # Nearly as many all-human rows as mixed ones, plain and reordered in turn.
    human_rows = min(max(2, len(drawn) * 4 // 5), _MAX_HUMAN_ROWS)
    for make in islice(cycle([_plain_row, _control_row]), human_rows):
        yield from _first_usable(make, record, boundaries, rng)


def _short_continuation_rows(record: Record, rng: Random) -> Iterator[CorpusRow]:
    """Yield continuations so short that they keep their last word, which is in mid-sentence whoever wrote it."""
    words = record.document.words
    continuations = (aligned for aligned in aligned_versions(record, rng) if aligned.boundary)
    for index, (machine, version, boundary) in enumerate(islice(continuations, record.draws)):
        # The prompts are about equally long, so some of each is left off.
        start = rng.choice((0, rng.randint(0, max(boundary - _MIN_PROMPT_WORDS, 0))))
        segments = [Segment(words[start:boundary]), Segment(machine.words, machine=True)]
        yield make_row(segments, record, rng, version, made="continuation", real_joint=version.real_joint)
        if index % 3 == 0:  # One original serves all its continuations, so fewer human rows are needed.
            yield make_row([Segment(words[start:])], record, rng)


def _splice_and_control(machine: Record, words: int, host: Record, other: Record, rng: Random) -> Iterator[CorpusRow]:
    """Yield `host` with about `words` words of `machine` in it, and `other` with as many of `host`, cut alike."""
    drawn_position = _draw(_POSITION_WEIGHTS, rng)
    at_sentences = rng.random() < _SENTENCE_CUT_SHARE
    for receiver, donor in ((host, machine), (other, host)):
        frame = mixing.window(receiver.document, rng.randint(*_HOST_WORDS), rng)
        passage = mixing.window(donor.document, words, rng)
        for position in (drawn_position, "middle", "end"):  # Each needs fewer sentences than the one before.
            if segments := mixing.insert(frame, passage, position, rng, machine=donor.machine):
                if not at_sentences:
                    segments = mixing.cut_mid_sentence(segments, rng)
                yield _row(segments, receiver, rng, donor, position=position)
                break


def _machine_sections(record: Record, rng: Random) -> Iterator[tuple[Record, bool]]:
    """Cut up a machine's text. Yield each section, and whether it is to be a row by itself."""
    wholes = [rng.random() < _WHOLE_SHARE for _ in range(record.n_words // _PASSAGE_WORDS[0] + 1)]
    lengths = (rng.randint(*_ROW_WORDS if whole else _PASSAGE_WORDS) for whole in wholes)
    for section, whole in zip(mixing.sections(record, lengths, _PASSAGE_WORDS[0]), wholes, strict=False):
        # A story that is told by "I", with no dialogue, is the nearest that most models have to a personal essay.
        if record.domain == "fiction" and '"' not in section.text and is_first_person(section) and rng.random() < 0.6:
            section = replace(section, domain="personal")
        yield section, whole and section.n_words >= _MIN_ROW_WORDS


def _matched_rows(machines: Sequence[Record], hosts: Sequence[Record], rng: Random) -> Iterator[CorpusRow]:
    """Yield machine texts that closely match some human texts, beside those texts: each whole, and spliced into them.

    A text's host is of the same domain, and is its original or shares its prompt where there is such a text.
    """
    for domain in sorted({machine.domain for machine in machines}):
        domain_machines = [machine for machine in machines if machine.domain == domain]
        domain_hosts = [host for host in hosts if host.domain == domain]
        for machine, host, other in pair_with_hosts(domain_machines, domain_hosts):
            as_long = replace(host, text=mixing.window(host.document, machine.n_words, rng).text)
            yield from _whole_rows([machine, as_long], rng)
            # A control changes subject only if its splice does, or the change would be a cue.
            same_subject = [record for record in domain_hosts if record.group == machine.group and record is not host]
            for _ in range(_MATCHED_SPLICES):
                words = rng.randint(MIN_WORDS, max(machine.n_words, MIN_WORDS))
                yield from _splice_and_control(machine, words, host, rng.choice(same_subject or [other]), rng)


def unpaired_rows(
    records: Sequence[Record], originals: Sequence[Record], twins: Sequence[Record]
) -> Iterator[CorpusRow]:
    """Yield the rows of the unpaired sources, which use most machine words once, and human words several times.

    `originals` are the paired sources' human texts, which have short rows already and here serve as hosts.
    `twins` are models' imitations of particular human texts, and are spliced into those.
    """
    rng = Random("train")
    humans = [record for record in records if not record.machine and not record.versions]
    hosts = []
    for record in humans + list(originals):
        hosts += [section for section in _sections(record, _ROW_WORDS, rng) if section.n_words >= _HOST_WORDS[0]]
    long_originals = [original for original in originals if original.n_words >= _ROW_WORDS[0]]
    for record in humans + long_originals:
        yield from _whole_rows(_sections(record, _ROW_WORDS, rng), rng)
    passages = []
    for record in records:
        if record.versions:
            yield from _short_continuation_rows(record, rng)
        if not record.machine or record.polished:
            continue
        for section, whole in _machine_sections(record, rng):
            if whole:
                yield from _whole_rows([section], rng)
            else:
                passages.append(section)
    rng.shuffle(passages)
    for passage, host, other in pair_with_hosts(passages, hosts):
        yield from _splice_and_control(passage, passage.n_words, host, other, rng)
    polished_machines = [record for record in records if record.machine and record.polished]
    yield from _matched_rows([*twins, *polished_machines], hosts, rng)
