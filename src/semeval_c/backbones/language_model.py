"""Extracts per-token features from a frozen language model: a hidden state, and scores such as surprisal.

A long text is read in overlapping windows, in torch or in ONNX Runtime, and the features can be cached on disk. The
model `surprisal` trains its network on them, and the RoFT study's perplexity baselines use the scores alone.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from semeval_c.backbones import graphs
from semeval_c.backbones.cache import Array, Cache
from semeval_c.backbones.devices import compute_dtype
from semeval_c.backbones.export import export, quantize, wants_onnx
from semeval_c.backbones.outliers import rescale, sample_text
from semeval_c.backbones.pretrained import Pretrained
from semeval_c.backbones.runner import Keep, Runner
from semeval_c.backbones.running import Precision, Runtime
from semeval_c.backbones.token_scores import novelty, token_scores
from semeval_c.errors import UsageError
from semeval_c.text.subwords import Tokens
from semeval_c.version import code_version

# The last columns of a token's features. The first three are in nats, and `token_scores.novelty` gives the last.
SCORES = ("surprisal", "entropy", "log_rank", "novelty")
# The most that BERT-like encoders take. A longer window would cost more for each token.
_WINDOW_TOKENS = 512
# Of those, the tokens that are only context. More would give better features at a window's edge, and take longer.
_CONTEXT_TOKENS = 96
# The tokens whose logits are in memory at once. In GPT-2, one token's are as large as 65 hidden states.
_LOGIT_ROWS = 64
# The windows in a batch on a GPU; and for each core in ONNX Runtime, where several keep the cores evenly busy.
_GPU_BATCH_SIZE = 64
_WINDOWS_PER_CORE = 8
# At 1.5 kB a token, this holds `surprisal`'s features of all the official files.
_MAX_CACHE_BYTES = 10 * 10**9
_GRAPH_FILE = "backbone.onnx"


def _joined(parts: list[Array], width: int) -> Array:
    """Join the features of a text's windows, of which an empty text has none, as (tokens, width)."""
    return np.concatenate([np.zeros((0, width), np.float16), *parts])


def _final_norm(base_model: torch.nn.Module) -> torch.nn.Module | None:
    """Return the normalization after a model's last layer, if it is where most architectures have it."""
    norms = [module for module in base_model.children() if "Norm" in type(module).__name__]
    return norms[-1] if norms else None


def _first_outputs(layer: torch.nn.Linear, count: int) -> torch.nn.Linear:
    """Return a layer that computes only the first `count` outputs of a linear layer."""
    part = torch.nn.Linear(layer.in_features, count, bias=layer.bias is not None, device="meta")
    part.load_state_dict({name: values[:count].clone() for name, values in layer.state_dict().items()}, assign=True)
    return part


