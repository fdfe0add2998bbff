"""Finds which of a token classifier's tags mean machine-written text, from the `id2label` of its config.

It knows plain names such as `machine` and `AI`, the same under a BIO tagging scheme's prefixes, and the unnamed 0 and 1
of systems for SemEval-2024 Task 8 C. Where the names leave a doubt it asks for the setting `machine`.
"""

import re
from collections.abc import Mapping
from contextlib import suppress

from semeval_c.errors import UsageError
from semeval_c.models.baseline_detectors.classifier import machine_classes

# A tag's place in its span, under the BIO, BIOES, BILOU and BMES schemes.
_SPAN_PREFIX = re.compile(r"^[BIESLUM][-_]")
# Pairs of a human's tag and a machine's, in lower case, whose meaning is plain only where they are the only two.
# The SemEval task's baseline and the systems made from it tag human tokens 0 and machine tokens 1.
_PAIRS = (("label_0", "label_1"), ("0", "1"), ("h", "m"))
# A BIO scheme's tag for whatever is in no span.
_OUTSIDE = "o"


def _plain_names(labels: Mapping[int, str]) -> dict[int, str]:
    """Return each tag's author, under a name that a text classifier's class might have."""
    names = {number: _SPAN_PREFIX.sub("", label).lower() for number, label in labels.items()}
    synonyms = {}
    if "human" not in names.values():  # Beside human spans, what lies outside them is not plainly anyone's.
        synonyms[_OUTSIDE] = "human"
    for human, machine in _PAIRS:
        if set(names.values()) in ({human, machine}, {_OUTSIDE, machine}):
            synonyms |= {human: "human", machine: "machine"}
    return {number: synonyms.get(name, name) for number, name in names.items()}


def machine_tags(labels: Mapping[int, str], requested: str, model_name: str) -> list[int]:
    """Return the numbers of the machine's tags: those that were requested, or else those whose names say so.

    labels: the classifier's `id2label`.
    requested: the setting `machine`, with names or numbers such as `B-AI,I-AI` or `1,2`. It may be empty.
    model_name: for the `UsageError` that an unknown or unclear tag raises.
    """
    if not requested:
        with suppress(UsageError):  # The next call raises again, with the tags as the config spells them.
            return machine_classes(_plain_names(labels), requested, model_name)
    return machine_classes(labels, requested, model_name)
