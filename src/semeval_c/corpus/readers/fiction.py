"""Stories by people. Each author is on one side of the split."""

import json
import re

from semeval_c.corpus.originals import Files, text_key
from semeval_c.corpus.pieces import FICTION, Kind, Piece, draw_side
from semeval_c.corpus.readers.paragraphs import of_html, prose
from semeval_c.files.jsonl import read_objects

# The chances of the test and the calibration side. Together they give each a little over 100 stories.
_SCP_SHARES, _SQUALITY_SHARES = (0.22, 0.11), (0.2, 0.1)
_SUMMARIES = Kind("plot summaries", "essay")
_BYLINE = re.compile(r"^\s*by\s+(\S.{0,40})$", re.IGNORECASE | re.MULTILINE)
_FRONT_MATTER = re.compile(r"\A.{0,2000}?(?:was renewed\.\]?|\bby [^\n]*\n(?!.{0,2000}was renewed))", re.DOTALL | re.I)
# Where italics were taken out.
_LOOSE_MARK = re.compile(r" (?=[,.;:!?])")


def _story(text: str, author: str, shares: tuple[float, float]) -> Piece:
    return Piece(text, FICTION, text_key(text), author, side=draw_side(author, *shares))


def scp(files: Files) -> list[Piece]:
    tales = (tale for path in files.values() for tale in json.loads(path.read_bytes()).values())
    return [_story(prose(of_html(tale["raw_content"])), tale["creator"], _SCP_SHARES) for tale in tales]


def squality(files: Files) -> list[Piece]:
    pieces = []
    for row in (row.values for path in files.values() for row in read_objects(path)):
        byline = _BYLINE.search(row["document"][:1000])
        text = prose(_LOOSE_MARK.sub("", _FRONT_MATTER.sub("", row["document"])).splitlines())
        author = byline[1].strip(". ").title() if byline else f"Gutenberg {row['metadata']['passage_id']}"
        pieces.append(story := _story(text, author, _SQUALITY_SHARES))
        # A summary retells its story, so those of held-out stories are not used.
        for answer in row["questions"][0]["responses"] if story.side == "train" else ():
            summary = prose(answer["response_text"].splitlines())
            pieces.append(Piece(summary, _SUMMARIES, story.group, f"writer {answer['worker_id']}"))
    return pieces
