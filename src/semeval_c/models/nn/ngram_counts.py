"""Features from n-gram counts: how many training groups used each n-gram in human text, and in machine text.

The n-grams are hashed into a table of counts, and a linear layer reads their naive Bayes log-count ratios. A group here
is the texts that share a human source or a subject. In training, a text's own group is left out of its counts
(leave-one-out target encoding), so they look just as they will on a new text, and the network learns how far to trust
them. An embedding for each n-gram would instead memorise a small training set.

The stored settings and the inputs call an n-gram a "phrase", and the stored tensors call the counts "tallies".
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import torch
from pydantic import Field, PositiveInt
from torch import Tensor, nn

from semeval_c.models.base import Model, TrainingData
from semeval_c.models.nn.batching import Example
from semeval_c.text.lexical import REPEAT_BUCKETS, REPEAT_ORDERS, TOKEN_NGRAM_COLUMNS, Buckets

BucketsSetting = Annotated[
    PositiveInt | Literal["auto"], Field(description="Size of the n-gram count table; auto fits it to the data")
]

# The counts are stored in 16 bits.
_MAX_COUNT = torch.iinfo(torch.int16).max
# The limits of `auto`, at which the table takes 4 MB and 64 MB.
_MIN_BUCKETS = 1_000_003
_MAX_BUCKETS = 2**24
# It is added to each count before the logarithm, as in the Krichevsky-Trofimov estimator.
_SMOOTHING = 0.5


def resolve_table_size(model: Model[Any], data: TrainingData, ngrams_per_word: int) -> None:
    """Replace `phrase_buckets=auto` by a size, before the network is built. In a full table all n-grams look known."""
    if model.settings.phrase_buckets != "auto":
        return
    if data.earlier:
        size = data.earlier.settings.phrase_buckets
    else:
        # A bucket for each n-gram of each word. Most are repeats, so about a third of the buckets get used.
        ngrams = ngrams_per_word * sum(document.n_words for document in data.train)
        size = min(max(ngrams, _MIN_BUCKETS), _MAX_BUCKETS) | 1  # An odd size lets every bit of a hash count.
    model.settings = model.settings.model_copy(update={"phrase_buckets": size})
    model.config.settings["phrase_buckets"] = size


class NgramCounts(nn.Module):
    """Gives each unit of a text (a token, word or sentence) a vector from the counts of its n-grams.

    It reads the input `phrases`, (texts, units, n-grams), which holds buckets of the table. A training example has
    `counts` instead, with its own group left out. More n-grams than `columns` are averaged in that many equal parts.
    """

    # (buckets, 2): the number of groups that used each n-gram in human text, and in machine text.
    counts: Tensor

    def __init__(self, buckets: int, columns: int, width: int) -> None:
        super().__init__()
        self.register_buffer("counts", torch.zeros(buckets, 2, dtype=torch.int16))
        self.columns = columns
        self.linear = nn.Linear(3 * columns, width)

    def _look_up(self, inputs: dict[str, Tensor]) -> Tensor:
        """Return the counts of each unit's n-grams, (..., units, n-grams, 2)."""
        counts = inputs["counts"] if "counts" in inputs else self.counts[inputs["phrases"]]
        return counts.float()

    def known(self, inputs: dict[str, Tensor]) -> Tensor:
        """Return the share of each unit's n-grams that some training group has used, (..., units)."""
        return (self._look_up(inputs).sum(-1) > 0).float().mean(-1)

    def known_share(self, buckets: Buckets) -> float:
        """Return the share of a text's n-grams, (units, n-grams), that some training group has used."""
        known = self.known({"phrases": torch.from_numpy(buckets).to(self.counts.device)})
        return float(known.sum()) / max(len(known), 1)

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        """Return each unit's vector, (texts, units, width)."""
        counts = self._look_up(inputs)
        log_human, log_machine = (counts + _SMOOTHING).log().unbind(-1)
        log_ratio = log_machine - log_human
        log_frequency = (log_machine + log_human) / 4  # Scaled to about the range of the other two.
        is_unseen = (counts.sum(-1) == 0).float()
        features = torch.stack([log_ratio, log_frequency, is_unseen], 2)  # (texts, units, 3, n-grams)
        by_column = features.reshape(*features.shape[:3], self.columns, -1).mean(4)
        return self.linear(by_column.flatten(2))


class TokenNgramFeatures(NgramCounts):
    """Adds to a token's n-gram count features an embedding of how lately its n-grams occurred in the same text."""

    def __init__(self, buckets: int, width: int) -> None:
        super().__init__(buckets, TOKEN_NGRAM_COLUMNS, width)
        self.repeats = nn.Embedding(REPEAT_ORDERS * REPEAT_BUCKETS, width)
        nn.init.zeros_(self.repeats.weight)

    def embed_repeats(self, inputs: dict[str, Tensor]) -> Tensor:
        """Return the repetition features alone, (texts, tokens, width)."""
        return self.repeats(inputs["repeats"]).sum(2)

    def forward(self, inputs: dict[str, Tensor], uses_counts: Tensor | float = 1.0) -> Tensor:
        """Return the sum of both features. `uses_counts`, (texts, 1, 1), switches the counts off for a text."""
        return super().forward(inputs) * uses_counts + self.embed_repeats(inputs)


def _used_cells(example: Example) -> Tensor:
    """Return the index in the flattened table of each n-gram of the example, under its unit's author."""
    is_machine = example.over_units(example.machine_words)
    return (2 * example.inputs["phrases"] + is_machine[:, None]).flatten()


def count_ngrams(
    examples: Sequence[Example], groups: Sequence[str], earlier_counts: Tensor, counted_groups: Collection[str] = ()
) -> tuple[Tensor, list[Example]]:
    """Add the examples' n-grams to a table, and give each example its leave-one-group-out `counts`.

    groups: each example's group.
    earlier_counts: (buckets, 2), which is all zeros unless training warm-starts.
    counted_groups: those that are in `earlier_counts` already.
    Returns the new table, and the examples with `counts` in the place of `phrases`.
    """
    indexes_by_group = defaultdict(list)
    for index, group in enumerate(groups):
        indexes_by_group[group].append(index)
    counts = earlier_counts.cpu().int()
    flat_counts = counts.view(-1)
    cells_by_group = {}
    for group, indexes in indexes_by_group.items():
        cells_by_group[group] = torch.cat([_used_cells(examples[index]) for index in indexes]).unique()
        if group not in counted_groups:
            flat_counts[cells_by_group[group]] += 1

    results = list(examples)
    for group, indexes in indexes_by_group.items():
        flat_counts[cells_by_group[group]] -= 1
        for index in indexes:
            inputs = dict(examples[index].inputs)
            inputs["counts"] = counts[inputs.pop("phrases")].clamp(0, _MAX_COUNT).short()
            results[index] = replace(examples[index], inputs=inputs)
        flat_counts[cells_by_group[group]] += 1
    return counts.clamp(max=_MAX_COUNT), results
