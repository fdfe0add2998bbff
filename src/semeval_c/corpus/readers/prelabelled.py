"""Reads DetectRL and ALTA 2024, whose publishers say which text is a machine's. Both are only scored.

DetectRL has whole texts: three files with the same human texts, and with the machine texts plain, paraphrased or
perturbed. Most of this file removes what would give those away: lost line breaks, refusals and chat remarks.
ALTA has news articles with a label on each sentence.
"""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath

from semeval_c.corpus.cleaning import clean
from semeval_c.corpus.readers.loading import only_file
from semeval_c.corpus.readers.rewrites import match_rewrites
from semeval_c.corpus.records import Files, Record, Version
from semeval_c.text.document import Document

_Entry = dict[str, str]

_FILES = {"Direct_Prompt": "whole", "Paraphrase_Attacks": "paraphrased", "Perturbation_Attacks": "perturbed"}
_DOMAINS = {"abstract": "abstracts", "document": "news", "story": "stories", "content": "reviews"}
_WORD = re.compile(r"[A-Za-z]+")
# The set deleted its line breaks. These are the places where case or punctuation shows one.
_LOST_BREAK = re.compile(r"(?<=[a-z]{3})(?=[A-Z][a-z]|\()|(?<=[A-Za-z)][,;:])(?=[A-Za-z]{2})|\Ann?(?=[A-Z])")
# A word is cut in two if both halves occur `_KNOWN_COUNT` times, and they are long or one occurs `_COMMON_COUNT` times.
_KNOWN_COUNT = 3
_COMMON_COUNT = 500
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
# What is left of a chat in the body of an answer: a turn's tag, a filter's notice, or the instructions said back.
_CHAT = re.compile(
    r"sistant\]:|\A\w*sistant:|I'm not able to help with that|(?:only|just) a language model"
    r"|send us your feedback|helpful AI assistant|\bAs an AI,|Anthropic's language model|abstract should be",
    re.IGNORECASE,
)
# The polishing model often ends by describing its edits.
_CLOSING_REMARK = re.compile(
    r"Editor's Note:|Word count:|(?:After|In) polishing|(?:In |This |The )*Polished (?:abstract|version|review|story)"
    r"|I(?:'ve| have)? made (?:a few|some|several|the following) changes|Here's a \w+ of the changes|Changes made:",
    re.IGNORECASE,
)


def _vocabulary(texts: Iterable[str]) -> Counter[str]:
    return Counter(word for text in texts for word in _WORD.findall(text.lower()))


def _split_run_on_words(abstract: str, counts: Counter[str], true_words: Counter[str]) -> str:
    """Restore the spaces of an abstract whose line breaks were deleted, which made one word in twelve out of two.

    `counts` are of all the source's words, and `true_words` of those in texts that were not hard-wrapped.
    """

    def split_word(match: re.Match[str]) -> str:
        word = match[0]
        lower = word.lower()
        if true_words[lower] or word.isupper():
            return word
        for cut in range(2, len(word) - 1):
            rarer, commoner = sorted((counts[lower[:cut]], counts[lower[cut:]]))
            both_long = min(cut, len(word) - cut) > 4 and counts[lower] == 1
            if rarer >= _KNOWN_COUNT and (both_long or commoner >= _COMMON_COUNT):
                return f"{word[:cut]} {word[cut:]}"
        return word

    return _WORD.sub(split_word, abstract)


def _answer(text: str, domain: str) -> str:
    """Return a model's answer without its remarks, or an empty string if it refused or is partly a chat."""
    if _NO_ANSWER.search(text[:300]):
        return ""
    while match := _REMARK.match(text):
        text = text[match.end() :]
    answer = Document(_CLOSING_REMARK.split(clean(_LOST_BREAK.sub(" ", text)))[0].rstrip())
    if _CHAT.search(answer.text):
        return ""
    # A review's prompt was a human's first sentence, which most answers repeat.
    start = answer.sentence_to_word(1) if domain == "reviews" else 0
    return " ".join(answer.words[start:])


def _version(row: _Entry, file: str, domain: str) -> Version:
    fields = {"variant": row["data_type"].removesuffix("_llm")}
    return Version(_answer(row["text"], domain), row["llm_type"].lower(), "prompted", fields, file=file)


def _answers_with_attacks(machines: dict[str, list[_Entry]], domains: Sequence[str]) -> list[tuple[str, list[Version]]]:
    """Return each answer's domain, with its plain and attacked forms.

    The lists keep in step only by domain, and some attacked answers have no plain form.
    """
    plain = machines["whole"]
    answers = [(domain, [_version(row, "whole", domain)]) for row, domain in zip(plain, domains, strict=True)]
    for file in ("paraphrased", "perturbed"):
        pairs = match_rewrites([row["text"] for row in plain], [row["text"] for row in machines[file]])
        matched = {text: index for index, text in pairs}
        for row, domain in zip(machines[file], domains, strict=True):
            if row["text"] in matched:
                domain, versions = answers[matched[row["text"]]]
                versions.append(_version(row, file, domain))
            else:
                answers.append((domain, [_version(row, file, domain)]))
    return answers


def detectrl(files: Files) -> list[Record]:
    """Read DetectRL: a record for each human text, and one for each answer with its forms as versions."""
    tables = {_FILES[PurePosixPath(name).parent.name]: json.loads(path.read_bytes()) for name, path in files.items()}
    humans = [row for row in tables["whole"] if row["label"] == "human"]
    machines = {file: [row for row in rows if row["label"] == "llm"] for file, rows in tables.items()}
    domains = [_DOMAINS[row["data_type"]] for row in humans]
    true_words = _vocabulary(row["text"] for row in tables["whole"] if row["data_type"] != "abstract")
    counts = _vocabulary(row["text"] for row in tables["whole"])
    records = []
    for human, domain in zip(humans, domains, strict=True):
        text = _LOST_BREAK.sub(" ", human["text"])
        if domain == "abstracts":
            text = _split_run_on_words(text, counts, true_words)
        records.append(Record(clean(text), domain, test_share=1))
    # The source does not say which human text gave a model its subject, so an answer's first form stands for that text.
    for domain, versions in _answers_with_attacks(machines, domains):
        if versions[0].text:
            records.append(Record(versions[0].text, domain, test_share=1, versions=versions))
    return records


def alta(files: Files) -> list[Record]:
    """Read ALTA 2024: a record of each article's human sentences, with the whole article as its version."""
    records = []
    for row in json.loads(only_file(files).read_bytes()):
        sentences = tuple((sentence, author == "machine") for sentence, author in row["sent_and_label"])
        text = " ".join(sentence for sentence, _ in sentences)
        human = " ".join(sentence for sentence, machine in sentences if not machine)
        version = Version(text, "gpt-3.5-turbo", "prompted", sentences=sentences)
        records.append(Record(clean(human or text), "alta", test_share=1, versions=[version], fields={"topic": "news"}))
    return records
