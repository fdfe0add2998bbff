"""Evidence heads: each reads a row off every unit's vector, and has the loss that teaches it.

`decoding/outputs.py` turns the rows into answers, without torch.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from semeval_c.decoding.chain import EVIDENCE_WEIGHT, PLAIN_SWITCH
from semeval_c.decoding.outputs import CLOSING, IMPOSSIBLE, LOCAL, LOG_ODDS, OPENING, Decoder
from semeval_c.models.nn.batching import Batch
from semeval_c.models.nn.blocks import masked_mean


def _before_each_cut(values: Tensor, batch: Batch) -> Tensor:
    return functional.pad((values * batch.mask).cumsum(1), (1, 0)).gather(1, batch.cuts)


def _at_each_cut(values: Tensor, batch: Batch) -> Tensor:
    return functional.pad(values, (0, 1)).gather(1, batch.cuts)


def unit_loss(logits: Tensor, batch: Batch) -> Tensor:
    """The mean loss of telling each unit's author."""
    losses = functional.binary_cross_entropy_with_logits(logits.float(), batch.authors, reduction="none")
    return masked_mean(losses, batch.mask)


def _all_paths(evidence: Tensor, opening: Tensor, closing: Tensor) -> Tensor:
    """The log of the weight of all the chain's paths. Neighbours are joined in pairs, so it takes few steps."""
    # For each stretch, from the author before it (human, machine) to the author of its last word.
    steps = torch.stack([torch.zeros_like(evidence), opening + evidence, closing, evidence], -1).unflatten(-1, (2, 2))
    while (count := steps.shape[1]) > 1:
        before, after = steps[:, : count - 1 : 2], steps[:, 1::2]
        joined = (before[..., None] + after[..., None, :, :]).logsumexp(-2)
        steps = torch.cat([joined, steps[:, count - count % 2 :]], 1)
    return steps[:, 0, 0].logsumexp(-1)


class Head(nn.Module):
    """One boundary, anywhere from the text's start to its end.

    Neighbouring units see the same words, so their evidence counts only with the weight `evidence`.
    """

    columns = 2

    def __init__(
        self,
        width: int,
        unit_weight: float,
        distance_weight: float,
        *,
        adaptive: bool = False,
        evidence: float = 1 / 8,
        local_first: bool = False,
    ) -> None:
        super().__init__()
        self.unit_weight, self.distance_weight = unit_weight, distance_weight
        self.reading = Decoder(evidence, adaptive, local_first=local_first)
        self.output = nn.Linear(width, self.columns)
        self.ends = nn.Parameter(torch.zeros(2))

    @property
    def decoder(self) -> Decoder:
        machine, human = self.ends.tolist()
        return replace(self.reading, ends=(machine, human))

    def scores(self, outputs: Tensor, batch: Batch) -> Tensor:
        """What the decoder gives when it is not adaptive. A joint that is not real teaches no local term."""
        local = outputs[..., LOCAL]
        joint = _at_each_cut(local, batch) * batch.real_joints[:, None]
        joint = torch.where(batch.cuts == 0, self.ends[0] + (local[:, :1] if self.reading.local_first else 0), joint)
        joint = torch.where(batch.cuts == batch.lengths[:, None], self.ends[1], joint)
        evidence = _before_each_cut(outputs[..., LOG_ODDS] * self.reading.weight, batch)
        return (joint - evidence).masked_fill(~batch.cut_mask, IMPOSSIBLE)

    def _placing(self, scores: Tensor, batch: Batch) -> Tensor:
        """The log loss, and the expected log distance from the label, so that a near miss costs less."""
        distances = (torch.arange(scores.shape[1], device=scores.device) - batch.labels[:, None]).abs()
        far = (scores.softmax(1) * distances.log1p()).sum(1)
        return functional.cross_entropy(scores, batch.boundaries, reduction="none") + self.distance_weight * far

    def _placing_given_machine(self, outputs: Tensor, batch: Batch) -> Tensor:
        scores = self.scores(outputs, batch).scatter(1, batch.last_cuts[:, None], IMPOSSIBLE)
        return self._placing(scores, batch).masked_fill(batch.all_human | ~batch.one_boundary, 0)

    def _texts_loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        return self._placing(self.scores(outputs, batch), batch)

    def forward(self, outputs: Tensor, batch: Batch) -> Tensor:
        return self._texts_loss(outputs, batch) + self.unit_weight * unit_loss(outputs[..., LOG_ODDS], batch)


class GatedHead(Head):
    """One boundary, and a gate over the mean evidence on its two sides that says whether there is any."""

    def __init__(self, width: int, unit_weight: float, distance_weight: float, *, adaptive: bool) -> None:
        super().__init__(width, unit_weight, distance_weight, adaptive=adaptive)
        self.gate = nn.Linear(2, 1)
        self.gate.weight.data = torch.tensor([[-1.0, 0.0]])

    @property
    def decoder(self) -> Decoder:
        after, before = self.gate.weight[0].tolist()
        return replace(super().decoder, gate=(after, before, self.gate.bias.item()))

    def _texts_loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        decoder, sizes = self.decoder, zip(batch.lengths.tolist(), batch.last_cuts.tolist(), strict=True)
        texts = zip(outputs.detach().cpu().numpy(), batch.cuts.cpu().numpy(), sizes, strict=True)
        sides = np.array([decoder.sides(rows[:units], cuts[: last + 1]) for rows, cuts, (units, last) in texts], "f")
        odds = self.gate(torch.from_numpy(sides).to(outputs.device))[:, 0]
        whether = functional.binary_cross_entropy_with_logits(odds, batch.all_human.float(), reduction="none")
        return self._placing_given_machine(outputs, batch) + whether


class PassageHead(Head):
    """Any number of passages: a conditional random field over the words, with the scores of `passages.Path`."""

    columns = 4

    def __init__(self, width: int, unit_weight: float, distance_weight: float, *, adaptive: bool) -> None:
        super().__init__(width, unit_weight, distance_weight, adaptive=adaptive)
        self.output.bias.data[OPENING:] = PLAIN_SWITCH

    def chain_loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        words = batch.cut_mask[:, 1:]
        evidence = _before_each_cut(outputs[..., LOG_ODDS], batch).diff() / batch.cuts.diff().clamp(min=1)
        evidence = EVIDENCE_WEIGHT * evidence * words
        opening, closing = (_at_each_cut(outputs[..., column], batch)[:, :-1] for column in (OPENING, CLOSING))
        # Where a machine's text was glued on, the joint must not teach what an opening looks like. It does teach
        # the closing, of which there are no real examples, and which can accuse nobody.
        glued = ~(batch.real_joints | batch.all_human)[:, None] & (batch.cuts[:, :-1] > 0)
        opening = opening.masked_fill(glued, PLAIN_SWITCH)
        # Past a text's end no path can switch, so none gains or loses there.
        opening, closing = opening.masked_fill(~words, -1e4), closing.masked_fill(~words, -1e4)
        machine = batch.machine_words.float()
        steps = functional.pad(machine, (1, 0)).diff() * words
        right = (evidence * machine + opening * (steps > 0) + closing * (steps < 0)).sum(1)
        return _all_paths(evidence, opening, closing) - right

    def _texts_loss(self, outputs: Tensor, batch: Batch) -> Tensor:
        return (self._placing_given_machine(outputs, batch) + self.chain_loss(outputs, batch)) / 2


HEADS = {"boundary": Head, "gate": GatedHead, "passages": PassageHead}
