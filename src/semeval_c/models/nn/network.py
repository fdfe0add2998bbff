"""The interface between a torch network and the code that trains and runs it, and the seed ensemble of networks.

A network gives each unit of a text (a token, word, character or sentence) a vector. Its head, from `heads.py`, maps
each vector to a few logits and computes the loss.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from semeval_c.decoding.outputs import BoundaryDecoder
from semeval_c.models.nn.batching import Batch
from semeval_c.models.nn.heads import Head


class Network(nn.Module):
    """Tags the units of a batch of texts. A subclass sets `head` and implements `states`."""

    head: Head

    def states(self, batch: Batch) -> Tensor:
        """Return each unit's vector, (texts, units, width)."""
        raise NotImplementedError

    def outputs(self, batch: Batch) -> Tensor:
        """Return the head's logits, (texts, units, columns), which `decoder` turns into boundary scores."""
        return self.head.output(self.states(batch).float())

    @property
    def decoder(self) -> BoundaryDecoder:
        return self.head.decoder

    def finish(self) -> None:
        """Prepare for inference. It is called once the weights are final, after training or loading."""

    def lr_factor(self, parameter_name: str) -> float:
        """Return what the learning rate is multiplied by for this parameter."""
        return 1.0

    def forward(self, batch: Batch) -> Tensor:
        """Return each text's loss, (texts,)."""
        return self.head(self.outputs(batch), batch)


class SeedEnsemble(Network):
    """Holds networks that learn from the same batches, side by side, from different random initial weights."""

    def __init__(self, members: Sequence[Network]) -> None:
        super().__init__()
        self.members: Any = nn.ModuleList(members)

    def outputs(self, batch: Batch) -> Tensor:
        """Return every member's logits, (texts, networks, units, columns)."""
        return torch.stack([member.outputs(batch) for member in self.members], 1)

    def lr_factor(self, parameter_name: str) -> float:
        _, _, name_in_member = parameter_name.split(".", 2)  # As in `members.0.projection.weight`.
        return self.members[0].lr_factor(name_in_member)

    def forward(self, batch: Batch) -> Tensor:
        return torch.stack([member(batch) for member in self.members]).mean(0)
