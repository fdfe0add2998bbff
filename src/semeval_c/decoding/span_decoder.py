"""Decodes word logits into machine spans with the two-state linear-chain CRF of `crf.py`, in three steps.

1. Detection: the CRF's log odds of any machine span, in the highest-scoring of the text's overlapping windows, less a
   penalty for length. This is a scan statistic. It relies on the logits' absolute level.
2. Localization: the posterior of where the first span starts. A new domain moves the logits' level, so here the
   emissions are Gaussian log likelihood ratios of a machine mean against a human mean. The two are unknown, so there is
   a mixture of CRFs, with one for each pair of means on a grid.
3. Spans: the forward-backward marginals under that same mixture, given where the first span starts.

`SpanDecoder` holds the hyperparameters. `training/crf.py` chooses them on held-out texts, and a model's folder stores
them.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from semeval_c.decoding import crf
from semeval_c.decoding.boundary import Estimate, Probabilities
from semeval_c.decoding.change_point import Scores, mean_shift_log_likelihood, pairs_near_peak, running_mean, soft_clip
from semeval_c.decoding.crf import DEFAULT_TRANSITION, Potentials

# Texts of up to this many words, about a paragraph or two, pay no penalty for length.
_SHORT_WORDS = 200
# A span of fewer words is too little to attribute to anyone.
_MIN_SPAN_WORDS = 8
# A transition score that forces a transition, or negated forbids it. Infinity would give NaNs.
_FORCED = 1e4

# The prior of localization, as log odds against the task's usual case: one span that starts somewhere inside the text
# and runs to its end. These are for a span that starts at the first word; for one that ends early; for each further
# span; and for leaving fewer than about `_MIN_SPAN_WORDS` human words at the text's start or at its end.
_FIRST_WORD_PRIOR = -2.0
_LEAVING_PRIOR = 0.5
_ANOTHER_SPAN_PRIOR = -5.0
_NEAR_AN_END_PRIOR = -2.0

# Localization squashes logits into this range. A wider one would let a few very confident words decide.
_LOGIT_LIMIT = 3
# (pairs, 2) The human and machine means that squashed logits may have in a text: a grid over the whole range, in
# steps of 1/2, with the human mean at most 1.5 and the machine's at least two steps above it.
_MEAN_PAIRS = np.array([(human, machine) for human in range(-6, 4) for machine in range(human + 2, 7)]) / 2
# The standard deviation of a Gaussian prior on the two means' midpoint, which is 0 in domain and strays on other text.
_MIDPOINT_STD = 1.2
# The machine's mean may be at most `_PEAK_MARGIN` logits below the highest mean of `_PEAK_WORDS` words in a row: about
# the shortest span worth finding. A wider margin lets the drift of a long human text pass for a span.
_PEAK_WORDS = 30
_PEAK_MARGIN = 0.95
# A transition score is compared with those this many words to each side, which makes about a sentence.
_NEIGHBOUR_WORDS = 7


@dataclass(frozen=True)
class SpanDecoder:
    """The CRF decoder for one model. The fields' names are keys of the stored `config.json`.

    Calibration leaves `offset`, `variance` and `joint_weight` at their defaults, but a stored folder may have others.
    It sets `doubt` to a constant and `margin` from the threshold, and searches for the rest.
    """

    # For detection:
    # The logit that counts for neither author.
    offset: float = 0.0
    # What the log odds of machine text lose each time that the text grows by a factor of e.
    length_penalty: float = 1.0
    # The window's length in words. Over a whole long text, slight evidence would add up to a certainty.
    stretch: int = _SHORT_WORDS
    # The share of the text's human level that is taken off each logit. The level is their lower quartile, capped at 0.
    centring: float = 0.0
    # Whether to use the network's transition scores as they are, or only their `_transition_peaks`.
    own_switches: bool = True

    # For localization and spans:
    # The variance of a logit round its author's mean, inflated because neighbouring words are far from independent.
    variance: float = 12.0
    # The weight of the `_transition_peaks`.
    joint_weight: float = 1.0
    # Localization is a product of experts: the CRF as it was trained has this weight, and the mixture has the rest.
    own_share: float = 0.0
    # The weight of the `_weak_window_penalty`.
    doubt: float = 0.0
    # The log odds, beyond the length penalty, that a window needs to escape that penalty.
    margin: float = 0.0

    def human_odds(self, estimate: Estimate) -> float:
        """Do detection: return the log odds that the text is all human, before Platt scaling."""
        [window_odds] = self.window_log_odds([estimate])
        return self.penalty_for_length(len(_logits(estimate))) - float(window_odds.max())

    def penalty_for_length(self, n_words: int) -> float:
        """Return the correction for multiple comparisons, in log odds: a long text has more windows that can err."""
        return self.length_penalty * math.log(max(n_words / _SHORT_WORDS, 1))

    def window_log_odds(self, estimates: Sequence[Estimate]) -> list[Scores]:
        """Return, for each text, the log odds of machine text in each window, (windows,). Batches are faster."""
        by_text = [self._window_potentials(estimate) for estimate in estimates]
        windows = np.concatenate(by_text, axis=1) if len(by_text) > 1 else by_text[0]
        n_batches = windows[0].size // crf.MAX_WORDS_AT_ONCE + 1
        log_odds = [Potentials(*batch).machine_log_odds() for batch in np.array_split(windows, n_batches, axis=1)]
        text_ends = np.cumsum([potentials.shape[1] for potentials in by_text])
        return np.split(np.concatenate(log_odds), text_ends[:-1])

    def _window_starts(self, n_words: int) -> NDArray[np.int_]:
        """Return each window's first word. Windows overlap by half, and the last ends with the text."""
        last = max(n_words - self.stretch, 0)
        return np.array([*range(0, last, self.stretch // 2), last])

    def _window_potentials(self, estimate: Estimate) -> Scores:
        """Return the emissions and the two transition scores of each window, (3, windows, words in a window)."""
        logits = _logits(estimate)
        n_words = len(logits)
        human_level = min(float(np.quantile(logits, 0.25)), 0) if self.centring else 0
        potentials = Potentials.of(estimate, self.offset + self.centring * human_level)
        if self.own_switches:
            entering, leaving = potentials.entering, potentials.leaving
        else:
            entering = leaving = DEFAULT_TRANSITION + _transition_peaks(estimate)
        # A text shorter than a window is padded with words that have no emission and allow no transition.
        padded = np.zeros((3, max(n_words, self.stretch)))
        padded[1:] = -_FORCED
        padded[:, :n_words] = potentials.emissions, entering, leaving
        return padded[:, self._window_starts(n_words)[:, None] + np.arange(self.stretch)]

    def first_span_scores(self, estimate: Estimate) -> Scores:
        """Do localization: return the unnormalized log posterior that the first span starts at each word, (words,)."""
        n_words = len(_logits(estimate))
        scores = np.full(n_words, -np.inf)
        for potentials, log_weights in self._mixture(estimate):
            scores = np.logaddexp(scores, np.logaddexp.reduce(potentials.first_span_scores() + log_weights))
        # `_mixture` gives each start the prior 1/n. A start at the first word has `_FIRST_WORD_PRIOR` in its place.
        scores[0] += math.log(n_words) + _FIRST_WORD_PRIOR
        scores[1:_MIN_SPAN_WORDS] += _NEAR_AN_END_PRIOR
        if self.own_share:
            scores += self.own_share * (Potentials.of(estimate).first_span_scores() - scores)
        return scores

    def marginals_from(self, estimate: Estimate, start: int) -> Probabilities:
        """Return each word's probability of being machine-written, given that the first span starts at word `start`.

        The result covers the words from `start` on, (words - start,).
        """
        log_marginals = log_partition = np.array(-np.inf)
        for potentials, log_weights in self._mixture(estimate):
            rest = potentials[start:]
            # The span must open at the first of these words, and last for `_MIN_SPAN_WORDS`.
            entering = np.append(_FORCED, rest.entering[1:])
            leaving = np.where(np.arange(len(rest.leaving)) < _MIN_SPAN_WORDS, -_FORCED, rest.leaving)
            marginals, partition = Potentials(rest.emissions, entering, leaving).forward_backward()
            log_marginals = np.logaddexp(log_marginals, np.logaddexp.reduce(marginals + log_weights))
            log_partition = np.logaddexp(log_partition, np.logaddexp.reduce(partition + log_weights))
        return np.exp(np.minimum(log_marginals - log_partition, 0))

    def _mixture(self, estimate: Estimate) -> Iterator[tuple[Potentials, Scores]]:
        """Yield the CRFs of localization, one for each pair of means, in batches that bound the memory.

        A batch's emissions are (pairs, words), and its transition scores (words,). It comes with each CRF's log weight,
        (pairs, 1): the pair's log prior, plus the log likelihood that every word has the human mean, both up to a
        constant. The second is needed because a CRF's scores are relative to its all-human labelling.
        """
        values = soft_clip(_logits(estimate), _LOGIT_LIMIT)
        n_words = len(values)
        transitions = self.joint_weight * _transition_peaks(estimate) - math.log(n_words)
        # The first span pays `_ANOTHER_SPAN_PRIOR` too. It cancels, as every labelling that is compared has one.
        entering = transitions + _ANOTHER_SPAN_PRIOR + self._weak_window_penalty(estimate)
        leaving = transitions + _LEAVING_PRIOR
        leaving[-_MIN_SPAN_WORDS:] += _NEAR_AN_END_PRIOR

        mean_pairs = pairs_near_peak(_MEAN_PAIRS, values, _PEAK_WORDS, _PEAK_MARGIN)
        n_batches = min(len(mean_pairs) * n_words // crf.MAX_WORDS_AT_ONCE + 1, len(mean_pairs))
        for batch in np.array_split(mean_pairs, n_batches):
            human_mean, machine_mean = batch[:, :1], batch[:, 1:]
            shift = machine_mean - human_mean
            emissions = mean_shift_log_likelihood(shift, total=values - human_mean, count=1) / self.variance
            all_human = mean_shift_log_likelihood(human_mean, values.sum(), n_words) / self.variance
            midpoint = (human_mean + machine_mean) / 2
            log_prior = -((midpoint / _MIDPOINT_STD) ** 2) / 2
            yield Potentials(emissions, entering, leaving), all_human + log_prior

    def _weak_window_penalty(self, estimate: Estimate) -> Scores:
        """Return a score of at most 0 for starting a span at each word, (words,).

        It looks at the best window that holds the word or starts within half a window after it. It is 0 if that is the
        text's best, or if it beats the length penalty by `margin`, and otherwise `doubt` times the shortfall.
        Without it, one clear span would get every slightly machine-like paragraph of a long text marked too.
        """
        n_words = len(_logits(estimate))
        if not self.doubt:
            return np.zeros(n_words)
        [window_odds] = self.window_log_odds([estimate])
        best_nearby = np.full(n_words, -np.inf)
        for start, log_odds in zip(self._window_starts(n_words), window_odds, strict=True):
            words = slice(max(start - self.stretch // 2, 0), start + self.stretch)
            best_nearby[words] = np.maximum(best_nearby[words], log_odds)
        required = min(window_odds.max(), self.penalty_for_length(n_words) + self.margin)
        return self.doubt * np.minimum(best_nearby - required, 0)


def _logits(estimate: Estimate) -> Scores:
    return np.asarray(estimate.evidence, np.float64)


def _transition_peaks(estimate: Estimate) -> Scores:
    """Return how much likelier the author is to change at each word than at its neighbours, in log odds, (words,).

    A network's two transition scores also compensate for the level of its logits, in opposite directions and over long
    runs of words. Their mean, less its running mean, is free of that. The first word gets 0: its score is for a text
    that opens with machine words, which is no change of author.
    """
    if estimate.transitions is None or len(estimate.transitions) < 2:
        return np.zeros(len(_logits(estimate)))
    transitions = estimate.transitions[1:].mean(1, dtype=np.float64)
    baseline = running_mean(np.pad(transitions, _NEIGHBOUR_WORDS, "symmetric"), 2 * _NEIGHBOUR_WORDS + 1)
    return np.append(0, transitions - baseline)


def machine_spans(marginals: Probabilities) -> list[tuple[int, int]]:
    """Return the runs of words whose marginal is over a half, each as its first word and the word after its last.

    This is posterior decoding. A run that is too short to attribute is dropped, unless it starts at index 0,
    which is the boundary that localization has already chosen.
    """
    edges = np.flatnonzero(np.diff(marginals > 0.5, prepend=False, append=False))
    runs = edges.reshape(-1, 2).tolist()
    return [(start, end) for start, end in runs if end - start >= _MIN_SPAN_WORDS or start == 0]
