"""EvoBench, fast-detect-gpt, ImBD and AdaDetectGPT, which share a layout: two lists in step."""

import json
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePosixPath

from semeval_c.corpus.cleaning import clean
from semeval_c.corpus.originals import Files, Original, Version

_DOMAINS = {"xsum": "news", "writing": "stories", "squad": "wiki", "essay": "essays", "yelp": "reviews"}
# Each file cuts an original to the length of its own version, so copies agree only this far.
_SAME_WORDS = 60
_TUNED = re.compile("chat|vicuna|wizard|sharegpt")


def _read(files: Files, describe: Callable[[str, str], Version], test_share: float, draws: int) -> list[Original]:
    """`describe` gives the kind of a file's versions from its path, and from its name after the domain."""
    found: dict[str, Original] = {}
    for name, path in files.items():
        domain, rest = PurePosixPath(name).name.removesuffix(".raw_data.json").lower().split("_", 1)
        lists, kind = json.loads(path.read_bytes()), describe(name, rest)
        if domain == "yelp":  # Its quote marks are still escaped as in a CSV file.
            lists = {key: [text.replace('\\""', '"') for text in texts] for key, texts in lists.items()}
        for human, machine in zip(lists["original"], lists.get("sampled") or lists["rewritten"], strict=True):
            opening = " ".join(human.split(maxsplit=_SAME_WORDS)[:_SAME_WORDS])
            original = found.setdefault(opening, Original(human, _DOMAINS[domain], test_share, draws))
            original.text = max(original.text, human, key=len)
            original.versions.append(replace(kind, text=machine))
    return [replace(original, text=clean(original.text)) for original in found.values()]


def evobench_version(path: str, model: str) -> Version:
    return Version("", model, "continuation", path.startswith("LlaMA-2") and not _TUNED.search(model))


def evobench(files: Files) -> list[Original]:
    return _read(files, evobench_version, test_share=0, draws=24)


def fast_detect_gpt(files: Files) -> list[Original]:
    def describe(path: str, model: str) -> Version:
        return Version("", model, "continuation", path.startswith("exp_main") or model == "davinci")

    return _read(files, describe, test_share=0.1, draws=5)


def imbd(files: Files) -> list[Original]:
    def describe(_: str, rest: str) -> Version:
        task, model = rest.split("_", 1)
        return Version("", model, "continuation" if task == "generation" else "rewrite")

    return _read(files, describe, test_share=0, draws=8)


def adadetectgpt(files: Files) -> list[Original]:
    originals = _read(files, lambda _, model: Version("", model, "continuation"), test_share=1, draws=0)
    # EvoBench has no other human texts than these articles and stories, so most must be left to it.
    return [replace(each, test_share=1 / 3) if each.domain in ("news", "stories") else each for each in originals]
