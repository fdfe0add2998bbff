"""Whole essays and stories by chat models: slop-score, FAID and truth-mirror."""

import json
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path, PurePosixPath

from semeval_c.corpus.cleaning import without_preface
from semeval_c.corpus.originals import Files, text_key
from semeval_c.corpus.overlap import Runs
from semeval_c.corpus.pieces import ABSTRACTS, ESSAYS, FICTION, NEWS, Kind, Piece, draw_side
from semeval_c.corpus.readers.paragraphs import REFERENCES, prose
from semeval_c.files.jsonl import read_objects

# No text by these is trained on.
LEFT_OUT_FAMILIES = ("kimi", "glm")

_STORY_PROMPTS = 150
# Of every twelve prompts.
_PROMPT_SIDES = {0: "test", 6: "test", 3: "calibration"}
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
_BACK_MATTER = re.compile(
    r"""\W*(?:key\ ?words|word\ count|disclaimer
    |(?:important\ |author['’]s\ )?notes?\b[^.]{0,30}:|(?:explanation|key\ (?:improvements|changes))\b[^.]*$)
    |[*(_]*(?:would\ you\ like\ me|do\ you\ want\ me\ to\ (?:expand|elab|refine)|let\ me\ know\ if
    |i\ hope\ (?:this|you\ enjoy)|if\ you(?:['’]d|\ would)\ like,\ i|to\ help\ me\ (?:refine|tailor))""",
    re.IGNORECASE | re.VERBOSE,
)
_ON_THE_TASK = re.compile(r"provided summary|summary provided|1,?000 words|know if you['’]d like any")
_LABEL = re.compile(r"\A\W*(?:abstract|introduction|conclusion)\W*:\W*", re.IGNORECASE)
_EXAM_QUESTION = re.compile(
    r"\A.{0,900}(?:at least 250 words|from your (?:own )?(?:knowledge or )?experience)\.?", re.S
)
_EXAM_ESSAYS = Kind("exam essays", "essay")
_HART_KINDS = {"arxiv": Kind("scientific papers", "academic"), "essay": ESSAYS, "news": NEWS, "writing": FICTION}
_HART_FIELD = re.compile(r"^# (id|domain|url|title or prompt|generation) *\n", re.MULTILINE)
_MOST_UNCHANGED = 0.8


def own_prose(answer: str) -> str:
    """Without its title, remarks to the user and references. Empty for a refusal."""
    lines = [line for line in without_preface(_THOUGHTS.sub("", answer).strip()).splitlines() if line.strip()]
    if not lines or _REFUSAL.match(lines[0]) or (_REFUSAL.search(lines[0]) and '"' not in lines[0]):
        return ""
    body = lines[1:] if _OPENING_REMARK.search(lines[0]) else lines
    own = takewhile(lambda line: not (REFERENCES.match(line) or _BACK_MATTER.match(line)), body)
    return prose(_LABEL.sub("", line) for line in own if not _ON_THE_TASK.search(line))


def slop_score(files: Files) -> list[Piece]:
    pieces = []
    for name, path in files.items():
        (answers,) = json.loads(path.read_bytes()).values()
        model = PurePosixPath(name).name.removesuffix(".json").lower()
        for sample in answers["samples"]:
            prompt = sample["prompt_index"]
            side, kind = _PROMPT_SIDES.get(prompt % 12, "train"), FICTION if prompt < _STORY_PROMPTS else ESSAYS
            left_out = model.startswith(LEFT_OUT_FAMILIES)
            if (side == "train" and left_out) or (side != "train" and kind == ESSAYS and not left_out):
                continue
            # A person wrote the prompt, which some stories open with.
            text = Runs([sample["prompt"]]).removed_from(own_prose(sample.get("output") or ""))
            pieces.append(Piece(text, kind, f"prompt-{prompt}", model, machine=True, side=side))
    return pieces


def faid(files: Files) -> list[Piece]:
    """Its people's essays are undated. They are kept: without them, every exam essay in training would be a model's."""
    pieces = {}
    for name, path in files.items():
        *_, setting, folder, _ = PurePosixPath(name).parts
        author, kind = folder.removesuffix("-text"), ABSTRACTS if setting == "Unseen_Generator" else _EXAM_ESSAYS
        for row in read_objects(path):
            if author == "human":
                text = prose(_EXAM_QUESTION.sub("", row.values["text"]).splitlines())
            else:
                text = own_prose(row.values["text"])
            pieces[text] = Piece(text, kind, text_key(text), author, machine=author != "human")
    return list(pieces.values())


def _records(path: Path) -> Iterator[dict[str, str]]:
    for record in path.read_text(encoding="utf-8-sig").split("========"):
        _, *cells = map(str.strip, _HART_FIELD.split(record))
        if cells:
            yield dict(zip(cells[::2], cells[1::2], strict=True))


def truth_mirror(files: Files) -> list[Piece]:
    """Held-out ids give only what a commercial humanizer made of them."""
    records = [(name, record) for name, path in files.items() for record in _records(path)]
    plain = {record["id"]: own_prose(record["generation"]) for name, record in records if "/origin/" in name}
    pieces = {}
    for name, record in records:
        side, text, fields = draw_side(record["id"], 0.28, 0.14), plain.get(record["id"], ""), {}
        if "/annotated/" in name:
            before, text = Runs([text]), own_prose(record["generation"])
            fields = {"humanizer": record["url"].split("/")[2] if "url" in record else "by hand"}
            if before.share_of(text) > _MOST_UNCHANGED:
                continue
        if side == "train" or (fields and "url" in record):
            kind = _HART_KINDS[record["domain"]]
            pieces[text] = Piece(text, kind, text_key(record["id"]), "unnamed", True, side, fields=fields)
    return list(pieces.values())
