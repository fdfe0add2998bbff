"""Reads OUTFOX's student essays and SeqXGPT's mixed prose, and the continuations of them that the package holds.

A model wrote those continuations for this project. `tables/continuations.jsonl` has them without their human openings.
"""

import re
from collections import Counter
from functools import cache
from pathlib import PurePosixPath

from semeval_c.corpus.cleaning import clean
from semeval_c.corpus.readers.loading import json_lines, pickled_strings
from semeval_c.corpus.records import TABLES, Files, Record, Version, text_key

# Each OUTFOX folder's model, and about how many words its essays keep their sense for: they end in word salad.
_OUTFOX_MODELS = {"chatgpt": ("gpt-3.5-turbo", 170), "text_davinci_003": ("text-davinci-003", 120)}
# Some essays fall apart sooner. Salad starts where several rare words come within a few words of each other.
_SALAD_WINDOW_WORDS = 20
_SALAD_RARE_WORDS = 3
# A word is rare if it is in fewer essays than this.
_MIN_ESSAYS = 2
_LETTERS = re.compile(r"[a-z]+")

_SEQXGPT_CHAT_MODEL = "gpt3re"
_SEQXGPT_MODELS = {_SEQXGPT_CHAT_MODEL: "gpt-3", "gpt2": "gpt2-xl", "gptj": "gpt-j-6b", "gptneo": "gpt-neo-2.7b"}


@cache
def _continuations_by_original() -> dict[str, list[dict]]:
    entries: dict[str, list[dict]] = {}
    for entry in json_lines(TABLES / "continuations.jsonl"):
        entries.setdefault(entry["original"], []).append(entry)
    return entries


def bundled_continuations(published: str) -> list[Version]:
    """Return the package's continuations of a text. It is given as published, so a change to cleaning loses none."""
    return [
        Version(" ".join([*published.split()[: entry["after"]], entry["continuation"]]), "claude", "continuation")
        for entry in _continuations_by_original().get(text_key(published), [])
    ]


def _before_salad(essay: str, max_words: int, essays_with_word: Counter[str]) -> str:
    """Return a generated essay up to where it decays into word salad."""
    words = re.findall(r"\S+\s*", essay)[:max_words]
    rare = [
        index
        for index, word in enumerate(words)
        if any(essays_with_word[letters] < _MIN_ESSAYS for letters in _LETTERS.findall(word.lower()))
    ]
    for first, last in zip(rare, rare[_SALAD_RARE_WORDS - 1 :], strict=False):
        if last - first < _SALAD_WINDOW_WORDS:
            return "".join(words[:first])
    return "".join(words)


def outfox(files: Files) -> list[Record]:
    """Read OUTFOX: pickled lists, in step, of students' essays and of models' essays on the same prompts."""
    lists = {PurePosixPath(name).parts[1]: pickled_strings(path) for name, path in files.items()}
    counts = Counter(word for texts in lists.values() for text in texts for word in set(_LETTERS.findall(text.lower())))
    records = [
        Record(clean(text), "students", test_share=0.15, draws=5, versions=bundled_continuations(text), published=text)
        for text in lists.pop("common")
    ]
    for folder, texts in lists.items():
        model, max_words = _OUTFOX_MODELS[folder]
        for record, text in zip(records, texts, strict=True):
            record.versions.append(Version(_before_salad(text, max_words, counts), model, "prompted"))
    return records


def seqxgpt(files: Files) -> list[Record]:
    """Read SeqXGPT's out-of-distribution set: a file of human texts, and a file of continuations for each model."""
    rows = json_lines(*files.values())
    records = {
        " ".join(text.split()): Record(clean(text), "mixed", draws=5, versions=bundled_continuations(text))
        for text in (row["text"] for row in rows if row["label"] == "human")
    }
    for row in (row for row in rows if row["label"] != "human"):
        model = row["label"]
        prompt = " ".join(row["text"][: row["prompt_len"]].split())
        if original := next((record for text, record in records.items() if text.startswith(prompt)), None):
            fields = {} if model == _SEQXGPT_CHAT_MODEL else {"base_model": True}
            version = Version(row["text"], _SEQXGPT_MODELS.get(model, model), "continuation", fields, real_joint=False)
            original.versions.append(version)
    return list(records.values())
