"""The weights by which the fine-tuned encoder samples its training texts, where `draws` is set.

Three factors multiply: temperature sampling over domains, so that small ones are seen; the user's `emphasis`; and,
for a detector, stratified reweighting, so that genre, grammatical person and length do not give the label away.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from semeval_c.models.encoder.settings import FineTuningSettings
from semeval_c.models.settings import split_commas
from semeval_c.text.document import Document

_FIRST_PERSON = re.compile(r"\b(?:I|[Mm]y|me)\b")
# A text with so many of those pronouns in a hundred words counts as written in the first person.
_FIRST_PERSON_PERCENT = 1.0
# In words: they part short, middling and long texts.
_LENGTH_BAND_EDGES = (100, 220)
# Without a limit, the few texts of a stratum that one author seldom writes would be learned by heart.
_MAX_STRATUM_FACTOR = 4.0


def domain_weights(
    domains: Sequence[str], balance: float, earlier_domains: Collection[str], new_share: float
) -> list[float]:
    """Return a weight for each text, given its domain, such that a domain's total is its size to the power `balance`.

    In a warm start, the domains that are not among `earlier_domains` get `new_share` of the weight between them.
    A `new_share` of 0 treats them as any other.
    """
    sizes = Counter(domains)
    shares = {domain: size**balance for domain, size in sizes.items()}
    old_total = sum(share for domain, share in shares.items() if domain in earlier_domains)
    new_total = sum(share for domain, share in shares.items() if domain not in earlier_domains)
    if new_share and old_total and new_total:
        for domain in shares:
            shares[domain] *= (1 - new_share) / old_total if domain in earlier_domains else new_share / new_total
    return [shares[domain] / sizes[domain] for domain in domains]


class _Stratum(NamedTuple):
    """Holds the traits of a text that a detector must not take for signs of its author."""

    genre: object
    first_person: bool
    length_band: int


def _stratum(document: Document) -> _Stratum:
    """Return a text's stratum. Its person is that of the machine's words, where there are any."""
    words = [word for start, end in document.spans for word in document.words[start:end]] or document.words
    pronouns = len(_FIRST_PERSON.findall(" ".join(words)))
    return _Stratum(
        genre=document.fields.get("genre"),
        first_person=pronouns >= _FIRST_PERSON_PERCENT * len(words) / 100,
        length_band=sum(document.n_words > edge for edge in _LENGTH_BAND_EDGES),
    )


def match_strata(documents: Sequence[Document], weights: Sequence[float]) -> list[float]:
    """Reweight the texts so that each stratum has the same share of the all-human texts as of the others.

    Both shares move to their geometric mean, as far as `_MAX_STRATUM_FACTOR` allows.
    """
    cells = [(_stratum(document), document.all_human) for document in documents]
    cell_weights: dict[tuple[_Stratum, bool], float] = defaultdict(float)
    class_weights = {True: 0.0, False: 0.0}
    for (stratum, all_human), weight in zip(cells, weights, strict=True):
        cell_weights[stratum, all_human] += weight
        class_weights[all_human] += weight
    if not all(class_weights.values()):
        return list(weights)

    def factor(stratum: _Stratum, all_human: bool) -> float:
        share = cell_weights[stratum, all_human] / class_weights[all_human]
        other_share = cell_weights[stratum, not all_human] / class_weights[not all_human]
        return min(max(math.sqrt(other_share / share), 1 / _MAX_STRATUM_FACTOR), _MAX_STRATUM_FACTOR)

    return [weight * factor(*cell) if weight else 0.0 for cell, weight in zip(cells, weights, strict=True)]


def _emphasis(document: Document, factors: dict[str, float]) -> float:
    """Multiply the factors that name the text's domain, its source, how it was `made`, or a true field of it."""
    names = {str(document.fields.get(field)) for field in ("domain", "made", "source")}
    names.update(field for field, value in document.fields.items() if value is True)
    return math.prod(factor for name, factor in factors.items() if name in names)


def sampling_weights(
    settings: FineTuningSettings, documents: Sequence[Document], earlier_domains: Collection[str]
) -> list[float]:
    """Return each text's weight. `earlier_domains` are those of the model that training warm-starts from."""
    factors = {}
    for item in split_commas(settings.emphasis):
        name, factor = item.split(":")
        factors[name] = float(factor)
    domains = [str(document.fields.get("domain")) for document in documents]
    weights = domain_weights(domains, settings.balance, earlier_domains, settings.new_share)
    weights = [weight * _emphasis(document, factors) for weight, document in zip(weights, documents, strict=True)]
    return match_strata(documents, weights) if settings.learns_passages else weights
