"""Finds which of a token classifier's tags mean machine-written text, from the `id2label` of its config.

It knows plain names such as `machine` and `AI`, the same under a BIO tagging scheme's prefixes, and the unnamed 0 and 1
of the task's own systems. Where the names leave a doubt it asks for the setting `machine`, and never guesses.
"""

import re
from collections.abc import Mapping
from contextlib import suppress

from semeval_c.errors import UsageError
from semeval_c.models.baseline_detectors.classifier import machine_classes

# A tag's place in its span, under the BIO, BIOES, BILOU and BMES schemes.
_SPAN_PREFIX = re.compile(r"^[BIESLUM][-_]")
# Pairs of a human's tag and a machine's, in lower case, whose meaning is plain only where they are the only two.
# The organisers' baseline and the systems made from it tag human tokens 0 and machine tokens 1.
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


def machine_tags(labels: Mapping[int, str], setting: str, name: str) -> list[int]:
    """Return the numbers of the machine's tags: those in the setting `machine`, or else those whose names say so.

    labels: the `id2label` of the classifier called `name`.
    """
    if not setting:
        with suppress(UsageError):  # The refusal below lists the tags as the config spells them.
            return machine_classes(_plain_names(labels), setting, name)
    return machine_classes(labels, setting, name)
