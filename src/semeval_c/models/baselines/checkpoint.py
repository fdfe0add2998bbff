"""Stores a trained `baseline` as a checkpoint that transformers opens by itself, in a subfolder of its model folder.

The subfolder holds the config, the tokenizer and the only copy of the weights, under transformers' names for them.
"""

import copy
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import transformers
from safetensors.torch import save_file
from tokenizers import Tokenizer, pre_tokenizers
from torch import Tensor

from semeval_c.backbones.pretrained import Pretrained
from semeval_c.models.base import WEIGHTS_FILE

_TAGS = {0: "human", 1: "machine"}


def _word_by_word_tokenizer(backbone: Pretrained, max_tokens: int) -> Any:
    """Return the backbone's tokenizer, changed to read a whole text as `baseline` does: each word alone.

    With the original, a pipeline would give a RoBERTa `Ġword`, which it never trained on, in the place of `word`.
    """
    core = Tokenizer.from_str(backbone.plain_tokenizer.to_str())
    steps: list[Any] = [pre_tokenizers.Split(" ", "removed")]
    if core.pre_tokenizer is not None:
        steps.append(core.pre_tokenizer)
    core.pre_tokenizer = pre_tokenizers.Sequence(steps)
    # The generic class keeps the steps as they are. A model's own class would build its usual ones again.
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=core,
        model_max_length=backbone.capacity(max_tokens) + sum(map(len, backbone.special_ids)),
        split_special_tokens=True,
        **backbone.tokenizer.special_tokens_map,
    )


def save_checkpoint(
    folder: Path, backbone: Pretrained, architecture: str, tensors: Mapping[str, Tensor], max_tokens: int
) -> None:
    """Write the checkpoint. `tensors` is the state of a model of the transformers class named `architecture`."""
    config = copy.deepcopy(backbone.config)
    config.architectures = [architecture]
    config.id2label = _TAGS
    config.label2id = {tag: number for number, tag in _TAGS.items()}
    config.save_pretrained(folder)
    _word_by_word_tokenizer(backbone, max_tokens).save_pretrained(folder)
    save_file(dict(tensors), folder / WEIGHTS_FILE, metadata={"format": "pt"})
