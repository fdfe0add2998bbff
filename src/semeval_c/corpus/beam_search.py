"""Beam search with a repetition penalty, in which a text's beams share one key-value cache.

transformers' `generate(num_beams=...)` keeps a cache for each beam and copies all of them at every step, which
dominates the time on a CPU. Here a text has one cache, allotted once. Each step appends one slot for each beam, and a
tree attention mask shows a beam only the prompt and its own ancestors.

The penalty acts on the logits, as in Keskar et al. (2019) and in transformers' sampling. transformers' beam search
applies it to log probabilities, where it hardly touches a likely token, so that the text repeats itself more than a
person's does. With `penalty_on_logits`, that search gives the same tokens as this one.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers import StaticCache


@dataclass(frozen=True)
class BeamSettings:
    """How to search. A text ends at one of `end_tokens`, which are barred until it has `min_new_tokens`."""

    beams: int
    repetition_penalty: float
    min_new_tokens: int
    max_new_tokens: int
    end_tokens: Sequence[int]


def _penalised_log_probabilities(logits: Tensor, earlier_tokens: Sequence[list[int]], penalty: float) -> Tensor:
    """Return (beams, vocabulary) log probabilities, once the logit of each token that a beam has used is lowered."""
    is_used = torch.zeros_like(logits, dtype=torch.bool)
    for beam, tokens in enumerate(earlier_tokens):
        is_used[beam, tokens] = True
    lowered = torch.where(logits > 0, logits / penalty, logits * penalty)
    return torch.where(is_used, lowered, logits).log_softmax(-1)


@contextmanager
def penalty_on_logits(model: Any, penalty: float) -> Iterator[Any]:
    """Yield a logits processor for transformers' beam search, which would otherwise not be shown the logits."""
    latest: dict[str, Tensor] = {}
    hook = model.register_forward_hook(lambda _model, _inputs, output: latest.update(logits=output.logits))

    def process(tokens: Tensor, scores: Tensor) -> Tensor:
        penalised = _penalised_log_probabilities(latest["logits"][:, -1].float(), tokens.tolist(), penalty)
        return penalised.masked_fill(scores.isneginf(), -torch.inf)  # Tokens that are barred stay so.

    with hook:
        yield process


@dataclass
class _Search:
    """The state of the search for one text."""

    prompt: list[int]
    settings: BeamSettings
    # (beams, cache slots): the slots that each beam may attend to.
    visible: Tensor
    # The new tokens of each running beam, and (beams,) the sums of their penalised log probabilities.
    running: list[list[int]] = field(default_factory=lambda: [[]])
    totals: Tensor = field(default_factory=lambda: torch.zeros(1))
    # The best finished hypotheses, best first, each as its mean log probability and its new tokens.
    finished: list[tuple[float, list[int]]] = field(default_factory=list)
    done: bool = False

    def advance(self, logits: Tensor) -> None:
        """Extend the beams by one token, given the (beams, vocabulary) logits of their next tokens."""
        settings = self.settings
        length = len(self.running[0]) + 1
        earlier_tokens = [self.prompt + tokens for tokens in self.running]
        scores = _penalised_log_probabilities(logits, earlier_tokens, settings.repetition_penalty)
        if length <= settings.min_new_tokens:
            scores[:, list(settings.end_tokens)] = -torch.inf
        scores += self.totals[:, None]

        # Enough candidates that `beams` of them go on even if every beam's best tokens end the text.
        best = scores.flatten().topk(settings.beams * (1 + len(settings.end_tokens)))
        survivors = []
        for rank, (total, index) in enumerate(zip(best.values.tolist(), best.indices.tolist(), strict=True)):
            parent, token = divmod(index, scores.shape[1])
            tokens = [*self.running[parent], token]
            if token not in settings.end_tokens and length < settings.max_new_tokens:
                survivors.append((total, parent, tokens))
            elif rank < settings.beams:
                self.finished.append((total / length, tokens))
        self.finished = sorted(self.finished, reverse=True)[: settings.beams]
        if not survivors:
            self.done = True
            return

        totals, parents, running = zip(*survivors[: settings.beams], strict=True)
        self.running = list(running)
        self.totals = torch.tensor(totals)
        self.visible = self.visible[list(parents)]
        # transformers' default rule: stop when no running beam is as good as the worst finished hypothesis.
        self.done = len(self.finished) == settings.beams and totals[0] / length <= self.finished[-1][0]


