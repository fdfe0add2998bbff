"""Low-rank adaptation (LoRA): a small learned change beside each frozen linear layer."""

import torch
from torch import Tensor, nn


class LowRank(nn.Module):
    def __init__(self, frozen: nn.Linear, rank: int) -> None:
        super().__init__()
        self.frozen = frozen.requires_grad_(False)
        self.down = nn.Parameter(torch.randn(frozen.in_features, rank) / frozen.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(rank, frozen.out_features))

    def forward(self, states: Tensor) -> Tensor:
        rows = states.flatten(0, -2)
        return torch.addmm(self.frozen(rows), rows @ self.down, self.up).unflatten(0, states.shape[:-1])


def adapt(model: nn.Module, rank: int) -> None:
    """Freeze the model, and give a `LowRank` to each linear layer that was still learning."""
    layers = [(name, layer) for name, layer in model.named_modules() if isinstance(layer, nn.Linear)]
    learning = {name for name, layer in layers if layer.weight.requires_grad}
    model.requires_grad_(False)
    for name, layer in layers:
        if name in learning:
            model.set_submodule(name, LowRank(layer, rank))


@torch.no_grad()
def merge(model: nn.Module) -> None:
    """Fold each `LowRank` into its layer, which then costs nothing more to run, and can learn no more."""
    for name, layer in list(model.named_modules()):
        if isinstance(layer, LowRank):
            layer.frozen.weight.data = layer.frozen.weight + (layer.down @ layer.up).T
            model.set_submodule(name, layer.frozen)
