"""Token embeddings by product quantization: each run of a few values is one byte, which names a run in a codebook."""

import sys

import torch
from torch import Tensor, nn

# The commonest tokens are kept best: up to which rank, and how many values share a byte.
_TIERS = ((2000, 2), (8000, 4), (20_000, 12), (sys.maxsize, 32))
_CODES, _ROUNDS, _SAMPLE = 256, 15, 100_000


def _coded(runs: Tensor) -> tuple[Tensor, Tensor]:
    """A codebook from k-means on a sample, and each run's code."""
    from sklearn.cluster import KMeans

    sample = runs[torch.randperm(len(runs), generator=torch.Generator().manual_seed(0))[:_SAMPLE]]
    means = KMeans(min(_CODES, len(sample)), max_iter=_ROUNDS, random_state=0).fit(sample.numpy())
    return torch.from_numpy(means.cluster_centers_), torch.from_numpy(means.predict(runs.numpy()))


class _Tier(nn.Module):
    def __init__(self, rows: Tensor, first: int, run: int) -> None:
        super().__init__()
        self.first, self.width = first, rows.shape[1]
        self.centre, self.spread = rows.mean(0), rows.std(0, correction=0) + 1e-9
        runs = nn.functional.pad((rows - self.centre) / self.spread, (0, -self.width % run)).reshape(-1, run)
        self.book, codes = _coded(runs)
        self.codes = codes.reshape(len(rows), -1).to(torch.uint8)

    def forward(self, ranks: Tensor, earlier: Tensor | None) -> Tensor:
        """This tier's rows from its first rank on, and the `earlier` tiers' before it."""
        codes = nn.functional.embedding((ranks - self.first).clamp(0, len(self.codes) - 1), self.codes)
        runs = nn.functional.embedding(codes.long(), self.book)
        rows = runs.flatten(-2)[..., : self.width] * self.spread + self.centre
        return rows if earlier is None else torch.where(ranks[..., None] >= self.first, rows, earlier)


class CodedEmbedding(nn.Module):
    """Nearly `embedding`, in about one bit a value. `counts` says how common each token is."""

    def __init__(self, embedding: nn.Embedding, counts: Tensor) -> None:
        super().__init__()
        order = counts.argsort(descending=True, stable=True)
        self.ranks, rows, first = order.argsort().int(), embedding.weight.detach().float().cpu()[order], 0
        self.tiers = nn.ModuleList()
        for end, run in _TIERS:
            if len(some := rows[first:end]):
                self.tiers.append(_Tier(some, first, run))
                first += len(some)

    def forward(self, ids: Tensor) -> Tensor:
        ranks = self.ranks[ids].long()
        found = self.tiers[0](ranks, None)
        for tier in self.tiers[1:]:
            found = tier(ranks, found)
        return found
