"""One vector for each sentence, read alone: the mean of an encoder's last hidden states."""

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

_MOST_TOKENS = 256
_BATCH = 32


class SentenceEmbedder:
    def __init__(self, name: str, revision: str | None, device: torch.device, precision: Precision = "auto") -> None:
        self.backbone, self.device, self.dtype = Pretrained(name, revision), device, compute_dtype(device, precision)
        self.width: int = self.backbone.config.hidden_size
        code = code_version("backbones", "text/subwords.py")
        self.cache = Cache("sentence-embeddings", code, self.backbone.revision, str(self.dtype), device.type)

    @cached_property
    def model(self) -> Any:
        return self.backbone.model(self.device, dtype=self.dtype).eval()

    def embed(self, sentences: Sequence[str]) -> Array:
        """Each distinct sentence is computed once, and cached."""
        distinct = sorted(set(sentences), key=lambda sentence: (len(sentence), sentence))
        vectors = dict(zip(distinct, self.cache.get(distinct, self._compute), strict=True))
        return np.array([vectors[sentence] for sentence in sentences], np.float32).reshape(-1, self.width)

    def _compute(self, sentences: list[str]) -> Iterator[Array]:
        limit, wrapping = self.backbone.capacity(_MOST_TOKENS), sum(map(len, self.backbone.wrapping))
        for first in range(0, len(sentences), _BATCH):
            texts = self.backbone.tokenizer(sentences[first : first + _BATCH], **PLAIN_TEXT)["input_ids"]
            # In bf16 the amount of padding shows in the result, so a sentence shares only its own amount.
            widths = [padded_length(len(ids[:limit]) + wrapping) for ids in texts]
            vectors: dict[int, Array] = {}
            for width in set(widths):
                numbers = [number for number, own in enumerate(widths) if own == width]
                vectors.update(zip(numbers, self._read([texts[n][:limit] for n in numbers]), strict=True))
            yield from (vectors[number] for number in range(len(texts)))

    @torch.no_grad()
    def _read(self, texts: list[list[int]]) -> Array:
        inputs = self.backbone.inputs([torch.tensor(ids, dtype=torch.long, device=self.device) for ids in texts])
        mask = inputs["attention_mask"][..., None]
        return ((self.model(**inputs).last_hidden_state.float() * mask).sum(1) / mask.sum(1)).cpu().numpy()
