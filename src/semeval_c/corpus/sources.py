"""The public sets. Their addresses and credits are in `tables/sources.tsv`, and their files in `tables/SHA256SUMS`."""

import csv
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from semeval_c.corpus import scored_side
from semeval_c.corpus.originals import TABLES, Files, Original
from semeval_c.corpus.pieces import Kind, Piece
from semeval_c.corpus.readers import (
    academic,
    alta,
    answers,
    biscope,
    detectrl,
    essays,
    fiction,
    human,
    l2r,
    outfox,
    pairs,
    seqxgpt,
)
from semeval_c.corpus.rows import Filed, Maker

Reader = Callable[[Files], Sequence[Original] | Sequence[Piece]]

CHECKSUMS = TABLES / "SHA256SUMS"
_CREDITS: list[dict[str, Any]] = list(
    csv.DictReader((TABLES / "sources.tsv").read_text(encoding="utf-8").splitlines(), dialect="excel-tab")
)
_TEXTBOOKS = Kind("textbooks", "essay")


@dataclass(frozen=True)
class Source:
    name: str
    repository: str
    commit: str
    licence: str
    citation: str
    read: Reader
    # How a paired set that is only scored is made into rows.
    scored: Callable[[Maker], Filed] | None = None
    # Whether its reader gives nothing to the training side.
    held_out: bool = False
    # Its files, where it shares a repository with another source.
    pattern: str = ""

    @property
    def trainable(self) -> bool:
        return self.scored is None and not self.held_out

    @property
    def folder(self) -> str:
        """Where its files are under GitHub's raw-file address, or under a mirror."""
        return f"{self.repository}/{self.commit}/"

    def checksums(self) -> dict[str, str]:
        """The SHA-256 of each of its files, by the file's path in the repository."""
        lines = (line.split("  ", 1) for line in CHECKSUMS.read_text(encoding="utf-8").splitlines())
        ours = ((path, sha) for sha, path in lines if path.startswith(self.folder) and re.search(self.pattern, path))
        return dict(sorted((path.removeprefix(self.folder), sha) for path, sha in ours))


def _source(name: str, read: Reader, scored: Callable[[Maker], Filed] | None = None, **others: Any) -> Source:
    (credit,) = (row for row in _CREDITS if row["name"] == name)
    return Source(read=read, scored=scored, **credit, **others)


SOURCES = (
    _source("evobench", pairs.evobench, pattern="/(?:xsum|writing)_"),
    _source("fast-detect-gpt", pairs.fast_detect_gpt),
    _source("imbd", pairs.imbd),
    _source("biscope", biscope.read),
    _source("l2r", l2r.read),
    _source("outfox", outfox.read),
    _source("seqxgpt", seqxgpt.read),
    _source("onestop", human.onestop),
    _source("adadetectgpt", pairs.adadetectgpt, scored_side.continued),
    _source("alta", alta.read, scored_side.by_sentence),
    _source("ellipse", human.ellipse, scored_side.human_only),
    _source("clear", human.clear, scored_side.human_only),
    _source("detectrl", detectrl.read, scored_side.whole_texts),
    _source("evobench-short", academic.evobench_short, pattern="/(?:peerread|pubmed)_"),
    _source("slop-score", answers.slop_score),
    _source("faid", answers.faid),
    _source("truth-mirror", answers.truth_mirror),
    _source("brennanbrown", essays.posts("Brennan K. Brown")),
    _source("eevee", essays.posts("Eevee")),
    _source("confessions", essays.confessions),
    _source("keller", essays.keller),
    _source("18f", essays.posts("18F", essays.EDITED)),
    _source("open-leaders", essays.posts("The Open Organization", essays.EDITED)),
    _source("open-work", essays.posts("The Open Organization", essays.EDITED)),
    _source("resilient-web", essays.posts("Jeremy Keith", essays.EDITED)),
    _source("opensource-guide", essays.posts("GitHub", essays.EDITED)),
    _source("speeches", essays.speeches),
    _source("writing-guide", essays.textbook("OpenStax", _TEXTBOOKS)),
    _source("philosophy", essays.textbook("OpenStax", _TEXTBOOKS)),
    _source("scp", fiction.scp),
    _source("squality", fiction.squality),
    _source("xquad", academic.xquad),
    _source("pubmedqa", academic.pubmedqa),
    _source("scitldr", academic.scitldr),
    _source("f1000rd", academic.f1000rd),
    _source("benbalter", essays.posts("Ben Balter", side="calibration"), held_out=True),
    _source("open-advice", essays.open_advice, held_out=True),
    _source("nathandyer", essays.posts("Nathan Dyer", side="test"), held_out=True),
    _source("chriskrycho", essays.posts("Chris Krycho", side="test"), held_out=True),
    _source("walshbr", essays.posts("Brandon Walsh", side="test"), held_out=True),
    _source("cost-of-freedom", essays.posts("Cost of Freedom", side="test"), held_out=True),
    _source("openreview", academic.openreview, held_out=True),
)
