"""DetectRL: three files with the same human texts, and each with its own form of the same machine texts."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePosixPath

from semeval_c.corpus.cleaning import clean, without_preface
from semeval_c.corpus.originals import Files, Original, Version

_FILES = {"Direct_Prompt": "whole", "Paraphrase_Attacks": "paraphrased", "Perturbation_Attacks": "perturbed"}
_DOMAINS = {"abstract": "abstracts", "document": "news", "story": "stories", "content": "reviews"}
_WORD = re.compile(r"[A-Za-z]+")
_KNOWN_COUNT = 3
# The attacks reword a model's opening remark too, so only its colon is left to know it by.
_REMARK = re.compile(r"\A[^:]{0,200}:")


def _vocabulary(texts: Iterable[str]) -> Counter[str]:
    return Counter(word for text in texts for word in _WORD.findall(text.lower()))


def _unglued(abstract: str, counts: Counter[str], prose: Counter[str]) -> str:
    """Its line breaks were deleted, so about one word in twelve is two. `prose` counts words that are surely one."""

    def part(match: re.Match[str]) -> str:
        word, lower = match[0], match[0].lower()
        cuts = [cut for cut in range(1, len(word) - 1) if cut > 1 or lower[0] == "a"]
        rarer = {cut: min(counts[lower[:cut]], counts[lower[cut:]]) for cut in cuts}
        cut = max(rarer, key=rarer.__getitem__, default=0)
        known = prose[lower] or word.isupper() or not cut or rarer[cut] < max(_KNOWN_COUNT, 2 * counts[lower])
        return word if known else f"{word[:cut]} {word[cut:]}"

    return _WORD.sub(part, re.sub(r"(?<=[a-z)][,;:])(?=[A-Za-z]{2})|(?<=[a-z]{3})(?=\()", " ", abstract))


def read(files: Files) -> list[Original]:
    tables = {_FILES[PurePosixPath(name).parent.name]: json.loads(path.read_bytes()) for name, path in files.items()}
    humans = [row for row in tables["whole"] if row["label"] == "human"]
    machines = {file: [row for row in rows if row["label"] == "llm"] for file, rows in tables.items()}
    prose = _vocabulary(row["text"] for row in tables["whole"] if row["data_type"] != "abstract")
    counts = _vocabulary(row["text"] for row in tables["whole"])
    found = []
    for index, (human, plain) in enumerate(zip(humans, machines["whole"], strict=True)):
        domain = _DOMAINS[human["data_type"]]
        text = _unglued(human["text"], counts, prose) if domain == "abstracts" else human["text"]
        found.append(Original(clean(text), domain, test_share=1))
        # The set does not say which human text gave a model its subject, so the plain answer stands for that source.
        answer = without_preface(plain["text"])
        found.append(Original(clean(answer), domain, test_share=1))
        for file, rows in machines.items():
            row = rows[index]
            text = (
                answer if file == "whole" else _REMARK.sub("", row["text"]) if answer != plain["text"] else row["text"]
            )
            variant = row["data_type"].removesuffix("_llm")
            found[-1].versions.append(Version(text, row["llm_type"].lower(), "prompted", file=file, variant=variant))
    return found
