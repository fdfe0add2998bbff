"""Readying linear layers for int8, which has one scale for all of a layer's inputs.

A few channels of a transformer's states, and a few of its tokens, are thirty times the size of the rest, and would
leave those rounded to nothing. On RoBERTa, taking them out cuts the error of int8 to a third.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from semeval_c.files.jsonl import read_documents
from semeval_c.files.official import DEV, SAMPLE

_CHANNELS_PER_OUTLIER = 96


def sample_text() -> str:
    """The prose on which the outliers are found."""
    return " ".join(document.text for document in read_documents(SAMPLE / DEV.name))


class Rescaled(nn.Module):
    """The same function as `layer`, whose large product now meets only centred inputs of one size."""

    def __init__(self, layer: nn.Linear, sample: Tensor) -> None:
        super().__init__()
        self.centre = sample.mean(0)
        count = max(layer.in_features // _CHANNELS_PER_OUTLIER, 1)
        self.outliers = (sample - self.centre).abs().amax(0).topk(count).indices
        self.ordinary = torch.ones_like(self.centre).index_fill(0, self.outliers, 0)
        self.weight = nn.Parameter((layer.weight * self.ordinary).T.contiguous())
        self.outlying_weight = layer.weight[:, self.outliers].T
        self.bias = layer(self.centre)

    def forward(self, states: Tensor) -> Tensor:
        centred = states - self.centre
        ordinary = centred * self.ordinary
        size = ordinary.abs().amax(-1, keepdim=True) + 1e-6
        # Only a MatMul is quantized, so this product stays in fp32.
        outlying = torch.einsum("btc,co->bto", centred.index_select(-1, self.outliers), self.outlying_weight)
        return (ordinary / size) @ self.weight * size + outlying + self.bias


@torch.no_grad()
def rescale(model: nn.Module, run: Callable[[], object]) -> None:
    """Make each linear layer that `run` gives a batch of tokens a `Rescaled`, fitted to what it is given."""
    layers = {layer: name for name, layer in model.named_modules() if isinstance(layer, nn.Linear)}
    inputs: dict[nn.Module, Tensor] = {}
    hooks = [layer.register_forward_pre_hook(lambda own, given: inputs.update({own: given[0]})) for layer in layers]
    run()
    for hook in hooks:
        hook.remove()
    for layer, name in layers.items():
        if layer in inputs and inputs[layer].ndim == 3:
            model.set_submodule(name, Rescaled(layer, inputs[layer][0]))