class _SharedCache(StaticCache):
    """A key-value cache that is allotted once, and shows attention only its first `filled` slots."""

    filled = 0

    def update(self, *arguments: Any, **options: Any) -> tuple[Tensor, Tensor]:
        keys, values = super().update(*arguments, **options)
        return keys[:, :, : self.filled], values[:, :, : self.filled]


def can_share_cache(model: Any) -> bool:
    """Return whether the model takes any attention mask. A sliding window, ALiBi or a recurrent state prevents it."""
    layer_types = getattr(model.config, "layer_types", None) or ["full_attention"]
    has_window = bool(getattr(model.config, "sliding_window", None))
    return model.is_backend_compatible() and set(layer_types) == {"full_attention"} and not has_window


def _next_logits(model: Any, cache: Any, tokens: Tensor, positions: Tensor, visible: Tensor, keep: int) -> Tensor:
    """Append tokens to the cache, and return (texts, keep, vocabulary) logits after the last `keep`.

    tokens, positions: (texts, new tokens).
    visible: (texts, new tokens, cache slots), true where a token may attend.
    """
    cache.filled += tokens.shape[1]
    visible = visible[..., : cache.filled]
    mask = torch.zeros(visible.shape, dtype=model.dtype).masked_fill(~visible, torch.finfo(model.dtype).min)
    output = model(
        input_ids=tokens.to(model.device),
        position_ids=positions.to(model.device),
        attention_mask=mask[:, None].to(model.device),
        cache=cache,
        use_cache=True,
        logits_to_keep=keep,
    )
    return output.logits.float().cpu()


@torch.no_grad()
def beam_search(model: Any, prompts: Sequence[list[int]], settings: BeamSettings) -> list[list[int]]:
    """Return the new tokens of each prompt's best continuation under a causal language model."""
    beams = settings.beams
    tokens = pad_sequence([torch.tensor(prompt) for prompt in prompts], batch_first=True, padding_side="left")
    width = tokens.shape[1]
    slots = torch.arange(width + beams * settings.max_new_tokens)
    cache = _SharedCache(model.config, max_cache_len=len(slots))

    # The prompts are padded on the left, so that all end at the same slot.
    first_slots = torch.tensor([width - len(prompt) for prompt in prompts])[:, None]
    positions = (slots[:width] - first_slots).clamp(min=0)
    causal = slots <= slots[:width, None]
    visible = causal & (slots >= first_slots)[:, None]
    logits = _next_logits(model, cache, tokens, positions, visible, keep=1)

    searches = [_Search(prompt, settings, mask[-1:]) for prompt, mask in zip(prompts, visible, strict=True)]
    active = searches
    for step in range(settings.max_new_tokens):
        for search, text_logits in zip(active, logits, strict=True):
            search.advance(text_logits)
        rows = [row for row, search in enumerate(active) if not search.done]
        if not rows:
            break
        if len(rows) < len(active):
            active = [active[row] for row in rows]
            cache.reorder_cache(torch.tensor(rows))
        for search in active:
            search.visible[range(beams), width + step * beams + torch.arange(beams)] = True
        tokens = torch.tensor([[beam[-1] for beam in search.running] for search in active])
        positions = torch.tensor([[len(search.prompt) + step] * beams for search in active])
        visible = torch.stack([search.visible for search in active])
        logits = _next_logits(model, cache, tokens, positions, visible, keep=beams)
    return [search.finished[0][1] for search in searches]
