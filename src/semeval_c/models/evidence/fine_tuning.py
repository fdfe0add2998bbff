"""What `encoder`, `robust` and `compact` are composed of: a network round an encoder, and its training examples."""

import math
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import Any

import torch
from torch import Tensor, nn

from semeval_c.decoding.boundary import human_log_odds
from semeval_c.decoding.decoder import decode, word_estimate
from semeval_c.models.base import TrainingData
from semeval_c.models.evidence.exported import token_inputs, token_windows
from semeval_c.models.evidence.recipes import FineTuningSettings
from semeval_c.models.nn import lora
from semeval_c.models.nn.backbones import BackboneStore
from semeval_c.models.nn.batching import Batch, Example
from semeval_c.models.nn.blocks import DilatedConvolutions
from semeval_c.models.nn.heads import HEADS
from semeval_c.models.nn.model import NeuralModel
from semeval_c.models.nn.network import Network
from semeval_c.models.nn.phrase_counts import TokenCues
from semeval_c.models.nn.sampler import Mining, Sampler, domain_weights
from semeval_c.models.settings import items
from semeval_c.runtime.devices import cast_parameters, compute_dtype, mixed_precision
from semeval_c.text.augment import with_typos
from semeval_c.text.document import Document
from semeval_c.text.subwords import SHAPES, tokenize

_HEAD_WIDTH = 64
_WINDOWS_AT_ONCE = 32


def _freeze(model: Any, layers: int) -> None:
    depth = model.config.num_hidden_layers
    stack = next((m for m in model.modules() if isinstance(m, nn.ModuleList) and len(m) == depth), None)
    if layers and stack is not None:
        model.requires_grad_(False)
        stack[min(layers, depth - 1) :].requires_grad_(True)


def _to_autocast_dtype(module: nn.Module, inputs: object, states: Tensor) -> Tensor:
    """Left in fp32, the embeddings would pull the attention mask and every residual sum up with them."""
    kind = states.device.type
    return states.to(torch.get_autocast_dtype(kind)) if torch.is_autocast_enabled(kind) else states


class EncoderNetwork(Network):
    """With a `rank`, the encoder learns by LoRA."""

    def __init__(self, store: BackboneStore, settings: FineTuningSettings, device: torch.device, rank: int = 0) -> None:
        super().__init__()
        self.backbone, self.settings, self.dtype = store.backbone, settings, compute_dtype(device, settings.precision)
        self.head = HEADS[settings.head](
            _HEAD_WIDTH, settings.unit_loss, settings.distance_loss, adaptive=settings.adaptive
        )
        self.window = self.backbone.capacity(settings.window)
        self.model = self.backbone.model(torch.device("cpu"), weights=store.has_weights)
        _freeze(self.model, settings.frozen_layers)
        for module in self.model.modules():
            if isinstance(module, nn.Dropout):
                module.p = settings.backbone_dropout
        if hasattr(self.model, "embeddings"):
            self.model.embeddings.register_forward_hook(_to_autocast_dtype)
        self.projection = nn.Linear(self.backbone.config.hidden_size, _HEAD_WIDTH)
        self.tallies = TokenCues(settings.phrase_buckets, _HEAD_WIDTH)
        self.context = DilatedConvolutions(_HEAD_WIDTH, layers=3, dropout=0.1)
        if settings.capitals:
            self.shapes = nn.Embedding.from_pretrained(torch.zeros(SHAPES, self.projection.in_features), freeze=False)
        if rank:
            cast_parameters(self.model, self.dtype)  # Once, where mixed precision would convert them at every step.
            lora.adapt(self.model, rank)

    def finish(self) -> None:
        """Mixed precision would convert the weights again for every text."""
        cast_parameters(self.model, self.dtype)

    def rate_factor(self, parameter_name: str) -> float:
        return 1.0 if parameter_name.startswith("model.") else self.settings.head_rate

    def read(self, ids: Tensor, shapes: Tensor, mask: Tensor | None = None) -> Tensor:
        """The backbone's states for some windows."""
        tokens = {"input_ids": ids}
        if self.settings.capitals:
            tokens = {"inputs_embeds": self.model.get_input_embeddings()(ids) + self.shapes(shapes)}
        return self.model(**tokens, attention_mask=mask).last_hidden_state

    def in_context(self, states: Tensor, inputs: dict[str, Tensor], mask: Tensor) -> Tensor:
        """All that follows the backbone."""
        cues = self.tallies(inputs)
        if self.training and self.settings.phrase_dropout:
            cues = cues * (torch.rand_like(cues[:, :1, :1]) >= self.settings.phrase_dropout)
        return self.context(states + cues, mask)

    def states(self, batch: Batch) -> Tensor:
        ids, offset = batch.inputs["ids"], len(self.backbone.wrapping[0])
        pending = [
            (row, window)
            for row, length in enumerate(batch.lengths.tolist())
            for window in token_windows(length, self.window)
        ]
        states = self.projection.bias.expand(*ids.shape, -1).clone()
        for first in range(0, len(pending), _WINDOWS_AT_ONCE):
            some = pending[first : first + _WINDOWS_AT_ONCE]
            tokens, mask = self.backbone.inputs([ids[row, window.tokens] for row, window in some]).values()
            shapes = torch.zeros_like(tokens)
            for own, (row, window) in zip(shapes, some, strict=True) if self.settings.capitals else ():
                own[offset:][: window.tokens.stop - window.tokens.start] = batch.inputs["shapes"][row, window.tokens]
            with mixed_precision(ids.device, self.settings.precision):
                hidden = self.read(tokens, shapes, mask)
            for (row, window), read in zip(some, self.projection(hidden.float()), strict=True):
                states[row, window.tokens][window.kept] = read[offset:][window.kept]
        return self.in_context(states, batch.inputs, batch.mask)


