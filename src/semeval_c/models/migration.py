"""All that is known of older model folders. Loading passes each through here, and other code sees only today's form.

Whoever adds a setting or a tensor, or changes a default, adds a line to one of the tables.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from semeval_c.files.splits import group_key, shuffled_groups
from semeval_c.files.writing import digest
from semeval_c.models.settings import items
from semeval_c.text.document import Document

T = TypeVar("T")

_EVERY = ("*",)
_FINE_TUNED = ("encoder", "robust", "compact")
_NEURAL = (*_FINE_TUNED, "light", "surprisal", "baseline", "char-lstm", "sentence-lstm")
# What a folder that lacks a setting was trained with. A later line overrides an earlier one.
ABSENT_SETTINGS: list[tuple[tuple[str, ...], dict[str, Any]]] = [
    (_EVERY, {"left_out": "", "false_alarms": 0.005, "prose": False}),
    (_EVERY, {"calibration_texts": 0, "calibration_human_texts": 0, "pooled_false_alarms": 1.0}),
    (_NEURAL, {"texts_at_once": 0, "judged": 300, "start": ""}),
    (_FINE_TUNED, {"capitals": False, "head": "boundary", "head_rate": 10.0, "phrase_dropout": 0.0}),
    (_FINE_TUNED, {"all_machine": 0.0, "joints": 0.0, "typos": 0.0, "draws": 0.0, "mined": 0}),
    (_FINE_TUNED, {"balance": 0.6, "emphasis": "", "new_share": 0.45, "glued": ""}),
    (_FINE_TUNED, {"matched": False, "int8": False, "int4": False, "untaught_epochs": 0}),
    (("encoder", "compact"), {"rank": 0}),
    (("encoder", "robust"), {"teacher": "", "taught": 0.15, "teacher_weight": 0.5, "packed": False}),
    (("robust",), {"head": "gate", "head_rate": 2.0, "calibration_texts": 200}),
    (("baseline",), {"windows": False, "first_tag": True}),
    (("char-lstm",), {"joints": 0.0}),
    (("surprisal",), {"phrase_dropout": 0.0, "pooling": False, "int8": False}),
    (("light",), {"joints": 0.0}),
]
# A part of a tensor's name, and what it was.
RENAMED_TENSORS = {".head.": "."}
# The ends of the names of tensors that a folder may lack. They stay as the untrained network has them.
ABSENT_TENSORS = (".familiar", ".familiar_ranges")
# By chance, a file's first groups are among another file's held-out ones only where both number their groups.
_TELLING_GROUPS = 3


def _settings(model: str, stored: Mapping[str, Any]) -> dict[str, Any]:
    entries = (entry for models, entry in ABSENT_SETTINGS if models == _EVERY or model in models)
    return {**stored, **{key: value for entry in entries for key, value in entry.items() if key not in stored}}


def migrate(stored: Mapping[str, Any]) -> dict[str, Any]:
    """The values of a `config.json` of any age, as this release would have written them."""
    card = {**stored, "settings": _settings(stored["model"], stored.get("settings", {}))}
    if parts := stored.get("training", {}).get("parts"):
        parts = {name: {**part, "settings": _settings(name, part["settings"])} for name, part in parts.items()}
        card["training"] = {**stored["training"], "parts": parts}
    if "calibration_files" not in stored:
        files, left_out = stored.get("train_files", []), items(card["settings"]["left_out"])
        card["train_files"] = [file for file in files if file["name"] not in left_out]
        card["calibration_files"] = [file for file in files if file["name"] in left_out]
    if "readme_digest" not in stored:
        card["readme_digest"] = digest(_first_readme(stored))
    return card


def migrate_tensors(stored: Mapping[str, T], untrained: Mapping[str, T]) -> dict[str, T]:
    """A folder's tensors, under the names that the network gives them."""
    old_names = {name.replace(new, old): name for name in untrained for new, old in RENAMED_TENSORS.items()}
    absent = {name: tensor for name, tensor in untrained.items() if name.endswith(ABSENT_TENSORS)}
    return absent | {name if name in untrained else old_names.get(name, name): t for name, t in stored.items()}


