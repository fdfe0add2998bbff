"""DetectRL: three files with the same human texts, and each with its own form of the same machine texts."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePosixPath

from semeval_c.corpus.cleaning import clean
from semeval_c.corpus.originals import Files, Original, Version
from semeval_c.text.document import Document

_FILES = {"Direct_Prompt": "whole", "Paraphrase_Attacks": "paraphrased", "Perturbation_Attacks": "perturbed"}
_DOMAINS = {"abstract": "abstracts", "document": "news", "story": "stories", "content": "reviews"}
_WORD = re.compile(r"[A-Za-z]+")
# The set deleted its line breaks. These are the places where case or punctuation shows one.
_LOST_BREAK = re.compile(r"(?<=[a-z]{3})(?=[A-Z][a-z]|\()|(?<=[A-Za-z)][,;:])(?=[A-Za-z]{2})|\Ann?(?=[A-Z])")
_KNOWN_COUNT, _COMMON_COUNT = 3, 500
# The attacks reword and misspell a model's opening remark too, so any of its usual words before a colon marks it.
_REMARK = re.compile(
    r"""\A(?:\W*\[\w+\]|\w*sistant|this\ is\ a[^:.]{0,40}(?:story|article)
    |[^:]{0,40}\b(?:here|sure|okay|of\ course|title|continu\w+|polished|revised|sentences?)\b
    |[^:.]{0,120}(?:abstract|review|comments?|summary|prompts?)\b)[^:]{0,160}:\s*""",
    re.IGNORECASE | re.VERBOSE,
)
_NO_ANSWER = re.compile(
    r"\[system\]|\[assistant\](?!:)|\ban AI\b.{0,80}(?:unable|cannot)|only a language model|do not feel comfortable"
    r"|(?:cannot|can't) (?:fulfill|satisfy) (?:your|this) request",
    re.IGNORECASE,
)


def _vocabulary(texts: Iterable[str]) -> Counter[str]:
    return Counter(word for text in texts for word in _WORD.findall(text.lower()))


def _unglued(abstract: str, counts: Counter[str], prose: Counter[str]) -> str:
    """Its lines were hard-wrapped, so one word in twelve is two. `prose` counts the words that are surely one."""

    def part(match: re.Match[str]) -> str:
        word, lower = match[0], match[0].lower()
        if prose[lower] or word.isupper():
            return word
        for cut in range(2, len(word) - 1):
            rarer, commoner = sorted((counts[lower[:cut]], counts[lower[cut:]]))
            both_long = min(cut, len(word) - cut) > 4 and counts[lower] == 1
            if rarer >= _KNOWN_COUNT and (both_long or commoner >= _COMMON_COUNT):
                return f"{word[:cut]} {word[cut:]}"
        return word

    return _WORD.sub(part, abstract)


def _answer(text: str, domain: str) -> str:
    """The model's own text; empty if it refused, or only echoed its instructions."""
    if _NO_ANSWER.search(text[:300]):
        return ""
    while match := _REMARK.match(text):
        text = text[match.end() :]
    answer = Document(clean(_LOST_BREAK.sub(" ", text)))
    # A review's prompt was a human's first sentence, which most answers repeat.
    return " ".join(answer.words[answer.sentence_to_word(int(domain == "reviews")) :])


def read(files: Files) -> list[Original]:
    tables = {_FILES[PurePosixPath(name).parent.name]: json.loads(path.read_bytes()) for name, path in files.items()}
    humans = [row for row in tables["whole"] if row["label"] == "human"]
    machines = {file: [row for row in rows if row["label"] == "llm"] for file, rows in tables.items()}
    prose = _vocabulary(row["text"] for row in tables["whole"] if row["data_type"] != "abstract")
    counts = _vocabulary(row["text"] for row in tables["whole"])
    found = []
    for index, (human, plain) in enumerate(zip(humans, machines["whole"], strict=True)):
        domain, text = _DOMAINS[human["data_type"]], _LOST_BREAK.sub(" ", human["text"])
        found.append(Original(clean(_unglued(text, counts, prose) if domain == "abstracts" else text), domain, 1))
        # The set does not say which human text gave a model its subject, so the plain answer stands for that source.
        if answer := _answer(plain["text"], domain):
            found.append(Original(answer, domain, test_share=1))
            for file, rows in machines.items():
                text, model, variant = (rows[index][key] for key in ("text", "llm_type", "data_type"))
                version = Version(
                    _answer(text, domain), model.lower(), "prompted", file=file, variant=variant.removesuffix("_llm")
                )
                found[-1].versions.append(version)
    return found
