"""Record which texts the corpus's sources share. Run it, with a mirror or none, after changing a source or a reader."""

import sys

from semeval_c.corpus import split
from semeval_c.corpus.fetch import GITHUB, fetch
from semeval_c.corpus.sources import SOURCES
from semeval_c.files.writing import write_text


def read_sources(mirror):
    return {source.name: source.read(fetch(source, str(mirror))) for source in SOURCES}


def write_ties(mirror):
    write_text(split.TIES, "".join(split.tie_lines(split.find_ties(read_sources(mirror)))))


if __name__ == "__main__":
    write_ties(sys.argv[1] if len(sys.argv) > 1 else GITHUB)