def token_examples(store: BackboneStore, settings: FineTuningSettings, documents: Sequence[Document]) -> list[Example]:
    examples, texts = [], tokenize(store.backbone.plain, documents, settings.variant)
    for document, tokens in zip(documents, texts, strict=True):
        inputs = {name: torch.from_numpy(values) for name, values in token_inputs(tokens, settings).items()}
        examples.append(Example.of(document, inputs, torch.from_numpy(tokens.cuts)))
    return examples


def _draw_weights(settings: FineTuningSettings, data: TrainingData, domains: Sequence[str]) -> list[float]:
    factors = {name: float(factor) for name, factor in (item.split(":") for item in items(settings.emphasis))}
    known = data.earlier.card.domains if data.earlier else ()
    weights = domain_weights(domains, settings.balance, known, settings.new_share)
    for number, fields in enumerate(document.fields for document in data.train):
        kinds = {domains[number], str(fields.get("made")), *(name for name, value in fields.items() if value is True)}
        weights[number] *= math.prod(factor for name, factor in factors.items() if name in kinds)
    return weights


def token_sampler(model: NeuralModel[Any], data: TrainingData) -> Sampler:
    settings: FineTuningSettings = model.settings
    rng, glued = Random(model.card.seed), items(settings.glued)
    documents = [with_typos(d, rng) if rng.random() < settings.typos else d for d in data.train]
    domains = [str(document.fields.get("domain")) for document in documents]
    rows = zip(model.examples(replace(data, train=documents)), domains, documents, strict=True)
    examples = [replace(e, real_joint=e.real_joint and domain not in glued, words=d.words) for e, domain, d in rows]

    def suspicion(crops: Sequence[Example]) -> list[float]:
        decoders = [member.decoder for member in model.network.members]
        return [-human_log_odds(word_estimate(*decode(decoders, own)).probabilities) for own in model.outputs(crops)]

    kinds = [(f"group {document.group}", domain) for document, domain in zip(documents, domains, strict=True)]
    return Sampler(
        examples,
        _draw_weights(settings, data, domains) if settings.draws else None,
        settings.draws,
        settings.splices,
        crop=(settings.crop // 2 + 1, settings.crop),
        anywhere=settings.crops_anywhere,
        all_machine=settings.all_machine,
        joints=settings.joints,
        mining=Mining(settings.mined, suspicion, kinds) if settings.mined else None,
    )