def is_training_file(documents: Sequence[Document], held_out_groups: Iterable[str]) -> bool:
    """For a folder with no fingerprints, whose only trace of its texts is the names of the groups that it held out.

    Those came first in a fixed order. So they come first in any copy or part of its training file too.
    """
    first = set(shuffled_groups(documents)[:_TELLING_GROUPS])
    keys = {group_key(document) for document in documents if document.group in first}
    return len(keys) == _TELLING_GROUPS and keys <= set(held_out_groups)


_FIRST_README = """\
---
library_name: "semeval-c"
pipeline_tag: "token-classification"
tags: ["machine-generated-text-detection", "boundary-detection", "semeval-2024"]
{base_model}---

# A {model} model for semeval-c

It finds where a text turns from human-written to machine-written, with a 90% interval. \
semeval-c {version} made it, and wrote this page from `config.json`.

## Use

```python
import semeval_c

model = semeval_c.load("FOLDER_OR_HUB_ID")
[prediction] = model.predict("The text to examine.")
print(prediction.machine_found, prediction.label, prediction.interval)
```

`label` is the index of the first machine word in `text.split(" ")`.

## Limits

{limits}

Its answer is statistical evidence, and no proof of misconduct.

## Training

It is on the `{track}` track. {rule} Its seed is {seed}.

{files}{domains}{backbones}## Settings

| setting | value |
| --- | --- |
{settings}"""


def _first_readme(card: Mapping[str, Any]) -> str:
    """The page that release 0.1.0 wrote. It kept no checksum of it, so only this tells whether one has been edited."""

    def code(value: object) -> str:
        text = "".join(char if char.isprintable() else "\ufffd" for char in str(value))
        return "`" + text.replace("`", "'").replace("|", "\\|") + "`" if text.strip() else ""

    def rows(cells: Iterable[Sequence[str]]) -> str:
        return "".join(f"| {' | '.join(row)} |\n" for row in cells)

    def table(columns: Sequence[str], cells: Sequence[Sequence[str]]) -> str:
        return rows([columns, ["---"] * len(columns), *cells]) + "\n" if cells else ""

    uses = {
        "training": card.get("train_files", []),
        "choosing the epoch, and calibration": filter(None, [card.get("dev_file")]),
        "training a model that this one is made from": card.get("other_files", []),
    }
    files = [[code(f["name"]), f"{f['rows']:,}", use, code(f["sha256"][:12])] for use in uses for f in uses[use]]
    backbones, calibration = card.get("backbones", []), card.get("calibration", {})
    on_hub = sorted({b["id"] for b in backbones if re.fullmatch(r"\w[\w.-]*/[\w.-]+", b["id"], re.ASCII)})
    return _FIRST_README.format(
        base_model=f"base_model: {json.dumps(on_hub)}\n" if on_hub else "",
        model=code(card["model"]),
        version=card.get("package_version"),
        limits="It was never checked on all-human texts, and may find machine text in any of them."
        if (rate := calibration.get("false_alarm_rate")) is None
        else f"It finds machine text in {rate:.1%} of {calibration.get('human_texts', 0):,} all-human texts: "
        f"{code(calibration.get('measured_on', ''))}. Other kinds of writing may be flagged more often.",
        track=card.get("track"),
        rule="It saw only the subtask C training file, as the competition requires."
        if card.get("track") == "official"
        else "It may have seen more data than the competition allows.",
        seed=card.get("seed"),
        files=table(["file", "rows", "used for", "SHA-256"], files),
        domains=f"Domains: {', '.join(map(code, card['domains']))}.\n\n" if card.get("domains") else "",
        backbones=table(["backbone", "revision"], [[code(b["id"]), code(b.get("revision") or "")] for b in backbones]),
        settings=rows([code(key), code(value)] for key, value in card.get("settings", {}).items()),
    )
