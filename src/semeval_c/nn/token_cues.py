"""What a backbone's tokens say by themselves: who has used their phrases, and whether they repeat."""

import numpy as np
import torch
from torch import Tensor, nn

from semeval_c.features.lexical import (
    REPEAT_BUCKETS,
    REPEAT_ORDERS,
    TOKEN_PHRASE_COLUMNS,
    repeats,
    token_phrases,
)
from semeval_c.nn.batching import Batch
from semeval_c.nn.phrase_counts import Tallies
from semeval_c.text.subwords import Tokens


def cue_inputs(tokens: Tokens, buckets: int) -> dict[str, Tensor]:
    ids = tokens.ids.astype(np.uint64)
    return {
        "repeats": torch.from_numpy(repeats(ids)),
        "phrases": torch.from_numpy(token_phrases(ids, buckets)),
    }


class TokenCues(Tallies):
    def __init__(self, buckets: int, width: int) -> None:
        super().__init__(buckets, TOKEN_PHRASE_COLUMNS, width)
        self.repeats = nn.Embedding(REPEAT_ORDERS * REPEAT_BUCKETS, width)
        nn.init.zeros_(self.repeats.weight)

    def forward(self, batch: Batch) -> Tensor:
        return super().forward(batch) + self.repeats(batch.inputs["repeats"]).sum(2)
