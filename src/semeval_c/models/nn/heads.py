"""The output layers of the trained networks, with their losses.

A head is a linear layer over each *unit* (token, word, character or sentence), with the columns that
`decoding/outputs.py` names. Every head has a token-classification loss, plus one on the whole text:

- `Head`: a softmax over all the boundaries, for texts with one change of author.
- `GatedHead`: that softmax for localization, and a logistic regression for detection.
- `CrfHead`: that softmax, and the negative log likelihood of a two-state linear-chain CRF, for any number of spans.

At prediction time `decoding/` computes the same scores in NumPy, so the two must agree. In the shapes below,
*candidates* are the places where a boundary may fall, and `batch.word_offsets` holds the number of units before each.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from semeval_c.decoding.crf import DEFAULT_TRANSITION, EMISSION_WEIGHT, HUMAN
from semeval_c.decoding.outputs import ENTERING, IMPOSSIBLE, LEAVING, LOCAL, LOG_ODDS, BoundaryDecoder
from semeval_c.models.nn.batching import Batch
from semeval_c.models.nn.blocks import masked_mean

# A transition score that rules the transition out. Sums of `IMPOSSIBLE` would swamp the other scores in fp32.
_FORBIDDEN = -1e4


def _sums_before(values: Tensor, batch: Batch) -> Tensor:
    """Sum the units' values before each candidate: (batch, units) to (batch, candidates)."""
    return functional.pad((values * batch.mask).cumsum(1), (1, 0)).gather(1, batch.word_offsets)


def _first_after(values: Tensor, batch: Batch) -> Tensor:
    """Take the value of the first unit after each candidate: (batch, units) to (batch, candidates)."""
    return functional.pad(values, (0, 1)).gather(1, batch.word_offsets)


def tagging_loss(logits: Tensor, batch: Batch) -> Tensor:
    """Return each text's mean binary cross-entropy of its units' authors: (batch, units) to (batch,)."""
    losses = functional.binary_cross_entropy_with_logits(logits.float(), batch.tagging_targets, reduction="none")
    return masked_mean(losses, batch.mask)


def _log_partition(emissions: Tensor, entering: Tensor, leaving: Tensor) -> Tensor:
    """Return the CRF's log partition function, (batch,), from potentials of shape (batch, words).

    This is the forward algorithm as a tree reduction: neighbouring transfer matrices are multiplied in pairs, in the
    log semiring, so it takes `log(words)` steps.
    """
    # (batch, words, 2, 2): from the previous word's state, human or machine, to this word's.
    entries = [torch.zeros_like(emissions), entering + emissions, leaving, emissions]
    matrices = torch.stack(entries, -1).unflatten(-1, (2, 2))
    while matrices.shape[1] > 1:
        n_paired = matrices.shape[1] - matrices.shape[1] % 2
        even, odd = matrices[:, 0:n_paired:2], matrices[:, 1:n_paired:2]
        products = (even[..., None] + odd[..., None, :, :]).logsumexp(-2)
        matrices = torch.cat([products, matrices[:, n_paired:]], 1)
    return matrices[:, 0, HUMAN].logsumexp(-1)


class Head(nn.Module):
    """Learns a single change point, anywhere from the text's start (all machine) to its end (all human).

    width: the size of a unit's vector.
    tagging_weight: the weight of the token-classification loss.
    distance_weight: the weight of the expected log distance from the gold boundary.
    evidence: the weight of each logit in a boundary's score. Neighbouring units are far from independent.
    adaptive, local_first: as in `BoundaryDecoder`. Training does not use the first.
    """

    columns = 2

    def __init__(
        self,
        width: int,
        tagging_weight: float,
        distance_weight: float,
        *,
        adaptive: bool = False,
        evidence: float = 1 / 8,
        local_first: bool = False,
    ) -> None:
        super().__init__()
        self.tagging_weight = tagging_weight
        self.distance_weight = distance_weight
        # The decoder's settings, without the parameters that are learned.
        self.decoder_settings = BoundaryDecoder(evidence, adaptive, local_first=local_first)
        self.output = nn.Linear(width, self.columns)
        # The local scores of an all-machine and of an all-human text.
        self.ends = nn.Parameter(torch.zeros(2))

    @property
    def decoder(self) -> BoundaryDecoder:
        """The NumPy decoder, with this head's learned parameters."""
        all_machine, all_human = self.ends.tolist()
        return replace(self.decoder_settings, ends=(all_machine, all_human))

    def forward(self, outputs: Tensor, batch: Batch) -> Tensor:
        """Return each text's loss, (batch,). `outputs` are those of `self.output`, (batch, units, columns)."""
        text_loss = self._text_loss(outputs, batch)
        return text_loss + self.tagging_weight * tagging_loss(outputs[..., LOG_ODDS], batch)

    def scores(self, outputs: Tensor, batch: Batch) -> Tensor:
        """Return each candidate's score, (batch, candidates), as `BoundaryDecoder` does when it is not adaptive.

        It is the *local* score of the unit that follows the candidate, less the weighted logits of all units before it.
        """
        all_machine, all_human = self.ends[0], self.ends[1]
        if self.decoder_settings.local_first:
            all_machine = all_machine + outputs[:, :1, LOCAL]
        # A splice point must not teach what a real boundary looks like, so a spliced text gets no local scores.
        local = _first_after(outputs[..., LOCAL], batch) * batch.real_boundaries[:, None]
        local = torch.where(batch.word_offsets == 0, all_machine, local)
        local = torch.where(batch.word_offsets == batch.lengths[:, None], all_human, local)
        logits_before = _sums_before(outputs[..., LOG_ODDS] * self.decoder_settings.weight, batch)
        return (local - logits_before).masked_fill(~batch.candidate_mask, IMPOSSIBLE)

    def _text_loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        """Return the loss on each whole text, (batch,), in which the heads differ."""
        return self._boundary_loss(self.scores(outputs, batch), batch)

    def _boundary_loss(self, scores: Tensor, batch: Batch) -> Tensor:
        """Return the cross-entropy plus the expected log distance from the label, so that a near miss costs less."""
        candidates = torch.arange(scores.shape[1], device=scores.device)
        distances = (candidates - batch.labels[:, None]).abs()
        expected_distance = (scores.softmax(1) * distances.log1p()).sum(1)
        cross_entropy = functional.cross_entropy(scores, batch.boundary_targets, reduction="none")
        return cross_entropy + self.distance_weight * expected_distance

    def _localization_loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        """Return the boundary loss given that there is machine text. It is 0 unless a text has exactly one boundary."""
        scores = self.scores(outputs, batch).scatter(1, batch.last_candidates[:, None], IMPOSSIBLE)
        return self._boundary_loss(scores, batch).masked_fill(batch.all_human | ~batch.has_one_boundary, 0)


