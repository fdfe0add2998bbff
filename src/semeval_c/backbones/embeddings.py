"""Embeds sentences by mean pooling a frozen encoder's last hidden states, as Sentence-BERT does.

Each sentence is read alone, without its context. The RoFT study's embedding baseline uses these vectors as features.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch

from semeval_c.backbones.cache import Array, Cache
from semeval_c.backbones.devices import compute_dtype, padded_length
from semeval_c.backbones.pretrained import Pretrained
from semeval_c.backbones.running import Precision
from semeval_c.text.subwords import PLAIN_TEXT
from semeval_c.version import code_version

# A sentence is truncated here. Hardly any real one is longer.
_MAX_TOKENS = 256
_BATCH_SIZE = 32


class SentenceEmbedder:
    """Turns sentences into vectors of size `width`, and caches them on disk."""

    def __init__(self, name: str, revision: str | None, device: torch.device, precision: Precision = "auto") -> None:
        self.backbone = Pretrained(name, revision)
        self.device = device
        self.dtype = compute_dtype(device, precision)
        self.width: int = self.backbone.config.hidden_size
        code = code_version("backbones", "text/subwords.py")
        self.cache = Cache("sentence-embeddings", code, self.backbone.revision, str(self.dtype), device.type)

    @cached_property
    def model(self) -> Any:
        """The encoder, which is loaded only when a sentence is missing from the cache."""
        return self.backbone.model(self.device, dtype=self.dtype).eval()

    def embed(self, sentences: Sequence[str]) -> Array:
        """Return the embeddings, (sentences, width). Each distinct sentence is computed once."""
        shortest_first = sorted(set(sentences), key=lambda sentence: (len(sentence), sentence))
        vectors = dict(zip(shortest_first, self.cache.get(shortest_first, self._compute), strict=True))
        return np.array([vectors[sentence] for sentence in sentences], np.float32).reshape(-1, self.width)

    def _compute(self, sentences: list[str]) -> Iterator[Array]:
        max_tokens = self.backbone.capacity(_MAX_TOKENS)
        n_special = sum(map(len, self.backbone.wrapping))
        for start in range(0, len(sentences), _BATCH_SIZE):
            encoded = self.backbone.tokenizer(sentences[start : start + _BATCH_SIZE], **PLAIN_TEXT)["input_ids"]
            batch = [ids[:max_tokens] for ids in encoded]
            # In bf16 the amount of padding shows in the result. So that no vector depends on the other sentences, a
            # sentence runs only with those that pad to the same length.
            by_length = defaultdict(list)
            for index, ids in enumerate(batch):
                by_length[padded_length(len(ids) + n_special)].append(index)
            vectors: dict[int, Array] = {}
            for indexes in by_length.values():
                vectors.update(zip(indexes, self._mean_pool([batch[index] for index in indexes]), strict=True))
            yield from (vectors[index] for index in range(len(batch)))

    @torch.no_grad()
    def _mean_pool(self, batch: list[list[int]]) -> Array:
        """Return the mean last hidden state of each list of token ids, (batch, width)."""
        inputs = self.backbone.inputs([torch.tensor(ids, dtype=torch.long, device=self.device) for ids in batch])
        states = self.model(**inputs).last_hidden_state.float()
        mask = inputs["attention_mask"][..., None]
        return ((states * mask).sum(1) / mask.sum(1)).cpu().numpy()
