"""The four numbers for each token from which every zero-shot rival is made."""

from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from semeval_c.backbones.devices import compute_dtype
from semeval_c.backbones.pretrained import Pretrained
from semeval_c.backbones.running import Precision
from semeval_c.decoding.change_point import Scores
from semeval_c.errors import UsageError
from semeval_c.models.rivals.batches import in_batches
from semeval_c.text.subwords import Tokens, windows

# Rows of logits that are worked on together. On a CPU, few enough to stay in its cache.
_CPU_ROWS = 16
_GPU_ROWS = 1024


class TokenScores(NamedTuple):
    """`p` is the scorer's distribution of the next token, `q` the reference's, and `x` the token that came."""

    # `log p(x)`, and the log of the rank of `x` under `p`, the likeliest token's rank being 1.
    log_p: Scores
    log_rank: Scores
    # Of `log p`, over the tokens that `q` would draw.
    mean: Scores
    variance: Scores


def token_scores(p_logits: Tensor, q_logits: Tensor, came: Tensor) -> Tensor:
    """For each row of logits, the columns of `TokenScores`."""
    log_p, q = p_logits.float().log_softmax(1), q_logits.float().softmax(1)
    actual = log_p.gather(1, came[:, None])
    above = (log_p > actual).sum(1, dtype=torch.float32)
    mean = torch.linalg.vecdot(q, log_p)
    variance = torch.linalg.vecdot(q, log_p.sub_(mean[:, None]).square_())
    return torch.stack([actual[:, 0], above.log1p(), mean, variance], 1)


class Reader:
    """A scorer, and a reference if that is another model. They see `window` tokens at once."""

    def __init__(
        self, backbones: Sequence[Pretrained], window: int, device: torch.device, precision: Precision
    ) -> None:
        for backbone in backbones:
            if not backbone.causal:
                raise UsageError(f"{backbone.name} is not a causal language model, so it cannot score tokens")
        scorer, reference = (backbones[end].plain.get_vocab(with_added_tokens=False) for end in (0, -1))
        if scorer != reference:
            raise UsageError(
                f"{backbones[0].name} and {backbones[-1].name} have different vocabularies, so their distributions "
                "cannot be compared; --set scorer= and --set reference= must name two models with one tokenizer"
            )
        self.backbones, self.device, self.precision = backbones, device, precision
        # Both read the same ids. The reference opens them, since a chat model's opening token announces a role.
        self.opener = backbones[-1]
        self.size = min(backbone.capacity(window) for backbone in backbones)

    @cached_property
    def networks(self) -> list[Any]:
        dtype = compute_dtype(self.device, self.precision)
        return [backbone.model(self.device, "AutoModelForCausalLM", dtype).eval() for backbone in self.backbones]

    def read(self, texts: Sequence[Tokens]) -> list[TokenScores]:
        """Each window after a text's first begins with a quarter of a window of context. No text may be empty."""
        cut = [list(windows(len(tokens.ids), self.size, self.size // 4, 0)) for tokens in texts]
        ids = [tokens.ids[window.tokens] for tokens, own in zip(texts, cut, strict=True) for window in own]
        rows = iter(in_batches(ids, self.opener, self.device, self._score))
        kept = ([row[w.kept] for w, row in zip(own, islice(rows, len(own)), strict=True)] for own in cut)
        return [TokenScores(*np.concatenate(parts).T) for parts in kept]

    def _score(self, inputs: dict[str, Tensor]) -> Tensor:
        ids = inputs["input_ids"]
        logits = [network(**inputs).logits.flatten(0, 1) for network in self.networks]
        # Some models pad their vocabulary with tokens that no text has.
        width = min(values.shape[1] for values in logits)
        rows = _CPU_ROWS if self.device.type == "cpu" else _GPU_ROWS
        p, q = (logits[end][:, :width].split(rows) for end in (0, -1))
        came = ids.roll(-1, 1).flatten().clamp(max=width - 1).split(rows)
        return torch.cat(list(map(token_scores, p, q, came))).unflatten(0, ids.shape)
