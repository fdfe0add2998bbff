"""What a frozen language model makes of each token: its hidden state, surprisal, entropy and rank."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from semeval_c.backbones.cache import Array, Cache
from semeval_c.backbones.devices import compute_dtype
from semeval_c.backbones.export import export, quantize, wants_onnx
from semeval_c.backbones.graphs import Graph, cached, cores, exported, on_all_cores
from semeval_c.backbones.outliers import rescale, sample_text
from semeval_c.backbones.pretrained import Pretrained
from semeval_c.backbones.running import Precision, Runtime
from semeval_c.errors import UsageError
from semeval_c.text.subwords import Tokens, Window, windows
from semeval_c.version import code_version

SCORES = ("surprisal", "entropy", "log_rank")
_WINDOW_TOKENS = 512
_CONTEXT_TOKENS = 96
_LOGIT_ROWS = 64
_GPU_BATCH = 64
_WINDOWS_A_CORE = 8
_GRAPH = "backbone.onnx"


class LanguageModel:
    """Gives each token a row: the hidden state after `layer` (0 for none), then `SCORES` if asked for.

    Without scores only the first `layer` layers are loaded and run, and an encoder will do as well.
    With a `vocabulary` the scores are an aside: the hidden states are those without them, and a token is scored
    against that many of the first, which are the commonest, and its window's own. All cost as much as five layers.
    `int8` holds in ONNX Runtime, unless the precision is named.
    """

    def __init__(
        self,
        name: str,
        device: torch.device,
        *,
        layer: int,
        scores: bool,
        vocabulary: int = 0,
        int8: bool = False,
        revision: str | None = None,
        precision: Precision = "auto",
        runtime: Runtime = "torch",
    ) -> None:
        self.backbone = Pretrained(name, revision, 0 if scores else layer)
        if scores and not self.backbone.causal:
            raise UsageError(f"{name} is not a causal language model, so it gives no surprisal")
        self.layer, self.scores = min(layer, self.backbone.config.num_hidden_layers), scores
        self.vocabulary = vocabulary
        self.device, self.dtype = device, compute_dtype(device, precision)
        self.hidden_width = self.backbone.config.hidden_size if layer else 0
        self.width = self.hidden_width + (len(SCORES) if scores else 0)
        self.onnx = wants_onnx(runtime, precision, device, self.backbone.config.hidden_size)
        self.dtype = torch.float32 if self.onnx else self.dtype
        self.int8 = int8 and self.onnx and precision == "auto"
        self.cache = self._cache(self.layer)

    def _cache(self, layer: int) -> Cache:
        code = code_version("backbones", "text/subwords.py")
        identity = (self.backbone.revision, layer, self.scores, self.vocabulary, self.int8)
        return Cache("token-features", code, *identity, str(self.dtype), self.device.type)

    @cached_property
    def model(self) -> Any:
        kind = "AutoModelForCausalLM" if self.scores else "AutoModel"
        return self.backbone.model(self.device, kind, self.dtype).eval()

    def _states(self, ids: Tensor, mask: Tensor | None = None) -> list[Tensor]:
        """The hidden states after `layer`, and then, for the scores, the last layer's."""
        if mask is None and self.backbone.causal:
            mask = torch.ones_like(ids)  # Without one, it looks for packed texts in a way that ONNX lacks.
        output = self.model.base_model(input_ids=ids, attention_mask=mask, output_hidden_states=self.scores)
        if not self.scores:
            return [output.last_hidden_state]
        hidden = output.hidden_states[self.layer]
        if self.vocabulary and self.layer < self.backbone.config.num_hidden_layers:
            # A model that is cut short ends with its last norm too.
            for norm in [part for part in self.model.base_model.children() if "Norm" in type(part).__name__][-1:]:
                hidden = norm(hidden)
        return [hidden, output.last_hidden_state]

    def _export(self, folder: Path) -> None:
        if self.int8:
            sample = self.backbone.plain.encode(sample_text()).ids
            before, after = self.backbone.wrapping
            ids = torch.tensor([[*before, *sample[: self.backbone.capacity(_WINDOW_TOKENS)], *after]])
            rescale(self.model, lambda: self._states(ids))
        export(self.model, self._states, lambda tokens: {"ids": torch.arange(5, 5 + tokens)[None]}, folder / _GRAPH)
        del self.model
        if self.int8:
            quantize(folder / _GRAPH, embeddings=False)

    @cached_property
    def graph(self) -> Graph | None:
        if not self.onnx:
            return None
        identity = (self.backbone.revision, self.layer, self.scores, self.vocabulary, self.int8)
        folder = cached(identity) or exported(identity, self.backbone.name, self._export)
        return Graph(folder / _GRAPH) if folder else None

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
        # On a CPU each window is read alone: it needs no padding, and cannot be touched by its neighbours.
        size = _WINDOWS_A_CORE * cores() if self.onnx else 1 if self.device.type == "cpu" else _GPU_BATCH
        while batch := list(islice(pending, size)):
            if self.graph:
                if self.scores:
                    self.model.get_output_embeddings()  # Loaded once, before the threads ask for it.
                yield from on_all_cores(self._read_in_graph, batch)
            else:
                yield from self._read(batch)

    def _read_in_graph(self, item: tuple[list[int], Window]) -> Array:
        assert self.graph
        (text, window), (before, after) = item, self.backbone.wrapping
        states = self.graph(ids=np.array([[*before, *text[window.tokens], *after]]))
        return self._rows([torch.from_numpy(values[0]) for values in states], text, window)

    @torch.no_grad()
    def _read(self, batch: list[tuple[list[int], Window]]) -> list[Array]:
        ids = [torch.tensor(text[window.tokens], device=self.device) for text, window in batch]
        states = self._states(*self.backbone.inputs(ids).values())
        return [self._rows([values[row] for values in states], *item) for row, item in enumerate(batch)]

    @torch.no_grad()
    def _rows(self, states: list[Tensor], text: list[int], window: Window) -> Array:
        offset, columns = len(self.backbone.wrapping[0]), []
        if self.layer:
            hidden = states[0][offset:][window.kept].float()
            columns.append(functional.layer_norm(hidden, hidden.shape[1:]))
        if self.scores:
            targets = torch.tensor(text[window.tokens][window.kept], device=self.device)
            columns.append(self._score(states[-1][offset - 1 :][window.kept], targets))
        return torch.cat(columns, 1).half().cpu().numpy()

    def _score(self, states: Tensor, targets: Tensor) -> Tensor:
        """A few rows at a time: one token's logits are as large as 65 hidden states."""
        head, parts = self.model.get_output_embeddings(), []
        weight, bias = head.weight, head.bias
        if 0 < self.vocabulary < len(weight):
            rivals = torch.cat([torch.arange(self.vocabulary).to(targets), targets]).unique()
            weight, bias = weight.index_select(0, rivals), None if bias is None else bias[rivals]
            targets = torch.searchsorted(rivals, targets)
        for some, wanted in zip(states.split(_LOGIT_ROWS), targets.split(_LOGIT_ROWS), strict=True):
            logits = functional.linear(some, weight, bias).float()
            log_p = logits.log_softmax(1)
            actual = log_p.gather(1, wanted[:, None])
            entropy = -torch.linalg.vecdot(logits.softmax(1), log_p)
            rank = log_p.gt_(actual).sum(1)
            parts.append(torch.stack([-actual[:, 0], entropy, rank.log1p()], 1))
        return torch.cat(parts)
