"""Write the list of proper nouns with which `text/truecase.py` puts Title Case back into sentence case.

    python tools/write_proper_nouns.py CORPUS

They are the common English words that the corpus's training split usually capitalises inside a sentence.
"""

import argparse
import re
import textwrap
from collections import Counter
from pathlib import Path

from semeval_c.files.jsonl import read_documents
from semeval_c.text import truecase
from semeval_c.text.lexical import english_words

WORD_LIST = Path(truecase.__file__).with_name("proper_nouns.txt")
WORD_INSIDE_SENTENCE = re.compile(r"(?<=[a-z,] )[A-Za-z][a-z]+\b")
# Texts that open with this many of the same characters have one source, which is counted once.
OPENING_CHARS = 40
# A proper noun has its capital in this many texts or more, and in over this many times as many as lack it.
MIN_TEXTS = 2
MIN_RATIO = 2


def count_texts(folder: Path) -> Counter[str]:
    """Count the texts in which each spelling occurs inside a sentence."""
    counts: Counter[str] = Counter()
    openings = set()
    for path in sorted(folder.glob("*.jsonl")):
        for document in read_documents(path):
            opening = document.text[:OPENING_CHARS]
            if opening not in openings:
                openings.add(opening)
                counts.update(set(WORD_INSIDE_SENTENCE.findall(document.text)))
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder that `semeval-c corpus` built")
    counts = count_texts(parser.parse_args().corpus / "train")
    if not counts:
        parser.error("the folder has no texts in train/")
    capitalised = [word for word in sorted(counts) if word[0].isupper() and word.lower() in english_words()]
    nouns = [word for word in capitalised if counts[word] >= max(MIN_TEXTS, MIN_RATIO * counts[word.lower()] + 1)]
    WORD_LIST.write_text(textwrap.fill(" ".join(nouns), 120) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
