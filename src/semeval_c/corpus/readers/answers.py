"""Reads whole essays and stories that chat models wrote in answer to prompts: Slop Score, FAID and HART (truth-mirror).

Regular expressions cut each answer down to its prose. The answers have no human originals, so the build pairs them.
"""

import json
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path, PurePosixPath

from semeval_c.corpus.cleaning import without_preface
from semeval_c.corpus.overlap import NgramIndex
from semeval_c.corpus.readers.loading import json_lines
from semeval_c.corpus.readers.paragraphs import REFERENCES, prose
from semeval_c.corpus.records import Files, Record, text_key
from semeval_c.corpus.split import draw_split

# No text by these families of models is trained on, so that the `recent` files measure unseen generators.
HELD_OUT_FAMILIES = ("kimi", "glm")

# Slop Score's first prompts ask for stories, and the rest for essays.
_STORY_PROMPTS = 150
# By a prompt's index modulo 12. The other nine in twelve are for training.
_PROMPT_SPLITS = {0: "test", 6: "test", 3: "calibration"}
_THOUGHTS = re.compile(r"<think>.*?</think>", re.DOTALL)
_REFUSAL = re.compile(
    r"\bI(?: am|['’]m)? (?:cannot|can['’]t|unable to|not able to) (?:fulfill|provide|(?:help|assist) with|comply|"
    r"(?:write|create|generate|reproduce|recreate|reconstruct) (?:a|an|the|that|this|content))|\b[Aa]s an AI\b"
)
_OPENING_REMARK = re.compile(
    r"\b(?:here(?: is|['’]s)|below is|the following is)\b.{0,80}\b(?:essay|story|piece|draft)\b"
    r"|\b(?:the|your|provided) (?:summary|prompt)\b|\b\d{3,4}[ -]words?\b",
    re.IGNORECASE,
)
# A line after which an answer has no more prose: keywords, notes, or an offer of more help.
_BACK_MATTER = re.compile(
    r"""\W*(?:key\ ?words|word\ count|disclaimer
    |(?:important\ |author['’]s\ )?notes?\b[^.]{0,30}:|(?:explanation|key\ (?:improvements|changes))\b[^.]*$)
    |[*(_]*(?:would\ you\ like\ me|do\ you\ want\ me\ to\ (?:expand|elab|refine)|let\ me\ know\ if
    |i\ hope\ (?:this|you\ enjoy)|if\ you(?:['’]d|\ would)\ like,\ i|to\ help\ me\ (?:refine|tailor))""",
    re.IGNORECASE | re.VERBOSE,
)
# A line in which the model comments on its instructions.
_ON_THE_TASK = re.compile(r"provided summary|summary provided|1,?000 words|know if you['’]d like any")
# A section's heading that runs into its first line.
_LABEL = re.compile(r"\A\W*(?:abstract|introduction|conclusion)\W*:\W*", re.IGNORECASE)
# The task that many of FAID's human essays open with.
_EXAM_QUESTION = re.compile(
    r"\A.{0,900}(?:at least 250 words|from your (?:own )?(?:knowledge or )?experience)\.?", re.S
)
_HART_DOMAINS = {"arxiv": "papers", "essay": "essays", "news": "news", "writing": "fiction"}
_HART_FIELD = re.compile(r"^# (id|domain|url|title or prompt|generation) *\n", re.MULTILINE)
# A humanized text that keeps more of its 10-grams is in effect the plain one.
_MAX_UNCHANGED_SHARE = 0.8


def answer_prose(answer: str) -> str:
    """Return a chat answer without its title, remarks to the user and references, or an empty string for a refusal."""
    lines = [line for line in without_preface(_THOUGHTS.sub("", answer).strip()).splitlines() if line.strip()]
    if not lines or _REFUSAL.match(lines[0]) or (_REFUSAL.search(lines[0]) and '"' not in lines[0]):
        return ""
    body = lines[1:] if _OPENING_REMARK.search(lines[0]) else lines
    kept = takewhile(lambda line: not (REFERENCES.match(line) or _BACK_MATTER.match(line)), body)
    return prose(_LABEL.sub("", line) for line in kept if not _ON_THE_TASK.search(line))


def slop_score(files: Files) -> list[Record]:
    """Read Slop Score, in which every model answers the same prompts, and splits it by prompt and by model family."""
    records = []
    for name, path in files.items():
        (answers,) = json.loads(path.read_bytes()).values()
        model = PurePosixPath(name).name.removesuffix(".json").lower()
        for sample in answers["samples"]:
            prompt = sample["prompt_index"]
            split = _PROMPT_SPLITS.get(prompt % 12, "train")
            domain = "fiction" if prompt < _STORY_PROMPTS else "essays"
            unseen = model.startswith(HELD_OUT_FAMILIES)
            # The held-out files take every model's stories, but only the unseen families' essays.
            if (split == "train" and unseen) or (split != "train" and domain == "essays" and not unseen):
                continue
            # A person wrote the prompt, which some stories open with.
            text = NgramIndex([sample["prompt"]]).remove_shared(answer_prose(sample.get("output") or ""))
            records.append(Record(text, domain, model, machine=True, group=f"prompt-{prompt}", split=split))
    return records


def faid(files: Files) -> list[Record]:
    """Read FAID's exam essays and abstracts, whose folders name their authors.

    The human essays are undated. They are kept, because without them every exam essay in training would be a model's.
    """
    records = {}
    for name, path in files.items():
        *_, setting, folder, _ = PurePosixPath(name).parts
        author = folder.removesuffix("-text")
        domain = "abstracts" if setting == "Unseen_Generator" else "exams"
        for row in json_lines(path):
            if author == "human":
                text = prose(_EXAM_QUESTION.sub("", row["text"]).splitlines())
            else:
                text = answer_prose(row["text"])
            records[text] = Record(text, domain, author, machine=author != "human")
    return list(records.values())


def _hart_entries(path: Path) -> Iterator[dict[str, str]]:
    """Yield the entries of a HART file, each as its fields by their `# heading`."""
    for entry in path.read_text(encoding="utf-8-sig").split("========"):
        _, *cells = map(str.strip, _HART_FIELD.split(entry))
        if cells:
            yield dict(zip(cells[::2], cells[1::2], strict=True))


def truth_mirror(files: Files) -> list[Record]:
    """Read HART's plain and humanized machine texts. A held-out id gives only what a commercial humanizer made."""
    entries = [(name, entry) for name, path in files.items() for entry in _hart_entries(path)]
    plain = {entry["id"]: answer_prose(entry["generation"]) for name, entry in entries if "/origin/" in name}
    records = {}
    for name, entry in entries:
        split = draw_split(entry["id"], test=0.28, calibration=0.14)
        text = plain.get(entry["id"], "")
        fields = {}
        if "/annotated/" in name:
            before = NgramIndex([text])
            text = answer_prose(entry["generation"])
            fields = {"humanizer": entry["url"].split("/")[2] if "url" in entry else "by hand"}
            if before.shared_fraction(text) > _MAX_UNCHANGED_SHARE:
                continue
        if split == "train" or (fields and "url" in entry):
            domain = _HART_DOMAINS[entry["domain"]]
            group = text_key(entry["id"])
            records[text] = Record(text, domain, "unnamed", machine=True, group=group, split=split, fields=fields)
    return list(records.values())
