"""Computes, from a causal language model's logits, the statistics of each token that zero-shot detection rests on.

They are the log probability, the log rank, and the mean and variance of the log probability over the tokens that might
have come instead. `surprisal` and the baseline detectors (log rank, Fast-DetectGPT, Binoculars) all use these.
`novelty` is the score that shows a repetition penalty.
"""

import torch
from torch import Tensor

# It is added to the variance of `novelty`, so that a repeat that seemed all but impossible cannot decide a text.
_NOVELTY_VARIANCE_FLOOR = 0.08


def token_scores(logits: Tensor, q: Tensor, targets: Tensor, *, variance: bool = True) -> Tensor:
    """Return each token's scores, in nats: (tokens, 4), or (tokens, 3) without the variance, which takes longer.

    logits: (tokens, vocabulary) the scoring model's prediction `p` for each position.
    q: (tokens, vocabulary) the probabilities that say which tokens to expect, from the same model or another.
    targets: (tokens,) the token `x` that came at each position.

    The columns are `log p(x)`; the log of the rank of `x` under `p`, where the likeliest token has rank 1; and the mean
    and the variance of `log p` under `q`. Where `q` is `p`, that mean is minus the entropy.
    """
    log_p = logits.float().log_softmax(1)
    target_log_p = log_p.gather(1, targets[:, None])
    moments = [torch.linalg.vecdot(q, log_p)]
    if variance:
        moments.append(torch.linalg.vecdot(q, (log_p - moments[0][:, None]).square_()))
    # This overwrites `log_p`, so it comes last. It spares another array of the vocabulary's size.
    n_likelier = log_p.gt_(target_log_p).sum(1)
    return torch.stack([target_log_p[:, 0], n_likelier.log1p(), *moments], 1)


def novelty(probabilities: Tensor, is_earlier: Tensor, targets: Tensor) -> Tensor:
    """Return how much less each token repeats an earlier one than the model expects, (tokens,).

    probabilities, is_earlier: (tokens, vocabulary) each position's prediction, and which tokens came before it.

    It is the standardized residual `(q - r) / sqrt(q (1 - q))`, where `r` is 1 for a repeat and `q` is the probability
    of one. Its mean is 0 on the model's own samples, and higher under a repetition penalty.
    """
    expected = (probabilities * is_earlier).sum(1)
    observed = is_earlier.gather(1, targets[:, None])[:, 0].float()
    return (expected - observed) / (expected * (1 - expected) + _NOVELTY_VARIANCE_FLOOR).sqrt()
