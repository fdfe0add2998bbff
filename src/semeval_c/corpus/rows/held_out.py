"""Makes the rows of the test files, and of the calibration files that mirror them.

Published results rest on these rows, so a change here must keep every random draw, in its order.
`tests/corpus/test_real_corpus.py` has the files' checksums, and `docs/corpus.md` describes each file.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, cycle, repeat
from random import Random

from semeval_c.corpus import mixing
from semeval_c.corpus.aligning import MIN_MACHINE_WORDS, Alignment, aligned_versions
from semeval_c.corpus.cleaning import clean
from semeval_c.corpus.mixing import MIN_WORDS, PassageLimits
from semeval_c.corpus.readers.answers import HELD_OUT_FAMILIES
from semeval_c.corpus.records import Record
from semeval_c.corpus.rows.labelling import CorpusRow, FiledRows, make_row, whole_row
from semeval_c.corpus.rows.pairing import pair_with_hosts
from semeval_c.text.augment import Segment, concatenate
from semeval_c.text.document import Document

# Lengths are in words. They define the released test files, which is the reason to keep each.
_PASSAGE_LIMITS = PassageLimits(shortest=40, longest=80, human=90)
_ENDING_LIMITS = PassageLimits(shortest=30, longest=150, human=25)
# EvoBench has dozens of versions of each original, which would otherwise fill the file.
_MAX_BASE_MODEL_ROWS = 3
# The `older` file leaves these models out, and has only texts of this length or more.
_CLOSED_CHAT_MODEL = re.compile(r"gpt-?(?:3\.5|4)|claude|gemini")
_MIN_OLDER_WORDS = 100

# Unpaired sources. The ranges of a text alone, of a machine passage, and of the human words round a passage.
_ESSAY_WORDS = (200, 800)
_PASSAGE_WORDS = (80, 300)
_HOST_WORDS = (200, 500)
_MIN_ESSAY_WORDS = 150
# So that a few long stories are not most of the file.
_MAX_ROWS_PER_STORY = 6
_MACHINE_STORIES = 200
# For `pair_with_hosts`. The models' essays seldom say "I" and the held-out ones mostly do, so a lower weight would put
# every passage into the same few hosts.
_OTHER_PERSON_WEIGHT = 0.5
# The `long` file: a row's human words, its one passage, the step between rows, and the range of calibration's long
# all-human texts.
_LONG_WORDS = 1900
_LONG_PASSAGE_WORDS = 100
_LONG_STRIDE_WORDS = 1200
_LONG_HUMAN_WORDS = (1000, 4000)
# A passage of the `polished` file.
_POLISHED_WORDS = 300


def _passage_rows(record: Record, versions: Sequence[Alignment], rng: Random) -> FiledRows:
    """Yield the original with a chat model's passages at each position, and each such row's all-human control."""
    by_chat_models = [aligned for aligned in versions if "base_model" not in aligned.version.fields]
    if not by_chat_models:
        return
    for position in ("start", "middle", "several"):
        aligned = rng.choice(by_chat_models)
        mixed, control = (
            mixing.with_passages(record.document, machine, position, _PASSAGE_LIMITS, rng, at_sentences=True)
            for machine in (aligned.whole_sentences, None)
        )
        if mixed and control:
            yield "passages", make_row(mixed, record, rng, aligned.version, position=position)
            yield "joined", make_row(control, record, rng, joined=True)


def trained_source_rows(record: Record, rng: Random) -> FiledRows:
    """Yield the test rows of an original whose source is also trained on."""
    versions = list(aligned_versions(record, rng))
    continuations = [aligned for aligned in versions if aligned.boundary]
    file = record.domain
    if file not in ("students", "abstracts"):
        by_base_models = [aligned for aligned in continuations if "base_model" in aligned.version.fields]
        file = "base-models"
        continuations = by_base_models[:_MAX_BASE_MODEL_ROWS]
    rows = []
    for machine, version, boundary in continuations:
        form = "led" if rng.random() < 0.75 else "cropped"
        segments = mixing.continuation(record.document, boundary, machine, form, rng)
        rows.append(make_row(segments, record, rng, version, made="continuation", real_joint=version.real_joint))
    for machine, version, boundary in versions:
        # A model's whole essay on the student's prompt gives the ending of a splice.
        if file == "students" and not boundary:
            segments = mixing.with_passages(record.document, machine, "end", _ENDING_LIMITS, rng, at_sentences=True)
            if segments:
                rows.append(make_row(segments, record, rng, version))
    yield from ((file, row) for row in rows)
    if rows:
        words = mixing.excerpt(record.document, record.n_words, rng)
        if len(words) >= MIN_WORDS:
            yield "joined", make_row([Segment(words)], record, rng)
    yield from _passage_rows(record, versions, rng)


def continuation_rows(record: Record, rng: Random) -> FiledRows:
    """Yield the test rows of an original with continuations, whose source is never trained on."""
    versions = [aligned for aligned in aligned_versions(record, rng) if aligned.boundary]
    for machine, version, boundary in versions:
        segments = mixing.cropped_continuation(record.document.words[:boundary], machine, rng)
        if sum(len(segment.words) for segment in segments) >= MIN_WORDS:
            yield record.domain, make_row(segments, record, rng, version, made="continuation", real_joint=True)
    # The original is cropped as its continuations are. Whole, its length alone would tell it from them.
    words = mixing.whole_sentences(record.document)
    boundaries = [boundary for *_, boundary in versions if boundary + MIN_MACHINE_WORDS <= len(words)]
    if boundaries:
        crop_rng = Random(record.key)
        words, _ = concatenate(mixing.cropped_control(record.document, crop_rng.choice(boundaries), crop_rng))
    yield "originals", make_row([Segment(words)], record, rng)
    yield from _passage_rows(record, versions, rng)


def human_rows(record: Record, rng: Random) -> FiledRows:
    """Yield the one row of a text whose source has no machine text."""
    yield record.domain, whole_row(record, rng)


def sentence_labelled_rows(record: Record, rng: Random) -> FiledRows:
    """Yield the versions whose publishers labelled each sentence."""
    for version in record.versions:
        segments = [Segment(clean(sentence).split(), machine) for sentence, machine in version.sentences]
        if any(segment.machine and segment.words for segment in segments):
            yield record.domain, make_row(segments, record, rng, version)


def whole_text_rows(record: Record, rng: Random) -> FiledRows:
    """Yield a human text, or the plain and attacked forms of a machine's text."""
    if not record.versions:
        yield "originals", whole_row(mixing.trimmed(record), rng)
    for version in record.versions:
        words = mixing.whole_sentences(Document(version.text))
        if version.file and len(words) >= MIN_WORDS:
            yield version.file, make_row([Segment(words, machine=True)], record, rng, version, made="whole")


