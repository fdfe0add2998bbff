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


def adapt(model: nn.Module, rank: int, dtype: torch.dtype) -> None:
    """Freeze the model, and give a `LowRank` to each linear layer that was still learning."""
    layers = [(name, layer) for name, layer in model.named_modules() if isinstance(layer, nn.Linear)]
    learning = {name for name, layer in layers if layer.weight.requires_grad}
    model.requires_grad_(False).to(dtype)  # Once, where mixed precision would convert it at every step.
    for name, layer in layers:
        if name in learning:
            model.set_submodule(name, LowRank(layer, rank))
