"""Reads EvoBench, Fast-DetectGPT, ImBD and AdaDetectGPT: human texts, and models' continuations or rewrites of them.

These sources share a layout. A file named `DOMAIN_MODEL.raw_data.json` has two lists in step, `original` and `sampled`.
"""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePosixPath

from semeval_c.corpus.cleaning import clean
from semeval_c.corpus.records import TABLES, Files, Record, Version, text_key

# The groups of EvoBench's reviews that share ten words in a row with the task's dev or training rows.
OFFICIAL_REVIEWS = TABLES / "official-reviews.txt"
_DOMAINS = {"xsum": "news", "writing": "stories", "squad": "wiki", "essay": "essays", "yelp": "reviews"}
# Their texts are cut off after about 50 words.
_SHORT_DOMAINS = {"peerread": "peer-reviews", "pubmed": "abstracts"}
# Each file cuts an original to the length of its own version, so copies agree for only so many words.
_SAME_WORDS = 60
_SAME_SHORT_WORDS = 12
_CHAT_TUNED = re.compile("chat|vicuna|wizard|sharegpt")
_QUESTION_AND_ANSWER = re.compile(r"\b(?:Question|Answer): ")


def _without_artefacts(text: str, dataset: str) -> str:
    """Return a text without what its dataset's format left in it."""
    if dataset == "yelp":  # Its quote marks are still escaped as in a CSV file.
        return text.replace('\\""', '"')
    return " ".join(_QUESTION_AND_ANSWER.sub("", text).split()) if dataset in _SHORT_DOMAINS else text


def _read(files: Files, template: Callable[[str, str], Version], test_share: float, draws: int) -> list[Record]:
    """Return one record for each distinct original, with its versions from every file.

    `template` describes a file's versions, given its path and the part of its name after the domain.
    """
    records: dict[str, Record] = {}
    for name, path in files.items():
        dataset, model = PurePosixPath(name).name.removesuffix(".raw_data.json").lower().split("_", 1)
        lists = json.loads(path.read_bytes())
        version = template(name, model)
        short = dataset in _SHORT_DOMAINS
        domain = _SHORT_DOMAINS[dataset] if short else _DOMAINS[dataset]
        if short:
            version = replace(version, cut_short=True, real_joint=domain == "peer-reviews")
        for pair in zip(lists["original"], lists.get("sampled") or lists["rewritten"], strict=True):
            human, machine = (_without_artefacts(text, dataset) for text in pair)
            group = text_key(" ".join(human.split()[: _SAME_SHORT_WORDS if short else _SAME_WORDS]))
            record = records.setdefault(group, Record(human, domain, group=group, test_share=test_share, draws=draws))
            record.text = max(record.text, human, key=len)
            record.versions.append(replace(version, text=machine))
    return [replace(record, text=clean(record.text)) for record in records.values()]


def _continuation(model: str, base_model: bool = False) -> Version:
    """Return the template of a model's continuations: a version without its text."""
    return Version("", model, "continuation", {"base_model": True} if base_model else {})


def evobench(files: Files, draws: int = 24) -> list[Record]:
    """Read EvoBench, where each of a few originals is continued by dozens of models."""

    def template(path: str, model: str) -> Version:
        return _continuation(model, base_model=path.startswith("LlaMA-2") and not _CHAT_TUNED.search(model))

    return _read(files, template, test_share=0, draws=draws)


def evobench_short(files: Files) -> list[Record]:
    """Read EvoBench's openings of peer reviews and answers to medical questions, less the task's own reviews."""
    official = set(OFFICIAL_REVIEWS.read_text().split())
    return [record for record in evobench(files, draws=16) if record.group not in official]


def fast_detect_gpt(files: Files) -> list[Record]:
    """Read Fast-DetectGPT's continuations, most of which are by base models."""

    def template(path: str, model: str) -> Version:
        return _continuation(model, base_model=path.startswith("exp_main") or model == "davinci")

    return _read(files, template, test_share=0.1, draws=5)


def imbd(files: Files) -> list[Record]:
    """Read Imitate Before Detect's rewrites, expansions and continuations."""

    def template(path: str, task_and_model: str) -> Version:
        task, model = task_and_model.split("_", 1)
        return Version("", model, "continuation" if task == "generation" else "rewrite")

    return _read(files, template, test_share=0, draws=8)


def adadetectgpt(files: Files) -> list[Record]:
    """Read AdaDetectGPT's continuations, which are only scored."""
    records = _read(files, lambda path, model: _continuation(model), test_share=1, draws=0)
    # EvoBench has no other human texts than these articles and stories, so most must be left to it.
    return [replace(record, test_share=1 / 3) if record.domain in ("news", "stories") else record for record in records]