def older_model_row(record: Record, rng: Random) -> CorpusRow | None:
    """Return the machine words alone of one continuation by an open model, or by one from before ChatGPT."""
    for aligned in aligned_versions(record, rng):
        older = aligned.boundary and not _CLOSED_CHAT_MODEL.search(aligned.version.author)
        if older and aligned.whole_sentences.n_words >= _MIN_OLDER_WORDS:
            row = make_row(
                [Segment(aligned.whole_sentences.words, machine=True)], record, rng, aligned.version, made="whole"
            )
            row["genre"] = row.pop("genre")  # The released file has this field last.
            return row
    return None


def _log_uniform_lengths(bounds: tuple[int, int], rng: Random) -> Iterator[float]:
    """Yield lengths without end, of which the short ones are commoner."""
    return (math.exp(rng.uniform(*map(math.log, bounds))) for _ in count())


def _essays(records: Sequence[Record], most_per_record: int | None, rng: Random) -> list[Record]:
    """Cut records into texts of an essay's length, which do not overlap."""
    essays = []
    for record in records:
        sections = mixing.sections(record, _log_uniform_lengths(_ESSAY_WORDS, rng), _ESSAY_WORDS[0])
        sections = [section for section in sections if section.n_words >= _MIN_ESSAY_WORDS]
        essays += rng.sample(sections, len(sections))[:most_per_record]
    return essays


def _machine_rows(machines: Sequence[Record], hosts: Sequence[Record], rng: Random) -> Iterator[CorpusRow]:
    """Yield two rows for each machine text: a section of it alone, and a passage of it in a person's text."""
    yield from (whole_row(essay, rng) for essay in _essays(machines, 1, rng))
    passages = []
    for machine in machines:
        text = mixing.window(machine.document, rng.randint(*_PASSAGE_WORDS), rng).text
        # Personal essays are the only human essays that are held out, so they must host the models' essays.
        passages.append(
            replace(machine, text=text, domain="personal" if machine.domain == "essays" else machine.domain)
        )
    pairs = pair_with_hosts(passages, hosts, _OTHER_PERSON_WEIGHT)
    for (passage, host, _), position in zip(pairs, cycle(mixing.LAYOUTS)):
        frame = mixing.window(host.document, rng.randint(*_HOST_WORDS), rng)
        if segments := mixing.insert(frame, passage.document, position, rng, machine=True):
            yield make_row(segments, host, rng, passage, position=position)


