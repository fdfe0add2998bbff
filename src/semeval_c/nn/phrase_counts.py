"""Evidence from counting: how many training groups used a phrase in human text, and how many in machine text.

An embedding for each phrase would memorise a small training set. Counts that leave a text's own group
out look in training just as they will on a new text, so the network learns how far to trust them.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from semeval_c.nn.batching import Batch, Example

_MOST = torch.iinfo(torch.int16).max


class Tallies(nn.Module):
    """Gives each unit a vector from the counts of its `phrases` input, a row of buckets.

    A row wider than `columns` is averaged in that many equal parts.
    """

    counts: Tensor

    def __init__(self, buckets: int, columns: int, width: int) -> None:
        super().__init__()
        self.register_buffer("counts", torch.zeros(buckets, 2, dtype=torch.int16))
        self.columns = columns
        self.linear = nn.Linear(3 * columns, width)

    def forward(self, batch: Batch) -> Tensor:
        counts = batch.inputs["counts"] if self.training else self.counts[batch.inputs["phrases"]]
        human, machine = (counts.float() + 0.5).log().unbind(-1)
        usage = torch.stack([machine - human, (machine + human) / 4, (counts.sum(-1) == 0).float()], 2)
        return self.linear(usage.unflatten(3, (self.columns, -1)).mean(4).flatten(2))


def tally(examples: Sequence[Example], groups: Sequence[str], buckets: int) -> tuple[Tensor, list[Example]]:
    """All groups' counts, and the examples with the other groups' `counts` in place of their `phrases`."""
    members = defaultdict(list)
    for number, group in enumerate(groups):
        members[group].append(number)
    counts, used = torch.zeros(buckets, 2, dtype=torch.int32), {}
    for group, numbers in members.items():
        cells = [
            2 * side.flatten() + author
            for example in (examples[number] for number in numbers)
            for author, side in enumerate(example.inputs["phrases"].tensor_split([int(example.cuts[example.label])]))
        ]
        used[group] = torch.cat(cells).unique()
        counts.view(-1)[used[group]] += 1
    results = list(examples)
    for group, numbers in members.items():
        counts.view(-1)[used[group]] -= 1
        for number in numbers:
            inputs = dict(examples[number].inputs)
            inputs["counts"] = counts[inputs.pop("phrases")].clamp(max=_MOST).short()
            results[number] = replace(examples[number], inputs=inputs)
        counts.view(-1)[used[group]] += 1
    return counts.clamp(max=_MOST), results
