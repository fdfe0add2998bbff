"""Record which texts the corpus's sources share with each other, and with the task's own files.

Run it after changing a source or a reader: `python tests/write_ties.py MIRROR [OFFICIAL_FILE...]`.
"""

import sys
from collections import defaultdict
from pathlib import Path

from semeval_c.corpus import split
from semeval_c.corpus.fetch import fetch
from semeval_c.corpus.originals import Original
from semeval_c.corpus.overlap import Runs
from semeval_c.corpus.readers import academic
from semeval_c.corpus.sources import SOURCES
from semeval_c.files.jsonl import read_documents
from semeval_c.files.writing import write_text


def find_ties(by_source):
    """What the table should hold, given every source."""
    places = split.split([original for originals in by_source.values() for original in originals], {})
    sources = defaultdict(set)
    for source, originals in by_source.items():
        for original in originals:
            sources[places[original.key].group].add(source)
    return {key: place for key, place in places.items() if len(sources[place.group]) > 1}


def tie_lines(ties):
    keys = defaultdict(list)
    for key, place in sorted(ties.items()):
        keys[place].append(key)
    return (f"{place.side} {' '.join(members)}\n" for place, members in keys.items())


def write_ties(mirror):
    read = {source.name: source.read(fetch(source, mirror)) for source in SOURCES}
    paired = {name: found for name, found in read.items() if isinstance(found[0], Original)}
    write_text(split.TIES, "".join(tie_lines(find_ties(paired))))


def official_reviews(mirror, files):
    (source,) = (source for source in SOURCES if source.read is academic.evobench_short)
    official = Runs(document.text for file in files for document in read_documents(Path(file)))
    return {piece.group for piece in academic.short_pairs(fetch(source, mirror)) if official.share_of(piece.text)}


if __name__ == "__main__":
    write_ties(sys.argv[1])
    known = set(academic.OFFICIAL_REVIEWS.read_text().split()) | official_reviews(sys.argv[1], sys.argv[2:])
    write_text(academic.OFFICIAL_REVIEWS, "".join(f"{key}\n" for key in sorted(known)))
