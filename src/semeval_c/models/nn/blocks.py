"""Layers that several networks are built from."""

import torch
from torch import Tensor, nn
from torch.nn import functional

# cuDNN's LSTM refuses a sequence of more than 65,535 steps.
_MOST_STEPS = 32_768


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """The mean over each example's units."""
    weights = mask.view(*mask.shape, *[1] * (values.ndim - 2)).to(values.dtype)
    return (values * weights).sum(1) / weights.sum(1).clamp(min=1)


class DilatedConvolutions(nn.Module):
    """Residual convolutions whose reach doubles with each layer. Padding never reaches a real unit."""

    def __init__(self, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(layers))
        self.convolutions = nn.ModuleList(
            nn.Conv1d(width, width, 3, padding=2**layer, dilation=2**layer) for layer in range(layers)
        )
        self.dropout = SharedDropout(dropout)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        for norm, convolution in zip(self.norms, self.convolutions, strict=True):
            update = convolution((norm(states) * mask[..., None]).transpose(1, 2)).transpose(1, 2)
            states = states + self.dropout(functional.gelu(update))
        return states


class SharedDropout(nn.Dropout):
    """Drops the same features at every unit of a text, so that a sum over units cannot average it away."""

    def forward(self, input: Tensor) -> Tensor:
        if not self.training:
            return input
        return input * functional.dropout(input.new_ones(len(input), 1, input.shape[2]), self.p)


def _in_stretches(lstm: nn.Module, inputs: Tensor) -> Tensor:
    outputs, state = [], None
    for stretch in inputs.split(_MOST_STEPS, 1):
        output, state = lstm(stretch, state)
        outputs.append(output)
    return torch.cat(outputs, 1)


class BiLSTM(nn.Module):
    """Each text is reversed within its own length, so that neither direction meets padding before a unit.

    Packed sequences would do the same several times slower on a CPU.
    """

    def __init__(self, features: int, hidden: int, layers: int, dropout: float) -> None:
        super().__init__()
        sizes = [features] + [2 * hidden] * (layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(size, hidden, batch_first=True) for size in sizes)
        self.backwards = nn.ModuleList(nn.LSTM(size, hidden, batch_first=True) for size in sizes)
        self.dropout = SharedDropout(dropout)

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        batch, width = states.shape[:2]
        mirror = (lengths[:, None] - 1 - torch.arange(width, device=states.device)) % width
        rows = (mirror + width * torch.arange(batch, device=states.device)[:, None]).flatten()

        def reverse(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, rows).unflatten(0, (batch, width))

        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            both = [_in_stretches(forwards, states), reverse(_in_stretches(backwards, reverse(states)))]
            states = self.dropout(torch.cat(both, 2))
        return states
