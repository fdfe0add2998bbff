"""Reads human-written stories: tales from the SCP Wiki, and SQuALITY's science fiction with its plot summaries.

The stories are split by author, so that no held-out author is trained on.
"""

import json
import re

from semeval_c.corpus.readers.loading import json_lines
from semeval_c.corpus.readers.paragraphs import html_paragraphs, prose
from semeval_c.corpus.records import Files, Record
from semeval_c.corpus.split import draw_split

# An author's chances of the test and the calibration split. Together they give each a little over 100 stories.
_SCP_SHARES = (0.22, 0.11)
_SQUALITY_SHARES = (0.2, 0.1)
_BYLINE = re.compile(r"^\s*by\s+(\S.{0,40})$", re.IGNORECASE | re.MULTILINE)
# The title, byline and transcriber's note that head a Project Gutenberg story.
_FRONT_MATTER = re.compile(r"\A.{0,2000}?(?:was renewed\.\]?|\bby [^\n]*\n(?!.{0,2000}was renewed))", re.DOTALL | re.I)
# Left where italics were taken out.
_SPACE_BEFORE_PUNCTUATION = re.compile(r" (?=[,.;:!?])")


def _story(text: str, author: str, shares: tuple[float, float]) -> Record:
    return Record(text, "fiction", author, split=draw_split(author, *shares))


def scp(files: Files) -> list[Record]:
    """Read the SCP Wiki's tales."""
    tales = (tale for path in files.values() for tale in json.loads(path.read_bytes()).values())
    return [_story(prose(html_paragraphs(tale["raw_content"])), tale["creator"], _SCP_SHARES) for tale in tales]


def squality(files: Files) -> list[Record]:
    """Read SQuALITY's stories, and the hired writers' plot summaries of those in the training split."""
    records = []
    for row in json_lines(*files.values()):
        byline = _BYLINE.search(row["document"][:1000])
        text = prose(_SPACE_BEFORE_PUNCTUATION.sub("", _FRONT_MATTER.sub("", row["document"])).splitlines())
        author = byline[1].strip(". ").title() if byline else f"Gutenberg {row['metadata']['passage_id']}"
        story = _story(text, author, _SQUALITY_SHARES)
        records.append(story)
        # A summary retells its story, so those of held-out stories are not used.
        if story.split != "train":
            continue
        for answer in row["questions"][0]["responses"]:
            summary = prose(answer["response_text"].splitlines())
            records.append(Record(summary, "summaries", f"writer {answer['worker_id']}", group=story.key))
    return records