def _long_texts(humans: Sequence[Record], lengths: Iterator[float], stride_words: int | None) -> Iterator[Record]:
    """Yield long texts that run on through one author's records. Each has the fields of the one at its middle."""
    for author in dict.fromkeys(record.author for record in humans):
        records = [record for record in humans if record.author == author]
        works = Document(" ".join(record.text for record in records))
        record_at_word = [record for record in records for _ in range(record.n_words)]
        cuts = [*works.sentence_starts, works.n_words]
        start = 0
        while (length := next(lengths)) <= works.n_words - start:
            end = next(cut for cut in cuts if cut >= start + length)
            yield replace(record_at_word[(start + end) // 2], text=" ".join(works.words[start:end]))
            start = next(cut for cut in cuts if cut >= start + stride_words) if stride_words else end


def _long_rows(humans: Sequence[Record], machines: Sequence[Record], rng: Random) -> Iterator[CorpusRow]:
    """Yield long texts with one short machine passage, and controls with another person's in the same place."""
    for host in _long_texts(humans, repeat(_LONG_WORDS), _LONG_STRIDE_WORDS):
        by_models = [record for record in machines if (record.domain == "fiction") == (host.domain == "fiction")]
        by_others = [record for record in humans if record.domain == host.domain and record.author != host.author]
        place_seed = rng.random()
        if not by_models or not by_others:
            continue
        for donor in (rng.choice(by_models), rng.choice(by_others)):
            passage = mixing.window(donor.document, _LONG_PASSAGE_WORDS, rng)
            if segments := mixing.insert(host.document, passage, "middle", Random(place_seed), machine=donor.machine):
                yield make_row(segments, host, rng, donor, position="middle")


def _polished_rows(records: Sequence[Record], split: str, rng: Random) -> FiledRows:
    """Yield passages of people's polished prose, and models' literary fiction, whole and in its prompt's original."""
    humans = [record for record in records if not record.machine]
    for record in humans:
        # Calibration has too few of these to set a threshold on each domain, so there they are one.
        domain = "polished" if split == "calibration" else record.domain
        for passage in mixing.sections(record, repeat(_POLISHED_WORDS), _MIN_ESSAY_WORDS):
            yield "polished", whole_row(replace(passage, domain=domain), rng)
    machines = [record for record in records if record.machine]
    yield from (("literary", row) for row in _machine_rows(machines, humans, rng))


def unpaired_rows(records: Sequence[Record], split: str) -> FiledRows:
    """Yield the rows that the unpaired sources give to the `test` or the `calibration` split."""
    rng = Random(split)
    usable = [record for record in records if record.n_words >= _MIN_ESSAY_WORDS]
    humans = [record for record in usable if not record.machine and record.domain in ("personal", "fiction")]
    answers = [record for record in usable if record.machine and "humanizer" not in record.fields]
    recent = [record for record in answers if record.author.startswith(HELD_OUT_FAMILIES)]
    stories = [record for record in answers if record.domain == "fiction"]
    personal = _essays([record for record in humans if record.domain == "personal"], None, rng)
    fiction = _essays([record for record in humans if record.domain == "fiction"], _MAX_ROWS_PER_STORY, rng)
    yield from (("fiction", whole_row(record, rng)) for record in fiction)
    stories = rng.sample(stories, min(len(stories), _MACHINE_STORIES))
    yield from (("fiction", row) for row in _machine_rows(stories, fiction, rng))
    yield from (("personal", whole_row(record, rng)) for record in personal)
    # Each answer is long enough to serve twice.
    yield from (("recent", row) for row in _machine_rows(recent * 2, personal + fiction, rng))
    yield from (("humanized", whole_row(record, rng)) for record in usable if "humanizer" in record.fields)
    yield from (("long", row) for row in _long_rows(humans, recent, rng))
    if split == "calibration":
        long_texts = _long_texts(humans, _log_uniform_lengths(_LONG_HUMAN_WORDS, rng), None)
        yield from (("long", whole_row(record, rng)) for record in long_texts)
    yield from _polished_rows([record for record in usable if record.polished], split, rng)
