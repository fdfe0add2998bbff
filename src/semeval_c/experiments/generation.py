"""Labelled mixed texts from human texts and a causal language model."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from random import Random
from typing import Any

import numpy as np
import torch

from semeval_c.data.jsonl import id_key
from semeval_c.data.splice import Cut, choose_cut, human_part
from semeval_c.errors import UsageError
from semeval_c.features.backbones import Pretrained
from semeval_c.features.cache import Array, Cache
from semeval_c.features.devices import compute_dtype, resolve_device
from semeval_c.files import digest
from semeval_c.text.document import Document
from semeval_c.text.normalize import encodable
from semeval_c.text.subwords import PLAIN_TEXT

VERSION = 1
_MOST_POSITIONS = 4096
_LEAST_NEW_TOKENS = 16


@dataclass(frozen=True)
class Sampling:
    """A `top_p` of 0 always takes the likeliest token."""

    top_p: float = 0.95
    max_new_tokens: int = 150
    seed: int = 0


class Generator:
    """Each continuation is seeded by its own prompt and cached, so a run resumes with the same result."""

    def __init__(self, name: str, sampling: Sampling, device: str | None = None) -> None:
        self.name, self.sampling = name, sampling
        self.backbone, self.device = Pretrained(name), resolve_device(device)
        if not self.backbone.causal:
            raise UsageError(f"{name} is not a causal language model, so it cannot continue a text")
        capacity = self.backbone.capacity(_MOST_POSITIONS)
        self.new_tokens = min(sampling.max_new_tokens, capacity // 2)
        self.prompt_tokens = capacity - self.new_tokens
        self.cache = Cache("continuations", VERSION, self.backbone.revision, asdict(sampling), self.device.type)

    @cached_property
    def model(self) -> Any:
        return self.backbone.model(self.device, "AutoModelForCausalLM", compute_dtype(self.device)).eval()

    def _sample(self, prompts: list[str]) -> Iterator[Array]:
        tokenizer, top_p = self.backbone.tokenizer, self.sampling.top_p
        # Named in full, because a model's own defaults would add top-k and the like.
        options = {"do_sample": True, "top_p": top_p, "top_k": 0, "temperature": 1.0} if top_p else {"do_sample": False}
        for prompt in prompts:
            ids = (
                self.backbone.wrapping[0]
                + tokenizer(encodable(prompt), **PLAIN_TEXT)["input_ids"][-self.prompt_tokens :]
            )
            inputs = torch.tensor([ids], device=self.device)
            torch.manual_seed(int(digest(self.sampling.seed, prompt)[:8], 16))
            output = self.model.generate(
                inputs,
                attention_mask=torch.ones_like(inputs),
                max_new_tokens=self.new_tokens,
                min_new_tokens=min(_LEAST_NEW_TOKENS, self.new_tokens),
                pad_token_id=tokenizer.pad_token_id or tokenizer.eos_token_id or 0,
                use_cache=True,
                **options,
            )
            # Decoded with the prompt, since some tokenizers drop the space that opens a text.
            before, whole = (tokenizer.decode(part, skip_special_tokens=True) for part in (ids, output[0]))
            yield np.frombuffer(whole[len(before) :].encode(), np.uint8)

    def continuations(self, prompts: Sequence[str]) -> list[str]:
        return [values.tobytes().decode() for values in self.cache.get(prompts, self._sample)]

    def mixed_texts(self, humans: Sequence[Document], cut: Cut, at: float | None) -> Iterator[Document]:
        """Each human text up to the share `at` of its words, or to a random point, and then the model's."""
        humans = [human for human in humans if " ".join(human.words[: human_part(human)]).strip()]
        prompts = []
        for human in humans:
            length, rng = human_part(human), Random(digest(self.sampling.seed, human.text))
            if at is None:
                end = choose_cut(human, max(length // 10, 1), max(length * 7 // 10, 1), cut, rng)
            else:
                starts = [word for word in human.sentence_starts[1:] if word <= length and cut == "sentence"]
                end = min(starts or range(1, length + 1), key=lambda word: abs(word - at * length))
            prompts.append(" ".join(human.words[:end]).rstrip())
        for human, prompt, continuation in zip(humans, prompts, self.continuations(prompts), strict=True):
            if prompt and continuation.strip():
                # What the model adds to the prompt's last word, such as a comma, stays on that word.
                text = prompt + (continuation if continuation[0] in " .,;:!?'" else f" {continuation.lstrip()}")
                fields = {
                    **{name: human.fields[name] for name in ("domain", "topic") if name in human.fields},
                    "generator": self.name,
                    "group": human.group,
                    "sources": {
                        "human": human.id,
                        "revision": self.backbone.revision,
                        **asdict(self.sampling),
                    },
                }
                yield Document(text, f"generate-{id_key(human.id)}", prompt.count(" ") + 1, fields)
