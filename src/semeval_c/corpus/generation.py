"""Makes labelled texts by cutting human texts short and letting a causal language model continue them.

The model decodes by nucleus sampling (Holtzman et al., 2020), greedily or by beam search, with or without a repetition
penalty. The command `generate` and the RoFT study use it, and so does the tool that imitates the official test set.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import cycle, islice
from random import Random
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from semeval_c.backbones.cache import Array, Cache
from semeval_c.backbones.devices import compute_dtype, resolve_device
from semeval_c.backbones.pretrained import Pretrained
from semeval_c.corpus.beam_search import BeamSettings, beam_search, can_share_cache, penalty_on_logits
from semeval_c.corpus.mixing import Cut, count_human_words, opening
from semeval_c.errors import DataError, UsageError
from semeval_c.files.jsonl import id_key
from semeval_c.files.writing import digest
from semeval_c.text.document import Document
from semeval_c.text.normalize import encodable
from semeval_c.text.subwords import PLAIN_TEXT
from semeval_c.version import code_version

# Longer prompts lose their start. This bounds the key-value cache of a model that could read far more.
_MAX_POSITIONS = 4096
# Each new token reads all the weights, which takes about as long for several texts as for one.
_BATCH_SIZE = 20
_TEMPLATE_FIELD = re.compile(r"\{([\w-]+)\}")

# A repetition penalty, and the prompts that are continued together under it.
Batch = tuple[float, list[str]]


@dataclass(frozen=True)
class Sampling:
    """How the model decodes."""

    # The probability mass that nucleus sampling draws from. With 0 it always takes the likeliest token.
    top_p: float = 0.95
    max_new_tokens: int = 150
    seed: int = 0
    # With more than one, beam search takes the place of sampling.
    beams: int = 1
    # The texts take these in turn. The prompt's tokens are penalised too, and 1 is no penalty.
    repetition_penalties: tuple[float, ...] = (1.0,)
    # The model may not end the text sooner, so that every continuation is long enough to be found.
    min_new_tokens: int = 16


def fill_template(template: str, document: Document, human_opening: str) -> str:
    """Return the prompt for one text. `{text}` is the opening, which follows a template that does not name it."""
    values = {**document.fields, "id": document.id, "text": human_opening}

    def value_of(match: re.Match[str]) -> str:
        if values.get(match[1]) is None:
            raise DataError(f"the prompt names {match[0]}, and the row with id {document.id} has no such field")
        return str(values[match[1]])

    if "{text}" not in template:
        separator = "\n" if template[-1:].strip() else ""
        template += separator + "{text}"
    return _TEMPLATE_FIELD.sub(value_of, template)


class Generator:
    """Continues prompts. Each batch is seeded by its prompts and cached, so a run resumes with the same result."""

    def __init__(self, name: str, sampling: Sampling, device: str | None = None) -> None:
        self.name = name
        self.sampling = sampling
        self.backbone = Pretrained(name)
        self.device = resolve_device(device)
        if not self.backbone.causal:
            raise UsageError(f"{name} is not a causal language model, so it cannot continue a text")
        capacity = self.backbone.capacity(_MAX_POSITIONS)
        self.max_new_tokens = min(sampling.max_new_tokens, capacity // 2)
        self.min_new_tokens = min(sampling.min_new_tokens, self.max_new_tokens)
        self.max_prompt_tokens = capacity - self.max_new_tokens
        code = code_version("corpus/generation.py", "corpus/beam_search.py", "backbones/pretrained.py")
        self.cache = Cache("continuations", code, self.backbone.revision, asdict(sampling), self.device.type)

    @cached_property
    def model(self) -> Any:
        return self.backbone.model(self.device, "AutoModelForCausalLM", compute_dtype(self.device)).eval()

    def _search_beams(self, prompts: list[list[int]], penalty: float) -> list[list[int]]:
        """Return each prompt's new tokens, by the faster beam search that most models allow."""
        end_tokens = self.model.generation_config.eos_token_id
        end_tokens = [] if end_tokens is None else np.atleast_1d(end_tokens).tolist()
        settings = BeamSettings(self.sampling.beams, penalty, self.min_new_tokens, self.max_new_tokens, end_tokens)
        return beam_search(self.model, prompts, settings)

    def _generate(self, prompts: list[list[int]], penalty: float) -> list[list[int]]:
        """Return each prompt's new tokens, by transformers' `generate`."""
        tokenizer = self.backbone.tokenizer
        options: dict[str, Any] = {"do_sample": False}
        if self.sampling.top_p and self.sampling.beams == 1:
            # All are named, because a model's own defaults would add top-k and the like.
            options = {"do_sample": True, "top_p": self.sampling.top_p, "top_k": 0, "temperature": 1.0}
        padding = tokenizer.pad_token_id or tokenizer.eos_token_id or 0
        rows = [torch.tensor(prompt, device=self.device) for prompt in prompts]
        masks = [torch.ones_like(row) for row in rows]
        inputs = pad_sequence(rows, batch_first=True, padding_value=padding, padding_side="left")
        with ExitStack() as hooks:
            if self.sampling.beams > 1:
                penalise = hooks.enter_context(penalty_on_logits(self.model, penalty))
                options |= {"repetition_penalty": 1.0, "logits_processor": [penalise]}
            else:
                options["repetition_penalty"] = penalty
            output = self.model.generate(
                inputs,
                attention_mask=pad_sequence(masks, batch_first=True, padding_side="left"),
                num_beams=self.sampling.beams,
                max_new_tokens=self.max_new_tokens,
                min_new_tokens=self.min_new_tokens,
                pad_token_id=padding,
                use_cache=True,
                **options,
            )
        return output[:, inputs.shape[1] :].tolist()

    def _continue_batches(self, batches: list[Batch]) -> Iterator[Array]:
        """Yield each batch's continuations, as an array of strings."""
        tokenizer = self.backbone.tokenizer
        for penalty, texts in batches:
            tokenized = tokenizer([encodable(text) for text in texts], **PLAIN_TEXT)["input_ids"]
            start_ids, _ = self.backbone.special_ids
            prompts = [start_ids + tokens[-self.max_prompt_tokens :] for tokens in tokenized]
            torch.manual_seed(int(digest(self.sampling.seed, texts)[:8], 16))
            if self.sampling.beams > 1 and can_share_cache(self.model):
                new_tokens = self._search_beams(prompts, penalty)
            else:
                new_tokens = self._generate(prompts, penalty)
            continuations = []
            for prompt, added in zip(prompts, new_tokens, strict=True):
                # It is decoded with the prompt, since some tokenizers drop the space that opens a text.
                before, whole = tokenizer.batch_decode([prompt, prompt + added], skip_special_tokens=True)
                continuations.append(whole[len(before) :])
            yield np.array(continuations)

    def _penalties(self, count: int) -> list[float]:
        """Return the repetition penalty of each of `count` texts."""
        return list(islice(cycle(self.sampling.repetition_penalties), count))

    def continuations(self, prompts: Sequence[str]) -> list[str]:
        """Return what the model writes after each prompt. Prompts are batched by their repetition penalty."""
        penalties = self._penalties(len(prompts))
        batches: list[Batch] = []
        order = []
        for penalty in dict.fromkeys(penalties):
            indexes = [index for index in range(len(prompts)) if penalties[index] == penalty]
            if self.sampling.beams > 1:
                indexes.sort(key=lambda index: len(prompts[index]))  # Prompts of like length need less padding.
            order += indexes
            for first in range(0, len(indexes), _BATCH_SIZE):
                batches.append((penalty, [prompts[index] for index in indexes[first : first + _BATCH_SIZE]]))
        written = [text for batch in self.cache.get(batches, self._continue_batches) for text in batch.tolist()]
        return [text for _, text in sorted(zip(order, written, strict=True))]

    def _opening(self, human: Document, cut: Cut, at: float | None) -> str:
        """Return a human text up to the share `at` of its words, or if that is None, up to a random word."""
        length = count_human_words(human)
        if at is None:
            end_word = len(opening(human, cut, Random(digest(self.sampling.seed, human.text))).words)
        else:
            sentence_starts = [word for word in human.sentence_starts[1:] if word <= length]
            candidates = sentence_starts if cut == "sentence" and sentence_starts else range(1, length + 1)
            end_word = min(candidates, key=lambda word: abs(word - at * length))
        return " ".join(human.words[:end_word]).rstrip()

    def _provenance(self, human: Document, penalty: float, template: str) -> dict[str, Any]:
        """Return the fields of a generated row, which say how it was made."""
        sources = {"human": human.id, "revision": self.backbone.revision, **asdict(self.sampling)}
        del sources["repetition_penalties"]
        sources |= {"repetition_penalty": penalty, "prompt": template}
        kept = {name: human.fields[name] for name in ("domain", "topic") if name in human.fields}
        return {**kept, "generator": self.name, "group": human.group, "sources": sources}

    def mixed_texts(
        self, humans: Sequence[Document], cut: Cut, at: float | None, template: str = ""
    ) -> Iterator[Document]:
        """Yield each human text's opening with the model's continuation. Only the model sees the `template`."""
        humans = [human for human in humans if " ".join(human.words[: count_human_words(human)]).strip()]
        openings = [self._opening(human, cut, at) for human in humans]
        prompts = [fill_template(template, human, text) for human, text in zip(humans, openings, strict=True)]
        rows = zip(humans, openings, self.continuations(prompts), self._penalties(len(humans)), strict=True)
        for human, human_opening, continuation, penalty in rows:
            if not human_opening or not continuation.strip():
                continue
            # What the model adds to the opening's last word, such as a comma, stays on that word.
            if continuation[0] not in " .,;:!?'":
                continuation = " " + continuation.lstrip()
            first_machine_word = human_opening.count(" ") + 1
            fields = self._provenance(human, penalty, template)
            yield Document(human_opening + continuation, f"generate-{id_key(human.id)}", first_machine_word, fields)
