"""Forward-backward inference in a two-state linear-chain CRF (Lafferty et al., 2001) over a text's words.

Each word is human-written (state 0) or machine-written (state 1). A labelling of the words scores the emission of each
machine word, plus a transition score wherever the state changes; so the all-human labelling scores 0. The text is taken
to start in the human state. Unlike in most CRFs, the transition scores differ from word to word, because the network
predicts them. A labelling's probability is proportional to the exponential of its score, which is its *weight*. All
sums of weights are kept as logarithms.

`span_decoder.py` decodes with this. `models/nn/heads.py` trains the same CRF in torch.
"""

from dataclasses import dataclass

import numpy as np

from semeval_c.decoding.boundary import Estimate
from semeval_c.decoding.change_point import Scores

HUMAN, MACHINE = 0, 1
# A word's emission is its logit times this. Neighbouring words share their context, so about six of them are worth
# one independent observation. Networks are trained with this value, so it cannot change without them.
EMISSION_WEIGHT = 1 / 6
# The transition score of a model that learned none, and the value at which training starts: odds of 1 to 150 a word.
DEFAULT_TRANSITION = -5.0
# A longer text is solved in chunks of this many words, and callers keep a batch to about as many in all. It bounds the
# work arrays to a few megabytes.
MAX_WORDS_AT_ONCE = 2**16


@dataclass(frozen=True)
class Potentials:
    """The CRF's log potentials for one text, or for a batch of texts of one length. Words are the last axis."""

    # (..., words) The score of each word's being machine-written.
    emissions: Scores
    # The transition scores of a machine span's starting at each word, and of its ending just before it. They have the
    # emissions' shape, or (words,) if a batch shares them.
    entering: Scores
    leaving: Scores

    @classmethod
    def of(cls, estimate: Estimate, offset: float = 0.0) -> "Potentials":
        """Return the potentials that the network was trained on, with `offset` taken off each logit."""
        logits = np.asarray(estimate.evidence, np.float64)
        if estimate.transitions is None:
            entering = leaving = np.full(len(logits), DEFAULT_TRANSITION)
        else:
            entering, leaving = estimate.transitions.astype(np.float64).T
        return cls(EMISSION_WEIGHT * (logits - offset), entering, leaving)

    def __getitem__(self, words: slice) -> "Potentials":
        return Potentials(self.emissions[..., words], self.entering[..., words], self.leaving[..., words])

    def _transfer_matrices(self) -> Scores:
        """Return each word's score, indexed by the previous word's state and then its state, (2, 2, ..., words)."""
        matrices = np.zeros((2, 2, *self.emissions.shape))
        matrices[HUMAN, MACHINE] = self.entering + self.emissions
        matrices[MACHINE, HUMAN] = self.leaving
        matrices[MACHINE, MACHINE] = self.emissions
        return matrices

    def _chunks(self) -> list[slice]:
        starts = range(0, self.emissions.shape[-1], MAX_WORDS_AT_ONCE)
        return [slice(start, start + MAX_WORDS_AT_ONCE) for start in starts]

    def _blank_messages(self) -> Scores:
        """Return zeros for each state at each word boundary, (2, ..., words + 1)."""
        *batch, n_words = self.emissions.shape
        return np.zeros((2, *batch, n_words + 1))

    def forward(self) -> Scores:
        """Run the forward algorithm, and return log alpha, (2, ..., words + 1).

        Entry `[s, ..., k]` sums the weights of the labellings of the first `k` words that end in state `s`.
        """
        alpha = self._blank_messages()
        alpha[MACHINE, ..., 0] = -np.inf
        for chunk in self._chunks():
            # This is the backward recursion on the reversed text, with each matrix transposed.
            matrices = self[chunk]._transfer_matrices().swapaxes(0, 1)[..., ::-1]
            messages = alpha[..., chunk.start : chunk.stop + 1][..., ::-1]
            messages[:] = _suffix_products(matrices, messages[..., -1])
        return alpha

    def backward(self) -> Scores:
        """Run the backward algorithm, and return log beta, (2, ..., words + 1).

        Entry `[s, ..., k]` sums the weights of the labellings of the words from `k` on, when the word before is in
        state `s`. So `[HUMAN, ..., 0]` is the log partition function, log Z.
        """
        beta = self._blank_messages()
        for chunk in reversed(self._chunks()):
            messages = beta[..., chunk.start : chunk.stop + 1]
            messages[:] = _suffix_products(self[chunk]._transfer_matrices(), messages[..., -1])
        return beta

    def forward_backward(self) -> tuple[Scores, Scores]:
        """Return the unnormalized log marginals of the machine state, and the log partition function.

        Their shapes are (..., words) and (..., 1). The first less the second is each word's log probability of being
        machine-written. They are kept apart so that a caller can mix several CRFs.
        """
        alpha, beta = self.forward(), self.backward()
        return alpha[MACHINE, ..., 1:] + beta[MACHINE, ..., 1:], beta[HUMAN, ..., :1]

    def machine_log_odds(self) -> Scores:
        """Return the log odds that any word is machine-written, against the all-human labelling, (...,)."""
        log_partition = np.maximum(self.backward()[HUMAN, ..., 0], 1e-300)  # At 0, the result would be infinite.
        # The all-human labelling has the weight 1, so this is log(Z - 1), in a form that cannot overflow.
        return log_partition + np.log(-np.expm1(-log_partition))

    def first_span_scores(self) -> Scores:
        """Return the log weight of the labellings whose first machine span starts at each word, (..., words)."""
        # The human words before it score 0, so no forward pass is needed.
        return self.entering + self.emissions + self.backward()[MACHINE, ..., 1:]


def _suffix_products(matrices: Scores, last: Scores) -> Scores:
    """Return `matrices[k] @ ... @ matrices[-1] @ last` for every `k`, in the log semiring.

    matrices: (2, 2, ..., n). last: (2, ...). The result is (2, ..., n + 1), and ends with `last`.

    This is a parallel prefix scan (Blelloch, 1990). Neighbours are multiplied in pairs and the half-length problem is
    solved recursively, so `n` words take on the order of `log n` NumPy calls, where a loop would take `n`.
    """
    n = matrices.shape[-1]
    n_paired = n - n % 2
    products = np.empty((*last.shape, n + 1))
    products[..., n] = last
    if n_paired < n:
        products[..., n_paired] = _times_vector(matrices[..., n_paired], last)
    if n_paired:
        even, odd = matrices[..., 0:n_paired:2], matrices[..., 1:n_paired:2]
        pair_products = np.logaddexp(even[:, :1] + odd[:1], even[:, 1:] + odd[1:])
        from_even = _suffix_products(pair_products, products[..., n_paired])
        products[..., 0 : n_paired + 1 : 2] = from_even
        products[..., 1:n_paired:2] = _times_vector(odd, from_even[..., 1:])
    return products


def _times_vector(matrices: Scores, vectors: Scores) -> Scores:
    """Multiply (2, 2, ...) matrices by (2, ...) vectors in the log semiring."""
    return np.logaddexp(matrices[:, HUMAN] + vectors[HUMAN], matrices[:, MACHINE] + vectors[MACHINE])
