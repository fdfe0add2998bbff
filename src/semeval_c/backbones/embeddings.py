"""Embeds sentences by mean pooling a frozen encoder's last hidden states, as Sentence-BERT does.

Sentence-BERT (Reimers and Gurevych, 2019) reads each sentence alone, without its context. The RoFT study's embedding
baseline uses these vectors as features.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from semeval_c.backbones.cache import Array, Cache
from semeval_c.backbones.devices import compute_dtype
from semeval_c.backbones.pretrained import Pretrained
from semeval_c.backbones.running import Precision
from semeval_c.version import code_version

# A sentence is truncated here. Hardly any real one is longer.
_MAX_TOKENS = 256
# About 32 sentences. A larger batch is no faster on a CPU.
_BATCH_TOKENS = 1024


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
        """Yield each sentence's embedding, (width,), without the cache."""
        max_tokens = self.backbone.capacity(_MAX_TOKENS)
        runner = self.backbone.runner(self.device, max_tokens, batch_tokens=_BATCH_TOKENS, mixed_lengths=False)
        encodings = (self.backbone.plain_tokenizer.encode(sentence, add_special_tokens=False) for sentence in sentences)
        return runner.per_window((np.array(encoding.ids[:max_tokens]) for encoding in encodings), self._mean_pool)

    @torch.no_grad()
    def _mean_pool(self, ids: Tensor, mask: Tensor) -> Array:
        """Return each sentence's mean last hidden state, (batch, width)."""
        states = self.model(input_ids=ids, attention_mask=mask).last_hidden_state.float()
        return ((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)).cpu().numpy()
