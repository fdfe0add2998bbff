"""The network of `robust`: a low-rank change to an encoder, and a gate that says *whether* a machine wrote any."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from semeval_c.features.backbones import Pretrained
from semeval_c.models.evidence.encoder import EncoderNetwork, EncoderSettings
from semeval_c.nn.batching import Batch
from semeval_c.nn.layers import IMPOSSIBLE, distance_loss, unit_loss
from semeval_c.nn.lora import adapt

# A mean over few tokens is shrunk towards no evidence, as if this many more had said nothing.
_SILENT_TOKENS = 20


def _is_all_human(batch: Batch) -> Tensor:
    """For each candidate, whether it is its text's last."""
    return torch.arange(batch.cuts.shape[1], device=batch.cuts.device) == batch.cut_mask.sum(1, keepdim=True) - 1


def _where(scores: Tensor, batch: Batch) -> Tensor:
    """Each boundary's log probability if there is machine text."""
    return scores.masked_fill(_is_all_human(batch), IMPOSSIBLE).log_softmax(1)


class GatedNetwork(EncoderNetwork):
    """The all-human candidate's score comes from a gate over the mean evidence on each side of the boundary.

    A sum of evidence, which places the boundary, would find machine text in any text that is long enough.
    """

    head_rate_factor = 2.0

    def __init__(self, backbone: Pretrained, settings: EncoderSettings, rank: int, dtype: torch.dtype) -> None:
        super().__init__(backbone, settings, weights=True)
        adapt(self.model, rank, dtype)
        self.gate = nn.Linear(2, 1)
        self.gate.weight.data = torch.tensor([[-1.0, 0.0]])

    def _human_odds(self, where: Tensor, logits: Tensor, batch: Batch) -> Tensor:
        sums = functional.pad((logits * batch.mask).cumsum(1), (1, 0))
        before = sums.gather(1, batch.cuts)
        after = (sums[:, -1:] - before) / (batch.lengths[:, None] - batch.cuts + _SILENT_TOKENS)
        sides = torch.stack([after, before / (batch.cuts + _SILENT_TOKENS)], 2)
        return self.gate((where.exp()[..., None] * sides).sum(1).detach())

    def scores(self, batch: Batch) -> Tensor:
        scores, logits = self.read(self.states(batch), batch, adaptive=self.adaptive)
        where = _where(scores, batch)
        return torch.where(_is_all_human(batch), self._human_odds(where, logits, batch), where)

    def forward(self, batch: Batch) -> Tensor:
        states, labels = self.states(batch), batch.labels[:, None]
        scores, logits = self.read(states, batch)
        where, human = _where(scores, batch), _is_all_human(batch).gather(1, labels)[:, 0]
        placing = self.distance_weight * distance_loss(where, batch) - where.gather(1, labels)[:, 0]
        odds = self._human_odds(_where(self.read(states, batch, adaptive=self.adaptive)[0], batch), logits, batch)
        whether = functional.binary_cross_entropy_with_logits(odds[:, 0], human.float(), reduction="none")
        return placing.masked_fill(human, 0) + self.unit_weight * unit_loss(logits, batch) + whether