class LanguageModel:
    """Gives each token a row of `width` features: `hidden_width` of a layer-normalized hidden state, then `SCORES`.

    layer: the layer after which the hidden state is taken; 0 for no hidden state.
    scores: whether to add `SCORES`. Without them only `layer` layers are loaded, and an encoder will do as well.
    vocabulary: if over 0, a token is scored against only this many of the first ids, which are the commonest, and the
        ids in its window. That is faster, as the whole vocabulary costs as much as five layers. With it, the hidden
        states also pass through the final norm, so that they equal those of a model without scores.
    int8: whether to quantize. It holds only in ONNX Runtime, and with the precision `auto`.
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
        self.backbone = Pretrained(name, revision, layers=0 if scores else layer)
        if scores and not self.backbone.causal:
            raise UsageError(f"{name} is not a causal language model, so it gives no surprisal")
        config = self.backbone.config
        self.layer = min(layer, config.num_hidden_layers)
        self.scores = scores
        self.vocabulary = vocabulary
        self._has_shortlist = scores and 0 < vocabulary < config.vocab_size
        self.hidden_width = config.hidden_size if layer else 0
        self.width = self.hidden_width + (len(SCORES) if scores else 0)
        self.device = device
        self.onnx = wants_onnx(runtime, precision, device, config.hidden_size, int8=int8)
        self.precision = precision
        self.runtime = runtime
        self.dtype = torch.float32 if self.onnx else compute_dtype(device, precision)
        self.int8 = int8 and self.onnx and precision == "auto"
        self.cache = self._cache(self.layer)

    def features(self, texts: Sequence[Tokens], *, cached: bool) -> list[Array]:
        """Return each text's features in fp16, (tokens, width). `cached` reads and writes the disk cache."""
        ids = [tokens.ids.tolist() for tokens in texts]
        return self.cache.get(ids, self._compute_and_cache_scores) if cached else list(self._compute(ids))

    def without_scores(self) -> "LanguageModel":
        """Return a faster model, which stops at `layer`. Return this one if that model's hidden states would differ."""
        if not (self.scores and self.vocabulary):
            return self
        with torch.device("meta") as no_memory:
            architecture = self.backbone.model(no_memory, weights=False)
        if _final_norm(architecture) is None:  # The shorter model might end with a norm that this one does not apply.
            return self
        return LanguageModel(
            self.backbone.name,
            self.device,
            layer=self.layer,
            scores=False,
            int8=self.int8,
            revision=self.backbone.revision,
            precision=self.precision,
            runtime=self.runtime,
        )

    @cached_property
    def model(self) -> Any:
        """The torch model, which is loaded only when it is needed."""
        auto_class = "AutoModelForCausalLM" if self.scores else "AutoModel"
        model = self.backbone.model(self.device, auto_class, self.dtype)
        if self._has_shortlist:  # As a layer of the model, this is exported and quantized with the others.
            model.common_head = _first_outputs(model.get_output_embeddings(), self.vocabulary)
        return model.eval()

    @cached_property
    def graph(self) -> graphs.Graph | None:
        """The ONNX graph of `_outputs`, exported on first use. It is None where torch does the work."""
        if not self.onnx:
            return None
        identity = self._identity(self.layer)
        folder = graphs.cached(identity) or graphs.exported(identity, self.backbone.name, self._export)
        return graphs.Graph(folder / _GRAPH_FILE) if folder else None

    def _identity(self, layer: int) -> tuple[object, ...]:
        """Return the settings that decide the features and the graph, as a part of a cache key."""
        return self.backbone.revision, layer, self.scores, self.vocabulary, self.int8

    def _cache(self, layer: int) -> Cache:
        code = code_version("backbones", "text/subwords.py")
        identity = (code, *self._identity(layer), str(self.dtype), self.device.type)
        return Cache("token-features", *identity, max_bytes=_MAX_CACHE_BYTES)

    def _export(self, folder: Path) -> None:
        """Write the ONNX graph of `_outputs` into the folder, quantized if `int8`."""

        def example_inputs(n_tokens: int) -> dict[str, Tensor]:
            # The lowest ids are often special, as that of padding is.
            return {"ids": torch.arange(5, 5 + n_tokens)[None]}

        if self.int8:
            sample = self.backbone.plain_tokenizer.encode(sample_text()).ids[: self.backbone.capacity(_WINDOW_TOKENS)]
            before, after = self.backbone.special_ids
            rescale(self.model, lambda: self._outputs(torch.tensor([[*before, *sample, *after]])))
        export(self.model, self._outputs, example_inputs, folder / _GRAPH_FILE)
        del self.model  # The graph takes its place, and quantizing needs the memory.
        if self.int8:
            quantize(folder / _GRAPH_FILE, embeddings=False)

    def _outputs(self, ids: Tensor, mask: Tensor | None = None) -> list[Tensor]:
        """Return the states after `layer`, and what the scores need. Each is (batch, tokens, columns).

        The scores need the last layer's states and, with a `vocabulary`, the logits of that many first ids.
        """
        if mask is None and self.backbone.causal:
            # Without a mask, transformers looks for packed sequences, with operators that ONNX lacks.
            mask = torch.ones_like(ids)
        base_model = self.model.base_model
        output = base_model(input_ids=ids, attention_mask=mask, output_hidden_states=self.scores)
        if not self.scores:
            return [output.last_hidden_state]
        hidden = output.hidden_states[self.layer]
        if self.vocabulary and self.layer < self.backbone.config.num_hidden_layers:
            # A model that is cut short at this layer would still end with its final norm.
            norm = _final_norm(base_model)
            if norm:
                hidden = norm(hidden)
        last = output.last_hidden_state
        return [hidden, last, self.model.common_head(last)] if self._has_shortlist else [hidden, last]

    def _compute_and_cache_scores(self, texts: list[list[int]]) -> Iterator[Array]:
        """Yield each text's features, and cache its scores separately too, for a later model that wants only those."""
        scores_cache = self._cache(layer=0)
        for ids, features in zip(texts, self._compute(texts), strict=True):
            if self.layer and self.scores:
                scores_cache.write(ids, features[:, self.hidden_width :])
            yield features

    def _compute(self, texts: list[list[int]]) -> Iterator[Array]:
        """Yield each text's features, joined from those of its windows."""
        for parts in self._read([np.array(ids, np.int64) for ids in texts], self._window_features):
            yield _joined(parts, self.width)

    def _read(self, texts: Sequence[Array], keep: Keep) -> Iterator[list[Any]]:
        """Yield what `keep` makes of each text's windows. A causal model gets all of its context on the left."""
        size = self.backbone.capacity(_WINDOW_TOKENS)
        overlap = min(_CONTEXT_TOKENS, size // 3)
        context = (overlap, 0) if self.backbone.causal else (overlap // 2, overlap // 2)
        if any(map(len, texts)) and self.graph:
            at_once = _WINDOWS_PER_CORE * graphs.cores()
            runner = Runner(self.backbone.special_ids, size, context, buffer_windows=at_once)
        else:
            # On a CPU a window runs alone: it then needs little padding, and its neighbours cannot change its result.
            at_once = 1 if self.device.type == "cpu" else _GPU_BATCH_SIZE
            batch_tokens = at_once * _WINDOW_TOKENS
            runner = self.backbone.runner(
                self.device, size, context=context, batch_tokens=batch_tokens, buffer_windows=at_once
            )
        return runner.per_token(texts, self._forward, keep)

    @torch.no_grad()
    def _forward(self, ids: Any, mask: Any) -> Iterator[tuple[Tensor, ...]]:
        """Return each window's `_outputs`, each (positions, columns). With a graph, torch computes nothing."""
        outputs = map(torch.from_numpy, self.graph(ids=ids)) if self.graph else self._outputs(ids, mask)
        return zip(*outputs, strict=True)

    def _window_features(self, outputs: Sequence[Tensor], kept: slice, ids: Array) -> Array:
        """Return the features of a window's kept tokens, (kept tokens, width)."""
        columns = []
        if self.layer:
            columns.append(self._hidden_columns(outputs[0], kept))
        if self.scores:
            columns.append(self._score_columns(outputs, kept, ids))
        return np.concatenate(columns, 1)

    def _hidden_columns(self, states: Tensor, kept: slice) -> Array:
        """Return the layer-normalized hidden states of a window's kept tokens, (kept tokens, hidden_width)."""
        hidden = states[kept].float()
        return functional.layer_norm(hidden, hidden.shape[1:]).half().cpu().numpy()

    @torch.no_grad()
    def _score_columns(self, outputs: Sequence[Tensor], kept: slice, ids: Array) -> Array:
        """Return `SCORES`, (kept tokens, 4), for the `ids` at a window's kept positions."""
        before = slice(kept.start - 1, kept.stop - 1)  # A token is predicted from the state before it.
        states = outputs[1][before]
        targets = torch.from_numpy(ids).to(self.device)
        head = self.model.get_output_embeddings()
        weight, bias = head.weight, head.bias
        n_logits = len(weight)
        if self._has_shortlist:  # The common ids have their logits already, so only the window's other ids need them.
            shortlist = torch.cat([torch.arange(self.vocabulary).to(targets), targets]).unique()
            rare = shortlist[self.vocabulary :]
            weight = weight[rare]
            bias = None if bias is None else bias[rare]
            targets = torch.searchsorted(shortlist, targets)
            n_logits = len(shortlist)
        # Where each token of the vocabulary first stands in the text, or else a position past its end.
        positions = torch.arange(len(targets)).to(targets)
        first_positions = targets.new_full((n_logits,), len(targets)).scatter_reduce(0, targets, positions, "amin")
        chunks = []
        for rows in positions.split(_LOGIT_ROWS):
            logits = functional.linear(states[rows], weight, bias).float()
            if self._has_shortlist:
                logits = torch.cat([outputs[2][before][rows].float(), logits], 1)
            probabilities = logits.softmax(1)
            log_p, log_rank, mean_log_p = token_scores(logits, probabilities, targets[rows], variance=False).unbind(1)
            novelties = novelty(probabilities, first_positions < rows[:, None], targets[rows])
            chunks.append(torch.stack([-log_p, -mean_log_p, log_rank, novelties], 1))
        return torch.cat(chunks).half().cpu().numpy()
