"""Record which texts the corpus's sources share with each other, and with the task's own files.

Run it after changing a source or a reader: `python tests/write_ties.py MIRROR [OFFICIAL_FILE...]`.
"""

import sys
from collections import defaultdict
from pathlib import Path

from semeval_c.corpus import split
from semeval_c.corpus.fetch import fetch
from semeval_c.corpus.overlap import NgramIndex
from semeval_c.corpus.readers import pairs
from semeval_c.corpus.sources import SOURCES
from semeval_c.files.jsonl import read_documents
from semeval_c.files.writing import write_text


def find_ties(records):
    """Return what the table should hold, given every paired source's records."""
    assigned = split.assign_splits(records, {})
    sources = defaultdict(set)
    for record in assigned:
        sources[record.group].add(record.source)
    shared = [record for record in assigned if len(sources[record.group]) > 1]
    return {record.key: split.Assignment(record.group, record.split) for record in shared}


def tie_lines(ties):
    keys = defaultdict(list)
    for key, assignment in sorted(ties.items()):
        keys[assignment].append(key)
    return (f"{assignment.split} {' '.join(members)}\n" for assignment, members in keys.items())


def write_ties(mirror):
    records = [record for source in SOURCES if source.test_rows for record in source.read(fetch(source, mirror))]
    write_text(split.TIES, "".join(tie_lines(find_ties(records))))


def official_reviews(mirror, files):
    (source,) = (source for source in SOURCES if source.name == "evobench-short")
    official = NgramIndex(document.text for file in files for document in read_documents(Path(file)))
    return {record.group for record in pairs.evobench(fetch(source, mirror)) if official.shared_fraction(record.text)}


if __name__ == "__main__":
    write_ties(sys.argv[1])
    known = set(pairs.OFFICIAL_REVIEWS.read_text().split()) | official_reviews(sys.argv[1], sys.argv[2:])
    write_text(pairs.OFFICIAL_REVIEWS, "".join(f"{key}\n" for key in sorted(known)))
