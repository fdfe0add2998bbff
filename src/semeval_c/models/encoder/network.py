"""The torch network of the fine-tuned encoder, which tags each token as human-written or machine-written.

    token ids -> pretrained transformer -> projection (+ n-gram features) -> dilated convolutions -> head

The transformer is fine-tuned in its upper layers, either directly or through LoRA. It reads a long text in
overlapping windows, and the convolutions then read the whole text.
"""

from typing import Any

import torch
from torch import Tensor, nn

from semeval_c.backbones.codebooks import ProductQuantizedEmbedding
from semeval_c.backbones.devices import cast_parameters, compute_dtype, mixed_precision
from semeval_c.models.encoder.settings import FineTuningSettings
from semeval_c.models.nn import lora
from semeval_c.models.nn.backbones import BackboneStore
from semeval_c.models.nn.batching import Batch
from semeval_c.models.nn.blocks import DilatedConvolutions
from semeval_c.models.nn.heads import HEADS
from semeval_c.models.nn.network import Network
from semeval_c.models.nn.ngram_counts import TokenNgramFeatures
from semeval_c.models.nn.windowing import read_in_windows
from semeval_c.text.subwords import N_TOKEN_SHAPES

# The layers above the backbone are this narrow so that they cost little beside it. Stored tensors have this size.
_HEAD_WIDTH = 64
# Beside the loss on the boundary: the weights of the token tagging loss and of the distance loss (see `heads.py`).
_TAGGING_LOSS_WEIGHT = 4.0
_DISTANCE_LOSS_WEIGHT = 0.5
# The usual dropout of BERT-like models. Only a backbone that is trained whole gets it: it slows a CPU down.
_FULL_FINE_TUNING_DROPOUT = 0.1


def _freeze(model: Any, layers: int) -> None:
    """Freeze the embeddings and the first `layers` transformer layers. The last layer always learns."""
    depth = model.config.num_hidden_layers
    # Architectures name their list of layers differently, so it is recognised by its length.
    stack = next((m for m in model.modules() if isinstance(m, nn.ModuleList) and len(m) == depth), None)
    if layers and stack is not None:
        model.requires_grad_(False)
        stack[min(layers, depth - 1) :].requires_grad_(True)


def _to_autocast_dtype(module: nn.Module, inputs: object, states: Tensor) -> Tensor:
    """Cast the embeddings' output. Left in fp32, it would pull the mask and every residual sum up to fp32 too."""
    device_type = states.device.type
    return states.to(torch.get_autocast_dtype(device_type)) if torch.is_autocast_enabled(device_type) else states


class EncoderNetwork(Network):
    """Tags tokens with a pretrained encoder. The names of its submodules are those of the stored tensors."""

    def __init__(self, store: BackboneStore, settings: FineTuningSettings, device: torch.device) -> None:
        super().__init__()
        self.backbone = store.backbone
        self.settings = settings
        self.dtype = compute_dtype(device, settings.precision)
        self.window = self.backbone.capacity(settings.window)
        head_type = HEADS[settings.head]
        self.head = head_type(_HEAD_WIDTH, _TAGGING_LOSS_WEIGHT, _DISTANCE_LOSS_WEIGHT, adaptive=settings.adaptive)
        self.model = self.backbone.model(device, weights=store.has_weights)
        _freeze(self.model, settings.frozen_layers)
        trained_whole = not settings.frozen_layers and not settings.lora_rank
        for module in self.model.modules():
            if isinstance(module, nn.Dropout):
                module.p = _FULL_FINE_TUNING_DROPOUT if trained_whole else 0.0
        if hasattr(self.model, "embeddings"):
            self.model.embeddings.register_forward_hook(_to_autocast_dtype)
        self.projection = nn.Linear(self.backbone.config.hidden_size, _HEAD_WIDTH)
        self.tallies = TokenNgramFeatures(settings.phrase_buckets, _HEAD_WIDTH)  # The n-gram counts.
        self.context = DilatedConvolutions(_HEAD_WIDTH, layers=3, dropout=0.1)
        if settings.capitals:
            # An embedding of each token's case and spacing. It starts at zero, which keeps the pretrained function.
            zeros = torch.zeros(N_TOKEN_SHAPES, self.projection.in_features)
            self.shapes = nn.Embedding.from_pretrained(zeros, freeze=False)
        if settings.lora_rank:
            cast_parameters(self.model, self.dtype)  # Once, where mixed precision would convert them at every step.
            lora.adapt(self.model, settings.lora_rank)

    def quantize_embeddings(self, ids: Tensor) -> None:
        """Round the token embeddings now as `int4` will store them, so that training allows for the error.

        ids: (tokens,) a sample of training text. Its commonest tokens get the most precise codes.
        """
        embedding = self.model.get_input_embeddings().requires_grad_(False)
        counts = ids.bincount(minlength=embedding.num_embeddings)
        opening_ids, closing_ids = self.backbone.special_ids
        counts[[*opening_ids, *closing_ids]] = len(ids)  # The special tokens are in every window.
        self.coded = ProductQuantizedEmbedding(embedding, counts)
        embedding.weight.copy_(self.coded(torch.arange(len(counts))))

    def finish(self) -> None:
        """Cast the backbone once, where mixed precision would convert its weights again for every text."""
        cast_parameters(self.model, self.dtype)

    def lr_factor(self, parameter_name: str) -> float:
        return 1.0 if parameter_name.startswith("model.") else self.settings.head_lr_factor

    def hidden_states(self, ids: Tensor, shapes: Tensor | None, mask: Tensor | None = None) -> Tensor:
        """Run the backbone, and return its last hidden states, (windows, tokens, hidden size).

        ids, shapes, mask: (windows, tokens). A token's shape is the class of its case and spacing.
        """
        tokens = {"input_ids": ids}
        if self.settings.capitals:
            tokens = {"inputs_embeds": self.model.get_input_embeddings()(ids) + self.shapes(shapes)}
        return self.model(**tokens, attention_mask=mask).last_hidden_state

    def contextualize(self, projected: Tensor, inputs: dict[str, Tensor], mask: Tensor) -> Tensor:
        """Add the n-gram features to the projected hidden states, (texts, tokens, width), and convolve them."""
        ngram_features = self.tallies(inputs) if self.settings.phrase_buckets else self.tallies.embed_repeats(inputs)
        return self.context(projected + ngram_features, mask)

    def states(self, batch: Batch) -> Tensor:
        def run_windows(ids: Tensor, mask: Tensor, shapes: Tensor | None = None) -> Tensor:
            with mixed_precision(ids.device, self.settings.precision):
                hidden = self.hidden_states(ids, shapes, mask)
            return self.projection(hidden.float())

        projected = read_in_windows(self.backbone, batch, self.window, run_windows, _HEAD_WIDTH)
        return self.contextualize(projected, batch.inputs, batch.mask)
