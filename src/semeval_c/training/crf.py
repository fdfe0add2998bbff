"""Chooses the CRF decoder's hyperparameters (`decoding/span_decoder.py`) on held-out texts, as a part of calibration.

What suits one network need not suit the next. The method is one pass of coordinate descent over a small grid, made
twice: `fit_detection` minimises the false negative rate at the false positive rate asked for, and `fit_localization`
minimises the ranked probability score of the first span's start.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from semeval_c.decoding.boundary import Estimate, ranked_probability_score, softmax
from semeval_c.decoding.calibration import MIN_TEXTS
from semeval_c.decoding.change_point import Scores
from semeval_c.decoding.span_decoder import SpanDecoder
from semeval_c.files.splits import evenly_spaced
from semeval_c.models.settings import Settings
from semeval_c.text.document import Document
from semeval_c.training.threshold import LONG_WORDS, HumanText, threshold_for

# A held-out text, and the model's estimate of it.
Case = tuple[Document, Estimate]

# The values that are tried against the defaults of `SpanDecoder`, in this order. That class describes each field.
_DETECTION_GRID = {"own_switches": (False,), "stretch": (100, 400), "centring": (0.25, 0.5, 0.75)}
_LOCALIZATION_GRID = {"own_share": (0.25, 0.5)}
# Multiples of the estimated length penalty that are tried too.
_PENALTY_FACTORS = (1.5, 2)
# A value replaces the default only on this many texts, and for this share of the loss. Less would be chance.
MIN_SEARCH_TEXTS = 100
_MIN_GAIN = 0.02

# The false negative rate is averaged over these multiples of the rate asked for. At one threshold it is too noisy.
_RATE_FACTORS = (0.8, 1, 1.25)
# The top share of the human texts' scores, from which the length penalty is estimated. A smaller one is closer to the
# threshold, and noisier.
_TAIL_SHARE = 0.1
# The texts that are decoded side by side. More would be no faster, and take more memory.
_BATCH_TEXTS = 128

# Each candidate decodes every text again, so a stratum is cut to this many.
_MAX_STRATUM_TEXTS = 250
# A boundary this many words off is simply wrong, and counts no more for being further.
_MAX_ERROR_WORDS = 50
# An early boundary marks a person's words as a machine's, which costs more than a late one.
_EARLY_COST = 2
# Temperature scaling comes afterwards, so each candidate is scored at the best of these.
_TEMPERATURES = (1, 1.5, 2.25)


def fit_detection(cases: Sequence[Case], settings: Settings) -> SpanDecoder:
    """Return the decoder that misses the fewest texts at the threshold. Too few texts fit only its length penalty."""
    documents = [document for document, _ in cases]
    n_human = sum(document.all_human for document in documents)
    can_search = min(n_human, len(documents) - n_human) >= MIN_SEARCH_TEXTS

    @cache
    def with_length_penalty(decoder: SpanDecoder) -> tuple[SpanDecoder, float]:
        """Return the decoder with the length penalty that suits it, and its loss."""
        scored = list(zip(documents, _window_log_odds(decoder, cases), strict=True))
        humans = [(document, window_odds) for document, window_odds in scored if document.all_human]
        penalty = max(_estimate_length_penalty(decoder, humans), 1.0)
        decoder = replace(decoder, length_penalty=round(penalty, 4))
        if not can_search:
            return decoder, 0.0

        def loss(candidate: SpanDecoder) -> float:
            human_log_odds = [candidate.penalty_for_length(text.n_words) - odds.max() for text, odds in scored]
            return _false_negative_rate(np.array(human_log_odds), documents, settings)

        penalties = [round(factor * penalty, 4) for factor in _PENALTY_FACTORS]
        decoder = _coordinate_descent(decoder, {"length_penalty": penalties}, loss)
        return decoder, loss(decoder)

    best = SpanDecoder()
    if can_search:
        best = _coordinate_descent(best, _DETECTION_GRID, lambda candidate: with_length_penalty(candidate)[1])
    return with_length_penalty(best)[0]


def fit_localization(decoder: SpanDecoder, cases: Sequence[Case]) -> SpanDecoder:
    """Return the decoder that best places these texts' first machine spans. Each stratum counts the same."""
    if len(cases) < MIN_SEARCH_TEXTS:
        return decoder
    strata = [evenly_spaced(stratum, _MAX_STRATUM_TEXTS) for stratum in stratify(cases)]

    def loss(candidate: SpanDecoder) -> float:
        by_temperature = np.zeros(len(_TEMPERATURES))
        for stratum in strata:
            errors = [
                _localization_errors(candidate.first_span_scores(estimate), text.gold) for text, estimate in stratum
            ]
            by_temperature += np.mean(errors, axis=0)
        return float(by_temperature.min())

    return _coordinate_descent(decoder, _LOCALIZATION_GRID, loss)


