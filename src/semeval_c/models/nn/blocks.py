"""Layers that several networks share: dilated convolutions, a BiLSTM, and variational dropout.

Each takes a padded batch, (texts, units, features), where a unit is a token, word, character or sentence. None lets
padding reach a real unit, so a text's output does not depend on the texts beside it in the batch.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

# cuDNN's LSTM refuses a sequence of more than 65,535 steps.
_MAX_STEPS = 32_768


def masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    """Average `values`, (texts, units, ...), over the units at which `mask`, (texts, units), is true."""
    feature_dimensions = [1] * (values.ndim - 2)
    weights = mask.view(*mask.shape, *feature_dimensions).to(values.dtype)
    return (values * weights).sum(1) / weights.sum(1).clamp(min=1)


class VariationalDropout(nn.Dropout):
    """Applies variational dropout (Gal and Ghahramani, 2016), which drops the same features at every unit of a text.

    The score of a human-to-machine boundary is a sum over units, which would average ordinary dropout away.
    """

    def forward(self, input: Tensor) -> Tensor:
        if not self.training:
            return input
        texts, _, features = input.shape
        return input * functional.dropout(input.new_ones(texts, 1, features), self.p)


class DilatedConvolutions(nn.Module):
    """Stacks residual convolutions of width 3 whose dilation doubles with each layer, each after a layer norm."""

    def __init__(self, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(layers))
        self.convolutions = nn.ModuleList(
            nn.Conv1d(width, width, 3, padding=2**layer, dilation=2**layer) for layer in range(layers)
        )
        self.dropout = VariationalDropout(dropout)

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        """Map (texts, units, width) to the same shape. `mask`, (texts, units), is false at padding."""
        for norm, convolution in zip(self.norms, self.convolutions, strict=True):
            channels_first = (norm(states) * mask[..., None]).transpose(1, 2)
            update = convolution(channels_first).transpose(1, 2)
            states = states + self.dropout(functional.gelu(update))
        return states


def _run_in_chunks(lstm: nn.Module, inputs: Tensor) -> Tensor:
    """Run an LSTM over a sequence of any length, carrying its state from one chunk of steps to the next."""
    outputs = []
    state = None
    for chunk in inputs.split(_MAX_STEPS, 1):
        output, state = lstm(chunk, state)
        outputs.append(output)
    return torch.cat(outputs, 1)


class BiLSTM(nn.Module):
    """Runs a bidirectional LSTM as two one-way ones, of which the second reads each text reversed.

    A text is reversed within its own length, so neither direction meets padding before a real unit. Packed sequences
    would do the same several times slower on a CPU.
    """

    def __init__(self, features: int, hidden: int, layers: int, dropout: float) -> None:
        super().__init__()
        input_sizes = [features] + [2 * hidden] * (layers - 1)
        self.forwards = nn.ModuleList(nn.LSTM(size, hidden, batch_first=True) for size in input_sizes)
        self.backwards = nn.ModuleList(nn.LSTM(size, hidden, batch_first=True) for size in input_sizes)
        self.dropout = VariationalDropout(dropout)

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        """Map (texts, units, features) to (texts, units, 2 * hidden). `lengths`, (texts,), counts the real units."""
        texts, units = states.shape[:2]
        # A text of 3 units, padded to 5, gets the order [2, 1, 0, 4, 3].
        mirrored = (lengths[:, None] - 1 - torch.arange(units, device=states.device)) % units
        flat_mirrored = (mirrored + units * torch.arange(texts, device=states.device)[:, None]).flatten()

        def reverse(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, flat_mirrored).unflatten(0, (texts, units))

        for forward_lstm, backward_lstm in zip(self.forwards, self.backwards, strict=True):
            left_to_right = _run_in_chunks(forward_lstm, states)
            right_to_left = reverse(_run_in_chunks(backward_lstm, reverse(states)))
            states = self.dropout(torch.cat([left_to_right, right_to_left], 2))
        return states
