"""All that is known of older model folders. Loading passes each through here, and other code sees only today's form.

Whoever adds a setting or a tensor, or changes a default, adds a line to one of the tables.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from semeval_c.files.splits import group_key, shuffled_groups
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
