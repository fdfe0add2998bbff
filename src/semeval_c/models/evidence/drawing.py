"""How often a fine-tuned model draws each of its training texts."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from semeval_c.models.evidence.recipes import FineTuningSettings
from semeval_c.models.nn.sampler import domain_weights
from semeval_c.models.settings import items
from semeval_c.text.document import Document

_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me)\b")
# In each hundred words, for a text to count as written in the first person.
_FIRST_PERSON_WORDS = 1.0
_LENGTH_BANDS = (100, 220)
# A kind that one author seldom writes would else be learned by heart.
_MOST_FACTOR = 4.0


def _kind(document: Document) -> tuple[object, ...]:
    """The genre, person and length. Person is that of the machine's words, where there are any."""
    words = [word for start, end in document.spans for word in document.words[start:end]] or document.words
    first_person = len(_FIRST_PERSON.findall(" ".join(words))) >= _FIRST_PERSON_WORDS * len(words) / 100
    return document.fields.get("genre"), first_person, sum(document.n_words > edge for edge in _LENGTH_BANDS)


def matched(documents: Sequence[Document], weights: Sequence[float]) -> list[float]:
    """The weights, changed so that genre, person and length say as little as they can of whether a text is human.

    Each kind gets the same share of the all-human texts as of the others: the geometric mean of its two shares.
    """
    cells = [(_kind(document), document.all_human) for document in documents]
    mass, totals = defaultdict[object, float](float), defaultdict[bool, float](float)
    for (kind, human), weight in zip(cells, weights, strict=True):
        mass[kind, human] += weight
        totals[human] += weight
    if not (totals[True] and totals[False]):
        return list(weights)

    def factor(kind: object, human: bool) -> float:
        ratio = mass[kind, not human] / totals[not human] / (mass[kind, human] / totals[human])
        return min(max(math.sqrt(ratio), 1 / _MOST_FACTOR), _MOST_FACTOR)

    return [weight and weight * factor(*cell) for cell, weight in zip(cells, weights, strict=True)]


def draw_weights(settings: FineTuningSettings, documents: Sequence[Document], known: Collection[str]) -> list[float]:
    """`known` are the domains of the model that training goes on from."""
    factors = {name: float(factor) for name, factor in (item.split(":") for item in items(settings.emphasis))}
    domains = [str(document.fields.get("domain")) for document in documents]
    weights = domain_weights(domains, settings.balance, known, settings.new_share)
    for number, fields in enumerate(document.fields for document in documents):
        flags = (name for name, value in fields.items() if value is True)
        kinds = {domains[number], str(fields.get("made")), str(fields.get("source")), *flags}
        weights[number] *= math.prod(factor for name, factor in factors.items() if name in kinds)
    return matched(documents, weights) if settings.matched else weights
