"""What the training loop and the models ask of a network."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from semeval_c.decoding.outputs import Decoder
from semeval_c.models.nn.batching import Batch
from semeval_c.models.nn.heads import Head


class Network(nn.Module):
    """Gives each unit a vector, which its `head` reads. Calling it gives each example's loss."""

    head: Head

    def states(self, batch: Batch) -> Tensor:
        raise NotImplementedError

    def outputs(self, batch: Batch) -> Tensor:
        """For each unit, the row that `decoder` reads."""
        return self.head.output(self.states(batch).float())

    @property
    def decoder(self) -> Decoder:
        return self.head.decoder

    def finish(self) -> None:
        """Called once the weights are final, after training or loading."""

    def rate_factor(self, parameter_name: str) -> float:
        """What the learning rate is multiplied by for this parameter."""
        return 1.0

    def forward(self, batch: Batch) -> Tensor:
        return self.head(self.outputs(batch), batch)


class Committee(Network):
    """Networks that learn side by side from different random starts."""

    def __init__(self, members: Sequence[Network]) -> None:
        super().__init__()
        self.members: Any = nn.ModuleList(members)

    def outputs(self, batch: Batch) -> Tensor:
        """For each text, each member's."""
        return torch.stack([member.outputs(batch) for member in self.members], 1)

    def rate_factor(self, parameter_name: str) -> float:
        return self.members[0].rate_factor(parameter_name.split(".", 2)[2])

    def forward(self, batch: Batch) -> Tensor:
        return torch.stack([member(batch) for member in self.members]).mean(0)
