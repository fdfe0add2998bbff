"""Choosing, on held-out texts, how a model's word evidence is read. What suits one network need not suit the next."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from semeval_c.decoding.boundary import Estimate, ranked_probability_score, softmax
from semeval_c.decoding.calibration import MIN_TEXTS
from semeval_c.decoding.chain import Chain
from semeval_c.decoding.change_point import Scores
from semeval_c.files.splits import thinned
from semeval_c.models.settings import Settings
from semeval_c.text.document import Document
from semeval_c.training.threshold import LONG_WORDS, Human, threshold_for

Case = tuple[Document, Estimate]
_WHETHER = {"own_switches": (False,), "stretch": (100, 400), "centring": (0.25, 0.5, 0.75)}
_WHERE = {"own_share": (0.25, 0.5), "doubt": (1.0, 4.0)}
# A choice among settings takes this many texts, and a gain of this share of the loss. Less would be chance.
LEAST_TEXTS, _LEAST_GAIN = 100, 0.02
_MOST_OF_A_FORM, _TOGETHER = 250, 128
# A boundary this many words off is simply wrong. An early one marks a person's words, which costs more.
_WORST_ERROR, _EARLY_COST = 50, 2
_TAIL = 0.1


def _best(chain: Chain, options: Mapping[str, Sequence[Any]], loss: Callable[[Chain], float]) -> Chain:
    """One setting at a time."""
    loss = cache(loss)
    for name, values in options.items():
        other = min((replace(chain, **{name: value}) for value in values), key=loss)
        chain = other if loss(other) < (1 - _LEAST_GAIN) * loss(chain) else chain
    return chain


def _tail_mean(values: Sequence[float] | Scores) -> float:
    return float(np.sort(values)[-math.ceil(_TAIL * len(values)) :].mean())


def _length_penalty(chain: Chain, humans: Sequence[tuple[Document, Scores]]) -> float:
    """How far the most suspect long human texts are above their own most suspect stretches, for each e-fold of length.

    With no long texts: if the odds have an exponential tail, each e-fold makes a false alarm e times as likely, and
    raising the threshold by the tail's mean excess undoes that.
    """
    long = [(document.n_words, odds) for document, odds in humans if document.n_words >= LONG_WORDS]
    if len(long) >= MIN_TEXTS:
        rise = _tail_mean([odds.max() for _, odds in long]) - _tail_mean(np.concatenate([odds for _, odds in long]))
        return rise / float(np.mean([math.log(n / chain.stretch) for n, _ in long]))
    strongest = [odds.max() for _, odds in humans]
    return _tail_mean(strongest) - float(np.quantile(strongest, 1 - _TAIL)) if len(humans) >= LEAST_TEXTS else 1.0


def _missed(odds: Scores, documents: Sequence[Document], settings: Settings) -> float:
    """The share of mixed texts missed, round the false-alarm rates asked for. Each form of text counts the same."""
    chances, forms = 0.25 + np.arctan(odds / 100) / (2 * np.pi), defaultdict(list)  # In order, and all under a half.
    humans = [Human.of(d, chance) for d, chance in zip(documents, chances.tolist(), strict=True) if d.all_human]
    for document, chance in zip(documents, chances, strict=True):
        if not document.all_human:
            forms[document.n_words >= LONG_WORDS, document.spans == [(0, document.n_words)]].append(chance)
    rates = np.outer((0.8, 1, 1.25), (settings.false_alarms, settings.pooled_false_alarms)).tolist()
    thresholds = np.array([threshold_for(humans, *pair) for pair in rates])
    common = [some for some in forms.values() if len(some) >= MIN_TEXTS]
    return float(np.mean([(np.array(some)[:, None] >= thresholds).mean() for some in common]))


def by_form(cases: Sequence[Case]) -> list[Sequence[Case]]:
    """The mixed texts of each common form, or else all as one. In one pool, the easy forms would hide the others."""
    forms = defaultdict(list)
    for d, estimate in cases:
        form = d.n_words >= LONG_WORDS, d.gold == 0, d.one_boundary, d.fields.get("real_joint") is False
        forms[form].append((d, estimate))
    return [some for some in forms.values() if len(some) >= LEAST_TEXTS] or [cases]


def _error(starts: Scores, gold: int) -> float:
    return min(ranked_probability_score(softmax(starts), gold, _EARLY_COST), _WORST_ERROR)


def fit_starts(chain: Chain, cases: Sequence[Case]) -> Chain:
    """The reading that places these texts' first passages best. Each form of text counts the same."""
    forms = [thinned(some, _MOST_OF_A_FORM) for some in by_form(cases)]

    def misplaced(chain: Chain) -> float:
        starts = [[(chain.starts(estimate), document.gold) for document, estimate in some] for some in forms]
        return min(
            sum(float(np.mean([_error(own / temperature, gold) for own, gold in some])) for some in starts)
            for temperature in (1, 1.5, 2.25)
        )

    return _best(chain, _WHERE if len(cases) >= LEAST_TEXTS else {}, misplaced)


def fit_stretches(cases: Sequence[Case], settings: Settings) -> Chain:
    """The reading that misses the fewest texts at the threshold."""
    documents, mixed = [document for document, _ in cases], [case for case in cases if not case[0].all_human]
    enough = min(len(mixed), len(cases) - len(mixed)) >= LEAST_TEXTS

    @cache
    def fitted(chain: Chain) -> tuple[Chain, float]:
        batches = (cases[first : first + _TOGETHER] for first in range(0, len(cases), _TOGETHER))
        odds = (own for batch in batches for own in chain.stretches([estimate for _, estimate in batch]))
        stretches = list(zip(documents, odds, strict=True))
        penalty = max(_length_penalty(chain, [case for case in stretches if case[0].all_human]), 1.0)
        chain = replace(chain, length_penalty=round(penalty, 4))
        if not enough:
            return chain, 0.0

        def missed(chain: Chain) -> float:
            return _missed(
                np.array([chain.allowance(d.n_words) - own.max() for d, own in stretches]), documents, settings
            )

        chain = _best(chain, {"length_penalty": [round(more * penalty, 4) for more in (1.5, 2)]}, missed)
        return chain, missed(chain)

    return fitted(_best(Chain(), _WHETHER if enough else {}, lambda chain: fitted(chain)[1]))[0]
