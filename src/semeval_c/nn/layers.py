"""The parts that the networks share."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from semeval_c.nn.batching import Batch

IMPOSSIBLE = -1e9
_LEVEL_LIMIT = 4
_LEVELS = [(human / 1.5, machine / 1.5) for human in range(-6, 1) for machine in range(human + 2, 7)]
# Neighbouring units see the same words, so their evidence is far from independent. Both allow for that.
_LEVEL_VARIANCE = 24
_EVIDENCE_WEIGHT = 1 / 8


class Network(nn.Module):
    """Scores each candidate boundary of a batch. Calling it gives each example's loss."""

    def scores(self, batch: Batch) -> Tensor:
        raise NotImplementedError

    def rate_factor(self, parameter_name: str) -> float:
        """What the learning rate is multiplied by for this parameter."""
        return 1.0

    def forward(self, batch: Batch) -> Tensor:
        return functional.cross_entropy(self.scores(batch), batch.labels, reduction="none")


class Committee(Network):
    """Networks that learn side by side from different random starts. Their scores are averaged."""

    def __init__(self, members: Sequence[Network]) -> None:
        super().__init__()
        self.members: Any = nn.ModuleList(members)

    def scores(self, batch: Batch) -> Tensor:
        return torch.stack([member.scores(batch) for member in self.members]).mean(0)

    def rate_factor(self, parameter_name: str) -> float:
        return self.members[0].rate_factor(parameter_name.split(".", 2)[2])

    def forward(self, batch: Batch) -> Tensor:
        return torch.stack([member(batch) for member in self.members]).mean(0)


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """The mean over each example's units."""
    weights = mask.view(*mask.shape, *[1] * (values.ndim - 2)).to(values.dtype)
    return (values * weights).sum(1) / weights.sum(1).clamp(min=1)


def _before_each_cut(values: Tensor, batch: Batch) -> Tensor:
    return functional.pad((values * batch.mask).cumsum(1), (1, 0)).gather(1, batch.cuts)


def summed_evidence(log_odds: Tensor, batch: Batch) -> Tensor:
    """For each boundary, the human evidence before it plus the machine evidence from it on, less a constant."""
    return -_before_each_cut(log_odds, batch)


def adaptive_evidence(log_odds: Tensor, batch: Batch) -> Tensor:
    """Like `summed_evidence`, but without taking 0 to be the line between the two authors.

    On another kind of text the log odds still rise at the boundary, but often from very human to slightly
    human, and a plain sum then runs to the text's end. So each side is taken to scatter round a level of its
    own, and the likelihood is summed over every pair of levels in which the machine's is the higher.
    """
    values = _LEVEL_LIMIT * torch.tanh(log_odds / _LEVEL_LIMIT)
    human, machine = values.new_tensor(_LEVELS).T[..., None, None]
    before, total = _before_each_cut(values, batch), (values * batch.mask).sum(1, keepdim=True)
    fit = human * (before - human * batch.cuts / 2)
    fit += machine * (total - before - machine * (batch.lengths[:, None] - batch.cuts) / 2)
    return (fit / _LEVEL_VARIANCE).logsumexp(0)


def boundary_scores(evidence: Tensor, local: Tensor, ends: tuple[Tensor, Tensor], batch: Batch) -> Tensor:
    """Each boundary's evidence, plus a local term.

    `local` scores a boundary just before each unit, and `ends` holds the local terms of an all-machine and an
    all-human text.
    """
    joint = functional.pad(local, (0, 1)).gather(1, batch.cuts) * batch.real_joints[:, None]
    joint = torch.where(batch.cuts == 0, ends[0], joint)
    joint = torch.where(batch.cuts == batch.lengths[:, None], ends[1], joint)
    return (joint + evidence).masked_fill(~batch.cut_mask, IMPOSSIBLE)


def unit_loss(logits: Tensor, batch: Batch) -> Tensor:
    """The mean loss of telling each unit's author."""
    losses = functional.binary_cross_entropy_with_logits(logits.float(), batch.is_machine.float(), reduction="none")
    return masked_mean(losses, batch.mask)


def distance_loss(scores: Tensor, batch: Batch) -> Tensor:
    """The expected log distance from the label, so that a near miss costs less than a far one."""
    distances = (torch.arange(scores.shape[1], device=scores.device) - batch.labels[:, None]).abs()
    return (scores.softmax(1) * distances.log1p()).sum(1)


class EvidenceNetwork(Network):
    """A network that reads one vector off each unit, and scores boundaries by `boundary_scores`."""

    def __init__(self, width: int, unit_weight: float, distance_weight: float, adaptive: bool = False) -> None:
        super().__init__()
        self.unit_weight, self.distance_weight, self.adaptive = unit_weight, distance_weight, adaptive
        self.output = nn.Linear(width, 2)
        self.ends = nn.Parameter(torch.zeros(2))

    def states(self, batch: Batch) -> Tensor:
        raise NotImplementedError

    def read(self, states: Tensor, batch: Batch, *, adaptive: bool = False) -> tuple[Tensor, Tensor]:
        """The boundaries' scores, and each unit's log odds of being a machine's."""
        logits, local = self.output(states.float()).unbind(-1)
        evidence = adaptive_evidence(logits, batch) if adaptive else summed_evidence(logits * _EVIDENCE_WEIGHT, batch)
        return boundary_scores(evidence, local, (self.ends[0], self.ends[1]), batch), logits

    def scores(self, batch: Batch) -> Tensor:
        return self.read(self.states(batch), batch, adaptive=self.adaptive)[0]

    def forward(self, batch: Batch) -> Tensor:
        scores, logits = self.read(self.states(batch), batch)
        return (
            functional.cross_entropy(scores, batch.labels, reduction="none")
            + self.unit_weight * unit_loss(logits, batch)
            + self.distance_weight * distance_loss(scores, batch)
        )


class DilatedConvolutions(nn.Module):
    """Residual convolutions whose reach doubles with each layer. Padding never reaches a real unit."""

    def __init__(self, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(layers))
        self.convolutions = nn.ModuleList(
            nn.Conv1d(width, width, 3, padding=2**layer, dilation=2**layer) for layer in range(layers)
        )
        self.dropout = SharedDropout(dropout)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        for norm, convolution in zip(self.norms, self.convolutions, strict=True):
            update = convolution((norm(states) * mask[..., None]).transpose(1, 2)).transpose(1, 2)
            states = states + self.dropout(functional.gelu(update))
        return states


class SharedDropout(nn.Dropout):
    """Drops the same features at every unit of a text, so that a sum over units cannot average it away."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training:
            return input
        return input * functional.dropout(input.new_ones(len(input), 1, input.shape[2]), self.p)
