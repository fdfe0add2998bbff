"""What a frozen language model makes of each token: its hidden state, surprisal, entropy and rank."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from semeval_c.errors import UsageError
from semeval_c.features.backbones import Pretrained
from semeval_c.features.cache import Array, Cache
from semeval_c.features.devices import compute_dtype
from semeval_c.features.running import Precision
from semeval_c.text.subwords import Tokens, Window, windows

VERSION = 1
SCORES = ("surprisal", "entropy", "log_rank")
_WINDOW_TOKENS = 512
_CONTEXT_TOKENS = 96
_LOGIT_ROWS = 64
_GPU_BATCH = 64


class LanguageModel:
    """Gives each token a row: the hidden state after `layer` (0 for none), then `SCORES` if asked for.

    Without scores only the first `layer` layers are loaded and run, and an encoder will do as well.
    """

    def __init__(
        self,
        name: str,
        device: torch.device,
        *,
        layer: int,
        scores: bool,
        revision: str | None = None,
        precision: Precision = "auto",
    ) -> None:
        self.backbone = Pretrained(name, revision, 0 if scores else layer)
        if scores and not self.backbone.causal:
            raise UsageError(f"{name} is not a causal language model, so it gives no surprisal")
        self.layer, self.scores = min(layer, self.backbone.config.num_hidden_layers), scores
        self.device, self.dtype = device, compute_dtype(device, precision)
        self.hidden_width = self.backbone.config.hidden_size if layer else 0
        self.width = self.hidden_width + (len(SCORES) if scores else 0)
        self.cache = self._cache(self.layer)

    def _cache(self, layer: int) -> Cache:
        identity = (VERSION, self.backbone.revision, layer, self.scores, str(self.dtype), self.device.type)
        return Cache("token-features", *identity)

    @cached_property
    def model(self) -> Any:
        kind = "AutoModelForCausalLM" if self.scores else "AutoModel"
        return self.backbone.model(self.device, kind, self.dtype).eval()

    def features(self, texts: Sequence[Tokens], *, cached: bool) -> list[Array]:
        """One fp16 array a text."""
        ids = [tokens.ids.tolist() for tokens in texts]
        return self.cache.get(ids, self._compute_and_share) if cached else list(self._compute(ids))

    def _compute_and_share(self, texts: list[list[int]]) -> Iterator[Array]:
        """The scores are also cached alone, which spares a reader of only those the whole pass."""
        alone = self._cache(0)
        for ids, rows in zip(texts, self._compute(texts), strict=True):
            if self.layer and self.scores:
                alone.write(ids, rows[:, self.hidden_width :])
            yield rows

    def _windows(self, length: int) -> list[Window]:
        size = self.backbone.capacity(_WINDOW_TOKENS)
        context = min(_CONTEXT_TOKENS, size // 3)
        before, after = (context, 0) if self.backbone.causal else (context // 2, context // 2)
        return list(windows(length, size, before, after))

    def _compute(self, texts: list[list[int]]) -> Iterator[Array]:
        rows = self._read_all((ids, window) for ids in texts for window in self._windows(len(ids)))
        for ids in texts:
            parts = islice(rows, len(self._windows(len(ids))))
            yield np.concatenate([np.zeros((0, self.width), np.float16), *parts])

    def _read_all(self, pending: Iterator[tuple[list[int], Window]]) -> Iterator[Array]:
        # One window keeps a CPU busy, and alone it needs no padding and cannot be touched by its neighbours.
        while batch := list(islice(pending, 1 if self.device.type == "cpu" else _GPU_BATCH)):
            yield from self._read(batch)

    @torch.no_grad()
    def _read(self, batch: list[tuple[list[int], Window]]) -> list[Array]:
        ids = [torch.tensor(text[window.tokens], device=self.device) for text, window in batch]
        output = self.model.base_model(**self.backbone.inputs(ids), output_hidden_states=self.scores)
        hidden = output.hidden_states[self.layer] if self.scores else output.last_hidden_state
        offset = len(self.backbone.wrapping[0])
        results = []
        for row, (_, window) in enumerate(batch):
            columns = []
            if self.layer:
                states = hidden[row, offset:][window.kept].float()
                columns.append(functional.layer_norm(states, states.shape[1:]))
            if self.scores:
                previous = output.last_hidden_state[row, offset - 1 :][window.kept]
                columns.append(self._score(previous, ids[row][window.kept]))
            results.append(torch.cat(columns, 1).half().cpu().numpy())
        return results

    def _score(self, states: Tensor, targets: Tensor) -> Tensor:
        """A few rows at a time: one token's logits are as large as 65 hidden states."""
        parts = []
        for some, wanted in zip(states.split(_LOGIT_ROWS), targets.split(_LOGIT_ROWS), strict=True):
            logits = self.model.get_output_embeddings()(some).float()
            log_p = logits.log_softmax(1)
            actual = log_p.gather(1, wanted[:, None])
            entropy = -torch.linalg.vecdot(logits.softmax(1), log_p)
            rank = log_p.gt_(actual).sum(1)
            parts.append(torch.stack([-actual[:, 0], entropy, rank.log1p()], 1))
        return torch.cat(parts)
