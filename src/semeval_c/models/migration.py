"""Migrates the model folders of earlier releases, so that all other code sees only today's form.

Loading passes each config through `migrate`, and each set of weights through `migrate_tensors`. The folder itself is
never changed. Whoever adds, renames or removes a setting or a tensor, or changes a default, adds to a table here.
"""

from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, TypeVar

from semeval_c.files.splits import group_key, shuffled_groups
from semeval_c.models.settings import split_commas
from semeval_c.text.document import Document

T = TypeVar("T")

# Each line of a table of settings is (model names, the entries for those models). A plugin matches only `_EVERY`.
_EVERY = ("*",)
_FINE_TUNED = ("encoder", "robust", "compact")
_RECURRENT = ("char-lstm", "sentence-lstm")
_NEURAL = (*_FINE_TUNED, *_RECURRENT, "light", "surprisal", "baseline")
# These are constants now, or gone. None affects a trained model's predictions, but they say how it was trained, so
# they move to `training.retired_settings`.
RETIRED_SETTINGS: list[tuple[tuple[str, ...], tuple[str, ...]]] = [
    (_EVERY, ("calibration_texts", "calibration_human_texts")),
    ((*_FINE_TUNED, "light", "surprisal"), ("unit_loss", "distance_loss")),
    (_FINE_TUNED, ("weight_decay", "warmup", "clip", "patience", "backbone_dropout", "phrase_dropout")),
    (_FINE_TUNED, ("crops_anywhere", "all_machine", "matched", "glued", "teacher_weight", "balance")),
    (("surprisal",), ("feature_dropout",)),
]
# Each old name, and today's.
RENAMED_SETTINGS: list[tuple[tuple[str, ...], dict[str, str]]] = [
    (_NEURAL, {"average_epochs": "ema_epochs", "decay": "lr_decay", "warmup": "warmup_ratio", "clip": "max_grad_norm"}),
    (_RECURRENT, {"unit_loss": "tagging_loss_weight", "distance_loss": "distance_loss_weight"}),
    (_FINE_TUNED, {"rank": "lora_rank", "head_rate": "head_lr_factor", "untaught_epochs": "teacher_delay"}),
]
# What a folder that lacks a setting was trained with, under today's name. A later line overrides an earlier one.
ABSENT_SETTINGS: list[tuple[tuple[str, ...], dict[str, Any]]] = [
    (_EVERY, {"left_out": "", "false_alarms": 0.005, "pooled_false_alarms": 1.0, "prose": False}),
    (_NEURAL, {"texts_at_once": 0, "judged": 300, "start": ""}),
    (_FINE_TUNED, {"capitals": False, "head": "boundary", "head_lr_factor": 10.0, "int8": False, "int4": False}),
    (_FINE_TUNED, {"joints": 0.0, "typos": 0.0, "draws": 0.0, "mined": 0, "teacher_delay": 0}),
    (_FINE_TUNED, {"emphasis": "", "new_share": 0.45}),
    (("encoder", "compact"), {"lora_rank": 0}),
    (("encoder", "robust"), {"teacher": "", "taught": 0.15, "packed": False}),
    (("robust",), {"head": "gate", "head_lr_factor": 2.0}),
    (("baseline",), {"windows": False, "first_tag": True}),
    (("char-lstm", "light"), {"joints": 0.0}),
    (("light", "surprisal"), {"character_epochs": 0, "refit": 0.0}),
    (("surprisal",), {"phrase_dropout": 0.0, "pooling": False, "int8": False}),
    (("surprisal",), {"cascade": False, "scorer": "", "repetition": False}),
]
# What a `surprisal` that stores no `token_scores.Constants` was trained with. Only its predictability steps.
ABSENT_TOKEN_SCORE_CONSTANTS = {
    "tilts": [(0.0, -0.3, 0.1), (0.0, 0.15, 0.3), (0.0, 0.3, 0.3), (0.0, 0.6, 0.3)],
    **{"entropy_weight": 1.5, "opening_nats": 1.0, "token_weight": 0.85, "decorrelation": 0.0},
    **{"human_predictability": -0.28, "human_novelty": 0.0, "human_std": 0.15},
    **{"position_alpha": 2.0, "position_beta": 2.5, "in_domain_position": (1.5, 2.5)},
    **{"sentence_start_nats": 0.0, "logit_weight": 0.0},
    **{"new_domain_weight": 1 / 6, "new_generator_weight": 1 / 2},
}
# Each substring of today's tensor names, and what stood in its place in older folders.
RENAMED_TENSORS = {".head.": "."}
# The ends of the names of tensors that a folder may lack. They stay as the untrained network has them.
ABSENT_TENSORS = (".familiar", ".familiar_ranges")
# A file is taken for a model's training file if this many of its first groups were held out. Unrelated files would
# share so many group names only if both simply number their groups.
_MATCHING_GROUPS = 3


