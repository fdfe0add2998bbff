"""Evidence from n-gram counts: how many training groups used each in human text, and how many in machine text.

An embedding for each n-gram would memorise a small training set. Counts that leave a text's own group
out look in training just as they will on a new text, so the network learns how far to trust them.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any, Literal

import torch
from pydantic import PositiveInt
from torch import Tensor, nn

from semeval_c.models.base import Model, TrainingData
from semeval_c.models.nn.batching import Example
from semeval_c.text.lexical import REPEAT_BUCKETS, REPEAT_ORDERS, TOKEN_PHRASE_COLUMNS

Buckets = PositiveInt | Literal["auto"]
_MOST = torch.iinfo(torch.int16).max
_FEWEST_BUCKETS, _MOST_BUCKETS = 1_000_003, 2**24


def size_table(model: Model[Any], data: TrainingData, columns: int) -> None:
    """Settle `phrase_buckets=auto`, before the network is built. In a full table every n-gram looks known."""
    if model.settings.phrase_buckets != "auto":
        return
    # A bucket for each n-gram of each word. Most are repeats, so about a third of them get used.
    wanted = columns * sum(document.n_words for document in data.train)
    # An odd size lets every bit of a hash count.
    size = (
        data.earlier.settings.phrase_buckets if data.earlier else min(max(wanted, _FEWEST_BUCKETS), _MOST_BUCKETS) | 1
    )
    model.settings = model.settings.model_copy(update={"phrase_buckets": size})
    model.card.settings["phrase_buckets"] = size


class PhraseCounts(nn.Module):
    """Gives each unit a vector from the counts of its `phrases` input, a row of buckets.

    A row wider than `columns` is averaged in that many equal parts. Training examples bring their own `counts`.
    """

    counts: Tensor

    def __init__(self, buckets: int, columns: int, width: int) -> None:
        super().__init__()
        self.register_buffer("counts", torch.zeros(buckets, 2, dtype=torch.int16))
        self.columns = columns
        self.linear = nn.Linear(3 * columns, width)

    def _of(self, inputs: dict[str, Tensor]) -> Tensor:
        return (inputs["counts"] if "counts" in inputs else self.counts[inputs["phrases"]]).float()

    def known(self, inputs: dict[str, Tensor]) -> Tensor:
        """For each unit, the share of its n-grams that some training group has used."""
        return (self._of(inputs).sum(-1) > 0).float().mean(-1)

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        counts = self._of(inputs)
        human, machine = (counts + 0.5).log().unbind(-1)
        usage = torch.stack([machine - human, (machine + human) / 4, (counts.sum(-1) == 0).float()], 2)
        return self.linear(usage.reshape(*usage.shape[:3], self.columns, -1).mean(4).flatten(2))


class TokenCues(PhraseCounts):
    """What a backbone's tokens say by themselves: who has used their n-grams, and whether they repeat."""

    def __init__(self, buckets: int, width: int) -> None:
        super().__init__(buckets, TOKEN_PHRASE_COLUMNS, width)
        self.repeats = nn.Embedding(REPEAT_ORDERS * REPEAT_BUCKETS, width)
        nn.init.zeros_(self.repeats.weight)

    def forward(self, inputs: dict[str, Tensor], counted: Tensor | float = 1.0) -> Tensor:
        return super().forward(inputs) * counted + self.repeats(inputs["repeats"]).sum(2)


def count_phrases(
    examples: Sequence[Example], groups: Sequence[str], earlier: Tensor, counted: Collection[str] = ()
) -> tuple[Tensor, list[Example]]:
    """`earlier` plus all groups' counts, and the examples with the other groups' `counts` for their `phrases`.

    The groups in `counted` are in `earlier` already.
    """
    members = defaultdict(list)
    for number, group in enumerate(groups):
        members[group].append(number)
    counts, used = earlier.cpu().int(), {}
    for group, numbers in members.items():
        own = (examples[number] for number in numbers)
        cells = [(2 * e.inputs["phrases"] + e.over_units(e.machine_words)[:, None]).flatten() for e in own]
        used[group] = torch.cat(cells).unique()
        if group not in counted:
            counts.view(-1)[used[group]] += 1
    results = list(examples)
    for group, numbers in members.items():
        counts.view(-1)[used[group]] -= 1
        for number in numbers:
            inputs = dict(examples[number].inputs)
            inputs["counts"] = counts[inputs.pop("phrases")].clamp(0, _MOST).short()
            results[number] = replace(examples[number], inputs=inputs)
        counts.view(-1)[used[group]] += 1
    return counts.clamp(max=_MOST), results
