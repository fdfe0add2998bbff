"""Low-rank adaptation (LoRA; Hu et al., 2021), by which `robust` and the detectors fine-tune their backbone.

A linear layer's weights stay frozen, and the product of two small matrices is learned beside them, so that a model's
folder need hold only those. It is written here because a library's LoRA would rename the stored tensors.
"""

import torch
from torch import Tensor, nn


class LoraLinear(nn.Module):
    """Computes `frozen(x) + x @ down @ up`. `up` starts at zero, so training starts from the pretrained function."""

    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen.requires_grad_(False)
        self.down = nn.Parameter(torch.randn(frozen.in_features, rank) / frozen.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(rank, frozen.out_features))

    def forward(self, states: Tensor) -> Tensor:
        """Map (..., in features) to (..., out features)."""
        rows = states.flatten(0, -2)
        return torch.addmm(self.frozen(rows), rows @ self.down, self.up).unflatten(0, states.shape[:-1])


def adapt(model: nn.Module, rank: int) -> None:
    """Freeze the model, and put a `LoraLinear` in the place of each linear layer that was not frozen before."""
    trainable = {
        name: layer
        for name, layer in model.named_modules()
        if isinstance(layer, nn.Linear) and layer.weight.requires_grad
    }
    model.requires_grad_(False)
    for name, layer in trainable.items():
        model.set_submodule(name, LoraLinear(layer, rank))


@torch.no_grad()
def merge(model: nn.Module) -> None:
    """Add each LoRA to its layer's weights, after which it costs nothing more to run, and can learn no more."""
    for name, layer in list(model.named_modules()):
        if isinstance(layer, LoraLinear):
            layer.frozen.weight.data = layer.frozen.weight + (layer.down @ layer.up).T
            model.set_submodule(name, layer.frozen)
