"""The network of a fine-tuned model: an encoder, a few convolutions over its states, and a head."""

from typing import Any

import torch
from torch import Tensor, nn

from semeval_c.backbones.codebooks import CodedEmbedding
from semeval_c.backbones.devices import cast_parameters, compute_dtype, mixed_precision
from semeval_c.models.evidence.recipes import FineTuningSettings
from semeval_c.models.nn import lora
from semeval_c.models.nn.backbones import BackboneStore
from semeval_c.models.nn.batching import Batch
from semeval_c.models.nn.blocks import DilatedConvolutions
from semeval_c.models.nn.heads import HEADS
from semeval_c.models.nn.network import Network
from semeval_c.models.nn.phrase_counts import TokenCues
from semeval_c.models.nn.windowing import read_in_windows
from semeval_c.text.subwords import SHAPES

_HEAD_WIDTH = 64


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
    def __init__(self, store: BackboneStore, settings: FineTuningSettings, device: torch.device) -> None:
        super().__init__()
        self.backbone, self.settings, self.dtype = store.backbone, settings, compute_dtype(device, settings.precision)
        self.head = HEADS[settings.head](
            _HEAD_WIDTH, settings.unit_loss, settings.distance_loss, adaptive=settings.adaptive
        )
        self.window = self.backbone.capacity(settings.window)
        self.model = self.backbone.model(device, weights=store.has_weights)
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
        if settings.rank:
            cast_parameters(self.model, self.dtype)  # Once, where mixed precision would convert them at every step.
            lora.adapt(self.model, settings.rank)

    def code_embeddings(self, ids: Tensor) -> None:
        """Round them now as `int4` will store them, so that training allows for it. `ids` show which are common."""
        embedding = self.model.get_input_embeddings().requires_grad_(False)
        counts = ids.bincount(minlength=embedding.num_embeddings)
        counts[[*self.backbone.wrapping[0], *self.backbone.wrapping[1]]] = len(ids)
        self.coded = CodedEmbedding(embedding, counts)
        embedding.weight.copy_(self.coded(torch.arange(len(counts))))

    def finish(self) -> None:
        """Mixed precision would convert the weights again for every text."""
        cast_parameters(self.model, self.dtype)

    def rate_factor(self, parameter_name: str) -> float:
        return 1.0 if parameter_name.startswith("model.") else self.settings.head_rate

    def read(self, ids: Tensor, shapes: Tensor | None, mask: Tensor | None = None) -> Tensor:
        """The backbone's states for some windows."""
        tokens = {"input_ids": ids}
        if self.settings.capitals:
            tokens = {"inputs_embeds": self.model.get_input_embeddings()(ids) + self.shapes(shapes)}
        return self.model(**tokens, attention_mask=mask).last_hidden_state

    def in_context(self, states: Tensor, inputs: dict[str, Tensor], mask: Tensor) -> Tensor:
        """All that follows the backbone."""
        cues = self.tallies(inputs) if self.settings.phrase_buckets else self.tallies.repeats(inputs["repeats"]).sum(2)
        if self.training and self.settings.phrase_dropout:
            cues = cues * (torch.rand_like(cues[:, :1, :1]) >= self.settings.phrase_dropout)
        return self.context(states + cues, mask)

    def states(self, batch: Batch) -> Tensor:
        def projected(ids: Tensor, mask: Tensor, shapes: Tensor | None = None) -> Tensor:
            with mixed_precision(ids.device, self.settings.precision):
                hidden = self.read(ids, shapes, mask)
            return self.projection(hidden.float())

        states = read_in_windows(self.backbone, batch, self.window, projected, _HEAD_WIDTH)
        return self.in_context(states, batch.inputs, batch.mask)