def stratify(cases: Sequence[Case]) -> list[Sequence[Case]]:
    """Group texts with machine words by how hard their boundary is to place, so that easy ones do not hide the rest.

    Strata that are too small are left out. If all are, the texts are one stratum.
    """
    strata = defaultdict(list)
    for document, estimate in cases:
        is_long = document.n_words >= LONG_WORDS
        opens_with_machine = document.gold == 0
        is_spliced = document.fields.get("real_joint") is False
        strata[is_long, opens_with_machine, document.has_one_boundary, is_spliced].append((document, estimate))
    large: list[Sequence[Case]] = [stratum for stratum in strata.values() if len(stratum) >= MIN_SEARCH_TEXTS]
    return large or [cases]


def _coordinate_descent(
    decoder: SpanDecoder, grid: Mapping[str, Sequence[Any]], loss: Callable[[SpanDecoder], float]
) -> SpanDecoder:
    """Try each field's values in turn, and keep the best of them if it clearly lowers the loss."""
    loss = cache(loss)
    for name, values in grid.items():
        challenger = min((replace(decoder, **{name: value}) for value in values), key=loss)
        if loss(challenger) < (1 - _MIN_GAIN) * loss(decoder):
            decoder = challenger
    return decoder


def _window_log_odds(decoder: SpanDecoder, cases: Sequence[Case]) -> list[Scores]:
    """Return each text's log odds of machine words in each of its windows, (windows,)."""
    log_odds = []
    for start in range(0, len(cases), _BATCH_TEXTS):
        log_odds += decoder.window_log_odds([estimate for _, estimate in cases[start : start + _BATCH_TEXTS]])
    return log_odds


def _tail_mean(values: Sequence[float] | Scores) -> float:
    """Return the mean of the highest `_TAIL_SHARE` of the values."""
    return float(np.sort(values)[-math.ceil(_TAIL_SHARE * len(values)) :].mean())


def _estimate_length_penalty(decoder: SpanDecoder, humans: Sequence[tuple[Document, Scores]]) -> float:
    """Estimate how far a human text's best window rises, in log odds, as the text grows by a factor of e.

    humans: each human-written text, with its windows' log odds.

    Long texts show it directly: the tail of their best windows lies above the tail of all their windows. Without long
    texts, the scores are taken to have an exponential tail. A text e times as long then has e times the false positive
    rate, and raising the threshold by the tail's mean excess undoes that.
    """
    long = [(document, window_odds) for document, window_odds in humans if document.n_words >= LONG_WORDS]
    if len(long) >= MIN_TEXTS:
        best_windows = [window_odds.max() for _, window_odds in long]
        all_windows = np.concatenate([window_odds for _, window_odds in long])
        log_growth = float(np.mean([math.log(document.n_words / decoder.stretch) for document, _ in long]))
        return (_tail_mean(best_windows) - _tail_mean(all_windows)) / log_growth
    if len(humans) < MIN_SEARCH_TEXTS:
        return 1.0
    best_windows = [window_odds.max() for _, window_odds in humans]
    return _tail_mean(best_windows) - float(np.quantile(best_windows, 1 - _TAIL_SHARE))


def _false_negative_rate(human_log_odds: Scores, documents: Sequence[Document], settings: Settings) -> float:
    """Return the share of texts with machine words that are missed, at about the false positive rates of `settings`.

    It is a macro average over long and short texts, and over those wholly and partly machine-written.
    """
    # Only the order matters here. This maps the log odds into (0, 1/2), since no threshold is ever set above a half.
    squashed = 0.25 + np.arctan(human_log_odds / 100) / (2 * np.pi)
    humans, strata = [], defaultdict(list)
    for document, score in zip(documents, squashed.tolist(), strict=True):
        if document.all_human:
            humans.append(HumanText.of(document, score))
        else:
            all_machine = document.spans == [(0, document.n_words)]
            strata[document.n_words >= LONG_WORDS, all_machine].append(score)
    thresholds = [
        threshold_for(humans, factor * settings.false_alarms, factor * settings.pooled_false_alarms)
        for factor in _RATE_FACTORS
    ]
    large = [np.array(stratum) for stratum in strata.values() if len(stratum) >= MIN_TEXTS]
    return float(np.mean([(stratum[:, None] >= thresholds).mean() for stratum in large]))


def _localization_errors(scores: Scores, gold: int) -> list[float]:
    """Return a text's capped ranked probability score, in words, at each of `_TEMPERATURES`."""
    distributions = (softmax(scores / temperature) for temperature in _TEMPERATURES)
    return [min(ranked_probability_score(p, gold, _EARLY_COST), _MAX_ERROR_WORDS) for p in distributions]
