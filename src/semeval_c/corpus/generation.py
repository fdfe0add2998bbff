"""Labelled mixed texts from human texts and a causal language model."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from random import Random
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from semeval_c.backbones.cache import Array, Cache
from semeval_c.backbones.devices import compute_dtype, resolve_device
from semeval_c.backbones.pretrained import Pretrained
from semeval_c.corpus.mixing import Cut, human_part, opening
from semeval_c.errors import UsageError
from semeval_c.files.jsonl import id_key
from semeval_c.files.writing import digest
from semeval_c.text.document import Document
from semeval_c.text.normalize import encodable
from semeval_c.text.subwords import PLAIN_TEXT
from semeval_c.version import code_version

_MOST_POSITIONS = 4096
_LEAST_NEW_TOKENS = 16
# Each new token reads all the weights, which takes about as long for several texts as for one.
_BATCH = 20


@dataclass(frozen=True)
class Sampling:
    """A `top_p` of 0 always takes the likeliest token."""

    top_p: float = 0.95
    max_new_tokens: int = 150
    seed: int = 0


class Generator:
    """Each batch is seeded by its own prompts and cached, so a run resumes with the same result."""

    def __init__(self, name: str, sampling: Sampling, device: str | None = None) -> None:
        self.name, self.sampling = name, sampling
        self.backbone, self.device = Pretrained(name), resolve_device(device)
        if not self.backbone.causal:
            raise UsageError(f"{name} is not a causal language model, so it cannot continue a text")
        capacity = self.backbone.capacity(_MOST_POSITIONS)
        self.new_tokens = min(sampling.max_new_tokens, capacity // 2)
        self.prompt_tokens = capacity - self.new_tokens
        code = code_version("corpus/generation.py", "backbones/pretrained.py")
        self.cache = Cache("continuations", code, self.backbone.revision, asdict(sampling), self.device.type)

    @cached_property
    def model(self) -> Any:
        return self.backbone.model(self.device, "AutoModelForCausalLM", compute_dtype(self.device)).eval()

    def _sample(self, batches: list[list[str]]) -> Iterator[Array]:
        tokenizer, top_p = self.backbone.tokenizer, self.sampling.top_p
        # Named in full, because a model's own defaults would add top-k and the like.
        options = {"do_sample": True, "top_p": top_p, "top_k": 0, "temperature": 1.0} if top_p else {"do_sample": False}
        padding = tokenizer.pad_token_id or tokenizer.eos_token_id or 0
        for prompts in batches:
            tokens = tokenizer(list(map(encodable, prompts)), **PLAIN_TEXT)["input_ids"]
            texts = [torch.tensor(self.backbone.wrapping[0] + ids[-self.prompt_tokens :]) for ids in tokens]
            inputs = pad_sequence(texts, True, padding, "left").to(self.device)
            torch.manual_seed(int(digest(self.sampling.seed, prompts)[:8], 16))
            output = self.model.generate(
                inputs,
                attention_mask=pad_sequence(list(map(torch.ones_like, texts)), True, 0, "left").to(self.device),
                max_new_tokens=self.new_tokens,
                min_new_tokens=min(_LEAST_NEW_TOKENS, self.new_tokens),
                pad_token_id=padding,
                use_cache=True,
                **options,
            )
            # Decoded with the prompt, since some tokenizers drop the space that opens a text.
            before, whole = (tokenizer.batch_decode(ids, skip_special_tokens=True) for ids in (inputs, output))
            yield np.array([text[len(prompt) :] for prompt, text in zip(before, whole, strict=True)])

    def continuations(self, prompts: Sequence[str]) -> list[str]:
        batches = [list(prompts[first : first + _BATCH]) for first in range(0, len(prompts), _BATCH)]
        return [text for texts in self.cache.get(batches, self._sample) for text in texts.tolist()]

    def mixed_texts(self, humans: Sequence[Document], cut: Cut, at: float | None) -> Iterator[Document]:
        """Each human text up to the share `at` of its words, or to a random point, and then the model's."""
        humans = [human for human in humans if " ".join(human.words[: human_part(human)]).strip()]
        prompts = []
        for human in humans:
            length, rng = human_part(human), Random(digest(self.sampling.seed, human.text))
            if at is None:
                end = len(opening(human, cut, rng).words)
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
