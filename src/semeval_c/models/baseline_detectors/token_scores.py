"""Scores every token of a text with one or two causal language models, for the zero-shot detectors of `zero_shot.py`.

The *scorer* gives the probabilities that are measured. The *reference* says which tokens were to be expected, and may
be the scorer itself. A long text is read in overlapping windows.
"""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from semeval_c.backbones.devices import compute_dtype
from semeval_c.backbones.pretrained import Pretrained
from semeval_c.backbones.running import Precision
from semeval_c.backbones.token_scores import token_scores
from semeval_c.decoding.change_point import Scores
from semeval_c.errors import UsageError
from semeval_c.models.baseline_detectors.batches import batch_tokens, infer
from semeval_c.text.subwords import Tokens

# The tokens whose logits are worked on together. On a CPU, they are few enough to stay in its cache.
_CPU_LOGIT_ROWS = 16
_GPU_LOGIT_ROWS = 1024


class TokenScores(NamedTuple):
    """Holds one text's scores, each of shape (tokens,), in nats."""

    # The scorer's log probability of the observed token.
    log_p: Scores
    # The log of that token's rank under the scorer. The likeliest token has rank 1.
    log_rank: Scores
    # The mean and the variance of the scorer's log probability, over the tokens that the reference would sample.
    mean: Scores
    variance: Scores


class TokenScorer:
    """Runs a scorer and a reference over texts.

    backbones: the scorer, and then the reference if that is another model.
    window: how many tokens they see at once.
    """

    def __init__(
        self, backbones: Sequence[Pretrained], window: int, device: torch.device, precision: Precision
    ) -> None:
        for backbone in backbones:
            if not backbone.causal:
                raise UsageError(f"{backbone.name} is not a causal language model, so it cannot score tokens")
        scorer, reference = backbones[0], backbones[-1]
        scorer_vocabulary = scorer.plain_tokenizer.get_vocab(with_added_tokens=False)
        if scorer_vocabulary != reference.plain_tokenizer.get_vocab(with_added_tokens=False):
            raise UsageError(
                f"{scorer.name} and {reference.name} have different vocabularies, so their distributions "
                "cannot be compared; --set scorer= and --set reference= must name two models with one tokenizer"
            )
        self.backbones = backbones
        self.device = device
        self.precision = precision
        self.window_tokens = min(backbone.capacity(window) for backbone in backbones)

    @cached_property
    def networks(self) -> list[Any]:
        """The torch models, which are loaded only when a text is read."""
        dtype = compute_dtype(self.device, self.precision)
        return [backbone.model(self.device, "AutoModelForCausalLM", dtype).eval() for backbone in self.backbones]

    def score(self, texts: Sequence[Tokens]) -> list[TokenScores]:
        """Return each text's scores. No text may be empty.

        Each window after a text's first begins with a quarter of a window of context.
        """
        size = self.window_tokens
        # Both models read the same ids. The start token is the reference's, since a chat model's announces a role.
        runner = self.backbones[-1].runner(
            self.device, size, context=(size // 4, 0), batch_tokens=batch_tokens(self.device)
        )
        by_text = runner.per_token([tokens.ids for tokens in texts], partial(infer, self._score_batch))
        return [TokenScores(*np.concatenate(parts).T) for parts in by_text]

    def _score_batch(self, ids: Tensor, mask: Tensor) -> Tensor:
        """Return the scores of the token at each position, (batch, positions, 4). Ignore the start token's."""
        logits = [network(input_ids=ids, attention_mask=mask).logits.flatten(0, 1) for network in self.networks]
        # Some models pad their vocabulary with tokens that no text has.
        vocabulary = min(values.shape[1] for values in logits)
        targets = ids.roll(-1, 1).flatten().clamp(max=vocabulary - 1)
        rows = _CPU_LOGIT_ROWS if self.device.type == "cpu" else _GPU_LOGIT_ROWS
        scorer_chunks = logits[0][:, :vocabulary].split(rows)
        reference_chunks = (chunk.float().softmax(1) for chunk in logits[-1][:, :vocabulary].split(rows))
        chunks = zip(scorer_chunks, reference_chunks, targets.split(rows), strict=True)
        return torch.cat([token_scores(*chunk) for chunk in chunks]).unflatten(0, ids.shape).roll(1, 1)