def _entries_for(model: str, table: Sequence[tuple[tuple[str, ...], T]]) -> list[T]:
    return [entries for models, entries in table if models == _EVERY or model in models]


def _migrate_settings(model: str, stored: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return a model's settings under today's names and with none missing, and apart from them, its retired ones."""
    retired_names = set(chain.from_iterable(_entries_for(model, RETIRED_SETTINGS)))
    new_names = ChainMap(*_entries_for(model, RENAMED_SETTINGS))
    settings, retired = {}, {}
    for name, value in stored.items():
        if name in retired_names:
            retired[name] = value
        else:
            settings[new_names.get(name, name)] = value
    for absent in reversed(_entries_for(model, ABSENT_SETTINGS)):
        for name, value in absent.items():
            settings.setdefault(name, value)
    return settings, retired


def migrate(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Return the values of a `config.json` of any age, as this release would have written them.

    An ensemble's members have configs of their own, which come through here when they are loaded.
    """
    settings, retired = _migrate_settings(stored["model"], stored.get("settings", {}))
    training = {**stored.get("training", {})}
    if retired:
        training["retired_settings"] = retired
    if stored["model"] == "surprisal":
        training.setdefault("token_score_constants", ABSENT_TOKEN_SCORE_CONSTANTS)
    if "parts" in training:  # A model keeps each part's settings beside the record of that part's training.
        training["parts"] = dict(training["parts"])
        for name, part in training["parts"].items():
            part_settings, part_retired = _migrate_settings(name, part["settings"])
            training["parts"][name] = {**part, "settings": part_settings}
            if part_retired:
                training["parts"][name]["retired_settings"] = part_retired
    config = {**stored, "settings": settings, "training": training}
    if "calibration_files" not in stored:  # The files that were wholly left out were once listed as trained on.
        files = stored.get("train_files", [])
        left_out = split_commas(settings["left_out"])
        config["train_files"] = [file for file in files if file["name"] not in left_out]
        config["calibration_files"] = [file for file in files if file["name"] in left_out]
    return config


def migrate_tensors(stored: Mapping[str, T], untrained: Mapping[str, T]) -> dict[str, T]:
    """Return a folder's tensors under the names that today's network, whose tensors are `untrained`, gives them."""
    new_names = {}
    for name in untrained:
        for new_part, old_part in RENAMED_TENSORS.items():
            new_names[name.replace(new_part, old_part)] = name
    tensors = {name: tensor for name, tensor in untrained.items() if name.endswith(ABSENT_TENSORS)}
    for name, tensor in stored.items():
        tensors[name if name in untrained else new_names.get(name, name)] = tensor
    return tensors


def is_training_file(documents: Sequence[Document], held_out_groups: Iterable[str]) -> bool:
    """Return whether these texts are from the training file of a model whose folder has no fingerprints.

    Such a folder's only trace of its texts is the names of the groups that it held out. Those came first in a fixed
    order, so they come first in any copy or part of its training file too.
    """
    first_groups = set(shuffled_groups(documents)[:_MATCHING_GROUPS])
    keys = {group_key(document) for document in documents if document.group in first_groups}
    return len(keys) == _MATCHING_GROUPS and keys <= set(held_out_groups)
