"""Compresses a token embedding table by product quantization (Jégou et al., 2011), to make a small ONNX model.

Each embedding is cut into subvectors, and each subvector is replaced by one byte: the index of its nearest centroid in
a k-means codebook. Tokens are put into tiers by frequency, and rarer tiers get longer subvectors, so fewer bytes.
"""

import sys

import torch
from torch import Tensor, nn

# For each tier: the frequency rank at which it ends, and the length of its subvectors. So the commonest tokens, which
# make up most of any text, keep 4 bits a value, and the rarest a quarter of a bit.
_TIERS = ((2000, 2), (8000, 4), (20_000, 12), (sys.maxsize, 32))
# As many centroids as one byte can index.
_CENTROIDS = 256
# More of either would slow the export, for a slightly better codebook.
_KMEANS_ITERATIONS = 15
_KMEANS_SAMPLE = 100_000


def _quantize(subvectors: Tensor) -> tuple[Tensor, Tensor]:
    """Fit a codebook to (count, length) subvectors. Return it, (centroids, length), and their codes, (count,)."""
    from sklearn.cluster import KMeans

    order = torch.randperm(len(subvectors), generator=torch.Generator().manual_seed(0))
    sample = subvectors[order[:_KMEANS_SAMPLE]]
    kmeans = KMeans(min(_CENTROIDS, len(sample)), max_iter=_KMEANS_ITERATIONS, random_state=0).fit(sample.numpy())
    return torch.from_numpy(kmeans.cluster_centers_), torch.from_numpy(kmeans.predict(subvectors.numpy()))


class _Tier(nn.Module):
    """Holds the embeddings, (tokens, width), of a range of frequency ranks, with one codebook for all positions."""

    def __init__(self, embeddings: Tensor, first_rank: int, subvector_length: int) -> None:
        super().__init__()
        self.first_rank = first_rank
        self.width = embeddings.shape[1]
        # Each dimension is standardized, so that one codebook suits them all.
        self.mean = embeddings.mean(0)
        self.std = embeddings.std(0, correction=0) + 1e-9
        padded = nn.functional.pad((embeddings - self.mean) / self.std, (0, -self.width % subvector_length))
        self.codebook, codes = _quantize(padded.reshape(-1, subvector_length))
        self.codes = codes.reshape(len(embeddings), -1).to(torch.uint8)

    def forward(self, ranks: Tensor, earlier: Tensor | None) -> Tensor:
        """Return this tier's embeddings for its first rank and beyond, and the `earlier` tiers' for ranks before it."""
        rows = (ranks - self.first_rank).clamp(0, len(self.codes) - 1)
        codes = nn.functional.embedding(rows, self.codes)
        subvectors = nn.functional.embedding(codes.long(), self.codebook)
        embeddings = subvectors.flatten(-2)[..., : self.width] * self.std + self.mean
        if earlier is None:
            return embeddings
        return torch.where(ranks[..., None] >= self.first_rank, embeddings, earlier)


class ProductQuantizedEmbedding(nn.Module):
    """Approximates `embedding` in about one bit a value. `counts`, (vocabulary,), says how common each token is."""

    def __init__(self, embedding: nn.Embedding, counts: Tensor) -> None:
        super().__init__()
        commonest_first = counts.argsort(descending=True, stable=True)
        self.ranks = commonest_first.argsort().int()
        by_rank = embedding.weight.detach().float().cpu()[commonest_first]
        self.tiers = nn.ModuleList()
        first_rank = 0
        for end_rank, subvector_length in _TIERS:
            if first_rank < len(by_rank):
                self.tiers.append(_Tier(by_rank[first_rank:end_rank], first_rank, subvector_length))
            first_rank = end_rank

    def forward(self, ids: Tensor) -> Tensor:
        """Map token ids, (batch, tokens), to embeddings, (batch, tokens, width)."""
        ranks = self.ranks[ids].long()
        embeddings = self.tiers[0](ranks, None)
        for tier in self.tiers[1:]:
            embeddings = tier(ranks, embeddings)
        return embeddings