class GatedHead(Head):
    """Learns a single change point, and detects it by a logistic regression on the mean logits after and before."""

    def __init__(self, width: int, tagging_weight: float, distance_weight: float, *, adaptive: bool) -> None:
        super().__init__(width, tagging_weight, distance_weight, adaptive=adaptive)
        self.gate = nn.Linear(2, 1)
        # At first, the log odds of an all-human text fall with the mean logit after the boundary alone.
        self.gate.weight.data = torch.tensor([[-1.0, 0.0]])

    @property
    def decoder(self) -> BoundaryDecoder:
        after, before = self.gate.weight[0].tolist()
        return replace(super().decoder, gate=(after, before, self.gate.bias.item()))

    def _text_loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        human_log_odds = self.gate(self._side_means(outputs, batch))[:, 0]
        is_human = batch.all_human.float()
        detection_loss = functional.binary_cross_entropy_with_logits(human_log_odds, is_human, reduction="none")
        return self._localization_loss(outputs, batch) + detection_loss

    def _side_means(self, outputs: Tensor, batch: Batch) -> Tensor:
        """Return the gate's inputs, (batch, 2). The NumPy decoder computes them, so no gradient passes through."""
        decoder = self.decoder
        rows, offsets = outputs.detach().cpu().numpy(), batch.word_offsets.cpu().numpy()
        sizes = zip(batch.lengths.tolist(), batch.last_candidates.tolist(), strict=True)
        means = [
            decoder.side_means(rows[text, :n_units], offsets[text, : last_candidate + 1])
            for text, (n_units, last_candidate) in enumerate(sizes)
        ]
        return torch.from_numpy(np.array(means, np.float32)).to(outputs.device)


class CrfHead(Head):
    """Learns any number of machine spans, as the linear-chain CRF of `decoding/crf.py`."""

    columns = 4

    def __init__(self, width: int, tagging_weight: float, distance_weight: float, *, adaptive: bool) -> None:
        super().__init__(width, tagging_weight, distance_weight, adaptive=adaptive)
        self.output.bias.data[ENTERING:] = DEFAULT_TRANSITION

    def _text_loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        return (self._localization_loss(outputs, batch) + self.crf_loss(outputs, batch)) / 2

    def crf_loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        """Return the CRF's negative log likelihood of each text's gold labelling, (batch,)."""
        is_word = batch.candidate_mask[:, 1:]
        word_logits = _sums_before(outputs[..., LOG_ODDS], batch).diff() / batch.word_offsets.diff().clamp(min=1)
        emissions = EMISSION_WEIGHT * word_logits * is_word
        entering = _first_after(outputs[..., ENTERING], batch)[:, :-1]
        leaving = _first_after(outputs[..., LEAVING], batch)[:, :-1]

        # A splice point must not teach what the start of machine text looks like. It does teach the end, of which
        # there are no real examples, and which can accuse nobody.
        is_spliced = ~(batch.real_boundaries | batch.all_human)
        entering = entering.masked_fill(is_spliced[:, None] & (batch.word_offsets[:, :-1] > 0), DEFAULT_TRANSITION)
        # In the padding no labelling can change state, so none gains or loses there.
        entering = entering.masked_fill(~is_word, _FORBIDDEN)
        leaving = leaving.masked_fill(~is_word, _FORBIDDEN)

        gold = batch.machine_words.float()
        changes = functional.pad(gold, (1, 0)).diff() * is_word
        gold_score = (emissions * gold + entering * (changes > 0) + leaving * (changes < 0)).sum(1)
        return _log_partition(emissions, entering, leaving) - gold_score


# By the value of the setting `head`.
HEADS = {"boundary": Head, "gate": GatedHead, "passages": CrfHead}
